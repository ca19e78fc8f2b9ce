/*
 * Stopping the world.
 *
 * A thread is inside the world while it may touch the heap: a running mutator, or the bridge thread
 * in a step. A pause runs once nobody is inside. One mutex orders all that a thread did inside
 * before the pause, and the pause before all that it does next.
 *
 * Where a mutator argument may be NULL, that stands for the bridge thread.
 */
#ifndef RAMPGC_GC_THREADS_WORLD_H
#define RAMPGC_GC_THREADS_WORLD_H

#include "gc/threads/lock.h"

#include <rampgc/gc.h>

struct pause {
    void (*run)(struct ramp_heap *heap, void *argument);
    void *argument;
    uint64_t cycle;
    uint64_t ns; /* from asking the threads to stop to letting them go */
    bool done;
};

struct world {
    struct lock lock;
    pthread_cond_t emptied; /* the pause's leader waits here */
    pthread_cond_t changed; /* everyone else */
    uint32_t stopping;
    unsigned inside;
    unsigned mutators_inside;
    struct pause *posted; /* by the bridge thread, for the first mutator that polls */
    uint64_t cycle;       /* of the latest pause, for the spans of those it stops */
    struct ramp_mutator *mutators;
    unsigned mutator_count;
};

void world_init(struct world *world);

/* Both wait out a pause. A mutator joins and quits outside the world. */
void world_add(struct ramp_heap *heap, struct ramp_mutator *mutator);
void world_remove(struct ramp_heap *heap, struct ramp_mutator *mutator);

/* A mutator that leaves must have published its stack. */
void world_enter(struct ramp_heap *heap, struct ramp_mutator *mutator);
void world_leave(struct ramp_heap *heap, struct ramp_mutator *mutator);

/* From inside the world: runs `function` outside it. */
void *world_step_out(struct ramp_heap *heap, struct ramp_mutator *mutator,
                     void *(*function)(void *), void *data);

/* From inside the world: has `pause` run, and returns inside again. A mutator runs it itself. The
 * bridge thread hands it to a running mutator if there is one, whose core is already warm.
 * With a host it may come back not `done`: the heap is held, or has no user left to run it. */
void world_pause(struct ramp_heap *heap, struct ramp_mutator *mutator, struct pause *pause);

/* Has a bridge thread that waits there see that it is dismissed. */
void world_wake_poster(struct world *world);

/* Stops the world and keeps it so, across a fork. Here NULL stands for any thread outside it. */
void world_hold(struct ramp_heap *heap, struct ramp_mutator *mutator);
void world_let_go(struct ramp_heap *heap, struct ramp_mutator *mutator);

/* In the child, with the world held: forgets the threads that were waiting. */
void world_forked(struct world *world);

#endif
