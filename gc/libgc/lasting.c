#include "gc/libgc/lasting.h"

#include "gc/libgc/ranges.h"
#include "gc/space/cells.h"
#include "gc/space/granule_set.h"
#include "gc/trace/card_walk.h"

/* A block's bit is cleared only in a pause that finds nothing there. A thread that is stopped
 * before it has set that bit has the object on its stack. Stopping orders the rest. */
static struct granule_set held;
static uint64_t *retraced_blocks;

DEFINE_SETTING(GC_word, non_gc_bytes, 0)

bool lasting_init(void)
{
    retraced_blocks = space_add_table(the_space, 1);
    return retraced_blocks && granule_set_create(&held, the_space);
}

bool lasting_is_held(size_t object)
{
    return LOAD(held.granules[object / GRANULE / 64]) & bit_at(object);
}

void lasting_hold(size_t object)
{
    if (lasting_is_held(object))
        return;
    granule_set_add(&held, object);
    __atomic_fetch_add(&GC_non_gc_bytes, whole_object(the_space, object).to, __ATOMIC_RELAXED);
}

void lasting_release(size_t object)
{
    if (!lasting_is_held(object))
        return;
    __atomic_fetch_sub(&GC_non_gc_bytes, whole_object(the_space, object).to, __ATOMIC_RELAXED);
    __atomic_fetch_and(&held.granules[object / GRANULE / 64], ~bit_at(object), __ATOMIC_RELAXED);
}

void lasting_note_retraced(size_t object)
{
    bitmap_set_atomically(retraced_blocks, block_at(object));
}

/* `visit` says whether the block still belongs in the set. */
static void for_each_block(uint64_t *blocks, struct ramp_visitor *visitor, enum root_scope scope,
                           bool (*visit)(struct ramp_visitor *visitor, enum root_scope scope,
                                         block_index block))
{
    size_t end = the_space->frontier;
    for (size_t block = 0; (block = bitmap_find(blocks, block, end, true)) < end; block++)
        if (!visit(visitor, scope, (block_index)block))
            bitmap_fill(blocks, block, block + 1, false);
}

/* What an old one refers to is found by its page, and a marked one needs no second visit. */
static bool visit_held(struct ramp_visitor *visitor, enum root_scope scope, block_index block)
{
    if (scope == ROOTS_YOUNG && !(tag_of(&visitor->map, block) & TAG_YOUNG))
        return true;
    uint64_t any = 0;
    for (size_t word = block * BIT_WORDS_PER_BLOCK; word < (block + 1) * BIT_WORDS_PER_BLOCK;
         word++) {
        any |= held.granules[word];
        const struct bits *bits = &visitor->map.bits[word];
        uint64_t left = held.granules[word] & ~(scope == ROOTS_YOUNG ? bits->starts : bits->marks);
        visitor->found += count_bits(left);
        for (; left; left &= left - 1)
            visitor->ambiguous(visitor, (word * 64 + lowest_bit(left)) * GRANULE);
    }
    return any;
}

void lasting_visit_held(struct ramp_visitor *visitor, enum root_scope scope)
{
    for_each_block(held.blocks, visitor, scope, visit_held);
}

static void trace_again(struct ramp_visitor *visitor, const struct piece *piece)
{
    if (!piece->shape->outside_slots)
        return;
    ranges_scanned_bytes += min_size(piece->to, LARGEST_CELL);
    scan_piece_slowly(visitor, piece);
}

/* The others are traced when they are reached. */
static bool retrace(struct ramp_visitor *visitor, enum root_scope scope, block_index block)
{
    const struct shape *shape = &class_of_block(the_space, block)->shape;
    if (!shape->outside_slots && shape->kind != CELL_MIXED)
        return false;
    cards_walk(visitor, block, UINT64_MAX, scope == ROOTS_YOUNG ? CARD_LIVE : CARD_MARKED,
               trace_again);
    return true;
}

void lasting_retrace(struct ramp_visitor *visitor, enum root_scope scope)
{
    for_each_block(retraced_blocks, visitor, scope, retrace);
}
