/* Finds span probes in the programs and libraries of traced processes, and attaches to them. */
#ifndef RAMPGC_TOOLS_RECORD_DISCOVERY_H
#define RAMPGC_TOOLS_RECORD_DISCOVERY_H

#include "bpf/probes.h"
#include "tools/rampgc/record/runtimes.h"
#include "tools/rampgc/record/span_source.h"

struct discovery_config {
    struct probes *probes;
    const struct span_source *sources; /* besides the collector's own */
    size_t source_count;
    runtime_set presets;
    bool recognises; /* any runtime, and not only the presets */
    void (*warn)(const char *text, void *context);
    void (*on_runtime)(const struct runtime *runtime, const char *file, bool is_probed,
                       void *context);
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

enum finding {
    FOUND_NOTHING,
    FOUND_HOST,   /* a runtime that may yet load or start another */
    FOUND_SOURCE, /* but no collector as yet */
    FOUND_PROBES, /* all that is looked for */
};

/* Looks at the files that the process has mapped. */
enum finding discovery_scan(struct discovery *discovery, int pid, enum lateness lateness);

void discovery_forget(struct discovery *discovery, int pid);

/* Removes the probes from each file that someone is waiting to write, and lets them go on. */
void discovery_yield_to_writers(struct discovery *discovery);

/* Warns of each source and preset that no file had. */
void discovery_warn_of_missing(const struct discovery *discovery);

#endif
