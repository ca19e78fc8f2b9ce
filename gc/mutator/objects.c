/* What an embedder may ask about an object, in place of a header's fields. */
#include "gc/mutator/mutator.h"
#include "gc/space/cells.h"
#include "gc/space/hash.h"

static size_t offset_in_heap(const struct space *space, const void *object)
{
    size_t offset = (uintptr_t)object - space->map.start;
    return space_has_reached(space, offset) && class_of_block(space, block_at(offset))->is_ready
               ? offset
               : 0;
}

size_t ramp_object_size(struct ramp_mutator *mutator, const void *object)
{
    const struct space *space = mutator->space;
    size_t offset = offset_in_heap(space, object);
    if (!offset)
        return 0;
    size_t size = layout_of(space, offset)->size;
    return size ? size : cell_size_of(space, class_of_block(space, block_at(offset)), offset);
}

void *ramp_layout_data(struct ramp_mutator *mutator, const void *object)
{
    size_t offset = offset_in_heap(mutator->space, object);
    return offset ? layout_of(mutator->space, offset)->shape.data : NULL;
}

uint32_t ramp_hash(struct ramp_mutator *mutator, const void *object)
{
    return hash_of(mutator->space, object);
}
