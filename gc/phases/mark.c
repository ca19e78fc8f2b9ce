#include "gc/phases/mark.h"

#include "gc/heap/cells.h"
#include "gc/phases/marking.h"

#include <errno.h>
#include <string.h>

#define LARGEST_TAKE 64
#define STACK_ENTRIES ((size_t)32 << 10)

int marker_create(struct ramp_heap *heap)
{
    struct marker *marker = &heap->marker;
    lock_init(&marker->lock);
    marker->stack = memory_map(STACK_ENTRIES * sizeof(work_entry));
    return marker->stack && granule_set_create(&marker->overflow, &heap->space) ? 0 : -ENOMEM;
}

void marker_destroy(struct ramp_heap *heap)
{
    memory_unmap(heap->marker.stack, STACK_ENTRIES * sizeof(work_entry));
    heap->marker.stack = NULL;
}

void marker_trim(struct ramp_heap *heap)
{
    struct marker *marker = &heap->marker;
    size_t blocks = heap->major.blocks_at_remark;
    size_t awaiting_size = blocks * CARDS_PER_BLOCK * sizeof *marker->awaiting;
    if (marker->any_overflowed)
        memory_discard(marker->overflow.granules, blocks * GRANULES_PER_BLOCK / 8);
    if (marker->any_awaiting && !memory_discard(marker->awaiting, awaiting_size))
        memset(marker->awaiting, 0, awaiting_size);
    marker->any_overflowed = marker->any_awaiting = false;
}

void marker_share(struct marker *marker, const work_entry *entries, size_t count)
{
    size_t stacked = min_size(count, STACK_ENTRIES - marker->depth);
    memcpy(marker->stack + marker->depth, entries, stacked * sizeof *entries);
    marker->depth += stacked;
    for (size_t index = stacked; index < count; index++) {
        size_t offset = work_offset(entries[index]);
        size_t block = block_at(offset);
        marker->overflowed_blocks += !bitmap_count(marker->overflow.blocks, block, block + 1);
        granule_set_add(&marker->overflow, offset);
        marker->any_overflowed = true;
    }
}

/* An entry for a large object may point into it, at a granule. */
static void stack_overflowed_block(struct ramp_heap *heap, block_index block)
{
    struct marker *marker = &heap->marker;
    block_index head;
    const struct cell_class *class = cards_class(heap, block, &head);
    uint64_t *words = granule_set_words(&marker->overflow, block);
    for (size_t word = 0; word < BIT_WORDS_PER_BLOCK; word++) {
        for (; words[word]; words[word] &= words[word] - 1) {
            size_t granule = word * 64 + lowest_bit(words[word]);
            size_t within = class->size ? cell_in_granule(class, granule) : granule * GRANULE;
            marker->stack[marker->depth++] =
                work_entry_of(block_offset(block) + within, tag_of(&heap->space.map, head));
        }
    }
    bitmap_fill(marker->overflow.blocks, block, block + 1, false);
    marker->overflowed_blocks--;
}

/* Goes round the heap, so that a search never starts over. */
static void refill_stack(struct ramp_heap *heap)
{
    struct marker *marker = &heap->marker;
    size_t end = block_at(heap->space.map.size);
    while (marker->overflowed_blocks && marker->depth < 2 * LARGEST_TAKE) {
        size_t block = bitmap_find(marker->overflow.blocks, marker->overflow_cursor, end, true);
        marker->overflow_cursor = block < end ? block : 0;
        if (block < end)
            stack_overflowed_block(heap, (block_index)block);
    }
}

static void begin(struct marking *marking, struct ramp_heap *heap, bool in_pause)
{
    marking_init(marking, heap, in_pause);
    lock_acquire(&heap->marker.lock);
    heap->marker.busy++;
    lock_release(&heap->marker.lock);
}

static void end(struct marking *marking)
{
    struct marker *marker = &marking->visitor.heap->marker;
    marking_flush(marking);
    lock_acquire(&marker->lock);
    marker_share(marker, marking->entries, (size_t)(marking->top - marking->entries));
    marker->marked_bytes += marking->marked_bytes;
    marker->busy--;
    lock_release(&marker->lock);
}

/* Takes at most half of the shared stack, to leave other threads some, or else one block's cards.
 */
static bool find_work(struct marking *marking, enum mark_scope scope)
{
    struct ramp_heap *heap = marking->visitor.heap;
    struct marker *marker = &heap->marker;
    uint64_t mask = 0;
    block_index block = 0;
    lock_acquire(&marker->lock);
    if (UNLIKELY(marker->overflowed_blocks))
        refill_stack(heap);
    size_t count = min_size((marker->depth + 1) / 2, LARGEST_TAKE);
    marker->depth -= count;
    memcpy(marking->entries, marker->stack + marker->depth, count * sizeof(work_entry));
    marking->top = marking->entries + count;
    if (!count && scope >= MARK_DIRTY_CARDS)
        block = cards_take(heap, FOR_MARKER, &mask);
    if (!count && !block && scope == MARK_IN_PAUSE)
        block = cards_take(heap, FOR_REMARK, &mask);
    lock_release(&marker->lock);
    if (block)
        marking_scan_cards(marking, block, mask);
    return count || block;
}

size_t mark_step(struct ramp_heap *heap, enum mark_scope scope, size_t budget)
{
    static const uint32_t never;
    const uint32_t *stop = scope == MARK_IN_PAUSE ? &never : &heap->world.stopping;
    struct marking marking;
    begin(&marking, heap, scope == MARK_IN_PAUSE);
    while (marking.work < budget && !LOAD(*stop) && find_work(&marking, scope))
        marking_drain(&marking, budget, stop);
    end(&marking);
    return marking.work;
}

bool mark_is_drained(struct ramp_heap *heap, enum mark_scope scope)
{
    lock_acquire(&heap->marker.lock);
    bool drained = !heap->marker.depth && !heap->marker.overflowed_blocks &&
                   (scope == MARK_STACK || !heap->marker.busy) &&
                   (scope < MARK_DIRTY_CARDS || !heap->cards.first[FOR_MARKER]) &&
                   (scope < MARK_IN_PAUSE || !heap->cards.first[FOR_REMARK]);
    lock_release(&heap->marker.lock);
    return drained;
}

void mark_roots(struct ramp_heap *heap, size_t *counts)
{
    struct marking marking;
    begin(&marking, heap, true);
    roots_visit(&marking.visitor, ROOTS_ALL, counts);
    end(&marking);
}

void mark_objects(struct ramp_heap *heap, const uintptr_t *objects, size_t count)
{
    struct marking marking;
    begin(&marking, heap, false);
    for (size_t index = 0; index < count; index++)
        marking.visitor.edge(&marking.visitor, NULL, objects[index] - heap->space.map.start);
    end(&marking);
}
