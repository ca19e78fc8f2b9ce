/* What the collector keeps for a host. */
#ifndef RAMPGC_GC_COLLECT_HOSTING_H
#define RAMPGC_GC_COLLECT_HOSTING_H

#include "gc/policy/weak_pace.h"
#include "gc/space/granule_set.h"
#include "gc/trace/scan.h"

struct collector;
struct cycle;
struct tracer;

struct hosting {
    /* A block's bit is cleared only in a pause that finds nothing there. A thread that is stopped
     * before it has set that bit has the object on its stack. Stopping orders the rest. */
    struct granule_set held;
    uint64_t *untracked_blocks;

    struct granule_set recorded;
    struct ramp_visitor recorder;

    size_t outer_limit; /* the heap's own, within which the program's lies */
    size_t markers;     /* atomic */
};

/* host_heap.c */
struct weak_counts hosting_weak_counts(const struct collector *collector);

/* host_roots.c */
bool hosting_create_tables(struct hosting *hosting, struct space *space);
void hosting_forget_recorded(struct hosting *hosting, const struct space *space);

/* host_weak.c, in a pause in which `tracer` has traced all that the program can reach: clears links
 * and queues finalizers, and traces what those need. */
void hosting_judge(struct collector *collector, struct cycle *cycle, struct tracer *tracer,
                   bool is_major);

#endif
