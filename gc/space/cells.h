/* The cells of one block: finding holes, finding objects, and the lists of blocks with room.
 * Here `from` and `to` count bytes from the block's start. */
#ifndef RAMPGC_GC_SPACE_CELLS_H
#define RAMPGC_GC_SPACE_CELLS_H

#include "gc/space/bitmap.h"
#include "gc/space/space.h"

/* The two built-in layouts. A weak reference is an ephemeron cut off after its `value`, which stays
 * 0. Neither is written after its creation, except to be cleared. */
struct ephemeron {
    ramp_word key;
    ramp_word value;
    size_t next;         /* in its bucket */
    uint64_t waiting_in; /* the cycle for which `next` holds */
};

#define WEAK_SIZE offsetof(struct ephemeron, next)

static inline struct ephemeron *ephemeron_at(const struct space_map *map, size_t offset)
{
    return (struct ephemeron *)space_address(map, offset);
}

struct hole {
    size_t from;
    size_t to;
};

/* For tracing ambiguous words, where the bits decide what is an object: the one place where an
 * object around `offset` could start. `tag` is that of its block, and not a span's. A free block
 * has no cell size, which yields the block's start. */
ALWAYS_INLINE size_t cell_candidate(const struct cell_class *classes, uint32_t tag, size_t offset)
{
    size_t within = offset % BLOCK_SIZE;
    return offset - within + cell_around(&classes[tag & TAG_CLASS], within);
}

/* Where a cell of a shared class has its layout's number. The small cells' are at their block's
 * end, so they take memory only where they are used. */
ALWAYS_INLINE uint32_t *layout_number_at(const struct space *space, const struct cell_class *class,
                                         size_t object)
{
    if (class->size - 1 >= RAMP_INLINE_SIZE)
        return &space->layout_numbers[object / CARD_SIZE];
    size_t within = object % BLOCK_SIZE;
    return (uint32_t *)space_address(&space->map, object - within + class->cells_end) +
           cell_index(class, within);
}

static inline struct layout *layout_of(const struct space *space, size_t object)
{
    const struct cell_class *class = class_of_block(space, block_at(object));
    return &space->layouts.each[class->layout ? class->layout
                                              : LOAD(*layout_number_at(space, class, object))];
}

ALWAYS_INLINE const struct shape *shape_of(const struct space *space,
                                           const struct cell_class *class, size_t object)
{
    return class->shape.kind == CELL_MIXED
               ? &space->layouts.each[LOAD(*layout_number_at(space, class, object))].shape
               : &class->shape;
}

ALWAYS_INLINE size_t cell_size_of(const struct space *space, const struct cell_class *class,
                                  size_t object)
{
    return LIKELY(class->size) ? class->size : LOAD(space->blocks[block_at(object)].cell_size);
}

/* The bytes from one cell of a block or span to the next, and to the end of its last. */
struct cell_grid {
    size_t size;
    size_t end;
};

static inline struct cell_grid cells_grid(const struct space *space, block_index head)
{
    const struct cell_class *class = class_of_block(space, head);
    const struct block *span = &space->blocks[head];
    if (class->size)
        return (struct cell_grid){class->size, class->cells_end};
    return (struct cell_grid){LOAD(span->cell_size),
                              LOAD(span->cell_size) * LOAD(span->cell_count)};
}

/* The bytes in a block's or a span's cells that are neither old nor aged. */
static inline size_t cells_room(const struct space *space, block_index head)
{
    const struct block *block = &space->blocks[head];
    struct cell_grid grid = cells_grid(space, head);
    return grid.end - (size_t)(block->old_cells + block->aged_cells) * grid.size;
}

/* The first run of such cells at or after the cell at `from`. */
bool cells_next_hole(const struct space *space, block_index block, const struct cell_class *class,
                     size_t from, struct hole *hole);

/* Gives a start, and a mark if asked, to each cell in [from, to) that has none. */
void cells_make_old(const struct space_map *map, block_index block, const struct cell_class *class,
                    size_t from, size_t to, bool mark);

/* The bytes of the fresh cells of a block that is closed. */
size_t cells_fresh_bytes(const struct space *space, block_index block);

/* Of a block or a span, once marking is over. */
size_t cells_count_marked(const struct space *space, block_index head);

/* Gives a block that was just taken its class. */
void cells_format_block(struct space *space, block_index block, uint32_t tag);

static inline bool cells_worth_reusing(const struct cell_class *class, size_t used_cells)
{
    return class->size && class->cells_end - used_cells * class->size >= class->least_room;
}

/* Under the space's lock: offers an old block's holes for reuse, if they are worth it. */
void cells_offer_block(struct space *space, struct cell_class *class, block_index block);

/* In a pause: the same for one with aged cells, which only mutators may fill. The next minor takes
 * back those that none did. */
void cells_offer_young_block(struct space *space, struct cell_class *class, block_index block);
void cells_recall_young_blocks(struct space *space);

/* At `remark`: every block is to be swept first. */
void cells_forget_offers(struct space *space);

#define ANY_NODE UINT64_MAX
_Static_assert(MAX_NODES <= 64, "a set of nodes is one word");

static inline uint64_t node_bit(unsigned node)
{
    return (uint64_t)1 << node;
}

/* Under the space's lock: pops a sparse block on one of those nodes, or returns 0. */
block_index cells_pop_sparse(struct space *space, struct cell_class *class, uint64_t nodes);

static inline block_index cells_peek_sparse(const struct cell_class *class, uint64_t nodes)
{
    nodes &= class->sparse_nodes;
    return nodes ? class->sparse[lowest_bit(nodes)] : 0;
}

/* The offset of the cell that `offset` lies in, whether or not it is allocated, or 0. Safe beside
 * mutators, and then exact for old objects. */
size_t cells_find_in_span(const struct space *space, size_t offset, uint32_t tag);

static inline size_t cells_find(const struct space *space, size_t offset)
{
    uint32_t tag = LOAD_ACQUIRE(space->map.tags[block_at(offset)]);
    if (tag & TAG_SPAN)
        return cells_find_in_span(space, offset, tag);
    const struct cell_class *class = &space->classes.each[tag & TAG_CLASS];
    size_t within = offset % BLOCK_SIZE;
    return within < class->cells_end ? offset - within + cell_around(class, within) : 0;
}

/* False for a tagged, NaN-boxed or interior pointer into the heap. The calls that keep a word as a
 * reference refuse those, which would be moved or freed by the wrong address, cycles later. */
bool cells_is_reference(const struct space *space, const void *word);

/* In a pause: whether that cell holds such an object. The last leaves out those that are known to
 * be dead. */
typedef bool cell_test_fn(const struct space *space, size_t cell);
cell_test_fn cells_is_young, cells_is_old, cells_is_allocated;

/* Calls `visit` for the cells of a block or span that pass the test. It is no inner loop. */
void cells_for_each(const struct space *space, block_index head, cell_test_fn *chosen,
                    void (*visit)(const struct space *space, size_t cell, void *context),
                    void *context);

#endif
