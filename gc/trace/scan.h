/* Yields an object's slots to a visitor. Whatever follows references goes through here. */
#ifndef RAMPGC_GC_TRACE_SCAN_H
#define RAMPGC_GC_TRACE_SCAN_H

#include "bridge/scope.h"
#include "gc/include/host.h"
#include "gc/space/cells.h"

/* `slot` refers to the object at offset `target`. Returns where that object is now. */
typedef size_t edge_fn(struct ramp_visitor *visitor, const void *slot, size_t target);

/* `offset` may lie in an object, which must then stay where it is. */
typedef void ambiguous_fn(struct ramp_visitor *visitor, size_t offset);

enum visitor_purpose {
    VISITOR_FOLLOWS_SLOTS,
    /* Only these two take references by value: see runtime_mark.h. */
    VISITOR_MARKS_RUNTIME,
    VISITOR_OBSERVES_RUNTIME,
};

struct ramp_visitor {
    struct space *space;
    struct space_map map;
    struct value_format values;
    edge_fn *edge;
    ambiguous_fn *ambiguous;
    /* Optional. Called now and then while a trace callback yields its slots. */
    void (*midway)(struct ramp_visitor *visitor);

    /* Through the out-of-line calls: all slots, and the references into the heap among them. */
    size_t visited;
    size_t found;
    enum root_source source; /* of the roots that it is being given */
    uint8_t purpose;
    bool saw_young; /* a minor sets it for a target that stays young */
};

/* It may be made outside the world, while a pause updates the map. */
static inline struct ramp_visitor visitor_new(struct space *space, edge_fn *edge,
                                              ambiguous_fn *ambiguous)
{
    const struct space_map *map = &space->map;
    return (struct ramp_visitor){
        .space = space,
        .map = {map->start, LOAD(map->size), map->tags, map->bits, map->aged},
        .values = space->values,
        .edge = edge,
        .ambiguous = ambiguous,
    };
}

/* Some microseconds. */
#define VISITS_BETWEEN_CALLS 2048
/* Between two calls of boost_scope_poll: bytes scanned, or blocks whose bits were gone through. */
#define BYTES_A_POLL (32 * KIB)
#define BLOCKS_A_POLL 64

/* For trace callbacks, before they load each slot. */
static inline void visitor_count_slot(struct ramp_visitor *visitor)
{
    if (LIKELY(++visitor->visited % VISITS_BETWEEN_CALLS))
        return;
    boost_scope_poll();
    if (visitor->midway)
        visitor->midway(visitor);
}

/* Slots are read and written atomically because the marker reads them beside mutators. Relaxed is
 * enough: it follows only old objects, and they became old in a pause. */
ALWAYS_INLINE bool scan_reference(struct ramp_visitor *visitor, edge_fn *edge, ramp_word *slot)
{
    size_t target = LOAD(*slot) - visitor->map.start;
    if (target >= visitor->map.size)
        return false;
    size_t moved = edge(visitor, slot, target);
    if (moved != target)
        STORE(*slot, visitor->map.start + moved);
    return true;
}

ALWAYS_INLINE bool scan_value(struct ramp_visitor *visitor, edge_fn *edge, ramp_word *slot)
{
    uintptr_t word = LOAD(*slot);
    size_t target = (word & ~visitor->values.strip_mask) - visitor->map.start;
    if (target >= visitor->map.size || (word & visitor->values.tag_mask) != visitor->values.tag)
        return false;
    size_t moved = edge(visitor, slot, target);
    if (moved != target)
        STORE(*slot, word - target + moved);
    return true;
}

/* Where a word of unknown type would point if it were a plain, tagged or NaN-boxed pointer. */
static inline size_t ambiguous_offset(const struct ramp_visitor *visitor, uintptr_t word)
{
    return (word & visitor->values.address_mask) - visitor->map.start;
}

/* The words to look at, in a cell of CELL_REFERENCES or a small conservative one. */
ALWAYS_INLINE uint64_t slots_of(const struct cell_class *class, bool conservative)
{
    return conservative ? bit_range(0, class->size / WORD_SIZE) : class->shape.references;
}

/* A part of one object. `from` and `to` count bytes from its start. A trace callback can't be asked
 * for a part, so a traced object's piece is always the whole. */
struct piece {
    const struct shape *shape;
    size_t object;
    size_t from;
    size_t to;
};

extern const struct shape conservative_shape;

ALWAYS_INLINE struct piece whole_cell(const struct space *space, const struct cell_class *class,
                                      size_t object)
{
    return (struct piece){shape_of(space, class, object), object, 0,
                          cell_size_of(space, class, object)};
}

static inline struct piece whole_object(const struct space *space, size_t object)
{
    return whole_cell(space, class_of_block(space, block_at(object)), object);
}

/* Pass the two functions by name, to have them inlined. */
ALWAYS_INLINE void scan_piece(struct ramp_visitor *visitor, edge_fn *edge, ambiguous_fn *ambiguous,
                              const struct piece *piece)
{
    const struct shape *shape = piece->shape;
    ramp_word *words = (ramp_word *)space_address(&visitor->map, piece->object);
    size_t from = piece->from / WORD_SIZE;
    const size_t to = piece->to / WORD_SIZE;
    if (shape->kind == CELL_TRACED) {
        shape->trace(words, piece->to, visitor, shape->data);
        return;
    }
    if (shape->kind == CELL_CONSERVATIVE) {
        for (size_t word = from; word < to; word++) {
            size_t offset = ambiguous_offset(visitor, LOAD(words[word]));
            if (offset < visitor->map.size)
                ambiguous(visitor, offset);
        }
        return;
    }
    uint64_t range = from < 64 ? bit_range(from, to) : 0;
    for (uint64_t left = shape->references & range; left; left &= left - 1)
        scan_reference(visitor, edge, words + lowest_bit(left));
    if (shape->kind != CELL_SLOTS)
        return;
    for (uint64_t left = shape->values & range; left; left &= left - 1)
        scan_value(visitor, edge, words + lowest_bit(left));
    from = max_size(from, shape->tail);
    if (shape->tail_of_values)
        for (size_t word = from; word < to; word++)
            scan_value(visitor, edge, words + word);
    else
        for (size_t word = from; word < to; word++)
            scan_reference(visitor, edge, words + word);
}

/* The same, for visitors that are not worth a copy of the code. */
void scan_piece_slowly(struct ramp_visitor *visitor, const struct piece *piece);
void scan_object_slowly(struct ramp_visitor *visitor, size_t object);

/* Every word of a stack that is in use, as a conservative root. Returns the bytes scanned. */
struct stack;
size_t scan_stack(struct ramp_visitor *visitor, const struct stack *stack,
                  const struct ramp_frame *frames);

#endif
