/* What the heap's cycles need of the layer, and what the program may ask of them. */
#ifndef RAMPGC_GC_LIBGC_CYCLES_H
#define RAMPGC_GC_LIBGC_CYCLES_H

#include "gc/libgc/layer.h"

INTERNAL const struct host cycles_host;

/* In the child of a fork. */
void cycles_forked(void);

/* A full cycle, which leaves the finalizers that are due to the caller. */
void cycles_collect(void);

/* Whether the calling thread is running a pause. */
bool cycles_is_in_pause(void);

/* Inside the world. Garbage with finalizers or links may never fill the old generation, so their
 * presence asks for a major now and then. */
void cycles_request_for_weak_tables(struct ramp_mutator *mutator);

/* In bytes, exact to within what the threads have been granted and not yet used. */
struct cycles_totals {
    size_t allocated;
    size_t freed; /* by GC_free */
    size_t reclaimed;
};

struct cycles_totals cycles_totals(void);
struct cycles_totals cycles_totals_since_major(void);

/* Inside the world, before the pacer's count of young bytes is lowered by that much. */
void cycles_note_young_freed(size_t bytes);

#endif
