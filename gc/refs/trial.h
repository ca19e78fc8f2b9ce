/* A pause's judgement of weak records, once all that the program can reach is traced: a minor's of
 * those that were written, or a host's major's of the suspects. */
#ifndef RAMPGC_GC_REFS_TRIAL_H
#define RAMPGC_GC_REFS_TRIAL_H

#include "gc/refs/refs.h"
#include "gc/trace/scavenge.h"

struct trial {
    struct refs *refs;
    struct tracer *tracer;
    bool is_major;

    bool has_last_order; /* a dead object waits with ORDER_UNREACHABLE */
    size_t finalizers_queued;
    size_t links_cleared;
    void *object_in_cycle;
};

/* For a host. An address outside the heap is never dead, and one in no cell always is. */
ALWAYS_INLINE bool trial_is_dead(const struct trial *trial, uintptr_t address)
{
    const struct space *space = trial->refs->space;
    size_t offset = address - space->map.start;
    if (offset >= space->map.size)
        return false;
    size_t object = cells_find(space, offset);
    return trial->is_major ? !has_mark(&space->map, object)
                           : !scavenge_survivor(&space->map, object);
}

static inline void trial_trace(const struct trial *trial)
{
    static const uint32_t never;
    tracer_run(trial->tracer, false, SIZE_MAX, &never);
}

ALWAYS_INLINE void trial_for_each(struct trial *trial, enum record_kind kind, record_fn *visit)
{
    const struct record_table *table = &trial->refs->tables[kind];
    if (!trial->is_major) {
        records_for_each_written(table, visit, trial);
        return;
    }
    for (const struct record_segment *segment = table->segments; segment; segment = segment->next)
        for (size_t group = 0; group < table->groups; group++)
            for (uint64_t left = segment->suspects[group] & segment->used[group]; left;
                 left &= left - 1)
                visit(record_at(segment, group * 64 + lowest_bit(left)), trial);
}

#endif
