/* Starts `rampgc boost -p` on itself, with threads and children of every awkward kind, and ends it
 * with a signal. It prints, as JSON, each one's clamp during and after that. It asks the kernel
 * itself, so that a fault in sched/ cannot hide its own traces.
 *
 * usage: clamped-family SIGNAL_NUMBER */
#include <linux/sched.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CLAMP 800
#define SETTLING_US 500000

/* The kernel's struct sched_attr, whose header clashes with glibc's. */
struct attributes {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime, deadline, period;
    uint32_t util_min, util_max;
};

/* In shared memory, so that a child process can be one too. */
struct actor {
    const char *role;
    const char *name;
    int tid;
    sem_t told, done;
    void (*act)(struct actor *other);
    struct actor *other;
    int during;
};

enum {
    MOST_ACTORS = 32
};
static struct actor *actors;
static int actor_count;

static void require(bool succeeded, const char *what)
{
    if (!succeeded) {
        fprintf(stderr, "clamped-family: %s failed\n", what);
        exit(3);
    }
}

static struct attributes attributes_of(const struct actor *actor)
{
    struct attributes now;
    require(syscall(SYS_sched_getattr, actor->tid, &now, sizeof now, 0) == 0, "sched_getattr");
    return now;
}

/* Such a thread is also SCHED_BATCH and nice. */
static struct actor *with_clamps(struct actor *actor, uint32_t min, uint32_t max)
{
    struct attributes own = {sizeof own, SCHED_BATCH,     SCHED_FLAG_UTIL_CLAMP,
                             .nice = 5,  .util_min = min, .util_max = max};
    require(syscall(SYS_sched_setattr, actor->tid, &own, 0) == 0, "sched_setattr");
    return actor;
}

static void take_name(struct actor *actor)
{
    prctl(PR_SET_NAME, actor->name);
}

static void *play(void *argument)
{
    struct actor *actor = argument;
    actor->tid = gettid();
    take_name(actor);
    while (sem_post(&actor->done) == 0 && sem_wait(&actor->told) == 0 && actor->act)
        actor->act(actor->other);
    return NULL;
}

static struct actor *cast(const char *role, const char *name)
{
    struct actor *actor = &actors[actor_count++];
    *actor = (struct actor){.role = role, .name = name};
    require(sem_init(&actor->told, 1, 0) == 0 && sem_init(&actor->done, 1, 0) == 0, "sem_init");
    return actor;
}

static void start_thread(struct actor *actor)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, play, actor) == 0, "pthread_create");
    sem_wait(&actor->done);
}

static void start_process(struct actor *actor)
{
    if (fork() == 0)
        _exit(play(actor) != NULL);
    sem_wait(&actor->done);
}

/* Its parent is gone before any scan can see it. */
static void start_daemon(struct actor *actor)
{
    pid_t parent = fork();
    if (parent == 0)
        _exit(setsid() < 0 || (fork() == 0 && play(actor)));
    waitpid(parent, NULL, 0);
    sem_wait(&actor->done);
}

static struct actor *thread(const char *role, const char *name)
{
    struct actor *actor = cast(role, name);
    start_thread(actor);
    return actor;
}

static void tell(struct actor *actor, void (*act)(struct actor *), struct actor *other)
{
    actor->act = act;
    actor->other = other;
    sem_post(&actor->told);
    sem_wait(&actor->done);
}

static void rename_to(struct actor *actor, const char *name)
{
    actor->name = name;
    tell(actor, take_name, actor);
}

static pid_t start_boost(void)
{
    char pid[16], clamp[16];
    snprintf(pid, sizeof pid, "%d", getpid());
    snprintf(clamp, sizeof clamp, "%d", CLAMP);
    pid_t boost = fork();
    if (boost == 0) {
        execlp("rampgc", "rampgc", "boost", "--clamp", clamp, "--thread", "gc-*", "--thread",
               "marker", "-p", pid, NULL);
        _exit(127);
    }
    return boost;
}

static void print_and_dismiss(int status)
{
    puts("{");
    for (struct actor *actor = actors; actor < actors + actor_count; actor++) {
        struct attributes now = attributes_of(actor);
        printf("\"%s\":{\"during\":%d,\"after\":%u,\"util_max\":%u,\"nice\":%d,\"policy\":%u,"
               "\"flags\":%u},\n",
               actor->role, actor->during, now.util_min, now.util_max, now.nice, now.policy,
               (unsigned)now.flags);
        actor->act = NULL;
        sem_post(&actor->told);
    }
    printf("\"status\":%d}\n", status);
}

int main(int argc, char **argv)
{
    require(argc == 2, "reading the signal's number");
    actors = mmap(NULL, MOST_ACTORS * sizeof *actors, PROT_READ | PROT_WRITE,
                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(actors != MAP_FAILED, "mmap");
    struct actor *plain = thread("plain", "gc-plain");
    struct actor *low = with_clamps(thread("own-low", "marker"), 200, 1024);
    with_clamps(thread("own-high", "gc-high"), 900, 1024);
    with_clamps(thread("own-cap", "gc-capped"), 0, 500);
    with_clamps(thread("bystander", "render"), 300, 1024);
    struct actor *named = thread("named-later", "nameless");
    struct actor *retired = thread("renamed-away", "gc-retiring");
    struct actor *changed = thread("changed-meanwhile", "gc-changing");

    pid_t boost = start_boost();
    usleep(SETTLING_US);
    thread("started-later", "gc-late");
    with_clamps(thread("equal-bystander", "audio"), CLAMP, 1024);
    rename_to(named, "gc-named");
    rename_to(retired, "retired");
    with_clamps(changed, 100, 1024);
    usleep(SETTLING_US);
    tell(plain, start_thread, cast("heir", "helper"));
    tell(low, start_thread, cast("heir-of-own-low", "helper"));
    tell(plain, start_thread, cast("chosen-heir", "gc-heir"));
    usleep(SETTLING_US);
    tell(plain, start_process, cast("heir-process", "helper"));
    tell(plain, start_daemon, cast("heir-daemon", "helper"));
    start_process(cast("chosen-process", "gc-child"));
    usleep(SETTLING_US);
    for (int i = 0; i < actor_count; i++)
        actors[i].during = (int)attributes_of(&actors[i]).util_min;

    struct actor *last = cast("last-heir", "helper");
    tell(plain, start_thread, last);
    int status;
    kill(boost, (int)strtol(argv[1], NULL, 10));
    waitpid(boost, &status, 0);
    print_and_dismiss(status);
    return 0;
}
