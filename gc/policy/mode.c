#include "gc/policy/mode.h"

/* With protecting the page again. */
#define COST_OF_A_FAULT 2048
/* Looking through a card, beside what is traced from it. */
#define COST_OF_A_CARD 56
#define COST_OF_A_PAUSE (24 * KIB)
#define ROOT_BYTES_A_COST 4
#define COST_OF_A_WALKED_PAGE 8
/* What a minor frees is used again while it is in the cache. */
#define FREED_BYTES_A_SAVING 12

/* A loss of this much, or of this share of a major, is no accident. */
#define LEAST_TOLERANCE (2 * MIB)
#define TOLERANCES_A_MAJOR 8
/* What was saved earlier excuses at most this many. */
#define MOST_TOLERANCES_SAVED 4
/* So a try costs at most an eighth of a byte's marking for each that is allocated, and soon less.
 */
#define REST_A_TOLERANCE 8
#define MOST_FAILURES 4

/* Shorter than the pauses that tracking would bring. */
#define SHORT_PAUSE (4 * MIB)
#define DEAR_SHARE_OF_MARKING 4

static bool would_pause(const struct mode_policy *policy, size_t major_cost)
{
    return major_cost <= policy->largest_paused &&
           (major_cost <= SHORT_PAUSE || policy->concurrency_is_dear);
}

enum collection_mode mode_chosen(const struct mode_policy *policy, size_t major_cost)
{
    if (!policy->rests)
        return MODE_GENERATIONAL;
    return would_pause(policy, major_cost) ? MODE_PAUSED : MODE_CONCURRENT;
}

static size_t cost_of_tracking(const struct young_outcome *outcome)
{
    return outcome->faults * COST_OF_A_FAULT + outcome->cards * COST_OF_A_CARD + outcome->work +
           outcome->rescanned_bytes / ROOT_BYTES_A_COST +
           outcome->walked_pages * COST_OF_A_WALKED_PAGE + COST_OF_A_PAUSE;
}

void mode_note_minor(struct mode_policy *policy, const struct young_outcome *outcome,
                     struct mode_terms terms)
{
    if (!policy->adapts)
        return;
    /* Without tracking, each would have to scan the whole heap. */
    if (outcome->was_asked_for) {
        policy->rests = false;
        policy->balance = 0;
        return;
    }
    size_t cost = cost_of_tracking(outcome);
    /* What is promoted meanwhile is scanned, and outlasts the cycle whether it lives or not. */
    if (terms.is_marking) {
        size_t promoted = excess(outcome->fresh_bytes, outcome->freed_bytes);
        policy->cost_while_marking += cost + promoted;
        policy->cost_of_promoting += promoted + min_size(outcome->work, promoted);
    }
    if (policy->rests) {
        policy->rest_left =
            excess(policy->rest_left, max_size(outcome->fresh_bytes, terms.finalizer_cost));
        policy->rests = policy->rest_left;
        return;
    }
    size_t major_cost = terms.major_cost +
                        (would_pause(policy, terms.major_cost) ? 0 : policy->cost_of_concurrency);
    ptrdiff_t saving = (ptrdiff_t)((double)major_cost * terms.majors_spared) +
                       (ptrdiff_t)(outcome->freed_bytes / FREED_BYTES_A_SAVING);
    size_t tolerance = max_size(terms.major_cost / TOLERANCES_A_MAJOR, LEAST_TOLERANCE);
    /* The nursery grows with the roots only once a minor has met them. */
    tolerance = max_size(tolerance, outcome->rescanned_bytes);
    ptrdiff_t most_saved = (ptrdiff_t)(MOST_TOLERANCES_SAVED * tolerance);
    policy->balance += saving - (ptrdiff_t)cost;
    if (policy->balance >= most_saved) {
        policy->balance = most_saved;
        policy->failures = 0;
    }
    if (policy->balance > -(ptrdiff_t)tolerance)
        return;
    /* One minor may have lost far more than was tolerated. */
    policy->rest_left = (size_t)-policy->balance * REST_A_TOLERANCE << policy->failures;
    policy->rests = true;
    policy->balance = 0;
    /* A heap that is being built says nothing of what comes next. */
    if (!terms.is_growing)
        policy->failures = (unsigned)min_size(policy->failures + 1, MOST_FAILURES);
}

/* What a growing heap promotes has to be marked in any mode. */
void mode_note_concurrent_major(struct mode_policy *policy, size_t major_cost, bool is_growing)
{
    if (is_growing)
        policy->cost_while_marking = excess(policy->cost_while_marking, policy->cost_of_promoting);
    policy->cost_of_promoting = 0;
    policy->concurrency_is_dear = policy->cost_while_marking > major_cost / DEAR_SHARE_OF_MARKING;
    policy->cost_of_concurrency = policy->cost_while_marking;
    policy->cost_while_marking = 0;
}
