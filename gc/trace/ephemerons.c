#include "gc/trace/ephemerons.h"

bool ephemerons_prepare(struct marker *marker)
{
    size_t **table = &marker->awaiting;
    if (LIKELY(LOAD(*table)))
        return true;
    lock_acquire(&marker->space->lock);
    if (!*table)
        STORE(*table, commit_add_table(marker->space, 8 * CARDS_PER_BLOCK * sizeof **table));
    lock_release(&marker->space->lock);
    return LOAD(*table);
}

static size_t *bucket_of(const struct marker *marker, size_t key)
{
    return &marker->awaiting[key / CARD_SIZE];
}

bool ephemerons_await(struct marker *marker, size_t ephemeron)
{
    const struct space_map *map = &marker->space->map;
    struct ephemeron *waiter = ephemeron_at(map, ephemeron);
    size_t key = waiter->key - map->start;
    lock_acquire(&marker->grey.lock);
    if (waiter->waiting_in != marker->cycle) {
        waiter->waiting_in = marker->cycle;
        waiter->next = *bucket_of(marker, key);
        *bucket_of(marker, key) = ephemeron;
        marker->any_awaiting = true;
    }
    lock_release(&marker->grey.lock);
    /* Flag, then mark; the marker does mark, then flag. */
    __atomic_fetch_or(&map->tags[block_at(key)], TAG_AWAITED, __ATOMIC_SEQ_CST);
    return !has_mark(map, key);
}

size_t ephemerons_next_awaiting(const struct marker *marker, size_t key, size_t previous)
{
    const struct space_map *map = &marker->space->map;
    size_t each = previous ? ephemeron_at(map, previous)->next : *bucket_of(marker, key);
    while (each && ephemeron_at(map, each)->key != map->start + key)
        each = ephemeron_at(map, each)->next;
    return each;
}

void ephemerons_wake(struct marker *marker, size_t key)
{
    lock_acquire(&marker->grey.lock);
    for (size_t each = 0; (each = ephemerons_next_awaiting(marker, key, each));)
        if (has_mark(&marker->space->map, each))
            pool_add(&marker->grey, &(work_entry){work_entry_of(each, CLASS_EPHEMERON)}, 1);
    lock_release(&marker->grey.lock);
}

/* Marked or not, since a finalizer may yet revive an unmarked one. */
static size_t for_each_with_unreached_key(struct marker *marker, block_index block,
                                          void (*act)(struct marker *marker, size_t ephemeron))
{
    const struct space *space = marker->space;
    const struct cell_class *class = class_of_block(space, block);
    size_t count = 0;
    for (size_t within = 0; within < class->cells_end; within += class->size) {
        size_t cell = block_offset(block) + within;
        if ((has_start(&space->map, cell) || has_mark(&space->map, cell)) &&
            is_unreached(space, ephemeron_at(&space->map, cell)->key)) {
            act(marker, cell);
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

static void await(struct marker *marker, size_t ephemeron)
{
    ephemerons_await(marker, ephemeron);
}

size_t ephemerons_await_unmarked(struct marker *marker, block_index block)
{
    if (!is_unswept_block_of(marker->space, block, CLASS_EPHEMERON))
        return 0;
    return for_each_with_unreached_key(marker, block, await);
}

static void clear(struct marker *marker, size_t ephemeron)
{
    STORE(ephemeron_at(&marker->space->map, ephemeron)->key, 0);
    STORE(ephemeron_at(&marker->space->map, ephemeron)->value, 0);
}

size_t ephemerons_clear(struct marker *marker, block_index block)
{
    if (!is_unswept_block_of(marker->space, block, CLASS_WEAK) &&
        !is_unswept_block_of(marker->space, block, CLASS_EPHEMERON))
        return 0;
    return for_each_with_unreached_key(marker, block, clear);
}
