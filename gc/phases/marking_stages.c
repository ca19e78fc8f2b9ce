/* The phases `roots`, `mark`, `preclean` and `remark`. */
#include "gc/heap.h"
#include "gc/heap/cells.h"
#include "gc/observe/verify.h"
#include "gc/phases/carrier.h"
#include "gc/phases/young.h"
#include "sched/clock.h"
#include "sched/priority.h"

#define REMARK_BUDGET_NS (400 * NS_PER_US)
#define REMARK_BUDGET_BYTES MIB
#define REMARK_STEP_BYTES (32 * KIB)
#define TRIES_AT_FIRST_BUDGET 3

/* From here on the marks say what is live, and what is promoted goes to blocks of the new epoch. */
static void end_marking(struct ramp_heap *heap, struct cycle *cycle)
{
    struct major *major = &heap->major;
    if (heap->host)
        heap->host->finish_marking(heap, cycle);
    if (heap->options.verify)
        verify_marking(heap, cycle);
    heap->marker.active = false;
    heap->marker.late = true;
    heap->space.epoch ^= TAG_EPOCH;
    for (uint32_t id = 0, count = LOAD(heap->layouts.count); id < count; id++)
        cells_forget_offers(&heap->layouts.classes[id]);
    major->remarked = true;
    major->cursor = major->blocks_at_remark = heap->space.frontier;

    struct watch_lists *lists[] = {&heap->finalizers.watches, &heap->externals.watches,
                                   &heap->peers.watches};
    for (size_t list = 0; list < sizeof lists / sizeof *lists; list++)
        watches_move_all(&lists[list]->old, &lists[list]->unchecked);
    lock_acquire(&heap->lock);
    pacer_note_remark(&heap->pacer);
    cycle->cross_heap.peers = heap->pacer.peers;
    STORE(heap->verdict, heap->pacer.peers ? VERDICT_UNDECIDED : VERDICT_CLEARING);
    lock_release(&heap->lock);
}

static void scan_roots(struct ramp_heap *heap, void *argument)
{
    struct cycle *cycle = argument;
    young_collect(heap, cycle);
    heap->marker.active = true;
    heap->marker.late = false;
    heap->marker.marked_bytes = 0;
    lock_acquire(&heap->lock);
    pacer_note_roots(&heap->pacer);
    lock_release(&heap->lock);
    mark_roots(heap, cycle->roots);
    if (cycle->identity.kind == RAMP_STW_FULL) {
        mark_step(heap, MARK_IN_PAUSE, SIZE_MAX);
        end_marking(heap, cycle);
    }
}

/* With carrier=caller the budget is in bytes, so that a run's cycles don't depend on the load. */
static void try_remark(struct ramp_heap *heap, void *argument)
{
    struct cycle *cycle = argument;
    uint64_t start = clock_now_ns();
    size_t cards_before = cycle->roots[ROOT_CARD];
    young_collect(heap, cycle);
    /* Pages that stay unprotected are dirty at every try, so the budget has to cover them. */
    bool paged = heap->pages.tracking != RAMP_TRACKING_BARRIER;
    uint64_t budget_ns = REMARK_BUDGET_NS + (paged ? 2 * (clock_now_ns() - start) : 0);
    size_t budget_bytes = REMARK_BUDGET_BYTES +
                          (paged ? 2 * (cycle->roots[ROOT_CARD] - cards_before) * CARD_SIZE : 0);
    mark_roots(heap, cycle->roots);
    cycle->remarks++;
    size_t doublings =
        min_size(max_size(cycle->remarks, TRIES_AT_FIRST_BUDGET), 32) - TRIES_AT_FIRST_BUDGET;
    uint64_t deadline = clock_now_ns() + (budget_ns << doublings);
    for (size_t work = 0; !mark_is_drained(heap, MARK_IN_PAUSE);) {
        if (heap->options.caller_carries ? work >= budget_bytes << doublings
                                         : clock_now_ns() >= deadline)
            return;
        work += mark_step(heap, MARK_IN_PAUSE, REMARK_STEP_BYTES);
    }
    end_marking(heap, cycle);
}

/* In the child of a fork, either pause may have run for a carrier that never heard of it. */
bool stage_roots(struct carrier *carrier)
{
    const struct ramp_heap *heap = carrier->heap;
    if (!heap->marker.active && !heap->major.remarked)
        carrier_pause(carrier, scan_roots);
    return false;
}

bool stage_remark(struct carrier *carrier)
{
    struct ramp_heap *heap = carrier->heap;
    if (!heap->major.remarked)
        carrier_pause(carrier, try_remark);
    if (heap->major.remarked && heap->crew.gathered)
        world_step_out(heap, NULL, crew_dismiss, heap);
    return false;
}

static bool mark(struct carrier *carrier, enum mark_scope scope)
{
    carrier->work = mark_step(carrier->heap, scope, carrier->budget);
    return !mark_is_drained(carrier->heap, scope);
}

/* Dirty cards wait until the stack is empty, so that repeated writes to one are scanned once. */
bool stage_mark(struct carrier *carrier)
{
    struct ramp_heap *heap = carrier->heap;
    if (!carrier->mutator && !heap->crew.gathered)
        world_step_out(heap, NULL, crew_gather, heap);
    heap->major.precleaned = 0;
    return mark(carrier, MARK_STACK);
}

bool stage_preclean(struct carrier *carrier)
{
    bool more = mark(carrier, MARK_DIRTY_CARDS) && !carrier_is_outrun(carrier);
    /* An assist holds the last of the work, and may need this core to finish it. */
    if (more && !carrier->work && !LOAD(carrier->heap->world.stopping))
        priority_yield();
    return more;
}

bool stage_mark_late(struct carrier *carrier)
{
    return mark(carrier, MARK_STACK);
}
