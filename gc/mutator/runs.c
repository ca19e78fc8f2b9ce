#include "gc/mutator/runs.h"

#include "gc/os/check.h"
#include "gc/os/sanitizer.h"
#include "gc/space/cells.h"

#include <string.h>

/* Memory is zeroed a run at a time, just before use, so that it is still in the first-level cache.
 * Runs start short, so that a rarely used class wastes little of the nursery. A shared class's stay
 * short, since each is one sample of which layouts are busy. */
#define FIRST_RUN ((size_t)512)
#define LONGEST_RUN (4 * KIB)
#define LONGEST_SHARED_RUN KIB
#define MOST_BLOCKS_AT_ONCE 8
/* Nearer the limit than this many takings, others may need the blocks more. */
#define AMPLE_ROOM 64

static block_index open_block_of(const struct space *space, const struct ramp_bump *bump)
{
    return bump->limit ? block_at((uintptr_t)bump->limit - 1 - space->map.start) : 0;
}

static void close_block(struct space *space, block_index block)
{
    struct block *descriptor = &space->blocks[block];
    struct ramp_bump *bump = descriptor->owner;
    if (!bump)
        return;
    descriptor->top = (uint16_t)(bump->cursor - space_address(&space->map, block_offset(block)));
    STORE(descriptor->owner, NULL);
    bump->cursor = bump->limit = NULL;
}

void runs_close_all(struct ramp_mutator *mutator)
{
    for (block_index block = mutator->young; block; block = mutator->space->blocks[block].next)
        close_block(mutator->space, block);
}

void runs_give_back(struct ramp_mutator *mutator)
{
    struct space *space = mutator->space;
    if (!mutator->young && !mutator->empty)
        return;
    size_t count = 0;
    block_index oldest = 0;
    mutator->unused_room = 0;
    for (block_index block = mutator->young; block; block = space->blocks[block].next, count++) {
        close_block(space, oldest = block);
        mutator->unused_room +=
            min_size(cells_room(space, block),
                     class_of_block(space, block)->cells_end - space->blocks[block].top);
    }
    size_t newer = 0;
    for (block_index block = mutator->young; block; block = space->blocks[block].next, newer++)
        space->blocks[block].is_midway = newer - count / 4 < count / 2;
    lock_acquire(&space->lock);
    if (oldest) {
        space->blocks[oldest].next = space->young;
        space->young = mutator->young;
    }
    for (block_index block; (block = block_list_pop(space, &mutator->empty));)
        space_spare_block(space, block);
    lock_release(&space->lock);
    mutator->young = 0;
}

static size_t blocks_at_once(const struct ramp_mutator *mutator)
{
    const struct space *space = mutator->space;
    size_t ample = (space->limit_blocks - space->held_blocks) / AMPLE_ROOM;
    return clamp_size(min_size(mutator->recent_bytes / 4 / BLOCK_SIZE, ample), 1,
                      MOST_BLOCKS_AT_ONCE);
}

/* Whether the first block, which may be none, is to be used before the second. */
static bool is_lower(block_index first, block_index second)
{
    return first - 1 < second - 1;
}

/* A sparse block makes a good nursery, which is why a pinned object costs one cell and not a block.
 * Another node's is left to that node, unless a free block would be no nearer. Fuller blocks are
 * left for the copier to fill, unless `any` will do. Then survivors stay where they are allocated,
 * so the lowest block comes first, and those at the top of the heap get to be empty. */
static block_index pop_block_with_holes(struct space *space, struct cell_class *class, bool any)
{
    unsigned node = space_current_node(space);
    block_index young =
        class->young && space_node_of(space, class->young) == node ? class->young : 0;
    block_index sparse = cells_peek_sparse(class, node_bit(node));
    block_index other = any && is_lower(class->partial, young) ? class->partial : young;
    if (other && !(any && is_lower(sparse, other)))
        return block_list_pop(space, other == young ? &class->young : &class->partial);
    if (sparse || !class->sparse_nodes)
        return cells_pop_sparse(space, class, node_bit(node));
    return any || !space_has_block_on(space, node) ? cells_pop_sparse(space, class, ANY_NODE) : 0;
}

/* With the space's lock. They are chained by `next_open`. */
static block_index take_blocks_with_holes(struct ramp_mutator *mutator, struct cell_class *class,
                                          bool any, size_t wanted)
{
    struct space *space = mutator->space;
    block_index first = 0;
    block_index *link = &first;
    for (size_t room = 0; room < wanted && (*link = pop_block_with_holes(space, class, any));) {
        struct block *descriptor = &space->blocks[*link];
        __atomic_fetch_or(&space->map.tags[*link], TAG_YOUNG, __ATOMIC_RELAXED);
        block_list_push(space, &mutator->young, *link);
        room += cells_room(space, *link);
        descriptor->top = 0;
        descriptor->next_open = 0;
        link = &descriptor->next_open;
    }
    return first;
}

/* With the space's lock. */
static void take_empty_blocks(struct ramp_mutator *mutator)
{
    struct space *space = mutator->space;
    block_index *link = &mutator->empty;
    for (size_t left = blocks_at_once(mutator); left && (*link = space_take_nursery_block(space));
         left--) {
        link = &space->blocks[*link].next;
        *link = 0;
    }
}

/* A class that has just filled a block is likely to fill more. */
static block_index take_block(struct ramp_mutator *mutator, uint32_t number, bool has_filled_one)
{
    struct space *space = mutator->space;
    struct cell_class *class = &space->classes.each[number];
    block_index block = 0;
    if (!mutator->empty || !LOAD_ACQUIRE(class->is_ready) || LOAD(class->young) ||
        LOAD(class->sparse_nodes) || (nursery_fills_holes(class) && LOAD(class->partial))) {
        lock_acquire(&space->lock);
        if (number - FIRST_SHARED_CLASS < FIRST_OWN_CLASS - FIRST_SHARED_CLASS)
            classes_prepare_shared(&space->classes, number);
        size_t wanted = has_filled_one ? blocks_at_once(mutator) * BLOCK_SIZE / 2 : 1;
        block = take_blocks_with_holes(mutator, class, nursery_fills_holes(class), wanted);
        if (!block && !mutator->empty)
            take_empty_blocks(mutator);
        if (!block && !mutator->empty)
            block = take_blocks_with_holes(mutator, class, true, 1);
        lock_release(&space->lock);
    }
    if (!block && (block = block_list_pop(space, &mutator->empty))) {
        cells_format_block(space, block, number | TAG_YOUNG);
        block_list_push(space, &mutator->young, block);
    }
    return block;
}

/* The empty asm keeps the compiler from making a call of memset out of the loop. */
static void zero_and_prefetch(char *start, size_t size, const char *ahead)
{
    size_t done = 0;
    for (; done + CACHE_LINE_SIZE <= size; done += CACHE_LINE_SIZE) {
        __builtin_prefetch(ahead + done, 1);
        memset(start + done, 0, CACHE_LINE_SIZE);
        __asm__ volatile("");
    }
    for (; done < size; done += WORD_SIZE) {
        memset(start + done, 0, WORD_SIZE);
        __asm__ volatile("");
    }
}

/* A nursery is larger than a core's own caches, and memset would wait for every line. So zeroing
 * one run fetches a later one, here or in the next block, which arrives while the mutator works. */
static void zero_run(const struct ramp_mutator *mutator, char *start, size_t from, size_t size,
                     size_t lead)
{
    size_t here = min_size(size, excess(BLOCK_SIZE, from + lead));
    zero_and_prefetch(start, here, start + lead);
    size_t next = block_offset(mutator->likely_next_block) + from + lead + here - BLOCK_SIZE;
    zero_and_prefetch(start + here, size - here, space_address(&mutator->space->map, next));
}

/* A program may publish a new object with no ordering. Whoever picks it up must find it zeroed, and
 * its block young: hence the fence, which pairs with that in cards_are_needed_for. */
static bool start_run(struct ramp_mutator *mutator, struct ramp_bump *bump, block_index block,
                      size_t from, size_t run)
{
    struct space *space = mutator->space;
    const struct cell_class *class = class_of_block(space, block);
    struct hole hole;
    if (!cells_next_hole(space, block, class, from, &hole))
        return false;
    run = min_size(run, class->layout ? LONGEST_RUN : LONGEST_SHARED_RUN);
    /* Under stress every allocation has to come this way, to be counted. */
    size_t wanted = mutator->world->stress ? 0 : cell_around(class, min_size(run, mutator->credit));
    size_t size = min_size(hole.to - hole.from, max_size(wanted, class->size));
    size_t offset = block_offset(block) + hole.from;
    char *start = space_address(&space->map, offset);
    ASSERT_EACH(ACCOUNTS, size <= mutator->credit);
    unpoison(start, size);
    zero_run(mutator, start, hole.from, size, run);
    fence_stores();
    mutator->credit -= size;
    mutator->allocated += size;
    mutator->recent_bytes += size;
    if (!class->layout)
        bump->reserved =
            class->size <= RAMP_INLINE_SIZE ? (uintptr_t)layout_number_at(space, class, offset) : 0;
    bump->step = class->size;
    bump->cursor = start;
    bump->limit = start + size;
    STORE(space->blocks[block].owner, bump);
    return true;
}

bool runs_continue(struct ramp_mutator *mutator, struct ramp_bump *bump)
{
    block_index block = open_block_of(mutator->space, bump);
    size_t from = (uintptr_t)bump->limit - mutator->space->map.start - block_offset(block);
    return block && start_run(mutator, bump, block, from, max_size(from, FIRST_RUN));
}

bool runs_refill(struct ramp_mutator *mutator, struct ramp_bump *bump, uint32_t class_number)
{
    struct space *space = mutator->space;
    if (runs_continue(mutator, bump))
        return true;
    block_index full = open_block_of(space, bump);
    block_index block = full ? space->blocks[full].next_open : 0;
    if (full)
        close_block(space, full);
    if (!block && !(block = take_block(mutator, class_number, full)))
        return false;
    block_index next = space->blocks[block].next_open;
    mutator->likely_next_block = next ? next : mutator->empty ? mutator->empty : block + 1;
    bool had_hole = start_run(mutator, bump, block, 0, full ? LONGEST_RUN : FIRST_RUN);
    ASSERT(BLOCKS, had_hole);
    return true;
}
