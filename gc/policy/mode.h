/*
 * With dirty=kernel, tracking writes can cost more than it saves. This keeps the account, and
 * chooses how the heap is collected. Pure.
 *
 * Costs are in bytes of marking, of which a core does about one a nanosecond.
 */
#ifndef RAMPGC_GC_POLICY_MODE_H
#define RAMPGC_GC_POLICY_MODE_H

#include "gc/policy/nursery.h"

enum collection_mode {
    MODE_GENERATIONAL,
    MODE_CONCURRENT, /* writes are tracked, and minors trace, only while a major is marking */
    MODE_PAUSED,     /* none is tracked, and majors stop the world */
    COLLECTION_MODES,
};

struct mode_policy {
    bool adapts;
    size_t largest_paused; /* marking that may stop the world, where that is cheaper */

    bool rests;        /* minors have lately cost more than they saved */
    ptrdiff_t balance; /* what they saved less what they cost, of late */
    size_t rest_left;  /* bytes to allocate before they are tried again */
    unsigned failures; /* tries in a row that never paid */

    size_t cost_while_marking;
    size_t cost_of_promoting; /* the part of that which went to survivors */
    /* Of the last concurrent major. */
    size_t cost_of_concurrency;
    bool concurrency_is_dear;
};

/* What a minor is weighed against. */
struct mode_terms {
    size_t major_cost;
    double majors_spared;  /* by this minor */
    size_t finalizer_cost; /* the marking that its new finalizers will bring on */
    bool is_growing;
    bool is_marking;
};

enum collection_mode mode_chosen(const struct mode_policy *policy, size_t major_cost);
void mode_note_minor(struct mode_policy *policy, const struct young_outcome *outcome,
                     struct mode_terms terms);
void mode_note_concurrent_major(struct mode_policy *policy, size_t major_cost, bool is_growing);

#endif
