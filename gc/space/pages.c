#include "gc/space/pages.h"

#include "gc/space/cells.h"

#include <errno.h>
#include <string.h>

/* Walking this many protected blocks again costs the kernel about as much as another call. */
#define LONGEST_BRIDGED_GAP 16
#define STREAK_THAT_RESTS 2
#define LONGEST_STREAK 5

struct page_history {
    uint16_t protected_in; /* a round */
    uint8_t rest;          /* rounds for which it stays unprotected */
    uint8_t streak;        /* times in a row that it was written straight after being protected */
    bool young;
    bool is_protected;
};

/* With the space's lock. While descriptors or memory are short, everything counts as written. */
static void open_tracker(struct space *space)
{
    int error =
        -tracker_open(&space->pages.tracker, space->map.start, space_extent(space) * BLOCK_SIZE);
    if (!error || error == EMFILE || error == ENFILE || error == ENOMEM)
        return;
    STORE(space->pages.refusal, error);
    STORE(space->pages.tracking,
          space->pages.has_barriers ? RAMP_TRACKING_BARRIER : RAMP_TRACKING_OFF);
}

bool pages_create(struct space *space, const struct options *options)
{
    struct pages *pages = &space->pages;
    pages->tracking = options->tracking;
    pages->has_barriers = options->barriers;
    if (pages->tracking != RAMP_TRACKING_KERNEL && pages->has_barriers)
        return true;
    pages->open = space_add_table(space, 1);
    pages->history = space_add_table(space, 8 * sizeof *pages->history);
    if (!pages->open || !pages->history)
        return false;
    if (pages->tracking != RAMP_TRACKING_KERNEL)
        return true;
    /* Only to learn the answer. Nothing is old before the first pause, which opens it for good. */
    open_tracker(space);
    tracker_close(&pages->tracker);
    space->commitment.tracker = &pages->tracker;
    pages->is_watching = pages->tracking == RAMP_TRACKING_KERNEL;
    classes_set_costly_holes(&space->classes, pages->is_watching);
    return true;
}

void pages_destroy(struct pages *pages)
{
    tracker_close(&pages->tracker);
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

static bool holds_old_references(const struct space *space, block_index block)
{
    block_index head = head_of(space, block);
    return tag_of(&space->map, block) && class_of_block(space, head)->shape.kind != CELL_LEAF &&
           space->blocks[head].old_cells;
}

struct harvest {
    struct space *space;
    size_t faulted_bytes;
};

static void dirty_range(void *context, uintptr_t from, uintptr_t to)
{
    struct harvest *harvest = context;
    struct space *space = harvest->space;
    from -= space->map.start;
    to -= space->map.start;
    bitmap_fill(space->pages.open, block_at(from), blocks_for(to), true);
    for (block_index block = block_at(from); block_offset(block) < to; block++) {
        if (tag_of(&space->map, block) & TAG_YOUNG)
            space->pages.history[block].young = true;
        if (!holds_old_references(space, block))
            continue;
        size_t first = max_size(from, block_offset(block)) / CARD_SIZE;
        size_t end = min_size(to, block_offset(block + 1)) / CARD_SIZE;
        if (space->pages.history[block].is_protected)
            harvest->faulted_bytes += (end - first) * CARD_SIZE;
        memset(space->cards + first, 1, end - first);
        space->summaries[block] = 1;
    }
}

static bool scan_committed(struct harvest *harvest, size_t blocks)
{
    struct space *space = harvest->space;
    for (size_t first = 0, end; commit_next_run(space, &first, &end, blocks); first = end)
        if (tracker_scan(&space->pages.tracker, space->map.start + first * BLOCK_SIZE,
                         space->map.start + end * BLOCK_SIZE, dirty_range, harvest) != 0)
            return false;
    return true;
}

/* When the kernel gives no answer, everything counts as written. The old tracker has to go
 * first, since a range can be registered with only one. */
size_t pages_harvest(struct space *space)
{
    struct harvest harvest = {space, 0};
    struct pages *pages = &space->pages;
    uintptr_t start = space->map.start;
    uintptr_t end = start + round_up(block_offset(space->frontier), space->page_size);
    if (pages->tracking == RAMP_TRACKING_KERNEL) {
        /* Chunks are committed and decommitted outside the world too. */
        lock_acquire(&space->lock);
        if (!pages->tracker.open || !scan_committed(&harvest, block_at(end - start))) {
            tracker_close(&pages->tracker);
            open_tracker(space);
            dirty_range(&(struct harvest){space, 0}, start, end);
        }
        lock_release(&space->lock);
    } else if (pages->tracking == RAMP_TRACKING_OFF && pages->open && space_rescans_cards(space)) {
        /* Even with dirty=off, mutators run while a compaction looks for slots. */
        dirty_range(&(struct harvest){space, 0}, start, end);
    }
    return harvest.faulted_bytes / space->page_size;
}

/* A block that was just allocated into, and has room, is the next to be allocated into. */
static bool pays_to_protect(struct space *space, block_index block)
{
    struct page_history *history = &space->pages.history[block];
    bool was_young = history->young;
    history->young = false;
    if (!holds_old_references(space, block))
        return false;
    if (was_young) {
        history->rest = history->streak = 0;
        if (cells_worth_reusing(class_of_block(space, block), space->blocks[block].old_cells))
            return false;
    } else if (history->rest) {
        history->rest--;
    } else {
        bool again = (uint16_t)(history->protected_in + 1) == space->pages.round;
        history->streak = again ? (uint8_t)min_size(history->streak + 1U, LONGEST_STREAK) : 0;
        history->rest = (uint8_t)(history->streak >= STREAK_THAT_RESTS ? 1 << history->streak : 0);
    }
    history->protected_in = space->pages.round;
    return !history->rest;
}

static void set_protection(const struct space *space, size_t from, size_t to, bool protect)
{
    size_t page = space->page_size;
    uintptr_t start = space->map.start;
    if (from < to)
        tracker_protect(&space->pages.tracker, start + from * BLOCK_SIZE / page * page,
                        start + round_up(to * BLOCK_SIZE, page), protect);
}

static void protect_open_blocks(struct space *space)
{
    struct pages *pages = &space->pages;
    if (!pages->tracker.open)
        return;
    pages->round++;
    size_t end = space->frontier;
    size_t from = 0;
    size_t to = 0;
    for (size_t block = 0; (block = bitmap_find(pages->open, block, end, true)) < end; block++) {
        bool pays = pays_to_protect(space, (block_index)block);
        pages->history[block].is_protected = pays;
        if (!pays || block - to > LONGEST_BRIDGED_GAP) {
            set_protection(space, from, to, true);
            from = to;
        }
        if (pays) {
            from = from < to ? from : block;
            to = block + 1;
        }
    }
    set_protection(space, from, to, true);
    bitmap_fill(pages->open, 0, end, false);
}

static void unprotect_all(struct space *space)
{
    for (size_t first = 0, end; commit_next_run(space, &first, &end, space->frontier); first = end)
        set_protection(space, first, end, false);
}

/* No harvest has shown that the descriptors are still ours. */
void pages_set_watching(struct space *space, bool watching)
{
    struct pages *pages = &space->pages;
    watching = watching && pages->tracking == RAMP_TRACKING_KERNEL;
    if (watching == pages->is_watching)
        return;
    pages->is_watching = watching;
    lock_acquire(&space->lock);
    classes_set_costly_holes(&space->classes, watching);
    if (!tracker_is_intact(&pages->tracker))
        tracker_close(&pages->tracker);
    if (watching && !pages->tracker.open)
        open_tracker(space);
    if (!watching && pages->tracker.open)
        unprotect_all(space);
    lock_release(&space->lock);
    if (!watching)
        return;
    memset(pages->history, 0, space->frontier * sizeof *pages->history);
    bitmap_fill(pages->open, 0, space->frontier, true);
    protect_open_blocks(space);
}

void pages_protect(struct space *space, bool watching)
{
    if (watching && space->pages.is_watching)
        protect_open_blocks(space);
    pages_set_watching(space, watching);
}

void pages_unprotect(const struct space *space, block_index from, block_index to)
{
    if (!space->pages.tracker.open || !space->pages.is_watching)
        return;
    set_protection(space, from, to, false);
    for (block_index block = from; block < to; block++)
        space->pages.history[block].is_protected = false;
}
