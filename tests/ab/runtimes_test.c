/* Programs that have another collector: finding their collections, and what a run costs. */
#include "tests/support/command.h"
#include "tests/support/test.h"
#include "tests/support/text.h"
#include "tools/rampgc/ab/episodes.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/record/record.h"
#include "tools/rampgc/trace/builder.h"

#include <jansson.h>
#include <stdlib.h>

#define US INT64_C(1000)

enum {
    VM = 11,
    WORKER,
    REFINER,
    MUTATOR,
};

static struct builder *start_jvm(void)
{
    static const char *const names[] = {"VM Thread", "GC Thread#0", "G1 Refine#0", "java"};
    struct builder *builder = builder_new();
    for (int tid = VM; tid <= MUTATOR; tid++) {
        builder_thread_name(builder, tid, text_of(names[tid - VM]));
        builder_thread_process(builder, tid, MUTATOR);
    }
    return builder;
}

static void burst(struct builder *builder, int tid, int64_t start_us, int64_t length_us)
{
    builder_wakeup(builder, start_us * US, tid);
    builder_switch(builder, start_us * US + 1, tid - VM, 0, THREAD_RUNNABLE, tid);
    builder_switch(builder, (start_us + length_us) * US, tid - VM, tid, THREAD_SLEEPING, 0);
}

static void expect_pauses(struct builder *builder, size_t expected, const int64_t *pauses_us)
{
    struct trace_error error;
    struct timeline *timeline = must(builder_finish(builder, &error));
    struct reference reference =
        reference_make(&(struct reference_options){0}, (const struct timeline *[]){timeline}, 1);
    size_t count;
    struct timed_episode *found = find_collections(
        timeline, &reference, &(struct choice){.preset = preset_find("hotspot")}, &count);
    ck_assert_uint_eq(count, expected);
    for (size_t i = 0; i < expected; i++)
        ck_assert_int_eq(attribution_wall(&found[i].time), pauses_us[i] * US);
    free(found);
    reference_free(&reference);
    timeline_free(timeline);
}

TEST(a_pause_is_one_round_and_handshakes_are_none)
{
    struct builder *builder = start_jvm();
    for (int64_t at = 1000; at < 300000; at += 100000) {
        burst(builder, VM, at, 100);
        burst(builder, WORKER, at + 90, 1000);
        burst(builder, WORKER, at + 1200, 900);
        burst(builder, VM, at + 2150, 150);
        burst(builder, REFINER, at + 2200, 5000);
        for (int64_t handshake = 1; handshake < 9; handshake++)
            burst(builder, VM, at + handshake * 10000, 18);
    }
    expect_pauses(builder, 3, (int64_t[]){2300, 2300, 2300});
}

TEST(one_long_collection_does_not_hide_the_short_ones)
{
    struct builder *builder = start_jvm();
    burst(builder, VM, 1000, 400);
    burst(builder, VM, 10000, 90000);
    burst(builder, VM, 200000, 300);
    expect_pauses(builder, 3, (int64_t[]){400, 90000, 300});
}

TEST(waiting_for_a_cpu_only_to_sleep_is_no_part_of_a_pause)
{
    struct builder *builder = start_jvm();
    builder_wakeup(builder, 1000 * US, VM);
    builder_switch(builder, 1010 * US, 0, 0, THREAD_RUNNABLE, VM);
    builder_switch(builder, 2000 * US, 0, VM, THREAD_RUNNABLE, REFINER);
    builder_switch(builder, 2500 * US, 0, REFINER, THREAD_SLEEPING, VM);
    builder_switch(builder, 3000 * US, 0, VM, THREAD_RUNNABLE, MUTATOR);
    builder_switch(builder, 7000 * US, 0, MUTATOR, THREAD_RUNNABLE, VM);
    builder_switch(builder, 7010 * US, 0, VM, THREAD_SLEEPING, MUTATOR);
    expect_pauses(builder, 1, (int64_t[]){2000});
}

#define JAVA_CLASSES TEST_BUILD_DIR "/java/record"
#define LIBJVM "/usr/lib/jvm/java-17-openjdk-*/lib/server/libjvm.so"

static bool can_trace_java(void)
{
    struct record_error error;
    return record_is_possible(&error) &&
           run_command("test -r '" JAVA_CLASSES "/Garbage.class' && readelf -n " LIBJVM
                       " | grep -q gc__begin")
                   .status == 0;
}

/* Each arm has another collector. Debian's JVM has the symbols too, which must not count twice. */
TEST(the_hotspot_preset_has_a_round_for_each_pause_that_java_logs)
{
    if (!can_trace_java())
        SKIP("needs BPF, and Debian's OpenJDK 17 with javac");
    struct command_result result = run_command(
        "rampgc ab --json --runs 1 --preset hotspot --arm G1:gc=G1 --arm Parallel:gc=Parallel "
        "--arm Serial:gc=Serial -- sh -c 'gc=${RAMPGC_OPTIONS#gc=}; gc=${gc%%%%,*}; "
        "/usr/lib/jvm/java-17-openjdk-*/bin/java -Xmx64m -Xmn8m -XX:+Use${gc}GC "
        "-XX:-ScavengeBeforeFullGC -Xlog:gc -cp \"$0\" Garbage >$gc' '" JAVA_CLASSES "'");
    ck_assert_msg(result.status == 0, "%s", result.err);
    assert_has(result.out, "\"span\":\"gc.hotspot\"");
    json_t *document = json_loads(result.out, 0, NULL);
    for (size_t i = 0; i < 3; i++) {
        const char *name;
        int rounds;
        ck_assert_int_eq(json_unpack(json_array_get(json_object_get(document, "arms"), i),
                                     "{ss s[{si}!]}", "name", &name, "runs", "rounds", &rounds),
                         0);
        ck_assert_int_eq(rounds, strtol(run_command("grep -c Pause %s", name).out, NULL, 10));
    }
    json_decref(document);
}

/* Only the symbols for Serial, since the kernel is slow to remove each probe. */
TEST(a_jvm_without_usdt_probes_has_the_same_pauses_by_its_symbols)
{
    if (!can_trace_java())
        SKIP("needs BPF, and Debian's OpenJDK 17 with javac");
    struct text_stream options;
    FILE *out = text_start(&options);
    for (const char *const *function = preset_find("hotspot")->functions; *function; function++)
        if (strstr(*function, "VM_Gen"))
            fprintf(out, " --function %s", *function);
    char *functions = text_finish(&options);
    struct command_result result = run_command(
        "rampgc record -o trace %s -- /usr/lib/jvm/java-17-openjdk-*/bin/java -Xmx64m -Xmn8m "
        "-XX:+UseSerialGC -Xlog:gc -cp '" JAVA_CLASSES "' Garbage >log && grep -c Pause log",
        functions);
    free(functions);
    ck_assert_msg(result.status == 0, "%s", result.err);
    ck_assert_str_eq(run_command("rampgc report --csv trace | grep -c gc.hotspot").out, result.out);
}
