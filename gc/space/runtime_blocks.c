/* Who has each block of a runtime's heap: nobody, an allocator, or a thread that sweeps it. */
#include "gc/space/runtime_cells.h"

#include "gc/os/sanitizer.h"
#include "gc/space/cells.h"

static bool has_block(const uint64_t *bitmap, block_index block)
{
    return bitmap[block / 64] >> block % 64 & 1;
}

static void set_block(uint64_t *bitmap, block_index block, bool value)
{
    if (has_block(bitmap, block) != value)
        bitmap_fill(bitmap, block, block + 1, value);
}

/* Filling the holes of an inherited block makes a private copy of all that lives around them. */
static bool is_worth_offering(const struct runtime_cells *cells, const struct runtime_size *size,
                              block_index block)
{
    size_t room = size->cells_per_block - used_cells(cells, block);
    size_t eighths = has_block(cells->inherited, block) ? 6 : 1;
    return room * 8 >= size->cells_per_block * eighths;
}

void runtime_blocks_review(struct runtime_cells *cells, block_index block)
{
    struct runtime_size *size = size_of_block(cells, block);
    bool is_empty = !used_cells(cells, block) && !has_block(cells->unswept, block);
    bool is_offered = !is_empty && is_worth_offering(cells, size, block);
    set_block(size->offered, block, is_offered);
    if (is_offered && block < size->lowest_offered)
        size->lowest_offered = block;
    if (!is_empty)
        return;
    set_block(cells->inherited, block, false);
    space_free_blocks(cells->space, block, 1);
    size->blocks--;
}

static void list_as_unswept(struct runtime_cells *cells, block_index block)
{
    set_block(cells->unswept, block, true);
    if (block >= cells->above_unswept)
        cells->above_unswept = block + 1;
}

void runtime_blocks_note_unswept(struct runtime_cells *cells, block_index block)
{
    list_as_unswept(cells, block);
    STORE(cells->backlog, cells->backlog + 1);
}

/* The lowest first, so that the top of the heap empties, and minors go round the same blocks. */
block_index runtime_blocks_take_offered(struct runtime_cells *cells, struct runtime_size *size,
                                        bool *is_claimed)
{
    struct space *space = cells->space;
    lock_acquire(&space->lock);
    block_index block =
        (block_index)bitmap_find(size->offered, size->lowest_offered, space->frontier, true);
    size->lowest_offered = block;
    if (block < space->frontier) {
        *is_claimed = has_block(cells->unswept, block);
        set_block(size->offered, block, false);
        set_block(cells->unswept, block, false);
        set_block(cells->inherited, block, false);
    } else {
        block = 0;
    }
    lock_release(&space->lock);
    return block;
}

block_index runtime_blocks_take_new(struct runtime_cells *cells, struct runtime_size *size)
{
    struct space *space = cells->space;
    lock_acquire(&space->lock);
    block_index block = space_take_blocks(space, 1);
    if (block) {
        cells_format_block(space, block, (uint32_t)(size->class - space->classes.each));
        unpoison(space_address(&space->map, block_offset(block)), BLOCK_SIZE);
        cells->cell_sizes[block] = (uint16_t)size->class->size;
        space_update_map(space);
        size->blocks++;
        size->blocks_taken++;
    }
    lock_release(&space->lock);
    return block;
}

static block_index highest_below(const uint64_t *bitmap, block_index above)
{
    for (size_t word = round_up(above, 64) / 64; word--;) {
        uint64_t found = bitmap[word] & bit_range_in_word(word, 0, above);
        if (found)
            return (block_index)(word * 64 + 63 - (size_t)__builtin_clzll(found));
    }
    return 0;
}

block_index runtime_blocks_claim(struct runtime_cells *cells, block_index above)
{
    lock_acquire(&cells->space->lock);
    bool from_top = above >= cells->above_unswept;
    block_index block = highest_below(cells->unswept, from_top ? cells->above_unswept : above);
    if (from_top)
        cells->above_unswept = block;
    if (block) {
        set_block(cells->unswept, block, false);
        set_block(size_of_block(cells, block)->offered, block, false);
    }
    lock_release(&cells->space->lock);
    return block;
}

/* Release: whoever sees the backlog gone may begin a cycle without taking the lock. */
void runtime_blocks_end_claim(struct runtime_cells *cells, block_index block,
                              enum sweep_result result)
{
    lock_acquire(&cells->space->lock);
    if (result == SWEPT_IN_PART)
        list_as_unswept(cells, block);
    if (result != SWEPT_FOR_ALLOCATOR)
        runtime_blocks_review(cells, block);
    STORE_RELEASE(cells->backlog, cells->backlog - (result != SWEPT_IN_PART));
    lock_release(&cells->space->lock);
}

void runtime_blocks_forked(struct runtime_cells *cells)
{
    struct space *space = cells->space;
    lock_acquire(&space->lock);
    for (block_index block = 1; block < space->frontier; block++) {
        if (!tag_of(&space->map, block) || !used_cells(cells, block))
            continue;
        set_block(cells->inherited, block, true);
        if (has_block(size_of_block(cells, block)->offered, block))
            runtime_blocks_review(cells, block);
    }
    lock_release(&space->lock);
}
