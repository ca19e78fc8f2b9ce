/* Faulting free memory in ahead of need. */
#ifndef RAMPGC_GC_COLLECT_RESIDENCY_H
#define RAMPGC_GC_COLLECT_RESIDENCY_H

#include "gc/collect/collector.h"

/* Wakes the bridge thread if allocation is about to reach memory that has no pages, or has
 * grown a heap that it had stopped watching. */
void residency_keep_ahead(struct collector *collector);

/* On the bridge thread, outside the world: faults in one chunk, if any is wanted. */
bool residency_prefault_step(struct collector *collector);

#endif
