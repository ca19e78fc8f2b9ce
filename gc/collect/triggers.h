/* Where mutators meet the collector. */
#ifndef RAMPGC_GC_COLLECT_TRIGGERS_H
#define RAMPGC_GC_COLLECT_TRIGGERS_H

#include "gc/mutator/mutator.h"

/* The world's `ask`. */
bool triggers_answer(struct ramp_mutator *mutator, struct request *request);

/* Runs a minor cycle of this thread's own. A safepoint. */
void triggers_minor(struct ramp_mutator *mutator, enum ramp_trigger trigger);

#endif
