/*
 * The heap is fixed-size blocks, with its metadata on the side.
 *
 * A block holds cells of one size class. A *span* is a run of blocks with a few medium cells or one
 * large one. So any address leads to its object's start, size and layout without a header. Each
 * 16-byte granule has three bits. No cell is smaller than a granule, so no two objects share them.
 *
 *   start mark aged
 *     0    0    0    free, or fresh
 *     0    0    1    aged: it has survived one minor, and is still young
 *     1    0    0    old
 *     1    1    0    old, and reached by the marker
 *     0    1    0    inside a pause: moved, with its new offset in its first word
 *                    in an unswept block: old, and reached only after `remark`
 *     0    1    1    inside a minor: reached, and to stay young
 *
 * So promotion is setting a start, and after `remark` the marks alone say what is live.
 */
#ifndef RAMPGC_GC_SPACE_BLOCKS_H
#define RAMPGC_GC_SPACE_BLOCKS_H

#include "gc/include/basics.h"

#include <rampgc/gc.h>

#define BLOCK_SHIFT RAMP_SUMMARY_SHIFT
#define BLOCK_SIZE ((size_t)1 << BLOCK_SHIFT)
/* <linux/fs.h>, which liburing includes, and <sys/mount.h> would redefine it without a warning. */
#pragma GCC poison BLOCK_SIZE_BITS
#define CARD_SIZE ((size_t)1 << RAMP_CARD_SHIFT)
#define CARDS_PER_BLOCK (BLOCK_SIZE / CARD_SIZE)
#define GRANULE ((size_t)16)
#define GRANULES_PER_BLOCK (BLOCK_SIZE / GRANULE)
#define BIT_WORDS_PER_BLOCK (GRANULES_PER_BLOCK / 64)
#define BYTES_PER_BIT_WORD (64 * GRANULE)
/* Memory is committed, prefaulted and given to NUMA nodes in chunks. */
#define CHUNK_BLOCKS ((block_index)(2 * MIB / BLOCK_SIZE))

_Static_assert(CARDS_PER_BLOCK == 64, "a block's cards make one mask");

/* Block 0 is never used. That gives lists an end, and keeps the heap's own start, which hot code
 * leaves in registers, from pinning an object. */
typedef uint32_t block_index;

/* What tracing needs to know of a block, in one atomic word. A free block's is 0. Every block that
 * an object can start in has the class and the flags of its span; other tails have only the first
 * two flags. */
enum block_tag {
    TAG_CLASS = 0xffff,
    TAG_SPAN = 1 << 16,
    TAG_TAIL = 1 << 17,    /* not its span's first block */
    TAG_YOUNG = 1 << 18,   /* may hold young cells, beside old ones */
    TAG_STAY = 1 << 19,    /* this minor promotes its survivors in place */
    TAG_EPOCH = 1 << 20,   /* differs from space.epoch between `remark` and the block's sweep */
    TAG_AWAITED = 1 << 21, /* an ephemeron waits for a key in it */
    TAG_LEAVING = 1 << 22, /* its objects are to be evacuated */
    TAG_HASHED = 1 << 23,  /* an object in it may have an identity hash */
};

enum card_consumer {
    FOR_MINOR,
    FOR_MAJOR,
    CARD_CONSUMERS
};

/* Of a block with TAG_LEAVING. */
struct leaving {
    uint32_t chunk; /* the newest of its slot log */
    uint32_t cost;  /* of updating those slots, or BLOCK_STAYS */
};

#define BLOCK_STAYS UINT32_MAX

/* A span's counts and links are in its first block's. */
struct block {
    uint64_t cards[CARD_CONSUMERS];
    block_index next_dirty[CARD_CONSUMERS];
    block_index next;      /* in a young, spare or class's list */
    block_index next_open; /* to be allocated into after this one */
    block_index head;      /* of its span */
    uint16_t top;          /* in a young block, every cell below this offset holds an object */
    uint16_t old_cells;
    uint16_t aged_cells;
    uint8_t cell_count;  /* of a span */
    uint8_t fresh_cells; /* of a span: a bit for each */
    bool is_locked;      /* by one of a parallel minor's threads */
    bool is_midway;      /* it was filled in the middle half of its thread's nursery */
    union {
        struct ramp_bump *owner; /* allocates into it now */
        size_t cell_size;        /* of a span */
    };
    union {
        block_index previous; /* in the list of young spans */
        struct leaving leaving;
    };
};

_Static_assert(sizeof(struct block) == CACHE_LINE_SIZE, "threads share no line through two blocks");

struct bits {
    uint64_t starts;
    uint64_t marks;
};

/* Hot loops keep a copy in registers. */
struct space_map {
    uintptr_t start;
    /* Up to the frontier as of the latest pause, and so past every old object. It changes only in
     * pauses. The side tables can be read this far, and not as far as the space's capacity. */
    size_t size;
    uint32_t *tags;
    struct bits *bits;
    uint64_t *aged; /* apart, since the marker has no use for them */
};

static inline size_t blocks_for(size_t size)
{
    return round_up(size, BLOCK_SIZE) / BLOCK_SIZE;
}

/* An offset counts bytes from the start of the space. Unlike an address, one that is left behind on
 * a stack pins nothing. */
static inline block_index block_at(size_t offset)
{
    return (block_index)(offset >> BLOCK_SHIFT);
}

static inline size_t block_offset(block_index block)
{
    return (size_t)block << BLOCK_SHIFT;
}

static inline char *space_address(const struct space_map *map, size_t offset)
{
    return (char *)(map->start + offset);
}

static inline uint32_t tag_of(const struct space_map *map, block_index block)
{
    return LOAD(map->tags[block]);
}

/* Whether the block has cells, or is the first of a span. */
static inline bool is_head(uint32_t tag)
{
    return tag && !(tag & TAG_TAIL);
}

static inline struct bits *bits_at(const struct space_map *map, size_t offset)
{
    return &map->bits[offset / GRANULE / 64];
}

static inline uint64_t *aged_at(const struct space_map *map, size_t offset)
{
    return &map->aged[offset / GRANULE / 64];
}

static inline uint64_t bit_at(size_t offset)
{
    return (uint64_t)1 << (offset / GRANULE % 64);
}

static inline bool has_start(const struct space_map *map, size_t offset)
{
    return LOAD(bits_at(map, offset)->starts) & bit_at(offset);
}

static inline bool has_mark(const struct space_map *map, size_t offset)
{
    return __atomic_load_n(&bits_at(map, offset)->marks, __ATOMIC_SEQ_CST) & bit_at(offset);
}

static inline bool is_aged(const struct space_map *map, size_t offset)
{
    return LOAD(*aged_at(map, offset)) & bit_at(offset);
}

/* For what is known to be an object. */
static inline bool is_young(const struct space_map *map, size_t object)
{
    return (tag_of(map, block_at(object)) & TAG_YOUNG) && !has_start(map, object);
}

#endif
