#include "gc/phases/young.h"

#include "gc/heap/alloc.h"
#include "gc/heap/cells.h"
#include "gc/heap/hash.h"
#include "gc/heap/scan.h"
#include "gc/observe/verify.h"
#include "gc/phases/scavenge.h"

static size_t young_bytes_in(const struct ramp_heap *heap, block_index block)
{
    const struct block *descriptor = &heap->space.blocks[block];
    const struct cell_class *class = class_of_block(heap, block);
    if (!class->size)
        return descriptor->large_size;
    if (!descriptor->old_cells)
        return descriptor->top;
    return descriptor->top -
           cells_count_old(&heap->space.map, block, descriptor->top) * class->size;
}

static void close_nursery(struct ramp_heap *heap, struct young_outcome *outcome)
{
    struct space *space = &heap->space;
    for (struct ramp_mutator *each = heap->world.mutators; each; each = each->next)
        each->credit = each->dirtied_cards = 0;
    for (block_index block = space->young; block; block = space->blocks[block].next) {
        const struct cell_class *class = class_of_block(heap, block);
        alloc_close_block(space, block);
        size_t bytes = young_bytes_in(heap, block);
        outcome->young_bytes += bytes;
        if (class->size) {
            outcome->small_bytes += bytes;
            space->blocks[block].young_bytes = bytes;
        }
        if (promotes_in_place(heap, class) || hash_holds_in_place(space, space->map.tags[block]))
            STORE(space->map.tags[block], space->map.tags[block] | TAG_STAY);
    }
}

/* Dead objects come along. Their references stay valid because nothing young is freed. */
static void promote_untraced(struct ramp_heap *heap)
{
    struct space *space = &heap->space;
    uint64_t mask;
    while (cards_take(heap, FOR_MINOR, &mask))
        continue;
    for (block_index block = space->young; block; block = space->blocks[block].next) {
        const struct cell_class *class = class_of_block(heap, block);
        if (class->size)
            cells_make_old(&space->map, block, class, 0, space->blocks[block].top,
                           heap->marker.active);
        else
            *bits_at(&space->map, block_offset(block)) = (struct bits){1, heap->marker.active};
        size_t size = class->size ? space->blocks[block].top : space->blocks[block].large_size;
        if (heap->marker.active)
            cards_make_grey(heap, block_offset(block), block_offset(block) + size);
    }
}

static void make_block_old(struct space *space, block_index block, size_t old_cells)
{
    space->blocks[block].old_cells = (uint16_t)old_cells;
    STORE(space->map.tags[block], space->map.tags[block] & ~(uint32_t)(TAG_YOUNG | TAG_STAY));
}

static size_t settle_large(struct ramp_heap *heap, block_index block)
{
    size_t size = heap->space.blocks[block].large_size;
    if (!has_start(&heap->space.map, block_offset(block))) {
        space_free_blocks(&heap->space, block, blocks_for(size));
        return 0;
    }
    make_block_old(&heap->space, block, 1);
    return size;
}

/* Whether copying pays is judged a class at a time, by the blocks that had any survivor. Under
 * stress and poison, whatever can move does. */
static void survey(const struct ramp_heap *heap, struct cell_class *class, size_t room,
                   size_t surviving)
{
    if (!surviving || heap->options.stress || heap->options.poison)
        return;
    class->surveyed_bytes += room;
    class->surviving_bytes += surviving;
    if (class->surveyed_bytes < 16 * BLOCK_SIZE)
        return;
    class->dense = class->surviving_bytes >= class->surveyed_bytes / 4 * 3;
    class->surveyed_bytes = class->surviving_bytes = 0;
}

/* Returns the bytes that became old where they were. `survived` gets the copied ones too. */
static size_t settle_cells(struct ramp_heap *heap, block_index block, size_t *survived)
{
    struct space *space = &heap->space;
    struct cell_class *class = class_of_block(heap, block);
    struct bits *bits = bits_at(&space->map, block_offset(block));
    size_t old_cells = 0;
    size_t copied = 0;
    for (size_t word = 0; word < BIT_WORDS_PER_BLOCK; word++) {
        if (!(bits[word].starts | bits[word].marks))
            continue;
        old_cells += count_bits(bits[word].starts);
        copied += count_bits(bits[word].marks & ~bits[word].starts);
        bits[word].marks &= bits[word].starts;
    }
    size_t was_old = space->blocks[block].old_cells;
    *survived = (old_cells - was_old + copied) * class->size;
    survey(heap, class, cells_room(class, was_old), *survived);
    poison_dead_cells(heap, block);
    if (old_cells) {
        make_block_old(space, block, old_cells);
        cells_offer_block(space, class, block);
    } else if (heap->options.poison) {
        quarantine_add(heap, block);
    } else {
        space_spare_block(space, block);
    }
    return (old_cells - was_old) * class->size;
}

static void settle_blocks(struct ramp_heap *heap, struct young_outcome *outcome)
{
    struct space *space = &heap->space;
    int small_path = outcome->traced ? RAMP_PROMOTION_IN_PLACE : RAMP_PROMOTION_UNTRACED;
    size_t newer_bytes = 0; /* the list runs from the newest block */
    lock_acquire(&space->lock);
    for (block_index block; (block = cells_pop_block(space, &space->young));) {
        bool large = tag_of(&space->map, block) & TAG_LARGE;
        size_t survived = 0;
        size_t young = large ? 0 : space->blocks[block].young_bytes;
        size_t bytes = large ? settle_large(heap, block) : settle_cells(heap, block, &survived);
        if (newer_bytes - outcome->small_bytes / 4 < outcome->small_bytes / 2)
            outcome->middle_survivors += survived;
        newer_bytes += young;
        outcome->promoted[large ? RAMP_PROMOTION_LARGE : small_path] += bytes;
        if (bytes && heap->evacuation.recording)
            cards_make_grey(heap, block_offset(block),
                            block_offset(block) + (large ? bytes : space->blocks[block].top));
    }
    lock_release(&space->lock);
}

static void record(struct ramp_heap *heap, struct cycle *cycle, struct young_outcome *outcome)
{
    size_t kept = 0;
    for (int path = 0; path < PROMOTION_PATHS; path++)
        kept += outcome->promoted[path];
    cycle->young_bytes += outcome->young_bytes;
    cycle->traced_bytes += outcome->traced ? outcome->young_bytes : 0;
    cycle->young_freed_bytes += outcome->young_bytes - kept;

    if (heap->evacuation.recording) {
        evacuation_keep_watched(heap, &heap->externals.watches.young);
        evacuation_keep_watched(heap, &heap->finalizers.watches.young);
        evacuation_keep_watched(heap, &heap->peers.watches.young);
    }
    lock_acquire(&heap->lock);
    outcome->promoted[RAMP_PROMOTION_EXTERNAL] = externals_promote(heap);
    watches_move_all(&heap->finalizers.watches.young, &heap->finalizers.watches.old);
    watches_move_all(&heap->peers.watches.young, &heap->peers.watches.old);
    pacer_note_quota(&heap->pacer, LOAD(heap->space.commitment.quota));
    pacer_note_young(&heap->pacer, outcome);
    heap->pacer.threads = heap->world.mutator_count;
    lock_release(&heap->lock);
    for (int path = 0; path < PROMOTION_PATHS; path++)
        cycle->promoted[path] += outcome->promoted[path];
}

/* Unless it is known which old objects refer to young ones, all must be kept. */
static bool must_trace(const struct ramp_heap *heap, const struct cycle *cycle)
{
    return heap_is_generational(heap) &&
           (cycle->identity.trigger != RAMP_TRIGGER_NURSERY || !pacer_skips_tracing(&heap->pacer));
}

void young_collect(struct ramp_heap *heap, struct cycle *cycle)
{
    pages_harvest(heap);
    struct young_outcome outcome = {.traced = must_trace(heap, cycle)};
    close_nursery(heap, &outcome);
    outcome.traced = outcome.traced && scavenge_prepare(heap, &outcome);
    if (heap->options.verify)
        verify_references(heap, cycle, "before the young generation was collected");
    cards_harvest(heap);
    if (outcome.traced)
        outcome.promoted[RAMP_PROMOTION_COPIED] = scavenge(heap, cycle);
    else
        promote_untraced(heap);
    settle_blocks(heap, &outcome);
    pages_protect(heap);
    record(heap, cycle, &outcome);
    if (heap->options.verify) {
        verify_references(heap, cycle, "after the young generation was collected");
        verify_accounts(heap, cycle);
    }
}
