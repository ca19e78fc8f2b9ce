/* The figures that rampgc is to reach, against those that were measured. */
#ifndef RAMPGC_TOOLS_BENCH_TARGETS_H
#define RAMPGC_TOOLS_BENCH_TARGETS_H

#include "tools/bench/results.h"

/* Peak RSS, against libgc's. */
#define MOST_RSS_FACTOR 1.25
#define RSS_SLACK_MIB 6

/* The libgc replacement's CPU time, against libgc's. */
#define MOST_CPU_SHARE_OF_DROP_IN 1.1

/* A target is met when `measured` is at most `limit`. */
struct verdict {
    char what[160];
    double limit;
    double measured;
};

struct verdicts {
    struct verdict *items; /* for free() */
    size_t count;
};

/* Whether a target compares that peer's longest gap in that case, and so needs all its runs. */
bool targets_compare_gaps(const char *label, const char *peer);

/* Leaves out the targets whose cases or peers were not measured. */
struct verdicts targets_judge(const struct results *results);

#endif
