/* More threads than cores: the bridge thread and the mutators must still give way to each other. */
#include "tests/workloads/workload.h"

#include <sched.h>

static void keep_to_one_core(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
}

static const struct {
    const char *arguments;
    long long result;
} dying_old[] = {
    {"churn 8", 8 * (512 * 4 + 256) * 127},
    {"queue 4", 3932160LL * 3932159 / 2},
};

/* Each promotes more than the limit, so marking must keep up although it has no core of its own. */
TEST_LOOP(on_one_core_majors_keep_up_without_stopping_the_world, COUNT_OF(dying_old))
{
    if (!TEST_PLAIN_BUILD)
        SKIP("these sizes run in the plain build");
    keep_to_one_core();
    struct workload_line line = run_workload("heap_limit=18m", dying_old[_i].arguments);
    ck_assert_int_eq(line.result, dying_old[_i].result);
    ck_assert_int_gt(line.major, 0);
    ck_assert_int_eq(line.stw_full, 0);
}

TEST_LOOP(sixty_four_threads_share_a_queue_on_one_core_or_on_all, 4)
{
    if (_i % 2)
        keep_to_one_core();
    struct workload_line line =
        run_workload(_i / 2 ? "stress=1009,roots=precise" : "stress=1009", "pump 10 --threads 64");
    ck_assert_int_eq(line.result, 120168799);
    ck_assert_int_gt(line.copied_objects, 0);
}

/* Under this stress nearly all of 170 MiB is promoted, which cannot happen without majors. */
TEST_LOOP(sixty_four_busy_threads_give_the_checksum, 2)
{
    if (!TEST_PLAIN_BUILD)
        SKIP("full sizes run in the plain build");
    if (_i)
        keep_to_one_core();
    struct workload_line line = run_workload("stress=3001,allowance=0", "pump 600 --threads 64");
    ck_assert_int_eq(line.result, 1735266323);
    ck_assert_int_gt(line.major, 0);
    ck_assert_int_eq(line.stw_full, 0);
}

TEST(one_thread_takes_a_lock_for_every_eight_kibibytes_at_most)
{
    struct workload_line line = run_workload("", "serve 1 --work 5");
    ck_assert_int_gt(line.locks_taken, 0);
    ck_assert_int_lt(line.locks_taken, line.allocated_bytes / 8192);
    ck_assert_int_lt(line.locks_contended, line.locks_taken);
}
