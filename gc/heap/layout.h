/* A class is a layout at one cell size. A layout id is the id of its first class. */
#ifndef RAMPGC_GC_HEAP_LAYOUT_H
#define RAMPGC_GC_HEAP_LAYOUT_H

#include "gc/heap/space.h"

#define MAX_CLASSES 16384
#define LARGEST_CELL (BLOCK_SIZE / 2)
#define NO_TAIL UINT32_MAX
/* A sized layout's classes. The last is for large objects. */
#define INLINE_STEPS ((uint32_t)(RAMP_INLINE_SIZE / GRANULE))
#define SIZE_STEPS (INLINE_STEPS + 19)

enum cell_kind {
    CELL_REFERENCES, /* `references` alone: the case that tracing is tuned for */
    CELL_LEAF,
    CELL_SLOTS, /* both bitmaps, then the tail */
    CELL_CONSERVATIVE,
    CELL_TRACED,
    /* A minor takes the `references` of these two as strong. */
    CELL_WEAK,
    CELL_EPHEMERON,
};

/* Where a minor copies this class's survivors. All are offsets. */
struct copy_run {
    size_t start;
    size_t cursor;
    size_t limit;
};

struct cell_class {
    uint64_t references;
    uint32_t size; /* of a cell; 0 for large objects */
    uint8_t kind;
    bool never_moves;
    bool outside_slots;
    bool tail_of_values;
    struct copy_run copy;
    uint64_t values;
    uint32_t tail; /* every word from this one on is a slot */
    uint32_t reciprocal;
    uint32_t cells_end; /* the offset just past a block's last cell */

    /* Its blocks with survivors were mostly full, so copying them gains nothing. */
    bool dense;
    struct cell_class *next_copying;
    size_t surveyed_bytes;
    size_t surviving_bytes;
    size_t spare_room; /* in the holes that the sweep will leave, when compaction is weighed */

    /* Swept old blocks with holes, under the space's lock. */
    uint64_t sparse_nodes; /* a bit for each list of `sparse` that has blocks */
    block_index partial;

    uint32_t least_room; /* in an old block, for its holes to be worth allocating into */
    size_t large_size;   /* of a layout whose one size is large */
    ramp_trace_fn *trace;
    void *data;
    char name[32];
    uint64_t cell_starts[BIT_WORDS_PER_BLOCK];
    block_index sparse[MAX_NODES];
} __attribute__((aligned(64)));

/* Its words fit one mask, as those of CELL_REFERENCES do. */
static inline bool is_small_conservative(const struct cell_class *class)
{
    return class->kind == CELL_CONSERVATIVE && class->size - 1 < 64 * WORD_SIZE;
}

enum built_in_class {
    CLASS_NONE,
    CLASS_WEAK,
    CLASS_EPHEMERON,
    FIRST_EMBEDDER_CLASS
};

struct layouts {
    struct cell_class *classes;
    uint32_t count; /* grows under the heap's lock */
    struct region region;
};

int layouts_create(struct layouts *layouts, struct window *window);
void layouts_destroy(struct layouts *layouts, const struct window *window);

/* Which of a sized layout's classes takes `size`. */
uint32_t layout_size_step(size_t size);

#endif
