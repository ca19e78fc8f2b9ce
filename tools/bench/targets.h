/* The figures that rampgc is to reach, against those that were measured. */
#ifndef RAMPGC_TOOLS_BENCH_TARGETS_H
#define RAMPGC_TOOLS_BENCH_TARGETS_H

#include "tools/bench/results.h"

/* A list of {what, limit, measured, met}, without those whose cases or peers were not measured. */
json_t *targets_judge(const json_t *results);

/* Whether a target compares that peer's longest gap in that case, and so needs all its runs. */
bool targets_compare_gaps(const char *label, const char *peer);

/* The most that a job's figure may be on the libgc replacement, given libgc's. */
double drop_in_bound(const char *figure, double libgcs);

/* The geometric mean of one peer's figure over another's, in the warm cases or the jobs that have
 * both. `count` may be NULL. */
double mean_ratio(const json_t *results, const char *peer, const char *against, const char *figure,
                  int *count);

#endif
