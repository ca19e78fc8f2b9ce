/* When a heap shrinks. Pure, like the pacer; but idleness is a matter of time, so this sees a
 * clock.
 */
#ifndef RAMPGC_GC_POLICY_IDLE_H
#define RAMPGC_GC_POLICY_IDLE_H

#include "gc/include/basics.h"

#include <rampgc/gc.h>

#define IDLE_NEVER UINT64_MAX
#define DEFAULT_IDLE_MS 2000
/* From this size on, garbage made without allocating is worth looking for. */
#define IDLE_LARGE_HEAP (32 * MIB)

struct idle_view {
    uint64_t now_ns;
    unsigned notices;   /* a bit for each enum ramp_notice since the last view */
    uint64_t allocated; /* ever */
    uint64_t progress;  /* changes as major cycles other than ours go on */
    bool ran;           /* a mutator has, since we last asked for a cycle */
    bool collecting;    /* that cycle has yet to end */
    bool may_collect;
    bool may_compact;
    size_t held_bytes;
    size_t old_bytes;
};

struct idle_decision {
    bool release; /* all free memory */
    bool collect;
    enum ramp_trigger trigger;
    uint64_t wait_ns; /* until the next view, if nothing brings one sooner */
};

struct idle {
    uint64_t period_ns; /* 0: only notices count */
    bool dormant;
    uint64_t quiet_since_ns;
    uint64_t allocated_then;
    uint64_t progress_then;

    /* The latest run of cycles that we asked for. */
    bool in_run;
    enum ramp_trigger trigger;
    size_t held_at_start;
    size_t held_before_cycle;
    uint64_t allocated_at_start;
    uint64_t ended_ns;
    unsigned futile_runs;
    unsigned times_put_off; /* in this quiet spell */
};

struct idle idle_new(uint64_t period_ns);
struct idle_decision idle_decide(struct idle *idle, const struct idle_view *view);
/* In place of a decision to collect that can't be carried out just now. */
struct idle_decision idle_put_off(struct idle *idle);

#endif
