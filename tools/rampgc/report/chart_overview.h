/* The whole trace, with a lane for each of the worst processes and the scenes' numbers above it. */
#ifndef RAMPGC_TOOLS_REPORT_CHART_OVERVIEW_H
#define RAMPGC_TOOLS_REPORT_CHART_OVERVIEW_H

#include "tools/rampgc/report/scene.h"

#include <stdio.h>

void chart_overview(FILE *out, const struct analysis *analysis, const struct scene *scenes,
                    size_t count);

#endif
