#include "gc/heap/copier.h"

#include "gc/heap.h"
#include "gc/heap/cells.h"

static void finish_run(struct copier *copier, struct cell_class *class)
{
    struct ramp_heap *heap = copier->heap;
    size_t size = class->copy.cursor - class->copy.start;
    if (!size)
        return;
    block_index block = block_at(class->copy.start);
    size_t from = class->copy.start % BLOCK_SIZE;
    cells_make_old(&heap->space.map, block, class, from, from + size, heap->marker.active);
    heap->space.blocks[block].old_cells += (uint16_t)(size / class->size);
    if (heap->evacuation.recording)
        cards_make_grey(heap, class->copy.start, class->copy.cursor);
    copier->objects += size / class->size;
    copier->bytes += size;
    class->copy.start = class->copy.cursor;
}

/* No mutator is running, so the space's lock only keeps the releaser out. */
static block_index take_old_block(struct ramp_heap *heap, struct cell_class *class)
{
    struct space *space = &heap->space;
    lock_acquire(&space->lock);
    block_index block = class->partial ? cells_pop_block(space, &class->partial)
                                       : cells_pop_sparse(space, class, ANY_NODE);
    if (!block && (block = space_take_block(space))) {
        space->blocks[block].old_cells = 0;
        STORE(space->map.tags[block], (uint32_t)(class - heap->layouts.classes) | space->epoch);
    }
    block_index next = class->partial ? class->partial : cells_peek_sparse(class, ANY_NODE);
    lock_release(&space->lock);
    __builtin_prefetch(&space->blocks[next]);
    for (size_t word = 0; word < BIT_WORDS_PER_BLOCK; word += CACHE_LINE_SIZE / sizeof(struct bits))
        __builtin_prefetch(bits_at(&space->map, block_offset(next)) + word);
    pages_note_write(&heap->pages, block);
    return block;
}

bool copier_start_run(struct copier *copier, struct cell_class *class)
{
    const struct space_map *map = &copier->heap->space.map;
    finish_run(copier, class);
    bool first = !class->copy.limit;
    block_index block = first ? 0 : block_at(class->copy.limit - 1);
    size_t from = class->copy.limit - block_offset(block);
    struct hole hole;
    while (!block || !cells_next_hole(map, block, class, from, &hole)) {
        block = take_old_block(copier->heap, class);
        if (!block)
            return false;
        from = 0;
    }
    size_t start = block_offset(block) + hole.from;
    class->copy = (struct copy_run){start, start, block_offset(block) + hole.to};
    for (size_t line = 0; line < min_size(hole.to - hole.from, COPY_LOOKAHEAD);
         line += CACHE_LINE_SIZE)
        __builtin_prefetch(space_address(map, start + line), 1);
    unpoison(space_address(map, start), hole.to - hole.from);
    if (first) {
        class->next_copying = copier->classes;
        copier->classes = class;
    }
    return true;
}

void copier_finish(struct copier *copier)
{
    struct space *space = &copier->heap->space;
    space_update_map(space);
    for (struct cell_class *class = copier->classes; class; class = class->next_copying) {
        finish_run(copier, class);
        poison(space_address(&space->map, class->copy.cursor),
               class->copy.limit - class->copy.cursor);
        lock_acquire(&space->lock);
        cells_offer_block(space, class, block_at(class->copy.limit - 1));
        lock_release(&space->lock);
        class->copy = (struct copy_run){0};
    }
}
