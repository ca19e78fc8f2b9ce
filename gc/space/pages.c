#include "gc/space/pages.h"

#include "gc/space/cells.h"

#include <errno.h>
#include <string.h>

/* Walking this many blocks costs the kernel about as much as another call. */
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
    pages->guarded = space_add_table(space, 1);
    pages->history = space_add_table(space, 8 * sizeof *pages->history);
    if (!pages->open || !pages->guarded || !pages->history)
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

static void open_block(struct pages *pages, block_index block)
{
    pages->open[block / 64] |= (uint64_t)1 << block % 64;
}

void pages_note_write(struct pages *pages, block_index block)
{
    if (pages->is_watching)
        open_block(pages, block);
}

void pages_note_young(struct pages *pages, block_index first, size_t count)
{
    for (block_index block = first; pages->is_watching && block < first + count; block++) {
        open_block(pages, block);
        pages->history[block].young = count == 1;
    }
}

static bool holds_old_references(const struct space *space, block_index block)
{
    block_index head = head_of(space, block);
    return tag_of(&space->map, block) && class_of_block(space, head)->shape.kind != CELL_LEAF &&
           space->blocks[head].old_cells;
}

static bool is_guarded(const struct pages *pages, size_t block)
{
    return pages->guarded[block / 64] >> block % 64 & 1;
}

static void dirty_part(struct space *space, block_index block, size_t from, size_t to)
{
    if (!holds_old_references(space, block))
        return;
    memset(space->cards + from / CARD_SIZE, 1, (to - from) / CARD_SIZE);
    space->summaries[block] = 1;
}

static void dirty_block(struct space *space, block_index block)
{
    dirty_part(space, block, block_offset(block), block_offset(block + 1));
}

struct harvest {
    struct space *space;
    size_t written_bytes;
    size_t walked_bytes;
};

static void note_written(void *context, uintptr_t from, uintptr_t to)
{
    struct harvest *harvest = context;
    struct space *space = harvest->space;
    from -= space->map.start;
    to -= space->map.start;
    for (block_index block = block_at(from); block_offset(block) < to; block++) {
        if (!is_guarded(&space->pages, block))
            continue;
        size_t first = max_size(from, block_offset(block));
        size_t end = min_size(to, block_offset(block + 1));
        harvest->written_bytes += end - first;
        open_block(&space->pages, block);
        dirty_part(space, block, first, end);
    }
}

static uintptr_t first_page_of(const struct space *space, size_t block)
{
    return space->map.start + block * BLOCK_SIZE / space->page_size * space->page_size;
}

static uintptr_t page_after(const struct space *space, size_t end)
{
    return space->map.start + round_up(end * BLOCK_SIZE, space->page_size);
}

/* The next stretch of [*first, limit) that is guarded, but for short gaps. */
static bool next_stretch(const struct pages *pages, size_t *first, size_t *end, size_t limit)
{
    *first = *end = bitmap_find(pages->guarded, *first, limit, true);
    for (size_t next = *first; next < limit && next - *end <= LONGEST_BRIDGED_GAP;
         next = bitmap_find(pages->guarded, *end, limit, true))
        *end = bitmap_find(pages->guarded, next, limit, false);
    return *first < limit;
}

/* Also false if the descriptors are no longer ours. */
static bool scan_guarded(struct harvest *harvest)
{
    struct space *space = harvest->space;
    const struct write_tracker *tracker = &space->pages.tracker;
    for (size_t run = 0, limit; commit_next_run(space, &run, &limit, space->frontier);
         run = limit) {
        for (size_t first = run, end; next_stretch(&space->pages, &first, &end, limit);
             first = end) {
            harvest->walked_bytes += (end - first + LONGEST_BRIDGED_GAP) * BLOCK_SIZE;
            if (tracker_scan(tracker, first_page_of(space, first), page_after(space, end),
                             note_written, harvest) != 0)
                return false;
        }
    }
    return harvest->walked_bytes || tracker_is_intact(tracker);
}

static void dirty_unguarded(struct space *space)
{
    const struct pages *pages = &space->pages;
    size_t end = space->frontier;
    for (size_t block = 0; (block = bitmap_find(pages->open, block, end, true)) < end; block++)
        if (!is_guarded(pages, block))
            dirty_block(space, (block_index)block);
}

static void forget_protection(struct space *space)
{
    bitmap_fill(space->pages.guarded, 0, space->frontier, false);
    bitmap_fill(space->pages.open, 0, space->frontier, true);
}

/* When the kernel gives no answer, everything counts as written. The old tracker has to go
 * first, since a range can be registered with only one. */
struct tracking_cost pages_harvest(struct space *space)
{
    struct pages *pages = &space->pages;
    struct harvest harvest = {.space = space};
    if (pages->is_watching) {
        /* Chunks are committed and decommitted outside the world too. */
        lock_acquire(&space->lock);
        if (!pages->tracker.open || !scan_guarded(&harvest)) {
            tracker_close(&pages->tracker);
            open_tracker(space);
            forget_protection(space);
        }
        lock_release(&space->lock);
        dirty_unguarded(space);
    } else if (pages->tracking != RAMP_TRACKING_BARRIER && pages->open) {
        for (block_index block = 1; block < space->frontier; block++)
            dirty_block(space, block);
    }
    return (struct tracking_cost){harvest.written_bytes / space->page_size,
                                  harvest.walked_bytes / space->page_size};
}

/* A block that was just allocated into, and has room, is the next to be allocated into. */
static bool pays_to_protect(struct space *space, block_index block)
{
    struct page_history *history = &space->pages.history[block];
    bool was_young = history->young;
    history->young = false;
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
    if (from < to)
        tracker_protect(&space->pages.tracker, first_page_of(space, from), page_after(space, to),
                        protect);
}

static void protect_open_blocks(struct space *space)
{
    struct pages *pages = &space->pages;
    pages->round++;
    size_t end = space->frontier;
    size_t from = 0;
    size_t to = 0;
    for (size_t block = 0; (block = bitmap_find(pages->open, block, end, true)) < end; block++) {
        bool matters = holds_old_references(space, (block_index)block);
        bool pays = matters && pages->tracker.open && pays_to_protect(space, (block_index)block);
        bitmap_fill(pages->open, block, block + 1, matters && !pays);
        bitmap_fill(pages->guarded, block, block + 1, pays);
        if (!pays)
            continue;
        if (block - to > LONGEST_BRIDGED_GAP ||
            bitmap_find(pages->guarded, to, block, false) < block) {
            set_protection(space, from, to, true);
            from = to;
        }
        from = from < to ? from : block;
        to = block + 1;
    }
    set_protection(space, from, to, true);
}

/* With the space's lock. Blocks that have rested may still have protected pages too. */
static void unprotect_all(struct space *space)
{
    struct pages *pages = &space->pages;
    for (size_t word = 0; word * 64 < space->frontier; word++)
        pages->guarded[word] |= pages->open[word];
    for (size_t run = 0, limit; commit_next_run(space, &run, &limit, space->frontier); run = limit)
        for (size_t first = run, end; next_stretch(pages, &first, &end, limit); first = end)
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
    forget_protection(space);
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
    const struct pages *pages = &space->pages;
    if (!pages->tracker.open || !pages->is_watching || from >= to ||
        !(bitmap_count(pages->guarded, from, to) + bitmap_count(pages->open, from, to)))
        return;
    set_protection(space, from, to, false);
    bitmap_fill(pages->guarded, from, to, false);
}
