/* Time that a workload lets pass on purpose. */
#ifndef RAMPGC_TOOLS_WORKLOADS_WAIT_H
#define RAMPGC_TOOLS_WORKLOADS_WAIT_H

#include "tools/workloads/workload.h"

/* Sleeps, or spins if `busy`, in a blocking region. The meter leaves it out of every step. */
void wait_until(struct run *run, int64_t deadline_ns, bool busy);

#endif
