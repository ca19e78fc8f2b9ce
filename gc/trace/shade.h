/* Setting marks. A target waits, unmarked, while it and its bits are prefetched. */
#ifndef RAMPGC_GC_TRACE_SHADE_H
#define RAMPGC_GC_TRACE_SHADE_H

#include "gc/trace/mark.h"

/* Has `target` wait, and may shade one that has waited longer. */
void shade_enqueue(struct marking *marking, size_t target);

ALWAYS_INLINE void shade_later(struct marking *marking, size_t target)
{
    struct leaf_group *group = &marking->leaves[target / BYTES_PER_BIT_WORD % LEAF_GROUPS];
    if (group->word == target / BYTES_PER_BIT_WORD)
        group->targets |= bit_at(target);
    else
        shade_enqueue(marking, target);
}

/* Returns false once nothing waits. */
bool shade_oldest(struct tracer *tracer);

/* Marks the cells `found` of the block at `base`, an atomic instruction for each word of them. */
void shade_scanned_cells(struct marking *marking, const struct cell_class *class, size_t base,
                         const uint64_t *found);

#endif
