/* The free cells that one of a runtime's threads has at hand: those of one block for each size. */
#ifndef RAMPGC_GC_MUTATOR_ALLOCATOR_H
#define RAMPGC_GC_MUTATOR_ALLOCATOR_H

#include "gc/os/list.h"
#include "gc/space/runtime_cells.h"

struct ramp_allocator {
    struct ramp_free_cells at_hand[RAMP_RUNTIME_SIZES];
    struct list node;
    uint16_t *lists[RAMP_RUNTIME_SIZES];
    uint16_t offsets[];
};

/* It is freed with free. */
struct ramp_allocator *allocator_create(const struct runtime_cells *cells);

/* Gives it up to `most` free cells of a block that is swept. Returns their bytes. */
size_t allocator_fill(struct ramp_allocator *allocator, struct runtime_cells *cells,
                      block_index block, size_t most);

/* Takes back what it has not used, while its thread is stopped. Returns those bytes. */
size_t allocator_empty(struct ramp_allocator *allocator, struct runtime_cells *cells);

static inline size_t allocator_holds(const struct ramp_allocator *allocator, size_t index)
{
    return (size_t)(allocator->at_hand[index].end - LOAD(allocator->at_hand[index].next));
}

#endif
