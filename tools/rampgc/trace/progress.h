/* Shows how far a long read is. See trace_options.progress. */
#ifndef RAMPGC_TOOLS_TRACE_PROGRESS_H
#define RAMPGC_TOOLS_TRACE_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct progress {
    FILE *out; /* NULL shows nothing */
    bool terminal;
    bool shown;
    int64_t due_ms;
};

struct progress progress_start(FILE *out);

/* With a `total` of 0, `done` is shown as bytes. */
void progress_update(struct progress *progress, const char *stage, uint64_t done, uint64_t total);

void progress_end(struct progress *progress);

#endif
