/* The statistics of every experiment. The rounds of one run share its luck, so for an interval or a
 * test each run is one value. */
#ifndef RAMPGC_TOOLS_COMMON_SAMPLE_H
#define RAMPGC_TOOLS_COMMON_SAMPLE_H

#include "tools/rampgc/common/stats.h"

#include <stdbool.h>

/* Zero is the empty one. */
struct sample {
    double *sorted;
    size_t count;
};

void sample_add(struct sample *sample, double value);

/* These give NAN for an empty sample. */
double sample_quantile(struct sample sample, double share);
double sample_median(struct sample sample);
double sample_take_median(struct sample sample); /* and frees it */

/* 95% bootstrap intervals, for the median and for a's median over b's. NAN under two values. */
struct interval sample_median_interval(struct sample sample);
struct interval sample_ratio_interval(struct sample a, struct sample b);

/* Whether `a` is lower than `b` by at least 1%, and beyond chance at the two-sided 5% level. */
bool sample_is_lower(struct sample a, struct sample b);

#endif
