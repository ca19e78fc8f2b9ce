/* Charts for a page, as inline SVG. Each writes its own legend, and nothing when it has no data. */
#ifndef RAMPGC_TOOLS_REPORT_CHART_H
#define RAMPGC_TOOLS_REPORT_CHART_H

#include "tools/rampgc/report/attribution.h"

#include <stdbool.h>
#include <stdio.h>

/* An arm, a trace or a kind of span. A time that was not traced goes in PART_UNKNOWN_STATE. */
struct series {
    const char *label;
    const struct attribution *samples;
    size_t count;
};

/* A stacked bar for each series: its mean wall time, part by part. */
void chart_attribution(FILE *out, const struct series *series, size_t count);

/* A row for each series: its wall times as dots, over their quartiles and median. */
void chart_distributions(FILE *out, const struct series *series, size_t count);

/* Whether any sample has a known clock, which chart_wall_against_mhz needs. */
bool series_have_clock(const struct series *series, size_t count);

/* A mark for each sample, beside the curve on which equal work would lie. */
void chart_wall_against_mhz(FILE *out, const struct series *series, size_t count);

/* The step between the samples that get a mark, of `count` in all. */
size_t chart_stride(size_t count);

#endif
