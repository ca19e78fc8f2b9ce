/* Sets of stretches of time, which may overlap, and what of them lies between two moments. */
#ifndef RAMPGC_TOOLS_REPORT_STRETCHES_H
#define RAMPGC_TOOLS_REPORT_STRETCHES_H

#include <stddef.h>
#include <stdint.h>

/* Zero is the empty set. Add to it, seal it, and only then ask. */
struct stretches {
    struct edge *edges;
    size_t count;
};

/* A `weight` of -1 takes back a stretch, or a part of one. An empty stretch is left out. */
void stretches_add(struct stretches *set, int64_t start_ns, int64_t end_ns, int weight);
void stretches_seal(struct stretches *set);
void stretches_free(struct stretches *set);

/* Their lengths within that time, summed; and the time under at least one. */
int64_t stretches_total_ns(const struct stretches *set, int64_t from_ns, int64_t to_ns);
int64_t stretches_covered_ns(const struct stretches *set, int64_t from_ns, int64_t to_ns);
/* How many overlap that time. Touching is not overlapping. */
size_t stretches_overlapping(const struct stretches *set, int64_t from_ns, int64_t to_ns);

#endif
