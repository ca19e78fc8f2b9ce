/* Whether a store of `value` into an old object, a handle or a record has to be remembered. */
#ifndef RAMPGC_GC_SPACE_CARD_FILTER_H
#define RAMPGC_GC_SPACE_CARD_FILTER_H

#include "gc/space/cells.h"

/* Another thread may have allocated the object, and published it with no ordering. That thread
 * fenced the block's tag before any such store, and this fence puts our load of the tag after the
 * caller's load of the value. What matters here of old objects' tags changes only in pauses. A mark
 * lasts to the end of the cycle, so a stale reading errs only toward dirtying. */
ALWAYS_INLINE bool cards_are_needed_for(const struct space *space, uintptr_t value)
{
    const struct space_map *map = &space->map;
    size_t target = (value & space->values.address_mask) - map->start;
    /* What lies past the map was allocated since the last pause. */
    if (target >= map->size)
        return target < space->capacity;
    fence_loads();
    uint32_t tag = tag_of(map, block_at(target));
    if (tag & (TAG_YOUNG | TAG_LEAVING) || (tag & (TAG_TAIL | TAG_CLASS)) == TAG_TAIL)
        return true;
    if (!space->marking)
        return false;
    /* The value may be tagged or point into its object. No other starts in a span's granule. */
    size_t object = tag & TAG_SPAN ? target : cell_candidate(space->classes.each, tag, target);
    return !(LOAD(bits_at(map, object)->marks) & bit_at(object));
}

#endif
