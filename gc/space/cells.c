#include "gc/space/cells.h"

#include "gc/os/check.h"
#include "gc/os/sanitizer.h"

/* The first cell at or after `from` that is in use, or that is not. `aged` may be NULL. */
ALWAYS_INLINE size_t find_cell(const struct bits *bits, const uint64_t *aged,
                               const struct cell_class *class, size_t from, bool in_use)
{
    size_t first = from / GRANULE;
    uint64_t wanted = UINT64_MAX << first % 64;
    for (size_t word = first / 64; word < BIT_WORDS_PER_BLOCK; word++, wanted = UINT64_MAX) {
        uint64_t used = LOAD(bits[word].starts) | (aged ? aged[word] : 0);
        uint64_t found = (in_use ? used : class->cell_starts[word] & ~used) & wanted;
        if (found)
            return cell_in_granule(class, word * 64 + lowest_bit(found));
    }
    return class->cells_end;
}

bool cells_next_hole(const struct space *space, block_index block, const struct cell_class *class,
                     size_t from, struct hole *hole)
{
    const struct block *descriptor = &space->blocks[block];
    *hole = (struct hole){from, class->cells_end};
    if (from < class->cells_end && (descriptor->old_cells || descriptor->aged_cells)) {
        const struct bits *bits = bits_at(&space->map, block_offset(block));
        const uint64_t *aged =
            descriptor->aged_cells ? aged_at(&space->map, block_offset(block)) : NULL;
        hole->from = find_cell(bits, aged, class, from, false);
        hole->to = find_cell(bits, aged, class, hole->from, true);
    }
    return hole->from < hole->to;
}

/* Release, since another thread of a parallel minor scans whatever has a start on a dirty card. */
void cells_make_old(const struct space_map *map, block_index block, const struct cell_class *class,
                    size_t from, size_t to, bool mark)
{
    struct bits *bits = bits_at(map, block_offset(block));
    size_t first = from / GRANULE;
    size_t end = to / GRANULE;
    for (size_t word = first / 64; word * 64 < end; word++) {
        uint64_t added =
            class->cell_starts[word] & ~bits[word].starts & bit_range_in_word(word, first, end);
        if (mark)
            STORE(bits[word].marks, bits[word].marks | added);
        STORE_RELEASE(bits[word].starts, bits[word].starts | added);
    }
}

size_t cells_fresh_bytes(const struct space *space, block_index block)
{
    const struct block *descriptor = &space->blocks[block];
    if (!descriptor->old_cells && !descriptor->aged_cells)
        return descriptor->top;
    const struct bits *bits = bits_at(&space->map, block_offset(block));
    const uint64_t *aged = aged_at(&space->map, block_offset(block));
    size_t end = descriptor->top / GRANULE;
    size_t others = 0;
    for (size_t word = 0; word * 64 < end; word++)
        others += count_bits((bits[word].starts | (descriptor->aged_cells ? aged[word] : 0)) &
                             bit_range_in_word(word, 0, end));
    return descriptor->top - others * class_of_block(space, block)->size;
}

size_t cells_count_marked(const struct space *space, block_index head)
{
    struct cell_grid grid = cells_grid(space, head);
    size_t step = tag_of(&space->map, head) & TAG_SPAN ? grid.size : BYTES_PER_BIT_WORD;
    size_t count = 0;
    for (size_t within = 0; within < grid.end; within += step)
        count += count_bits(bits_at(&space->map, block_offset(head) + within)->marks);
    return count;
}

/* Release: whoever finds the tag through an ambiguous word reads the class. */
void cells_format_block(struct space *space, block_index block, uint32_t tag)
{
    const struct cell_class *class = &space->classes.each[tag & TAG_CLASS];
    struct block *descriptor = &space->blocks[block];
    ASSERT(BLOCKS,
           !tag_of(&space->map, block) && !descriptor->old_cells && !descriptor->aged_cells);
    descriptor->top = 0;
    descriptor->next_open = 0;
    STORE(descriptor->owner, NULL);
    unpoison(space_address(&space->map, block_offset(block) + class->cells_end),
             class->layout ? 0 : BLOCK_SIZE - class->cells_end);
    STORE_RELEASE(space->map.tags[block], tag | space->epoch);
}

void cells_offer_block(struct space *space, struct cell_class *class, block_index block)
{
    if (!cells_worth_reusing(class, space->blocks[block].old_cells))
        return;
    if (cells_room(space, block) < class->cells_end / 4 * 3) {
        block_list_push(space, &class->partial, block);
        return;
    }
    unsigned node = space_node_of(space, block);
    class->sparse[node] = cells_peek_sparse(class, node_bit(node));
    block_list_push(space, &class->sparse[node], block);
    STORE(class->sparse_nodes, class->sparse_nodes | node_bit(node));
}

void cells_offer_young_block(struct space *space, struct cell_class *class, block_index block)
{
    space->blocks[block].top = 0;
    if (cells_room(space, block) < class->cells_end / 4) {
        block_list_push(space, &space->young, block);
        return;
    }
    if (!class->young) {
        class->next_with_young = space->classes_with_young;
        space->classes_with_young = class;
    }
    block_list_push(space, &class->young, block);
}

void cells_recall_young_blocks(struct space *space)
{
    for (struct cell_class *class = space->classes_with_young; class;
         class = class->next_with_young)
        for (block_index block; (block = block_list_pop(space, &class->young));)
            block_list_push(space, &space->young, block);
    space->classes_with_young = NULL;
}

void cells_forget_offers(struct space *space)
{
    lock_acquire(&space->lock);
    for (uint32_t number = 0; number < space->classes.count; number++) {
        struct cell_class *class = &space->classes.each[number];
        if (class->sparse_nodes || class->partial)
            class->sparse_nodes = class->partial = 0;
    }
    lock_release(&space->lock);
}

block_index cells_pop_sparse(struct space *space, struct cell_class *class, uint64_t nodes)
{
    if (!(nodes & class->sparse_nodes))
        return 0;
    unsigned node = (unsigned)lowest_bit(nodes & class->sparse_nodes);
    block_index block = block_list_pop(space, &class->sparse[node]);
    if (!class->sparse[node])
        STORE(class->sparse_nodes, class->sparse_nodes & ~node_bit(node));
    return block;
}

/* Each tag is released after what it stands for: the class, or the span's head and sizes. A young
 * span may be freed and its blocks reused meanwhile. That gives some offset that has no start. */
size_t cells_find_in_span(const struct space *space, size_t offset, uint32_t tag)
{
    block_index block = block_at(offset);
    block_index head = tag & TAG_TAIL ? LOAD(space->blocks[block].head) : block;
    if ((LOAD_ACQUIRE(space->map.tags[head]) & (TAG_SPAN | TAG_TAIL)) != TAG_SPAN)
        return 0;
    size_t size = LOAD(space->blocks[head].cell_size);
    size_t within = offset - block_offset(head);
    if (within >= size * LOAD(space->blocks[head].cell_count))
        return 0;
    return offset - (within < size ? within : within % size);
}

bool cells_is_reference(const struct space *space, const void *word)
{
    size_t offset = ((uintptr_t)word & space->values.address_mask) - space->map.start;
    return !space_has_reached(space, offset) ||
           word == space_address(&space->map, cells_find(space, offset));
}

bool cells_is_young(const struct space *space, size_t cell)
{
    if (!is_young(&space->map, cell))
        return false;
    if (is_aged(&space->map, cell))
        return true;
    block_index head = head_of(space, block_at(cell));
    const struct block *block = &space->blocks[head];
    size_t within = cell - block_offset(head);
    if (tag_of(&space->map, head) & TAG_SPAN)
        return block->fresh_cells >> within / block->cell_size & 1;
    /* A mere look should not cost the block's owner its bump pointer. */
    return block->owner ? space_address(&space->map, cell) < block->owner->cursor
                        : within < block->top;
}

bool cells_is_old(const struct space *space, size_t cell)
{
    return has_start(&space->map, cell);
}

bool cells_is_allocated(const struct space *space, size_t cell)
{
    if (is_unswept(space, tag_of(&space->map, block_at(cell))))
        return has_mark(&space->map, cell);
    return has_start(&space->map, cell) || cells_is_young(space, cell);
}

void cells_for_each(const struct space *space, block_index head, cell_test_fn *chosen,
                    void (*visit)(const struct space *space, size_t cell, void *context),
                    void *context)
{
    struct cell_grid grid = cells_grid(space, head);
    for (size_t within = 0; within < grid.end; within += grid.size)
        if (chosen(space, block_offset(head) + within))
            visit(space, block_offset(head) + within, context);
}
