/* Compares the blocks' tags, counts, bits and lists with one another. */
#include "gc/os/check.h"
#include "gc/space/cells.h"

static void check_layout(const struct space *space, size_t cell, void *unused)
{
    (void)unused;
    const struct layout *layout = layout_of(space, cell);
    const struct cell_class *class = class_of_block(space, block_at(cell));
    ASSERT(LAYOUTS,
           layout > space->layouts.each && layout < space->layouts.each + space->layouts.count);
    ASSERT(LAYOUTS, LOAD(layout->state) != LAYOUT_FREE);
    ASSERT(LAYOUTS, layout->size <= cell_size_of(space, class, cell));
}

static void check_cells(const struct space *space, block_index head, struct space_totals *totals)
{
    const struct block *block = &space->blocks[head];
    const struct cell_class *class = class_of_block(space, head);
    uint32_t tag = tag_of(&space->map, head);
    struct cell_grid grid = cells_grid(space, head);
    size_t old = 0;
    size_t aged = 0;
    for (size_t at = 0; at < (block->cell_count == 1 && !class->size ? 1 : grid.end); at += KIB) {
        const struct bits *bits = bits_at(&space->map, block_offset(head) + at);
        uint64_t young = *aged_at(&space->map, block_offset(head) + at);
        uint64_t used = bits->starts | bits->marks;
        ASSERT(AGEING, !(young & used));
        ASSERT(MARKING,
               is_unswept(space, tag) || !(bits->marks & ~(space->marking ? bits->starts : 0)));
        ASSERT(BLOCKS, !class->size || !((used | young) & ~class->cell_starts[at / KIB]));
        old += count_bits(used);
        aged += count_bits(young);
    }
    ASSERT(BLOCKS, class->is_ready && !class->size == !!(tag & TAG_SPAN) && !(tag & TAG_STAY));
    ASSERT(BLOCKS, old == block->old_cells && aged == block->aged_cells && old + aged);
    ASSERT(AGEING, !aged == !(tag & TAG_YOUNG));
    ASSERT(TENURING, !aged || !(is_unswept(space, tag) || (tag & TAG_LEAVING)));
    for (block_index tail = head + 1; tail < head + blocks_for(grid.end); tail++)
        ASSERT(BLOCKS, head_of(space, tail) == head);
    if (!class->layout)
        cells_for_each(space, head, cells_is_allocated, check_layout, NULL);
    totals->old_bytes += old * grid.size;
    totals->aged_bytes += aged * grid.size;
}

static void check_offers(const struct space *space, const struct cell_class *class,
                         block_index block)
{
    for (; block; block = space->blocks[block].next) {
        uint32_t tag = tag_of(&space->map, block);
        ASSERT(BLOCKS, class_of_block(space, block) == class && cells_room(space, block));
        ASSERT(BLOCKS, !(tag & (TAG_YOUNG | TAG_TAIL | TAG_LEAVING)) && !is_unswept(space, tag));
    }
}

struct space_totals space_check(struct space *space)
{
    struct space_totals totals = {0};
    size_t tagged = 0;
    lock_acquire(&space->lock);
    for (block_index block = 1; block < space->frontier; block++) {
        uint32_t tag = tag_of(&space->map, block);
        ASSERT(BLOCKS, !tag || bitmap_count(space->taken, block, block + 1));
        tagged += tag != 0;
        if (is_head(tag))
            check_cells(space, block, &totals);
    }
    /* The others are large objects that are being zeroed. */
    ASSERT(BLOCKS, tagged <= space->held_blocks);
    for (uint32_t number = 0; number < space->classes.count; number++) {
        const struct cell_class *class = &space->classes.each[number];
        check_offers(space, class, class->partial);
        for (uint64_t nodes = class->sparse_nodes; nodes; nodes &= nodes - 1)
            check_offers(space, class, class->sparse[lowest_bit(nodes)]);
    }
    layouts_check(space);
    lock_release(&space->lock);
    return totals;
}
