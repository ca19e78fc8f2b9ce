/*
 * The cells of a runtime's heap. Each size has blocks of its own, and objects move only in a
 * compaction, so a cell's state is its bits:
 *
 *   live dead start aged
 *     0    0    0    0    free
 *     1    0    0    0    fresh; or in an allocator's hands, with 0 in its first word
 *     1    0    0    1    it has survived one cycle
 *     1    0    1    0    old
 *     0    1    0    0    found dead, and waiting for the runtime's hook
 *
 * Marks exist only while a cycle is marking. A minor takes the old as marked. In a compaction, a
 * mark on a cell that is not live says that it has moved, to the address in its second word.
 */
#ifndef RAMPGC_GC_SPACE_RUNTIME_CELLS_H
#define RAMPGC_GC_SPACE_RUNTIME_CELLS_H

#include "gc/space/granule_set.h"

#include <rampgc/runtime.h>

struct runtime_size {
    const struct cell_class *class;
    size_t cells_per_block;
    uint64_t allocated; /* with what allocators hold */
    uint64_t freed;
    size_t old_cells;
    size_t aged_cells;
    /* Under the space's lock. */
    uint64_t *offered; /* blocks with room, swept or not, that no allocator has had since a cycle */
    block_index lowest_offered;
    size_t blocks;
    uint64_t blocks_taken;
};

struct runtime_cells {
    struct space *space;
    uint64_t *live;
    uint64_t *dead;   /* a block's belong to whoever has claimed it */
    uint64_t *keyed;  /* in a weak table */
    uint64_t *pinned; /* during a cycle that compacts */
    struct granule_set unprotected;
    uint64_t *young_blocks;
    uint16_t *cell_sizes; /* by block, since a runtime asks for each string that it makes */
    uint32_t first_class;
    size_t size_count;
    struct runtime_size sizes[RAMP_RUNTIME_SIZES];

    /* Under the space's lock. */
    uint64_t *inherited; /* blocks whose pages the parent of a fork has too */
    uint64_t *unswept;   /* and not claimed */
    block_index above_unswept;
    size_t backlog; /* blocks that are unswept or claimed; atomic */
};

/* Returns 0 or a negative errno. */
int runtime_cells_create(struct runtime_cells *cells, struct space *space, const size_t *sizes,
                         size_t count);

static inline size_t word_at(size_t offset)
{
    return offset / BYTES_PER_BIT_WORD;
}

static inline bool has_bit(const uint64_t *bitmap, size_t offset)
{
    return LOAD(bitmap[word_at(offset)]) & bit_at(offset);
}

/* The cell whose bit is the lowest of `bits`, in word number `word` of a bitmap. */
static inline size_t cell_of_bit(const struct cell_class *class, size_t word, uint64_t bits)
{
    size_t granule = word % BIT_WORDS_PER_BLOCK * 64 + lowest_bit(bits);
    return word / BIT_WORDS_PER_BLOCK * BLOCK_SIZE + cell_in_granule(class, granule);
}

static inline struct runtime_size *size_of_block(struct runtime_cells *cells, block_index block)
{
    return &cells->sizes[(tag_of(&cells->space->map, block) & TAG_CLASS) - cells->first_class];
}

static inline size_t used_cells(const struct runtime_cells *cells, block_index block)
{
    const struct block *descriptor = &cells->space->blocks[block];
    return (size_t)descriptor->old_cells + descriptor->aged_cells;
}

/* For any offset. */
bool runtime_cells_is_object(const struct runtime_cells *cells, size_t offset);

/* The first object in [from, end), or 0. */
size_t runtime_cells_next(const struct runtime_cells *cells, size_t from, size_t end);

/* In bytes. */
struct settlement {
    size_t fresh_survivors;
    size_t aged_survivors;
    size_t promoted;
    size_t young_freed;
    size_t old_freed;
};

/* Once marking is over and the allocators are empty: ages the marked, and leaves the rest dead. */
struct settlement runtime_cells_settle(struct runtime_cells *cells, bool is_major, bool tenures);

/* runtime_blocks.c. These take the space's lock. */

/* A block to allocate in, or 0. It says whether that comes claimed, to be swept first. */
block_index runtime_blocks_take_offered(struct runtime_cells *cells, struct runtime_size *size,
                                        bool *is_claimed);
block_index runtime_blocks_take_new(struct runtime_cells *cells, struct runtime_size *size);

/* The highest unswept block below `above`, for the caller alone to sweep; or 0. */
block_index runtime_blocks_claim(struct runtime_cells *cells, block_index above);

enum sweep_result {
    SWEPT_FOR_ALLOCATOR,
    SWEPT,
    SWEPT_IN_PART,
};

void runtime_blocks_end_claim(struct runtime_cells *cells, block_index block,
                              enum sweep_result result);

/* These need the lock. The first decides anew whether the block is offered or freed. */
void runtime_blocks_review(struct runtime_cells *cells, block_index block);
void runtime_blocks_note_unswept(struct runtime_cells *cells, block_index block);

void runtime_blocks_forked(struct runtime_cells *cells);

#endif
