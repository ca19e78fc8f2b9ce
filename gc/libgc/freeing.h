/*
 * GC_free. While cycles run they find what was freed, and only a thread's young cells are worth
 * handing out again before that. While the heap is held, nothing else would ever be: so cells of
 * every kind and age go on lists that all threads share, and large objects give up their blocks.
 */
#ifndef RAMPGC_GC_LIBGC_FREEING_H
#define RAMPGC_GC_LIBGC_FREEING_H

#include "gc/libgc/layer.h"

/* A zeroed cell from the shared lists, or NULL. */
void *freeing_take_shared(int kind, uint32_t step);

/* In a pause: leaves all that is on the lists for the collector to find. */
void freeing_drop_lists(void);

/* In all. What other threads have freed counts a few KiB late. */
size_t freeing_total_bytes(void);

#endif
