#include "bridge/scope.h"

#include "bridge/state.h"
#include "sched/clock.h"
#include "sched/loan.h"
#include "sched/span.h"
#include "sched/spawn.h"
#include "sched/thread_local.h"

#include <errno.h>

/* Boosting and letting go take some ten system calls. */
#define WORTH_A_CLAMP_NS (200 * NS_PER_US)
/* A hint takes a call of a system service. */
#define WORTH_A_HINT_NS NS_PER_MS
#define WORTH_A_THREAD_NS (2 * NS_PER_MS)
#define NUDGER_RETRY_NS (50 * NS_PER_US)
#define LIMITS_KEEP_FOR_NS NS_PER_SECOND

enum step {
    TAKE_BOOST,
    NUDGE,
    NUDGE_AGAIN,
    ASK_FOR_THREAD
};

struct boost_scope {
    unsigned depth;
    struct bridge *bridge;
    uint64_t due_ns; /* of the next step, or 0 for never */
    enum step next;
    bool is_boosted;
    int hinted_tid;
    uint64_t rate_limit_ns;
    struct clamp_loan loan;
    struct grant grant;
};

static FAST_THREAD_LOCAL(struct boost_scope, current_scope);
#define scope OWN(current_scope)

static void plan(enum step step, uint64_t delay_ns)
{
    scope.next = step;
    scope.due_ns = clock_now_ns() + delay_ns;
}

void boost_scope_enter(struct bridge *bridge)
{
    if (scope.depth++)
        return;
    scope.bridge = bridge;
    enum scope_means means = __atomic_load_n(&bridge->scope_means, __ATOMIC_RELAXED);
    if (means == SCOPES_BY_CLAMP)
        plan(TAKE_BOOST, WORTH_A_CLAMP_NS);
    else if (means == SCOPES_BY_HINTS)
        plan(TAKE_BOOST, WORTH_A_HINT_NS);
    else if (means == SCOPES_AWAIT_THREAD)
        plan(ASK_FOR_THREAD, WORTH_A_THREAD_NS);
}

/* Other threads change the bridge thread's clamp too, so its own scope goes through the lock. */
static void set_own_scope(struct bridge *bridge, bool in_scope)
{
    pthread_mutex_lock(&bridge->lock);
    bridge->in_scope = in_scope;
    bridge_apply_boost(bridge);
    pthread_mutex_unlock(&bridge->lock);
}

/* Returns whether the thread has a clamp. */
static bool borrow_clamp(struct bridge *bridge)
{
    pthread_mutex_lock(&bridge->lock);
    int clamp = bridge->clamp;
    struct grant_limits limits = bridge->boost.limits;
    bool is_usable = bridge->boost.tid && bridge->boost.usable;
    pthread_mutex_unlock(&bridge->lock);
    if (!is_usable)
        return false;
    int error = loan_raise(&scope.loan, clamp);
    limits.thread_max = scope.loan.thread_max;
    scope.grant = grant_judge(clamp, error, &limits);
    return !error;
}

static void prepare_to_nudge(struct bridge *bridge)
{
    int cpu = sched_getcpu();
    pthread_mutex_lock(&bridge->lock);
    const struct boost *boost = &bridge->boost;
    cpu_set_t big = boost->big;
    bool outgrows_core =
        boost->cores != BOOST_CORES_ANY && boost->small_capacity && cpu >= 0 &&
        !CPU_ISSET((size_t)cpu, &big) &&
        grant_judge(bridge->clamp, 0, &boost->limits).granted > boost->small_capacity;
    bool follows = boost->usable && boost->limits.clock_follows;
    scope.rate_limit_ns = bridge_rate_limit_ns(bridge);
    pthread_mutex_unlock(&bridge->lock);
    if (follows && outgrows_core)
        cpus_wake_afresh(&big);
    if (follows)
        plan(NUDGE, 0);
}

static void take_boost(struct bridge *bridge)
{
    scope.is_boosted = true;
    if (bridge_is_current_thread(bridge)) {
        set_own_scope(bridge, true);
        prepare_to_nudge(bridge);
    } else if (hints_are_used(&bridge->hints)) {
        scope.hinted_tid = spawn_own_id();
        hints_join(&bridge->hints, scope.hinted_tid);
    } else if (borrow_clamp(bridge)) {
        prepare_to_nudge(bridge);
    }
}

/* The governor drops a request that comes within its rate limit of a change, and this thread's own
 * wake-up may have been one. */
static void raise_clock(struct bridge *bridge, enum step step)
{
    if (!bridge_try_nudge(bridge))
        plan(step, NUDGER_RETRY_NS);
    else if (step == NUDGE && scope.rate_limit_ns)
        plan(NUDGE_AGAIN, scope.rate_limit_ns);
}

void boost_scope_poll(void)
{
    while (scope.due_ns && clock_now_ns() >= scope.due_ns) {
        int saved_errno = errno;
        scope.due_ns = 0;
        if (scope.next == TAKE_BOOST)
            take_boost(scope.bridge);
        else if (scope.next == ASK_FOR_THREAD)
            flag_set(&scope.bridge->was_missed, true);
        else
            raise_clock(scope.bridge, scope.next);
        errno = saved_errno;
    }
}

void boost_scope_boost_helper(void)
{
    struct bridge *bridge = scope.bridge;
    pthread_mutex_lock(&bridge->lock);
    cpu_set_t big = bridge->boost.big;
    bool moves = boost_uses_affinity(&bridge->boost);
    bool is_wanted = bridge->clamp && !bridge->config.caller_carries;
    pthread_mutex_unlock(&bridge->lock);
    cpu_set_t before;
    if (moves && !bridge_is_current_thread(bridge))
        cpus_narrow(0, &big, &before);
    if (is_wanted)
        plan(TAKE_BOOST, 0);
    boost_scope_poll();
}

/* Caps change while a program runs, and reading them takes files, so the bridge thread does it. */
static void have_limits_refreshed(struct bridge *bridge)
{
    uint64_t now = clock_now_ns();
    if (now < __atomic_load_n(&bridge->limits_read_ns, __ATOMIC_RELAXED) + LIMITS_KEEP_FOR_NS)
        return;
    __atomic_store_n(&bridge->limits_read_ns, now, __ATOMIC_RELAXED);
    flag_set(&bridge->limits_are_stale, true);
    bridge_wake(bridge);
}

static void let_go(struct bridge *bridge)
{
    int saved_errno = errno;
    if (bridge_is_current_thread(bridge))
        set_own_scope(bridge, false);
    if (scope.hinted_tid)
        hints_leave(&bridge->hints, scope.hinted_tid);
    loan_end(&scope.loan);
    if (scope.grant.granted)
        have_limits_refreshed(bridge);
    scope.is_boosted = false;
    scope.hinted_tid = 0;
    scope.grant = (struct grant){0};
    errno = saved_errno;
}

void boost_scope_leave(void)
{
    if (--scope.depth)
        return;
    scope.due_ns = 0;
    if (scope.is_boosted)
        let_go(scope.bridge);
}

void boosted_span_begin(struct bridge *bridge, const char *name, uint64_t heap, uint64_t cycle)
{
    span_begin(name, heap, cycle);
    boost_scope_enter(bridge);
}

/* The span ends first, since a tracer reads the clamp at its edges. */
struct grant boosted_span_end(const char *name, uint64_t heap, uint64_t cycle)
{
    struct grant grant = scope.depth == 1 ? scope.grant : (struct grant){0};
    if (grant.status != RAMP_BOOST_OFF)
        span_boost(grant.status, grant.requested, grant.granted);
    span_end(name, heap, cycle);
    boost_scope_leave();
    return grant;
}

int bridge_urgent_clamp(const struct bridge *bridge)
{
    return flag_get(&bridge->urgent) ? bridge_grant(bridge).requested : 0;
}

bool bridge_was_missed(struct bridge *bridge)
{
    if (!flag_get(&bridge->was_missed))
        return false;
    flag_set(&bridge->was_missed, false);
    int saved_errno = errno;
    struct cpu_info cpu;
    cpu_governor_read(bridge->config.root, sched_getcpu(), &cpu);
    errno = saved_errno;
    /* One try is enough. A thread that starts, now or later, says what the means are. */
    enum scope_means awaiting = SCOPES_AWAIT_THREAD;
    return __atomic_compare_exchange_n(&bridge->scope_means, &awaiting, SCOPES_UNBOOSTED, false,
                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED) &&
           (cpu_follows_clamp(&cpu) || (bridge->config.hints && android_hints()));
}
