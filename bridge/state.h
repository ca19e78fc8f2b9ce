/* The state that life.c, thread.c, round.c, scope.c and status.c share.
 *
 * The thread's boost is held exactly while `urgent`, `next_urgent` or `in_scope` is set. Whoever
 * changes one holds the lock and calls bridge_apply_boost before letting go, so the kernel's view
 * can't fall behind.
 */
#ifndef RAMPGC_BRIDGE_STATE_H
#define RAMPGC_BRIDGE_STATE_H

#include "bridge/boost.h"
#include "bridge/deadline.h"
#include "bridge/hints.h"
#include "bridge/thread.h"
#include "sched/clock.h"
#include "sched/cpus.h"
#include "sched/daemon.h"
#include "sched/nudge.h"
#include "sched/priority.h"

#include <pthread.h>

#define NEVER UINT64_MAX

/* How the threads in scopes are boosted: see bridge/scope.h. */
enum scope_means {
    SCOPES_UNBOOSTED,
    SCOPES_AWAIT_THREAD, /* which has yet to find out */
    SCOPES_BY_CLAMP,
    SCOPES_BY_HINTS
};

/* The round under way. */
struct round {
    uint64_t start_ns;
    uint64_t expected_ns;
    uint64_t nudge_at_ns;
    unsigned vain_nudges;
    /* With a deadline: */
    uint64_t due_from_ns;
    uint64_t start_cpu_ns;
    uint64_t steer_at_ns;
    struct deadline_progress progress;
};

struct bridge {
    struct bridge_config config;
    int markers_error;
    struct daemon daemon;

    pthread_mutex_t life_lock; /* for starting and joining the thread */
    pthread_t thread;
    int process;              /* that has the thread; atomic */
    struct priority priority; /* the creator's */

    /* Atomics. A waker sets its flag, then adds to `signal` with release. The thread reads `signal`
     * with acquire before the flags, and sleeps only while it is unchanged: no wake-up is lost. */
    uint32_t signal;
    uint32_t life; /* see life.c */
    bool chore_due;
    bool stopping;
    uint64_t grant; /* a packed struct grant */

    /* Atomics that order nothing. */
    enum scope_means scope_means;
    bool was_missed;
    bool limits_are_stale;
    uint64_t limits_read_ns;

    struct hints hints;
    pthread_mutex_t nudge_lock; /* only the thread waits for it, or starts and stops the nudger */
    struct nudger nudger;

    pthread_mutex_t lock;
    struct boost boost;
    int clamp; /* what a boosted round asks for now */
    bool serving;
    bool in_round;
    bool in_scope;         /* the thread's own, once it has lasted */
    uint64_t requested_ns; /* when the sleeping thread was asked for a round, or 0 */
    /* Written under the lock, and also read without it as hints. */
    bool requested;
    bool urgent;       /* the round under way */
    bool next_urgent;  /* the round to come */
    bool newly_urgent; /* the thread has yet to notice that its round was boosted */

    /* The thread's own. */
    struct round round;
    struct deadline deadline;
    struct cpu_gauge gauge;
    uint64_t usual_ns; /* a running mean of the rounds' lengths */
    uint64_t cool_at_ns;
};

static inline bool flag_get(const bool *flag)
{
    return __atomic_load_n(flag, __ATOMIC_RELAXED);
}

static inline void flag_set(bool *flag, bool value)
{
    __atomic_store_n(flag, value, __ATOMIC_RELAXED);
}

static inline bool bridge_has_deadline(const struct bridge *bridge)
{
    return bridge->config.boost.mode == BOOST_MODE_DEADLINE;
}

/* On the thread, which alone writes the limits, or with the lock. */
static inline uint64_t bridge_rate_limit_ns(const struct bridge *bridge)
{
    long limit_us = bridge->boost.limits.rate_limit_us;
    return limit_us > 0 ? (uint64_t)limit_us * NS_PER_US : 0;
}

void bridge_wake(struct bridge *bridge);

/* From any thread, for its own CPU. False if another is at it. */
bool bridge_try_nudge(struct bridge *bridge);

/* On the thread. */
void bridge_refresh_limits(struct bridge *bridge);

/* On the thread: serves requests and chores until it is stopped or leaves. */
void bridge_work(struct bridge *bridge);

/* On the thread, once it is dismissed: false if it is needed after all. */
bool bridge_may_leave(struct bridge *bridge);

/* These two need the lock. */
void bridge_apply_boost(struct bridge *bridge);
void bridge_publish_grant(struct bridge *bridge);

#endif
