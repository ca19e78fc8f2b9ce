/* The marking of a runtime's cycle, slice by slice, and its end. */
#include "gc/collect/runtime.h"

#include "bridge/scope.h"
#include "gc/mutator/allocator.h"
#include "gc/os/check.h"
#include "sched/clock.h"
#include "sched/span.h"

/* Less is over before the bridge thread has woken. */
#define WORK_FOR_BRIDGE MIB
#define WORK_A_MARK_THREAD (2 * MIB)
#define MOST_CHOSEN_HELPERS 4
/* Helpers that did less found a list, or had no core. */
#define LEAST_HELPED_SHARE 8
#define SLICES_WITHOUT_HELP 6
/* Its holder is traced at least twice, and mostly misses the cache for it. */
#define WORK_PER_WEAK_SLOT 64
#define REMARKS_AT_FIRST_BUDGET 3

static bool is_major(const struct ramp_runtime *runtime)
{
    return runtime->cycle.identity.kind != RAMP_MINOR;
}

static unsigned helpers_wanted(struct ramp_runtime *runtime, size_t budget)
{
    const struct collector *collector = runtime->collector;
    const struct runtime_pace *pace = &runtime->pace;
    if (!runtime->config.trace_anywhere)
        return 0;
    if (collector->options->mark_threads != MARK_THREADS_AUTO)
        return (unsigned)collector->options->mark_threads + 1;
    /* A cycle that has outlasted what was expected is likely to go on. */
    size_t work = min_size(max_size(excess(pace->expected_work, pace->work), pace->work), budget);
    if (work < WORK_FOR_BRIDGE)
        return 0;
    if (runtime->slices_without_help) {
        runtime->slices_without_help--;
        return 0;
    }
    return (unsigned)min_size(min_size(1 + work / WORK_A_MARK_THREAD, MOST_CHOSEN_HELPERS),
                              collector->world->cores - 1);
}

static void begin_marking(struct ramp_runtime *runtime, size_t budget)
{
    unsigned seats = helpers_wanted(runtime, budget);
    runtime_helpers_open(&runtime->marker, seats);
    bool is_shared = seats && runtime_call_bridge(runtime);
    if (seats && !is_shared) {
        runtime_helpers_close(&runtime->marker);
        runtime_helpers_open(&runtime->marker, 0);
    }
    runtime_tracer_begin(&runtime->marker.leader, &runtime->marker, true, is_shared);
}

static void end_marking(struct ramp_runtime *runtime)
{
    struct runtime_marker *marker = &runtime->marker;
    runtime_helpers_close(marker);
    runtime_tracer_end(&marker->leader);
    size_t work = runtime_slice_work(marker);
    runtime->pace.work += work;
    runtime->cycle.pause_helpers = (unsigned)max_size(runtime->cycle.pause_helpers, marker->seated);
    if (marker->leader.is_shared && work >= WORK_FOR_BRIDGE &&
        LOAD(marker->helped_work) < work / LEAST_HELPED_SHARE)
        runtime->slices_without_help = SLICES_WITHOUT_HELP;
}

static size_t raised_by(size_t budget, size_t work)
{
    return budget + min_size(work, SIZE_MAX - budget);
}

/* Returns whether all is marked. The roots are no part of the budget, which they might exceed. */
static bool mark(struct ramp_runtime *runtime, bool is_first, size_t budget)
{
    struct runtime_marker *marker = &runtime->marker;
    struct cycle *cycle = &runtime->cycle;
    if (!is_first && !runtime_mark_within(marker, budget))
        return false;
    cycle->roots[ROOT_CARD] += runtime_mark_remembered(marker);
    if (!is_first && !runtime_mark_within(marker, budget))
        return false;
    size_t rescanned = runtime_mark_roots(marker);
    runtime->rescan_work = rescanned;
    cycle->remarks += !is_first;
    size_t doublings =
        clamp_size(cycle->remarks, REMARKS_AT_FIRST_BUDGET, 24) - REMARKS_AT_FIRST_BUDGET;
    return runtime_mark_within(
        marker, budget < SIZE_MAX >> 24 ? raised_by(budget << doublings, rescanned) : SIZE_MAX);
}

/* For the census and the statistics, which read them there. Under the collector's lock. */
static void publish_sizes(const struct ramp_runtime *runtime)
{
    const struct runtime_pace *pace = &runtime->pace;
    struct collector *collector = runtime->collector;
    struct pacer *pacer = &collector->pacer;
    pacer->aged_bytes = 0;
    for (size_t index = 0; index < runtime->cells.size_count; index++)
        pacer->aged_bytes +=
            runtime->cells.sizes[index].aged_cells * runtime->cells.sizes[index].class->size;
    pacer->young_bytes = pace->young.cells;
    pacer->old_bytes = pace->kept.cells - pacer->aged_bytes;
    pacer->live_bytes = pace->live.cells;
    pacer->young_external = pace->young.external;
    pacer->old_external = pace->kept.external;
    collector->stats.external_bytes = pace->young.external + pace->kept.external;
}

static void settle(struct ramp_runtime *runtime)
{
    struct cycle *cycle = &runtime->cycle;
    struct runtime_pace *pace = &runtime->pace;
    LIST_FOR_EACH (node, &runtime->allocators)
        allocator_empty(CONTAINER_OF(node, struct ramp_allocator, node), &runtime->cells);
    struct settlement settled =
        runtime_cells_settle(&runtime->cells, is_major(runtime), runtime->marker.tenures);
    runtime_marker_end(&runtime->marker);
    runtime_take_in_external(runtime);

    cycle->aged_bytes = runtime->collector->pacer.aged_bytes;
    cycle->young_freed_bytes = settled.young_freed;
    cycle->traced_bytes = settled.fresh_survivors + settled.aged_survivors + settled.young_freed;
    cycle->young_bytes = cycle->traced_bytes - cycle->aged_bytes;
    cycle->promoted[RAMP_PROMOTION_IN_PLACE] = settled.promoted;
    cycle->major.freed_bytes = settled.old_freed;
    size_t kept = pace->kept.cells + cycle->young_bytes - settled.young_freed - settled.old_freed;
    cycle->major.marked_bytes = is_major(runtime) ? kept : 0;
    cycle->futile = is_major(runtime) && settled.old_freed < cycle->pacer.old_bytes / 10;
    runtime_pace_note_marked(pace, &(struct runtime_outcome){
                                       .is_major = is_major(runtime),
                                       .was_paced = cycle->major.was_paced,
                                       .work = pace->work,
                                       .rescan_work = runtime->rescan_work,
                                       .fresh_bytes = cycle->young_bytes,
                                       .fresh_survivors = settled.fresh_survivors,
                                       .aged_bytes = cycle->aged_bytes,
                                       .aged_survivors = settled.aged_survivors,
                                       .kept_bytes = kept,
                                   });
}

static void judge(struct ramp_runtime *runtime)
{
    struct collector *collector = runtime->collector;
    collector->reached(collector, AFTER_MARKING, &runtime->cycle);
    struct weak_verdict verdict = runtime_clear_weak_slots(&runtime->marker);
    runtime->status.weak_slots = verdict.slots;
    runtime->status.weak_cleared = runtime->cycle.weak_cleared = verdict.cleared;
    runtime->rescan_work += verdict.slots * WORK_PER_WEAK_SLOT;
    runtime->pace.work += verdict.slots * WORK_PER_WEAK_SLOT;
    settle(runtime);
    runtime->status.state = RAMP_STATE_SWEEPING;
    runtime_tell(runtime, RAMP_EVENT_MARKED);
}

/* Adds the time since `start` to that phase, and returns the time. A minor has but one. */
static uint64_t end_phase(struct ramp_runtime *runtime, enum ramp_phase phase, uint64_t start)
{
    uint64_t now = clock_now_ns();
    runtime->cycle.phase_ns[is_major(runtime) ? phase : RAMP_PHASE_MINOR] += now - start;
    return now;
}

static void compact(struct ramp_runtime *runtime, uint64_t start)
{
    runtime->cycle.evacuated_bytes =
        runtime_compact(runtime, runtime->status.flags & RAMP_COLLECT_MOVE_ALL);
    runtime->status.sweeping_ns += end_phase(runtime, RAMP_PHASE_EVACUATE, start) - start;
    runtime->collector->reached(runtime->collector, AFTER_EVACUATION, &runtime->cycle);
}

static void sweep_and_compact(struct ramp_runtime *runtime, uint64_t start)
{
    runtime_start_sweep(runtime);
    if (runtime->status.flags & RAMP_COLLECT_LAZY_SWEEP)
        return;
    runtime_sweep_all(runtime);
    start = end_phase(runtime, RAMP_PHASE_SWEEP, start);
    if (runtime->marker.pins)
        compact(runtime, start);
    runtime_end_sweep(runtime);
}

static void run_slice(struct ramp_runtime *runtime, bool is_first, size_t budget)
{
    struct collector *collector = runtime->collector;
    struct cycle *cycle = &runtime->cycle;
    const char *span =
        cycle->identity.kind == RAMP_STW_FULL ? "gc.full" : runtime_span(is_major(runtime));
    boosted_span_begin(collector->bridge, span, collector->id, cycle->number);
    span_begin(PAUSE_SPAN, collector->id, cycle->number);
    uint64_t cpu_start = collector->world->reads_cpu_clock ? clock_thread_cpu_ns() : 0;
    const uint64_t start = runtime_note_work(runtime);
    runtime_stop(runtime);
    if (is_first) {
        collector->reached(collector, BEFORE_MINOR, cycle);
        runtime->status.state = RAMP_STATE_MARKING;
        runtime_tell(runtime, RAMP_EVENT_BEGAN);
        bool compacts = runtime->status.flags & RAMP_COLLECT_COMPACT;
        runtime_marker_start(&runtime->marker, is_major(runtime),
                             compacts || (cycle->major.was_paced && runtime->pace.tenurings),
                             compacts && collector->options->moving);
    }
    begin_marking(runtime, budget);
    bool is_marked = mark(runtime, is_first, budget);
    end_marking(runtime);
    uint64_t now = end_phase(runtime, RAMP_PHASE_MARK, start);
    if (is_marked) {
        judge(runtime);
        now = end_phase(runtime, RAMP_PHASE_WEAK, now);
    }
    runtime->status.marking_ns += now - start;
    if (is_marked)
        sweep_and_compact(runtime, now);
    struct pause pause = {.ns = clock_now_ns() - start,
                          .cpu_ns = cpu_start ? clock_thread_cpu_ns() - cpu_start : 0};
    span_end(PAUSE_SPAN, collector->id, cycle->number);
    cycle_add_boost(cycle, boosted_span_end(span, collector->id, cycle->number));
    cycle_add_pause(collector, cycle, &pause);
    if (!is_marked)
        return;
    if (cycle->major.was_paced)
        runtime_pace_note_time(&runtime->pace, cycle->pause_ns, now - runtime->marked_at_ns);
    runtime->marked_at_ns = now;
    cycle->was_carried = LOAD(runtime->bridge_has_served);
    lock_acquire(&collector->lock);
    publish_sizes(runtime);
    cycle_end(collector, cycle);
    lock_release(&collector->lock);
}

void runtime_begin_cycle(struct ramp_runtime *runtime, struct cycle_identity identity,
                         unsigned collect_flags, size_t budget)
{
    struct collector *collector = runtime->collector;
    struct runtime_pace *pace = &runtime->pace;
    ASSERT(THE_DEAD, runtime->status.state == RAMP_STATE_AT_REST);
    if (collect_flags & RAMP_COLLECT_COMPACT) {
        identity.kind = RAMP_STW_FULL;
        collect_flags &= ~(unsigned)RAMP_COLLECT_LAZY_SWEEP;
        budget = SIZE_MAX;
    }
    runtime_take_in_external(runtime);
    lock_acquire(&collector->lock);
    publish_sizes(runtime);
    runtime->cycle = cycle_begin(collector, identity);
    lock_release(&collector->lock);
    struct cycle *cycle = &runtime->cycle;
    cycle->pacer.nursery_bytes = runtime_pace_nursery(pace);
    cycle->pacer.thresholds = runtime_pace_thresholds(pace);
    cycle->major.was_paced =
        identity.trigger == RAMP_TRIGGER_NURSERY || identity.trigger == RAMP_TRIGGER_EXTERNAL;
    runtime->status.flags = collect_flags;
    runtime->status.kind = identity.kind;
    runtime->status.trigger = identity.trigger;
    runtime->status.escalation = identity.escalation;
    STORE(runtime->bridge_has_served, false);
    STORE(runtime->bridge_cycle, cycle->number);
    STORE(runtime->bridge_cycle_is_major, is_major(runtime));
    runtime_pace_note_begin(pace, is_major(runtime));
    run_slice(runtime, true, budget);
}

void runtime_run_slice(struct ramp_runtime *runtime, size_t budget)
{
    run_slice(runtime, false, budget);
}

void runtime_finish_cycle(struct ramp_runtime *runtime)
{
    if (runtime->status.state == RAMP_STATE_MARKING)
        run_slice(runtime, false, SIZE_MAX);
    if (runtime->status.state == RAMP_STATE_SWEEPING) {
        runtime_sweep_all(runtime);
        runtime_end_sweep(runtime);
    }
}
