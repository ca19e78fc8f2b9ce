#include "gc/mutator/allocator.h"

#include <stdlib.h>

struct ramp_allocator *allocator_create(const struct runtime_cells *cells)
{
    size_t offsets = 0;
    for (size_t index = 0; index < cells->size_count; index++)
        offsets += cells->sizes[index].cells_per_block;
    struct ramp_allocator *allocator = calloc(1, sizeof *allocator + offsets * sizeof(uint16_t));
    offsets = 0;
    for (size_t index = 0; allocator && index < cells->size_count; index++) {
        allocator->lists[index] = allocator->offsets + offsets;
        offsets += cells->sizes[index].cells_per_block;
    }
    return allocator;
}

/* The cells count as live from here on, so that taking one writes no bit. The zeros that tell them
 * from objects are released with those bits, and also fetch the cells just before their use. */
size_t allocator_fill(struct ramp_allocator *allocator, struct runtime_cells *cells,
                      block_index block, size_t most)
{
    struct runtime_size *size = size_of_block(cells, block);
    const size_t index = (size_t)(size - cells->sizes);
    const struct cell_class class = {.size = size->class->size,
                                     .reciprocal = size->class->reciprocal};
    char *base = space_address(&cells->space->map, block_offset(block));
    uint64_t *live = &cells->live[block * BIT_WORDS_PER_BLOCK];
    uint16_t *const first = allocator->lists[index];
    uint16_t *const limit = first + min_size(most, size->cells_per_block);
    uint16_t *end = first;
    for (size_t word = 0; word < BIT_WORDS_PER_BLOCK; word++) {
        const uint64_t holes = size->class->cell_starts[word] & ~live[word];
        uint64_t left = holes;
        for (; left && end != limit; left &= left - 1) {
            size_t within = cell_in_granule(&class, word * 64 + lowest_bit(left));
            *(ramp_word *)(base + within) = 0;
            *end++ = (uint16_t)within;
        }
        STORE_RELEASE(live[word], live[word] | (holes & ~left));
    }
    allocator->at_hand[index] = (struct ramp_free_cells){first, end, base, 0};
    bitmap_fill(cells->young_blocks, block, block + 1, true);
    size->allocated += (size_t)(end - first);
    return (size_t)(end - first) * class.size;
}

size_t allocator_empty(struct ramp_allocator *allocator, struct runtime_cells *cells)
{
    size_t bytes = 0;
    for (size_t index = 0; index < cells->size_count; index++) {
        struct ramp_free_cells *at_hand = &allocator->at_hand[index];
        size_t count = allocator_holds(allocator, index);
        cells->sizes[index].allocated -= count;
        bytes += count * cells->sizes[index].class->size;
        for (; at_hand->next != at_hand->end; at_hand->next++) {
            size_t cell = (uintptr_t)at_hand->base - cells->space->map.start + *at_hand->next;
            STORE(cells->live[word_at(cell)], cells->live[word_at(cell)] & ~bit_at(cell));
        }
    }
    return bytes;
}
