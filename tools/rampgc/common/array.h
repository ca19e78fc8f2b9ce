/* Arrays that grow at their end. A zeroed one is empty. */
#ifndef RAMPGC_TOOLS_COMMON_ARRAY_H
#define RAMPGC_TOOLS_COMMON_ARRAY_H

#include <stdbool.h>
#include <stdlib.h>

#define ARRAY_OF(type)   \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* Returns `items` with a larger `capacity`, or both unchanged without memory. */
static inline void *array_grow(void *items, size_t *capacity, size_t item_size)
{
    size_t larger = *capacity ? 2 * *capacity : 4;
    void *grown = reallocarray(items, larger, item_size);
    if (!grown)
        return items;
    *capacity = larger;
    return grown;
}

/* Appends a value. False without memory. */
#define ARRAY_PUSH(array, ...)                                                           \
    ({                                                                                   \
        __auto_type into = &(array);                                                     \
        size_t at = into->count;                                                         \
        if (at == into->capacity)                                                        \
            into->items = array_grow(into->items, &into->capacity, sizeof *into->items); \
        bool fits = at < into->capacity;                                                 \
        if (fits) {                                                                      \
            into->items[at] = (__VA_ARGS__);                                             \
            into->count = at + 1;                                                        \
        }                                                                                \
        fits;                                                                            \
    })

#endif
