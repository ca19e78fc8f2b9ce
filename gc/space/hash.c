#include "gc/space/hash.h"

#define GOLDEN_RATIO 0x9e3779b97f4a7c15

static uint32_t scatter(uint64_t number)
{
    number *= GOLDEN_RATIO;
    return (uint32_t)((number ^ number >> 32) * GOLDEN_RATIO >> 32);
}

static void flag_block(struct space *space, size_t object)
{
    uint32_t *tag = &space->map.tags[block_at(object)];
    if (!(LOAD(*tag) & TAG_HASHED))
        __atomic_fetch_or(tag, TAG_HASHED, __ATOMIC_RELAXED);
}

void hash_follow(struct space *space, size_t from, size_t to)
{
    uint32_t *hash = &space->hashes[from / GRANULE];
    if (!*hash)
        return;
    space->hashes[to / GRANULE] = *hash;
    *hash = 0;
    flag_block(space, to);
}

static uint32_t *table_of(struct space *space)
{
    uint32_t *table = __atomic_load_n(&space->hashes, __ATOMIC_ACQUIRE);
    if (LIKELY(table))
        return table;
    lock_acquire(&space->lock);
    if (!space->hashes && !space->hashes_refused)
        __atomic_store_n(&space->hashes,
                         commit_add_table(space, 8 * GRANULES_PER_BLOCK * sizeof *table),
                         __ATOMIC_RELEASE);
    table = space->hashes;
    space->hashes_refused = !table;
    lock_release(&space->lock);
    return table;
}

/* Threads race only to set the number first, and a pause orders the flag before any move. */
uint32_t hash_of(struct space *space, const void *object)
{
    size_t offset = (uintptr_t)object - space->map.start;
    if (!space_has_reached(space, offset) || !class_of_block(space, block_at(offset))->moves)
        return scatter(offset);
    uint32_t *table = table_of(space);
    flag_block(space, offset);
    if (!table)
        return scatter(offset);
    uint32_t *place = &table[offset / GRANULE];
    uint32_t hash = LOAD(*place);
    while (!hash) {
        uint32_t fresh = scatter(__atomic_add_fetch(&space->hashes_given, 1, __ATOMIC_RELAXED));
        if (__atomic_compare_exchange_n(place, &hash, fresh, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            hash = fresh;
    }
    return hash;
}
