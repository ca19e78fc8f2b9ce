#include "gc/heap/alloc.h"

#include "gc/fork.h"
#include "gc/heap.h"
#include "gc/heap/bitmap.h"
#include "gc/heap/cells.h"
#include "gc/heap/residency.h"
#include "gc/phases/limit.h"
#include "gc/phases/triggers.h"

#include <errno.h>
#include <string.h>

/* Memory is zeroed a run at a time, just before use, so that it is still in the first-level cache.
 * Runs start short, so that a rarely used class wastes little of the nursery. */
#define FIRST_RUN ((size_t)512)
#define LONGEST_RUN (4 * KIB)
/* Zeroing more than this would hold up another thread's pause. */
#define LONGEST_RUNNING_ZERO (256 * KIB)

static block_index open_block_of(const struct space *space, const struct ramp_bump *bump)
{
    return bump->limit ? block_at((uintptr_t)bump->limit - 1 - space->map.start) : 0;
}

void alloc_close_block(struct space *space, block_index block)
{
    struct block *descriptor = &space->blocks[block];
    struct ramp_bump *bump = descriptor->owner;
    if (!bump)
        return;
    descriptor->top = (uint16_t)(bump->cursor - space_address(&space->map, block_offset(block)));
    descriptor->owner = NULL;
    *bump = (struct ramp_bump){0};
}

void alloc_close_all(struct ramp_mutator *mutator)
{
    struct space *space = &mutator->heap->space;
    uint32_t count = LOAD(mutator->heap->layouts.count);
    for (uint32_t id = 0; id < count; id++)
        if (mutator->bumps[id].limit)
            alloc_close_block(space, open_block_of(space, &mutator->bumps[id]));
}

/* After the tag is set. A program may publish a new object without ordering, and the barrier of a
 * thread that picks it up must find the block young. */
static void join_young_list(struct space *space, block_index block)
{
#ifdef __aarch64__
    __asm__ volatile("dmb ishst" : : : "memory");
#endif
    space->blocks[block].next = space->young;
    STORE(space->blocks[space->young].previous, block);
    space->young = block;
}

/* A sparse block makes a good nursery, which is why a pinned object costs one cell and not a block.
 * Another node's is left to that node, unless a free block would be no nearer. */
static block_index take_sparse_block(struct space *space, struct cell_class *class, bool anywhere)
{
    if (!class->sparse_nodes)
        return 0;
    unsigned node = space_current_node(space);
    block_index block = cells_pop_sparse(space, class, node_bit(node));
    if (!block && (anywhere || !space_has_block_on(space, node)))
        block = cells_pop_sparse(space, class, ANY_NODE);
    return block;
}

/* Fuller blocks are left for the copier to fill, unless it won't come. */
static block_index take_block(struct ramp_mutator *mutator, uint32_t id)
{
    struct ramp_heap *heap = mutator->heap;
    struct space *space = &heap->space;
    struct cell_class *class = &heap->layouts.classes[id];
    bool stays = promotes_in_place(heap, class);
    lock_acquire(&space->lock);
    block_index block = 0;
    if (stays || !heap->options.poison)
        block = take_sparse_block(space, class, stays);
    if (!block && stays)
        block = cells_pop_block(space, &class->partial);
    if (!block && (block = space_take_nursery_block(space))) {
        STORE(space->blocks[block].old_cells, 0);
        __atomic_store_n(&space->map.tags[block], id | space->epoch | TAG_YOUNG, __ATOMIC_RELEASE);
    } else {
        if (!block)
            block = class->sparse_nodes ? take_sparse_block(space, class, true)
                                        : cells_pop_block(space, &class->partial);
        if (block)
            __atomic_fetch_or(&space->map.tags[block], TAG_YOUNG, __ATOMIC_RELAXED);
    }
    if (block)
        join_young_list(space, block);
    mutator->likely_next_block = space_likely_after(space, block);
    lock_release(&space->lock);
    residency_keep_ahead(heap);
    return block;
}

static bool find_hole(const struct space *space, block_index block, const struct cell_class *class,
                      size_t from, struct hole *hole)
{
    if (space->blocks[block].old_cells)
        return cells_next_hole(&space->map, block, class, from, hole);
    *hole = (struct hole){from, class->cells_end};
    return from < class->cells_end;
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
 * one run fetches the next, here or in the next block, which then arrives while the mutator works.
 */
static void zero_run(const struct ramp_mutator *mutator, char *start, size_t from, size_t size)
{
    size_t lead = from + LONGEST_RUN;
    size_t here = lead < BLOCK_SIZE ? min_size(size, BLOCK_SIZE - lead) : 0;
    zero_and_prefetch(start, here, start + LONGEST_RUN);
    zero_and_prefetch(start + here, size - here,
                      space_address(&mutator->heap->space.map,
                                    block_offset(mutator->likely_next_block - 1) + lead + here));
}

/* Points the bump at the next run of zeroed cells. Not a safepoint. */
static bool refill(struct ramp_mutator *mutator, uint32_t id)
{
    struct ramp_heap *heap = mutator->heap;
    struct space *space = &heap->space;
    const struct cell_class *class = &heap->layouts.classes[id];
    struct ramp_bump *bump = &mutator->bumps[id];
    size_t run = min_size(max_size(bump->reserved * 2, FIRST_RUN), LONGEST_RUN);

    block_index block = open_block_of(space, bump);
    size_t from = (uintptr_t)bump->limit - space->map.start - block_offset(block);
    struct hole hole;
    while (!block || !find_hole(space, block, class, from, &hole)) {
        if (block)
            alloc_close_block(space, block);
        block = take_block(mutator, id);
        if (!block)
            return false;
        from = 0;
    }
    /* Under stress every allocation has to come this way, to be counted. */
    size_t wanted = heap->options.stress ? 0 : cell_around(class, min_size(run, mutator->credit));
    size_t size = min_size(hole.to - hole.from, max_size(wanted, class->size));
    char *start = space_address(&space->map, block_offset(block) + hole.from);
    unpoison(start, size);
    zero_run(mutator, start, hole.from, size);
    mutator->credit -= size;
    space->blocks[block].owner = bump;
    *bump = (struct ramp_bump){start, start + size, class->size, run};
    return true;
}

static void *out_of_memory(void)
{
    errno = ENOMEM;
    return NULL;
}

static void *allocate_cell(struct ramp_mutator *mutator, uint32_t id)
{
    struct ramp_bump *bump = &mutator->bumps[id];
    size_t size = mutator->heap->layouts.classes[id].size;
    if (bump->cursor == bump->limit) {
        triggers_poll(mutator);
        for (struct shortage shortage = {id, size, 0};;) {
            if (mutator->credit < size)
                triggers_grant_credit(mutator, size);
            if (refill(mutator, id))
                break;
            if (!limit_make_room(mutator, &shortage))
                return out_of_memory();
        }
    }
    char *object = bump->cursor;
    bump->cursor += size;
    return object;
}

struct extent {
    char *start;
    size_t size;
};

static void *zero_extent(void *argument)
{
    const struct extent *extent = argument;
    return memset(extent->start, 0, extent->size);
}

/* The blocks come back zeroed and still untagged, so a pause meanwhile passes them over. */
static block_index take_zeroed_blocks(struct ramp_mutator *mutator, size_t size)
{
    struct space *space = &mutator->heap->space;
    size_t count = blocks_for(size);
    lock_acquire(&space->lock);
    block_index first = space_take_blocks(space, count);
    if (!first && quarantine_make_way(mutator->heap, count))
        first = space_take_blocks(space, count);
    size_t dirty_end = first;
    for (size_t block = first; first && block < first + count;) {
        block = bitmap_find(space->touched, block, first + count, true);
        if (block < first + count)
            dirty_end = block = bitmap_find(space->touched, block, first + count, false);
    }
    lock_release(&space->lock);
    if (!first)
        return 0;
    struct extent dirty = {space_address(&space->map, block_offset(first)),
                           min_size(size, (dirty_end - first) * BLOCK_SIZE)};
    unpoison(dirty.start, size);
    mutator->zeroing_first = first;
    mutator->zeroing_count = (uint32_t)count;
    if (dirty.size > LONGEST_RUNNING_ZERO)
        ramp_run_blocked(mutator, zero_extent, &dirty);
    else
        zero_extent(&dirty);
    mutator->zeroing_count = 0;
    return first;
}

static void *allocate_large(struct ramp_mutator *mutator, uint32_t id, size_t size)
{
    struct space *space = &mutator->heap->space;
    if (size > space->limit_blocks * BLOCK_SIZE)
        return out_of_memory();
    size = round_up(size, WORD_SIZE);
    triggers_poll(mutator);
    triggers_admit(mutator, round_up(size, BLOCK_SIZE));
    block_index first;
    for (struct shortage shortage = {id, size, 0}; !(first = take_zeroed_blocks(mutator, size));)
        if (!limit_make_room(mutator, &shortage))
            return out_of_memory();
    triggers_charge(mutator, round_up(size, BLOCK_SIZE));

    STORE(space->blocks[first].large_size, size);
    space->blocks[first].top = 1;
    STORE(space->blocks[first].old_cells, 0);
    for (size_t tail = first + 1; tail < first + blocks_for(size); tail++) {
        STORE(space->blocks[tail].head, first);
        STORE(space->map.tags[tail], TAG_TAIL);
    }
    STORE(space->map.tags[first], id | space->epoch | TAG_YOUNG | TAG_LARGE);
    lock_acquire(&space->lock);
    join_young_list(space, first);
    lock_release(&space->lock);
    return space_address(&space->map, block_offset(first));
}

static void leave_young_list(struct space *space, block_index block)
{
    const struct block *descriptor = &space->blocks[block];
    STORE(space->blocks[descriptor->next].previous, descriptor->previous);
    *(space->young == block ? &space->young : &space->blocks[descriptor->previous].next) =
        descriptor->next;
}

void alloc_free_large(struct ramp_mutator *mutator, size_t object)
{
    struct ramp_heap *heap = mutator->heap;
    struct space *space = &heap->space;
    block_index block = block_at(object);
    size_t size = space->blocks[block].large_size;
    bool young = tag_of(&space->map, block) & TAG_YOUNG;
    lock_acquire(&heap->lock);
    lock_acquire(&space->lock);
    bool may_be_in_use =
        !young && heap->major.active && (heap->marker.active || heap->major.remarked);
    if (young) {
        leave_young_list(space, block);
        heap->pacer.young_bytes -= round_up(size, BLOCK_SIZE);
    } else if (!may_be_in_use) {
        *bits_at(&space->map, object) = (struct bits){0};
        STORE(space->blocks[block].old_cells, 0);
        heap->pacer.old_bytes -= size;
    }
    if (!may_be_in_use)
        space_free_blocks(space, block, blocks_for(size));
    lock_release(&space->lock);
    lock_release(&heap->lock);
}

static void *allocate(struct ramp_mutator *mutator, uint32_t layout, uint32_t step, size_t size)
{
    fork_notice();
    const struct layouts *layouts = &mutator->heap->layouts;
    if (layout == CLASS_NONE || (size_t)layout + step >= LOAD(layouts->count)) {
        errno = EINVAL;
        return NULL;
    }
    const struct cell_class *class = &layouts->classes[layout + step];
    if (class->size)
        return allocate_cell(mutator, layout + step);
    return allocate_large(mutator, layout + step, max_size(size, class->large_size));
}

void *ramp_alloc_slow(struct ramp_mutator *mutator, ramp_layout layout)
{
    return allocate(mutator, layout.id, 0, 0);
}

void *ramp_alloc_sized_slow(struct ramp_mutator *mutator, ramp_sized_layout layout, size_t size)
{
    return allocate(mutator, layout.id, layout_size_step(size), size);
}
