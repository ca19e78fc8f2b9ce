/* The sets of objects that a host has every pause visit: those it holds, those whose stores nothing
 * tracks, and those that its program named for this pause. */
#include "gc/collect/collector.h"
#include "gc/trace/card_walk.h"

#include <string.h>

bool hosting_create_tables(struct hosting *hosting, struct space *space)
{
    hosting->untracked_blocks = space_add_table(space, 1);
    return hosting->untracked_blocks && granule_set_create(&hosting->held, space) &&
           granule_set_create(&hosting->recorded, space);
}

static struct hosting *hosting_of(struct ramp_heap *heap)
{
    return &collector_of(heap)->hosting;
}

static size_t offset_in(struct ramp_heap *heap, const void *base)
{
    return (uintptr_t)base - collector_of(heap)->space->map.start;
}

static size_t next_block(const uint64_t *blocks, const struct space *space, size_t block)
{
    return bitmap_find(blocks, block, space->frontier, true);
}

static void visit_granules(struct ramp_visitor *visitor, size_t word, uint64_t granules)
{
    for (; granules; granules &= granules - 1)
        visitor->ambiguous(visitor, (word * 64 + lowest_bit(granules)) * GRANULE);
}

/* Every cell of a host's is whole granules, so any byte of one stands for the same object. */
static void record(struct ramp_visitor *visitor, size_t offset)
{
    granule_set_add(&CONTAINER_OF(visitor, struct hosting, recorder)->recorded, offset);
}

struct ramp_visitor *host_start_recording(struct ramp_heap *heap)
{
    hosting_of(heap)->recorder = visitor_new(collector_of(heap)->space, NULL, record);
    return &hosting_of(heap)->recorder;
}

void host_visit_recorded(struct ramp_heap *heap, struct ramp_visitor *visitor)
{
    const struct granule_set *recorded = &hosting_of(heap)->recorded;
    const struct space *space = visitor->space;
    visitor->found += hosting_of(heap)->recorder.found;
    for (size_t block = 0; (block = next_block(recorded->blocks, space, block)) < space->frontier;
         block++)
        for (size_t word = block * BIT_WORDS_PER_BLOCK; word < (block + 1) * BIT_WORDS_PER_BLOCK;
             word++)
            visit_granules(visitor, word, recorded->granules[word]);
}

void hosting_forget_recorded(struct hosting *hosting, const struct space *space)
{
    const struct granule_set *recorded = &hosting->recorded;
    for (size_t block = 0; (block = next_block(recorded->blocks, space, block)) < space->frontier;
         block++) {
        memset(granule_set_words(recorded, block), 0, GRANULES_PER_BLOCK / 8);
        bitmap_fill(recorded->blocks, block, block + 1, false);
    }
}

bool host_holds(struct ramp_heap *heap, const void *base)
{
    size_t object = offset_in(heap, base);
    return LOAD(hosting_of(heap)->held.granules[object / GRANULE / 64]) & bit_at(object);
}

bool host_hold(struct ramp_heap *heap, const void *base)
{
    if (host_holds(heap, base))
        return false;
    granule_set_add(&hosting_of(heap)->held, offset_in(heap, base));
    return true;
}

bool host_release(struct ramp_heap *heap, const void *base)
{
    size_t object = offset_in(heap, base);
    if (!host_holds(heap, base))
        return false;
    __atomic_fetch_and(&hosting_of(heap)->held.granules[object / GRANULE / 64], ~bit_at(object),
                       __ATOMIC_RELAXED);
    return true;
}

/* What an old one refers to is found by its page, and a marked one needs no second visit. Returns
 * whether the block has any. */
static bool visit_held_in(const struct granule_set *held, struct ramp_visitor *visitor,
                          enum root_scope scope, size_t block)
{
    if (scope == ROOTS_YOUNG && !(tag_of(&visitor->map, (block_index)block) & TAG_YOUNG))
        return true;
    uint64_t any = 0;
    for (size_t word = block * BIT_WORDS_PER_BLOCK; word < (block + 1) * BIT_WORDS_PER_BLOCK;
         word++) {
        any |= held->granules[word];
        const struct bits *bits = &visitor->map.bits[word];
        uint64_t left = held->granules[word] & ~(scope == ROOTS_YOUNG ? bits->starts : bits->marks);
        visitor->found += count_bits(left);
        visit_granules(visitor, word, left);
    }
    return any;
}

void host_visit_held(struct ramp_heap *heap, struct ramp_visitor *visitor, enum root_scope scope)
{
    const struct granule_set *held = &hosting_of(heap)->held;
    const struct space *space = visitor->space;
    for (size_t block = 0; (block = next_block(held->blocks, space, block)) < space->frontier;
         block++)
        if (!visit_held_in(held, visitor, scope, block))
            bitmap_fill(held->blocks, block, block + 1, false);
}

void host_note_untracked(struct ramp_heap *heap, const void *base)
{
    bool *only_majors_judge = &collector_of(heap)->refs->keyed.only_majors_judge;
    if (!LOAD(*only_majors_judge))
        STORE(*only_majors_judge, true);
    bitmap_set_atomically(hosting_of(heap)->untracked_blocks, block_at(offset_in(heap, base)));
}

static void trace_again(struct ramp_visitor *visitor, const struct piece *piece)
{
    if (!piece->shape->outside_slots)
        return;
    visitor->visited += min_size(piece->to, LARGEST_CELL) / WORD_SIZE;
    scan_piece_slowly(visitor, piece);
}

/* The others are traced when they are reached. */
size_t host_visit_untracked(struct ramp_heap *heap, struct ramp_visitor *visitor,
                            enum root_scope scope)
{
    uint64_t *blocks = hosting_of(heap)->untracked_blocks;
    const struct space *space = visitor->space;
    size_t visited = visitor->visited;
    for (size_t block = 0; (block = next_block(blocks, space, block)) < space->frontier; block++) {
        const struct shape *shape = &class_of_block(space, (block_index)block)->shape;
        if (shape->outside_slots || shape->kind == CELL_MIXED)
            cards_walk(visitor, (block_index)block, UINT64_MAX,
                       scope == ROOTS_YOUNG ? CARD_LIVE : CARD_MARKED, trace_again);
        else
            bitmap_fill(blocks, block, block + 1, false);
    }
    return (visitor->visited - visited) * WORD_SIZE;
}
