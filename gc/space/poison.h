/* Makes a stale reference fail at once: under AddressSanitizer, and with poison=1. */
#ifndef RAMPGC_GC_SPACE_POISON_H
#define RAMPGC_GC_SPACE_POISON_H

#include "gc/space/blocks.h"

#define POISON_BYTE 0xdb

/* Emptied nursery blocks, kept inaccessible and out of use for as long as possible. */
struct quarantine {
    block_index oldest;
    block_index newest;
    size_t count;
};

struct space;

/* Poisons the cells of a block or a medium span that are neither old nor aged. */
void poison_dead_cells(struct space *space, block_index head);

/* These need the space's lock. The second is for a large object that the limit has room for and
 * the addresses don't, and returns whether any block came free. */
void quarantine_add(struct space *space, block_index block);
bool quarantine_make_way(struct space *space, size_t blocks);

#endif
