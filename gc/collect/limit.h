/* What an allocation does when it meets the heap's limit. */
#ifndef RAMPGC_GC_COLLECT_LIMIT_H
#define RAMPGC_GC_COLLECT_LIMIT_H

#include "gc/mutator/mutator.h"

/* Tries ever costlier remedies until one leaves room. False once none is left. A safepoint. */
bool limit_make_room(struct ramp_mutator *mutator, struct request *shortage);

#endif
