/*
 * GC_free. Large objects give up their blocks. A thread keeps the cells that it frees, to hand them
 * out again until the next pause. While the heap is held no pause comes, so cells of every kind go
 * on lists that all threads share. An old cell stays old, which is safe because writes are tracked.
 *
 * Cells are linked through their first words, negated, or a stale pointer to one would keep all.
 */
#ifndef RAMPGC_GC_LIBGC_FREEING_H
#define RAMPGC_GC_LIBGC_FREEING_H

#include "gc/libgc/threads.h"

#define COUNTED_AT_ONCE (4 * KIB)

enum tally {
    FREED,
    REUSED,
    TALLIES
};

INTERNAL size_t freeing_counted_bytes[TALLIES]; /* atomic */
INTERNAL FAST_THREAD_LOCAL(size_t[TALLIES], freeing_uncounted_bytes);

static inline void freeing_count(enum tally tally, size_t bytes)
{
    size_t *uncounted = &OWN(freeing_uncounted_bytes)[tally];
    if (LIKELY((*uncounted += bytes) < COUNTED_AT_ONCE))
        return;
    __atomic_fetch_add(&freeing_counted_bytes[tally], *uncounted, __ATOMIC_RELAXED);
    *uncounted = 0;
}

/* A zeroed cell of that size, or NULL: from one of the thread's own lists while it can't be
 * stopped, and from the shared ones. */
static inline void *freeing_pop(void **list, size_t size)
{
    uintptr_t *cell = *list;
    if (!cell)
        return NULL;
    STORE(*list, (void *)-*cell);
    *cell = 0;
    freeing_count(REUSED, size);
    return cell;
}

void *freeing_take_shared(int kind, uint32_t step);

/* In a pause: leaves all that is on the lists for the collector to find. */
void freeing_drop_lists(void);

/* Freed in all, and taken from the lists. Other threads' shares count a few KiB late. */
size_t freeing_total_bytes(void);
size_t freeing_reused_bytes(void);

#endif
