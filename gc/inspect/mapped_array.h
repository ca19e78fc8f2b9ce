/* An array that can grow inside a pause, because it never calls malloc. All zeros is an empty one.
 */
#ifndef RAMPGC_GC_INSPECT_MAPPED_ARRAY_H
#define RAMPGC_GC_INSPECT_MAPPED_ARRAY_H

#include <stddef.h>
#include <stdint.h>

/* This leaves the top bit of an index free. */
#define MAPPED_ARRAY_LIMIT ((uint32_t)INT32_MAX)

struct mapped_array {
    void *items;
    uint32_t count;
    size_t mapped_bytes;
};

/* A new last item, or NULL when there is no room. Earlier ones may have moved. */
void *mapped_array_push(struct mapped_array *array, size_t item_size);
void mapped_array_free(struct mapped_array *array);

#endif
