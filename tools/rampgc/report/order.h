/* For arrays that are kept in the order of time. */
#ifndef RAMPGC_TOOLS_REPORT_ORDER_H
#define RAMPGC_TOOLS_REPORT_ORDER_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Most come in order already. That spares qsort an empty array too, which may be NULL. */
static inline void sort_items(void *items, size_t count, size_t size,
                              int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++) {
        if (compare((char *)items + (i - 1) * size, (char *)items + i * size) > 0) {
            qsort(items, count, size, compare);
            return;
        }
    }
}

#define SORT(items, count, compare) sort_items(items, count, sizeof *(items), compare)

static inline size_t count_times_before(const void *items, size_t count, size_t size, size_t offset,
                                        int64_t time_ns)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (*(const int64_t *)((const char *)items + middle * size + offset) < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* How many items have their `field`, an int64_t by which they are sorted, below `time`. */
#define COUNT_BEFORE(items, count, field, time) \
    count_times_before(items, count, sizeof *(items), offsetof(__typeof__(*(items)), field), time)

#endif
