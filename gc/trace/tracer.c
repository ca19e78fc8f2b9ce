#include "gc/trace/tracer.h"

#include "gc/os/check.h"

#include <string.h>

/* Scattered cards are taken several blocks at a time, so that they are fetched side by side. */
#define BLOCKS_A_TAKE 8

void tracer_begin(struct tracer *tracer, const struct tracer_rules *rules,
                  struct ramp_visitor visitor, struct work_pool *pool)
{
    tracer->visitor = visitor;
    tracer->rules = rules;
    tracer->classes = visitor.space->classes.each;
    tracer->pool = pool;
    tracer->deferred = NULL;
    tracer->work = tracer->outside_scans = 0;
    tracer->top = tracer->entries;
    tracer_resume(tracer);
}

void tracer_resume(struct tracer *tracer)
{
    lock_acquire(&tracer->pool->lock);
    STORE(tracer->pool->busy, tracer->pool->busy + 1);
    lock_release(&tracer->pool->lock);
}

/* The older entries lead to the most work. */
static void share(struct tracer *tracer, size_t count, unsigned no_longer_busy)
{
    struct work_pool *pool = tracer->pool;
    lock_acquire(&pool->lock);
    ASSERT(WORK, pool->busy);
    pool_add(pool, tracer->entries, count);
    STORE(pool->busy, pool->busy - no_longer_busy);
    lock_release(&pool->lock);
    tracer->top -= count;
    memmove(tracer->entries, tracer->entries + count,
            (size_t)(tracer->top - tracer->entries) * sizeof(work_entry));
}

static size_t flush(struct tracer *tracer)
{
    if (tracer->rules->flush)
        tracer->rules->flush(tracer);
    return (size_t)(tracer->top - tracer->entries);
}

void tracer_end(struct tracer *tracer)
{
    share(tracer, flush(tracer), 1);
}

void tracer_share_all(struct tracer *tracer)
{
    share(tracer, flush(tracer), 0);
}

void tracer_feed_hungry(struct tracer *tracer)
{
    size_t half = (size_t)(tracer->top - tracer->entries) / 2;
    if (half && LOAD(tracer->pool->hungry) && pool_is_empty(tracer->pool))
        share(tracer, half, 0);
}

void tracer_spill(struct tracer *tracer)
{
    share(tracer, LOCAL_ENTRIES / 2, 0);
}

void tracer_defer(struct tracer *tracer, size_t object)
{
    work_entry entry = work_entry_of(object, tag_of(&tracer->visitor.map, block_at(object)));
    lock_acquire(&tracer->deferred->lock);
    pool_add(tracer->deferred, &entry, 1);
    lock_release(&tracer->deferred->lock);
}

struct piece tracer_piece_of_span(struct tracer *tracer, work_entry entry)
{
    const struct space *space = tracer->visitor.space;
    size_t offset = work_offset(entry);
    struct piece piece = whole_object(space, cells_find(space, offset));
    piece.from = offset - piece.object;
    bool divisible = piece.shape->tail != NO_TAIL || piece.shape->kind == CELL_CONSERVATIVE;
    if (divisible && piece.to - piece.from > ARRAY_PIECE) {
        piece.to = piece.from + ARRAY_PIECE;
        tracer_push(tracer, work_entry_of(offset + ARRAY_PIECE, work_class(entry)));
    }
    return piece;
}

/* For a tracer that holds nothing: takes objects, or else scans some cards. */
static bool find_work(struct tracer *tracer, bool takes_cards)
{
    struct space *space = tracer->visitor.space;
    block_index blocks[BLOCKS_A_TAKE];
    uint64_t masks[BLOCKS_A_TAKE];
    size_t taken = 0;
    lock_acquire(&tracer->pool->lock);
    tracer->top += pool_take(tracer->pool, space, tracer->top);
    for (size_t cards = 0;
         takes_cards && tracer->top == tracer->entries && taken < BLOCKS_A_TAKE &&
         cards < CARDS_PER_BLOCK &&
         (blocks[taken] = cards_take(space, tracer->rules->cards, &masks[taken]));)
        cards += count_bits(masks[taken++]);
    lock_release(&tracer->pool->lock);
    for (size_t index = 0; index < taken; index++) {
        tracer->work += CARD_SIZE;
        tracer->rules->scan_cards(tracer, blocks[index], masks[index]);
    }
    return taken || tracer->top != tracer->entries;
}

/* Returns whether there may be more to do. */
static bool work_some(struct tracer *tracer, bool takes_cards, size_t budget, const uint32_t *stop)
{
    size_t poll_at = round_up(tracer->work + 1, BYTES_A_POLL);
    bool more = tracer->rules->drain(tracer, min_size(budget, poll_at), stop) ||
                find_work(tracer, takes_cards);
    if (tracer->work >= poll_at)
        boost_scope_poll();
    return more;
}

void tracer_run(struct tracer *tracer, bool takes_cards, size_t budget, const uint32_t *stop)
{
    while (tracer->work < budget && !LOAD(*stop) && work_some(tracer, takes_cards, budget, stop))
        continue;
}

static bool has_work_to_take(const struct tracer *tracer)
{
    return !pool_is_empty(tracer->pool) ||
           LOAD(tracer->visitor.space->dirty.first[tracer->rules->cards]);
}

/* Only a busy thread adds work, so under the lock "none to take, and none busy" is final. */
static bool await_work(struct tracer *tracer)
{
    struct work_pool *pool = tracer->pool;
    lock_acquire(&pool->lock);
    STORE(pool->busy, pool->busy - 1);
    STORE(pool->hungry, pool->hungry + 1);
    while (!has_work_to_take(tracer) && pool->busy) {
        lock_release(&pool->lock);
        for (unsigned spins = 0; !has_work_to_take(tracer) && LOAD(pool->busy);)
            spin_or_yield(&spins);
        lock_acquire(&pool->lock);
    }
    bool found = has_work_to_take(tracer);
    STORE(pool->hungry, pool->hungry - 1);
    STORE(pool->busy, pool->busy + found);
    lock_release(&pool->lock);
    return found;
}

void tracer_finish(struct tracer *tracer)
{
    struct work_pool *pool = tracer->pool;
    do {
        while (work_some(tracer, true, SIZE_MAX, &pool->hungry))
            tracer_feed_hungry(tracer);
    } while (await_work(tracer));
}

bool tracer_scan_deferred(struct tracer *tracer, struct work_pool *deferred)
{
    work_entry entries[LARGEST_TAKE];
    lock_acquire(&deferred->lock);
    size_t count = pool_take(deferred, tracer->visitor.space, entries);
    lock_release(&deferred->lock);
    for (size_t index = 0; index < count; index++)
        __builtin_prefetch(space_address(&tracer->visitor.map, work_offset(entries[index])));
    for (size_t index = 0; index < count; index++)
        tracer->rules->scan_entry(tracer, entries[index]);
    boost_scope_poll();
    return count;
}
