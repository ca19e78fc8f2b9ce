#include "gc/phases/ephemerons.h"

#include "gc/heap.h"

bool ephemerons_prepare(struct ramp_heap *heap)
{
    size_t **table = &heap->marker.awaiting;
    if (LIKELY(LOAD(*table)))
        return true;
    lock_acquire(&heap->space.lock);
    if (!*table)
        STORE(*table, commit_add_table(&heap->space, 8 * CARDS_PER_BLOCK * sizeof **table));
    lock_release(&heap->space.lock);
    return LOAD(*table);
}

static size_t *bucket_of(const struct ramp_heap *heap, size_t key)
{
    return &heap->marker.awaiting[key / CARD_SIZE];
}

bool ephemerons_await(struct ramp_heap *heap, size_t ephemeron)
{
    const struct space_map *map = &heap->space.map;
    struct ephemeron *waiter = ephemeron_at(map, ephemeron);
    size_t key = waiter->key - map->start;
    lock_acquire(&heap->marker.lock);
    if (waiter->waiting_in != heap->major.cycle.number) {
        waiter->waiting_in = heap->major.cycle.number;
        waiter->next = *bucket_of(heap, key);
        *bucket_of(heap, key) = ephemeron;
        heap->marker.any_awaiting = true;
    }
    lock_release(&heap->marker.lock);
    /* Flag, then mark; the marker does mark, then flag. */
    __atomic_fetch_or(&map->tags[block_at(key)], TAG_AWAITED, __ATOMIC_SEQ_CST);
    return !has_mark(map, key);
}

size_t ephemerons_next_awaiting(const struct ramp_heap *heap, size_t key, size_t previous)
{
    const struct space_map *map = &heap->space.map;
    size_t each = previous ? ephemeron_at(map, previous)->next : *bucket_of(heap, key);
    while (each && ephemeron_at(map, each)->key != map->start + key)
        each = ephemeron_at(map, each)->next;
    return each;
}

/* Marked or not, since a finalizer may yet revive an unmarked one. */
static size_t for_each_with_unreached_key(struct ramp_heap *heap, block_index block,
                                          void (*act)(struct ramp_heap *heap, size_t ephemeron))
{
    const struct space *space = &heap->space;
    const struct cell_class *class = class_of_block(heap, block);
    size_t count = 0;
    for (size_t within = 0; within < class->cells_end; within += class->size) {
        size_t cell = block_offset(block) + within;
        if ((has_start(&space->map, cell) || has_mark(&space->map, cell)) &&
            is_unreached(space, ephemeron_at(&space->map, cell)->key)) {
            act(heap, cell);
            count++;
        }
    }
    return count;
}

static bool is_unswept_block_of(const struct space *space, block_index block, uint32_t class)
{
    uint32_t tag = tag_of(&space->map, block);
    return (tag & TAG_CLASS) == class && is_unswept(space, tag);
}

static void await(struct ramp_heap *heap, size_t ephemeron)
{
    ephemerons_await(heap, ephemeron);
}

size_t ephemerons_await_unmarked(struct ramp_heap *heap, block_index block)
{
    if (!is_unswept_block_of(&heap->space, block, CLASS_EPHEMERON))
        return 0;
    return for_each_with_unreached_key(heap, block, await);
}

static void clear(struct ramp_heap *heap, size_t ephemeron)
{
    STORE(ephemeron_at(&heap->space.map, ephemeron)->key, 0);
    STORE(ephemeron_at(&heap->space.map, ephemeron)->value, 0);
}

size_t ephemerons_clear(struct ramp_heap *heap, block_index block)
{
    if (!is_unswept_block_of(&heap->space, block, CLASS_WEAK) &&
        !is_unswept_block_of(&heap->space, block, CLASS_EPHEMERON))
        return 0;
    return for_each_with_unreached_key(heap, block, clear);
}
