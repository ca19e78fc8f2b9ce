/* Finds span probes in the programs and libraries of traced processes, and attaches to them. */
#ifndef RAMPGC_TOOLS_RECORD_DISCOVERY_H
#define RAMPGC_TOOLS_RECORD_DISCOVERY_H

#include "bpf/probes.h"
#include "tools/record/span_source.h"

struct discovery_config {
    struct probes *probes;
    const struct span_source *sources; /* besides the collector's own */
    size_t source_count;
    void (*warn)(const char *text, void *context);
    void *context;
};

struct discovery;

struct discovery *discovery_new(const struct discovery_config *config);
/* Detaches everything. */
void discovery_free(struct discovery *discovery);

/* Whether it has found any but the collector's own. */
bool discovery_found_source(const struct discovery *discovery);

/* Which of a process's code may have run unobserved. */
enum lateness {
    LATE_FOR_NOTHING,
    LATE_FOR_LIBRARIES,
    LATE_FOR_ALL,
};

/* Looks at the files that the process has mapped. Returns whether it has one of the sources;
 * without any, the collector's probes. */
bool discovery_scan(struct discovery *discovery, int pid, enum lateness lateness);

void discovery_forget(struct discovery *discovery, int pid);

/* Warns of each source that no file had. */
void discovery_warn_of_missing(const struct discovery *discovery);

#endif
