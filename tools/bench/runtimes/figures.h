/* What each job measured in each arm, and the table that holds it to the bounds. */
#ifndef RAMPGC_TOOLS_BENCH_RUNTIMES_FIGURES_H
#define RAMPGC_TOOLS_BENCH_RUNTIMES_FIGURES_H

#include "tools/bench/results.h"

#include <stdio.h>

enum job_arm {
    ON_LIBGC,
    ON_OURS,
    ON_OURS_UNTRACKED,
    JOB_ARM_COUNT
};

extern const char *const job_arm_names[JOB_ARM_COUNT];

struct arm_figures {
    struct series cpu_s, wall_s, rss_mib;
    struct series p99_ms; /* empty unless the job is under load */
};

struct job_figures {
    const char *name;
    struct arm_figures arms[JOB_ARM_COUNT];
};

void job_figures_print(FILE *out, const struct job_figures *jobs, size_t count);

#endif
