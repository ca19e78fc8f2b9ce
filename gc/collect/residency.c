#include "gc/collect/residency.h"

/* A smaller heap would be made larger by too great a share. */
#define LEAST_PREFAULTED_HEAP (16 * CHUNK_BLOCKS)
#define HEAP_PER_LEAD 16

static size_t prefault_goal(const struct collector *collector, block_index reach)
{
    const struct space *space = collector->space;
    size_t end = min_size(space->limit_blocks, block_at(space->capacity) - CHUNK_BLOCKS);
    size_t soft_limit = huge_round_down(&space->commitment.huge, LOAD(collector->pacer.soft_limit));
    end = min_size(end, soft_limit / BLOCK_SIZE / CHUNK_BLOCKS * CHUNK_BLOCKS);
    return min_size(reach + min_size(reach / HEAP_PER_LEAD, LONGEST_PREFAULT_LEAD), end);
}

/* The fields are hints, read without the lock: faulting a page in never changes its contents. With
 * several nodes it is not yet known whose the pages will be. */
static bool wants_prefault(const struct collector *collector)
{
    const struct space *space = collector->space;
    if (!LOAD(space->eager) || space->placement)
        return false;
    block_index reach = LOAD(space->reach);
    return reach >= LEAST_PREFAULTED_HEAP &&
           max_size(LOAD(space->prefaulted), reach) < prefault_goal(collector, reach);
}

void residency_keep_ahead(struct collector *collector)
{
    shrink_note_growth(collector);
    if (wants_prefault(collector))
        bridge_poke(collector->bridge);
}

static void populate(const struct space *space, void *table, size_t bytes_per_block,
                     block_index from, block_index to)
{
    uintptr_t start = (uintptr_t)table + from * bytes_per_block;
    uintptr_t page = start - start % space->page_size;
    /* A kernel older than 5.14 refuses, and the mutators take the faults. */
    memory_populate((void *)page, start - page + (to - from) * bytes_per_block);
}

bool residency_prefault_step(struct collector *collector)
{
    struct space *space = collector->space;
    if (!wants_prefault(collector))
        return false;
    block_index from = (block_index)max_size(LOAD(space->prefaulted), LOAD(space->reach));
    block_index to =
        (block_index)min_size(round_up(from + 1, CHUNK_BLOCKS), block_at(space->capacity));
    lock_acquire(&space->lock);
    /* All the way at once: a mutator that had to commit would wait for the populating. */
    bool committed =
        commit_blocks(space, from, max_size(to, prefault_goal(collector, space->reach)));
    lock_release(&space->lock);
    STORE(space->prefaulted, to);
    if (!committed)
        return false;
    populate(space, space_address(&space->map, 0), BLOCK_SIZE, from, to);
    populate(space, space->map.bits, BIT_WORDS_PER_BLOCK * sizeof(struct bits), from, to);
    populate(space, space->blocks, sizeof(struct block), from, to);
    return true;
}
