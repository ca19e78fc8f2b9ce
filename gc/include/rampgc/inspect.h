/*
 * Why is this alive?
 *
 * Each call stops the world and walks what is reachable, without collecting or moving anything. It
 * first waits for the verdict of a major cycle that is deciding one, so the foreign side's
 * `collect` may not call it. Both are safepoints, and give 0 or a negative errno.
 */
#ifndef RAMPGC_INSPECT_H
#define RAMPGC_INSPECT_H

#include <rampgc/gc.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Writes the heap to `fd` in V8's .heapsnapshot format, which Chrome's DevTools opens. The writing
 * is done in a blocking region, after the pause. It fails with -ENOMEM or with write's error. */
int ramp_snapshot_write(struct ramp_mutator *mutator, int fd);

enum ramp_holder {
    RAMP_HELD_BY_OBJECT,    /* a slot of the previous step's object */
    RAMP_HELD_BY_EPHEMERON, /* whose key is the previous step's object */
    /* The rest are roots. */
    RAMP_HELD_BY_STACK,
    RAMP_HELD_BY_FRAME,
    RAMP_HELD_BY_HANDLE,
    RAMP_HELD_BY_PIN,
    RAMP_HELD_BY_CALLBACK,
    RAMP_HELD_BY_FINALIZER, /* which is due, and has not run */
    RAMP_HELD_BY_PEER,      /* until a cross-heap round finds its twin dead */
};

struct ramp_path_step {
    size_t struct_size;
    void *object;
    enum ramp_holder holder;
    /* The word that holds `object`. NULL for stacks, pins, finalizers, peers and conservative
     * layouts. */
    const void *slot;
    const char *layout; /* its name */
    const char *text;   /* a line for people, such as "word 2 holds table 0x7f3a40008000" */
};

/* It may read the objects, and must not reach a safepoint. `step` lasts until it returns. */
typedef void ramp_path_fn(const struct ramp_path_step *step, void *data);

/* Calls `each` for every step of a path from a root to `object`, root first. The caller's own stack
 * and frames count only where they hold it through another object. -ENOENT if nothing holds it,
 * -EINVAL if it is not an object's start, or -ENOMEM. */
int ramp_path_find(struct ramp_mutator *mutator, const void *object, ramp_path_fn *each,
                   void *data);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
