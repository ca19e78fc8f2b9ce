#include "gc/space/placement.h"

#include "bridge/thread.h"
#include "gc/space/bitmap.h"

#include <stdlib.h>
#include <string.h>

#define CHUNK CHUNK_BLOCKS
#define NOBODY UINT8_MAX

struct placement {
    struct nodes nodes;
    size_t first_open[MAX_NODES]; /* no lower block is untaken and open to that node */
    size_t chunks[MAX_NODES];
    unsigned bridge_node;
    uint8_t owners[];
};

struct placement *placement_create(const struct space *space)
{
    struct nodes nodes;
    size_t chunks = block_at(space->capacity) / CHUNK;
    struct placement *placement =
        nodes_read("", &nodes) ? malloc(sizeof *placement + chunks) : NULL;
    if (placement) {
        *placement = (struct placement){.nodes = nodes, .bridge_node = NOBODY};
        memset(placement->owners, NOBODY, chunks);
    }
    return placement;
}

unsigned placement_node(const struct placement *placement)
{
    return nodes_current(&placement->nodes);
}

unsigned placement_node_of(const struct placement *placement, block_index block)
{
    return placement->owners[block / CHUNK];
}

/* The first block in [from, to) that is, or isn't, both untaken and open to the node; or `to`. */
static size_t find_block(const struct space *space, unsigned node, size_t from, size_t to,
                         bool open)
{
    for (size_t end; from < to; from = end) {
        end = min_size(round_up(from + 1, CHUNK), to);
        unsigned owner = space->placement->owners[from / CHUNK];
        bool foreign = owner != node && owner != NOBODY;
        size_t found = foreign == open ? end : from;
        if (!foreign && from < space_extent(space))
            found = bitmap_find(space->taken, from, end, !open);
        if (found < end)
            return found;
    }
    return to;
}

/* Past the limit's worth of addresses a heap loses its huge pages, which is worse than distance. */
block_index placement_find(struct space *space, unsigned node, size_t count)
{
    size_t *first_open = &space->placement->first_open[node];
    size_t end = min_size(space->limit_blocks + 1, block_at(space->capacity));
    size_t first = *first_open = find_block(space, node, *first_open, end, true);
    while (count <= end - first) {
        size_t obstacle = find_block(space, node, first, first + count, false);
        if (obstacle == first + count)
            return (block_index)first;
        first = find_block(space, node, obstacle, end, true);
    }
    return 0;
}

void placement_own(struct space *space, unsigned node, size_t first, size_t end)
{
    struct placement *placement = space->placement;
    for (size_t chunk = first / CHUNK; chunk * CHUNK < end; chunk++) {
        size_t from = chunk;
        for (; chunk * CHUNK < end && placement->owners[chunk] == NOBODY; chunk++)
            placement->owners[chunk] = (uint8_t)node;
        placement->chunks[node] += chunk - from;
        if (chunk > from)
            nodes_prefer(&placement->nodes, node,
                         space_address(&space->map, from * CHUNK * BLOCK_SIZE),
                         (chunk - from) * CHUNK * BLOCK_SIZE);
    }
}

void placement_note_untaken(struct placement *placement, size_t first)
{
    for (unsigned node = 0; node < placement->nodes.count; node++)
        placement->first_open[node] = min_size(placement->first_open[node], first);
}

void placement_disown(struct space *space, size_t first, size_t end)
{
    struct placement *placement = space->placement;
    for (size_t chunk = round_up(first, CHUNK) / CHUNK; chunk < end / CHUNK; chunk++) {
        if (placement->owners[chunk] != NOBODY)
            placement->chunks[placement->owners[chunk]]--;
        placement->owners[chunk] = NOBODY;
    }
}

/* A rival needs a quarter more, so that an even split doesn't have the thread go to and fro. */
static unsigned node_for_bridge(const struct placement *placement)
{
    unsigned most = 0;
    for (unsigned node = 1; node < placement->nodes.count; node++)
        most = placement->chunks[node] > placement->chunks[most] ? node : most;
    unsigned now = placement->bridge_node;
    size_t to_beat = now == NOBODY ? 0 : placement->chunks[now] + placement->chunks[now] / 4;
    return placement->chunks[most] > to_beat ? most : now;
}

void placement_move_bridge(struct space *space, struct bridge *bridge)
{
    struct placement *placement = space->placement;
    lock_acquire(&space->lock);
    unsigned node = node_for_bridge(placement);
    placement->bridge_node = node;
    lock_release(&space->lock);
    if (node == NOBODY)
        return;
    cpu_set_t cpus;
    nodes_cpus(&placement->nodes, node, &cpus);
    bridge_keep_to(bridge, &cpus);
}
