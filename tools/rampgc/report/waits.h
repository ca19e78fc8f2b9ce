/* How much of a span that waits for a collection was really that wait. */
#ifndef RAMPGC_TOOLS_REPORT_WAITS_H
#define RAMPGC_TOOLS_REPORT_WAITS_H

#include "tools/rampgc/trace/timeline.h"

/* The span's end; or its thread's wake, if others then kept it off the CPUs for long. */
int64_t end_of_wait(const struct timeline *timeline, const struct timeline_span *wait);

/* Whether an unclosed wait lasted to the end of the trace, rather than having lost its end. */
bool is_still_waiting(const struct timeline *timeline, const struct timeline_span *wait);

#endif
