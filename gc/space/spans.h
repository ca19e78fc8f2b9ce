/* Spans: runs of blocks that hold up to eight medium cells, or one large one. Their objects never
 * move. All calls need the space's lock. */
#ifndef RAMPGC_GC_SPACE_SPANS_H
#define RAMPGC_GC_SPACE_SPANS_H

#include "gc/space/space.h"

/* A fresh cell of a medium class, not yet zeroed; or 0. */
size_t spans_take_medium(struct space *space, uint32_t class_number);

/* Makes a fresh large object of blocks that were taken and zeroed. */
void spans_add_large(struct space *space, block_index first, uint32_t class_number, size_t size);

/* Sets and clears flags in each block that one of its objects can start in. */
void spans_change_tags(struct space *space, block_index head, uint32_t set, uint32_t cleared);

/* After a minor or a sweep has counted its cells: frees it, or offers its free cells. */
void spans_settle(struct space *space, block_index head);

/* Frees a large object at once. */
void spans_free_large(struct space *space, block_index head);

#endif
