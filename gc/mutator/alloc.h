/*
 * The slow half of allocation.
 *
 * A layout's own bump pointer stays empty until the layout is *busy* in that thread. Until then
 * each allocation comes here, and takes a cell from the thread's bump pointer for a shared class.
 */
#ifndef RAMPGC_GC_MUTATOR_ALLOC_H
#define RAMPGC_GC_MUTATOR_ALLOC_H

#include "gc/mutator/mutator.h"

/* For a host, outside the world: a cell of a sized layout if the thread has one at hand in a block
 * that is open, and else NULL. It takes no lock, and is no safepoint. */
void *alloc_at_hand(struct ramp_mutator *mutator, ramp_sized_layout layout, size_t size);

#endif
