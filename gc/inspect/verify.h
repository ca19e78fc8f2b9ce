/* verify=1: checks the whole heap in a pause, and reports the first broken invariant. */
#ifndef RAMPGC_GC_INSPECT_VERIFY_H
#define RAMPGC_GC_INSPECT_VERIFY_H

#include "gc/collect/collector.h"

void verify_at(struct collector *collector, enum cycle_point point, const struct cycle *cycle);
void verify_runtime_at(struct ramp_runtime *runtime, enum cycle_point point);

#endif
