#include "tools/rampgc/common/memory.h"

#include "tools/rampgc/cli/cli.h"

#include <stdlib.h>

void *must(void *allocated)
{
    if (!allocated)
        exit(cli_fail(CLI_REFUSED, "out of memory; select fewer spans, or use a shorter trace"));
    return allocated;
}

void must_put(struct id_map *map, uint64_t key, uint32_t value)
{
    must(id_map_put(map, key, value) ? map : NULL);
}

void *new_array(size_t count, size_t size)
{
    return must(calloc(count ? count : 1, size));
}

void *grow_array(void *array, size_t count, size_t size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if (count & (count - 1))
        return array;
    return must(reallocarray(array, count ? 2 * count : 1, size));
}
