#include "gc/policy/pacer.h"

/* From what a second-level cache holds to what can all survive in a pause of a few milliseconds. */
#define LEAST_FITTED_NURSERY (512 * KIB)
#define FIRST_FITTED_NURSERY MIB
#define LARGEST_FITTED_NURSERY (8 * MIB)
#define NEGLIGIBLE_SURVIVAL 0.005
#define AGELESS_MIDDLE_SHARE 0.4
#define SURVIVORS_A_PAUSE (256 * KIB)
#define NURSERY_PER_THREAD (512 * KIB)
/* The kernel walks all page tables in each minor, so a larger heap has fewer of them. */
#define OLD_BYTES_PER_SCANNED_NURSERY 48
/* About half a millisecond of scanning, when they are scattered. */
#define MOST_YOUNG_CARDS 4096
#define HEADROOM 0.7
#define LEAST_HEADROOM (24 * MIB)
/* A heap this small may double: that costs little memory, and saves a third of its majors. */
#define DOUBLING_HEAP (48 * MIB)
#define SLOWEST_CLOCK 0.25
#define FUTILE_SHARE 0.1
#define ALLOWANCE_SURVIVAL 0.9
#define UNTRACED_SURVIVAL 0.97
#define LEAST_UNTRACED_STREAK (4 * MIB)
#define UNTRACED_NURSERIES 16
#define LARGEST_UNTRACED_BUDGET (32 * MIB)
#define YOUNG_EXTERNAL_LIMIT (32 * MIB)
#define LEAST_EXTERNAL_HEADROOM (64 * MIB)
#define LEAST_PEER_COST_HEADROOM (32 * MIB)
#define PEER_OVERRUN 4
#define STRESS_MAJOR_PERIOD 16

static size_t scaled(size_t bytes, double factor)
{
    return (size_t)((double)bytes * factor);
}

static double share(size_t part, size_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static size_t excess(size_t bytes, size_t over)
{
    return bytes > over ? bytes - over : 0;
}

struct pacer pacer_new(size_t nursery, size_t limit, size_t allowance)
{
    return (struct pacer){
        .nursery = nursery,
        .limit = limit,
        .soft_limit = SIZE_MAX,
        .allowance = min_size(allowance, limit / 4),
        .fitted_nursery = FIRST_FITTED_NURSERY,
        .survival = 1,
        .growth_survival = 1,
        .growth_per_mark = 1,
    };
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
    size_t chosen = max_size(pacer->fitted_nursery, pacer->threads * NURSERY_PER_THREAD);
    if (pacer->scans_pages)
        chosen = max_size(chosen, pacer->old_bytes / OLD_BYTES_PER_SCANNED_NURSERY);
    chosen = min_size(chosen, pacer->soft_limit / 16);
    size_t wanted = pacer->nursery ? pacer->nursery : min_size(chosen, LARGEST_CHOSEN_NURSERY);
    return min_size(wanted, pacer->limit / (pacer->nursery ? 2 : 8));
}

/* A sixteenth of a limit is left for holes. */
static size_t room_under(const struct pacer *pacer, size_t limit, size_t live)
{
    return max_size(excess(limit - limit / 16, pacer_nursery(pacer) + live), limit / 32);
}

/* How far the old generation may grow past `live`. A heap can outgrow its soft limit, and must not
 * then spend all its time in cycles. */
static size_t headroom(const struct pacer *pacer, size_t live)
{
    size_t least = max_size(min_size(live, DOUBLING_HEAP), LEAST_HEADROOM);
    size_t wanted = max_size(scaled(live, HEADROOM), min_size(least, pacer->soft_limit / 8));
    size_t soft_room = max_size(room_under(pacer, pacer->soft_limit, live), live / 8);
    return min_size(min_size(wanted, soft_room), room_under(pacer, pacer->limit, live));
}

static bool is_growing(const struct pacer *pacer)
{
    return pacer->live_bytes && pacer->growth_survival > 0.5;
}

/* The part of the headroom that is kept for growth during a cycle. It is what the last cycle would
 * have needed at the slowest clock; where that is more than half, assists make up the rest. While
 * the old generation's growth mostly stays live, an early start would be futile, so it backs off.
 */
static size_t runway(const struct pacer *pacer, size_t live)
{
    size_t room = headroom(pacer, live);
    size_t needed = is_growing(pacer) ? 0 : scaled(live, pacer->growth_per_mark / SLOWEST_CLOCK);
    return min_size(max_size(needed, room / 8), room / 2);
}

struct pacer_thresholds pacer_thresholds(const struct pacer *pacer)
{
    size_t live = pacer->live_bytes;
    size_t goal = live + headroom(pacer, live);
    size_t start = goal - runway(pacer, live);
    if (start < pacer->allowance) {
        start = pacer->allowance;
        goal = start + headroom(pacer, start) / 4;
    }
    size_t external_headroom = max_size((pacer->live_external + live) / 2, LEAST_EXTERNAL_HEADROOM);
    return (struct pacer_thresholds){start, goal, pacer->live_external + external_headroom};
}

/* The old size that a minor would leave. Going by this, and not by the last minor's result, makes
 * majors start at the same points whatever the nursery's size. */
static bool would_reach_start(const struct pacer *pacer, size_t young)
{
    return pacer->old_bytes + scaled(young, pacer->survival) >= pacer_thresholds(pacer).start_bytes;
}

bool pacer_admits(const struct pacer *pacer, size_t bytes, bool in_major)
{
    size_t young = pacer->young_bytes + bytes;
    if (!pacer->young_bytes || young <= SMALLEST_NURSERY)
        return true;
    if (!pacer->nursery && pacer->young_cards >= MOST_YOUNG_CARDS)
        return false;
    return young <= pacer_nursery(pacer) && (in_major || !would_reach_start(pacer, young));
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
    if (pacer_old_external_is_due(pacer))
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

/* Only a large object overfills the nursery. Scanning it would make a long pause, and say nothing
 * about the small ones. */
static bool is_overfull(const struct pacer *pacer, size_t young)
{
    return young > 2 * pacer_nursery(pacer);
}

bool pacer_skips_tracing(const struct pacer *pacer)
{
    size_t young = pacer->young_bytes;
    size_t budget = pacer->untraced_budget;
    if (pacer->may_overdraw && is_overfull(pacer, young))
        budget = 2 * pacer->survival_streak;
    return budget && young <= budget && !pacer_external_is_due(pacer);
}

static size_t peer_cost_headroom(const struct pacer *pacer)
{
    size_t usual = max_size(scaled(pacer->live_peer_cost, HEADROOM), LEAST_PEER_COST_HEADROOM);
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

size_t pacer_debt(const struct pacer *pacer, size_t work, size_t allocated)
{
    size_t due = excess(allocated, 2 * pacer_nursery(pacer)) / 4;
    if (!pacer->planned)
        return excess(due, work);
    const struct pacer_plan *plan = &pacer->plan;
    size_t growth = plan->promoted + scaled(pacer->young_bytes, pacer->survival);
    double progress = progress_due(growth, plan->runway);
    double external_progress = progress_due(plan->promoted_external, plan->external_runway);
    progress = progress > external_progress ? progress : external_progress;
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

/* A larger nursery helps only where objects die for being given longer. Then its survivors are at
 * its ends: the newest, and what dead old objects still hold of the oldest. Where they are all
 * through it, or there are hardly any, a small one has shorter pauses and stays in the cache. */
static void fit_nursery(struct pacer *pacer, const struct young_outcome *outcome, size_t survived)
{
    pacer->middle_survivors = (3 * pacer->middle_survivors + outcome->middle_survivors) / 4;
    pacer->usual_survivors = (3 * pacer->usual_survivors + survived) / 4;
    size_t size = pacer->fitted_nursery;
    bool ageless = share(pacer->middle_survivors, pacer->usual_survivors) > AGELESS_MIDDLE_SHARE;
    bool shrinks = share(pacer->usual_survivors, size) < NEGLIGIBLE_SURVIVAL ||
                   (ageless && pacer->usual_survivors > SURVIVORS_A_PAUSE);
    size_t grown = size + size / (ageless ? 16 : 2);
    /* The averages lag, and cycles that take a part of a nursery lower them. */
    bool may_grow =
        !ageless || scaled(grown, share(survived, outcome->small_bytes)) <= SURVIVORS_A_PAUSE;
    size = shrinks ? size - size / 4 : may_grow ? grown : size;
    pacer->fitted_nursery = min_size(max_size(size, LEAST_FITTED_NURSERY), LARGEST_FITTED_NURSERY);
}

static void note_survival(struct pacer *pacer, const struct young_outcome *outcome)
{
    size_t survived =
        outcome->promoted[RAMP_PROMOTION_COPIED] + outcome->promoted[RAMP_PROMOTION_IN_PLACE];
    double survival = share(survived, outcome->small_bytes);
    fit_nursery(pacer, outcome, survived);
    if (survival < ALLOWANCE_SURVIVAL && pacer->allowance) {
        pacer->allowance = 0;
        /* Nearly all of it survived so far, which is as good as a major's word. */
        pacer->live_bytes = max_size(pacer->live_bytes, pacer->old_bytes);
        pacer->growth_survival = 0;
    }
    /* Each traced minor that confirms the streak earns as much again as the streak before it. */
    bool continues = survival >= UNTRACED_SURVIVAL;
    size_t most = min_size(UNTRACED_NURSERIES * pacer_nursery(pacer), LARGEST_UNTRACED_BUDGET);
    most = min_size(most, excess(min_size(pacer->limit, pacer->soft_limit), pacer->old_bytes) / 4);
    bool proven = pacer->nursery || pacer->survival_streak >= LEAST_UNTRACED_STREAK;
    pacer->untraced_budget = continues && proven ? min_size(pacer->survival_streak, most) : 0;
    pacer->may_overdraw = continues;
    pacer->survival_streak = continues ? pacer->survival_streak + outcome->young_bytes : 0;
}

void pacer_note_young(struct pacer *pacer, const struct young_outcome *outcome)
{
    size_t promoted = 0;
    for (int path = 0; path < PROMOTION_PATHS; path++)
        promoted += outcome->promoted[path];
    size_t external = outcome->promoted[RAMP_PROMOTION_EXTERNAL];
    promoted -= external;

    /* A nearly empty nursery is no sample: what was allocated last is always alive. */
    if (!outcome->traced) {
        pacer->may_overdraw &= !is_overfull(pacer, outcome->young_bytes);
        pacer->untraced_budget = excess(pacer->untraced_budget, outcome->young_bytes + 1);
        pacer->survival_streak += outcome->young_bytes;
    } else if (outcome->small_bytes >= SMALLEST_NURSERY / 2) {
        note_survival(pacer, outcome);
    }
    if (outcome->young_bytes >= SMALLEST_NURSERY / 2)
        pacer->survival = share(promoted, outcome->young_bytes);
    pacer->old_bytes += promoted;
    pacer->old_external += external;
    pacer->plan.promoted += promoted;
    pacer->plan.promoted_external += external;
    pacer->young_bytes = 0;
    pacer->young_cards = 0;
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
    };
}

void pacer_note_remark(struct pacer *pacer)
{
    pacer->plan.promoted_while_marking = pacer->plan.promoted;
}

bool pacer_note_major(struct pacer *pacer, const struct major_outcome *outcome)
{
    const struct pacer_plan *plan = &pacer->plan;
    bool futile = share(outcome->freed_bytes + outcome->dead_external,
                        plan->old_bytes + plan->old_external) < FUTILE_SHARE;
    if (!futile)
        pacer->allowance = 0;
    size_t growth = excess(plan->old_bytes, pacer->live_bytes);
    pacer->growth_survival = futile ? 1 : share(excess(growth, outcome->freed_bytes), growth);
    pacer->growth_per_mark = share(plan->promoted_while_marking, outcome->marked_bytes);

    /* What was promoted meanwhile was never judged. Counting it would inflate a steady heap's goal,
     * and leaving it out would make a growing heap's majors come too close together. */
    pacer->live_bytes = outcome->marked_bytes;
    pacer->live_bytes += is_growing(pacer) ? plan->promoted : 0;
    pacer->live_external = excess(pacer->old_external, plan->promoted_external);

    size_t live_peers = excess(pacer->peers, plan->added_peers);
    pacer->futile_round =
        live_peers && outcome->dead_peers <= excess(live_peers, pacer->live_peers) / 8;
    pacer->live_peers = live_peers;
    pacer->live_peer_cost = excess(pacer->peer_cost, plan->added_peer_cost);
    pacer->planned = false;
    return futile;
}
