/*
 * The heap's address space: fixed-size blocks, with all metadata on the side.
 *
 * A block holds cells of one class, or is part of one large object, so any address leads to its
 * object's start, size and layout without a header. Each 16-byte granule has two bits. No cell is
 * smaller than a granule, so no two objects share them.
 *
 *   start mark
 *     0    0    free, or young
 *     1    0    old
 *     1    1    old, and reached by the marker
 *     0    1    inside a minor pause: young and copied, with its new address in its first word
 *               in an unswept block: old, and reached only after `remark`
 *
 * So promotion is setting a start, and after `remark` the marks alone say what is live.
 */
#ifndef RAMPGC_GC_HEAP_SPACE_H
#define RAMPGC_GC_HEAP_SPACE_H

#include "gc/heap/commit.h"
#include "gc/heap/memory.h"
#include "gc/threads/lock.h"
#include "sched/nodes.h"

#include <rampgc/gc.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

#define BLOCK_SHIFT RAMP_SUMMARY_SHIFT
#define BLOCK_SIZE ((size_t)1 << BLOCK_SHIFT)
/* <linux/fs.h>, which liburing includes, and <sys/mount.h> would redefine it without a warning. */
#pragma GCC poison BLOCK_SIZE_BITS
#define CARD_SIZE ((size_t)1 << RAMP_CARD_SHIFT)
#define CARDS_PER_BLOCK (BLOCK_SIZE / CARD_SIZE)
#define GRANULE ((size_t)16)
#define GRANULES_PER_BLOCK (BLOCK_SIZE / GRANULE)
#define BIT_WORDS_PER_BLOCK (GRANULES_PER_BLOCK / 64)
#define CACHE_LINE_SIZE ((size_t)64)
#define WORD_SIZE sizeof(uintptr_t)
/* Memory is committed, prefaulted and given to NUMA nodes in chunks. */
#define CHUNK_BLOCKS ((block_index)(2 * MIB / BLOCK_SIZE))
/* Unbounded, prefaulting would starve marking and inflate the resident size. */
#define LONGEST_PREFAULT_LEAD ((block_index)(8 * MIB / BLOCK_SIZE))

_Static_assert(CARDS_PER_BLOCK == 64, "a block's cards make one mask");

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELAXED)

/* Block 0 is never used. That gives lists an end, and keeps the heap's own start, which hot code
 * leaves in registers, from pinning an object. */
typedef uint32_t block_index;

/* What tracing needs to know of a block, in one atomic word. A free block's is 0. */
enum block_tag {
    TAG_CLASS = 0xffff,
    TAG_YOUNG = 1 << 16, /* has been allocated into since the last minor; may hold old cells too */
    TAG_STAY = 1 << 17,  /* this minor promotes its survivors in place */
    TAG_LARGE = 1 << 18, /* the first block of a large object */
    TAG_TAIL = 1 << 19,  /* a later one; no other bit is set */
    TAG_EPOCH = 1 << 20, /* differs from space.epoch between `remark` and the block's sweep */
    TAG_AWAITED = 1 << 21, /* an ephemeron waits for a key in it */
    TAG_LEAVING = 1 << 22, /* its objects are to be evacuated */
    TAG_HASHED = 1 << 23,  /* an object in it may have an identity hash */
};

enum card_consumer {
    FOR_MINOR,
    FOR_MARKER,
    FOR_REMARK,
    CARD_CONSUMERS
};

/* Of a block with TAG_LEAVING. */
struct leaving {
    uint32_t chunk; /* the newest of its slot log */
    uint32_t cost;  /* of updating those slots, or BLOCK_STAYS */
};

#define BLOCK_STAYS UINT32_MAX

struct block {
    uint64_t cards[CARD_CONSUMERS];
    block_index next_dirty[CARD_CONSUMERS];
    block_index next; /* in the young, spare or a class's list */
    union {
        block_index head;     /* of a tail's object */
        block_index previous; /* in the young list */
    };
    uint16_t top; /* in a young block, every cell below this offset holds an object */
    uint16_t old_cells;
    struct ramp_bump *owner; /* allocates into it now */
    union {
        size_t large_size;
        size_t young_bytes; /* of a nursery block, during a minor */
        struct leaving leaving;
    };
};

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
};

struct space {
    struct space_map map;
    struct block *blocks;
    uint8_t *cards;
    uint8_t *summaries;
    uint32_t *hashes; /* one for each granule, once any is asked for; atomic */
    bool hashes_refused;
    size_t capacity; /* the bytes of addresses that it may grow into */
    size_t page_size;
    uint32_t epoch; /* 0 or TAG_EPOCH; flips in the `remark` pause */

    struct lock lock;  /* guards the rest, and the classes' block lists */
    uint64_t *taken;   /* a bit for each block */
    uint64_t *touched; /* may hold something other than zeros */
    block_index first_untaken;
    block_index frontier; /* no block from here on was ever taken */
    block_index young;
    size_t held_blocks;
    size_t limit_blocks;
    size_t backed_blocks; /* taken or touched: unless `eager`, no others have pages */
    size_t released_blocks;
    block_index touched_end; /* where touched blocks reach past the frontier */
    bool eager;              /* huge pages and prefaulting are on */
    block_index reach;       /* just past the highest small block taken since the last release */
    block_index prefaulted;  /* written by the bridge thread, and by a release */
    struct commitment commitment;
    struct releaser *releaser;
    struct placement *placement;   /* NULL on a machine with one node */
    block_index spares[MAX_NODES]; /* emptied nursery blocks, still warm in the cache */
};

int space_create(struct space *space, size_t limit, size_t capacity);
void space_destroy(struct space *space);

/* Takes the lock. A zeroed table that grows with the space, and never moves; or NULL. */
void *space_add_table(struct space *space, size_t bits_per_block);

/* The blocks that it could hold: its limit, or fewer while the kernel refuses more. With the lock.
 */
size_t space_ceiling(struct space *space);

/* These need the lock, which taking may let go of while a release ends. They return 0 at the limit,
 * and when the kernel has no more to give. */
block_index space_take_blocks(struct space *space, size_t count);
block_index space_take_block(struct space *space);
block_index space_take_nursery_block(struct space *space);
void space_free_blocks(struct space *space, block_index first, size_t count);
/* A guess at the nursery block that the taker of `block` will get next. */
block_index space_likely_after(const struct space *space, block_index block);
void space_spare_block(struct space *space, block_index block);
void space_flush_spares(struct space *space);

/* An eager space is faster to grow, but has pages where nothing was allocated. It starts so. */
void space_set_eager(struct space *space, bool eager);

/* NUMA nodes, which are all 0 where there is no choice. */
unsigned space_current_node(const struct space *space);
unsigned space_node_of(const struct space *space, block_index block);
/* Whether a free block is to be had on that node, the limit permitting. */
bool space_has_block_on(struct space *space, unsigned node);

/* For the releaser, whose blocks are taken but not held. */
void space_mark_taken(struct space *space, size_t first, size_t end);
void space_mark_untaken(struct space *space, size_t first, size_t end);

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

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

/* With the lock: the blocks that have addresses and side tables. */
static inline size_t space_extent(const struct space *space)
{
    return space->commitment.blocks.size / BLOCK_SIZE;
}

/* For mutators, whose young objects may lie past map.size. */
static inline bool space_has_reached(const struct space *space, size_t offset)
{
    return offset < block_offset(__atomic_load_n(&space->frontier, __ATOMIC_ACQUIRE));
}

/* In a pause: at its start, and after it has taken blocks. */
static inline void space_update_map(struct space *space)
{
    STORE(space->map.size, block_offset(space->frontier));
}

static inline char *space_address(const struct space_map *map, size_t offset)
{
    return (char *)(map->start + offset);
}

static inline uint32_t tag_of(const struct space_map *map, block_index block)
{
    return LOAD(map->tags[block]);
}

static inline struct bits *bits_at(const struct space_map *map, size_t offset)
{
    return &map->bits[offset / GRANULE / 64];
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

static inline bool is_unswept(const struct space *space, uint32_t tag)
{
    return (tag & TAG_CLASS) && (tag & TAG_EPOCH) != space->epoch;
}

/* Between `remark` and sweeping: whether `address` is an old object that nothing has reached. */
static inline bool is_unreached(const struct space *space, uintptr_t address)
{
    size_t offset = address - space->map.start;
    return offset < LOAD(space->map.size) &&
           is_unswept(space, tag_of(&space->map, block_at(offset))) &&
           !has_mark(&space->map, offset);
}

/* The same, as things stood at `remark`. A late marker clears the start before it sets the mark, so
 * whoever sees that mark also sees the start gone. */
static inline bool was_unreached_at_remark(const struct space *space, uintptr_t address)
{
    size_t offset = address - space->map.start;
    return offset < LOAD(space->map.size) &&
           is_unswept(space, tag_of(&space->map, block_at(offset))) &&
           !(has_mark(&space->map, offset) && has_start(&space->map, offset));
}

#endif
