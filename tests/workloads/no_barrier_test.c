/* The workloads with the write barrier compiled out, so that only the kernel knows of a store. */
#include "tests/workloads/workload.h"

#include <stdbool.h>
#include <string.h>

#define PROGRAM TEST_BUILD_DIR "/bench/workload-no-barrier"

static bool kernel_tracks(void)
{
    if (TEST_EMULATED)
        return false;
    run_program(PROGRAM, "dirty=kernel,nursery=256k,census=census", "pump 2");
    return !strstr(read_whole_file(scratch_path("census")), "\"dirty\":\"off\"");
}

TEST(pump_gives_its_checksum_with_objects_moving)
{
    if (!kernel_tracks())
        SKIP("the kernel, or the emulator, refuses to track writes");
    struct workload_line line =
        run_program(PROGRAM, "dirty=kernel", TEST_PLAIN_BUILD ? "pump 600" : "pump 150");
    ck_assert_int_eq(line.result, TEST_PLAIN_BUILD ? 1735266323 : -341887099);
    ck_assert_int_gt(line.minor, 0);
    ck_assert_int_gt(line.copied_objects, 0);
    ck_assert_int_eq(line.stw_full, 0);
}

static const struct {
    const char *arguments;
    const char *options;
    long long result;
} runs[] = {
    {"pump 10", "stress=997,roots=precise", 120168799},
    {"pump 10", "stress=4001,verify=1,moving=0", 120168799},
    {"pump 10 --threads 4", "stress=997", 120168799},
    {"churn 3", "stress=20011", 3 * (512 * 4 + 256) * 127},
    {"queue 1", "stress=20011,roots=precise", 983040LL * 983039 / 2},
    {"retain 100001", "stress=2003", 5000050000},
    {"rewire 1", "stress=2003", 20000LL * 19999 / 2 + 8 * 10000},
};

TEST_LOOP(results_are_right_under_stress, COUNT_OF(runs))
{
    if (!kernel_tracks())
        SKIP("the kernel, or the emulator, refuses to track writes");
    struct workload_line line =
        run_program(PROGRAM, text("dirty=kernel,%s", runs[_i].options), runs[_i].arguments);
    ck_assert_int_eq(line.result, runs[_i].result);
    ck_assert_int_gt(line.minor, 0);
    ck_assert_int_eq(line.stw_full, 0);
    /* Where nearly all survives, it is promoted in place. */
    if (strstr(runs[_i].arguments, "pump"))
        ck_assert_int_eq(line.copied_objects > 0, !strstr(runs[_i].options, "moving=0"));
}

/* A short run may end before its first major does. These promote so much that they wait for one.
 * Setting the nursery keeps their small heaps from turning to stopping the world. */
TEST_LOOP(majors_are_concurrent, 2)
{
    if (!TEST_PLAIN_BUILD || !kernel_tracks())
        SKIP("these sizes run in the plain build, where the kernel tracks writes");
    struct workload_line line =
        run_program(PROGRAM, "dirty=kernel,nursery=512k", _i ? "queue 4" : "churn 48");
    ck_assert_int_eq(line.result, _i ? sum_below(30 * 4 * 32768) : 48 * (512 * 4 + 256) * 127);
    ck_assert_int_gt(line.major, 0);
    ck_assert_int_eq(line.stw_full, 0);
}

TEST(the_program_declares_no_barrier_and_calls_none)
{
    if (!TEST_PLAIN_BUILD)
        SKIP("it looks into the plain build");
    struct command_result run = run_command("RAMPGC_OPTIONS=dirty=barrier '" PROGRAM "' pump 1");
    ck_assert_int_eq(run.status, 2);
    ck_assert_ptr_nonnull(strstr(run.err, "RAMP_HAS_BARRIERS"));
    const char *count =
        "nm -u '" TEST_BUILD_DIR "/obj/%stools/workloads/pump.o' | grep -c ramp_store";
    ck_assert_str_eq(run_command(count, "").out, "1\n");
    ck_assert_str_eq(run_command(count, "peer-no-barrier/").out, "0\n");
}
