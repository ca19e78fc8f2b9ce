/* The workloads whose results no arithmetic gives. The malloc build's are the reference. */
#include "tests/workloads/workload.h"

#include <stdlib.h>
#include <string.h>

#define PEER(name) TEST_BUILD_DIR "/bench/workload-" name

static const char *const runs[] = {
    "tiny 20 --work 1",  "ordered 500 --work 2", "store 1 --work 1",
    "script 1 --work 1", "serve 3 --work 1",     "pipeline 1 --work 1",
};

/* A workload leaves its live data, malloc memory included, to the end of the process. */
static struct workload_line run_leaking(const char *program, const char *options,
                                        const char *arguments)
{
    setenv("LSAN_OPTIONS", "detect_leaks=0", 1);
    struct workload_line line = run_program(program, options, arguments);
    unsetenv("LSAN_OPTIONS");
    return line;
}

/* The mirror of an emulated build has no peers, so a heap that moves nothing stands in. */
static long long reference(const char *arguments)
{
    return run_leaking(TEST_EMULATED ? "rampgc-workload" : PEER("malloc"), "moving=0", arguments)
        .result;
}

static struct workload_line assert_agrees(const char *program, const char *options,
                                          const char *arguments)
{
    struct workload_line line = run_leaking(program, options, arguments);
    ck_assert_msg(line.result == reference(arguments), "%s %s with '%s' gave %lld", program,
                  arguments, options, line.result);
    return line;
}

static const char *const modes[] = {
    CHECKED("stress=3001"),
    CHECKED("stress=3001,roots=precise"),
    "nursery=256k,moving=0,carrier=caller,allowance=0",
};

TEST_LOOP(rampgc_agrees_with_malloc_in_each_mode, COUNT_OF(runs) * COUNT_OF(modes))
{
    const char *options = modes[_i % COUNT_OF(modes)];
    struct workload_line line =
        assert_agrees("rampgc-workload", options, runs[_i / COUNT_OF(modes)]);
    ck_assert_int_gt(line.minor, 0);
    ck_assert_int_eq(line.copied_objects > 0, !strstr(options, "moving=0"));
}

TEST_LOOP(the_other_peers_and_builds_agree_with_malloc, COUNT_OF(runs))
{
    if (!TEST_PLAIN_BUILD)
        SKIP("the peers belong to the plain build");
    assert_agrees(PEER("mimalloc"), "", runs[_i]);
    ck_assert_int_gt(assert_agrees(PEER("libgc"), "", runs[_i]).major, 1);
    assert_agrees(PEER("no-barrier"), "dirty=kernel,stress=3001,poison=1", runs[_i]);
    assert_agrees(TEST_BUILD_DIR "/O0/bin/rampgc-workload", "stress=3001,poison=1", runs[_i]);
    assert_agrees(TEST_BUILD_DIR "/lto/bin/rampgc-workload", "stress=3001,poison=1", runs[_i]);
}

TEST_LOOP(a_result_depends_on_the_work, COUNT_OF(runs))
{
    ck_assert_int_ne(reference(runs[_i]), reference(text("%s --work 3", runs[_i])));
}

TEST(serve_does_the_same_work_on_any_number_of_threads)
{
    long long alone = reference("serve 1 --work 2");
    for (int threads = 2; threads <= 64; threads *= 2)
        ck_assert_int_eq(run_workload("nursery=1m", text("serve %d --work 2", threads)).result,
                         alone);
}

TEST(serve_evicts_the_same_requests_from_its_table_on_any_number_of_threads)
{
    if (!TEST_PLAIN_BUILD)
        SKIP("filling the table takes too long outside the plain build");
    ck_assert_int_eq(run_workload("roots=precise", "serve 8 --work 25").result,
                     reference("serve 1 --work 25"));
}

/* One stale word would keep every later message, and 73 MiB of them pass through. Whether a scan
 * meets it depends on the stack's alignment, which each run draws anew from four. */
TEST_LOOP(pipeline_keeps_only_its_backlog_on_a_conservative_collector, 16)
{
    if (!TEST_PLAIN_BUILD)
        SKIP("what is left on a stack depends on the build");
    setenv("GC_MAXIMUM_HEAP_SIZE", "32M", 1);
    assert_agrees(PEER("libgc"), "", "pipeline 1 --work 10");
    assert_agrees("rampgc-workload", "heap_limit=32m", "pipeline 1 --work 10");
}
