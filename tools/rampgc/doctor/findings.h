/* What the facts mean, and what to do about them. Pure. */
#ifndef RAMPGC_TOOLS_DOCTOR_FINDINGS_H
#define RAMPGC_TOOLS_DOCTOR_FINDINGS_H

#include "tools/rampgc/doctor/burst.h"
#include "tools/rampgc/doctor/facts.h"

enum check {
    CHECK_KERNEL,
    CHECK_PRIVILEGE,
    CHECK_SYSCTL,
    CHECK_CGROUP,
    CHECK_GOVERNOR,
    CHECK_RATE_LIMIT,
    CHECK_TOPOLOGY,
    CHECK_BPF,
    CHECK_DIRTY_TRACKING,
    CHECK_BURST,
    CHECK_COUNT
};

enum level {
    LEVEL_OK,
    LEVEL_NOTE,    /* worth knowing, or could not be checked */
    LEVEL_PROBLEM, /* weakens or prevents the boost */
};

struct finding {
    enum level level;
    char text[512];
    char remedy[256]; /* empty when there is nothing to do; never for a problem */
};

struct diagnosis {
    struct ramp_boost_report boost; /* what a request for the highest clamp gets */
    struct finding findings[CHECK_COUNT];
    bool emulated;
};

void diagnose(const struct facts *facts, const struct bursts *bursts, struct diagnosis *diagnosis);

const char *check_name(enum check check);
const char *level_name(enum level level);
double bursts_median_ns(const double *sorted_ns);

#endif
