/* When the boost is held, and what the status says, on a kernel that has uclamp. */
#include "bridge/thread.h"

#include "sched/clock.h"
#include "tests/bridge/gate.h"
#include "tests/sched/fake_kernel.h"
#include "tests/support/command.h"
#include "tests/support/test.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

static struct bridge *bridge;
static struct gate in_round;
static struct gate in_chore;
static int clamp_on_waking;
static bool wants_chore_gate = true;

static void serve(void *context)
{
    (void)context;
    clamp_on_waking = fake_thread(0).min;
    bridge_round_begin(bridge);
    gate_pass(&in_round);
    bridge_checkpoint(bridge);
    bridge_round_end(bridge);
}

static uint64_t chore(void *context)
{
    (void)context;
    if (__atomic_load_n(&wants_chore_gate, __ATOMIC_RELAXED))
        gate_pass(&in_chore);
    return BRIDGE_NO_TIMEOUT;
}

static void start(const char *boost, int refusal, struct bridge_config config)
{
    fake_kernel_start(refusal);
    fake_cpufreq("scmi", "schedutil");
    gate_init(&in_round);
    gate_init(&in_chore);
    config.serve = serve;
    config.chore = chore;
    config.root = fake_root();
    ck_assert(boost_policy_parse(boost, &config.boost));
    ck_assert_int_eq(bridge_create(&config, &bridge), 0);
    ck_assert_int_eq(bridge_start(bridge), 0);
}

static void stop(void)
{
    __atomic_store_n(&wants_chore_gate, false, __ATOMIC_RELAXED);
    gate_open(&in_chore);
    bridge_destroy(bridge);
}

static void enter_round(enum ramp_urgency urgency)
{
    bridge_request(bridge, urgency);
    gate_open(&in_chore);
    gate_await(&in_round);
}

/* Leaves the thread in the chore that follows, which enter_round lets it out of. */
static void leave_round(void)
{
    gate_open(&in_round);
    gate_await(&in_chore);
}

static void enter_chore(void)
{
    bridge_poke(bridge);
    gate_await(&in_chore);
}

static void start_in_chore(const char *boost, int refusal, struct bridge_config config)
{
    start(boost, refusal, config);
    enter_chore();
}

static int clamp(void)
{
    return fake_thread(in_chore.tid).min;
}

static struct ramp_boost_report status(void)
{
    struct ramp_boost_report report = {.struct_size = sizeof report};
    ck_assert_int_eq(bridge_status(bridge, &report), 0);
    return report;
}

TEST(an_explicit_round_is_boosted_from_before_the_wake_to_its_end)
{
    start_in_chore("768", 0, (struct bridge_config){0});
    ck_assert_int_eq(clamp(), 0);
    ck_assert_int_eq(status().status, RAMP_BOOST_APPLIED);
    ck_assert(fake_thread(in_chore.tid).reset_on_fork);

    enter_round(RAMP_EXPLICIT);
    ck_assert_int_eq(clamp_on_waking, 768);
    ck_assert_int_eq(clamp(), 768);
    ck_assert_int_eq(fake_thread(0).min, 0);
    leave_round();
    ck_assert_int_eq(clamp(), 0);
    ck_assert_int_eq(bridge_grant(bridge).status, RAMP_BOOST_APPLIED);
    ck_assert_int_eq(bridge_grant(bridge).granted, 768);
    stop();
}

TEST(on_linux_5_10_a_round_is_boosted_and_the_clamp_is_cleared)
{
    fake_kernel_be_5_10();
    start_in_chore("768", 0, (struct bridge_config){0});
    ck_assert_int_eq(status().status, RAMP_BOOST_APPLIED);
    enter_round(RAMP_EXPLICIT);
    ck_assert_int_eq(clamp_on_waking, 768);
    leave_round();
    ck_assert_int_eq(clamp(), 0);
    stop();
}

TEST(a_background_round_is_boosted_only_from_the_first_urge)
{
    start_in_chore("1024", 0, (struct bridge_config){0});
    bridge_urge(bridge);
    ck_assert_msg(clamp() == 0, "boosted with no round to urge");
    enter_round(RAMP_BACKGROUND);
    ck_assert_int_eq(clamp(), 0);
    ck_assert_int_eq(bridge_grant(bridge).status, RAMP_BOOST_OFF);

    int calls = fake_setattr_calls();
    for (int i = 0; i < 1000; i++)
        bridge_urge(bridge);
    ck_assert_int_eq(fake_setattr_calls(), calls + 1);
    ck_assert_int_eq(clamp(), 1024);
    ck_assert_int_eq(bridge_grant(bridge).status, RAMP_BOOST_APPLIED);
    leave_round();

    enter_round(RAMP_BACKGROUND);
    ck_assert_int_eq(clamp(), 0);
    leave_round();
    stop();
}

TEST(an_urge_before_the_round_starts_is_kept)
{
    start_in_chore("1024", 0, (struct bridge_config){0});
    bridge_request(bridge, RAMP_BACKGROUND);
    bridge_urge(bridge);
    enter_round(RAMP_BACKGROUND);
    ck_assert_int_eq(clamp(), 1024);
    leave_round();
    stop();
}

TEST(an_explicit_request_boosts_the_round_in_its_way_and_its_own)
{
    start_in_chore("1024", 0, (struct bridge_config){0});
    enter_round(RAMP_BACKGROUND);
    bridge_request(bridge, RAMP_EXPLICIT);
    ck_assert_int_eq(clamp(), 1024);
    gate_open(&in_round);
    gate_await(&in_round);
    ck_assert_int_eq(clamp_on_waking, 1024);

    bridge_request(bridge, RAMP_BACKGROUND);
    gate_open(&in_round);
    gate_await(&in_round);
    ck_assert_int_eq(clamp(), 0);
    leave_round();
    stop();
}

TEST(with_the_boost_off_the_call_is_never_made)
{
    start_in_chore("off", 0, (struct bridge_config){0});
    enter_round(RAMP_EXPLICIT);
    leave_round();
    ck_assert_int_eq(status().status, RAMP_BOOST_OFF);
    stop();
    ck_assert_int_eq(fake_setattr_calls(), 0);
}

TEST(a_cap_that_arrives_between_rounds_shows_in_the_next)
{
    start_in_chore("1024", 0, (struct bridge_config){0});
    fake_file("0::/background", "/proc/%d/cgroup", in_chore.tid);
    fake_file("50.00", "/sys/fs/cgroup/background/cpu.uclamp.max");
    enter_round(RAMP_EXPLICIT);
    ck_assert_int_eq(bridge_grant(bridge).status, RAMP_BOOST_CAPPED);
    ck_assert_int_eq(bridge_grant(bridge).granted, 512);
    ck_assert_str_eq(status().message,
                     "capped at 512 of 1024 by cpu.uclamp.max of cgroup /background");
    leave_round();
    stop();
}

TEST(a_refusal_that_arrives_between_rounds_shows_in_the_next)
{
    start_in_chore("1024", 0, (struct bridge_config){0});
    fake_kernel_start(EPERM);
    errno = EDOM;
    bridge_request(bridge, RAMP_EXPLICIT);
    ck_assert_int_eq(errno, EDOM);
    enter_round(RAMP_EXPLICIT);
    ck_assert_int_eq(bridge_grant(bridge).status, RAMP_BOOST_DENIED);
    leave_round();
    stop();
}

static const struct {
    int refusal;
    enum boost_cores cores;
    unsigned in_force;
} fallbacks[] = {
    {EPERM, BOOST_CORES_AUTO, RAMP_BY_AFFINITY},
    {EOPNOTSUPP, BOOST_CORES_AUTO, RAMP_BY_AFFINITY},
    {EPERM, BOOST_CORES_ANY, 0},
    {0, BOOST_CORES_AUTO, RAMP_BY_CLAMP},
    {0, BOOST_CORES_BIG, RAMP_BY_CLAMP | RAMP_BY_AFFINITY},
};

static int cpus_of_thread(void)
{
    cpu_set_t cpus;
    ck_assert_int_eq(sched_getaffinity(in_chore.tid, sizeof cpus, &cpus), 0);
    return CPU_COUNT(&cpus);
}

TEST_LOOP(big_cores_stand_in_for_a_refused_clamp, COUNT_OF(fallbacks))
{
    int all = cpus_of_thread();
    if (all < 2)
        SKIP("it needs two CPUs");
    fake_each_cpu("400", "cpu_capacity");
    fake_file("1024", "/sys/devices/system/cpu/cpu%d/cpu_capacity", sched_getcpu());
    start_in_chore("1024", fallbacks[_i].refusal,
                   (struct bridge_config){.cores = fallbacks[_i].cores});
    ck_assert_uint_eq(status().in_force, fallbacks[_i].in_force);
    enter_round(RAMP_BACKGROUND);
    ck_assert_int_eq(cpus_of_thread(), all);
    bridge_urge(bridge);
    ck_assert_int_eq(cpus_of_thread(), fallbacks[_i].in_force & RAMP_BY_AFFINITY ? 1 : all);
    leave_round();
    ck_assert_int_eq(cpus_of_thread(), all);
    stop();
}

TEST(a_deadline_lowers_the_clamp_for_light_rounds_background_ones_included)
{
    start_in_chore("deadline:3000000", 0, (struct bridge_config){0});
    enter_round(RAMP_BACKGROUND);
    ck_assert_int_eq(clamp_on_waking, 1024);
    leave_round();
    ck_assert_int_eq(clamp(), 0);
    enter_round(RAMP_EXPLICIT);
    ck_assert_int_eq(clamp_on_waking, 8);
    ck_assert_int_eq(status().requested, 8);
    leave_round();
    stop();
}

TEST(a_checkpoint_raises_the_clamp_of_a_late_round)
{
    start_in_chore("deadline:200", 0, (struct bridge_config){0});
    do {
        enter_round(RAMP_EXPLICIT);
        leave_round();
    } while (status().requested == 1024);
    enter_round(RAMP_EXPLICIT);
    ck_assert_int_lt(clamp_on_waking, 1024);
    usleep(200 * 1000);
    leave_round();
    ck_assert_int_eq(bridge_grant(bridge).granted, 1024);
    stop();
}

static void note_hint(void *context, uint64_t expected_ns, uint64_t actual_ns)
{
    *(uint64_t *)context = expected_ns;
    ck_assert_uint_ge(actual_ns, NS_PER_MS);
}

TEST_LOOP(with_the_caller_as_carrier_no_clamp_is_held, 2)
{
    uint64_t expected_ns = 0;
    start_in_chore("1024", _i ? EPERM : 0,
                   (struct bridge_config){.caller_carries = true,
                                          .hint_end = note_hint,
                                          .hint_context = &expected_ns});
    struct bridge_slice slice = bridge_slice_begin(bridge, 5000);
    bridge_urge(bridge);
    usleep(1000);
    ck_assert_int_eq(clamp() + fake_thread(0).min, 0);
    bridge_slice_end(bridge, slice);
    ck_assert_uint_eq(expected_ns, 5000);
    ck_assert_int_eq(bridge_grant(bridge).status, _i ? RAMP_BOOST_DENIED : RAMP_BOOST_OFF);
    ck_assert_int_eq(status().status, bridge_grant(bridge).status);
    ck_assert_uint_eq(status().in_force, RAMP_BY_CALLER | RAMP_BY_HINTS);
    stop();
}

TEST(markers_that_cannot_be_written_are_in_the_status)
{
    start("1024", 0, (struct bridge_config){.markers = true});
    ck_assert_ptr_nonnull(strstr(status().message, "no markers"));
    ck_assert_ptr_nonnull(strstr(status().remedy, "tracefs"));
    stop();
}

static int nudge_threads(void)
{
    return atoi(run_command("cat /proc/%d/task/*/comm | grep -c rampgc-nudge", getpid()).out);
}

TEST_LOOP(the_nudge_thread_exists_only_where_the_clamp_works, 2)
{
    start("1024", _i ? EOPNOTSUPP : 0, (struct bridge_config){0});
    ck_assert_int_eq(nudge_threads(), !_i && cpus_of_thread() > 1);
    stop();
    AWAIT(nudge_threads() == 0);
}
