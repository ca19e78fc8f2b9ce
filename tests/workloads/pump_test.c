/* pump's checksum must not depend on anything that the collector or the compiler does. */
#include "tests/workloads/workload.h"

#include <stdio.h>

static const struct checksum {
    int requests;
    long long value;
} checksums[] = {
    {10, 120168799}, {150, -341887099}, {300, -1598210268}, {600, 1735266323}, {1200, 1722214766},
};

static const struct checksum *const few = &checksums[0];
static const struct checksum *const many = &checksums[TEST_PLAIN_BUILD ? 1 : 0];

static const char *const root_and_move_modes[] = {
    "roots=conservative,moving=1",
    "roots=precise,moving=1",
    "roots=conservative,moving=0",
    "roots=precise,moving=0",
};

/* Runs in each root mode, with moving on and off. Only what outlives two minors moves, and a
 * request allocates less than 300 KiB. */
static void check_modes(const char *program, const char *options, const struct checksum *checksum,
                        int threads)
{
    for (int mode = 0; mode < COUNT_OF(root_and_move_modes); mode++) {
        char all[256];
        snprintf(all, sizeof all, "%s,%s", root_and_move_modes[mode], options);
        struct workload_line line =
            run_program(program, all, text("pump %d --threads %d", checksum->requests, threads));
        ck_assert_msg(line.result == checksum->value, "%s on %d threads gave %lld", all, threads,
                      line.result);
        ck_assert_msg(line.minor + line.major > 0, "%s ran no cycle", all);
        bool minors_are_frequent = strstr(options, "nursery=64k") || strstr(options, "stress=");
        ck_assert_msg(mode < 2 ? line.copied_objects || !minors_are_frequent : !line.copied_objects,
                      "%s on %d threads copied %lld", all, threads, line.copied_objects);
    }
}

TEST_LOOP(default_settings_give_the_checksums, 2 * COUNT_OF(checksums))
{
    const struct checksum *checksum = &checksums[_i / 2];
    if (!TEST_PLAIN_BUILD && checksum->requests > 150)
        SKIP("full sizes run in the plain build");
    struct workload_line line =
        run_workload(_i % 2 ? "verify=1" : "", text("pump %d", checksum->requests));
    ck_assert_int_eq(line.result, checksum->value);
}

TEST_LOOP(any_nursery_size_gives_the_checksum, TEST_PLAIN_BUILD ? 6 : 2)
{
    int kib = 64 << 2 * _i;
    check_modes("rampgc-workload", text("nursery=%dk", kib), kib > 16384 ? &checksums[3] : many, 1);
}

TEST_LOOP(one_to_eight_threads_give_the_checksum, 8)
{
    check_modes("rampgc-workload", _i % 2 ? "nursery=1m" : "nursery=64k", many, _i + 1);
}

static const struct {
    const char *options;
    int threads;
} stresses[] = {
    {"stress=97", 1},
    {"stress=211,carrier=caller", 1},
    {"stress=4001,verify=1", 1},
    {"stress=499", 3},
    {TEST_PLAIN_BUILD ? "stress=1009,verify=1" : "stress=4001,verify=1", 8},
};

TEST_LOOP(stress_gives_the_checksum, COUNT_OF(stresses))
{
    check_modes("rampgc-workload", stresses[_i].options, few, stresses[_i].threads);
}

TEST_LOOP(the_optimiser_does_not_change_the_checksum, 2)
{
    if (!TEST_PLAIN_BUILD)
        SKIP("the -O0 and LTO programs belong to the plain build");
    const char *program =
        _i ? TEST_BUILD_DIR "/lto/bin/rampgc-workload" : TEST_BUILD_DIR "/O0/bin/rampgc-workload";
    check_modes(program, "nursery=64k", many, 1);
    check_modes(program, "nursery=1m", many, 8);
    check_modes(program, "stress=211", few, 1);
}
