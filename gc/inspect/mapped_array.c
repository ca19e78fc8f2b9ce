#include "gc/inspect/mapped_array.h"

#include "gc/include/basics.h"
#include "gc/os/memory.h"

#include <string.h>

#define FIRST_BYTES (64 * KIB)

static bool grow(struct mapped_array *array)
{
    size_t bytes = max_size(2 * array->mapped_bytes, FIRST_BYTES);
    void *items = memory_map(bytes);
    if (!items)
        return false;
    if (array->items) {
        memcpy(items, array->items, array->mapped_bytes);
        memory_unmap(array->items, array->mapped_bytes);
    }
    array->items = items;
    array->mapped_bytes = bytes;
    return true;
}

void *mapped_array_push(struct mapped_array *array, size_t item_size)
{
    size_t used = array->count * item_size;
    if (array->count == MAPPED_ARRAY_LIMIT ||
        (used + item_size > array->mapped_bytes && !grow(array)))
        return NULL;
    array->count++;
    return (char *)array->items + used;
}

void mapped_array_free(struct mapped_array *array)
{
    memory_unmap(array->items, array->mapped_bytes);
    *array = (struct mapped_array){0};
}
