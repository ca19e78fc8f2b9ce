/*
 * A class is what the cells of a block have in common: always their size, and their layout too if
 * that is busy enough to have earned a class of its own. All other objects lie in *shared* classes,
 * one for each size and sort of layout, with their layout's number beside them.
 */
#ifndef RAMPGC_GC_SPACE_CLASSES_H
#define RAMPGC_GC_SPACE_CLASSES_H

#include "gc/space/blocks.h"
#include "sched/nodes.h"

#define LARGEST_CELL (BLOCK_SIZE / 2)
#define NO_TAIL UINT32_MAX

/* Every multiple of a word up to RAMP_INLINE_SIZE, 18 coarser sizes, 8 medium ones, and large. */
#define FINE_STEPS ((uint32_t)(RAMP_INLINE_SIZE / WORD_SIZE - 1))
#define SMALL_STEPS (FINE_STEPS + 18)
#define LARGE_STEP (SMALL_STEPS + 8)
#define SIZE_STEPS (LARGE_STEP + 1)
/* Without references, exact or conservative; and each movable or not. */
#define SORTS 6

enum class_number {
    CLASS_NONE,
    CLASS_WEAK,
    CLASS_EPHEMERON,
    FIRST_SHARED_CLASS,
    FIRST_OWN_CLASS = FIRST_SHARED_CLASS + SORTS * SIZE_STEPS,
    /* Once these are taken, busy layouts go on sharing. */
    MAX_CLASSES = 2048,
};

enum cell_kind {
    CELL_REFERENCES, /* `references` alone */
    CELL_LEAF,
    CELL_SLOTS, /* both bitmaps, then the tail */
    CELL_CONSERVATIVE,
    CELL_TRACED,
    /* A minor takes the `references` of these two as strong. */
    CELL_WEAK,
    CELL_EPHEMERON,
    CELL_MIXED, /* of a shared class: each cell's layout says */
};

/* Where an object's references are. The bitmaps may reach past a small object's end. */
struct shape {
    uint64_t references;
    uint64_t values;
    ramp_trace_fn *trace;
    void *data;
    uint32_t tail; /* every word from this one on is a slot */
    uint8_t kind;
    bool tail_of_values;
    bool outside_slots;
};

struct cell_class {
    struct shape shape;
    uint32_t size; /* of a cell; 0 for spans */
    uint32_t reciprocal;
    uint32_t cells_end; /* the offset just past a block's last cell */
    uint32_t layout;    /* 0 if it is shared */
    bool moves;
    bool dense; /* its blocks with survivors were mostly full, so copying them gains nothing */
    bool mostly_pinned; /* its survivors lately were, so the copier leaves its holes unfilled */
    bool is_ready;
    uint8_t span_blocks; /* of a medium class, as is the next */
    uint32_t medium_size;

    /* Blocks with holes, under the space's lock. A thread may read these three first without it. */
    CACHE_LINE uint64_t sparse_nodes; /* a bit for each list of `sparse` that has blocks */
    block_index partial;
    block_index young; /* with aged cells; for a medium class, with any young ones */
    struct cell_class *next_with_young;
    uint32_t least_room; /* in an old block, for its holes to be worth allocating into */
    uint32_t next_free;

    size_t surveyed_bytes;
    size_t surviving_bytes;
    ptrdiff_t pinned_excess; /* of those, the bytes promoted in place less those copied */
    size_t spare_room; /* in the holes that the sweep will leave, when compaction is weighed */
    uint64_t cell_starts[BIT_WORDS_PER_BLOCK];
    block_index sparse[MAX_NODES];
};

/* All zeros until a class is first used. Changed under the space's lock. */
struct classes {
    struct cell_class *each;
    uint32_t count; /* own classes from here on were never used; atomic */
    uint32_t first_free;
    bool moving;
    bool has_costly_holes;
};

/* Which of a sort's shared classes takes `size`. */
uint32_t size_step(size_t size);
size_t size_of_step(uint32_t step);

/* The class for that sort's first step. */
uint32_t classes_first_shared(const struct classes *classes, const struct shape *shape,
                              bool never_moves);

/* These need the space's lock. */
void classes_set_costly_holes(struct classes *classes, bool costly); /* in a pause */
void classes_prepare_shared(struct classes *classes, uint32_t number);
/* Returns its number, or CLASS_NONE if none is left. */
uint32_t classes_add_own(struct classes *classes, const struct shape *shape, size_t size,
                         uint32_t layout, bool never_moves);
void classes_remove_own(struct classes *classes, uint32_t number);

/* Its words fit one mask, as those of CELL_REFERENCES do. */
static inline bool is_small_conservative(const struct cell_class *class)
{
    return class->shape.kind == CELL_CONSERVATIVE && class->size - 1 < 64 * WORD_SIZE;
}

static inline bool promotes_in_place(const struct cell_class *class)
{
    return !class->moves || class->dense;
}

static inline bool nursery_fills_holes(const struct cell_class *class)
{
    return promotes_in_place(class) || class->mostly_pinned;
}

/* The index, and the start, of the cell around `within`. The reciprocal is exact in a block. */
static inline size_t cell_index(const struct cell_class *class, size_t within)
{
    return within * class->reciprocal >> 32;
}

static inline size_t cell_around(const struct cell_class *class, size_t within)
{
    return cell_index(class, within) * class->size;
}

/* The cell that starts in that granule of a block. */
static inline size_t cell_in_granule(const struct cell_class *class, size_t granule)
{
    return cell_around(class, granule * GRANULE + GRANULE - 1);
}

#endif
