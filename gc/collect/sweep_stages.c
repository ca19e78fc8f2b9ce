/* The phases `sweep` and `release`. Sweeping reads only the bitmaps, never the objects. No mutator
 * allocates in an unswept block, since `remark` emptied the classes' lists. */
#include "bridge/scope.h"
#include "gc/collect/assist.h"
#include "gc/collect/step.h"
#include "gc/refs/finalizers.h"
#include "gc/space/spans.h"

/* Marking an object without references costs no more than scanning this many bytes. */
#define COST_OF_A_LEAF 48
#define SWEEP_LOOKAHEAD 12

static void note_kept(struct major_outcome *outcome, const struct cell_class *class, size_t size,
                      size_t cells)
{
    bool leaf = class->shape.kind == CELL_LEAF;
    outcome->kept_bytes += cells * size;
    outcome->costly_bytes += cells * (leaf ? min_size(size, COST_OF_A_LEAF) : size);
    outcome->bulk_bytes += leaf && !class->size ? cells * size : 0;
}

static void settle_span(struct space *space, block_index head)
{
    lock_acquire(&space->lock);
    spans_change_tags(space, head, space->epoch, TAG_EPOCH | TAG_AWAITED);
    spans_settle(space, head);
    lock_release(&space->lock);
}

static void settle_block(struct collector *collector, block_index block, uint32_t tag)
{
    struct space *space = collector->space;
    struct cell_class *class = class_of_block(space, block);
    /* A mutator may be setting TAG_HASHED. */
    __atomic_fetch_xor(&space->map.tags[block], TAG_EPOCH | (tag & TAG_AWAITED), __ATOMIC_RELAXED);
    if (!cells_worth_reusing(class, space->blocks[block].old_cells))
        return;
    lock_acquire(&space->lock);
    if (!space->blocks[block].old_cells)
        space_free_blocks(space, block, 1);
    else if (!evacuation_claims(collector, class, block))
        cells_offer_block(space, class, block);
    lock_release(&space->lock);
}

/* A span's bits lie far apart, where the processor's own prefetching does not find them. */
ALWAYS_INLINE void prefetch_block(const struct space *space, block_index block)
{
    if (!(tag_of(&space->map, block) & TAG_CLASS))
        return;
    __builtin_prefetch(&space->blocks[block], 1);
    for (size_t word = 0; word < BIT_WORDS_PER_BLOCK; word += CACHE_LINE_SIZE / sizeof(struct bits))
        __builtin_prefetch(bits_at(&space->map, block_offset(block)) + word, 1);
}

/* Returns the bytes freed. Blocks come top down, so the lists hand out low addresses first. */
static size_t sweep_block(struct collector *collector, block_index block)
{
    struct space *space = collector->space;
    prefetch_block(space, (block_index)excess(block, SWEEP_LOOKAHEAD));
    uint32_t tag = tag_of(&space->map, block);
    if (!is_head(tag) || !is_unswept(space, tag))
        return 0;
    struct cell_grid grid = cells_grid(space, block);
    size_t step = tag & TAG_SPAN ? grid.size : BYTES_PER_BIT_WORD;
    size_t live = 0;
    for (size_t within = 0; within < grid.end; within += step) {
        struct bits *bits = bits_at(&space->map, block_offset(block) + within);
        uint64_t marks = bits->marks;
        live += count_bits(marks);
        STORE(bits->starts, marks);
        STORE(bits->marks, 0);
    }
    size_t dead = space->blocks[block].old_cells - live;
    STORE(space->blocks[block].old_cells, (uint16_t)live);
    note_kept(&collector->major.cycle.major, class_of_block(space, block), grid.size, live);
    if (live && UNLIKELY(space->layouts.any_on_trial))
        layouts_note_survivors(space, block);
    if (dead)
        poison_dead_cells(space, block);
    if (tag & TAG_SPAN)
        settle_span(space, block);
    else
        settle_block(collector, block, tag);
    return dead * grid.size;
}

static void unprotect_free_blocks(const struct space *space, block_index from, block_index to)
{
    for (block_index block = from; block <= to; block++) {
        if (block < to && !tag_of(&space->map, block))
            continue;
        pages_unprotect(space, from, block);
        from = block + 1;
    }
}

/* Of the blocks [from, to). */
static void note_swept(struct collector *collector, size_t freed, block_index from, block_index to)
{
    if (freed && collector->space->pages.is_watching)
        unprotect_free_blocks(collector->space, from, to);
    collector->major.cycle.major.freed_bytes += freed;
    lock_acquire(&collector->lock);
    collector->pacer.old_bytes -= freed;
    if (from == 1)
        pacer_note_swept(&collector->pacer);
    lock_release(&collector->lock);
    if (from == 1)
        assist_release_all(&collector->major);
}

bool stage_sweep(struct carrier *carrier)
{
    struct collector *collector = carrier->collector;
    size_t freed = 0;
    block_index top = collector->major.cursor;
    bool more = carrier_visit_blocks(carrier, sweep_block, &freed);
    note_swept(collector, freed, more ? collector->major.cursor : 1, top);
    return more;
}

void sweep_in_pause(struct collector *collector)
{
    struct major *major = &collector->major;
    size_t freed = 0;
    for (; major->cursor > 1; boost_scope_poll_at(major->cursor, BLOCKS_A_POLL))
        freed += sweep_block(collector, --major->cursor);
    note_swept(collector, freed, 1, major->blocks_at_remark);
}

/* What the heap will grow back into before the next major is kept, and half as much again, for
 * holes and because the live size wavers. A page that is given back costs a fault. */
static size_t bytes_to_keep(struct collector *collector)
{
    lock_acquire(&collector->lock);
    struct pacer next = collector->pacer;
    lock_release(&collector->lock);
    pacer_note_major(&next, &collector->major.cycle.major);
    size_t goal = pacer_thresholds(&next).goal_bytes;
    size_t needed = excess(goal, next.old_bytes) + pacer_nursery(&next);
    return needed + needed / 2;
}

static void *end_trial(void *space)
{
    layouts_end_trial(space);
    return NULL;
}

bool stage_release_layouts(struct carrier *carrier)
{
    if (carrier->collector->space->layouts.any_on_trial)
        carrier_call_embedder(carrier, end_trial, carrier->collector->space);
    return false;
}

struct leftovers {
    struct collector *collector;
    struct record_segment *segments;
};

static void *give_back(void *argument)
{
    const struct leftovers *leftovers = argument;
    marker_trim(leftovers->collector->marker, leftovers->collector->major.blocks_at_remark);
    records_unmap(leftovers->segments);
    return NULL;
}

/* Nobody waits for the heap's pages to go, so that is left to an unboosted thread. */
bool stage_release_memory(struct carrier *carrier)
{
    struct collector *collector = carrier->collector;
    struct leftovers leftovers = {collector, NULL};
    finalizers_trim(collector->refs);
    for (enum record_kind kind = 0; kind < RECORD_KINDS; kind++)
        records_trim(&collector->refs->tables[kind], &leftovers.segments);
    world_step_out(collector->world, carrier->mutator, give_back, &leftovers);
    shrink_after_major(collector, bytes_to_keep(collector));
    return false;
}
