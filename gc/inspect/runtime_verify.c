/* verify=1 for a runtime's heap. */
#include "gc/inspect/verify.h"

#include "gc/collect/runtime.h"

#include <stdio.h>

struct verifier {
    struct runtime_observer observer;
    struct ramp_runtime *runtime;
    bool is_marked; /* else the heap is at rest */
    const char *when;
    size_t owner; /* 0 while the roots are visited */
};

static void fail(const struct verifier *verifier, const char *fault, size_t target,
                 const char *explanation)
{
    const struct collector *collector = verifier->runtime->collector;
    const struct space_map *map = &collector->space->map;
    const struct ramp_runtime_config *config = &verifier->runtime->config;
    char holder[FAULT_MESSAGE_SIZE / 2] = "a root";
    void *owner = space_address(map, verifier->owner);
    if (verifier->owner)
        snprintf(holder, sizeof holder, "%s %p",
                 config->type_name ? config->type_name(owner, config->data) : "object", owner);
    fault_raise(&collector->world->faults, "%s: heap %llu, cycle %llu, %s: %s holds %p, %s", fault,
                (unsigned long long)collector->id,
                (unsigned long long)verifier->runtime->cycle.number, verifier->when, holder,
                (void *)space_address(map, target), explanation);
}

static bool is_remembered(const struct verifier *verifier, size_t target)
{
    const struct remembered *remembered = &verifier->runtime->remembered;
    return !has_start(&remembered->map, verifier->owner) || has_start(&remembered->map, target) ||
           has_bit(remembered->dirty.granules, verifier->owner) ||
           has_bit(remembered->cells->unprotected.granules, verifier->owner) ||
           has_bit(remembered->values.granules, target);
}

static void check(struct runtime_observer *observer, enum reference_kind kind, size_t target,
                  void *weak_slot)
{
    const struct verifier *verifier = (struct verifier *)observer;
    const struct ramp_runtime *runtime = verifier->runtime;
    (void)weak_slot;
    if (kind == REFERENCE_MAYBE)
        return;
    if (!runtime_cells_is_object(&runtime->cells, target))
        fail(verifier, "dangling reference", target, "where there is no object");
    if (verifier->is_marked && kind == REFERENCE_STRONG && !is_done(&runtime->remembered, target))
        fail(verifier, "missed barrier", target, "an object that marking did not reach");
    if (!verifier->is_marked && verifier->owner && !is_remembered(verifier, target))
        fail(verifier, "missed barrier", target, "a young object, and is not remembered");
}

static void check_counts(const struct verifier *verifier, const size_t *old_cells)
{
    const struct runtime_cells *cells = &verifier->runtime->cells;
    for (size_t index = 0; index < cells->size_count; index++)
        if (old_cells[index] != cells->sizes[index].old_cells)
            fault_raise(&verifier->runtime->collector->world->faults,
                        "miscounted heap: %s: %zu old cells of %u bytes are counted as %zu",
                        verifier->when, old_cells[index], cells->sizes[index].class->size,
                        cells->sizes[index].old_cells);
}

static void verify(struct ramp_runtime *runtime, bool is_marked, const char *when)
{
    const struct ramp_runtime_config *config = &runtime->config;
    struct runtime_cells *cells = &runtime->cells;
    const struct space_map *map = &cells->space->map;
    struct verifier verifier = {runtime_observer_new(cells->space, check), runtime, is_marked, when,
                                0};
    size_t old_cells[RAMP_RUNTIME_SIZES] = {0};
    config->roots(&verifier.observer.visitor, config->data);
    while ((verifier.owner = runtime_cells_next(cells, verifier.owner + GRANULE, map->size))) {
        old_cells[size_of_block(cells, block_at(verifier.owner)) - cells->sizes] +=
            has_start(map, verifier.owner);
        if (is_done(&runtime->remembered, verifier.owner))
            config->trace(space_address(map, verifier.owner), &verifier.observer.visitor,
                          config->data);
    }
    check_counts(&verifier, old_cells);
}

void verify_runtime_at(struct ramp_runtime *runtime, enum cycle_point point)
{
    verify(runtime, point == AFTER_MARKING,
           point == AFTER_MARKING      ? "after marking"
           : point == AFTER_EVACUATION ? "after compaction"
                                       : "before marking");
}

void ramp_runtime_verify(struct ramp_runtime *runtime)
{
    runtime_finish_cycle(runtime);
    runtime_stop(runtime);
    verify(runtime, false, "when asked");
    runtime_end_call(runtime);
}
