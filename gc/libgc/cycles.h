/* What the heap's cycles need of the layer, and what the program may ask of them. */
#ifndef RAMPGC_GC_LIBGC_CYCLES_H
#define RAMPGC_GC_LIBGC_CYCLES_H

#include "gc/libgc/threads.h"

INTERNAL const struct host cycles_host;

/* In the child of a fork. */
void cycles_forked(void);

/* A full cycle, which leaves the finalizers that are due to the caller. */
void cycles_collect(void);

/* Whether the calling thread is running a pause. */
static inline bool cycles_is_in_pause(void)
{
    return local.is_in_pause;
}

INTERNAL int cycles_only_on_request;
INTERNAL unsigned cycles_requests; /* threads that are in GC_gcollect */

/* Whether the program forbids collection just now. */
static inline bool cycles_are_held(void)
{
    return LOAD(GC_dont_gc) || (LOAD(cycles_only_on_request) && !LOAD(cycles_requests));
}

/* In bytes, exact to within what the threads have been granted and not yet used. */
struct cycles_totals {
    size_t allocated;
    size_t freed; /* by GC_free */
    size_t reclaimed;
};

struct cycles_totals cycles_totals(void);
struct cycles_totals cycles_totals_since_collection(void);

/* Inside the world, when the heap's count of young bytes was lowered by that much. */
void cycles_note_young_freed(size_t bytes);

#endif
