/*
 * A host is a layer that runs the heap for a program which knows nothing of it: gc/libgc/.
 *
 * Its threads are inside the world only during a call into the heap, so the host has to stop them
 * for a pause, and scan their stacks. Such a program expects to be collected only during one of
 * its own calls, so a pause that the bridge thread posts waits for a mutator, for as
 * long as the heap has users. Its pauses run on one thread, and its minors age nothing.
 */
#ifndef RAMPGC_GC_INCLUDE_HOST_H
#define RAMPGC_GC_INCLUDE_HOST_H

#include <rampgc/gc.h>

struct cycle;
struct pause;

enum root_source {
    ROOT_STACK,
    ROOT_FRAME,
    ROOT_HANDLE,
    ROOT_CALLBACK,
    ROOT_PEER,
    ROOT_FINALIZER,
    ROOT_CARD,
    ROOT_SOURCES,
};

enum root_scope {
    ROOTS_YOUNG,     /* those that may lead to a young object */
    ROOTS_UNTRACKED, /* those whose changes nothing notes, so that a major's pauses visit them all
                      */
    ROOTS_ALL,
};

struct host {
    /* Once nobody is inside the world: stops the program's threads around pause->run. It returns
     * false, having done nothing, if the heap has been held since the pause was decided on. */
    bool (*run_pause)(const struct pause *pause);
    /* In place of the mutators' stacks. Returns the bytes that it scanned. */
    size_t (*visit_roots)(struct ramp_visitor *visitor, enum root_scope scope, size_t *counts);
    /* In the pause that ends marking, with nothing grey. It may mark more, to the end. */
    void (*finish_marking)(struct cycle *cycle);
    /* Whether the program forbids collection just now. No cycle begins then, and no posted pause
     * is taken up. It can change at any time outside run_pause. */
    bool (*is_held)(void);
    /* Whether the last major left old objects that only a full cycle may trace. */
    bool (*needs_full_cycle)(void);
    /* With the world held for a fork, before the heap's own locks. The host undoes it itself. */
    void (*lock_for_fork)(void);
};

#endif
