/* A set of the heap's granules, in side tables, so that adding to it can't fail. */
#ifndef RAMPGC_GC_SPACE_GRANULE_SET_H
#define RAMPGC_GC_SPACE_GRANULE_SET_H

#include "gc/space/bitmap.h"
#include "gc/space/space.h"

struct granule_set {
    uint64_t *granules;
    uint64_t *blocks; /* a bit for each that may have some, set after the granule's */
};

static inline bool granule_set_create(struct granule_set *set, struct space *space)
{
    set->granules = space_add_table(space, GRANULES_PER_BLOCK);
    set->blocks = set->granules ? space_add_table(space, 1) : NULL;
    return set->blocks;
}

/* Any number of threads may add at once. */
static inline void granule_set_add(const struct granule_set *set, size_t offset)
{
    bitmap_set_atomically(set->granules, offset / GRANULE);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    bitmap_set_atomically(set->blocks, block_at(offset));
}

static inline uint64_t *granule_set_words(const struct granule_set *set, size_t block)
{
    return set->granules + block * BIT_WORDS_PER_BLOCK;
}

#endif
