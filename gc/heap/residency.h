/* Faulting free memory in ahead of need. */
#ifndef RAMPGC_GC_HEAP_RESIDENCY_H
#define RAMPGC_GC_HEAP_RESIDENCY_H

#include "gc/heap/space.h"

/* Wakes the bridge thread if allocation is about to reach memory that has no pages, or has
 * grown a heap that it had stopped watching. */
void residency_keep_ahead(struct ramp_heap *heap);

/* On the bridge thread, outside the world: faults in one chunk, if any is wanted. */
bool residency_prefault_step(struct ramp_heap *heap);

#endif
