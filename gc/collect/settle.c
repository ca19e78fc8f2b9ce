/* The young blocks and spans, before and after a minor traces them. */
#include "bridge/scope.h"
#include "gc/collect/young.h"
#include "gc/mutator/runs.h"
#include "gc/space/spans.h"

/* Returns the atomic instructions that they took. */
static size_t take_back_cursors(struct record_cursors *cursors)
{
    size_t atomics = cursors->shared_atomics;
    records_drop_cursors(cursors);
    cursors->written_groups = cursors->shared_atomics = 0;
    return atomics;
}

static void take_back_from_threads(struct collector *collector, struct young_outcome *outcome)
{
    size_t atomics = take_back_cursors(&collector->refs->keyed.cursors);
    for (struct ramp_mutator *each = collector->world->mutators; each; each = each->next) {
        outcome->threads += each->young != 0;
        runs_give_back(each);
        atomics += take_back_cursors(&each->cursors);
        each->credit = each->dirtied_cards = each->spared_stores = 0;
        each->recent_bytes /= 2;
    }
    /* No more than that many allocate at once. */
    outcome->threads = (unsigned)min_size(outcome->threads, collector->world->cores);
    __atomic_fetch_add(&collector->marker->atomics, atomics, __ATOMIC_RELAXED);
}

/* Copying such survivors would free little, and take new pages. */
static bool is_dense(size_t surviving, size_t room)
{
    return surviving >= room / 4 * 3;
}

void young_close(struct collector *collector, struct young_outcome *outcome)
{
    struct space *space = collector->space;
    take_back_from_threads(collector, outcome);
    cells_recall_young_blocks(space);
    for (block_index block = space->young; block; block = space->blocks[block].next) {
        uint32_t tag = tag_of(&space->map, block);
        const struct cell_class *class = class_of_block(space, block);
        outcome->small_bytes += cells_fresh_bytes(space, block);
        size_t aged = (size_t)space->blocks[block].aged_cells * class->size;
        outcome->aged_bytes += aged;
        if (promotes_in_place(class) || is_dense(aged, class->cells_end) ||
            hash_holds_in_place(space, tag))
            STORE(space->map.tags[block], tag | TAG_STAY);
    }
    outcome->fresh_bytes = outcome->small_bytes;
    for (block_index head = space->young_spans; head; head = space->blocks[head].next) {
        const struct block *span = &space->blocks[head];
        class_of_block(space, head)->young = 0;
        outcome->fresh_bytes += count_bits(span->fresh_cells) * span->cell_size;
        outcome->aged_bytes += span->aged_cells * span->cell_size;
    }
}

void young_hold_in_place(struct space *space)
{
    for (block_index block = space->young; block; block = space->blocks[block].next)
        STORE(space->map.tags[block], space->map.tags[block] | TAG_STAY);
}

bool young_has_larger(const struct space *space, size_t size)
{
    for (block_index head = space->young_spans; head; head = space->blocks[head].next)
        if (space->blocks[head].cell_size > size &&
            class_of_block(space, head)->shape.kind != CELL_LEAF)
            return true;
    return false;
}

/* It also undoes what a void trace did. */
static void promote_aged(const struct space *space, size_t offset)
{
    struct bits *bits = bits_at(&space->map, offset);
    uint64_t aged = *aged_at(&space->map, offset);
    if (!aged)
        return;
    *bits = (struct bits){bits->starts | aged, space->marking ? bits->marks | aged : 0};
    *aged_at(&space->map, offset) = 0;
}

static void promote_span_cell(const struct space *space, size_t cell, void *unused)
{
    (void)unused;
    promote_aged(space, cell);
    *bits_at(&space->map, cell) = (struct bits){bit_at(cell), space->marking ? bit_at(cell) : 0};
}

void young_promote_untraced(struct space *space)
{
    cards_drop(space, FOR_MINOR);
    for (block_index block = space->young; block; block = space->blocks[block].next) {
        for (size_t within = 0; within < BLOCK_SIZE; within += BYTES_PER_BIT_WORD)
            promote_aged(space, block_offset(block) + within);
        cells_make_old(&space->map, block, class_of_block(space, block), 0,
                       space->blocks[block].top, space->marking);
    }
    for (block_index head = space->young_spans; head; head = space->blocks[head].next)
        cells_for_each(space, head, cells_is_young, promote_span_cell, NULL);
}

struct cell_counts {
    size_t old;
    size_t aged;
    size_t moved;
};

/* Leaves a word of bits as they are between pauses. Pages of `aged` that have none stay unbacked.
 */
static inline void settle_word(struct bits *bits, uint64_t *aged, struct cell_counts *counts)
{
    uint64_t reached = bits->marks & ~bits->starts;
    if (bits->starts)
        counts->old += count_bits(bits->starts);
    if (reached) {
        bits->marks &= bits->starts;
        counts->moved += count_bits(reached & ~*aged);
        counts->aged += count_bits(reached & *aged);
    }
    if (*aged & ~reached)
        *aged &= reached;
}

/* Whether copying pays is judged a class at a time, by the blocks that had any survivor. */
static void survey(struct cell_class *class, size_t room, size_t surviving, ptrdiff_t pinned_excess)
{
    if (!surviving)
        return;
    class->surveyed_bytes += room;
    class->surviving_bytes += surviving;
    class->pinned_excess += pinned_excess;
    if (class->surveyed_bytes < 16 * BLOCK_SIZE)
        return;
    class->dense = is_dense(class->surviving_bytes, class->surveyed_bytes);
    class->mostly_pinned = class->pinned_excess >=
                           (class->mostly_pinned ? 0 : (ptrdiff_t) class->surveyed_bytes / 256);
    class->surveyed_bytes = class->surviving_bytes = 0;
    class->pinned_excess = 0;
}

/* Returns the bytes that became old where they were. */
static size_t note_counts(struct space *space, block_index head, struct cell_counts counts,
                          struct young_outcome *outcome)
{
    struct block *block = &space->blocks[head];
    struct cell_grid grid = cells_grid(space, head);
    size_t promoted = (counts.old - block->old_cells) * grid.size;
    STORE(block->old_cells, (uint16_t)counts.old);
    block->aged_cells = (uint16_t)counts.aged;
    outcome->kept_young += counts.aged * grid.size;
    /* A trace has made grey what marking needs. */
    if (promoted && (space->recording || (space->marking && !outcome->traced)))
        cards_make_grey(space, block_offset(head),
                        block_offset(head) + round_up(grid.end, BLOCK_SIZE));
    if (counts.old && class_of_block(space, head)->shape.kind != CELL_LEAF)
        pages_note_young(&space->pages, head, blocks_for(grid.end));
    poison_dead_cells(space, head);
    return promoted;
}

static void settle_block(struct space *space, block_index block, struct young_outcome *outcome)
{
    struct cell_class *class = class_of_block(space, block);
    const struct block *descriptor = &space->blocks[block];
    struct bits *bits = bits_at(&space->map, block_offset(block));
    uint64_t *aged = aged_at(&space->map, block_offset(block));
    struct cell_counts counts = {0};
    for (size_t word = 0; word < BIT_WORDS_PER_BLOCK; word++)
        settle_word(&bits[word], &aged[word], &counts);

    size_t survived =
        (counts.old - descriptor->old_cells + counts.moved + counts.aged) * class->size;
    size_t fresh_survivors = outcome->ageing ? counts.aged * class->size : survived;
    survey(class, class->cells_end - descriptor->old_cells * class->size, survived,
           (ptrdiff_t)((counts.old - descriptor->old_cells - counts.moved) * class->size));
    outcome->small_survivors += fresh_survivors;
    outcome->middle_survivors += descriptor->is_midway ? fresh_survivors : 0;
    outcome->promoted[outcome->traced ? RAMP_PROMOTION_IN_PLACE : RAMP_PROMOTION_UNTRACED] +=
        note_counts(space, block, counts, outcome);

    uint32_t done_with = counts.aged ? TAG_STAY : TAG_STAY | TAG_YOUNG;
    STORE(space->map.tags[block], space->map.tags[block] & ~done_with);
    if (counts.aged)
        cells_offer_young_block(space, class, block);
    else if (counts.old)
        cells_offer_block(space, class, block);
    else if (space->poisons)
        quarantine_add(space, block);
    else
        space_spare_block(space, block);
}

static void settle_span(struct space *space, block_index head, struct young_outcome *outcome)
{
    struct cell_grid grid = cells_grid(space, head);
    struct cell_counts counts = {0};
    for (size_t cell = block_offset(head); cell < block_offset(head) + grid.end; cell += grid.size)
        settle_word(bits_at(&space->map, cell), aged_at(&space->map, cell), &counts);
    outcome->promoted[RAMP_PROMOTION_LARGE] += note_counts(space, head, counts, outcome);
    spans_settle(space, head);
}

void young_settle(struct space *space, struct young_outcome *outcome)
{
    lock_acquire(&space->lock);
    block_index blocks = space->young;
    block_index spans = space->young_spans;
    space->young = space->young_spans = 0;
    size_t settled = 0;
    for (block_index block; (block = block_list_pop(space, &blocks));) {
        settle_block(space, block, outcome);
        boost_scope_poll_at(++settled, BLOCKS_A_POLL);
    }
    for (block_index head; (head = block_list_pop(space, &spans));)
        settle_span(space, head, outcome);
    lock_release(&space->lock);
    if (!outcome->ageing)
        outcome->small_survivors = excess(outcome->small_survivors, outcome->small_aged_survivors);
}
