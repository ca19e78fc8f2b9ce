/*
 * The rules of a minor: tracing the young generation, in a pause, on one thread or several.
 *
 * Objects have no header in which to race for the right to move one. So a thread locks the young
 * block that it looks into, which costs one atomic instruction however many objects it finds there.
 * The lock orders a copy before its forwarding word is read. A fence orders it before the slot
 * that gets its address, since two threads may scan one object, and a callback read through it.
 */
#ifndef RAMPGC_GC_TRACE_SCAVENGE_H
#define RAMPGC_GC_TRACE_SCAVENGE_H

#include "gc/mutator/world.h"
#include "gc/trace/copier.h"
#include "gc/trace/tracer.h"

#define MOST_SCAVENGERS 8

struct scavenge_plan {
    bool ageing;
    /* A larger young object with references is not scanned, and then nothing may be freed or moved.
     */
    size_t largest_scanned;
    size_t expected_work;
};

struct scavenge_totals {
    bool skipped_large;
    size_t work;
    size_t cards;
    size_t pinned_bytes;
    size_t aged_survivors;
    size_t small_aged_survivors;
    size_t rescanned_bytes; /* by long trace callbacks */
    size_t copied_objects;
    size_t copied_bytes;
    size_t block_locks;
    unsigned helpers;
};

/* One thread's. It is too large for a fiber's stack. */
struct scavenger {
    struct tracer tracer;
    bool ageing;
    bool in_parallel;
    bool checks_marks; /* of the old targets of what it scans now */
    bool saw_unmarked;
    uint64_t black; /* all ones while marking is on, and else 0 */
    size_t largest_scanned;
    struct scavenge_totals totals;
    uintptr_t walk[GRANULES_PER_BLOCK];
    struct copier copier;
};

struct scavenge {
    struct work_pool pool;
    struct space *space;
    struct world *world;
    /* The first leads. Each is mapped when it is first used. */
    struct scavenger *threads[MOST_SCAVENGERS];
    struct scavenge_plan plan;
    struct pause_job job;
};

bool scavenge_create(struct scavenge *scavenge, struct space *space, struct world *world);
void scavenge_destroy(struct scavenge *scavenge);

/* A minor makes these calls in order. It gives the visitor first the roots that pin, and after the
 * second call the rest. After the third it may give it more, and run its tracer.
 * The third returns false if it skipped a large object. */
struct ramp_visitor *scavenge_begin(struct scavenge *scavenge, struct scavenge_plan plan);
void scavenge_call_helpers(struct scavenge *scavenge);
bool scavenge_trace(struct scavenge *scavenge);
struct scavenge_totals scavenge_end(struct scavenge *scavenge);

/* Between those: where an object is now, or 0 if it is young and nothing has reached it. */
static inline size_t scavenge_survivor(const struct space_map *map, size_t object)
{
    if (!is_young(map, object))
        return object;
    if (!(bits_at(map, object)->marks & bit_at(object)))
        return 0;
    return is_aged(map, object) ? object : *(ramp_word *)space_address(map, object);
}

/* scavenging.c */
void scavenger_begin(struct scavenger *scavenger, struct scavenge *scavenge);

#endif
