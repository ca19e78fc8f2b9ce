/* The thread's work, and the requests that wake it. */
#include "bridge/state.h"

#include "sched/clock.h"
#include "sched/futex.h"
#include "sched/thread_local.h"

#include <errno.h>

static FAST_THREAD_LOCAL(const struct bridge *, own_bridge);

void bridge_apply_boost(struct bridge *bridge)
{
    if (!bridge->boost.tid)
        return;
    int saved_errno = errno;
    /* Plain loads would be merged into one that covers newly_urgent, which is cleared unlocked. */
    bool is_awaited =
        flag_get(&bridge->urgent) || flag_get(&bridge->next_urgent) || bridge->in_scope;
    if (is_awaited)
        boost_hold(&bridge->boost, bridge->clamp);
    else
        boost_release(&bridge->boost);
    if (hints_are_used(&bridge->hints))
        (is_awaited ? hints_join : hints_leave)(&bridge->hints, bridge->boost.tid);
    if (bridge->in_round)
        bridge_publish_grant(bridge);
    errno = saved_errno;
}

void bridge_wake(struct bridge *bridge)
{
    __atomic_fetch_add(&bridge->signal, 1, __ATOMIC_RELEASE);
    futex_wake_one(&bridge->signal);
}

static void make_round_urgent(struct bridge *bridge)
{
    if (bridge->in_round && !bridge->urgent) {
        flag_set(&bridge->urgent, true);
        flag_set(&bridge->newly_urgent, true);
    }
}

void bridge_request(struct bridge *bridge, enum ramp_urgency urgency)
{
    pthread_mutex_lock(&bridge->lock);
    bool asleep = !bridge->requested && !bridge->serving;
    flag_set(&bridge->requested, true);
    if (asleep && bridge_has_deadline(bridge))
        bridge->requested_ns = clock_now_ns();
    if ((urgency == RAMP_EXPLICIT || bridge_has_deadline(bridge)) &&
        !bridge->config.caller_carries) {
        flag_set(&bridge->next_urgent, true);
        make_round_urgent(bridge);
        bridge_apply_boost(bridge);
    }
    pthread_mutex_unlock(&bridge->lock);
    if (asleep)
        bridge_wake(bridge);
}

void bridge_urge(struct bridge *bridge)
{
    if (flag_get(&bridge->urgent) || flag_get(&bridge->next_urgent) ||
        bridge->config.caller_carries)
        return;
    pthread_mutex_lock(&bridge->lock);
    if (!bridge->in_round && (bridge->requested || bridge->serving))
        flag_set(&bridge->next_urgent, true);
    make_round_urgent(bridge);
    bridge_apply_boost(bridge);
    pthread_mutex_unlock(&bridge->lock);
}

/* The exchange here pairs with the one before the chore, which so sees what was written before a
 * poke even if that poke found the flag set. */
void bridge_poke(struct bridge *bridge)
{
    if (!__atomic_exchange_n(&bridge->chore_due, true, __ATOMIC_ACQ_REL))
        bridge_wake(bridge);
}

void bridge_keep_to(struct bridge *bridge, const cpu_set_t *cpus)
{
    pthread_mutex_lock(&bridge->lock);
    boost_keep_to(&bridge->boost, cpus);
    bridge_apply_boost(bridge);
    pthread_mutex_unlock(&bridge->lock);
}

bool bridge_has_request(const struct bridge *bridge)
{
    return flag_get(&bridge->requested);
}

bool bridge_is_current_thread(const struct bridge *bridge)
{
    return OWN(own_bridge) == bridge;
}

static bool serve_request(struct bridge *bridge)
{
    pthread_mutex_lock(&bridge->lock);
    bool requested = bridge->serving = bridge->requested;
    flag_set(&bridge->requested, false);
    pthread_mutex_unlock(&bridge->lock);
    if (!requested)
        return false;

    bridge->config.serve(bridge->config.context);

    pthread_mutex_lock(&bridge->lock);
    bridge->serving = false;
    bridge->requested_ns = 0;
    if (!bridge->requested)
        flag_set(&bridge->next_urgent, false);
    bridge_apply_boost(bridge);
    pthread_mutex_unlock(&bridge->lock);
    return true;
}

/* Returns when it is next due. */
static uint64_t run_chore(struct bridge *bridge)
{
    if (!bridge->config.chore)
        return NEVER;
    uint64_t timeout_ns = bridge->config.chore(bridge->config.context);
    uint64_t now = clock_now_ns();
    return timeout_ns < NEVER - now ? now + timeout_ns : NEVER;
}

static void sleep_until(struct bridge *bridge, uint32_t signal, uint64_t chore_at_ns)
{
    uint64_t now = clock_now_ns();
    if (bridge->cool_at_ns <= now)
        bridge->cool_at_ns = NEVER;
    uint64_t until = chore_at_ns < bridge->cool_at_ns ? chore_at_ns : bridge->cool_at_ns;
    if (until == NEVER)
        futex_wait(&bridge->signal, signal);
    else if (until > now)
        futex_wait_for(&bridge->signal, signal, until - now);
}

void bridge_work(struct bridge *bridge)
{
    OWN(own_bridge) = bridge;
    for (uint64_t chore_at_ns = NEVER;;) {
        uint32_t signal = __atomic_load_n(&bridge->signal, __ATOMIC_ACQUIRE);
        bool stopping = __atomic_load_n(&bridge->stopping, __ATOMIC_ACQUIRE);
        bool served = serve_request(bridge);
        if (stopping)
            return;
        if (served)
            chore_at_ns = 0;
        else if (__atomic_exchange_n(&bridge->chore_due, false, __ATOMIC_ACQ_REL) ||
                 chore_at_ns <= clock_now_ns())
            chore_at_ns = run_chore(bridge);
        else if (__atomic_exchange_n(&bridge->limits_are_stale, false, __ATOMIC_RELAXED))
            bridge_refresh_limits(bridge);
        else if (!daemons_are_dismissed())
            sleep_until(bridge, signal, chore_at_ns);
        else if (bridge_may_leave(bridge))
            return;
    }
}
