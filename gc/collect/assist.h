/* Mutators that get ahead of the major cycle help it. */
#ifndef RAMPGC_GC_COLLECT_ASSIST_H
#define RAMPGC_GC_COLLECT_ASSIST_H

#include <rampgc/gc.h>

/* One that is about to allocate `bytes` pays a little if the cycle is behind. Returns whether it
 * should come again soon. A safepoint. */
bool assist_major(struct ramp_mutator *mutator, size_t bytes);

struct major;
/* When the sweep or the cycle has ended: wakes the mutators that were holding back for that. */
void assist_release_all(struct major *major);

#endif
