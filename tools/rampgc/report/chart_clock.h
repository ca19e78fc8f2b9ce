/* Charts of one kind's spans against the clock of their CPUs, over time. */
#ifndef RAMPGC_TOOLS_REPORT_CHART_CLOCK_H
#define RAMPGC_TOOLS_REPORT_CHART_CLOCK_H

#include "tools/rampgc/report/analysis.h"

/* The whole trace: a lane for each CPU on which the kind ran most, with a mark for each span. */
void chart_lanes(FILE *out, const struct analysis *analysis, const struct kind *kind,
                 size_t series);

/* A panel for each span, longest first and all `width_ns` wide, filled with the parts of each
 * moment. */
void chart_panels(FILE *out, const struct analysis *analysis, const struct kind *kind,
                  int64_t width_ns);

#endif
