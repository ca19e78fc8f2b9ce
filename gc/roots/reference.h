/* For the calls that keep a word as a reference. A value would be moved or freed by the wrong
 * address, and only cycles later, so they refuse it. */
#ifndef RAMPGC_GC_ROOTS_REFERENCE_H
#define RAMPGC_GC_ROOTS_REFERENCE_H

#include "gc/heap.h"
#include "gc/heap/cells.h"

/* False for a tagged, NaN-boxed or interior pointer into the heap. */
static inline bool is_reference(const struct ramp_heap *heap, const void *word)
{
    const struct space_map *map = &heap->space.map;
    size_t offset = ((uintptr_t)word & heap->values.address_mask) - map->start;
    return !space_has_reached(&heap->space, offset) ||
           word == space_address(map, cells_find(heap, offset));
}

#endif
