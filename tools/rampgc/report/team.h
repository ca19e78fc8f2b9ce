/* The threads that do one collection's work, taken together. Each moment is shared equally among
 * those that are awake: with one running and one waiting for a CPU, half of it is a wait. */
#ifndef RAMPGC_TOOLS_REPORT_TEAM_H
#define RAMPGC_TOOLS_REPORT_TEAM_H

#include "tools/rampgc/report/analysis.h"

struct shift {
    int64_t start_ns, end_ns;
    uint32_t thread;
};

/* When each thread belonged to the collection, by thread and then by start; for free(). */
struct shift *team_shifts(const struct analysis *analysis, const struct collection *collection,
                          size_t *count);

struct team {
    struct team_total *totals;
    size_t count;
};

struct team team_make(const struct analysis *analysis, const struct shift *shifts, size_t count);
void team_free(struct team *team);

/* The parts of the time for which at least one of them was awake. */
struct attribution team_time(const struct team *team, int64_t from_ns, int64_t to_ns);
/* Summed over the threads. */
int64_t team_running_ns(const struct team *team, int64_t from_ns, int64_t to_ns);

#endif
