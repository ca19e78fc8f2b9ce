/*
 * Which NUMA node the heap's memory is on. A space has a placement only where there is a choice.
 *
 * A chunk belongs to the node of the first thread to take a block in it, until it
 * is given back whole. Threads take blocks from their own node's chunks, or from new ones.
 */
#ifndef RAMPGC_GC_SPACE_PLACEMENT_H
#define RAMPGC_GC_SPACE_PLACEMENT_H

#include "gc/space/space.h"

struct bridge;

/* NULL where there is no choice, or no memory to make it with. It is freed with free. */
struct placement *placement_create(const struct space *space);

/* The caller's node. */
unsigned placement_node(const struct placement *placement);

/* On the bridge thread: keeps it to the CPUs of the node that has the most of the heap. */
void placement_move_bridge(struct space *space, struct bridge *bridge);

/* The rest need the space's lock. */
unsigned placement_node_of(const struct placement *placement, block_index block);

/* The lowest run of untaken blocks that is, or can become, that node's; or 0. */
block_index placement_find(struct space *space, unsigned node, size_t count);

/* Those blocks were taken, untaken, or given back to the kernel. */
void placement_own(struct space *space, unsigned node, size_t first, size_t end);
void placement_note_untaken(struct placement *placement, size_t first);
void placement_disown(struct space *space, size_t first, size_t end);

#endif
