/* What one census adds up to. */
#ifndef RAMPGC_TOOLS_CENSUS_SUMMARY_H
#define RAMPGC_TOOLS_CENSUS_SUMMARY_H

#include "tools/rampgc/census/read.h"
#include "tools/rampgc/common/text.h"

#define CENSUS_MAX_NAMES 1024
#define CENSUS_FUTILE_LISTED 100

/* One value for each cycle that had this span. */
struct census_times {
    char *name;
    double *sorted_ns;
    size_t count;
    int64_t total_ns;
};

struct census_summary {
    const char *path;
    json_t *counts;             /* by the names that --expect takes, zeros included */
    struct census_times *times; /* in the order of their names */
    size_t time_count;
    json_t *futile;     /* the first futile majors: heap, cycle, trigger, ns and bytes */
    json_t *last_boost; /* the last major's that asked for a clamp, or NULL */
    size_t heap_count;
    int64_t elapsed_ns; /* from the first cycle's start to the last one's end */
    int64_t longest_pause_ns;
    int64_t peak_old_bytes;
    struct notes warnings;
};

/* Returns false if the reader has an error. Free the summary either way. */
bool census_summarize(struct census_reader *reader, const char *path,
                      struct census_summary *summary);
void census_summary_free(struct census_summary *summary);

/* NULL when no cycle had that span. */
const struct census_times *census_find_times(const struct census_summary *summary,
                                             const char *name);

#endif
