/* The record of one cycle. Its identity is decided once, before any counter is reset. */
#ifndef RAMPGC_GC_COLLECT_CYCLE_H
#define RAMPGC_GC_COLLECT_CYCLE_H

#include "gc/include/host.h"
#include "gc/policy/options.h"
#include "gc/policy/pacer.h"
#include "sched/grant.h"

#define KINDS (RAMP_STW_FULL + 1)
#define TRIGGERS (RAMP_TRIGGER_PRESSURE + 1)
#define ESCALATIONS (RAMP_ESCALATION_STRESS + 1)
#define PHASES (RAMP_PHASE_RELEASE + 1)

struct collector;
struct pause;

struct cycle_identity {
    enum ramp_kind kind;
    enum ramp_trigger trigger;
    enum ramp_escalation escalation;
};

struct pacer_inputs {
    size_t young_bytes;
    size_t nursery_bytes;
    size_t old_bytes;
    size_t live_bytes;
    size_t allowance_bytes;
    size_t young_external_bytes;
    size_t old_external_bytes;
    struct pacer_thresholds thresholds;
};

struct cross_heap_record {
    bool present;
    bool failed;
    size_t peers;
    size_t undecided_peers;
    size_t components;
    size_t cross_references;
    size_t handle_transitions;
    uint64_t foreign_ns;
};

struct cycle {
    uint64_t number;
    struct cycle_identity identity;
    struct pacer_inputs pacer;
    uint64_t start_ns;
    uint64_t wall_ns;
    uint64_t pauses;
    uint64_t pause_ns;
    uint64_t max_pause_ns;
    uint64_t max_pause_cpu_ns;
    unsigned pause_helpers;
    size_t shared_atomics;
    uint64_t phase_ns[PHASES];

    size_t young_bytes;
    size_t aged_bytes;
    size_t traced_bytes;
    size_t young_freed_bytes;
    size_t copied_objects;
    size_t pinned_bytes;
    size_t promoted[PROMOTION_PATHS];
    size_t roots[ROOT_SOURCES];
    size_t finalizers_queued;
    size_t old_bytes;
    bool was_carried; /* in a round, or in the slices that stand in for one */
    struct grant boost;
    enum ramp_tracking tracking;
    enum collection_mode mode; /* as it began */
    size_t write_faults;

    struct major_outcome major;
    bool futile;
    unsigned remarks;
    unsigned mark_threads;
    uint64_t assist_ns;
    size_t weak_cleared;
    size_t evacuated_bytes;
    struct cross_heap_record cross_heap;
};

/* As the census, the statistics and the docs spell them. */
extern const char *const collection_mode_names[COLLECTION_MODES];
extern const char *const kind_names[KINDS];
extern const char *const trigger_names[TRIGGERS];
extern const char *const escalation_names[ESCALATIONS];
extern const char *const promotion_names[PROMOTION_PATHS];
extern const char *const phase_names[PHASES];
extern const char *const root_source_names[ROOT_SOURCES];

/* Under the collector's lock. */
struct cycle cycle_begin(struct collector *collector, struct cycle_identity identity);

/* Outside pauses, without the lock. */
void cycle_add_pause(struct collector *collector, struct cycle *cycle, const struct pause *pause);

/* Of a part of the cycle. The last that asked for any is the one that counts. */
void cycle_add_boost(struct cycle *cycle, struct grant grant);

void histogram_add(struct ramp_histogram *histogram, uint64_t ns);

/* Under the collector's lock, outside pauses: adds the cycle to the statistics and the census. */
void cycle_end(struct collector *collector, struct cycle *cycle);

#endif
