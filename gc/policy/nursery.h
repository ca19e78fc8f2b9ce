/* How large the nursery is, and what a minor does with its survivors. Pure. */
#ifndef RAMPGC_GC_POLICY_NURSERY_H
#define RAMPGC_GC_POLICY_NURSERY_H

#include "gc/include/basics.h"

#include <rampgc/gc.h>

#define SMALLEST_NURSERY (64 * KIB)
#define PROMOTION_PATHS (RAMP_PROMOTION_EXTERNAL + 1)

/* What collecting the young generation did, in a cycle of any kind. */
struct young_outcome {
    bool was_asked_for;
    bool traced;
    bool ageing;
    size_t fresh_bytes; /* allocated since the last minor */
    size_t aged_bytes;  /* left young by the last minor */
    size_t kept_young;  /* by this one */
    size_t promoted[PROMOTION_PATHS];
    size_t aged_survivors;
    size_t small_aged_survivors;
    size_t freed_bytes;
    size_t finalizers_queued;
    size_t work; /* bytes scanned, on cards too */
    size_t cards;
    size_t faults;       /* that tracking took since the last minor */
    size_t walked_pages; /* by the kernel, to find those */
    /* Of fresh cells alone: the dead halves of a doubling array say nothing of survival. */
    size_t small_bytes;
    size_t small_survivors;
    size_t middle_survivors; /* in the half of those that was allocated midway */
    size_t rescanned_bytes;  /* of stacks and the like, which every minor scans whole */
    unsigned threads;        /* that allocated */
};

struct nursery_policy {
    size_t fitted;
    size_t usual_survivors; /* these two are running averages, over traced minors */
    size_t middle_survivors;
    size_t rescanned_bytes;
    unsigned threads;

    size_t survival_streak; /* bytes that were not worth tracing, in a row */
    size_t untraced_budget;

    size_t aged_sample; /* bytes that were aged and then judged, since the last decision */
    size_t aged_survivors;
    unsigned ageing_rest; /* minors for which survivors are promoted at once */
    unsigned futile_ageings;
};

/* What the rest of the pacer allows. */
struct nursery_bounds {
    size_t largest_fitted;
    size_t largest_untraced_budget;
    double marking_per_byte; /* what majors mark for each byte that is promoted */
    bool is_fixed;
};

struct nursery_policy nursery_policy_new(void);
size_t nursery_wanted(const struct nursery_policy *policy);
bool nursery_ages(const struct nursery_policy *policy);
bool nursery_skips_tracing(const struct nursery_policy *policy, size_t young_bytes);
/* Whether the next minor is traced only to see if tracing is still a waste. */
bool nursery_probes(const struct nursery_policy *policy, size_t young_bytes);
void nursery_note_minor(struct nursery_policy *policy, const struct young_outcome *outcome,
                        struct nursery_bounds bounds);

static inline double share(size_t part, size_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static inline size_t scaled(size_t bytes, double factor)
{
    return (size_t)((double)bytes * factor);
}

/* A nearly empty nursery is no sample: what was allocated last is always alive. */
static inline bool young_outcome_is_sample(const struct young_outcome *outcome)
{
    return outcome->traced && outcome->small_bytes >= SMALLEST_NURSERY / 2;
}

#endif
