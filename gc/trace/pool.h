/* Objects that wait to be scanned, for any number of threads. What the stack has no room for goes
 * into a set with a place for every object, so tracing needs no memory that it might not get. */
#ifndef RAMPGC_GC_TRACE_POOL_H
#define RAMPGC_GC_TRACE_POOL_H

#include "gc/space/granule_set.h"

/* An object's offset, with its class so that it is looked up once. The offset may lie inside an
 * object of a span: that is where its scan goes on. */
typedef uint64_t work_entry;

static inline work_entry work_entry_of(size_t object, uint32_t tag)
{
    return object << 16 | (tag & TAG_CLASS);
}

static inline size_t work_offset(work_entry entry)
{
    return entry >> 16;
}

static inline uint32_t work_class(work_entry entry)
{
    return entry & TAG_CLASS;
}

#define LARGEST_TAKE 64

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps threads off one line */
struct work_pool {
    struct lock lock; /* guards the rest, which may be peeked at without it */
    work_entry *stack;
    size_t depth;
    struct granule_set overflow;
    size_t overflowed_blocks;
    size_t overflow_cursor; /* the block from which the stack was last refilled */
    bool any_overflowed;
    unsigned busy;              /* threads that hold work */
    CACHE_LINE uint32_t hungry; /* threads that wait for some */
};

bool pool_create(struct work_pool *pool, struct space *space);
void pool_destroy(struct work_pool *pool);

/* When nobody uses it: gives back the memory that overflowing took, in the first `blocks`. */
void pool_trim(struct work_pool *pool, size_t blocks);

static inline bool pool_is_empty(const struct work_pool *pool)
{
    return !LOAD(pool->depth) && !LOAD(pool->overflowed_blocks);
}

/* These need the lock. Taking leaves other threads half, and returns how many it wrote. */
void pool_add(struct work_pool *pool, const work_entry *entries, size_t count);
/* Those whose bits these are, in that word of a bitmap of granules. */
void pool_add_word(struct work_pool *pool, size_t word, uint64_t objects);
size_t pool_take(struct work_pool *pool, const struct space *space, work_entry *entries);
void pool_check(const struct work_pool *pool, const struct space *space);

#endif
