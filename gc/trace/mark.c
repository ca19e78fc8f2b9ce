#include "gc/trace/mark.h"

#include "gc/os/check.h"

#include <string.h>

/* Some milliseconds, which is longer than a marker thread sleeps while there is work. */
#define SHARED_STEPS 64

bool marker_create(struct marker *marker, struct space *space, struct world *world)
{
    marker->space = space;
    marker->world = world;
    list_init(&marker->interrupted);
    return pool_create(&marker->grey, space) && pool_create(&marker->deferred, space);
}

void marker_destroy(struct marker *marker)
{
    pool_destroy(&marker->grey);
    pool_destroy(&marker->deferred);
}

void marker_start(struct marker *marker, uint64_t cycle)
{
    ASSERT(WORK, mark_is_drained(marker, true) && pool_is_empty(&marker->deferred));
    marker->cycle = cycle;
    marker->late = false;
    marker->marked_bytes = 0;
    marker->shared_steps = 0;
}

void marker_trim(struct marker *marker, size_t blocks)
{
    size_t awaiting_size = blocks * CARDS_PER_BLOCK * sizeof *marker->awaiting;
    pool_trim(&marker->grey, blocks);
    pool_trim(&marker->deferred, blocks);
    if (marker->any_awaiting && !memory_discard(marker->awaiting, awaiting_size))
        memset(marker->awaiting, 0, awaiting_size);
    marker->any_awaiting = false;
}

void marker_forked(struct marker *marker)
{
    LIST_FOR_EACH (node, &marker->interrupted) {
        size_t object = CONTAINER_OF(node, struct interrupted_scan, node)->object;
        work_entry entry = work_entry_of(object, tag_of(&marker->space->map, block_at(object)));
        pool_add(&marker->grey, &entry, 1);
        marker->grey.busy--;
    }
    list_init(&marker->interrupted);
}

void marker_check(struct marker *marker)
{
    unsigned interrupted = 0;
    LIST_FOR_EACH (node, &marker->interrupted)
        interrupted++;
    lock_acquire(&marker->grey.lock);
    ASSERT(WORK, marker->grey.busy == interrupted);
    pool_check(&marker->grey, marker->space);
    pool_check(&marker->deferred, marker->space);
    lock_release(&marker->grey.lock);
}

/* For a thread that is counted as busy, so that none can take the marks after it has looked. Where
 * there is work to share, the one that has them now will share from its next step on. */
static bool may_join(struct marker *marker, bool takes_cards)
{
    lock_acquire(&marker->grey.lock);
    if (!pool_is_empty(&marker->grey) || (takes_cards && marker->space->dirty.first[FOR_MAJOR]))
        marker->shared_steps = SHARED_STEPS;
    bool taken = marker->is_taken;
    lock_release(&marker->grey.lock);
    return !taken;
}

size_t mark_step(struct marker *marker, enum marking_place place, bool takes_cards, size_t budget)
{
    struct marking marking;
    marking_begin(&marking, marker, place);
    if (may_join(marker, takes_cards))
        tracer_run(&marking.tracer, takes_cards, budget, &marker->world->stopping);
    marking_end(&marking);
    return marking.tracer.work < GIVEN_UP ? marking.tracer.work : 0;
}

void mark_objects(struct marker *marker, enum marking_place place, const uintptr_t *objects,
                  size_t count)
{
    struct marking marking;
    struct ramp_visitor *visitor = &marking.tracer.visitor;
    marking_begin(&marking, marker, place);
    for (size_t index = 0; index < count; index++)
        visitor->edge(visitor, NULL, objects[index] - visitor->map.start);
    marking_end(&marking);
}

#define ALONE UINT32_MAX
/* Helpers that did less than this share of a pause's marking found a list, or came too late. They
 * would only spin, so they are left out of the next few. */
#define LEAST_HELPED_SHARE 5
#define PAUSES_WITHOUT_HELP 6

/* A host's callbacks for outside slots are its program's, which may count on one thread. */
static void finish(void *argument, unsigned seat)
{
    struct marker *marker = argument;
    struct marking marking;
    marking_begin(&marking, marker, IN_LONG_PAUSE);
    marking.alone = seat == ALONE;
    bool helps = seat && seat != ALONE;
    if (helps && marker->world->host)
        marking.tracer.deferred = &marker->deferred;
    while (seat == ALONE && tracer_scan_deferred(&marking.tracer, &marker->deferred))
        continue;
    tracer_finish(&marking.tracer);
    if (helps)
        __atomic_fetch_add(&marker->helped_bytes, marking.marked_bytes, __ATOMIC_RELAXED);
    marking_count(&marking);
}

bool mark_wants_help(const struct marker *marker)
{
    return !marker->pauses_without_help;
}

unsigned mark_to_the_end(struct marker *marker, unsigned helpers)
{
    ASSERT(WORK, !marker->grey.busy && pool_is_empty(&marker->deferred));
    struct pause_job job = {finish, marker, helpers, 0};
    marker->pauses_without_help -= marker->pauses_without_help != 0;
    if (job.seats) {
        marker->helped_bytes = 0;
        world_offer_job(marker->world, &job, true);
        finish(marker, 0);
        world_close_job(marker->world);
        if (marker->helped_bytes < marker->marked_bytes / LEAST_HELPED_SHARE)
            marker->pauses_without_help = PAUSES_WITHOUT_HELP;
    }
    finish(marker, ALONE);
    return job.seated;
}

bool mark_is_drained(struct marker *marker, bool with_cards)
{
    lock_acquire(&marker->grey.lock);
    bool drained = pool_is_empty(&marker->grey) &&
                   (!with_cards || (!marker->grey.busy && !marker->space->dirty.first[FOR_MAJOR]));
    lock_release(&marker->grey.lock);
    return drained;
}
