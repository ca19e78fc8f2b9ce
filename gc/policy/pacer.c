#include "gc/policy/pacer.h"

#include "gc/policy/headroom.h"

/* What can all survive in a pause of under two milliseconds, and what a small heap can afford. */
#define LARGEST_FITTED_NURSERY (4 * MIB)
#define NURSERY_OF_SMALL_HEAP (3 * MIB / 2)
#define LARGEST_SCANNED_NURSERY (64 * MIB)
/* The kernel walks all page tables in each minor, so a larger heap has fewer of them. */
#define OLD_BYTES_PER_SCANNED_NURSERY 48
/* About half a millisecond of scanning, when they are scattered. */
#define MOST_YOUNG_CARDS 4096
/* A probe expects each card to lead on to survivors, which take as long again or more. */
#define MOST_PROBED_CARDS 1536
/* Where a minor is long anyway, ending the nursery early would only repeat its rescanning. */
#define RESCANNED_BYTES_A_CARD 128
#define PEAK_DECAY 0.98
/* Such a minor only sets bits, so that a major's first pause has few left to set. */
#define UNTRACKED_NURSERY (32 * MIB)
/* A host's program has lived with pauses that mark its whole heap, and is to lose no time. */
#define LARGEST_PAUSED_MARKING (8 * MIB)
#define LARGEST_PAUSED_MARKING_OF_HOST (192 * MIB)
/* Concurrent majors come sooner, and mark more, than those that stop the world. */
#define SURCHARGE_ON_PROMOTION 0.25
#define LIBGC_HEAP_DECAY 0.998
#define SMALLEST_CREDIT (16 * KIB)
#define LARGEST_CREDIT (128 * KIB)
#define QUICK_MAJOR_WORK (512 * KIB)
#define LARGEST_QUICK_HEAP (16 * MIB)
#define LEAST_ROOM_FOR_SWEEP (256 * KIB)
#define FUTILE_SHARE 0.1
#define NEGLIGIBLE_SHARE 0.01
#define BACK_OFF_SURVIVAL 0.5
#define ALLOWANCE_SURVIVAL 0.9
#define UNTRACED_NURSERIES 16
#define LARGEST_UNTRACED_BUDGET (32 * MIB)
#define YOUNG_EXTERNAL_LIMIT (32 * MIB)
#define LEAST_PEER_COST_HEADROOM (32 * MIB)
#define PEER_COST_HEADROOM 0.7
#define PEER_OVERRUN 4
#define STRESS_MAJOR_PERIOD 16

struct pacer pacer_new(size_t nursery, size_t limit, size_t allowance)
{
    return (struct pacer){
        .nursery = nursery,
        .limit = limit,
        .soft_limit = SIZE_MAX,
        .allowance = min_size(allowance, limit / 4),
        .minors = nursery_policy_new(),
        .headroom_factor = 1,
        .costly_share = 1,
        .survival = 1,
        .growth_survival = 1,
        .growth_per_mark = 1,
    };
}

void pacer_adapt(struct pacer *pacer, bool may_stop_the_world)
{
    pacer->modes.adapts = true;
    pacer->modes.largest_paused = may_stop_the_world ? LARGEST_PAUSED_MARKING : 0;
}

void pacer_adopt(struct pacer *pacer)
{
    pacer->is_hosted = pacer->minors_judge = true;
    if (pacer->modes.largest_paused)
        pacer->modes.largest_paused = LARGEST_PAUSED_MARKING_OF_HOST;
}

size_t pacer_major_cost(const struct pacer *pacer)
{
    return pacer_cost_of_marking(pacer, pacer->live_bytes);
}

enum collection_mode pacer_mode(const struct pacer *pacer)
{
    return pacer->cannot_track ? MODE_PAUSED : mode_chosen(&pacer->modes, pacer_major_cost(pacer));
}

bool pacer_minors_trace(const struct pacer *pacer)
{
    return !pacer->cannot_track && (!pacer->modes.rests || pacer->plan.is_marking);
}

static double expected_survival(const struct pacer *pacer)
{
    return pacer_minors_trace(pacer) ? pacer->survival : 1;
}

void pacer_note_quota(struct pacer *pacer, size_t bytes)
{
    if (bytes == SIZE_MAX || bytes / 4 * 3 >= pacer->soft_limit)
        return;
    STORE(pacer->soft_limit, max_size(bytes / 4 * 3, MIB));
    pacer->allowance = min_size(pacer->allowance, pacer->soft_limit / 8);
}

size_t pacer_nursery(const struct pacer *pacer)
{
    size_t chosen = nursery_wanted(&pacer->minors);
    if (pacer->scans_pages)
        chosen = max_size(chosen, min_size(pacer->old_bytes / OLD_BYTES_PER_SCANNED_NURSERY,
                                           LARGEST_SCANNED_NURSERY));
    size_t wanted = pacer->nursery ? pacer->nursery : min_size(chosen, pacer->soft_limit / 16);
    return min_size(wanted, pacer->limit / (pacer->nursery ? 2 : 8));
}

static bool weak_records_want_major(const struct pacer *pacer, size_t young)
{
    return pacer->is_hosted &&
           weak_pace_urgency(&pacer->weak, headroom_weak_terms(pacer, young)) >= 1;
}

size_t pacer_largest_credit(const struct pacer *pacer, unsigned threads)
{
    size_t between_cycles =
        pacer_minors_trace(pacer) ? pacer_nursery(pacer) : headroom_now(pacer, pacer->live_bytes);
    return clamp_size(between_cycles / 16 / max_size(threads, 1), SMALLEST_CREDIT, LARGEST_CREDIT);
}

/* The old size that a minor would leave. Going by this, and not by the last minor's result, makes
 * majors start at the same points whatever the nursery's size. */
static bool would_reach_start(const struct pacer *pacer, size_t young)
{
    young += pacer_minors_trace(pacer) ? 0 : pacer->young_slack;
    return pacer->old_bytes + scaled(young, expected_survival(pacer)) >=
           pacer_thresholds(pacer).start_bytes;
}

/* The next minor may have to trace the aged again, which makes its pause longer. A quarter is
 * always left, so that minors stay in proportion to what is allocated. */
static size_t taken_from_nursery(const struct pacer *pacer)
{
    size_t nursery = pacer_nursery(pacer);
    size_t taken = min_size(pacer->aged_bytes, nursery / 2) + pacer->young_slack;
    return pacer->nursery ? 0 : min_size(taken, nursery / 4 * 3);
}

bool pacer_admits(const struct pacer *pacer, size_t bytes, bool in_major)
{
    size_t young = pacer->young_bytes + bytes;
    if (!pacer->young_bytes)
        return true;
    if ((!in_major && weak_records_want_major(pacer, young)) ||
        (pacer->is_hosted &&
         weak_pace_wants_minor(&pacer->weak, headroom_weak_terms(pacer, young))))
        return false;
    if (young <= SMALLEST_NURSERY)
        return true;
    if (!in_major && would_reach_start(pacer, young))
        return false;
    if (!pacer_minors_trace(pacer))
        return young <= (pacer->nursery ? pacer_nursery(pacer) : UNTRACKED_NURSERY);
    size_t most_cards =
        (nursery_probes(&pacer->minors, young) ? MOST_PROBED_CARDS : MOST_YOUNG_CARDS) +
        pacer->minors.rescanned_bytes / RESCANNED_BYTES_A_CARD;
    if (!pacer->nursery && pacer->young_cards >= most_cards)
        return false;
    return young + taken_from_nursery(pacer) <= pacer_nursery(pacer);
}

bool pacer_is_lapped(const struct pacer *pacer)
{
    if (!pacer->planned)
        return false;
    if (pacer->plan.is_marking)
        return weak_pace_has_overrun(&pacer->weak, headroom_weak_terms(pacer, 0));
    return weak_records_want_major(pacer, pacer->young_bytes) ||
           (!pacer->plan.awaits_sweep && !pacer_minors_trace(pacer) &&
            would_reach_start(pacer, pacer->young_bytes));
}

bool pacer_external_is_due(const struct pacer *pacer)
{
    return pacer->young_external >= YOUNG_EXTERNAL_LIMIT;
}

bool pacer_old_external_is_due(const struct pacer *pacer)
{
    return pacer->old_external >= pacer_thresholds(pacer).external_start_bytes;
}

enum ramp_escalation pacer_escalation(const struct pacer *pacer, enum ramp_trigger trigger,
                                      size_t incoming)
{
    if (trigger == RAMP_TRIGGER_EXPLICIT || trigger == RAMP_TRIGGER_HEAP_LIMIT)
        return RAMP_ESCALATION_NONE;
    if (would_reach_start(pacer, pacer->young_bytes + incoming))
        return RAMP_ESCALATION_OLD_GROWTH;
    if (pacer_old_external_is_due(pacer) ||
        weak_records_want_major(pacer, pacer->young_bytes + incoming))
        return RAMP_ESCALATION_EXTERNAL;
    if (trigger == RAMP_TRIGGER_STRESS && pacer->stress_cycles % STRESS_MAJOR_PERIOD == 0)
        return RAMP_ESCALATION_STRESS;
    return RAMP_ESCALATION_NONE;
}

bool pacer_wants_compaction(const struct pacer *pacer, size_t live, size_t held)
{
    size_t needed = live + headroom_now(pacer, live) + pacer->plan.promoted + pacer_nursery(pacer);
    return held > needed + needed / 2;
}

bool pacer_expects_quick_major(const struct pacer *pacer)
{
    return !pacer_is_growing(pacer) &&
           scaled(pacer->live_bytes, pacer->costly_share) <= QUICK_MAJOR_WORK &&
           pacer->old_bytes <= LARGEST_QUICK_HEAP;
}

bool pacer_skips_tracing(const struct pacer *pacer)
{
    return nursery_skips_tracing(&pacer->minors, pacer->young_bytes) &&
           !pacer_external_is_due(pacer);
}

static size_t peer_cost_headroom(const struct pacer *pacer)
{
    size_t usual =
        max_size(scaled(pacer->live_peer_cost, PEER_COST_HEADROOM), LEAST_PEER_COST_HEADROOM);
    return pacer->futile_round ? 2 * usual : usual;
}

bool pacer_peers_overrun(const struct pacer *pacer)
{
    return pacer->peer_cost >= pacer->live_peer_cost + PEER_OVERRUN * peer_cost_headroom(pacer);
}

bool pacer_peers_are_due(const struct pacer *pacer, enum ramp_trigger *trigger)
{
    *trigger = RAMP_TRIGGER_PEER_COST;
    if (pacer->peer_cost >= pacer->live_peer_cost + peer_cost_headroom(pacer))
        return true;
    /* After a futile round only running out starts another, so a full table can't cause livelock.
     */
    size_t free_slots = excess(pacer->peer_limit, pacer->live_peers);
    *trigger = RAMP_TRIGGER_PEER_LIMIT;
    return pacer->peer_limit && !pacer->futile_round &&
           pacer->peers >= pacer->peer_limit - free_slots / 4;
}

/* The first quarter of the runway is free, for the carrier to get going. */
static double progress_due(size_t growth, size_t runway_bytes)
{
    return share(excess(growth, runway_bytes / 4), runway_bytes - runway_bytes / 4);
}

/* No hole can be used until it is swept, so what is allocated meanwhile takes new blocks. A small
 * heap would grow by a great share that way, and is never long to wait for. */
bool pacer_has_outrun_sweep(const struct pacer *pacer, size_t extended)
{
    size_t room = LEAST_ROOM_FOR_SWEEP + excess(pacer->old_bytes, LARGEST_QUICK_HEAP) / 8;
    return pacer->plan.awaits_sweep && extended > room;
}

size_t pacer_debt(const struct pacer *pacer, size_t work, size_t allocated)
{
    size_t due = excess(allocated, 2 * pacer_nursery(pacer)) / 4;
    if (!pacer->planned)
        return excess(due, work);
    const struct pacer_plan *plan = &pacer->plan;
    size_t growth = plan->promoted + scaled(pacer->young_bytes, expected_survival(pacer));
    double progress = progress_due(growth, plan->runway);
    double external_progress = progress_due(plan->promoted_external, plan->external_runway);
    progress = progress > external_progress ? progress : external_progress;
    if (pacer->is_hosted && plan->is_marking) {
        double weak_progress =
            weak_pace_progress(&pacer->weak, headroom_weak_terms(pacer, pacer->young_bytes));
        progress = progress > weak_progress ? progress : weak_progress;
    }
    if (progress >= 1)
        return SIZE_MAX;
    /* At worst all is live, and all that is promoted meanwhile has to be scanned too. */
    size_t total =
        work < plan->expected_work ? plan->expected_work : plan->old_bytes + plan->promoted;
    return excess(max_size(due, scaled(total, progress)), work);
}

size_t pacer_overruns(const struct pacer *pacer)
{
    const struct pacer_plan *plan = &pacer->plan;
    return pacer->planned ? (size_t)share(excess(plan->promoted, plan->runway), plan->runway) : 0;
}

static struct nursery_bounds bounds_for_nursery(const struct pacer *pacer)
{
    size_t untraced = min_size(UNTRACED_NURSERIES * pacer_nursery(pacer), LARGEST_UNTRACED_BUDGET);
    size_t room = excess(min_size(pacer->limit, pacer->soft_limit), pacer->old_bytes);
    size_t old = max_size(pacer->live_bytes, LEAST_HEADROOM);
    return (struct nursery_bounds){
        .largest_fitted =
            min_size(NURSERY_OF_SMALL_HEAP + pacer->live_bytes / 4, LARGEST_FITTED_NURSERY),
        .largest_untraced_budget = min_size(untraced, room / 4),
        .marking_per_byte = share(old, headroom_now(pacer, old)),
        .is_fixed = pacer->nursery,
    };
}

static void end_allowance(struct pacer *pacer)
{
    pacer->allowance = 0;
    /* Nearly all of it survived so far, which is as good as a major's word. */
    pacer->live_bytes = max_size(pacer->live_bytes, pacer->old_bytes);
    pacer->growth_survival = 0;
}

/* Each thread opens a block for every class that it uses. The nursery has a share only for as many
 * as there are cores, and a crowd that takes short turns would hold several times its size. */
void pacer_note_thread(struct pacer *pacer, size_t unused_room, unsigned cores)
{
    if (++pacer->young_threads > cores)
        pacer->young_slack += unused_room;
}

/* A minor spares majors by the garbage that it frees, unless finalizers bring them as soon anyway;
 * and by the finalizers that it finds due. */
static struct mode_terms terms_for_mode(const struct pacer *pacer,
                                        const struct young_outcome *outcome)
{
    size_t live = min_size(pacer->live_bytes, pacer->old_bytes);
    live += scaled(pacer->old_bytes - live, pacer->growth_survival);
    struct weak_terms weak = headroom_weak_terms(pacer, 0);
    size_t promoted = excess(outcome->fresh_bytes, outcome->freed_bytes);
    size_t room = headroom_in(pacer, MODE_PAUSED, live);
    double by_bytes = share(outcome->freed_bytes, room);
    if (pacer_cost_of_marking(pacer, live) <= pacer->modes.largest_paused)
        by_bytes -= SURCHARGE_ON_PROMOTION * share(promoted, room);
    if (pacer->is_hosted)
        by_bytes -= share(outcome->freed_bytes, weak_pace_period(&pacer->weak, weak));
    size_t quota = weak_pace_quota(&pacer->weak, weak);
    double by_finalizers = share(outcome->finalizers_queued, quota);
    size_t major_cost = pacer_cost_of_marking(pacer, live);
    return (struct mode_terms){
        .major_cost = major_cost,
        .majors_spared =
            outcome->finalizers_queued && by_finalizers > by_bytes ? by_finalizers : by_bytes,
        .finalizer_cost = scaled(major_cost, share(pacer->weak.survivors, quota)),
        .is_growing = !pacer->live_bytes || pacer_is_growing(pacer),
        .is_marking = pacer->plan.is_marking,
    };
}

void pacer_note_young(struct pacer *pacer, const struct young_outcome *outcome)
{
    size_t promoted = 0;
    for (int path = 0; path < PROMOTION_PATHS; path++)
        promoted += outcome->promoted[path];
    size_t external = outcome->promoted[RAMP_PROMOTION_EXTERNAL];
    promoted -= external;

    if (pacer->allowance && young_outcome_is_sample(outcome) &&
        share(outcome->small_survivors, outcome->small_bytes) < ALLOWANCE_SURVIVAL)
        end_allowance(pacer);
    /* Objects die, so what was promoted may be dying too. */
    if (young_outcome_is_sample(outcome) &&
        share(outcome->small_survivors, outcome->small_bytes) < BACK_OFF_SURVIVAL)
        pacer->futile_marking = 0;
    if (outcome->traced && pacer->modes.adapts)
        pacer->root_bytes = outcome->rescanned_bytes;
    weak_pace_note_minor(&pacer->weak, outcome->fresh_bytes);
    if (!pacer->cannot_track)
        mode_note_minor(&pacer->modes, outcome, terms_for_mode(pacer, outcome));
    nursery_note_minor(&pacer->minors, outcome, bounds_for_nursery(pacer));
    if (outcome->fresh_bytes >= SMALLEST_NURSERY / 2)
        pacer->survival = share(min_size(promoted, outcome->fresh_bytes), outcome->fresh_bytes);
    pacer->aged_bytes = outcome->kept_young;
    pacer->old_bytes += promoted;
    pacer->old_external += external;
    pacer->plan.promoted += promoted;
    pacer->plan.promoted_external += external;
    pacer->young_bytes = 0;
    pacer->young_cards = 0;
    pacer->young_threads = pacer->young_slack = 0;
    pacer->young_external = 0;
}

void pacer_note_old_external(struct pacer *pacer, size_t growth)
{
    pacer->plan.promoted_external += growth;
}

void pacer_note_peer(struct pacer *pacer, size_t cost)
{
    pacer->peers++;
    pacer->peer_cost += cost;
    pacer->plan.added_peers++;
    pacer->plan.added_peer_cost += cost;
}

void pacer_note_roots(struct pacer *pacer)
{
    struct pacer_thresholds thresholds = pacer_thresholds(pacer);
    size_t old = pacer->old_bytes;
    size_t live = min_size(pacer->live_bytes, old);
    pacer->planned = true;
    pacer->plan = (struct pacer_plan){
        .old_bytes = old,
        .old_external = pacer->old_external,
        .runway = max_size(excess(thresholds.goal_bytes, old), headroom_now(pacer, live) / 8),
        .external_runway = (thresholds.external_start_bytes - pacer->live_external) / 2,
        .expected_work = live + scaled(old - live, pacer->growth_survival),
        .is_marking = true,
    };
    weak_pace_note_roots(&pacer->weak);
}

void pacer_note_remark(struct pacer *pacer)
{
    pacer->plan.promoted_while_marking = pacer->plan.promoted;
    pacer->plan.is_marking = false;
    pacer->plan.awaits_sweep = true;
}

void pacer_note_swept(struct pacer *pacer)
{
    pacer->plan.awaits_sweep = false;
}

bool pacer_note_major(struct pacer *pacer, const struct major_outcome *outcome)
{
    const struct pacer_plan *plan = &pacer->plan;
    size_t growth = excess(plan->old_bytes, pacer->live_bytes);
    bool futile = share(outcome->freed_bytes + outcome->dead_external,
                        plan->old_bytes + plan->old_external) < FUTILE_SHARE &&
                  outcome->freed_bytes <= growth / 2;
    if (!futile)
        pacer->allowance = 0;
    bool all_lived = share(outcome->freed_bytes, plan->old_bytes) < NEGLIGIBLE_SHARE;
    if (!futile || outcome->was_paced)
        pacer->futile_marking =
            futile ? (all_lived ? pacer->futile_marking : 0) + outcome->marked_bytes : 0;
    pacer->futile_marking = min_size(pacer->futile_marking, outcome->marked_bytes / 2 * 3);
    pacer->costly_share =
        outcome->kept_bytes ? share(outcome->costly_bytes, outcome->kept_bytes) : 1;
    pacer->bulk_share = share(outcome->bulk_bytes, outcome->kept_bytes);
    pacer->growth_survival = futile ? 1 : share(excess(growth, outcome->freed_bytes), growth);
    size_t peak = outcome->was_paced ? max_size(pacer->peak_bytes, plan->old_bytes) : 0;
    pacer->peak_bytes = scaled(peak, PEAK_DECAY);
    pacer->growth_per_mark = share(plan->promoted_while_marking, outcome->marked_bytes);

    /* What was promoted meanwhile was never judged. Counting it would inflate a steady heap's goal,
     * and leaving it out would make a growing heap's majors come too close together. */
    pacer->live_bytes = outcome->marked_bytes;
    pacer->live_bytes += pacer_is_growing(pacer) ? plan->promoted : 0;
    pacer->heap_of_libgc = max_size(scaled(pacer->heap_of_libgc, LIBGC_HEAP_DECAY),
                                    outcome->marked_bytes + headroom_of_libgc(pacer));
    if (outcome->was_concurrent)
        mode_note_concurrent_major(&pacer->modes, pacer_major_cost(pacer), pacer_is_growing(pacer));
    pacer->live_external = excess(pacer->old_external, plan->promoted_external);

    size_t live_peers = excess(pacer->peers, plan->added_peers);
    pacer->futile_round =
        live_peers && outcome->dead_peers <= excess(live_peers, pacer->live_peers) / 8;
    pacer->live_peers = live_peers;
    pacer->live_peer_cost = excess(pacer->peer_cost, plan->added_peer_cost);
    pacer->planned = false;
    return futile;
}
