/* The state of one heap's cycles, and the parts that they work on. */
#ifndef RAMPGC_GC_COLLECT_COLLECTOR_H
#define RAMPGC_GC_COLLECT_COLLECTOR_H

#include "bridge/thread.h"
#include "gc/collect/evacuation.h"
#include "gc/collect/hosting.h"
#include "gc/collect/major.h"
#include "gc/collect/mark_threads.h"
#include "gc/collect/shrink.h"
#include "gc/refs/refs.h"
#include "gc/trace/scavenge.h"

/* What is known of the objects that `remark` left unmarked. */
enum verdict {
    VERDICT_SETTLED,   /* no weak reference or peer leads to one */
    VERDICT_UNDECIDED, /* the foreign side may yet keep some alive */
    VERDICT_CLEARING,  /* the marks are final as far as weak references go */
    VERDICT_REVIVING,  /* those are cleared; finalizers may yet keep some peers */
};

/* All but the last are in a pause. The last comes with the lock held. */
enum cycle_point {
    BEFORE_MINOR, /* the threads' blocks are closed, and the cards not yet harvested */
    AFTER_MINOR,
    AFTER_MARKING,
    AFTER_EVACUATION,
    AT_CYCLE_END,
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps threads off one line */
struct collector {
    uint64_t id;
    const struct options *options;
    struct space *space;
    struct world *world;
    struct scavenge *scavenge;
    struct marker *marker;
    struct refs *refs;
    struct bridge *bridge;
    bool bridge_is_missing; /* its thread could not be started; atomic, and set under `lock` */
    size_t cgroup_cores;
    void (*on_limit)(struct ramp_mutator *mutator, size_t bytes, void *data);
    void *on_limit_data;
    void (*reached)(struct collector *collector, enum cycle_point point, const struct cycle *cycle);
    struct ramp_runtime *runtime; /* or NULL; if there is one, its cycles are the only ones */
    struct census *census;        /* only carried, for that; or NULL */

    struct collector *next_in_process;

    struct hosting hosting;
    struct evacuation evacuation;
    struct mark_threads mark_threads;
    CACHE_LINE struct shrinker shrinker;

    /* These change only in pauses. */
    size_t last_minor_work;
    size_t largest_credit;

    CACHE_LINE struct lock lock; /* guards the rest */
    pthread_cond_t changed;
    struct pacer pacer;
    struct major major;
    enum verdict verdict;
    uint64_t cycles_begun;
    struct ramp_stats stats;
};

/* A heap begins with its collector. */
static inline struct collector *collector_of(struct ramp_heap *heap)
{
    return (struct collector *)heap;
}

/* Whether minors can trace and majors be concurrent. It changes only in pauses. */
static inline bool collector_can_track(const struct collector *collector)
{
    const struct host *host = collector->world->host;
    return LOAD(collector->space->pages.tracking) != RAMP_TRACKING_OFF &&
           !(host && host->needs_full_cycle());
}

static inline bool mutators_carry(const struct collector *collector)
{
    return collector->options->caller_carries || LOAD(collector->bridge_is_missing);
}

/* Outside pauses and with no lock, when there is work for the bridge thread: starts it if need be.
 * Returns whether it runs. While it can't be started, the mutators carry. */
bool collector_need_bridge(struct collector *collector);

/* Fills in what the bridge thread does for the collector. */
void collector_configure_bridge(struct collector *collector, struct bridge_config *config);

/* Sleeps in a blocking region until `holds`, which is called under the lock. Whoever changes what
 * it reads broadcasts `changed`. */
void collector_wait(struct ramp_mutator *mutator,
                    bool (*holds)(struct collector *collector, uint64_t value), uint64_t value);

#endif
