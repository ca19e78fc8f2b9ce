#include "gc/collect/cycle.h"

#include "bridge/scope.h"
#include "gc/collect/collector.h"
#include "sched/clock.h"

const char *const collection_mode_names[] = {"generational", "concurrent", "paused"};
const char *const kind_names[] = {"minor", "major", "stw_full"};
const char *const trigger_names[] = {"explicit",  "nursery",    "external", "stress",  "heap_limit",
                                     "peer_cost", "peer_limit", "idle",     "pressure"};
const char *const escalation_names[] = {"none", "old_growth", "external", "stress"};
const char *const promotion_names[] = {"copied", "in_place", "untraced", "large", "external"};
const char *const phase_names[] = {"minor",  "roots", "mark",  "preclean", "remark",
                                   "bridge", "weak",  "sweep", "evacuate", "release"};
const char *const root_source_names[] = {"stack", "frame",     "handle", "callback",
                                         "peer",  "finalizer", "card"};

struct cycle cycle_begin(struct collector *collector, struct cycle_identity identity)
{
    const struct pacer *pacer = &collector->pacer;
    return (struct cycle){
        .number = ++collector->cycles_begun,
        .identity = identity,
        .mode = pacer_mode(pacer),
        .start_ns = clock_now_ns(),
        .pacer = {.young_bytes = pacer->young_bytes,
                  .nursery_bytes = pacer_nursery(pacer),
                  .old_bytes = pacer->old_bytes,
                  .live_bytes = pacer->live_bytes,
                  .allowance_bytes = pacer->allowance,
                  .young_external_bytes = pacer->young_external,
                  .old_external_bytes = pacer->old_external,
                  .thresholds = pacer_thresholds(pacer)},
    };
}

void histogram_add(struct ramp_histogram *histogram, uint64_t ns)
{
    size_t bucket = 0;
    while (bucket < RAMP_HISTOGRAM_BUCKETS - 1 && ns > NS_PER_US << bucket)
        bucket++;
    histogram->buckets[bucket]++;
    histogram->count++;
    histogram->total_ns += ns;
    histogram->longest_ns = max_size(histogram->longest_ns, ns);
}

void cycle_add_pause(struct collector *collector, struct cycle *cycle, const struct pause *pause)
{
    cycle->pauses++;
    cycle->pause_ns += pause->ns;
    cycle->max_pause_ns = max_size(cycle->max_pause_ns, pause->ns);
    cycle->max_pause_cpu_ns = max_size(cycle->max_pause_cpu_ns, pause->cpu_ns);
    lock_acquire(&collector->lock);
    histogram_add(&collector->stats.pauses, pause->ns);
    lock_release(&collector->lock);
    if (bridge_was_missed(collector->bridge))
        collector_need_bridge(collector);
}

void cycle_add_boost(struct cycle *cycle, struct grant grant)
{
    if (grant.status != RAMP_BOOST_OFF)
        cycle->boost = grant;
}

void cycle_end(struct collector *collector, struct cycle *cycle)
{
    cycle->wall_ns = clock_now_ns() - cycle->start_ns;
    cycle->old_bytes = collector->pacer.old_bytes;
    cycle->tracking = LOAD(collector->space->pages.tracking);
    if (cycle->was_carried)
        cycle_add_boost(cycle, bridge_grant(collector->bridge));
    if (cycle->identity.kind != RAMP_MINOR)
        collector->stats.live_bytes = cycle->major.marked_bytes;

    struct ramp_stats *stats = &collector->stats;
    stats->by_kind[cycle->identity.kind]++;
    stats->by_trigger[cycle->identity.trigger]++;
    stats->by_escalation[cycle->identity.escalation]++;
    for (int path = 0; path < PROMOTION_PATHS; path++)
        stats->promoted_bytes[path] += cycle->promoted[path];
    for (int phase = 0; phase < PHASES; phase++)
        stats->phase_ns[phase] += cycle->phase_ns[phase];
    stats->allocated_bytes += cycle->young_bytes;
    stats->copied_objects += cycle->copied_objects;
    stats->marked_bytes += cycle->major.marked_bytes;
    stats->evacuated_bytes += cycle->evacuated_bytes;
    stats->freed_bytes += cycle->young_freed_bytes + cycle->major.freed_bytes;
    stats->futile_majors += cycle->futile;
    stats->dead_peers += cycle->major.dead_peers;
    stats->rounds += cycle->cross_heap.undecided_peers != 0;
    stats->failed_rounds += cycle->cross_heap.failed;
    stats->shared_atomics += cycle->shared_atomics;
    collector->reached(collector, AT_CYCLE_END, cycle);
}
