/*
 * Marking the old generation, beside mutators, on any number of threads.
 *
 * An object is marked as it is pushed, so it is pushed once. What the shared stack has no room for
 * goes into a set with a place for every object. A step takes work from those and puts back what is
 * left, so in a pause all grey objects are in one of them or in a card set.
 */
#ifndef RAMPGC_GC_PHASES_MARK_H
#define RAMPGC_GC_PHASES_MARK_H

#include "gc/heap/granule_set.h"

struct marker {
    /* These two change only in pauses. */
    bool active; /* from `roots` to `remark` */
    bool late;   /* after `remark`: one thread marks what the foreign side and finalizers keep */

    struct lock lock; /* guards the rest, and the marker's card sets */
    uint64_t *stack;
    size_t depth;
    struct granule_set overflow;
    size_t overflowed_blocks;
    size_t overflow_cursor; /* the block from which the stack was last refilled */
    bool any_overflowed;
    unsigned busy; /* threads that hold work */
    size_t marked_bytes;
    size_t *awaiting; /* ephemerons, chained by their keys' cards; NULL until there is one */
    bool any_awaiting;
};

/* Each takes in the ones before it. */
enum mark_scope {
    MARK_STACK,
    MARK_DIRTY_CARDS,
    MARK_IN_PAUSE,
};

int marker_create(struct ramp_heap *heap);
void marker_destroy(struct ramp_heap *heap);

/* Outside the world, once the cycle's marking is over: gives back the memory that it used. */
void marker_trim(struct ramp_heap *heap);

/* In a pause. */
void mark_roots(struct ramp_heap *heap, size_t *counts);

/* The rest run inside the world, or in a pause. */
void mark_objects(struct ramp_heap *heap, const uintptr_t *objects, size_t count);

/* Scans about `budget` bytes, and returns how many. It ends early if the world is stopping. */
size_t mark_step(struct ramp_heap *heap, enum mark_scope scope, size_t budget);

bool mark_is_drained(struct ramp_heap *heap, enum mark_scope scope);

#endif
