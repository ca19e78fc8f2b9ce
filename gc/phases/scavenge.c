#include "gc/phases/scavenge.h"

#include "gc/dirty/card_walk.h"
#include "gc/phases/scavenger.h"

#define LONGEST_LEAP (6 * MIB)

/* mmap waits for the bridge thread's prefaulting, so beside it the stack grows in few steps. */
static size_t leap(const struct ramp_heap *heap)
{
    if (!bridge_is_running(heap->bridge))
        return 0;
    return min_size(8 * heap->scavenge_stack_size,
                    min_size(LONGEST_LEAP, heap->pacer.soft_limit / 16));
}

static bool replace_stack(struct ramp_heap *heap, size_t size)
{
    work_entry *stack = memory_map(size);
    if (!stack)
        return false;
    scavenge_trim(heap);
    heap->scavenge_stack = stack;
    heap->scavenge_stack_size = size;
    return true;
}

/* The pacer admits one nursery and a little more, but while a host holds the heap the young
 * generation grows without bound. */
bool scavenge_prepare(struct ramp_heap *heap, const struct young_outcome *young)
{
    if (young->small_bytes > max_size(heap->options.nursery, LARGEST_CHOSEN_NURSERY) + MIB)
        return false;
    size_t objects =
        young->small_bytes / GRANULE + (young->young_bytes - young->small_bytes) / LARGEST_CELL;
    size_t size = (GRANULES_PER_BLOCK + objects) * sizeof(work_entry);
    if (size <= heap->scavenge_stack_size)
        return true;
    size += size / 4;
    size_t ample = leap(heap);
    return (ample > size && replace_stack(heap, ample)) || replace_stack(heap, size);
}

void scavenge_trim(struct ramp_heap *heap)
{
    memory_unmap(heap->scavenge_stack, heap->scavenge_stack_size);
    heap->scavenge_stack = NULL;
    heap->scavenge_stack_size = 0;
}

ALWAYS_INLINE size_t forward_edge(struct ramp_visitor *visitor, const void *slot, size_t target)
{
    (void)slot;
    struct scavenger *scavenger = (struct scavenger *)visitor;
    return forward(scavenger, &visitor->map, &scavenger->top, target);
}

static size_t visit_edge(struct ramp_visitor *visitor, const void *slot, size_t target)
{
    return forward_edge(visitor, slot, target);
}

static void pin(struct ramp_visitor *visitor, size_t offset)
{
    struct scavenger *scavenger = (struct scavenger *)visitor;
    pin_around(scavenger, &visitor->map, &scavenger->top, offset, false);
}

ALWAYS_INLINE void scan(struct ramp_visitor *visitor, const struct piece *piece)
{
    struct scavenger *scavenger = (struct scavenger *)visitor;
    if (piece->class->kind == CELL_CONSERVATIVE) {
        const struct space_map map = visitor->map;
        work_entry *top = scavenger->top;
        pin_from_words(scavenger, &map, &top, piece->object + piece->from,
                       piece->object + piece->to, false);
        scavenger->top = top;
    } else if (piece->class->kind == CELL_REFERENCES) {
        ramp_word *words = (ramp_word *)space_address(&visitor->map, piece->object);
        for (uint64_t left = piece->class->references; left; left &= left - 1)
            scan_reference(visitor, forward_edge, words + lowest_bit(left));
    } else {
        scan_piece(visitor, forward_edge, *piece);
    }
}

static void hold_block(struct ramp_visitor *visitor, size_t offset)
{
    uint32_t *tag = &visitor->map.tags[block_at(offset)];
    if (*tag & TAG_YOUNG)
        STORE(*tag, *tag | TAG_STAY);
}

static void scan_for_holds(struct ramp_visitor *visitor, const struct piece *piece)
{
    scan_piece_slowly(visitor, *piece);
}

/* A conservative object may be reached after its target was copied, and its words can't be updated.
 * So first every block that such an object could point into, alive or not, is held in place. */
static void hold_conservative_targets(struct ramp_heap *heap)
{
    const struct space *space = &heap->space;
    struct ramp_visitor visitor = {heap, space->map, NULL, hold_block, 0};
    for (block_index block = space->young; block; block = space->blocks[block].next) {
        if (class_of_block(heap, block)->kind != CELL_CONSERVATIVE)
            continue;
        struct piece piece = whole_object(heap, block_offset(block));
        if (piece.class->size)
            piece.to = space->blocks[block].top;
        scan_piece_slowly(&visitor, piece);
    }
    for (block_index block = heap->cards.first[FOR_MINOR], head; block;
         block = space->blocks[block].next_dirty[FOR_MINOR])
        if (cards_class(heap, block, &head)->kind == CELL_CONSERVATIVE)
            cards_walk(&visitor, block, space->blocks[block].cards[FOR_MINOR], CARD_LIVE,
                       scan_for_holds);
}

static void scan_cards(struct scavenger *scavenger)
{
    uint64_t mask;
    for (block_index block; (block = cards_take(scavenger->visitor.heap, FOR_MINOR, &mask));) {
        scavenger->cycle->roots[ROOT_CARD] += count_bits(mask);
        cards_walk(&scavenger->visitor, block, mask, CARD_LIVE, scan);
        scavenger_drain(scavenger);
    }
}

/* Where a watched object is now, or 0 if nothing has reached it. */
static uintptr_t survivor(const struct space *space, uintptr_t address)
{
    size_t object = address - space->map.start;
    if (!cells_is_young(space, object))
        return address;
    if (!has_mark(&space->map, object))
        return 0;
    return space->map.start + *(ramp_word *)space_address(&space->map, object);
}

/* An owner that only its finalizer keeps alive counts as dead. */
static void judge_watches(struct scavenger *scavenger)
{
    struct ramp_heap *heap = scavenger->visitor.heap;
    struct watch *owners = &heap->externals.watches.young;
    for (struct watch *watch = owners->next; watch != owners; watch = watch->next)
        watch->object = survivor(&heap->space, watch->object);

    struct watch dead;
    watches_init(&dead);
    struct watch_lists *finalizable = &heap->finalizers.watches;
    for (struct watch *watch; (watch = watches_first(&finalizable->young));) {
        uintptr_t now = survivor(&heap->space, watch->object);
        watch->object = now ? now : watch->object;
        if (UNLIKELY(now && heap->evacuation.recording))
            evacuation_keep_in_place(heap, now - heap->space.map.start);
        watch_move(watch, now ? &finalizable->old : &dead);
    }
    watches_visit(&dead, &scavenger->visitor);
    scavenger_drain(scavenger);
    scavenger->cycle->finalizers_queued += finalizers_make_due(heap, &dead, SIZE_MAX);
}

size_t scavenge(struct ramp_heap *heap, struct cycle *cycle)
{
    struct scavenger scavenger = {
        .visitor = {heap, heap->space.map, visit_edge, pin, 0},
        .classes = heap->layouts.classes,
        .top = heap->scavenge_stack + GRANULES_PER_BLOCK,
        .grey = heap->marker.active ? UINT64_MAX : 0,
        .cycle = cycle,
        .copier.heap = heap,
    };
    if (heap->options.moving)
        hold_conservative_targets(heap);
    roots_visit(&scavenger.visitor, ROOTS_YOUNG, cycle->roots);
    scavenger_drain(&scavenger);
    scan_cards(&scavenger);
    judge_watches(&scavenger);
    copier_finish(&scavenger.copier);
    cycle->pinned_bytes += scavenger.pinned_bytes;
    cycle->copied_objects += scavenger.copier.objects;
    return scavenger.copier.bytes;
}
