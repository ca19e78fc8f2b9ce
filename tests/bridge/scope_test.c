/* The clamp that a thread of the program's borrows while it does awaited work. */
#include "bridge/scope.h"

#include "sched/loan.h"
#include "sched/spawn.h"
#include "tests/bridge/gate.h"
#include "tests/sched/fake_kernel.h"
#include "tests/support/test.h"

#include <errno.h>

/* Longer than any scope waits before it acts. */
#define A_WHILE_US 2500

static struct bridge *bridge;

static void serve(void *context)
{
    (void)context;
}

static void create(const char *boost, struct bridge_config config)
{
    config.serve = serve;
    config.root = fake_root();
    ck_assert(boost_policy_parse(boost, &config.boost));
    ck_assert_int_eq(bridge_create(&config, &bridge), 0);
}

static void start(const char *boost, int refusal, struct bridge_config config)
{
    fake_kernel_start(refusal);
    fake_cpufreq("scmi", "schedutil");
    create(boost, config);
    ck_assert_int_eq(bridge_start(bridge), 0);
}

static int clamp_after_a_while(void)
{
    usleep(A_WHILE_US);
    boost_scope_poll();
    return fake_thread(0).min;
}

static struct grant run_long_span(int expected_clamp)
{
    boosted_span_begin(bridge, "long", 1, 1);
    ck_assert_int_eq(clamp_after_a_while(), expected_clamp);
    return boosted_span_end("long", 1, 1);
}

TEST(a_scope_that_never_polls_makes_no_call)
{
    start("768", 0, (struct bridge_config){0});
    int calls = fake_setattr_calls();
    for (int i = 0; i < 1000; i++) {
        boost_scope_enter(bridge);
        boost_scope_leave();
    }
    ck_assert_int_eq(clamp_after_a_while(), 0);
    ck_assert_int_eq(fake_setattr_calls(), calls);
    bridge_destroy(bridge);
}

TEST(a_long_scope_is_boosted_until_the_outermost_ends)
{
    start("768", 0, (struct bridge_config){0});
    boosted_span_begin(bridge, "outer", 1, 1);
    ck_assert_int_eq(run_long_span(768).status, RAMP_BOOST_OFF);
    int calls = fake_setattr_calls();
    ck_assert_int_eq(clamp_after_a_while(), 768);
    ck_assert_int_eq(fake_setattr_calls(), calls);

    struct grant grant = boosted_span_end("outer", 1, 1);
    ck_assert_int_eq(grant.status, RAMP_BOOST_APPLIED);
    ck_assert_int_eq(grant.granted, 768);
    ck_assert_int_eq(fake_thread(0).min, 0);
    ck_assert(!loans_exist());
    bridge_destroy(bridge);
}

TEST_LOOP(a_thread_ends_as_it_began, 4)
{
    static const struct {
        struct uclamp_state own;
        int meanwhile;
        enum ramp_boost_status status;
    } cases[] = {
        {{.min = 100, .max = 1024, .nice = 5}, 768, RAMP_BOOST_APPLIED},
        {{.min = 900, .max = 1024}, 900, RAMP_BOOST_APPLIED},
        {{.min = 100, .max = 300}, 300, RAMP_BOOST_CAPPED},
        {{.max = 1024, .policy = SCHED_FIFO, .real_time = 3}, 768, RAMP_BOOST_APPLIED},
    };
    start("768", 0, (struct bridge_config){0});
    struct uclamp_state own = cases[_i].own;
    fake_thread_set(0, own);
    ck_assert_int_eq(run_long_span(cases[_i].meanwhile).status, cases[_i].status);
    struct uclamp_state after = fake_thread(0);
    ck_assert_int_eq(after.min, own.min);
    ck_assert_int_eq(after.max, own.max);
    ck_assert_int_eq(after.nice, own.nice);
    ck_assert_int_eq(after.policy, own.policy);
    ck_assert(!after.reset_on_fork);
    bridge_destroy(bridge);
}

TEST_LOOP(a_thread_that_followed_the_default_still_does, 2)
{
    start("768", 0, (struct bridge_config){0});
    fake_real_time_default(128);
    fake_thread_set(0, (struct uclamp_state){.min = _i * 128, .max = 1024, .real_time = _i});
    run_long_span(768);
    ck_assert_int_eq(fake_thread(0).min, _i * 128);
    ck_assert(fake_last_clamp_was_default());
    bridge_destroy(bridge);
}

TEST(a_clamp_that_somebody_else_set_meanwhile_stays)
{
    start("768", 0, (struct bridge_config){0});
    boost_scope_enter(bridge);
    ck_assert_int_eq(clamp_after_a_while(), 768);
    fake_thread_set(0, (struct uclamp_state){.min = 400, .max = 1024});
    boost_scope_leave();
    ck_assert_int_eq(fake_thread(0).min, 400);
    bridge_destroy(bridge);
}

TEST_LOOP(no_call_is_made_where_no_clamp_is_wanted_or_given, 3)
{
    start(_i == 0 ? "off" : "1024", _i == 1 ? EPERM : 0,
          (struct bridge_config){.caller_carries = _i == 2});
    int calls = fake_setattr_calls();
    ck_assert_int_eq(run_long_span(0).status, RAMP_BOOST_OFF);
    ck_assert_int_eq(fake_setattr_calls(), calls);
    ck_assert(!bridge_was_missed(bridge));
    bridge_destroy(bridge);
}

TEST(a_refusal_that_comes_late_is_reported_and_leaves_errno_alone)
{
    start("768", 0, (struct bridge_config){0});
    fake_kernel_start(EPERM);
    boosted_span_begin(bridge, "long", 1, 1);
    usleep(A_WHILE_US);
    errno = EDOM;
    boost_scope_poll();
    struct grant grant = boosted_span_end("long", 1, 1);
    int errno_after = errno;
    ck_assert_int_eq(errno_after, EDOM);
    ck_assert_int_eq(grant.status, RAMP_BOOST_DENIED);
    ck_assert(!loans_exist());
    bridge_destroy(bridge);
}

static void *do_nothing(void *unused)
{
    return unused;
}

/* The fake kernel passes nothing on, so the calls are counted. */
static int calls_to_start_a_thread(void)
{
    int calls = fake_setattr_calls();
    pthread_t thread;
    ck_assert_int_eq(spawn_thread(&thread, (struct thread_spec){"t", do_nothing, NULL, false}), 0);
    pthread_join(thread, NULL);
    return fake_setattr_calls() - calls;
}

TEST(a_thread_of_ours_that_starts_in_a_scope_sheds_the_clamp)
{
    start("768", 0, (struct bridge_config){0});
    boost_scope_enter(bridge);
    ck_assert_int_eq(clamp_after_a_while(), 768);
    ck_assert_int_eq(calls_to_start_a_thread(), 1);
    boost_scope_leave();
    ck_assert_int_eq(calls_to_start_a_thread(), 0);
    bridge_destroy(bridge);
}

TEST_LOOP(a_long_scope_asks_once_for_the_thread_if_the_clock_would_follow, 2)
{
    fake_kernel_start(0);
    fake_cpufreq("scmi", _i ? "schedutil" : "performance");
    create("1024", (struct bridge_config){0});
    ck_assert(!bridge_was_missed(bridge));
    run_long_span(0);
    ck_assert_int_eq(bridge_was_missed(bridge), _i);
    run_long_span(0);
    ck_assert(!bridge_was_missed(bridge));

    ck_assert_int_eq(bridge_start(bridge), 0);
    run_long_span(1024);
    bridge_destroy(bridge);
}
