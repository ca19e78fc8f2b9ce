#include "gc/trace/copier.h"

#include "gc/os/check.h"
#include "gc/os/sanitizer.h"

void copier_begin(struct copier *copier, struct space *space)
{
    copier->space = space;
    copier->first_class = CLASS_NONE;
    copier->objects = copier->bytes = 0;
}

static void finish_run(struct copier *copier, const struct cell_class *class, struct copy_run *run)
{
    struct space *space = copier->space;
    size_t size = run->cursor - run->start;
    if (!size)
        return;
    block_index block = block_at(run->start);
    size_t from = run->start % BLOCK_SIZE;
    size_t count = cell_index(class, size - 1) + 1;
    cells_make_old(&space->map, block, class, from, from + size, space->marking);
    space->blocks[block].old_cells += (uint16_t)count;
    if (space->recording) {
        lock_acquire(&space->lock);
        cards_make_grey(space, run->start, run->cursor);
        lock_release(&space->lock);
    }
    copier->objects += count;
    copier->bytes += size;
    run->start = run->cursor;
}

static block_index take_old_block(struct space *space, uint32_t number)
{
    struct cell_class *class = &space->classes.each[number];
    lock_acquire(&space->lock);
    block_index block = class->partial ? block_list_pop(space, &class->partial)
                                       : cells_pop_sparse(space, class, ANY_NODE);
    if (!block && (block = space_take_old_block(space)))
        cells_format_block(space, block, number);
    block_index next = class->partial ? class->partial : cells_peek_sparse(class, ANY_NODE);
    pages_note_write(&space->pages, block);
    lock_release(&space->lock);
    ASSERT(BLOCKS, !(tag_of(&space->map, block) & (TAG_YOUNG | TAG_LEAVING)));
    __builtin_prefetch(&space->blocks[next]);
    for (size_t word = 0; word < BIT_WORDS_PER_BLOCK; word += CACHE_LINE_SIZE / sizeof(struct bits))
        __builtin_prefetch(bits_at(&space->map, block_offset(next)) + word);
    return block;
}

bool copier_start_run(struct copier *copier, uint32_t class_number)
{
    struct space *space = copier->space;
    const struct cell_class *class = &space->classes.each[class_number];
    struct copy_run *run = &copier->runs[class_number];
    finish_run(copier, class, run);
    bool first = !run->limit;
    block_index block = first ? 0 : block_at(run->limit - 1);
    size_t from = run->limit - block_offset(block);
    struct hole hole;
    while (!block || !cells_next_hole(space, block, class, from, &hole)) {
        block = take_old_block(space, class_number);
        if (!block)
            return false;
        from = 0;
    }
    run->start = run->cursor = block_offset(block) + hole.from;
    run->limit = block_offset(block) + hole.to;
    for (size_t line = 0; line < min_size(hole.to - hole.from, COPY_LOOKAHEAD);
         line += CACHE_LINE_SIZE)
        __builtin_prefetch(space_address(&space->map, run->start + line), 1);
    unpoison(space_address(&space->map, run->start), hole.to - hole.from);
    if (first) {
        run->next_class = copier->first_class;
        copier->first_class = class_number;
    }
    return true;
}

void copier_finish(struct copier *copier)
{
    struct space *space = copier->space;
    for (size_t number = copier->first_class; number; number = copier->runs[number].next_class) {
        struct copy_run *run = &copier->runs[number];
        finish_run(copier, &space->classes.each[number], run);
        poison(space_address(&space->map, run->cursor), run->limit - run->cursor);
    }
    if (!copier->first_class)
        return;
    lock_acquire(&space->lock);
    for (uint32_t number; (number = copier->first_class);) {
        struct copy_run *run = &copier->runs[number];
        cells_offer_block(space, &space->classes.each[number], block_at(run->limit - 1));
        copier->first_class = (uint32_t)run->next_class;
        *run = (struct copy_run){0};
    }
    lock_release(&space->lock);
}
