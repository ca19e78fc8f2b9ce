#include "gc/dirty/pages.h"

#include "gc/heap.h"
#include "gc/heap/bitmap.h"
#include "gc/heap/cells.h"

#include <errno.h>
#include <string.h>

/* Walking this many protected blocks again costs the kernel about as much as another call. */
#define LONGEST_BRIDGED_GAP 16
#define STREAK_THAT_RESTS 2
#define LONGEST_STREAK 4

struct page_history {
    uint16_t protected_in; /* a round */
    uint8_t rest;          /* rounds for which it stays unprotected */
    uint8_t streak;        /* times in a row that it was written straight after being protected */
    bool young;
};

/* With the space's lock. While descriptors or memory are short, everything counts as written. */
static void open_tracker(struct ramp_heap *heap)
{
    const struct space *space = &heap->space;
    int error =
        -tracker_open(&heap->pages.tracker, space->map.start, space_extent(space) * BLOCK_SIZE);
    if (!error || error == EMFILE || error == ENFILE || error == ENOMEM)
        return;
    STORE(heap->pages.refusal, error);
    STORE(heap->pages.tracking, heap->options.barriers ? RAMP_TRACKING_BARRIER : RAMP_TRACKING_OFF);
}

int pages_create(struct ramp_heap *heap)
{
    struct pages *pages = &heap->pages;
    pages->tracking = heap->options.tracking;
    if (pages->tracking != RAMP_TRACKING_KERNEL && heap->options.barriers)
        return 0;
    pages->open = space_add_table(&heap->space, 1);
    pages->history = space_add_table(&heap->space, 8 * sizeof *pages->history);
    if (!pages->open || !pages->history)
        return -ENOMEM;
    if (pages->tracking != RAMP_TRACKING_KERNEL)
        return 0;
    /* Only to learn the answer. Nothing is old before the first pause, which opens it for good. */
    open_tracker(heap);
    tracker_close(&pages->tracker);
    heap->space.commitment.tracker = &pages->tracker;
    return 0;
}

void pages_destroy(struct ramp_heap *heap)
{
    tracker_close(&heap->pages.tracker);
}

void pages_forked(struct pages *pages)
{
    tracker_close(&pages->tracker);
}

void pages_note_write(struct pages *pages, block_index block)
{
    if (pages->tracker.open)
        pages->open[block / 64] |= (uint64_t)1 << block % 64;
}

static bool holds_old_references(const struct ramp_heap *heap, block_index block)
{
    block_index head;
    return tag_of(&heap->space.map, block) && cards_class(heap, block, &head)->kind != CELL_LEAF &&
           heap->space.blocks[head].old_cells;
}

static void dirty_range(void *context, uintptr_t from, uintptr_t to)
{
    struct ramp_heap *heap = context;
    struct space *space = &heap->space;
    from -= space->map.start;
    to -= space->map.start;
    bitmap_fill(heap->pages.open, block_at(from), blocks_for(to), true);
    for (block_index block = block_at(from); block_offset(block) < to; block++) {
        if (tag_of(&space->map, block) & TAG_YOUNG)
            heap->pages.history[block].young = true;
        if (!holds_old_references(heap, block))
            continue;
        size_t first = max_size(from, block_offset(block)) / CARD_SIZE;
        size_t end = min_size(to, block_offset(block + 1)) / CARD_SIZE;
        memset(space->cards + first, 1, end - first);
        space->summaries[block] = 1;
    }
}

static bool scan_committed(struct ramp_heap *heap, size_t blocks)
{
    const struct space *space = &heap->space;
    for (size_t first = 0, end; commit_next_run(space, &first, &end, blocks); first = end)
        if (tracker_scan(&heap->pages.tracker, space->map.start + first * BLOCK_SIZE,
                         space->map.start + end * BLOCK_SIZE, dirty_range, heap) != 0)
            return false;
    return true;
}

/* When the kernel gives no answer, everything counts as written. The old tracker has to go
 * first, since a range can be registered with only one. */
void pages_harvest(struct ramp_heap *heap)
{
    struct pages *pages = &heap->pages;
    struct space *space = &heap->space;
    uintptr_t start = space->map.start;
    uintptr_t end = start + round_up(block_offset(space->frontier), space->page_size);
    if (pages->tracking == RAMP_TRACKING_KERNEL) {
        /* Chunks are committed and decommitted outside the world too. */
        lock_acquire(&space->lock);
        if (!pages->tracker.open || !scan_committed(heap, block_at(end - start))) {
            tracker_close(&pages->tracker);
            open_tracker(heap);
            dirty_range(heap, start, end);
        }
        lock_release(&space->lock);
    } else if (pages->tracking == RAMP_TRACKING_OFF && pages->open && cards_are_rescanned(heap)) {
        /* Even with dirty=off, mutators run while a compaction looks for slots. */
        dirty_range(heap, start, end);
    }
}

/* A block that was just allocated into, and has room, is the next to be allocated into. */
static bool pays_to_protect(struct ramp_heap *heap, block_index block)
{
    struct page_history *history = &heap->pages.history[block];
    bool was_young = history->young;
    history->young = false;
    if (!holds_old_references(heap, block))
        return false;
    if (was_young) {
        history->rest = history->streak = 0;
        if (cells_worth_reusing(class_of_block(heap, block), heap->space.blocks[block].old_cells))
            return false;
    } else if (history->rest) {
        history->rest--;
    } else {
        bool again = (uint16_t)(history->protected_in + 1) == heap->pages.round;
        history->streak = again ? (uint8_t)min_size(history->streak + 1U, LONGEST_STREAK) : 0;
        history->rest = (uint8_t)(history->streak >= STREAK_THAT_RESTS ? 1 << history->streak : 0);
    }
    history->protected_in = heap->pages.round;
    return !history->rest;
}

static void set_protection(const struct ramp_heap *heap, size_t from, size_t to, bool protect)
{
    size_t page = heap->space.page_size;
    uintptr_t start = heap->space.map.start;
    if (from < to)
        tracker_protect(&heap->pages.tracker, start + from * BLOCK_SIZE / page * page,
                        start + round_up(to * BLOCK_SIZE, page), protect);
}

void pages_protect(struct ramp_heap *heap)
{
    struct pages *pages = &heap->pages;
    if (!pages->tracker.open)
        return;
    pages->round++;
    size_t end = heap->space.frontier;
    size_t from = 0;
    size_t to = 0;
    for (size_t block = 0; (block = bitmap_find(pages->open, block, end, true)) < end; block++) {
        bool pays = pays_to_protect(heap, (block_index)block);
        if (!pays || block - to > LONGEST_BRIDGED_GAP) {
            set_protection(heap, from, to, true);
            from = to;
        }
        if (pays) {
            from = from < to ? from : block;
            to = block + 1;
        }
    }
    set_protection(heap, from, to, true);
    bitmap_fill(pages->open, 0, end, false);
}

void pages_unprotect(const struct ramp_heap *heap, block_index from, block_index to)
{
    if (heap->pages.tracker.open)
        set_protection(heap, from, to, false);
}
