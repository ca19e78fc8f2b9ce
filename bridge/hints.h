/* Android's performance hints, which stand in for a clamp that is refused.
 *
 * Threads join while somebody waits for their work. A job lasts from the first join to the last
 * leave. The thread `rampgc-hint` tells the system of it, so that no collection waits for a system
 * service, and so that a thread can join inside a pause. */
#ifndef RAMPGC_BRIDGE_HINTS_H
#define RAMPGC_BRIDGE_HINTS_H

#include "sched/android.h"

#include <pthread.h>

enum {
    MOST_HINTED_THREADS = 24
};

enum hints_state {
    HINTS_UNUSED,
    HINTS_OPENING,
    HINTS_OPEN,
    HINTS_REFUSED
};

struct hinted_threads {
    size_t count;
    int32_t tids[MOST_HINTED_THREADS];
};

struct hints {
    /* Set before the thread starts. */
    const struct android_hints *calls;
    pthread_t thread;
    uint64_t deadline_ns;
    uint64_t started_ns;
    int32_t first_tid;

    uint32_t state; /* an enum hints_state; atomic */

    pthread_mutex_t lock; /* guards the rest, and is never held across a call of Android's */
    uint32_t changes;     /* the thread sleeps on it */
    bool stopping;
    struct hinted_threads working;
    uint64_t jobs;
    uint64_t unreported_from_ns; /* of the job under way */
    uint64_t ended_ns;           /* the unreported length of the last job, or 0 */
};

#define HINTS_INITIALIZER ((struct hints){.lock = PTHREAD_MUTEX_INITIALIZER})

/* On the thread that the session opens with, which also stops them. Where the system has no hints
 * they stay unused. `deadline_ns` is a job's, or 0 for as soon as can be. */
void hints_start(struct hints *hints, uint64_t deadline_ns);
void hints_stop(struct hints *hints);

static inline bool hints_are_used(const struct hints *hints)
{
    return __atomic_load_n(&hints->state, __ATOMIC_ACQUIRE) != HINTS_UNUSED;
}

/* From any thread, also inside a pause. Both do nothing when repeated. */
void hints_join(struct hints *hints, int tid);
void hints_leave(struct hints *hints, int tid);

/* Waits for the system's first answer, but only in the second after the start. */
enum hints_state hints_settled_state(struct hints *hints);

#endif
