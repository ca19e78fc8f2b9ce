/*
 * Fibers: the stacks that a thread runs on, its own included.
 *
 * A running fiber's stack and frames are in its mutator. Switching away moves them into the fiber,
 * with the registers spilled above the published end, so the embedder's switch may keep its context
 * wherever it likes. A parked fiber is like an old object: a minor scans it only if it is dirty,
 * and a major once, and again after each time that it was dirty.
 */
#ifndef RAMPGC_GC_MUTATOR_FIBER_H
#define RAMPGC_GC_MUTATOR_FIBER_H

#include "gc/mutator/fiber_notes.h"
#include "gc/os/list.h"
#include "gc/os/lock.h"
#include "gc/os/stack.h"

#include <rampgc/gc.h>

struct ramp_fiber {
    struct ramp_mutator *mutator; /* runs it; NULL while it is parked */
    struct stack stack;
    struct ramp_frame *frames;
    unsigned calls_in; /* of ramp_run_in, that have not returned */
    bool borrowed;     /* it stands for another heap's fiber, and lies on that stack */
    bool is_dirty;     /* atomic */
    bool holds_young;  /* as far as the minor under way has seen */
    struct fiber_notes notes;

    /* A thread's own stack is in no list until it is first parked. */
    struct list for_minor;
    struct list for_major;
};

/* The lists change under the lock from inside the world, or in a pause. */
struct fibers {
    struct lock lock;
    struct list dirty;
    size_t dirty_bytes; /* of short stacks, since the last minor; atomic */
    /* Every listed fiber is in one of these. */
    struct list unscanned;
    struct list scanned;
    size_t count;
};

void fibers_init(struct fibers *fibers);
void fibers_destroy(struct fibers *fibers);
void fibers_check(const struct fibers *fibers);

/* A minor that scans a longer stack counts it among what a larger nursery pays for. */
#define LONGEST_SHORT_STACK (8 * KIB)

/* From inside the world, with the stack published: parks the mutator's fiber and gives it `to`. */
void fiber_hand_over(struct ramp_mutator *mutator, struct ramp_fiber *to);

/* From inside the world, for a thread that is leaving or gone: drops all that its stacks hold. */
void fiber_abandon(struct ramp_mutator *mutator);

/* Takes a fiber out of the lists, from inside the world. */
void fiber_unlist(struct fibers *fibers, struct ramp_fiber *fiber);

#endif
