/* Hands ranges' pages back to the kernel, a batch in one call where there is io_uring. */
#ifndef RAMPGC_GC_OS_DISCARD_H
#define RAMPGC_GC_OS_DISCARD_H

#include <stdbool.h>
#include <stddef.h>

#define LARGEST_DISCARD_BATCH 64

struct discard {
    void *start;
    size_t size;
    bool done; /* it reads as zeros now */
};

/* A ring that isn't open, or NULL. It is freed with free. */
struct discard_ring *discard_ring_create(void);

/* A refusal is no failure. The kernel's worker for a ring wakes every few seconds for as long as
 * the thread that used it lives, closed or not: so only a thread that soon exits may use one.
 * That thread loses the process's descriptors, and the child of a fork has nothing of the ring. */
void discard_ring_open(struct discard_ring *ring);
void discard_ring_close(struct discard_ring *ring);

/* Returns once the kernel has finished with them all. What the ring didn't do, madvise does. */
void discard_all(struct discard_ring *ring, struct discard *discards, size_t count);

#endif
