#include "sched/uclamp.h"

#include "sched/sysfile.h"
#include "tests/sched/fake_kernel.h"
#include "tests/support/test.h"

#include <errno.h>
#include <limits.h>
#include <rampgc/sched.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* SCHED_RESET_ON_FORK above all: without privilege it can't be taken off again. */
TEST_LOOP(a_boost_changes_only_the_minimum_on_a_new_kernel_and_an_old_one, 2)
{
    struct ramp_boost_report report = {.struct_size = sizeof report};
    fake_kernel_start(0);
    if (_i)
        fake_kernel_be_5_10();
    fake_thread_set(0, (struct uclamp_state){.max = 900, .policy = SCHED_BATCH, .nice = 7});
    ck_assert_int_eq(ramp_boost_set(0, 700, &report), 0);
    ck_assert_int_eq(report.granted, 700);
    struct uclamp_state state = fake_thread(0);
    ck_assert_int_eq(state.min, 700);
    ck_assert_int_eq(state.max, 900);
    ck_assert_int_eq(state.policy, SCHED_BATCH);
    ck_assert_int_eq(state.nice, 7);
    ck_assert(!state.reset_on_fork);

    ck_assert_int_eq(ramp_boost_clear(0), 0);
    ck_assert_int_eq(fake_thread(0).min, 0);
}

TEST(on_an_old_kernel_a_real_time_thread_gets_its_own_default_back)
{
    fake_kernel_start(0);
    fake_kernel_be_5_10();
    fake_thread_set(0, (struct uclamp_state){.max = 1024, .policy = SCHED_FIFO, .real_time = 3});
    ck_assert_int_eq(ramp_boost_set(0, 300, NULL), 0);
    ck_assert_int_eq(fake_thread(0).min, 300);
    ck_assert_int_eq(ramp_boost_clear(0), 0);
    ck_assert_int_eq(fake_thread(0).min,
                     sysfile_number(1024, "", "/proc/sys/kernel/sched_util_clamp_min_rt_default"));
}

TEST(a_request_above_util_max_gets_util_max)
{
    struct ramp_boost_report report = {.struct_size = sizeof report};
    fake_kernel_start(0);
    fake_thread_set(0, (struct uclamp_state){.max = 1});
    ck_assert_int_eq(ramp_boost_set(0, 1024, &report), 0);
    ck_assert_int_eq(fake_thread(0).min, 1);
    ck_assert_int_eq(fake_thread(0).max, 1);
    ck_assert_int_eq(report.granted, 1);
    ck_assert_int_eq(report.cap, RAMP_CAP_THREAD);
}

TEST(another_thread_can_be_boosted)
{
    fake_kernel_start(0);
    ck_assert_int_eq(ramp_boost_set(getppid(), 512, NULL), 0);
    ck_assert_int_eq(fake_thread(getppid()).min, 512);
    ck_assert_int_eq(fake_thread(0).min, 0);
}

static const struct {
    int error;
    const char *status;
} refusals[] = {{EPERM, "denied"},       {EACCES, "denied"},     {EOPNOTSUPP, "unsupported"},
                {ENOSYS, "unsupported"}, {E2BIG, "unsupported"}, {EINVAL, "unsupported"}};

TEST_LOOP(a_refusal_is_a_status_with_a_remedy, COUNT_OF(refusals))
{
    struct ramp_boost_report report = {.struct_size = sizeof report};
    fake_kernel_start(refusals[_i].error);
    ck_assert_int_eq(ramp_boost_set(0, 1024, &report), 0);
    ck_assert_str_eq(ramp_boost_status_name(report.status), refusals[_i].status);
    ck_assert_int_eq(report.requested, 1024);
    ck_assert_int_eq(report.granted, 0);
    ck_assert_uint_eq(report.in_force, 0);
    ck_assert_ptr_nonnull(strstr(report.remedy, "carrier=caller"));
}

TEST(bad_arguments_are_errors)
{
    struct ramp_boost_report unsized = {0};
    fake_kernel_start(0);
    ck_assert_int_eq(ramp_boost_set(0, -1, NULL), -EINVAL);
    ck_assert_int_eq(ramp_boost_set(0, 1025, NULL), -EINVAL);
    ck_assert_int_eq(ramp_boost_set(-1, 1024, NULL), -EINVAL);
    ck_assert_int_eq(ramp_boost_set(0, 1024, &unsized), -EINVAL);
    ck_assert_int_eq(fake_setattr_calls(), 0);
}

TEST(a_thread_that_does_not_exist_is_an_error)
{
    ck_assert_int_eq(ramp_boost_set(INT_MAX, 1024, NULL), -ESRCH);
}

TEST(a_newer_callers_report_has_its_extra_fields_cleared)
{
    struct {
        struct ramp_boost_report report;
        long later;
    } newer = {{.struct_size = sizeof newer}, 5};
    ck_assert_int_eq(ramp_boost_set(0, 1024, &newer.report), 0);
    ck_assert_uint_eq(newer.report.struct_size, sizeof newer);
    ck_assert_int_eq(newer.later, 0);
}

TEST(on_this_kernel_the_report_matches_what_the_thread_has)
{
    struct ramp_boost_report report = {.struct_size = sizeof report};
    struct uclamp_state before;
    struct uclamp_state after;
    ck_assert_int_eq(setpriority(PRIO_PROCESS, 0, 19), 0);
    if (uclamp_get(0, &before) != 0)
        SKIP("sched_getattr is refused here");
    ck_assert_int_eq(ramp_boost_set(0, 300, &report), 0);
    ck_assert_int_eq(uclamp_get(0, &after), 0);

    bool refused = report.status == RAMP_BOOST_DENIED || report.status == RAMP_BOOST_UNSUPPORTED;
    ck_assert_int_eq(after.min, refused ? before.min : 300);
    ck_assert_int_eq(after.reset_on_fork, before.reset_on_fork);
    ck_assert_int_eq(after.max, before.max);
    ck_assert_int_eq(after.policy, before.policy);
    ck_assert_int_eq(after.nice, 19);
}
