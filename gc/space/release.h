/*
 * Giving free blocks' pages back, with their part of the side tables.
 *
 * A run of free blocks is taken, like any allocation, for as long as the kernel works on it, so it
 * is never reused too soon. The work is done by `rampgc-release`, an unboosted thread that lives
 * only while there is some. It goes from the top down, since allocation goes from the bottom up.
 */
#ifndef RAMPGC_GC_SPACE_RELEASE_H
#define RAMPGC_GC_SPACE_RELEASE_H

#include "gc/space/space.h"

/* NULL if there is no memory. */
struct releaser *releaser_create(void);

/* Stops the thread after its batch. The bridge thread must be gone. */
void releaser_destroy(struct space *space);
void releaser_forked(struct space *space);

/* On the bridge thread: starts to give back all free memory but the lowest `keep` bytes. */
void release_start(struct space *space, size_t keep);

/* The same on the calling thread, and to the end, for a heap that can't have a bridge thread. */
void release_here(struct space *space, size_t keep);

/* On the bridge thread: waits for the thread to finish. */
void release_await(struct space *space);

/* The rest need the space's lock. */

/* Ends the thread's work and waits for its batch, letting go of the lock meanwhile. */
void release_interrupt(struct space *space);

/* Gives back free memory here and now, until no more blocks are backed than the limit allows. */
void release_down_to_limit(struct space *space);

#endif
