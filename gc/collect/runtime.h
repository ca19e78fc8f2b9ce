/*
 * A runtime's heap: see <rampgc/runtime.h>. It stands on the same space, tracing engine, bridge
 * thread and census as any heap, and has cycles of its own.
 *
 * A cycle of either kind marks in slices, of which most need only one. The slice that finds nothing
 * grey just after it has traced the roots ends the marking: it clears weak slots and settles each
 * block's bits. The dead go through the runtime's hooks later, a block at a time, mostly just
 * before that block is allocated in again. All have been through them before the next cycle begins.
 */
#ifndef RAMPGC_GC_COLLECT_RUNTIME_H
#define RAMPGC_GC_COLLECT_RUNTIME_H

#include "gc/collect/collector.h"
#include "gc/policy/runtime_pace.h"
#include "gc/refs/weak_tables.h"
#include "gc/trace/runtime_mark.h"

/* Who may touch objects. */
enum access {
    ACCESS_PROGRAM,
    ACCESS_NOBODY,
    ACCESS_BRIDGE,
    ACCESS_WANTED_BACK,
};

/* All belongs to whoever makes an exclusive call, but for what says otherwise. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps threads off one line */
struct ramp_runtime {
    struct remembered remembered;
    struct ramp_runtime_config config;
    struct collector *collector;
    struct runtime_cells cells;
    struct runtime_marker marker;
    struct weak_tables weak_tables;
    struct list allocators;
    struct runtime_pace pace;
    struct ramp_runtime_status status; /* but for what is worked out when it is asked for */
    bool has_refused;                  /* an allocation, and is still near its limit */
    unsigned permissions;              /* atomic */

    /* The call under way. */
    bool is_stopped;
    uint64_t working_since_ns; /* or 0 */

    /* The latest cycle. */
    struct cycle cycle;
    bool is_compacting;
    size_t rescan_work;
    uint64_t marked_at_ns;
    size_t blocks_to_sweep;
    ptrdiff_t sweep_debt; /* external bytes declared since its marking, less those swept */
    unsigned slices_without_help;
    uint64_t allocated_at_stress;
    uint64_t stress_cycles;
    void *dead[GRANULES_PER_BLOCK]; /* on a stack, these would keep their cells' next objects */

    /* Atomics, shared with the bridge thread or with any. */
    CACHE_LINE ptrdiff_t declared; /* and not yet told to the pace */
    CACHE_LINE uint32_t access;
    unsigned blockings_to_skip;
    bool bridge_sweeps;
    bool bridge_has_served; /* in the latest cycle */
    uint64_t bridge_cycle;
    bool bridge_cycle_is_major;
    size_t swept_external; /* elsewhere, and not yet told to the pace */
    uint64_t objects_freed_by_bridge;
};

static inline bool runtime_allows(const struct ramp_runtime *runtime, enum ramp_permission what)
{
    return LOAD(runtime->permissions) & what;
}

static inline const char *runtime_span(bool is_major)
{
    return is_major ? "gc.major" : "gc.minor";
}

/* runtime.c. The first checks the config, and the second adds the tables to a heap's space. */

struct ramp_runtime *runtime_new(const struct ramp_runtime_config *config, struct error_text error);
bool runtime_create(struct ramp_runtime *runtime, struct collector *collector);
void runtime_free(struct ramp_runtime *runtime);

/* The exclusive call begins to keep the program waiting; it returns the time. */
uint64_t runtime_note_work(struct ramp_runtime *runtime);
/* From here to the end of the call. */
void runtime_stop(struct ramp_runtime *runtime);
void runtime_end_call(struct ramp_runtime *runtime);
void runtime_tell(struct ramp_runtime *runtime, enum ramp_runtime_event event);
void runtime_take_in_external(struct ramp_runtime *runtime);
/* Objects of that size, ever. */
uint64_t runtime_allocated(const struct ramp_runtime *runtime, size_t index);

/* runtime_cycle.c */

/* Runs the first slice. */
void runtime_begin_cycle(struct ramp_runtime *runtime, struct cycle_identity identity,
                         unsigned collect_flags, size_t budget);
void runtime_run_slice(struct ramp_runtime *runtime, size_t budget);
void runtime_finish_cycle(struct ramp_runtime *runtime);

/* runtime_sweep.c */

void runtime_start_sweep(struct ramp_runtime *runtime);
/* A block that was claimed for an allocator. */
void runtime_sweep_for_allocator(struct ramp_runtime *runtime, block_index block);
/* What the pace and the debt ask for. It ends the sweep if nothing is left. */
void runtime_sweep_some(struct ramp_runtime *runtime);
void runtime_sweep_all(struct ramp_runtime *runtime);
void runtime_end_sweep(struct ramp_runtime *runtime);
/* On the bridge thread: sweeps a block below that one, and returns it; or 0 if none is left. */
block_index runtime_sweep_anywhere(struct ramp_runtime *runtime, block_index above);

/* runtime_compact.c. After a major that pinned, once all is swept. Returns the bytes moved. */
size_t runtime_compact(struct ramp_runtime *runtime, bool moves_all);

/* runtime_bridge.c */

/* Whether there is a bridge thread for it, and if so has that thread look for work. */
bool runtime_call_bridge(struct ramp_runtime *runtime);
void runtime_serve(struct ramp_runtime *runtime);

#endif
