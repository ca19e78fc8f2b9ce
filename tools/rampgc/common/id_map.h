/* From 64-bit keys to indexes. A zeroed map is empty. */
#ifndef RAMPGC_TOOLS_COMMON_ID_MAP_H
#define RAMPGC_TOOLS_COMMON_ID_MAP_H

#include "tools/rampgc/trace/timeline.h"

struct id_slot {
    uint64_t key;
    uint32_t value;
    bool used;
};

struct id_map {
    struct id_slot *slots;
    size_t count;
    unsigned bits;
};

/* The key's slot, or the free one where it would go. */
static inline struct id_slot *id_map_slot(const struct id_map *map, uint64_t key)
{
    size_t mask = ((size_t)1 << map->bits) - 1;
    size_t at = (key * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - map->bits);
    while (map->slots[at].used && map->slots[at].key != key)
        at = (at + 1) & mask;
    return &map->slots[at];
}

/* TIMELINE_NONE for a key that was never put. */
static inline uint32_t id_map_get(const struct id_map *map, uint64_t key)
{
    if (!map->slots)
        return TIMELINE_NONE;
    const struct id_slot *slot = id_map_slot(map, key);
    return slot->used ? slot->value : TIMELINE_NONE;
}

static inline bool id_map_holds(const struct id_map *map, uint64_t key)
{
    return id_map_get(map, key) != TIMELINE_NONE;
}

/* Adds or replaces. `value` is not TIMELINE_NONE. False without memory. */
bool id_map_put(struct id_map *map, uint64_t key, uint32_t value);

/* Frees the map's memory and leaves it empty. */
void id_map_clear(struct id_map *map);

#endif
