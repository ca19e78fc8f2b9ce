/* How one kind of span differs between two traces, part by part. */
#ifndef RAMPGC_TOOLS_REPORT_DIFFERENCE_H
#define RAMPGC_TOOLS_REPORT_DIFFERENCE_H

#include "tools/rampgc/common/stats.h"
#include "tools/rampgc/report/analysis.h"

#define DIFFERENCE_LEVEL 0.95

enum delta {
    DELTA_WALL,
    DELTA_WORK,
    DELTA_CLOCK,
    DELTA_CORE,
    DELTA_RUNNABLE,
    DELTA_SLEEPING,
    DELTA_UNKNOWN, /* unknown clock and unknown state together */
    DELTA_COUNT
};

/* "wall", "work"…: for people and for JSON alike. */
const char *delta_name(enum delta delta);

struct side {
    const struct analysis *analysis;
    const struct kind *kind;
    const struct attribution *samples; /* the kind's */
    struct summary summary;
};

struct difference {
    struct side a, b;
    uint32_t depth;         /* among the differences: a phase of an unpaired span is outermost */
    double ns[DELTA_COUNT]; /* A's mean less B's */
    struct interval intervals[DELTA_COUNT]; /* NAN unless each side has two samples */
};

struct side side_of(const struct analysis *analysis, const struct kind *kind);

/* The same with nothing taken from the spans' workers, as JSON and CSV have it. */
struct difference difference_of_own_threads(const struct difference *difference);

/* One for each name with samples in both, in A's order; for free(). Both analyses must be grouped
 * by name, and share a reference. `warnings` hears of the names that only one has. */
struct difference *find_differences(const struct analysis *a, const struct analysis *b,
                                    size_t *count, struct notes *warnings);

#endif
