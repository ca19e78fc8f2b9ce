/*
 * fork, at any moment and from any thread.
 *
 * Every heap's world is stopped across it, so the child finds the collector between two steps, with
 * all its state in the heap and none on a lost thread's stack. The child drops the other threads
 * and goes on with the cycle, as another carrier would. Nothing in its memory is write-protected,
 * so with dirty=kernel all of it counts as written. Threads and descriptors come back when first
 * needed.
 */
#ifndef RAMPGC_GC_FORK_H
#define RAMPGC_GC_FORK_H

#include "gc/collect/collector.h"

/* Keeps forks out, so that a child never sees a heap that is half made. The caller counts as
 * blocked while it waits. Returns 0, or a negative errno and no lock. */
int fork_lock_heaps(void);
void fork_unlock_heaps(void);

/* With the heaps locked. */
void fork_add_heap(struct collector *collector);
void fork_remove_heap(struct collector *collector);

#endif
