/* Spans from runtimes that don't use our collector. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/record/traces.h"

static unsigned spans_in_default_report(const char *name)
{
    struct command_result result = run_command("rampgc report --csv trace | grep -c '%s'", name);
    return (unsigned)strtoul(result.out, NULL, 10);
}

TEST(a_pair_of_usdt_probes_makes_spans_in_children_too)
{
    NEED_BPF();
    const struct timeline *timeline = recorded(run_command(
        "rampgc record -o trace --usdt 'step [1]=subject:begin,end' -- " SUBJECT " fork calls 8"));
    ck_assert_uint_eq(count_spans(timeline, "step [1]"), 16);
    ck_assert_uint_eq(spans_in_default_report("step"), 16);
}

TEST(a_function_is_probed_again_after_an_exec_from_another_thread)
{
    NEED_BPF();
    const struct timeline *timeline = recorded(
        run_command("(until grep -qs 'already running' log; do sleep 0.02; done; touch go) & "
                    "rampgc record -o trace --function subject_work -- " UNCHECKED_FOR_LEAKS SUBJECT
                    " thread exec " SUBJECT " await go spans 3 100 2>log"));
    ck_assert_uint_eq(count_spans(timeline, "subject_work"), 3);
    ck_assert(has_warning(timeline, "first subject_work spans may be missing"));
}

static const char *const function_homes[] = {SUBJECT, SUBJECT "-loader 0 " SUBJECT ".so"};

TEST_LOOP(a_function_makes_spans_in_children_too, COUNT_OF(function_homes))
{
    NEED_BPF();
    const struct timeline *timeline = recorded(
        run_command("rampgc record -o trace --function subject_work -- " UNCHECKED_FOR_LEAKS
                    "%s fork spans 4 100",
                    function_homes[_i]));
    ck_assert_uint_eq(count_spans(timeline, "subject_work"), 8);
    ck_assert_uint_eq(count_spans(timeline, "gc.major"), 8);
    struct timeline_span first = nth_span(timeline, "subject_work", 0);
    ck_assert_uint_eq(first.depth, 2);
    ck_assert_uint_eq(first.cycle, 1);
    ck_assert_uint_ne(first.thread, nth_span(timeline, "subject_work", 7).thread);
}

TEST(a_function_is_probed_in_a_running_process)
{
    NEED_BPF();
    const struct timeline *timeline = recorded(run_command(
        SUBJECT " await go thread calls 7 >pid & until [ -s pid ]; do sleep 0.02; done; "
                "(until grep -qs recording log; do sleep 0.02; done; touch go) & "
                "rampgc record -o trace --function w=subject_work -p $(cat pid) 2>log"));
    ck_assert_uint_eq(count_spans(timeline, "w"), 7);
}

TEST(thread_bursts_become_the_reports_spans)
{
    NEED_BPF();
    const struct timeline *timeline =
        recorded(run_command("rampgc record -o trace --thread 'subject-w*' -- sh -c '" SUBJECT
                             " thread naps 10; true'"));
    ck_assert_uint_eq(timeline->default_thread_count, 1);
    /* One before each nap and one after the last; more if the thread also waited for a lock. */
    ck_assert_uint_ge(spans_in_default_report("subject-worker"), 11);
}

static const char *const misses[][2] = {
    {"", "no traced program has rampgc's probes"},
    {"--usdt no:such,probes --function no_such_function", "has the probes no:such,probes"},
    {"--function no_such_function", "has the function no_such_function"},
    {"--preset ruby", "no traced program or library is CRuby"},
    {"--thread nobody", "no thread named nobody"},
};

TEST_LOOP(finding_nothing_is_said_now_and_in_the_trace, COUNT_OF(misses))
{
    NEED_BPF();
    struct command_result result = run_command("rampgc record -o trace %s -- true", misses[_i][0]);
    ck_assert(has_warning(recorded(result), misses[_i][1]));
    assert_has(result.err, misses[_i][1]);
}

TEST(the_cpython_preset_finds_each_collection_that_python_counts)
{
    NEED_BPF();
    if (run_command("readelf -n /usr/bin/python3 | grep -q gc__start").status != 0)
        SKIP("no /usr/bin/python3 with USDT probes");
    struct command_result result =
        run_command("rampgc record -o trace --preset cpython -- env /usr/bin/python3 -I -c '"
                    "import gc, os\n"
                    "kept = [[] for i in range(20000)]\n"
                    "gc.disable()\n"
                    "gc.collect()\n"
                    "print(sum(s[\"collections\"] for s in gc.get_stats()), flush=True)\n"
                    "os._exit(0)'");
    unsigned counted = (unsigned)strtoul(result.out, NULL, 10);
    ck_assert_uint_gt(counted, 20);
    ck_assert_uint_eq(count_spans(recorded(result), "gc.cpython"), counted);
    ck_assert_uint_eq(spans_in_default_report("gc.cpython"), counted);
}

static const char *const collectors[] = {"Serial", "G1"};

TEST_LOOP(the_hotspot_preset_finds_each_pause_that_java_logs, COUNT_OF(collectors))
{
    NEED_BPF();
    if (access(JAVA_CLASSES "/Garbage.class", R_OK) != 0 ||
        run_command("readelf -n /usr/lib/jvm/java-17-openjdk-*/lib/server/libjvm.so | "
                    "grep -q gc__begin")
                .status != 0)
        SKIP("no OpenJDK 17 of Debian's, with USDT probes and javac");
    struct command_result result = run_command("rampgc record -o trace --preset hotspot -- "
                                               "/usr/lib/jvm/java-17-openjdk-*/bin/java -Xmx64m "
                                               "-Xmn8m -XX:+Use%sGC -Xlog:gc -cp " JAVA_CLASSES
                                               " Garbage >log && grep -c Pause log",
                                               collectors[_i]);
    unsigned logged = (unsigned)strtoul(result.out, NULL, 10);
    const struct timeline *timeline = recorded(result);
    ck_assert_uint_gt(logged, 5);
    ck_assert_uint_eq(count_spans(timeline, "gc.hotspot"), logged);
    ck_assert_str_eq(timeline->threads[nth_span(timeline, "gc.hotspot", 0).thread].name,
                     "VM Thread");
}
