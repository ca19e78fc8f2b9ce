#ifndef RAMPGC_GC_LIBGC_ALLOCATION_H
#define RAMPGC_GC_LIBGC_ALLOCATION_H

#include "gc/libgc/layer.h"

void allocation_init(void);

/* What is added to each size, so that a pointer just past an object still points into it. */
INTERNAL size_t allocation_padding;

/* Without that padding. Out of memory, it returns what the program's procedure does. */
void *allocation_exact(size_t size, int kind);

/* Makes an uncollectable object an ordinary one. */
void allocation_release(struct host_object object);

INTERNAL uint8_t allocation_steps[HOST_LARGEST_AT_HAND / GRANULE + 1];

/* Which of a kind's classes takes that size. */
static inline uint32_t allocation_step_for(size_t size)
{
    return size <= HOST_LARGEST_AT_HAND ? allocation_steps[(size + GRANULE - 1) / GRANULE]
                                        : host_size_class(size);
}

static inline size_t saturated_sum(size_t a, size_t b)
{
    return a + b < a ? SIZE_MAX : a + b;
}

#endif
