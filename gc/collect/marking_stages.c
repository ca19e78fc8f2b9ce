/* The phases `roots`, `mark`, `preclean` and `remark`. */
#include "gc/collect/backlog.h"
#include "gc/collect/young.h"
#include "gc/os/check.h"
#include "gc/refs/roots.h"
#include "sched/clock.h"

#define REMARK_BUDGET_NS (400 * NS_PER_US)
#define REMARK_BUDGET_BYTES MIB
#define REMARK_STEP_BYTES (16 * KIB)
#define TRIES_AT_FIRST_BUDGET 3
#define REST_BETWEEN_PAUSES_NS (300 * NS_PER_US)

/* A host's program reads its links with no barrier, so they can't wait for the phase `weak`. */
static void judge_for_host(struct collector *collector, struct cycle *cycle)
{
    struct marking marking;
    marking_begin(&marking, collector->marker, IN_LONG_PAUSE);
    marking.alone = true;
    hosting_judge(collector, cycle, &marking.tracer, true);
    marking_end(&marking);
}

/* From here on the marks say what is live, and what is promoted goes to blocks of the new epoch. */
static void end_marking(struct collector *collector, struct cycle *cycle)
{
    struct major *major = &collector->major;
    struct space *space = collector->space;
    struct peers *peers = &collector->refs->peers;
    if (collector->world->host)
        judge_for_host(collector, cycle);
    ASSERT(MARKING, mark_is_drained(collector->marker, true) && !backlog_exists(collector));
    ASSERT(TENURING, !space->young && !space->young_spans && !space->classes_with_young);
    collector->reached(collector, AFTER_MARKING, cycle);
    space->marking = false;
    collector->marker->late = true;
    space->epoch ^= TAG_EPOCH;
    cells_forget_offers(space);
    major->remarked = true;
    major->cursor = major->blocks_at_remark = space->frontier;
    list_append_all(&peers->unchecked, &peers->old);

    lock_acquire(&collector->lock);
    pacer_note_remark(&collector->pacer);
    collector->pacer.weak.now = hosting_weak_counts(collector);
    weak_pace_note_major(&collector->pacer.weak, cycle->finalizers_queued);
    cycle->cross_heap.peers = collector->pacer.peers;
    STORE(collector->verdict, collector->pacer.peers ? VERDICT_UNDECIDED : VERDICT_CLEARING);
    lock_release(&collector->lock);
    young_follow_mode(collector);
}

static bool visit_some_records(struct collector *collector, struct tracer *tracer)
{
    size_t bytes = roots_visit_some_records(collector->refs, &tracer->visitor, false,
                                            collector->major.cycle.roots);
    tracer->work += bytes;
    return bytes;
}

/* Returns whether nothing is grey. An interrupted scan has to end outside a pause. */
static bool mark_within(struct collector *collector, struct marking *marking,
                        struct pause_budget budget)
{
    static const uint32_t never;
    struct tracer *tracer = &marking->tracer;
    for (bool more = true; more;) {
        if (pause_budget_is_spent(budget, tracer))
            return false;
        size_t step_end = tracer->work + REMARK_STEP_BYTES;
        tracer_run(tracer, true, step_end, &never);
        more = tracer->work >= step_end || visit_some_records(collector, tracer) ||
               backlog_scan_some(collector, tracer);
    }
    return !list_first(&collector->marker->interrupted);
}

static void scan_roots(struct collector *collector, void *argument)
{
    struct cycle *cycle = argument;
    bool full = cycle->identity.kind == RAMP_STW_FULL;
    unsigned helpers = full ? mark_threads_call_to_pause(collector) : 0;
    young_collect(collector, cycle);
    marker_start(collector->marker, cycle->number);
    collector->space->marking = true;
    lock_acquire(&collector->lock);
    pacer_note_roots(&collector->pacer);
    lock_release(&collector->lock);

    struct marking marking;
    marking_begin(&marking, collector->marker, IN_PAUSE);
    marking_try_alone(&marking);
    size_t root_bytes = roots_visit(collector->refs, &marking.tracer.visitor,
                                    full ? ROOTS_ALL : ROOTS_UNTRACKED, cycle->roots);
    lock_acquire(&collector->lock);
    collector->pacer.root_bytes = root_bytes;
    lock_release(&collector->lock);
    if (!full)
        roots_start_major(collector->refs);
    /* A small heap's cycle is over before the bridge thread would have woken. */
    bool quick = !full && collector->major.is_quick &&
                 mark_within(collector, &marking,
                             pause_budget_new(collector, &marking.tracer, REMARK_BUDGET_NS,
                                              REMARK_BUDGET_BYTES));
    marking_end(&marking);
    if (full)
        cycle->pause_helpers = mark_to_the_end(collector->marker, helpers);
    cycle->major.was_concurrent = !full && !quick;
    if (full || quick)
        end_marking(collector, cycle);
    else
        young_follow_mode(collector);
    /* Else the threads that get the cores first would grow the heap, with its holes unswept. */
    if ((full || quick) && collector->world->host)
        sweep_in_pause(collector);
}

static bool work_off_backlog(struct collector *collector)
{
    if (!backlog_exists(collector) || backlog_is_outrun(collector))
        return true;
    struct marking marking;
    marking_begin(&marking, collector->marker, IN_PAUSE);
    marking_try_alone(&marking);
    bool done = backlog_work_off(collector, &marking.tracer);
    marking_end(&marking);
    __atomic_fetch_add(&collector->major.work, marking.tracer.work % GIVEN_UP, __ATOMIC_RELAXED);
    return done;
}

static void try_remark(struct collector *collector, void *argument)
{
    struct cycle *cycle = argument;
    if (!work_off_backlog(collector))
        return;
    uint64_t start = clock_now_ns();
    size_t cards_before = cycle->roots[ROOT_CARD];
    young_collect(collector, cycle);
    /* Pages that stay unprotected are dirty at every try, so the budget has to cover them. */
    bool paged = collector->space->pages.tracking != RAMP_TRACKING_BARRIER;
    uint64_t budget_ns = REMARK_BUDGET_NS + (paged ? 2 * (clock_now_ns() - start) : 0);
    size_t budget_bytes = REMARK_BUDGET_BYTES +
                          (paged ? 2 * (cycle->roots[ROOT_CARD] - cards_before) * CARD_SIZE : 0);
    cycle->remarks++;
    size_t doublings =
        clamp_size(cycle->remarks, TRIES_AT_FIRST_BUDGET, 32) - TRIES_AT_FIRST_BUDGET;

    struct marking marking;
    marking_begin(&marking, collector->marker, IN_PAUSE);
    marking_try_alone(&marking);
    roots_visit(collector->refs, &marking.tracer.visitor, ROOTS_UNTRACKED, cycle->roots);
    bool done = mark_within(collector, &marking,
                            pause_budget_new(collector, &marking.tracer, budget_ns << doublings,
                                             budget_bytes << doublings));
    marking_end(&marking);
    if (done)
        end_marking(collector, cycle);
}

/* In the child of a fork, either pause may have run for a carrier that never heard of it. */
bool stage_roots(struct carrier *carrier)
{
    struct collector *collector = carrier->collector;
    if (!collector->space->marking && !collector->major.remarked) {
        layouts_begin_trial(collector->space);
        collector->major.backlog_work = 0;
        carrier_pause(carrier, scan_roots);
    }
    return false;
}

bool stage_remark(struct carrier *carrier)
{
    struct collector *collector = carrier->collector;
    if (!collector->major.remarked)
        carrier_pause(carrier, try_remark);
    if (!collector->major.remarked && backlog_exists(collector))
        backlog_rest(carrier, REST_BETWEEN_PAUSES_NS);
    if (collector->major.remarked)
        mark_threads_dismiss(collector);
    return false;
}

/* Records come when the grey objects are used up, so that those don't pile up. */
static bool mark(struct carrier *carrier, bool takes_cards)
{
    struct collector *collector = carrier->collector;
    const uint32_t *stopping = &collector->world->stopping;
    struct marking marking;
    struct tracer *tracer = &marking.tracer;
    marking_begin(&marking, collector->marker, carrier_place(carrier));
    marking_try_alone(&marking);
    bool more;
    do {
        tracer_run(tracer, takes_cards, carrier->budget, stopping);
        more = tracer->work >= carrier->budget || LOAD(*stopping);
    } while (!more && visit_some_records(collector, tracer));
    marking_end(&marking);
    carrier->work = tracer->work;
    return more || !mark_is_drained(collector->marker, takes_cards);
}

/* Dirty cards wait until the pool is empty, so that repeated writes to one are scanned once. */
bool stage_mark(struct carrier *carrier)
{
    struct collector *collector = carrier->collector;
    if (!carrier->mutator && !collector->mark_threads.started)
        world_step_out(collector->world, NULL, mark_threads_start, collector);
    collector->major.precleaned = 0;
    return mark(carrier, false);
}

bool stage_preclean(struct carrier *carrier)
{
    bool more = mark(carrier, true) && !carrier_is_outrun(carrier);
    /* Another thread holds the last of the work, and may need this core to finish it. */
    if (more && !carrier->work && !LOAD(carrier->collector->world->stopping)) {
        spin_hint();
        priority_yield();
    }
    return more;
}

bool stage_mark_late(struct carrier *carrier)
{
    struct marker *marker = carrier->collector->marker;
    carrier->work = mark_step(marker, carrier_place(carrier), false, carrier->budget);
    return !mark_is_drained(marker, false);
}
