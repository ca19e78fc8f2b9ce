/*
 * GC_free. While cycles run they find what was freed, and only a thread's young cells are worth
 * handing out again before that. While the heap is held, nothing else would ever be: so cells of
 * every kind and age go on lists that all threads share, and large objects give up their blocks.
 */
#ifndef RAMPGC_GC_LIBGC_FREEING_H
#define RAMPGC_GC_LIBGC_FREEING_H

#include "gc/libgc/threads.h"

/* A zeroed cell, or NULL: from the thread's own lists while it can't be stopped, and from the
 * shared ones. */
void *freeing_take_own(struct thread *thread, int kind, uint32_t step);
void *freeing_take_shared(int kind, uint32_t step);

/* In a pause: leaves all that is on the lists for the collector to find. */
void freeing_drop_lists(void);

/* Freed in all, and taken from the lists. Other threads' shares count a few KiB late. */
size_t freeing_total_bytes(void);
size_t freeing_reused_bytes(void);

#endif
