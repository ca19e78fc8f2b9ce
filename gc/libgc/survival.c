#include "gc/libgc/survival.h"

#include "gc/libgc/ranges.h"

static size_t *kept;
static size_t kept_count;
static size_t kept_capacity;

static bool keep(const void *address)
{
    size_t object = object_around(address);
    if (!object || (kept_count && kept[kept_count - 1] == object))
        return true;
    if (!is_young(&the_space->map, object))
        return true;
    if (!array_make_room(&kept, &kept_capacity, kept_count, sizeof *kept))
        return false;
    kept[kept_count++] = object;
    return true;
}

bool survival_keep(const void *first, const void *second)
{
    return keep(first) && keep(second);
}

void survival_visit_kept(struct ramp_visitor *visitor)
{
    for (size_t index = 0; index < kept_count; index++)
        visitor->ambiguous(visitor, kept[index]);
    visitor->found += kept_count;
}

void survival_forget_promoted(void)
{
    size_t left = 0;
    for (size_t index = 0; index < kept_count; index++)
        if (is_young(&the_space->map, kept[index]))
            kept[left++] = kept[index];
    kept_count = left;
}

bool survival_is_dead(uintptr_t address)
{
    const struct space_map *map = &the_space->map;
    if (address - map->start >= map->size)
        return false;
    size_t object = object_around((void *)address);
    return !object || !has_mark(map, object);
}
