/* The common course of the workloads that show whether pauses grow with some kind of root: keep N
 * members through several major cycles, replace a few during each, and make garbage meanwhile. */
#ifndef RAMPGC_TOOLS_WORKLOADS_POPULATION_H
#define RAMPGC_TOOLS_WORKLOADS_POPULATION_H

#include "tools/workloads/node.h"

/* Each member holds a number in a node. Both calls may be safepoints. */
struct population {
    /* In place of the member that has the index, if there is one. */
    void (*put)(struct ramp_mutator *mutator, void *members, int64_t index, int64_t number);
    int64_t (*read)(struct ramp_mutator *mutator, void *members, int64_t index);
    void *members;
};

/* Member i starts with i, and each successor has one more. Returns the sum at the end. */
int64_t population_run(struct run *run, const struct population *population);

#endif
