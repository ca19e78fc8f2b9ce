/* The CPUs as a recording describes them, and where its clock comes from. */
#ifndef RAMPGC_TOOLS_RECORD_MACHINE_H
#define RAMPGC_TOOLS_RECORD_MACHINE_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

struct machine {
    cpu_set_t online;
    int cpu_count; /* one more than the highest CPU number */
    uint32_t max_khz[CPU_SETSIZE];
    uint32_t capacity[CPU_SETSIZE];
    int policy[CPU_SETSIZE]; /* the same for CPUs that share a clock; negative when unknown */
    char driver[32];         /* "" without cpufreq */
    /* The CPU picks its own clock, and cpu_frequency doesn't say what it picked. */
    bool hardware_sets_clock;
};

/* For `root`, see sched/sysfile.h. */
void machine_read(struct machine *machine, const char *root);

/* The frequency that cpufreq reports just now, or 0. */
uint32_t machine_current_khz(const char *root, int cpu);

struct machine_limits {
    uint32_t min_khz;
    uint32_t max_khz;
};

/* What thermal and policy limits allow just now, or zeros. */
struct machine_limits machine_current_limits(const char *root, int cpu);

bool machine_shares_clock(const struct machine *machine, uint32_t cpu, uint32_t other);

#endif
