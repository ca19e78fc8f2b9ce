/* What the carrier does around and during a round: the boost's upkeep, and the hints. */
#include "bridge/state.h"

#include "sched/clock.h"
#include "sched/span.h"

/* Reading the clock's speed takes some microseconds, so it is done this often per deadline. */
#define STEERS_PER_DEADLINE 24
#define SHORTEST_STEER_NS (200 * NS_PER_US)
#define SHORTEST_LOOK_NS (500 * NS_PER_US)
/* After these the clock is held down by something else, such as heat, or can't be read. */
#define MOST_VAIN_NUDGES 2
/* The scheduler runs the governor on a wake-up only after a whole period of its load average. */
#define COOL_DOWN_NS (2 * NS_PER_MS)

static void fire_probe(const struct bridge *bridge)
{
    struct grant grant = bridge_grant(bridge);
    span_boost(grant.status, grant.requested, grant.granted);
}

bool bridge_try_nudge(struct bridge *bridge)
{
    if (pthread_mutex_trylock(&bridge->nudge_lock) != 0)
        return false;
    nudge(&bridge->nudger);
    pthread_mutex_unlock(&bridge->nudge_lock);
    return true;
}

/* A clamp picks the core at a wake-up, but moves a running thread only at a later tick. Narrowing
 * the affinity for a moment moves it now. Not under the lock, since the move sleeps. */
static void leave_small_core(struct bridge *bridge)
{
    const cpu_set_t *big = &bridge->boost.big;
    if (bridge->config.cores != BOOST_CORES_AUTO || CPU_COUNT(big) == 0 ||
        CPU_ISSET((size_t)sched_getcpu(), big))
        return;
    cpu_set_t before;
    cpu_gauge_follow(bridge->config.root, &bridge->gauge);
    if (bridge_grant(bridge).granted > bridge->gauge.capacity && cpus_narrow(0, big, &before))
        cpus_set_affinity(0, &before);
}

static void plan_look_at_clock(struct bridge *bridge)
{
    uint64_t limit_ns = bridge_rate_limit_ns(bridge);
    bridge->round.nudge_at_ns =
        clock_now_ns() + (limit_ns > SHORTEST_LOOK_NS ? limit_ns : SHORTEST_LOOK_NS);
}

static void raise_clock(struct bridge *bridge)
{
    if (!bridge->nudger.tid)
        return;
    leave_small_core(bridge);
    plan_look_at_clock(bridge);
    bridge->round.vain_nudges = 0;
    bridge_try_nudge(bridge);
}

/* The governor drops a request that comes within its rate limit of a change, and each sleep or
 * wake-up of ours may make one. So checkpoints keep an eye on the clock. */
static void keep_clock_up(struct bridge *bridge)
{
    struct round *round = &bridge->round;
    int speed = cpu_speed_now(bridge->config.root, &bridge->gauge);
    plan_look_at_clock(bridge);
    if (speed >= bridge_grant(bridge).granted || speed >= bridge->gauge.capacity)
        round->vain_nudges = 0;
    else if (round->vain_nudges < MOST_VAIN_NUDGES)
        round->vain_nudges += bridge_try_nudge(bridge);
    else
        round->nudge_at_ns = NEVER;
}

/* Caps and governors change while a program runs, as when an app goes to the background. */
void bridge_refresh_limits(struct bridge *bridge)
{
    __atomic_store_n(&bridge->limits_read_ns, clock_now_ns(), __ATOMIC_RELAXED);
    struct grant_limits limits = bridge->boost.limits;
    grant_limits_refresh(bridge->config.root, bridge->boost.tid, &limits);
    pthread_mutex_lock(&bridge->lock);
    bridge->boost.limits = limits;
    if (bridge->in_round)
        bridge_publish_grant(bridge);
    pthread_mutex_unlock(&bridge->lock);
}

static void take_up_boost(struct bridge *bridge)
{
    if (!bridge->boost.usable)
        return;
    raise_clock(bridge);
    bridge_refresh_limits(bridge);
}

static uint64_t steer_interval_ns(const struct bridge *bridge)
{
    uint64_t interval = bridge->deadline.limit_ns / STEERS_PER_DEADLINE;
    return interval > SHORTEST_STEER_NS ? interval : SHORTEST_STEER_NS;
}

void bridge_round_begin(struct bridge *bridge)
{
    const struct bridge_config *config = &bridge->config;
    struct round *round = &bridge->round;
    *round = (struct round){.start_ns = clock_now_ns(),
                            .expected_ns = bridge->usual_ns,
                            .nudge_at_ns = NEVER,
                            .steer_at_ns = NEVER};

    pthread_mutex_lock(&bridge->lock);
    bool urgent = bridge->next_urgent || bridge_has_deadline(bridge);
    flag_set(&bridge->urgent, urgent);
    flag_set(&bridge->next_urgent, false);
    bridge->in_round = true;
    round->due_from_ns = bridge->requested_ns ? bridge->requested_ns : round->start_ns;
    bridge->requested_ns = 0;
    bridge_apply_boost(bridge);
    pthread_mutex_unlock(&bridge->lock);

    if (bridge_has_deadline(bridge)) {
        round->expected_ns = bridge->deadline.limit_ns;
        round->start_cpu_ns = clock_thread_cpu_ns();
        round->steer_at_ns = round->start_ns + steer_interval_ns(bridge);
    }
    if (urgent)
        take_up_boost(bridge);
    fire_probe(bridge);
    if (config->hint_begin)
        config->hint_begin(config->hint_context, round->expected_ns);
}

/* Where the driver doesn't say, the clamp that is in effect is the best guess at the speed. */
static int speed_now(struct bridge *bridge)
{
    int speed = cpu_speed_now(bridge->config.root, &bridge->gauge);
    if (speed > 0)
        return speed;
    struct grant grant = bridge_grant(bridge);
    return grant.granted > 0 && grant.status != RAMP_BOOST_NO_EFFECT ? grant.granted
                                                                     : RAMP_CLAMP_MAX;
}

static void measure_progress(struct bridge *bridge, uint64_t now)
{
    struct round *round = &bridge->round;
    deadline_advance(&round->progress, now - round->due_from_ns,
                     clock_thread_cpu_ns() - round->start_cpu_ns, speed_now(bridge));
}

static void steer(struct bridge *bridge, uint64_t now)
{
    bridge->round.steer_at_ns = now + steer_interval_ns(bridge);
    measure_progress(bridge, now);
    int clamp = deadline_steer(&bridge->deadline, bridge->round.progress, bridge->clamp);
    if (clamp == bridge->clamp)
        return;
    pthread_mutex_lock(&bridge->lock);
    bridge->clamp = clamp;
    bridge_apply_boost(bridge);
    pthread_mutex_unlock(&bridge->lock);
    raise_clock(bridge);
    fire_probe(bridge);
}

void bridge_checkpoint(struct bridge *bridge)
{
    struct round *round = &bridge->round;
    if (!bridge->in_round)
        return;
    if (flag_get(&bridge->newly_urgent)) {
        flag_set(&bridge->newly_urgent, false);
        take_up_boost(bridge);
        fire_probe(bridge);
    }
    if (round->nudge_at_ns == NEVER && round->steer_at_ns == NEVER)
        return;
    uint64_t now = clock_now_ns();
    if (now >= round->nudge_at_ns)
        keep_clock_up(bridge);
    if (now >= round->steer_at_ns)
        steer(bridge, now);
}

void bridge_round_end(struct bridge *bridge)
{
    const struct bridge_config *config = &bridge->config;
    uint64_t now = clock_now_ns();
    if (bridge_has_deadline(bridge)) {
        measure_progress(bridge, now);
        deadline_learn(&bridge->deadline, bridge->round.progress);
    }

    pthread_mutex_lock(&bridge->lock);
    /* An idle CPU keeps its clock. If the next round's wake-up were the one to lower it, the rate
     * limit would then hold it down. One more wake-up, soon after this round, lowers it first. */
    if (bridge->boost.held && bridge->nudger.tid)
        bridge->cool_at_ns = now + COOL_DOWN_NS + bridge_rate_limit_ns(bridge);
    bridge->in_round = false;
    flag_set(&bridge->urgent, false);
    flag_set(&bridge->newly_urgent, false);
    if (bridge_has_deadline(bridge))
        bridge->clamp = bridge->deadline.clamp;
    bridge_apply_boost(bridge);
    pthread_mutex_unlock(&bridge->lock);

    uint64_t actual_ns = now - bridge->round.start_ns;
    bridge->usual_ns = bridge->usual_ns ? (3 * bridge->usual_ns + actual_ns) / 4 : actual_ns;
    if (config->hint_end)
        config->hint_end(config->hint_context, bridge->round.expected_ns, actual_ns);
}

struct bridge_slice bridge_slice_begin(struct bridge *bridge, uint64_t budget_ns)
{
    struct bridge_slice slice = {.start_ns = clock_now_ns(), .budget_ns = budget_ns};
    fire_probe(bridge);
    if (bridge->config.hint_begin)
        bridge->config.hint_begin(bridge->config.hint_context, budget_ns);
    return slice;
}

void bridge_slice_end(struct bridge *bridge, struct bridge_slice slice)
{
    if (bridge->config.hint_end)
        bridge->config.hint_end(bridge->config.hint_context, slice.budget_ns,
                                clock_now_ns() - slice.start_ns);
}
