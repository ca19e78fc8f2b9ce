#include "gc/collect/young.h"

#include "gc/os/check.h"
#include "gc/refs/external.h"
#include "gc/refs/finalizers.h"
#include "gc/refs/roots.h"

/* Scanning more than this, and than half a nursery, would make a long pause for one object. */
#define LARGEST_SCANNED_OBJECT MIB

/* Somebody wants the memory, or the result. */
static bool is_thorough(const struct cycle *cycle)
{
    enum ramp_trigger trigger = cycle->identity.trigger;
    return trigger != RAMP_TRIGGER_NURSERY && trigger != RAMP_TRIGGER_EXTERNAL &&
           trigger != RAMP_TRIGGER_STRESS;
}

/* Unless it is known which old objects refer to young ones, all must be kept. And a finalizer falls
 * due only for what is traced. */
static bool must_trace(const struct collector *collector, const struct cycle *cycle)
{
    if (!collector_can_track(collector))
        return false;
    bool has_new_finalizers = collector->refs->tables[RECORD_FINALIZER].first_in[SEGMENTS_WRITTEN];
    /* An outsize nursery, as after collection was disabled, is about to be marked anyway. */
    if (cycle->identity.kind == RAMP_STW_FULL && collector->world->host && !has_new_finalizers &&
        collector->pacer.young_bytes > 2 * pacer_nursery(&collector->pacer))
        return false;
    if (!pacer_minors_trace(&collector->pacer))
        return is_thorough(cycle) && cycle->identity.kind == RAMP_MINOR;
    return is_thorough(cycle) || !pacer_skips_tracing(&collector->pacer) || has_new_finalizers;
}

static struct scavenge_plan make_plan(struct collector *collector, const struct cycle *cycle)
{
    struct scavenge_plan plan = {
        .ageing = cycle->identity.kind == RAMP_MINOR && !is_thorough(cycle) &&
                  !collector->world->host && nursery_ages(&collector->pacer.minors),
        .largest_scanned = max_size(LARGEST_SCANNED_OBJECT, pacer_nursery(&collector->pacer) / 2),
        .expected_work = collector->last_minor_work,
    };
    if (is_thorough(cycle) || !young_has_larger(collector->space, plan.largest_scanned))
        plan.largest_scanned = SIZE_MAX;
    else
        young_hold_in_place(collector->space);
    return plan;
}

/* An owner that only its finalizer keeps alive counts as dead. */
static void judge_records(struct collector *collector, struct cycle *cycle, struct tracer *tracer)
{
    if (collector->world->host) {
        if (!LOAD(collector->refs->keyed.only_majors_judge))
            hosting_judge(collector, cycle, tracer, false);
        return;
    }
    lock_acquire(&collector->lock);
    externals_follow_owners(collector->refs, &collector->pacer);
    lock_release(&collector->lock);
    struct trial trial = {.refs = collector->refs, .tracer = tracer};
    finalizers_judge(&trial);
    cycle->finalizers_queued += trial.finalizers_queued;
}

/* If a large object was left unscanned, what it refers to is unknown, and the trace is void. */
static void trace(struct collector *collector, struct cycle *cycle, struct young_outcome *outcome)
{
    struct scavenge *scavenge = collector->scavenge;
    struct scavenge_plan plan = make_plan(collector, cycle);
    struct ramp_visitor *visitor = scavenge_begin(scavenge, plan);
    size_t rescanned = roots_visit_pinning(collector->refs, visitor, ROOTS_YOUNG, cycle->roots);
    scavenge_call_helpers(scavenge);
    rescanned += roots_visit_movable(collector->refs, visitor, ROOTS_YOUNG, cycle->roots);
    size_t queued = cycle->finalizers_queued;
    if (scavenge_trace(scavenge))
        judge_records(collector, cycle, (struct tracer *)visitor);
    outcome->finalizers_queued = cycle->finalizers_queued - queued;
    struct scavenge_totals totals = scavenge_end(scavenge);

    ASSERT(AGEING, !totals.skipped_large || !totals.copied_objects);
    outcome->traced = !totals.skipped_large;
    outcome->ageing = plan.ageing && outcome->traced;
    outcome->promoted[RAMP_PROMOTION_COPIED] = totals.copied_bytes;
    outcome->aged_survivors = totals.aged_survivors;
    outcome->small_aged_survivors = totals.small_aged_survivors;
    outcome->work = totals.work;
    outcome->cards = totals.cards;
    outcome->rescanned_bytes = rescanned + totals.rescanned_bytes;
    cycle->roots[ROOT_CARD] += totals.cards;
    cycle->pinned_bytes += totals.pinned_bytes;
    cycle->copied_objects += totals.copied_objects;
    cycle->pause_helpers = (unsigned)max_size(cycle->pause_helpers, totals.helpers);
    cycle->shared_atomics += totals.block_locks;
    collector->last_minor_work = totals.work;
}

/* Under the lock. */
static void tell_pacer_of_abilities(struct collector *collector)
{
    struct pacer *pacer = &collector->pacer;
    pacer->cannot_track = !collector_can_track(collector);
    pacer->minors_judge = !LOAD(collector->refs->keyed.only_majors_judge);
    pacer->weak.now = hosting_weak_counts(collector);
}

/* A compaction, which may follow marking, needs the cards too. */
static bool needs_watching(const struct collector *collector)
{
    return pacer_minors_trace(&collector->pacer) || space_rescans_cards(collector->space) ||
           (collector->options->moving && collector->major.active &&
            collector->space->pages.is_watching);
}

void young_follow_mode(struct collector *collector)
{
    lock_acquire(&collector->lock);
    tell_pacer_of_abilities(collector);
    bool watching = needs_watching(collector);
    lock_release(&collector->lock);
    pages_set_watching(collector->space, watching);
}

static void record(struct collector *collector, struct cycle *cycle, struct young_outcome *outcome)
{
    size_t young = outcome->fresh_bytes + outcome->aged_bytes;
    size_t kept = outcome->kept_young;
    for (int path = 0; path < PROMOTION_PATHS; path++)
        kept += outcome->promoted[path];
    ASSERT(ACCOUNTS, kept <= young && outcome->aged_bytes == collector->pacer.aged_bytes);
    ASSERT(TENURING, outcome->ageing || !outcome->kept_young);
    cycle->young_bytes += outcome->fresh_bytes;
    cycle->write_faults += outcome->faults;
    cycle->aged_bytes += outcome->aged_bytes;
    cycle->traced_bytes += outcome->traced ? young : 0;
    cycle->young_freed_bytes += outcome->freed_bytes = young - kept;

    struct pacer *pacer = &collector->pacer;
    lock_acquire(&collector->lock);
    outcome->promoted[RAMP_PROMOTION_EXTERNAL] = externals_promote(collector->refs);
    pacer_note_quota(pacer, LOAD(collector->space->commitment.quota));
    tell_pacer_of_abilities(collector);
    pacer_note_young(pacer, outcome);
    collector->largest_credit = pacer_largest_credit(pacer, outcome->threads);
    lock_release(&collector->lock);
    for (int path = 0; path < PROMOTION_PATHS; path++)
        cycle->promoted[path] += outcome->promoted[path];
}

void young_collect(struct collector *collector, struct cycle *cycle)
{
    struct space *space = collector->space;
    struct young_outcome outcome = {.was_asked_for =
                                        cycle->identity.kind == RAMP_MINOR &&
                                        cycle->identity.trigger == RAMP_TRIGGER_EXPLICIT};
    bool traces = must_trace(collector, cycle);
    if (traces || space->pages.is_watching || space_rescans_cards(space)) {
        struct tracking_cost cost = pages_harvest(space);
        outcome.faults = cost.faults;
        outcome.walked_pages = cost.walked;
    }
    /* The kernel may have refused just now. */
    traces = traces && collector_can_track(collector);
    young_close(collector, &outcome);
    collector->reached(collector, BEFORE_MINOR, cycle);
    cards_harvest(space);
    if (traces)
        trace(collector, cycle, &outcome);
    if (!outcome.traced)
        young_promote_untraced(space);
    young_settle(space, &outcome);
    record(collector, cycle, &outcome);
    lock_acquire(&collector->lock);
    bool watching = needs_watching(collector);
    lock_release(&collector->lock);
    pages_protect(space, watching);
    if (space->recording)
        evacuation_keep_peers(space, &collector->refs->peers.young);
    roots_end_minor(collector->refs, outcome.kept_young);
    collector->reached(collector, AFTER_MINOR, cycle);
}
