/* The slow half of allocation: refilling a mutator's bump pointers, and large objects. */
#ifndef RAMPGC_GC_HEAP_ALLOC_H
#define RAMPGC_GC_HEAP_ALLOC_H

#include "gc/heap/space.h"

/* Takes a young block away from the mutator that allocates into it, and records how far it got.
 * By that mutator, or in a pause. */
void alloc_close_block(struct space *space, block_index block);

/* Closes all of a mutator's blocks. */
void alloc_close_all(struct ramp_mutator *mutator);

/* Frees a large object that nothing will use again. An old one is left for the cycles if one has
 * begun to mark, since it may be in that cycle's hands. */
void alloc_free_large(struct ramp_mutator *mutator, size_t object);

#endif
