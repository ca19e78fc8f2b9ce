#include "gc/space/commit.h"

#include "gc/os/memory.h"
#include "gc/os/tracker.h"
#include "gc/space/bitmap.h"
#include "gc/space/space.h"

#include <errno.h>

/* The identity hashes are a quarter of the blocks' size, and all other tables under three
 * sixteenths. The last part is for rounding. */
#define WINDOW_FOR(capacity) ((capacity) + (capacity) / 16 * 7 + LAYOUT_TABLES_SIZE + 4 * MIB)
/* Growing the extent takes some calls for each table, so it goes ahead by an eighth, up to this. */
#define LONGEST_EXTENT_LEAD (8 * CHUNK_BLOCKS)

static char *address_of(const struct space *space, size_t block)
{
    return space_address(&space->map, block * BLOCK_SIZE);
}

bool commit_open(struct space *space, size_t limit)
{
    struct commitment *commitment = &space->commitment;
    commitment->huge = huge_pages_for(space->page_size, limit);
    if (!window_open(&commitment->window, WINDOW_FOR(space->capacity),
                     max_size(commitment->huge.page, CHUNK_BLOCKS * BLOCK_SIZE)))
        return false;
    commitment->blocks = window_carve(&commitment->window, space->capacity);
    space->map.start = (uintptr_t)commitment->blocks.base;
    commitment->committed = commit_add_table(space, 1);
    return true;
}

static bool resize_table(const struct window *window, struct side_table *table, size_t extent)
{
    return region_resize_table(window, &table->region, extent * table->bits_per_block / 8);
}

/* Shrinking always works. */
static bool resize(struct commitment *commitment, size_t extent)
{
    bool resized = region_resize(&commitment->window, &commitment->blocks, extent * BLOCK_SIZE);
    for (size_t table = 0; resized && table < commitment->table_count; table++)
        resized = resize_table(&commitment->window, &commitment->tables[table], extent);
    return resized;
}

void commit_close(struct space *space)
{
    resize(&space->commitment, 0);
    window_close(&space->commitment.window);
}

void *commit_add_table(struct space *space, size_t bits_per_block)
{
    struct commitment *commitment = &space->commitment;
    size_t carved = commitment->window.carved;
    struct side_table table = {
        window_carve(&commitment->window, space->capacity / BLOCK_SIZE * bits_per_block / 8),
        bits_per_block};
    if (commitment->table_count == MOST_SIDE_TABLES || !table.region.base ||
        !resize_table(&commitment->window, &table, space_extent(space))) {
        commitment->window.carved = carved;
        errno = ENOMEM;
        return NULL;
    }
    commitment->tables[commitment->table_count++] = table;
    return table.region.base;
}

static void advise(const struct space *space, size_t first, size_t end)
{
    const struct huge_range *huge = &space->commitment.huge;
    size_t from = min_size(max_size(first, huge->from / BLOCK_SIZE), end);
    size_t to = max_size(min_size(end, huge->to / BLOCK_SIZE), from);
    size_t edges[] = {first, from, to, end};
    for (size_t part = 0; part < 3; part++)
        if (edges[part] < edges[part + 1])
            memory_advise_huge(address_of(space, edges[part]),
                               (edges[part + 1] - edges[part]) * BLOCK_SIZE,
                               part == 1 && space->eager);
}

void commit_advise(const struct space *space)
{
    advise(space, 0, space_extent(space));
}

size_t commit_unit_end(const struct space *space, size_t block)
{
    const struct huge_range *huge = &space->commitment.huge;
    bool is_huge = space->eager && block * BLOCK_SIZE - huge->from < huge->to - huge->from;
    return round_up(block + 1, is_huge ? huge->page / BLOCK_SIZE : CHUNK_BLOCKS);
}

/* Advice and tracking come before the first touch. The kernel then joins the run to the mapping
 * before it, and a large heap doesn't run out of mappings. */
static bool commit_run(struct space *space, size_t first, size_t end)
{
    struct commitment *commitment = &space->commitment;
    size_t size = (end - first) * BLOCK_SIZE;
    advise(space, first, end);
    if (commitment->tracker)
        tracker_cover(commitment->tracker, (uintptr_t)address_of(space, first), size);
    if (!memory_commit(address_of(space, first), size, commitment->executable))
        return false;
    bitmap_fill(commitment->committed, first, end, true);
    commitment->committed_blocks += end - first;
    return true;
}

/* Only the last run can lie past the old extent, so a failure leaves nothing committed there. */
static bool try_commit(struct space *space, size_t first, size_t end, size_t lead)
{
    struct commitment *commitment = &space->commitment;
    size_t extent = space_extent(space);
    bool done = true;
    if (end > extent) {
        STORE(commitment->quota, memory_quota());
        done = resize(commitment, min_size(end + lead, space->capacity / BLOCK_SIZE));
    }
    while (done && (first = bitmap_find(commitment->committed, first, end, false)) < end)
        done = commit_run(space, first, bitmap_find(commitment->committed, first, end, true));
    if (!done)
        resize(commitment, extent);
    return done;
}

bool commit_blocks(struct space *space, size_t first, size_t end)
{
    struct commitment *commitment = &space->commitment;
    if (end <= space_extent(space) && bitmap_find(commitment->committed, first, end, false) == end)
        return true;
    int saved_errno = errno;
    first -= first % CHUNK_BLOCKS;
    size_t lead = min_size(end / 8 / CHUNK_BLOCKS * CHUNK_BLOCKS, LONGEST_EXTENT_LEAD);
    commitment->refused = !try_commit(space, first, commit_unit_end(space, end - 1), lead) &&
                          !try_commit(space, first, round_up(end, CHUNK_BLOCKS), 0);
    errno = saved_errno;
    return !commitment->refused;
}

bool commit_next_run(const struct space *space, size_t *first, size_t *end, size_t limit)
{
    *first = bitmap_find(space->commitment.committed, *first, limit, true);
    *end = bitmap_find(space->commitment.committed, *first, limit, false);
    return *first < *end;
}

bool commit_give_back(struct space *space, size_t *first, size_t *end)
{
    struct commitment *commitment = &space->commitment;
    *first = round_up(*first, CHUNK_BLOCKS);
    *end -= *end % CHUNK_BLOCKS;
    if (*first >= *end || !memory_decommit(address_of(space, *first), (*end - *first) * BLOCK_SIZE))
        return false;
    commitment->committed_blocks -= bitmap_count(commitment->committed, *first, *end);
    bitmap_fill(commitment->committed, *first, *end, false);
    return true;
}

bool commit_set_executable(struct space *space)
{
    space->commitment.executable = true;
    for (size_t first = 0, end; commit_next_run(space, &first, &end, space_extent(space));
         first = end)
        if (!memory_commit(address_of(space, first), (end - first) * BLOCK_SIZE, true))
            return false;
    return true;
}
