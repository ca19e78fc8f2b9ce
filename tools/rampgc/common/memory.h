/* Allocation for analysis and output, where running out ends the command with one line. */
#ifndef RAMPGC_TOOLS_COMMON_MEMORY_H
#define RAMPGC_TOOLS_COMMON_MEMORY_H

#include "tools/rampgc/common/id_map.h"

/* Returns `allocated`, or exits if it is NULL. */
__attribute__((returns_nonnull)) void *must(void *allocated);

void must_put(struct id_map *map, uint64_t key, uint32_t value);

/* A zeroed array; `count` may be 0. */
__attribute__((returns_nonnull)) void *new_array(size_t count, size_t size);

/* Makes room for one more item in an array of `count` items that only this function has sized. */
__attribute__((returns_nonnull)) void *grow_array(void *array, size_t count, size_t size);

/* Appends an item and yields it, as an lvalue. */
#define APPEND(array, count) \
    (*((array) = grow_array(array, count, sizeof *(array)), &(array)[(count)++]))

#endif
