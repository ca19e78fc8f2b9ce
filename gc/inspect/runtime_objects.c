/* What a runtime may ask about its objects. */
#include "gc/collect/runtime.h"

static size_t offset_of(const struct ramp_runtime *runtime, const void *address)
{
    return (uintptr_t)address - runtime->remembered.map.start;
}

bool ramp_runtime_is_live(const struct ramp_runtime *runtime, const void *word)
{
    return runtime_cells_is_object(&runtime->cells, offset_of(runtime, word));
}

size_t ramp_runtime_size(const struct ramp_runtime *runtime, const void *object)
{
    return runtime->cells.cell_sizes[block_at(offset_of(runtime, object))];
}

unsigned ramp_runtime_flags(const struct ramp_runtime *runtime, const void *object)
{
    size_t offset = offset_of(runtime, object);
    if (!space_has_reached(runtime->cells.space, offset))
        return 0;
    return (has_start(&runtime->remembered.map, offset) ? RAMP_OBJECT_OLD : 0U) |
           (has_bit(runtime->cells.unprotected.granules, offset) ? RAMP_OBJECT_UNPROTECTED : 0U);
}

/* It ends where the heap did when it began, or a program that allocates at each step never would.
 */
void *ramp_runtime_walk(const struct ramp_runtime *runtime, struct ramp_walk *walk)
{
    const struct space *space = runtime->cells.space;
    if (!walk->end)
        walk->end = block_offset(LOAD_ACQUIRE(space->frontier));
    size_t object = runtime_cells_next(&runtime->cells, walk->position, walk->end);
    walk->position = object ? object + GRANULE : walk->end;
    return object ? space_address(&space->map, object) : NULL;
}
