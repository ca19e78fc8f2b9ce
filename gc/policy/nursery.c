#include "gc/policy/nursery.h"

/* About what a second-level cache holds. */
#define LEAST_FITTED_NURSERY (512 * KIB)
#define NURSERY_PER_THREAD (512 * KIB)
#define NEGLIGIBLE_SURVIVAL 0.005
#define AGELESS_MIDDLE_SHARE 0.4
#define SURVIVORS_A_PAUSE (192 * KIB)
#define UNTRACED_SURVIVAL 0.97
#define LEAST_UNTRACED_SURVIVAL 0.5
/* Tracing also packs the survivors together, which is worth as much again as what it frees. */
#define WORTH_OF_TRACING 2
#define LEAST_UNTRACED_STREAK (2 * MIB)
/* Ageing traces a lasting object twice, and spares a major the others. */
#define LASTING_SURVIVAL 0.6
#define LEAST_AGED_SAMPLE (16 * KIB)
#define MOST_FUTILE_AGEINGS 6

struct nursery_policy nursery_policy_new(void)
{
    return (struct nursery_policy){.fitted = LEAST_FITTED_NURSERY};
}

/* In proportion, so that the cost of rescanning stays linear in what is allocated. The factor is
 * larger while that takes little memory. */
static size_t nursery_for_rescans(size_t bytes)
{
    return min_size(4 * bytes, 2 * MIB + 2 * bytes);
}

size_t nursery_wanted(const struct nursery_policy *policy)
{
    return max_size(max_size(policy->fitted, policy->threads * NURSERY_PER_THREAD),
                    nursery_for_rescans(policy->rescanned_bytes));
}

bool nursery_ages(const struct nursery_policy *policy)
{
    return !policy->ageing_rest;
}

bool nursery_skips_tracing(const struct nursery_policy *policy, size_t young_bytes)
{
    return policy->untraced_budget && young_bytes <= policy->untraced_budget;
}

bool nursery_probes(const struct nursery_policy *policy, size_t young_bytes)
{
    return policy->survival_streak >= LEAST_UNTRACED_STREAK &&
           !nursery_skips_tracing(policy, young_bytes);
}

/* A larger nursery helps only where objects die for being given longer. Then its survivors are at
 * its ends: the newest, and what dead old objects still hold of the oldest. Where they are all
 * through it, or there are hardly any, a small one has shorter pauses and stays in the cache. */
static void fit(struct nursery_policy *policy, const struct young_outcome *outcome, size_t largest)
{
    size_t survived = outcome->small_survivors;
    policy->middle_survivors = (3 * policy->middle_survivors + outcome->middle_survivors) / 4;
    policy->usual_survivors = (3 * policy->usual_survivors + survived) / 4;
    size_t size = policy->fitted;
    bool ageless = share(policy->middle_survivors, policy->usual_survivors) > AGELESS_MIDDLE_SHARE;
    bool shrinks = share(policy->usual_survivors, size) < NEGLIGIBLE_SURVIVAL ||
                   (ageless && policy->usual_survivors > SURVIVORS_A_PAUSE);
    size_t grown = size + size / (ageless ? 16 : 2);
    /* The averages lag, and cycles that take a part of a nursery lower them. */
    bool may_grow =
        !ageless || scaled(grown, share(survived, outcome->small_bytes)) <= SURVIVORS_A_PAUSE;
    size = shrinks ? size - size / 4 : may_grow ? grown : size;
    policy->fitted = clamp_size(size, LEAST_FITTED_NURSERY, largest);
}

/* Whether it cost more than majors would have spent on the garbage that it found. */
static bool was_wasted(const struct young_outcome *outcome, struct nursery_bounds bounds)
{
    double survival = share(outcome->small_survivors, outcome->small_bytes);
    size_t freed = excess(outcome->small_bytes, outcome->small_survivors);
    return survival >= UNTRACED_SURVIVAL ||
           (survival >= LEAST_UNTRACED_SURVIVAL &&
            outcome->work > WORTH_OF_TRACING * scaled(freed, bounds.marking_per_byte));
}

/* Each traced minor that confirms the streak earns as much again as the streak before it. */
static void extend_streak(struct nursery_policy *policy, const struct young_outcome *outcome,
                          struct nursery_bounds bounds)
{
    bool continues = was_wasted(outcome, bounds);
    bool proven = bounds.is_fixed || policy->survival_streak >= LEAST_UNTRACED_STREAK;
    policy->untraced_budget =
        continues && proven ? min_size(policy->survival_streak, bounds.largest_untraced_budget) : 0;
    policy->survival_streak = continues ? policy->survival_streak + outcome->fresh_bytes : 0;
}

/* Where the aged mostly survive again, ageing rests, and for twice as long each time in a row. */
static void judge_ageing(struct nursery_policy *policy, const struct young_outcome *outcome)
{
    policy->ageing_rest -= policy->ageing_rest != 0;
    /* After a short while everything is still alive. */
    if (outcome->fresh_bytes < policy->fitted / 4)
        return;
    policy->aged_sample += outcome->aged_bytes;
    policy->aged_survivors += outcome->aged_survivors;
    if (policy->aged_sample < LEAST_AGED_SAMPLE)
        return;
    bool lasting = share(policy->aged_survivors, policy->aged_sample) > LASTING_SURVIVAL;
    policy->aged_sample = policy->aged_survivors = 0;
    policy->futile_ageings =
        lasting ? (unsigned)min_size(policy->futile_ageings + 1, MOST_FUTILE_AGEINGS) : 0;
    policy->ageing_rest = lasting ? 1U << policy->futile_ageings : 0;
}

void nursery_note_minor(struct nursery_policy *policy, const struct young_outcome *outcome,
                        struct nursery_bounds bounds)
{
    policy->threads = outcome->threads;
    if (!outcome->traced) {
        policy->untraced_budget = excess(policy->untraced_budget, outcome->fresh_bytes + 1);
        policy->survival_streak += policy->survival_streak ? outcome->fresh_bytes : 0;
        return;
    }
    policy->rescanned_bytes = max_size(outcome->rescanned_bytes, policy->rescanned_bytes / 4 * 3);
    if (young_outcome_is_sample(outcome)) {
        fit(policy, outcome, bounds.largest_fitted);
        extend_streak(policy, outcome, bounds);
    }
    judge_ageing(policy, outcome);
}
