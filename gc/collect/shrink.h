/* Shrinking a heap that is idle or was told to: the bridge thread's timer, and what wakes it. Once
 * there is nothing left to gain no timer runs, and only growth, a cycle or a notice starts one. */
#ifndef RAMPGC_GC_COLLECT_SHRINK_H
#define RAMPGC_GC_COLLECT_SHRINK_H

#include "gc/os/lock.h"
#include "gc/policy/idle.h"
#include "gc/policy/options.h"
#include "sched/pressure.h"

struct collector;

struct shrinker {
    /* Atomics. Each is set before a poke, which orders it before the chore. */
    unsigned notices;
    bool ran;
    size_t wake_at_blocks; /* held */
    size_t
        keep_plus_one; /* the free bytes that the last major would keep; 0 once that is seen to */

    /* The bridge thread's. */
    struct idle idle;
    uint64_t ticket;
    size_t eager_at_blocks;

    struct lock watch_lock;
    bool watch_was_lost; /* to a fork, or with the bridge thread */
    struct pressure_watch watch;
};

void shrink_init(struct collector *collector);

/* Leaves a notice for the bridge thread, without starting it. */
void shrink_tell(struct collector *collector, enum ramp_notice notice);

/* With psi=1, once there is a bridge thread. */
bool shrink_watch_pressure(struct collector *collector, struct error_text error);
void shrink_stop_watching(struct shrinker *shrinker);
void shrink_forked(struct collector *collector);

/* On the bridge thread as it leaves: ends the threads that serve it. `context` is the collector. */
void shrink_stop(void *context);

/* A mutator has taken memory. */
void shrink_note_growth(struct collector *collector);

/* A mutator stops running, and may have dropped references. */
void shrink_note_leave(struct collector *collector);

/* A major cycle has swept. Free memory beyond `keep` bytes goes back, after the cycle. */
void shrink_after_major(struct collector *collector, size_t keep);

/* The bridge thread's chore. Returns the nanoseconds until it is due again. */
uint64_t shrink_chore(struct collector *collector);

#endif
