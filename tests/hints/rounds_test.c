/* The hints that the rounds of a bridge send where the clamp is refused. */
#include "sched/clock.h"
#include "tests/bridge/gate.h"
#include "tests/hints/libandroid.h"
#include "tests/sched/fake_kernel.h"
#include "tests/support/process.h"
#include "tests/support/test.h"
#include "tests/support/text.h"

#include <errno.h>
#include <rampgc/bridge.h>
#include <stdlib.h>

static struct ramp_bridge *bridge;
static struct gate in_round;

static void run_round(struct ramp_bridge *own, void *context)
{
    (void)own;
    (void)context;
    gate_pass(&in_round);
}

static struct ramp_boost_report start(struct phone phone, int refusal, const char *options)
{
    phone_be(phone);
    fake_kernel_start(refusal);
    gate_init(&in_round);
    setenv("RAMPGC_OPTIONS", options, 1);
    struct ramp_bridge_config config = {.struct_size = sizeof config, .round = run_round};
    ck_assert_ptr_nonnull(bridge = ramp_bridge_create(&config, NULL, 0));
    struct ramp_boost_report report = {.struct_size = sizeof report};
    ck_assert_int_eq(ramp_bridge_status(bridge, &report), 0);
    return report;
}

static struct phone_log stop(void)
{
    ramp_bridge_destroy(bridge);
    struct phone_log log = phone_log();
    ck_assert_int_eq(log.closed, log.opened);
    return log;
}

static uint64_t enter_round(enum ramp_urgency urgency)
{
    uint64_t ticket = ramp_bridge_request(bridge, urgency);
    gate_await(&in_round);
    return ticket;
}

static void leave_round(uint64_t ticket)
{
    gate_open(&in_round);
    ramp_bridge_wait(bridge, ticket);
}

static void run_until_reported(void)
{
    int reports = phone_log().reports_over_target;
    uint64_t ticket = enter_round(RAMP_EXPLICIT);
    AWAIT(phone_log().reports_over_target >= reports + 3);
    ck_assert(phone_hints_thread(in_round.tid));
    leave_round(ticket);
}

TEST_LOOP(a_long_round_is_reported_as_late_while_it_runs, 3)
{
    const int api = (int[]){33, 34, 36}[_i];
    struct ramp_boost_report report = start((struct phone){.api = api}, EPERM, "");
    ck_assert_int_eq(report.status, RAMP_BOOST_DENIED);
    ck_assert(report.in_force & RAMP_BY_HINTS);
    assert_has(report.message, "hints are sent, which no device has confirmed to help");

    uint64_t start_ns = clock_now_ns();
    run_until_reported();
    struct phone_log log = stop();
    ck_assert_int_eq(log.opened, 1);
    ck_assert_int_eq(log.target_ns, NS_PER_MS);
    ck_assert_int_eq(log.spikes, api >= 36);
    ck_assert_msg((uint64_t)log.reported_ns <= clock_now_ns() - start_ns, "time was told twice");
}

TEST(a_round_that_ends_before_its_target_is_reported_once_and_as_early)
{
    start((struct phone){.api = 36}, EPERM, "boost=deadline:60000");
    enter_round(RAMP_BACKGROUND);
    gate_open(&in_round);
    struct phone_log log = stop();
    ck_assert_int_eq(log.target_ns, 60 * NS_PER_SECOND);
    ck_assert_int_eq(log.reports, 1);
    ck_assert_int_eq(log.reports_over_target, 0);
    ck_assert_int_eq(log.spikes, 0);
}

TEST(a_background_round_is_hinted_from_the_first_urge)
{
    start((struct phone){.api = 36}, EPERM, "");
    uint64_t ticket = enter_round(RAMP_BACKGROUND);
    usleep(10000);
    ck_assert_int_eq(phone_log().reports + phone_log().spikes, 0);
    ramp_bridge_urge(bridge);
    AWAIT(phone_log().reports && phone_log().spikes);
    leave_round(ticket);
    stop();
}

TEST(a_refused_spike_costs_neither_the_session_nor_a_report)
{
    start((struct phone){.api = 36, .rations_spikes = true}, EPERM, "");
    run_until_reported();
    struct phone_log log = stop();
    ck_assert_int_eq(log.spikes, 1);
    ck_assert_int_eq(log.opened, 1);
}

TEST(a_session_that_the_system_lost_is_replaced_at_the_next_round)
{
    start((struct phone){.api = 34}, EPERM, "");
    uint64_t ticket = enter_round(RAMP_EXPLICIT);
    AWAIT(phone_log().reports);
    phone_restart_service();
    AWAIT(phone_log().closed);
    leave_round(ticket);
    run_until_reported();
    ck_assert_int_eq(stop().opened, 2);
}

static struct gate in_service;
static bool service_is_back;

static void stall(void)
{
    if (!__atomic_load_n(&service_is_back, __ATOMIC_RELAXED))
        gate_pass(&in_service);
}

TEST(rounds_go_on_while_the_system_does_not_answer)
{
    gate_init(&in_service);
    start((struct phone){.api = 36, .on_report = stall}, EPERM, "");
    leave_round(enter_round(RAMP_EXPLICIT));
    gate_await(&in_service);
    for (int i = 0; i < 20; i++)
        leave_round(enter_round(RAMP_EXPLICIT));
    ck_assert_int_eq(phone_log().reports, 0);
    __atomic_store_n(&service_is_back, true, __ATOMIC_RELAXED);
    gate_open(&in_service);
    ck_assert_int_gt(stop().reports, 0);
}

TEST(the_status_says_when_the_phone_gives_no_session)
{
    struct ramp_boost_report report =
        start((struct phone){.api = 33, .has_no_manager = true}, EPERM, "");
    ck_assert(!(report.in_force & RAMP_BY_HINTS));
    assert_has(report.message, "Android gave no performance hint session");
    leave_round(enter_round(RAMP_EXPLICIT));
    ck_assert_int_eq(stop().opened, 0);
}

TEST_LOOP(there_is_no_session_and_no_thread_where_hints_are_not_to_be_used, 7)
{
    static const struct {
        struct phone phone;
        int refusal;
        const char *options;
    } cases[] = {
        {{.api = 36}, 0, ""},
        {{.api = 36}, EPERM, "hints=0"},
        {{.api = 36}, EPERM, "boost=off"},
        {{.api = 32}, EPERM, ""},
        {{.api = 26}, EOPNOTSUPP, ""},
        {{.api = 0}, EPERM, ""},
        /* Each test is the child of a fork, whose parent may then have used Binder. */
        {{.api = 36, .is_loaded = true}, EPERM, ""},
    };
    struct ramp_boost_report report = start(cases[_i].phone, cases[_i].refusal, cases[_i].options);
    ck_assert(!(report.in_force & RAMP_BY_HINTS));
    ck_assert_ptr_null(strstr(report.message, "hint"));
    leave_round(enter_round(RAMP_EXPLICIT));
    ck_assert_int_eq(process_thread_named("rampgc-hint"), 0);
    ck_assert_int_eq(stop().opened, 0);
}
