#include "gc/heap/space.h"

#include "gc/heap/bitmap.h"
#include "gc/heap/placement.h"
#include "gc/heap/poison.h"
#include "gc/heap/release.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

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
    space->blocks = commit_add_table(space, 8 * sizeof(struct block));
    space->cards = commit_add_table(space, 8 * CARDS_PER_BLOCK);
    space->summaries = commit_add_table(space, 8);
    space->taken = commit_add_table(space, 1);
    space->touched = commit_add_table(space, 1);
}

int space_create(struct space *space, size_t limit, size_t capacity)
{
    *space = (struct space){.page_size = (size_t)sysconf(_SC_PAGESIZE),
                            .capacity = round_up(capacity, SMALLEST_CAPACITY),
                            .limit_blocks = limit / BLOCK_SIZE,
                            .eager = true};
    lock_init(&space->lock);
    if (!commit_open(space, min_size(limit, space->capacity)))
        return -ENOMEM;
    add_tables(space);
    if (!commit_blocks(space, 0, 1) || !(space->releaser = releaser_create())) {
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

/* The first of `count` untaken blocks in [first, end), or 0. If `open_ended`, all past `end` are.
 */
static size_t find_in(const struct space *space, size_t first, size_t end, size_t count,
                      bool open_ended)
{
    for (;;) {
        first = bitmap_find(space->taken, first, end, false);
        size_t wanted_end = min_size(first + count, end);
        size_t obstacle = bitmap_find(space->taken, first, wanted_end, true);
        if (obstacle == wanted_end)
            return open_ended || first + count <= end ? first : 0;
        first = obstacle;
    }
}

/* First fit from the bottom, so that the top of the heap empties and can be given back. When the
 * kernel refuses that place, one that is committed already will do. */
static block_index find_untaken(struct space *space, size_t count)
{
    size_t extent = space_extent(space);
    space->first_untaken =
        (block_index)bitmap_find(space->taken, space->first_untaken, extent, false);
    size_t found = find_in(space, space->first_untaken, extent, count, true);
    if (count > block_at(space->capacity) - found)
        return 0;
    if (commit_blocks(space, found, found + count))
        return (block_index)found;
    for (size_t first = found, end; commit_next_run(space, &first, &end, extent); first = end)
        if ((found = find_in(space, first, end, count, false)))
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
    space_mark_taken(space, first, first + count);
    STORE(space->held_blocks, space->held_blocks + count);
    if (first + count > space->frontier)
        __atomic_store_n(&space->frontier, (block_index)(first + count), __ATOMIC_RELEASE);
    if (UNLIKELY(space->placement))
        placement_own(space, node, first, first + count);
    if (UNLIKELY(!is_within_limit(space)))
        keep_pages_within_limit(space);
    return first;
}

block_index space_take_block(struct space *space)
{
    block_index block = space_take_blocks(space, 1);
    if (block >= space->reach)
        STORE(space->reach, block + 1);
    return block;
}

block_index space_take_nursery_block(struct space *space)
{
    block_index *spares = &space->spares[space_current_node(space)];
    block_index block = *spares;
    if (!block || !has_room(space, 1))
        return space_take_block(space);
    *spares = space->blocks[block].next;
    STORE(space->held_blocks, space->held_blocks + 1);
    return block;
}

void space_free_blocks(struct space *space, block_index first, size_t count)
{
    for (size_t block = first; block < first + count; block++)
        STORE(space->map.tags[block], 0);
    poison(space_address(&space->map, block_offset(first)), count * BLOCK_SIZE);
    space_mark_untaken(space, first, first + count);
    STORE(space->held_blocks, space->held_blocks - count);
}

block_index space_likely_after(const struct space *space, block_index block)
{
    block_index spare = space->spares[space_node_of(space, block)];
    return spare ? spare : block + 1;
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
