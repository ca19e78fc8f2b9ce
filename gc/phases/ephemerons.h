/*
 * Weak references and ephemerons. A weak reference is an ephemeron cut off after its `value`, which
 * stays 0. Neither is written after its creation, except to be cleared.
 *
 * A marked ephemeron whose key is not yet marked waits in a table, under that key. Marking the key
 * makes it grey again, so a chain of any length takes linear time.
 */
#ifndef RAMPGC_GC_PHASES_EPHEMERONS_H
#define RAMPGC_GC_PHASES_EPHEMERONS_H

#include "gc/heap/space.h"

struct ephemeron {
    ramp_word key;
    ramp_word value;
    size_t next;         /* in its bucket */
    uint64_t waiting_in; /* the cycle for which `next` holds */
};

static inline struct ephemeron *ephemeron_at(const struct space_map *map, size_t offset)
{
    return (struct ephemeron *)space_address(map, offset);
}

/* Before an ephemeron is made. False if there is no memory for the table. */
bool ephemerons_prepare(struct ramp_heap *heap);

/* Enters it in the table. Returns false if its key was marked meanwhile. */
bool ephemerons_await(struct ramp_heap *heap, size_t ephemeron);

/* The first ephemeron after `previous` (0 to begin) that waits for `key`, or 0. Under the marker's
 * lock while anything marks. */
size_t ephemerons_next_awaiting(const struct ramp_heap *heap, size_t key, size_t previous);

/* After `remark`, each for one block. The first enters the unmarked ephemerons whose keys are
 * unmarked too, so that a cross-heap round sees their edges. The second returns how many it
 * cleared.
 */
size_t ephemerons_await_unmarked(struct ramp_heap *heap, block_index block);
size_t ephemerons_clear(struct ramp_heap *heap, block_index block);

#endif
