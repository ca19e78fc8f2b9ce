#include "tools/rampgc/common/id_map.h"

#include <stdlib.h>

static bool grow(struct id_map *map)
{
    struct id_map larger = {.count = map->count, .bits = map->slots ? map->bits + 1 : 3};
    larger.slots = calloc((size_t)1 << larger.bits, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; map->slots && i < (size_t)1 << map->bits; i++) {
        if (map->slots[i].used)
            *id_map_slot(&larger, map->slots[i].key) = map->slots[i];
    }
    free(map->slots);
    *map = larger;
    return true;
}

bool id_map_put(struct id_map *map, uint64_t key, uint32_t value)
{
    bool crowded = !map->slots || 3 * (map->count + 1) > (size_t)2 << map->bits;
    if (crowded && !grow(map))
        return false;
    struct id_slot *slot = id_map_slot(map, key);
    map->count += !slot->used;
    *slot = (struct id_slot){key, value, true};
    return true;
}

void id_map_clear(struct id_map *map)
{
    free(map->slots);
    *map = (struct id_map){0};
}
