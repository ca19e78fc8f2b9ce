/* Threads that mark beside the bridge thread, on cores that would otherwise be idle. They last for
 * one cycle, so an idle heap has none, and they are never boosted. */
#ifndef RAMPGC_GC_COLLECT_MARK_THREADS_H
#define RAMPGC_GC_COLLECT_MARK_THREADS_H

#include "gc/policy/options.h"

#include <pthread.h>

/* It belongs to the bridge thread. */
struct mark_threads {
    bool started;
    uint32_t dismissed; /* atomic */
    uint64_t cycle;
    unsigned count;
    pthread_t threads[MOST_MARK_THREADS];
};

/* Both are for world_step_out, with the collector. A thread that can't be started is done without.
 */
void *mark_threads_start(void *context);
void *mark_threads_stop(void *context);

#endif
