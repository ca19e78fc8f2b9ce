/* A stand-in for a foreign heap: a small mark-sweep collector of objects with one reference each.
 * It answers rounds as docs/embed/cross-heap.md asks, and counts what the other side does wrong.
 * Every call is safe from any thread, and none blocks for longer than a collection. */
#ifndef RAMPGC_TOOLS_WORKLOADS_STANDIN_H
#define RAMPGC_TOOLS_WORKLOADS_STANDIN_H

#include <rampgc/graph.h>

struct standin;
struct standin_twin;

struct standin_counts {
    uint64_t rounds;
    uint64_t twins_asked_about;
    uint64_t twins_released;
    /* A twin released twice or during its round, or two rounds at once. */
    uint64_t violations;
};

/* Runs in each round before anything is collected. An error that it returns fails the round. */
typedef int standin_hook(const struct ramp_foreign_round *round, void *data);

/* NULL without memory. `hook` may be NULL. */
struct standin *standin_new(size_t capacity, standin_hook *hook, void *data);
void standin_free(struct standin *standin);
const struct ramp_foreign *standin_foreign(struct standin *standin);
struct standin_counts standin_counts(struct standin *standin);

/* An object that is held from outside until it is released. NULL when the heap is full. */
struct standin_twin *standin_twin_new(struct standin *standin);
void standin_link(struct standin *standin, struct standin_twin *from, struct standin_twin *to);
void standin_root(struct standin *standin, struct standin_twin *twin, bool is_root);
/* Whether it has been neither collected nor released. */
bool standin_is_intact(struct standin *standin, const struct standin_twin *twin);

#endif
