/* The threads of a minor, and what is settled before any of them moves an object. */
#include "gc/trace/scavenge.h"

#include "gc/os/check.h"
#include "gc/trace/card_walk.h"

/* Less is over before a spinning thread has fetched the job, or a sleeping one has woken. */
#define WORK_FOR_SPINNERS (24 * KIB)
#define WORK_FOR_SLEEPERS (512 * KIB)

bool scavenge_create(struct scavenge *scavenge, struct space *space, struct world *world)
{
    scavenge->space = space;
    scavenge->world = world;
    scavenge->threads[0] = memory_map(sizeof(struct scavenger));
    return scavenge->threads[0] && pool_create(&scavenge->pool, space);
}

void scavenge_destroy(struct scavenge *scavenge)
{
    pool_destroy(&scavenge->pool);
    for (size_t seat = 0; seat < MOST_SCAVENGERS; seat++)
        memory_unmap(scavenge->threads[seat], sizeof(struct scavenger));
}

static void hold_block(struct ramp_visitor *visitor, size_t offset)
{
    uint32_t *tag = &visitor->map.tags[block_at(offset)];
    if ((*tag & (TAG_YOUNG | TAG_SPAN)) == TAG_YOUNG)
        STORE(*tag, *tag | TAG_STAY);
}

static void hold_from_piece(struct ramp_visitor *visitor, const struct piece *piece)
{
    if (piece->shape->kind == CELL_CONSERVATIVE)
        scan_piece_slowly(visitor, piece);
}

static void hold_from_cell(const struct space *space, size_t cell, void *visitor)
{
    (void)space;
    scan_object_slowly(visitor, cell);
}

static void hold_from_list(struct ramp_visitor *visitor, block_index block)
{
    const struct space *space = visitor->space;
    for (; block; block = space->blocks[block].next)
        if (class_of_block(space, block)->shape.kind == CELL_CONSERVATIVE)
            cells_for_each(space, block, cells_is_young, hold_from_cell, visitor);
}

/* A conservative object may be reached after its target was copied, and its words can't be updated.
 * So first every block that such an object could point into, alive or not, is held in place. */
static void hold_conservative_targets(struct space *space)
{
    struct ramp_visitor visitor = visitor_new(space, NULL, hold_block);
    hold_from_list(&visitor, space->young);
    hold_from_list(&visitor, space->young_spans);
    block_index block = space->dirty.any_conservative ? space->dirty.first[FOR_MINOR] : 0;
    for (; block; block = space->blocks[block].next_dirty[FOR_MINOR])
        if (class_of_block(space, head_of(space, block))->shape.kind == CELL_CONSERVATIVE ||
            (tag_of(&space->map, block) & TAG_SPAN))
            cards_walk(&visitor, block, space->blocks[block].cards[FOR_MINOR], CARD_LIVE,
                       hold_from_piece);
}

struct ramp_visitor *scavenge_begin(struct scavenge *scavenge, struct scavenge_plan plan)
{
    ASSERT(WORK, pool_is_empty(&scavenge->pool) && !scavenge->pool.busy);
    scavenge->plan = plan;
    scavenge->job = (struct pause_job){0};
    /* With a bound on what is scanned, every block is held already. */
    if (scavenge->space->classes.moving && plan.largest_scanned == SIZE_MAX)
        hold_conservative_targets(scavenge->space);
    scavenger_begin(scavenge->threads[0], scavenge);
    return &scavenge->threads[0]->tracer.visitor;
}

static void help(void *argument, unsigned seat)
{
    struct scavenge *scavenge = argument;
    struct scavenger *scavenger = scavenge->threads[seat];
    scavenger_begin(scavenger, scavenge);
    scavenger->in_parallel = true;
    tracer_finish(&scavenger->tracer);
    copier_finish(&scavenger->copier);
}

void scavenge_call_helpers(struct scavenge *scavenge)
{
    size_t work = scavenge->plan.expected_work;
    /* A host's callbacks are its program's, which may count on one thread. */
    if (work < WORK_FOR_SPINNERS || scavenge->world->host)
        return;
    bool waking = work >= WORK_FOR_SLEEPERS;
    size_t wanted = min_size(world_idle_threads(scavenge->world, waking), work / WORK_FOR_SPINNERS);
    unsigned seats = 0;
    for (; seats < min_size(wanted, MOST_SCAVENGERS - 1); seats++) {
        struct scavenger **scavenger = &scavenge->threads[seats + 1];
        if (!*scavenger && !(*scavenger = memory_map(sizeof **scavenger)))
            break;
    }
    if (!seats)
        return;
    scavenge->threads[0]->in_parallel = true;
    scavenge->job = (struct pause_job){help, scavenge, seats, 0};
    world_offer_job(scavenge->world, &scavenge->job, waking);
}

bool scavenge_trace(struct scavenge *scavenge)
{
    struct scavenger *leader = scavenge->threads[0];
    tracer_finish(&leader->tracer);
    if (leader->in_parallel)
        world_close_job(scavenge->world);
    leader->in_parallel = false;
    tracer_resume(&leader->tracer);
    for (size_t seat = 0; seat <= scavenge->job.seated; seat++)
        if (scavenge->threads[seat]->totals.skipped_large)
            return false;
    /* What is decided from here on can't be voided. */
    leader->largest_scanned = SIZE_MAX;
    return true;
}

struct scavenge_totals scavenge_end(struct scavenge *scavenge)
{
    tracer_end(&scavenge->threads[0]->tracer);
    ASSERT(WORK, pool_is_empty(&scavenge->pool) && !scavenge->pool.busy);
    copier_finish(&scavenge->threads[0]->copier);
    space_update_map(scavenge->space);
    struct scavenge_totals sum = {.helpers = scavenge->job.seated};
    for (size_t seat = 0; seat <= scavenge->job.seated; seat++) {
        const struct scavenger *each = scavenge->threads[seat];
        sum.skipped_large |= each->totals.skipped_large;
        sum.work += each->tracer.work;
        sum.cards += each->totals.cards;
        sum.pinned_bytes += each->totals.pinned_bytes;
        sum.aged_survivors += each->totals.aged_survivors;
        sum.small_aged_survivors += each->totals.small_aged_survivors;
        sum.rescanned_bytes += each->totals.rescanned_bytes;
        sum.block_locks += each->totals.block_locks;
        sum.copied_objects += each->copier.objects;
        sum.copied_bytes += each->copier.bytes;
    }
    return sum;
}
