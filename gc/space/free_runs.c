#include "gc/space/free_runs.h"

#include "gc/space/bitmap.h"
#include "gc/space/space.h"

#define LONGEST ((size_t)UINT8_MAX)
#define GROUP ((size_t)64)

static size_t bound_of(uint8_t byte)
{
    return LONGEST - byte;
}

static void raise_bound(uint8_t *byte, size_t length)
{
    *byte = (uint8_t)min_size(*byte, excess(LONGEST, length));
}

/* Up to `most`. */
static size_t length_from(const struct space *space, size_t first, size_t most)
{
    size_t extent = space_extent(space);
    size_t end = bitmap_find(space->taken, first, min_size(first + most, extent), true);
    return end >= extent ? most : end - first;
}

/* Block 0 is always taken. */
static size_t start_of_run(const struct space *space, size_t first)
{
    size_t lowest = excess(first, LONGEST);
    while (first > lowest) {
        size_t word = (first - 1) / GROUP;
        uint64_t taken = space->taken[word] & bit_range(0, first - word * GROUP);
        if (taken)
            return (word + 1) * GROUP - (size_t)__builtin_clzll(taken);
        first = word * GROUP;
    }
    return first;
}

void free_runs_note(struct space *space, size_t first, size_t end)
{
    size_t run_end = end + length_from(space, end, LONGEST);
    for (size_t at = start_of_run(space, first); at < end; at = round_up(at + 1, GROUP)) {
        raise_bound(&space->free_runs.groups[at / GROUP], run_end - at);
        raise_bound(&space->free_runs.regions[at / GROUP / GROUP], run_end - at);
    }
}

/* Returns 0 if no run starts in the group. */
static size_t search_group(struct space *space, size_t group, size_t count)
{
    size_t longest = 0;
    size_t end = (group + 1) * GROUP;
    for (size_t at = group * GROUP; (at = bitmap_find(space->taken, at, end, false)) < end;) {
        size_t length = length_from(space, at, count);
        if (length == count)
            return at;
        longest = max_size(longest, length);
        at = min_size(at + length, end);
    }
    space->free_runs.groups[group] = (uint8_t)excess(LONGEST, longest);
    return 0;
}

size_t free_runs_find(struct space *space, size_t from, size_t count)
{
    struct free_runs *runs = &space->free_runs;
    size_t groups = space_extent(space) / GROUP;
    size_t least = min_size(count, LONGEST);
    for (size_t region = from / GROUP / GROUP; region * GROUP < groups; region++) {
        if (bound_of(runs->regions[region]) < least)
            continue;
        size_t longest = 0;
        for (size_t group = region * GROUP; group < min_size((region + 1) * GROUP, groups);
             group++) {
            size_t found =
                bound_of(runs->groups[group]) < least ? 0 : search_group(space, group, count);
            if (found)
                return found;
            longest = max_size(longest, bound_of(runs->groups[group]));
        }
        /* The extent may grow into the rest of the last region. */
        if ((region + 1) * GROUP <= groups)
            runs->regions[region] = (uint8_t)(LONGEST - longest);
    }
    return space_extent(space);
}
