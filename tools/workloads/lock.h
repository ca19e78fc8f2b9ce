/* Waits that no pause has to wait for. Both calls are safepoints. */
#ifndef RAMPGC_TOOLS_WORKLOADS_LOCK_H
#define RAMPGC_TOOLS_WORKLOADS_LOCK_H

#include "tools/workloads/runtime.h"

#include <pthread.h>

void lock_acquire(struct ramp_mutator *mutator, pthread_mutex_t *lock);
void lock_wait(struct ramp_mutator *mutator, pthread_mutex_t *lock, pthread_cond_t *condition);

#endif
