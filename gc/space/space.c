#include "gc/space/space.h"

#include "gc/os/check.h"
#include "gc/os/sanitizer.h"
#include "gc/space/bitmap.h"
#include "gc/space/placement.h"
#include "gc/space/release.h"

#include <errno.h>
#include <stdlib.h>

#define SMALLEST_CAPACITY (16 * MIB)

void *space_add_table(struct space *space, size_t bits_per_block)
{
    lock_acquire(&space->lock);
    void *table = commit_add_table(space, bits_per_block);
    lock_release(&space->lock);
    return table;
}

/* With no extent yet, none of this can fail. */
static void add_tables(struct space *space)
{
    space->map.tags = commit_add_table(space, 8 * sizeof(uint32_t));
    space->map.bits = commit_add_table(space, 8 * BIT_WORDS_PER_BLOCK * sizeof(struct bits));
    space->map.aged = commit_add_table(space, GRANULES_PER_BLOCK);
    space->layout_numbers = commit_add_table(space, 8 * CARDS_PER_BLOCK * sizeof(uint32_t));
    space->blocks = commit_add_table(space, 8 * sizeof(struct block));
    space->cards = commit_add_table(space, 8 * CARDS_PER_BLOCK);
    space->summaries = commit_add_table(space, 8);
    space->taken = commit_add_table(space, 1);
    space->touched = commit_add_table(space, 1);
    space->free_runs = (struct free_runs){commit_add_table(space, 1), commit_add_table(space, 1)};
}

int space_create(struct space *space, size_t limit, size_t capacity, const struct options *options,
                 struct value_format values)
{
    *space = (struct space){
        .values = values,
        .page_size = memory_page_size(),
        .capacity = round_up(capacity, SMALLEST_CAPACITY),
        .limit_blocks = limit / BLOCK_SIZE,
        .eager = true,
        .poisons = options->poison,
        .classes = {.moving = options->moving},
    };
    lock_init(&space->lock);
    if (!commit_open(space, min_size(limit, space->capacity)))
        return -ENOMEM;
    add_tables(space);
    if (!commit_blocks(space, 0, 1) || !layouts_create(space) || !pages_create(space, options) ||
        !(space->releaser = releaser_create())) {
        space_destroy(space);
        return -ENOMEM;
    }
    space->taken[0] = 1;
    space->frontier = 1;
    space_update_map(space);
    space->placement = placement_create(space);
    return 0;
}

void space_destroy(struct space *space)
{
    if (space->releaser)
        releaser_destroy(space);
    free(space->placement);
    pages_destroy(&space->pages);
    layouts_destroy(space);
    unpoison(space_address(&space->map, 0), block_offset(space->frontier));
    commit_close(space);
}

/* Up to here the addresses alone keep the heap's pages within its limit. Block 0 doesn't count. */
static bool is_within_limit(const struct space *space)
{
    return space->frontier <= space->limit_blocks + 1;
}

/* Takes every block that eagerness may have given pages to as touched. */
static void account_for_eagerness(struct space *space)
{
    if (space->frontier < CHUNK_BLOCKS / 2)
        return;
    size_t end = min_size(commit_unit_end(space, space->frontier + LONGEST_PREFAULT_LEAD),
                          space_extent(space));
    for (size_t block = 0; (block = bitmap_find(space->taken, block, end, false)) < end;) {
        size_t run_end = bitmap_find(space->taken, block, end, true);
        space->backed_blocks += run_end - block - bitmap_count(space->touched, block, run_end);
        bitmap_fill(space->touched, block, run_end, true);
        block = run_end;
    }
    space->touched_end = (block_index)end;
}

/* Without the advice against them, khugepaged would fill the gaps of a shrunk heap again. */
void space_set_eager(struct space *space, bool eager)
{
    eager = eager && is_within_limit(space);
    if (eager == space->eager)
        return;
    if (!eager)
        account_for_eagerness(space);
    STORE(space->eager, eager);
    commit_advise(space);
}

void space_mark_taken(struct space *space, size_t first, size_t end)
{
    bitmap_fill(space->taken, first, end, true);
    space->backed_blocks += end - first - bitmap_count(space->touched, first, end);
}

void space_mark_untaken(struct space *space, size_t first, size_t end)
{
    bitmap_fill(space->taken, first, end, false);
    bitmap_fill(space->touched, first, end, true);
    space->first_untaken = (block_index)min_size(space->first_untaken, first);
    free_runs_note(space, first, end);
    if (space->placement)
        placement_note_untaken(space->placement, first);
}

unsigned space_current_node(const struct space *space)
{
    return UNLIKELY(space->placement) ? placement_node(space->placement) : 0;
}

unsigned space_node_of(const struct space *space, block_index block)
{
    return UNLIKELY(space->placement) ? placement_node_of(space->placement, block) : 0;
}

bool space_has_block_on(struct space *space, unsigned node)
{
    return !space->placement || space->spares[node] || placement_find(space, node, 1);
}

/* The first of `count` untaken blocks in [first, end), or 0. */
static size_t find_in(const struct space *space, size_t first, size_t end, size_t count)
{
    while ((first = bitmap_find(space->taken, first, end, false)) + count <= end) {
        size_t obstacle = bitmap_find(space->taken, first, first + count, true);
        if (obstacle == first + count)
            return first;
        first = obstacle;
    }
    return 0;
}

/* First fit from the bottom, so that the top of the heap empties and can be given back. When the
 * kernel refuses that place, one that is committed already will do. */
static block_index find_untaken(struct space *space, size_t count)
{
    size_t extent = space_extent(space);
    space->first_untaken =
        (block_index)bitmap_find(space->taken, space->first_untaken, extent, false);
    size_t found =
        count == 1 ? space->first_untaken : free_runs_find(space, space->first_untaken, count);
    if (count > block_at(space->capacity) - found)
        return 0;
    if (commit_blocks(space, found, found + count))
        return (block_index)found;
    for (size_t first = found, end; commit_next_run(space, &first, &end, extent); first = end)
        if ((found = find_in(space, first, end, count)))
            return (block_index)found;
    return 0;
}

size_t space_ceiling(struct space *space)
{
    const struct commitment *commitment = &space->commitment;
    size_t most = block_at(space->capacity);
    if (commitment->refused) {
        size_t next = bitmap_find(commitment->committed, 0, space_extent(space), false);
        if (next < most && !commit_blocks(space, next, next + 1))
            most = commitment->committed_blocks;
    }
    return min_size(space->limit_blocks, most);
}

static bool has_room(const struct space *space, size_t count)
{
    return count <= space->limit_blocks - space->held_blocks;
}

/* Spare blocks and those being released are free too, and are only a little further away. */
static block_index find_anywhere(struct space *space, size_t count)
{
    block_index first = find_untaken(space, count);
    if (first)
        return first;
    release_interrupt(space);
    space_flush_spares(space);
    return has_room(space, count) ? find_untaken(space, count) : 0;
}

/* Large objects have pushed the heap past its limit's worth of addresses, so free pages count. */
static void keep_pages_within_limit(struct space *space)
{
    space_set_eager(space, false);
    if (space->backed_blocks <= space->limit_blocks)
        return;
    release_interrupt(space);
    release_down_to_limit(space);
    if (space->backed_blocks <= space->limit_blocks)
        return;
    space_flush_spares(space);
    release_down_to_limit(space);
}

block_index space_take_blocks(struct space *space, size_t count)
{
    if (!has_room(space, count))
        return 0;
    unsigned node = space_current_node(space);
    block_index first = UNLIKELY(space->placement) ? placement_find(space, node, count) : 0;
    if (first && !commit_blocks(space, first, first + count))
        first = 0;
    if (!first && !(first = find_anywhere(space, count)))
        return 0;
    ASSERT(BLOCKS, !bitmap_count(space->taken, first, first + count));
    space_mark_taken(space, first, first + count);
    if (first + count > space->reach && count < CHUNK_BLOCKS)
        STORE(space->reach, (block_index)(first + count));
    STORE(space->held_blocks, space->held_blocks + count);
    if (first + count > space->frontier)
        __atomic_store_n(&space->frontier, (block_index)(first + count), __ATOMIC_RELEASE);
    if (UNLIKELY(space->placement))
        placement_own(space, node, first, first + count);
    if (UNLIKELY(!is_within_limit(space)))
        keep_pages_within_limit(space);
    return first;
}

block_index space_take_nursery_block(struct space *space)
{
    block_index *spares = &space->spares[space_current_node(space)];
    block_index block = *spares;
    if (!block || !has_room(space, 1))
        return space_take_blocks(space, 1);
    *spares = space->blocks[block].next;
    STORE(space->held_blocks, space->held_blocks + 1);
    return block;
}

/* In a minor, spares are what the nursery had no use for. They come before new memory. */
block_index space_take_old_block(struct space *space)
{
    space->first_untaken =
        (block_index)bitmap_find(space->taken, space->first_untaken, space->frontier, false);
    return space->first_untaken < space->frontier ? space_take_blocks(space, 1)
                                                  : space_take_nursery_block(space);
}

void space_free_blocks(struct space *space, block_index first, size_t count)
{
    for (size_t block = first; block < first + count; block++)
        STORE(space->map.tags[block], 0);
    poison(space_address(&space->map, block_offset(first)), count * BLOCK_SIZE);
    space_mark_untaken(space, first, first + count);
    STORE(space->held_blocks, space->held_blocks - count);
}

void space_spare_block(struct space *space, block_index block)
{
    STORE(space->map.tags[block], 0);
    poison(space_address(&space->map, block_offset(block)), BLOCK_SIZE);
    block_index *spares = &space->spares[space_node_of(space, block)];
    space->blocks[block].next = *spares;
    *spares = block;
    STORE(space->held_blocks, space->held_blocks - 1);
}

void space_flush_spares(struct space *space)
{
    for (block_index *spares = space->spares; spares < space->spares + MAX_NODES; spares++)
        for (; *spares; *spares = space->blocks[*spares].next)
            space_mark_untaken(space, *spares, *spares + 1);
}
