#include "gc/mutator/remembered.h"

#define SLOTS_PER_REMEMBERED_VALUE 16

/* A runtime begins with its remembered sets. */
static struct remembered *remembered_of(struct ramp_runtime *runtime)
{
    return (struct remembered *)runtime;
}

bool remembered_create(struct remembered *remembered, struct runtime_cells *cells)
{
    remembered->map = cells->space->map;
    remembered->trusted = UINT64_MAX;
    remembered->cells = cells;
    return granule_set_create(&remembered->dirty, cells->space) &&
           granule_set_create(&remembered->values, cells->space);
}

static struct bulk_owner *place_of(struct remembered *remembered, size_t owner)
{
    return &remembered->bulk[owner * 0x9e3779b97f4a7c15 / (SIZE_MAX / BULK_OWNERS + 1)];
}

void remembered_note_bulk(struct remembered *remembered, size_t owner, size_t slots)
{
    struct bulk_owner *place = place_of(remembered, owner);
    if (LOAD(place->owner) && LOAD(place->owner) != owner && LOAD(place->slots) > slots)
        return;
    STORE(place->owner, owner);
    STORE(place->slots, slots);
    STORE(place->stores, 0);
}

bool remembered_is_bulk(struct remembered *remembered, size_t owner)
{
    return LOAD(place_of(remembered, owner)->owner) == owner;
}

void remembered_forget_bulk(struct remembered *remembered, size_t owner)
{
    struct bulk_owner *place = place_of(remembered, owner);
    if (LOAD(place->owner) == owner)
        STORE(place->owner, 0);
}

void remembered_review_bulk(struct remembered *remembered)
{
    for (struct bulk_owner *each = remembered->bulk; each < remembered->bulk + BULK_OWNERS;
         each++) {
        STORE(each->stores, 0);
        if (each->owner && !has_bit(remembered->cells->live, each->owner))
            STORE(each->owner, 0);
    }
}

NEVER_INLINE static void remember(struct remembered *remembered, size_t owner, size_t value)
{
    if (!space_has_reached(remembered->cells->space, value) ||
        has_bit(remembered->dirty.granules, owner) ||
        (has_start(&remembered->map, value) && is_done(remembered, value)))
        return;
    struct bulk_owner *bulk = place_of(remembered, owner);
    if (LOAD(bulk->owner) == owner &&
        LOAD(bulk->stores) < LOAD(bulk->slots) / SLOTS_PER_REMEMBERED_VALUE) {
        STORE(bulk->stores, LOAD(bulk->stores) + 1);
        granule_set_add(&remembered->values, value);
    } else {
        granule_set_add(&remembered->dirty, owner);
    }
}

static inline bool is_done_owner(const struct remembered *remembered, size_t owner)
{
    return space_has_reached(remembered->cells->space, owner) && is_done(remembered, owner);
}

void ramp_runtime_written(struct ramp_runtime *runtime, const void *owner, const void *value)
{
    struct remembered *remembered = remembered_of(runtime);
    size_t offset = (uintptr_t)owner - remembered->map.start;
    if (is_done_owner(remembered, offset))
        remember(remembered, offset, (uintptr_t)value - remembered->map.start);
}

void ramp_runtime_dirty(struct ramp_runtime *runtime, const void *owner)
{
    struct remembered *remembered = remembered_of(runtime);
    size_t offset = (uintptr_t)owner - remembered->map.start;
    if (is_done_owner(remembered, offset))
        granule_set_add(&remembered->dirty, offset);
}

void ramp_runtime_unprotect(struct ramp_runtime *runtime, const void *object)
{
    struct remembered *remembered = remembered_of(runtime);
    size_t offset = (uintptr_t)object - remembered->map.start;
    if (space_has_reached(remembered->cells->space, offset))
        granule_set_add(&remembered->cells->unprotected, offset);
}
