#include "gc/policy/pacer.h"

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
/* For each live byte that has to be scanned, and for each that doesn't. */
#define HEADROOM 0.6
#define HEADROOM_UNDER_PEAK 1.25
#define PEAK_DECAY 0.98
#define LEAF_HEADROOM 0.15
#define LEAST_HEADROOM (2 * MIB)
/* What a small nursery leaves of this is headroom too, since its survivors need it. */
#define SPARE_OF_SMALL_HEAP (4 * MIB)
/* Up to this much, half of any heap costs little memory, and saves many majors. */
#define CHEAP_HEADROOM (8 * MIB)
/* Without minors all garbage takes headroom, and there is no nursery to keep beside it. */
#define UNTRACKED_HEADROOM 0.9
/* A heap is often largest just before much of it dies. */
#define GROWING_HEADROOM 0.55
#define UNTRACKED_HEADROOM_UNDER_PEAK 3
#define LEAST_UNTRACKED_HEADROOM (3 * MIB / 4)
#define CHEAP_UNTRACKED_HEADROOM (2 * MIB)
#define CHEAP_HEADROOM_A_COST 6
/* Such a minor only sets bits, so that a major's first pause has few left to set. */
#define UNTRACKED_NURSERY (32 * MIB)
#define COST_OF_AN_EMPTY_MAJOR (48 * KIB)
/* A host's program has lived with pauses that mark its whole heap, and is to lose no time. */
#define LARGEST_PAUSED_MARKING (8 * MIB)
#define LARGEST_PAUSED_MARKING_OF_HOST (192 * MIB)
/* Concurrent majors come sooner, and mark more, than those that stop the world. */
#define SURCHARGE_ON_PROMOTION 0.25
#define LIBGC_HEAP_DECAY 0.998
/* So that a heap which the program has sized takes a finalizer for each 256 bytes of its room. */
#define COST_OF_ROOM_ASKED_FOR 64
#define LEAST_HOST_INTERVAL (64 * KIB)
#define SMALLEST_CREDIT (16 * KIB)
#define LARGEST_CREDIT (128 * KIB)
#define QUICK_MAJOR_WORK (512 * KIB)
#define LARGEST_QUICK_HEAP (16 * MIB)
#define LEAST_ROOM_FOR_SWEEP (256 * KIB)
#define SLOWEST_CLOCK 0.25
#define FUTILE_SHARE 0.1
#define NEGLIGIBLE_SHARE 0.01
#define BACK_OFF_SURVIVAL 0.5
#define ALLOWANCE_SURVIVAL 0.9
#define UNTRACED_NURSERIES 16
#define LARGEST_UNTRACED_BUDGET (32 * MIB)
#define YOUNG_EXTERNAL_LIMIT (32 * MIB)
#define LEAST_EXTERNAL_HEADROOM (64 * MIB)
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

static size_t cost_of_marking(const struct pacer *pacer, size_t live)
{
    return scaled(live, pacer->costly_share) + pacer->root_bytes / 4 + COST_OF_AN_EMPTY_MAJOR;
}

size_t pacer_major_cost(const struct pacer *pacer)
{
    return cost_of_marking(pacer, pacer->live_bytes);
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

/* A sixteenth of a limit is left for holes. */
static size_t room_under(const struct pacer *pacer, size_t limit, size_t live)
{
    return max_size(excess(limit - limit / 16, pacer_nursery(pacer) + live), limit / 32);
}

/* A heap can outgrow its soft limit, and must not then spend all its time in cycles. */
static size_t within_limits(const struct pacer *pacer, size_t live, size_t growth)
{
    size_t soft_room = max_size(room_under(pacer, pacer->soft_limit, live), live / 8);
    return min_size(min_size(growth, soft_room), room_under(pacer, pacer->limit, live));
}

static bool is_growing(const struct pacer *pacer)
{
    return pacer->live_bytes && pacer->growth_survival > 0.5;
}

static size_t generational_headroom(const struct pacer *pacer, size_t live)
{
    size_t costly = scaled(live, pacer->costly_share);
    size_t least = clamp_size(max_size(live / 2, excess(SPARE_OF_SMALL_HEAP, pacer->minors.fitted)),
                              LEAST_HEADROOM, CHEAP_HEADROOM);
    size_t wanted = scaled(costly, HEADROOM) + scaled(live - costly, LEAF_HEADROOM);
    return max_size(wanted, min_size(least, pacer->soft_limit / 8)) + pacer->minors.rescanned_bytes;
}

static size_t untracked_headroom(const struct pacer *pacer, size_t live)
{
    size_t costly = scaled(live, pacer->costly_share);
    size_t cheap = clamp_size(CHEAP_HEADROOM_A_COST * cost_of_marking(pacer, live),
                              LEAST_UNTRACKED_HEADROOM, CHEAP_UNTRACKED_HEADROOM);
    return scaled(costly, is_growing(pacer) ? GROWING_HEADROOM : UNTRACKED_HEADROOM) +
           scaled(live - costly, LEAF_HEADROOM) + min_size(cheap, pacer->soft_limit / 8) +
           pacer->root_bytes / 2;
}

static size_t as_asked_for(const struct pacer *pacer, size_t live, size_t wanted)
{
    return max_size(max_size(scaled(wanted, pacer->headroom_factor), pacer->least_headroom),
                    excess(pacer->least_heap, live));
}

/* How far the old generation may grow past `live`: in proportion to what a major costs. Memory that
 * the heap has lately used is there anyway, but for what a concurrent cycle needs as its runway. */
static size_t headroom_in(const struct pacer *pacer, enum collection_mode mode, size_t live)
{
    size_t costly = scaled(live, pacer->costly_share);
    size_t under_peak = excess(pacer->peak_bytes, live);
    bool is_paused = mode == MODE_PAUSED;
    size_t wanted = as_asked_for(pacer, live,
                                 is_paused ? untracked_headroom(pacer, live)
                                           : generational_headroom(pacer, live));
    size_t at_hand = is_paused ? min_size(under_peak, UNTRACKED_HEADROOM_UNDER_PEAK * costly)
                               : min_size(under_peak / 3 * 2, scaled(costly, HEADROOM_UNDER_PEAK));
    /* A program that asks for less memory means that too. One that asks for more would otherwise
     * raise the peak with each major. */
    if (pacer->headroom_factor < 1)
        at_hand = scaled(at_hand, pacer->headroom_factor);
    return within_limits(pacer, live, max_size(max_size(wanted, at_hand), SMALLEST_NURSERY));
}

static size_t headroom(const struct pacer *pacer, size_t live)
{
    return headroom_in(pacer, pacer_mode(pacer), live);
}

/* libgc lets its heap grow by two thirds of what it scans, and a twelfth of the rest. Where
 * finalizers are dense, it collects sooner. */
static size_t growth_of_libgc(const struct pacer *pacer)
{
    size_t costly = scaled(pacer->live_bytes, pacer->costly_share);
    size_t growth = (2 * costly + (pacer->live_bytes - costly) / 4) / 3;
    if (pacer->weak.is_dense)
        return max_size(growth / 2, min_size(growth, CHEAP_HEADROOM / 2));
    return growth + pacer->root_bytes / 3;
}

/* And it fills the heap that it has before it collects. */
static struct weak_terms weak_terms(const struct pacer *pacer, size_t young)
{
    size_t live = pacer->live_bytes;
    size_t interval = growth_of_libgc(pacer);
    if (!pacer->weak.is_dense || interval > LEAST_HOST_INTERVAL)
        interval = clamp_size(excess(pacer->heap_of_libgc, live), interval, 3 * interval);
    return (struct weak_terms){
        .interval = max_size(as_asked_for(pacer, live, interval), LEAST_HOST_INTERVAL),
        .major_cost =
            pacer_major_cost(pacer) + excess(pacer->least_heap, live) * COST_OF_ROOM_ASKED_FOR,
        .young_bytes = young,
        .is_one_pause = pacer_mode(pacer) == MODE_PAUSED || pacer_expects_quick_major(pacer),
        .minors_judge = pacer->minors_judge && pacer_minors_trace(pacer),
    };
}

static bool weak_records_want_major(const struct pacer *pacer, size_t young)
{
    return pacer->is_hosted && weak_pace_urgency(&pacer->weak, weak_terms(pacer, young)) >= 1;
}

size_t pacer_largest_credit(const struct pacer *pacer, unsigned threads)
{
    size_t between_cycles =
        pacer_minors_trace(pacer) ? pacer_nursery(pacer) : headroom(pacer, pacer->live_bytes);
    return clamp_size(between_cycles / 16 / max_size(threads, 1), SMALLEST_CREDIT, LARGEST_CREDIT);
}

/* A major that starts at twice what the futile ones before it marked keeps their sum, with its own,
 * within one and a half times the live size. Buffers cost nothing to mark, and earn no such wait.
 * Without minors nothing would show that objects have begun to die; and libgc has no such wait. */
static size_t backed_off_start(const struct pacer *pacer, size_t live)
{
    if (pacer->is_hosted || pacer_mode(pacer) != MODE_GENERATIONAL)
        return 0;
    size_t growth = scaled(excess(2 * pacer->futile_marking, live), 1 - pacer->bulk_share);
    return live + min_size(growth, within_limits(pacer, live, SIZE_MAX) / 2);
}

/* How far it may grow on, during the cycle. That is what the last cycle would have needed at the
 * slowest clock; where it is more than half the headroom, assists make up the rest. While the old
 * generation's growth mostly stays live, it has come far enough already. */
static size_t runway(const struct pacer *pacer, size_t live, size_t room)
{
    bool stands_still = pacer_mode(pacer) == MODE_PAUSED;
    size_t needed = is_growing(pacer) || stands_still
                        ? 0
                        : scaled(live, pacer->growth_per_mark / SLOWEST_CLOCK);
    return clamp_size(needed, room / 8, room / 2);
}

struct pacer_thresholds pacer_thresholds(const struct pacer *pacer)
{
    size_t live = pacer->live_bytes;
    size_t room = headroom(pacer, live);
    size_t ahead = runway(pacer, live, room);
    size_t goal = live + within_limits(pacer, live, room + ahead);
    size_t start = goal - ahead;
    size_t put_off_to = max_size(pacer->allowance, backed_off_start(pacer, live));
    if (start < put_off_to) {
        start = put_off_to;
        goal = start + headroom(pacer, start) / 8;
    }
    size_t external_headroom = max_size((pacer->live_external + live) / 2, LEAST_EXTERNAL_HEADROOM);
    return (struct pacer_thresholds){start, goal, pacer->live_external + external_headroom};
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
        (pacer->is_hosted && weak_pace_wants_minor(&pacer->weak, weak_terms(pacer, young))))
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
        return weak_pace_has_overrun(&pacer->weak, weak_terms(pacer, 0));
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
    size_t needed = live + headroom(pacer, live) + pacer->plan.promoted + pacer_nursery(pacer);
    return held > needed + needed / 2;
}

bool pacer_expects_quick_major(const struct pacer *pacer)
{
    return !is_growing(pacer) &&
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
            weak_pace_progress(&pacer->weak, weak_terms(pacer, pacer->young_bytes));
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
        .marking_per_byte = share(old, headroom(pacer, old)),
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
    struct weak_terms weak = weak_terms(pacer, 0);
    size_t promoted = excess(outcome->fresh_bytes, outcome->freed_bytes);
    size_t room = headroom_in(pacer, MODE_PAUSED, live);
    double by_bytes = share(outcome->freed_bytes, room);
    if (cost_of_marking(pacer, live) <= pacer->modes.largest_paused)
        by_bytes -= SURCHARGE_ON_PROMOTION * share(promoted, room);
    if (pacer->is_hosted)
        by_bytes -= share(outcome->freed_bytes, weak_pace_period(&pacer->weak, weak));
    size_t quota = weak_pace_quota(&pacer->weak, weak);
    double by_finalizers = share(outcome->finalizers_queued, quota);
    size_t major_cost = cost_of_marking(pacer, live);
    return (struct mode_terms){
        .major_cost = major_cost,
        .majors_spared =
            outcome->finalizers_queued && by_finalizers > by_bytes ? by_finalizers : by_bytes,
        .finalizer_cost = scaled(major_cost, share(pacer->weak.survivors, quota)),
        .is_growing = !pacer->live_bytes || is_growing(pacer),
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
        .runway = max_size(excess(thresholds.goal_bytes, old), headroom(pacer, live) / 8),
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
    pacer->live_bytes += is_growing(pacer) ? plan->promoted : 0;
    pacer->heap_of_libgc = max_size(scaled(pacer->heap_of_libgc, LIBGC_HEAP_DECAY),
                                    outcome->marked_bytes + growth_of_libgc(pacer));
    if (outcome->was_concurrent)
        mode_note_concurrent_major(&pacer->modes, pacer_major_cost(pacer), is_growing(pacer));
    pacer->live_external = excess(pacer->old_external, plan->promoted_external);

    size_t live_peers = excess(pacer->peers, plan->added_peers);
    pacer->futile_round =
        live_peers && outcome->dead_peers <= excess(live_peers, pacer->live_peers) / 8;
    pacer->live_peers = live_peers;
    pacer->live_peer_cost = excess(pacer->peer_cost, plan->added_peer_cost);
    pacer->planned = false;
    return futile;
}
