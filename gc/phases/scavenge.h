/* Tracing the young generation, in a pause. Survivors are copied or get a start where they are. */
#ifndef RAMPGC_GC_PHASES_SCAVENGE_H
#define RAMPGC_GC_PHASES_SCAVENGE_H

#include "gc/observe/cycle.h"

/* Makes room on the stack for every young object at once, so that it can't overflow. Without that
 * room the young generation can't be traced. */
bool scavenge_prepare(struct ramp_heap *heap, const struct young_outcome *young);

/* Gives the stack back, when there is no pause. */
void scavenge_trim(struct ramp_heap *heap);

/* From the roots and the harvested cards. Returns the bytes copied. */
size_t scavenge(struct ramp_heap *heap, struct cycle *cycle);

#endif
