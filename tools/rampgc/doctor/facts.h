/* What this machine says about the boost, before any judgement. */
#ifndef RAMPGC_TOOLS_DOCTOR_FACTS_H
#define RAMPGC_TOOLS_DOCTOR_FACTS_H

#include "sched/cpus.h"
#include "sched/grant.h"
#include "tools/rampgc/record/record.h"

#define MAX_CPU_GROUPS 16

/* CPUs that are alike in size, top clock, driver, governor and rate limit. */
struct cpu_group {
    struct cpu_info info;
    long limit_khz; /* scaling_max_freq, or 0 */
    int count;
    int allowed; /* those that this process may run on */
};

/* Errors are 0 or a negative errno. */
struct facts {
    int clamp_error; /* from clamping a thread of our own */
    bool has_clamp_sysctl;
    struct grant_limits limits;
    struct cpu_group groups[MAX_CPU_GROUPS];
    int group_count;
    bool bpf_works;
    struct record_error bpf_error;
    int userfaultfd_error;
    int async_protect_error;
    int pagemap_scan_error;
};

/* From files alone. For `root`, see sched/sysfile.h. */
void facts_read(const char *root, struct facts *facts);

/* By trying each thing. Call it from a process with one thread. */
void facts_probe(struct facts *facts);

#endif
