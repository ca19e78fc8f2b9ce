/* A runtime's heap as a whole: its making, what its exclusive calls share, and its status. */
#include "gc/collect/runtime.h"

#include "gc/mutator/allocator.h"
#include "sched/clock.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#define DECLARED_BETWEEN_POLLS ((ptrdiff_t)(256 * KIB))

_Static_assert(offsetof(struct ramp_runtime, remembered) == 0, "the barrier relies on it");
_Static_assert(RAMP_RUNTIME_LARGEST_SIZE == LARGEST_CELL, "a runtime's objects are all cells");

static const char *fault_in(const struct ramp_runtime_config *config)
{
    if (!config->roots || !config->trace)
        return "roots and trace must be given";
    if (!config->update != !config->update_roots || !config->update != !config->moved ||
        !config->update != !config->size_if_moved)
        return "size_if_moved, moved, update and update_roots go together";
    if (!config->sizes || config->size_count - 1 >= RAMP_RUNTIME_SIZES)
        return "there must be 1 to 16 sizes";
    for (size_t index = 0, least = GRANULE; index < config->size_count; index++) {
        size_t size = config->sizes[index];
        if (size < least || size > LARGEST_CELL || size % WORD_SIZE)
            return "sizes must be rising multiples of 8, from 16 to 8192";
        least = size + 1;
    }
    return NULL;
}

struct ramp_runtime *runtime_new(const struct ramp_runtime_config *config, struct error_text error)
{
    struct ramp_runtime_config ours;
    const char *fault = read_sized_struct(&ours, sizeof ours, config)
                            ? fault_in(&ours)
                            : "struct_size must be sizeof(struct ramp_runtime_config)";
    struct ramp_runtime *runtime =
        fault ? NULL : memalign(_Alignof(struct ramp_runtime), sizeof *runtime);
    if (!runtime) {
        error_say(error, "%s", fault ? fault : "out of memory");
        errno = fault ? EINVAL : ENOMEM;
        return NULL;
    }
    memset(runtime, 0, sizeof *runtime);
    runtime->config = ours;
    list_init(&runtime->allocators);
    weak_tables_init(&runtime->weak_tables, &runtime->cells);
    return runtime;
}

bool runtime_create(struct ramp_runtime *runtime, struct collector *collector)
{
    const struct pacer *pacer = &collector->pacer;
    runtime->collector = collector;
    runtime->permissions = RAMP_ALLOW_CYCLES | RAMP_ALLOW_MAJORS;
    runtime->pace = runtime_pace_new(pacer->nursery, min_size(pacer->limit, pacer->soft_limit));
    return runtime_cells_create(&runtime->cells, collector->space, runtime->config.sizes,
                                runtime->config.size_count) == 0 &&
           remembered_create(&runtime->remembered, &runtime->cells) &&
           runtime_marker_create(&runtime->marker, &runtime->config, &runtime->remembered,
                                 collector->marker);
}

void runtime_free(struct ramp_runtime *runtime)
{
    LIST_FOR_EACH (node, &runtime->allocators)
        free(CONTAINER_OF(node, struct ramp_allocator, node));
    weak_tables_destroy(&runtime->weak_tables);
    free(runtime);
}

struct ramp_heap *ramp_runtime_heap(struct ramp_runtime *runtime)
{
    return (struct ramp_heap *)runtime->collector;
}

uint64_t runtime_note_work(struct ramp_runtime *runtime)
{
    uint64_t now = clock_now_ns();
    if (!runtime->working_since_ns)
        runtime->working_since_ns = now;
    return now;
}

void runtime_stop(struct ramp_runtime *runtime)
{
    if (!runtime->is_stopped && runtime->config.stop)
        runtime->config.stop(runtime->config.data);
    runtime->is_stopped = true;
}

void runtime_end_call(struct ramp_runtime *runtime)
{
    if (runtime->working_since_ns)
        runtime->status.longest_pause_ns =
            max_size(runtime->status.longest_pause_ns, clock_now_ns() - runtime->working_since_ns);
    runtime->working_since_ns = 0;
    bool was_stopped = runtime->is_stopped;
    runtime->is_stopped = false;
    if (was_stopped && runtime->config.resume)
        runtime->config.resume(runtime->config.data);
}

void runtime_tell(struct ramp_runtime *runtime, enum ramp_runtime_event event)
{
    if (!runtime->config.on_event)
        return;
    runtime_stop(runtime);
    runtime->config.on_event(event, runtime->config.data);
}

bool ramp_runtime_declare(struct ramp_runtime *runtime, ptrdiff_t bytes)
{
    return __atomic_add_fetch(&runtime->declared, bytes, __ATOMIC_RELAXED) >=
           DECLARED_BETWEEN_POLLS;
}

void ramp_runtime_declare_dead(struct ramp_runtime *runtime, size_t bytes)
{
    __atomic_fetch_add(&runtime->swept_external, bytes, __ATOMIC_RELAXED);
}

void runtime_take_in_external(struct ramp_runtime *runtime)
{
    ptrdiff_t declared =
        LOAD(runtime->declared) ? __atomic_exchange_n(&runtime->declared, 0, __ATOMIC_RELAXED) : 0;
    size_t swept = LOAD(runtime->swept_external)
                       ? __atomic_exchange_n(&runtime->swept_external, 0, __ATOMIC_RELAXED)
                       : 0;
    runtime->sweep_debt += declared - (ptrdiff_t)swept;
    runtime_pace_note_external(&runtime->pace, declared, swept);
}

uint64_t runtime_allocated(const struct ramp_runtime *runtime, size_t index)
{
    uint64_t count = runtime->cells.sizes[index].allocated;
    LIST_FOR_EACH (node, &runtime->allocators)
        count -= allocator_holds(CONTAINER_OF(node, struct ramp_allocator, node), index);
    return count;
}

void ramp_runtime_allow(struct ramp_runtime *runtime, unsigned permissions)
{
    STORE(runtime->permissions, permissions);
}

struct ramp_weak_table *ramp_weak_table_new(struct ramp_runtime *runtime)
{
    return weak_tables_add(&runtime->weak_tables);
}

void ramp_runtime_read_status(struct ramp_runtime *runtime, struct ramp_runtime_status *status)
{
    /* A copy, since bytes that were taken in here would no longer call for a poll. */
    struct runtime_pace pace = runtime->pace;
    runtime_pace_note_external(&pace, LOAD(runtime->declared), LOAD(runtime->swept_external));
    struct ramp_runtime_status all = runtime->status;
    all.struct_size = min_size(status->struct_size, sizeof all);
    /* While it sweeps, the external bytes that it kept are not yet known. */
    if (all.state == RAMP_STATE_AT_REST)
        all.due = runtime_pace_escalation(&pace);
    all.helped_objects = LOAD(runtime->marker.helped_objects);
    all.objects_freed_by_bridge = LOAD(runtime->objects_freed_by_bridge);
    all.young_external_bytes = pace.young.external;
    all.old_external_bytes = pace.kept.external;
    all.live_external_bytes = pace.live.external;
    all.unprotected_objects = runtime->marker.unprotected_objects;
    struct pacer_thresholds thresholds = runtime_pace_thresholds(&pace);
    all.young_external_limit = runtime_pace_young_external_limit(&pace);
    all.old_external_limit = thresholds.external_start_bytes;
    all.old_bytes_limit = thresholds.start_bytes;
    lock_acquire(&runtime->cells.space->lock);
    for (size_t index = 0; index < runtime->cells.size_count; index++) {
        const struct runtime_size *size = &runtime->cells.sizes[index];
        all.sizes[index] = (struct ramp_size_counts){
            .allocated = runtime_allocated(runtime, index),
            .freed = size->freed,
            .survivors = size->old_cells + size->aged_cells,
            .old = size->old_cells,
            .blocks = size->blocks,
            .blocks_taken = size->blocks_taken,
            .cells = size->blocks * size->cells_per_block,
        };
    }
    lock_release(&runtime->cells.space->lock);
    memcpy(status, &all, all.struct_size);
}
