/* What a major cycle can scan only while no mutator runs: parked fibers, and objects with outside
 * slots. It is done in short pauses of its own, ahead of the one that needs it all done. */
#ifndef RAMPGC_GC_COLLECT_BACKLOG_H
#define RAMPGC_GC_COLLECT_BACKLOG_H

#include "gc/collect/step.h"

/* How much a pause may scan. With carrier=caller that is in bytes, so that a run's cycles don't
 * depend on the load. */
struct pause_budget {
    uint64_t deadline_ns; /* 0 if it is in bytes */
    size_t bytes;
};

struct pause_budget pause_budget_new(const struct collector *collector, const struct tracer *tracer,
                                     uint64_t ns, size_t bytes);
bool pause_budget_is_spent(struct pause_budget budget, const struct tracer *tracer);

/* For the driver, in a pause or not. */
bool backlog_exists(struct collector *collector);

/* Whether mutators add to it so fast that it is no use waiting for it to be gone. */
bool backlog_is_outrun(const struct collector *collector);

/* In a pause: scans a little of it. False if there was none. */
bool backlog_scan_some(struct collector *collector, struct tracer *tracer);

/* In a pause: scans what a short one has time for. Returns whether that was all, with time left. */
bool backlog_work_off(struct collector *collector, struct tracer *tracer);

/* After such a pause: lets the mutators run for a while, unless they are waiting for the cycle. */
void backlog_rest(struct carrier *carrier, uint64_t ns);

#endif
