/*
 * Finds the lowest run of free blocks of a length, without looking at the shorter ones below it.
 *
 * For each 64 blocks, and again for each 64 of those groups, a byte bounds the length of any run
 * that starts there. Freeing raises the bounds, and a search that fails in a group lowers its own.
 * All calls need the space's lock.
 */
#ifndef RAMPGC_GC_SPACE_FREE_RUNS_H
#define RAMPGC_GC_SPACE_FREE_RUNS_H

#include "gc/space/blocks.h"

struct space;

/* A byte is the longest length that is told apart, less the bound. So new parts bound nothing. */
struct free_runs {
    uint8_t *groups;
    uint8_t *regions;
};

void free_runs_note(struct space *space, size_t first, size_t end);

/* At or after `from`. Every block past the extent counts as free. */
size_t free_runs_find(struct space *space, size_t from, size_t count);

#endif
