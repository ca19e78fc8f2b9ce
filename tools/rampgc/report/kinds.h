/* The step of an analysis that sorts its spans into kinds and sums them by cycle. */
#ifndef RAMPGC_TOOLS_REPORT_KINDS_H
#define RAMPGC_TOOLS_REPORT_KINDS_H

#include "tools/rampgc/report/analysis.h"

/* Fills in `kinds` and `span_kinds`, all but each kind's carrier. */
void group_into_kinds(struct analysis *analysis, enum grouping grouping);
void free_kinds(struct analysis *analysis);

#endif
