/* What sets a runtime's cycles off: its allocation, its polls and its requests. */
#include "gc/collect/runtime.h"

#include "gc/collect/residency.h"
#include "gc/mutator/allocator.h"
#include "gc/os/forks.h"

#include <errno.h>
#include <stdlib.h>

/* A program that is all but full gets an error, and does not crawl. */
#define LEAST_SHARE_TO_FREE 64
#define RESERVED_BLOCKS_A_SIZE 2
#define STRESS_CYCLES_A_MAJOR 8
#define STRESS_SLICES 4

static struct cycle_identity escalated(const struct ramp_runtime *runtime,
                                       enum ramp_trigger trigger, enum ramp_escalation escalation)
{
    if (!escalation || !runtime_allows(runtime, RAMP_ALLOW_MAJORS))
        return (struct cycle_identity){.kind = RAMP_MINOR, .trigger = trigger};
    return (struct cycle_identity){RAMP_MAJOR, trigger, escalation};
}

static void begin_by_itself(struct ramp_runtime *runtime, struct cycle_identity identity,
                            size_t budget)
{
    bool compacts = identity.kind != RAMP_MINOR && runtime_allows(runtime, RAMP_ALLOW_COMPACTION);
    runtime_begin_cycle(runtime, identity,
                        compacts ? RAMP_COLLECT_COMPACT : RAMP_COLLECT_LAZY_SWEEP, budget);
}

static void keep_pace(struct ramp_runtime *runtime)
{
    struct runtime_pace *pace = &runtime->pace;
    forks_notice();
    runtime_take_in_external(runtime);
    pace->puts_off_majors = !runtime_allows(runtime, RAMP_ALLOW_MAJORS);
    runtime_pace_note_poll(pace, runtime->status.state == RAMP_STATE_MARKING);
    if (runtime->status.state == RAMP_STATE_SWEEPING)
        runtime_sweep_some(runtime);
    if (!runtime_allows(runtime, RAMP_ALLOW_CYCLES))
        return;
    size_t budget = runtime->status.state == RAMP_STATE_MARKING ? runtime_pace_slice(pace) : 0;
    if (budget)
        runtime_run_slice(runtime, budget);
    else if (runtime->status.state == RAMP_STATE_AT_REST && runtime_pace_fullness(pace) >= 1)
        begin_by_itself(
            runtime, escalated(runtime, runtime_pace_trigger(pace), runtime_pace_escalation(pace)),
            SLICE_WORK);
}

void ramp_runtime_poll(struct ramp_runtime *runtime)
{
    keep_pace(runtime);
    runtime_end_call(runtime);
}

/* Every other cycle is cut into slices. Returns how many allocations may pass before the next. */
static size_t apply_stress(struct ramp_runtime *runtime, size_t period)
{
    uint64_t allocated = 0;
    for (size_t index = 0; index < runtime->cells.size_count; index++)
        allocated += runtime_allocated(runtime, index);
    if (allocated - runtime->allocated_at_stress < period)
        return period - (allocated - runtime->allocated_at_stress);
    runtime->allocated_at_stress = allocated;
    if (runtime->status.state == RAMP_STATE_MARKING) {
        size_t work = max_size(runtime->pace.expected_work, runtime->pace.work);
        runtime_run_slice(runtime, max_size(work / STRESS_SLICES, KIB));
        return period;
    }
    runtime_finish_cycle(runtime);
    uint64_t number = ++runtime->stress_cycles;
    enum ramp_escalation escalation = number % STRESS_CYCLES_A_MAJOR
                                          ? runtime_pace_escalation(&runtime->pace)
                                          : RAMP_ESCALATION_STRESS;
    begin_by_itself(runtime, escalated(runtime, RAMP_TRIGGER_STRESS, escalation),
                    number % 2 ? SIZE_MAX : 1);
    return period;
}

/* A runtime needs objects to report that it is out of memory, so the last blocks wait for that. */
static bool may_grow(struct ramp_runtime *runtime)
{
    const struct space *space = runtime->cells.space;
    size_t left = space->limit_blocks - LOAD(space->held_blocks);
    size_t reserve = RESERVED_BLOCKS_A_SIZE * runtime->cells.size_count;
    runtime->has_refused &= left <= 2 * reserve;
    return left > reserve || runtime->has_refused;
}

static block_index take_block(struct ramp_runtime *runtime, struct runtime_size *size)
{
    bool is_claimed = false;
    block_index block = runtime_blocks_take_offered(&runtime->cells, size, &is_claimed);
    if (is_claimed)
        runtime_sweep_for_allocator(runtime, block);
    if (block || !may_grow(runtime))
        return block;
    block = runtime_blocks_take_new(&runtime->cells, size);
    residency_keep_ahead(runtime->collector);
    return block;
}

static block_index make_room(struct ramp_runtime *runtime, struct runtime_size *size)
{
    if (!runtime_allows(runtime, RAMP_ALLOW_CYCLES))
        return 0;
    runtime_finish_cycle(runtime);
    block_index block = take_block(runtime, size);
    if (block)
        return block;
    struct cycle_identity identity = {.kind = RAMP_STW_FULL, .trigger = RAMP_TRIGGER_HEAP_LIMIT};
    runtime_begin_cycle(runtime, identity,
                        runtime_allows(runtime, RAMP_ALLOW_COMPACTION) ? RAMP_COLLECT_COMPACT : 0,
                        SIZE_MAX);
    size_t freed = runtime->cycle.young_freed_bytes + runtime->cycle.major.freed_bytes;
    return freed >= runtime->pace.kept.cells / LEAST_SHARE_TO_FREE ? take_block(runtime, size) : 0;
}

int ramp_allocator_refill(struct ramp_runtime *runtime, struct ramp_allocator *allocator,
                          size_t index)
{
    if (index >= runtime->cells.size_count)
        return -EINVAL;
    if (allocator_holds(allocator, index))
        return 0;
    struct runtime_size *size = &runtime->cells.sizes[index];
    size_t stress = runtime->collector->options->stress;
    keep_pace(runtime);
    size_t most = UNLIKELY(stress) && runtime_allows(runtime, RAMP_ALLOW_CYCLES)
                      ? apply_stress(runtime, stress)
                      : SIZE_MAX;
    block_index block = take_block(runtime, size);
    if (!block)
        block = make_room(runtime, size);
    runtime->has_refused |= !block;
    runtime_end_call(runtime);
    if (block)
        runtime->pace.young.cells += allocator_fill(allocator, &runtime->cells, block, most);
    return block ? 0 : -ENOMEM;
}

struct ramp_allocator *ramp_allocator_new(struct ramp_runtime *runtime)
{
    struct ramp_allocator *allocator = allocator_create(&runtime->cells);
    if (allocator)
        list_append(&runtime->allocators, &allocator->node);
    return allocator;
}

/* Its blocks are not offered again before the next cycle, so their bytes stay counted. */
void ramp_allocator_free(struct ramp_runtime *runtime, struct ramp_allocator *allocator)
{
    allocator_empty(allocator, &runtime->cells);
    list_unlink(&allocator->node);
    free(allocator);
}

void ramp_runtime_collect(struct ramp_runtime *runtime, enum ramp_kind kind,
                          enum ramp_trigger trigger, unsigned flags)
{
    forks_notice();
    runtime_finish_cycle(runtime);
    bool only_begins = flags & RAMP_COLLECT_BEGIN_ONLY;
    if ((flags & RAMP_COLLECT_MOVE_ALL) ||
        (kind != RAMP_MINOR && runtime_allows(runtime, RAMP_ALLOW_COMPACTION)))
        flags |= RAMP_COLLECT_COMPACT;
    if (kind != RAMP_MINOR || (flags & RAMP_COLLECT_COMPACT))
        kind = only_begins ? RAMP_MAJOR : RAMP_STW_FULL;
    runtime_begin_cycle(runtime, (struct cycle_identity){.kind = kind, .trigger = trigger},
                        only_begins ? flags | RAMP_COLLECT_LAZY_SWEEP : flags,
                        only_begins ? 0 : SIZE_MAX);
    runtime_end_call(runtime);
}

void ramp_runtime_finish(struct ramp_runtime *runtime)
{
    forks_notice();
    runtime_finish_cycle(runtime);
    runtime_end_call(runtime);
}
