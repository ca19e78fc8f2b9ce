/* Threads that mark beside the bridge thread, on cores that would otherwise be idle. They last for
 * one cycle, so an idle heap has none. */
#ifndef RAMPGC_GC_COLLECT_MARK_THREADS_H
#define RAMPGC_GC_COLLECT_MARK_THREADS_H

#include "gc/policy/options.h"

#include <pthread.h>

struct collector;

struct mark_threads {
    unsigned called; /* to a pause, and not yet seen to; atomic */

    /* The rest belong to the bridge thread. */
    bool started;
    uint32_t dismissed; /* atomic */
    uint64_t cycle;
    unsigned count;
    pthread_t threads[MOST_MARK_THREADS];
};

/* For world_step_out, with the collector. A thread that can't be started is done without. */
void *mark_threads_start(void *context);

/* Only the second waits for them, outside the world. That is left to the end of the round, since a
 * thread that sleeps lets its clock fall. */
void mark_threads_dismiss(struct collector *collector);
void mark_threads_stop(struct collector *collector);

/* At the start of a pause that marks everything: returns how many threads should help. Where too
 * few are stopped in the heap, it calls the bridge thread, which answers in its next chore. */
unsigned mark_threads_call_to_pause(struct collector *collector);
void mark_threads_answer_call(struct collector *collector);

#endif
