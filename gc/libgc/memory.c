#include "gc/libgc/layer.h"

#include <stdlib.h>

void *allocate_for_ever(size_t size)
{
    __attribute__((used)) static void *newest;
    void **block = calloc(1, sizeof *block + size);
    if (!block)
        return NULL;
    *block = __atomic_exchange_n(&newest, block, __ATOMIC_RELAXED);
    return block + 1;
}

bool array_make_room(void *array, size_t *capacity, size_t count, size_t element_size)
{
    if (count < *capacity)
        return true;
    void **elements = array;
    size_t wanted = max_size(2 * count, 64);
    size_t size;
    void *grown =
        __builtin_mul_overflow(wanted, element_size, &size) ? NULL : realloc(*elements, size);
    if (!grown)
        return false;
    *elements = grown;
    *capacity = wanted;
    return true;
}
