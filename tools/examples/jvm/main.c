/* rampgc-jvm-example: a 60 Hz loop that makes cycles through our heap and a JVM's, and frees them
 * in rounds on the bridge thread while the loop goes on. With rampgc installed, in a copy of this
 * folder:
 *
 *     jdk=$(dirname "$(dirname "$(realpath "$(command -v javac)")")")
 *     javac Widget.java && od -An -v -tu1 Widget.class | sed 's/[0-9]\+/&,/g' >Widget.inc
 *     cc main.c toolkit.c $(pkg-config --cflags --libs rampgc-jni rampgc) -I"$jdk/include" \
 *         -I"$jdk/include/linux" -L"$jdk/lib/server" -Wl,-rpath,"$jdk/lib/server" -ljvm
 *     ./a.out 8
 */
#include "toolkit.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

enum {
    FRAMES_PER_SECOND = 60,
    FRAMES_PER_ROUND = 5,
    CYCLES_PER_FRAME = 50, /* of two peers each */
    SLICE_MS = 4,
};

static const char help[] =
    "usage: rampgc-jvm-example ROUNDS\n"
    "\n"
    "Runs a 60 Hz loop that makes cycles through the rampgc heap and a JVM's, with a\n"
    "cross-heap round of about 500 peers every five frames, and prints one JSON line.\n"
    "RAMPGC_OPTIONS configures the heap, and JAVA_TOOL_OPTIONS the JVM.\n";

static long parse_rounds(int argc, char **argv)
{
    if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)) {
        printf("%s", help);
        exit(EXIT_SUCCESS);
    }
    char *end = NULL;
    errno = 0;
    long rounds = argc == 2 ? strtol(argv[1], &end, 10) : 0;
    if (rounds <= 0 || errno || *end)
        errx(STATUS_BAD_INPUT, "give one argument, ROUNDS, a whole number above 0; see --help");
    return rounds;
}

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

/* A late frame moves the next one back, rather than being made up for in a burst. */
static void *wait_for_next_frame(void *data)
{
    uint64_t *deadline = data;
    uint64_t now = now_ns();
    *deadline += NS_PER_SECOND / FRAMES_PER_SECOND;
    if (*deadline < now)
        *deadline = now;
    struct timespec until = {(time_t)(*deadline / NS_PER_SECOND),
                             (long)(*deadline % NS_PER_SECOND)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
    return NULL;
}

static void run_frames(struct ui_thread *thread, uint64_t *deadline)
{
    for (int frame = 0; frame < FRAMES_PER_ROUND; frame++) {
        for (int i = 0; i < CYCLES_PER_FRAME; i++)
            toolkit_make_cycle(thread);
        ramp_collect_slice(thread->mutator, SLICE_MS * NS_PER_MS,
                           RAMP_UNLIMITED); /* for carrier=caller */
        ramp_run_blocked(thread->mutator, wait_for_next_frame, deadline);
    }
}

/* Each round runs beside the frames that make the next one's garbage. */
static long run_rounds(struct ramp_heap *heap, struct ui_thread *thread, long wanted)
{
    uint64_t deadline = now_ns();
    run_frames(thread, &deadline);
    long rounds = 0;
    while (rounds < wanted) {
        uint64_t ticket = ramp_collect_request(heap);
        if (rounds + 1 < wanted)
            run_frames(thread, &deadline);
        ramp_collect_wait(thread->mutator, ticket);
        toolkit_count(thread); /* lets Java forget the widgets that it saw collected */
        rounds++;
    }
    return rounds;
}

int main(int argc, char **argv)
{
    long wanted = parse_rounds(argc, argv);
    JavaVM *vm;
    JNIEnv *env;
    JavaVMInitArgs arguments = {.version = JNI_VERSION_1_8};
    if (JNI_CreateJavaVM(&vm, (void **)&env, &arguments) != JNI_OK)
        errx(STATUS_REFUSED, "the JVM did not start; check JAVA_TOOL_OPTIONS");
    struct ramp_heap *heap = toolkit_start(env, NULL);
    struct ui_thread thread;
    ui_thread_attach(&thread, env);
    toolkit_call_java(&thread, "startChecker");

    long rounds = run_rounds(heap, &thread, wanted);

    toolkit_call_java(&thread, "stopCheckers");
    ui_thread_drop_labels(&thread);
    struct toolkit_counts counts = toolkit_count(&thread);
    ui_thread_detach(&thread);
    toolkit_stop(env);
    (*vm)->DestroyJavaVM(vm);

    printf("{\"rounds\":%ld,\"cycles_freed\":%" PRIu64 ",\"live_lost\":%" PRIu64 "}\n", rounds,
           counts.cycles_freed, counts.live_lost);
    if (fflush(stdout) != 0)
        err(STATUS_REFUSED, "cannot write the result");
    if (counts.cycles_freed == 0)
        errx(EXIT_FAILURE, "no cycle was freed; run the JVM without -XX:+DisableExplicitGC");
    return counts.live_lost ? EXIT_FAILURE : EXIT_SUCCESS;
}
