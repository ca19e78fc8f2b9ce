/* Where objects lie, and which blocks are taken. */
#ifndef RAMPGC_GC_SPACE_SPACE_H
#define RAMPGC_GC_SPACE_SPACE_H

#include "gc/os/lock.h"
#include "gc/os/memory.h"
#include "gc/policy/options.h"
#include "gc/space/cards.h"
#include "gc/space/commit.h"
#include "gc/space/free_runs.h"
#include "gc/space/layout.h"
#include "gc/space/pages.h"
#include "gc/space/poison.h"

/* Unbounded, prefaulting would starve marking and inflate the resident size. */
#define LONGEST_PREFAULT_LEAD ((block_index)(4 * MIB / BLOCK_SIZE))

struct value_format {
    uintptr_t tag_mask;
    uintptr_t tag;
    uintptr_t strip_mask;
    uintptr_t address_mask; /* what to keep of a word of unknown type */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps threads off one line */
struct space {
    struct space_map map;
    struct value_format values;
    struct block *blocks;
    uint32_t *layout_numbers; /* one for each card, for the shared cells that are larger than one */
    uint8_t *cards;
    uint8_t *summaries;
    uint32_t *hashes; /* one for each granule, once any is asked for; atomic */
    size_t capacity;  /* the bytes of addresses that it may grow into */
    size_t page_size;
    bool poisons;

    /* These change only in pauses. */
    uint32_t epoch; /* 0 or TAG_EPOCH; flips at `remark` */
    bool marking;   /* from `roots` to `remark` */
    bool recording; /* the slots that point into leaving blocks */

    struct classes classes;
    struct layouts layouts;
    CACHE_LINE struct card_sets dirty;
    struct pages pages;
    uint64_t hashes_given; /* atomic */

    CACHE_LINE struct lock lock; /* guards the rest, the layouts, and the classes' lists */
    uint64_t *taken;             /* a bit for each block */
    uint64_t *touched;           /* may hold something other than zeros */
    struct free_runs free_runs;
    block_index first_untaken;
    block_index frontier;    /* no block from here on was ever taken */
    block_index young;       /* those that no thread and no class has */
    block_index young_spans; /* all of them */
    struct cell_class *classes_with_young;
    size_t held_blocks;
    size_t limit_blocks;
    size_t backed_blocks; /* taken or touched: unless `eager`, no others have pages */
    size_t released_blocks;
    block_index touched_end; /* where touched blocks reach past the frontier */
    bool eager;              /* huge pages and prefaulting are on */
    bool hashes_refused;
    block_index reach;      /* just past the highest block taken since the last release */
    block_index prefaulted; /* written by the bridge thread, and by a release */
    struct commitment commitment;
    struct quarantine quarantine;
    struct releaser *releaser;
    struct placement *placement;   /* NULL on a machine with one node */
    block_index spares[MAX_NODES]; /* emptied nursery blocks, still warm in the cache */
};

int space_create(struct space *space, size_t limit, size_t capacity, const struct options *options,
                 struct value_format values);
void space_destroy(struct space *space);

/* Takes the lock. A zeroed table that grows with the space, and never moves; or NULL. */
void *space_add_table(struct space *space, size_t bits_per_block);

/* With the lock: the blocks that it could hold. That is its limit, or fewer while the kernel
 * refuses more. */
size_t space_ceiling(struct space *space);

/* These need the lock, which taking may let go of while a release ends. They return 0 at the limit,
 * and when the kernel has no more to give. */
block_index space_take_blocks(struct space *space, size_t count);
block_index space_take_nursery_block(struct space *space);
block_index space_take_old_block(struct space *space);
void space_free_blocks(struct space *space, block_index first, size_t count);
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

struct space_totals {
    size_t old_bytes;
    size_t aged_bytes;
};

/* check.c, in a pause, after a minor. */
struct space_totals space_check(struct space *space);

/* With the lock: the blocks that have addresses and side tables. */
static inline size_t space_extent(const struct space *space)
{
    return space->commitment.blocks.size / BLOCK_SIZE;
}

/* For mutators, whose young objects may lie past map.size. */
static inline bool space_has_reached(const struct space *space, size_t offset)
{
    return offset < block_offset(LOAD_ACQUIRE(space->frontier));
}

/* In a pause: at its start, and after it has taken blocks. */
static inline void space_update_map(struct space *space)
{
    STORE(space->map.size, block_offset(LOAD(space->frontier)));
}

/* Whether the major cycle takes cards too. */
static inline bool space_rescans_cards(const struct space *space)
{
    return space->marking || space->recording;
}

static inline struct cell_class *class_of_block(const struct space *space, block_index block)
{
    return &space->classes.each[tag_of(&space->map, block) & TAG_CLASS];
}

static inline block_index head_of(const struct space *space, block_index block)
{
    return tag_of(&space->map, block) & TAG_TAIL ? LOAD(space->blocks[block].head) : block;
}

static inline block_index block_list_pop(struct space *space, block_index *list)
{
    block_index block = *list;
    if (block)
        STORE(*list, space->blocks[block].next);
    return block;
}

static inline void block_list_push(struct space *space, block_index *list, block_index block)
{
    space->blocks[block].next = *list;
    STORE(*list, block);
}

static inline bool is_unswept(const struct space *space, uint32_t tag)
{
    return (tag & TAG_CLASS) && (tag & TAG_EPOCH) != space->epoch;
}

static inline bool lies_in_unswept_block(const struct space *space, size_t offset)
{
    return offset < LOAD(space->map.size) &&
           is_unswept(space, tag_of(&space->map, block_at(offset)));
}

/* Between `remark` and sweeping: whether `address` is an old object that nothing has reached. */
static inline bool is_unreached(const struct space *space, uintptr_t address)
{
    size_t offset = address - space->map.start;
    return lies_in_unswept_block(space, offset) && !has_mark(&space->map, offset);
}

/* The same, as things stood at `remark`. A late marker clears the start before it sets the mark, so
 * whoever sees that mark also sees the start gone. */
static inline bool was_unreached_at_remark(const struct space *space, uintptr_t address)
{
    size_t offset = address - space->map.start;
    return lies_in_unswept_block(space, offset) &&
           !(has_mark(&space->map, offset) && has_start(&space->map, offset));
}

#endif
