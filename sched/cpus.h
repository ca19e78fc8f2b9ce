/* The CPUs: their sizes, and what sets their clocks. For `root`, see sched/sysfile.h. */
#ifndef RAMPGC_SCHED_CPUS_H
#define RAMPGC_SCHED_CPUS_H

#include <sched.h>
#include <stdbool.h>

/* What the kernel doesn't say is 0 or "", and -1 for rate_limit_us and policy. */
struct cpu_info {
    int capacity; /* 1024 for the biggest core */
    int policy;   /* the first of the CPUs that share this one's clock */
    long max_khz;
    long rate_limit_us;
    char driver[32];
    char governor[32];
};

/* A list such as "0-3,6". */
void cpus_parse_list(const char *text, cpu_set_t *cpus);

/* The online CPUs, or the caller's affinity where sysfs can't be read. */
void cpus_online(const char *root, cpu_set_t *cpus);

void cpu_info_read(const char *root, int cpu, struct cpu_info *info);

/* Reads info->governor alone. */
void cpu_governor_read(const char *root, int cpu, struct cpu_info *info);

/* Whether this CPU's governor sets its clock from the clamp. */
bool cpu_follows_clamp(const struct cpu_info *info);

/* Puts in `big` those of `allowed` that are bigger than the smallest of them.
 * Returns the capacity of that one, or 0 when they are all alike. */
int cpus_big(const char *root, const cpu_set_t *allowed, cpu_set_t *big);

/* False if the kernel or a sandbox refuses. */
bool cpus_set_affinity(int tid, const cpu_set_t *cpus);

/* Keeps thread `tid` to those of its CPUs that are in `wanted`. Returns false, having changed
 * nothing, if there are none; else `before` is the affinity to go back to. */
bool cpus_narrow(int tid, const cpu_set_t *wanted, cpu_set_t *before);

/* Has the scheduler place the caller afresh, by the shortest of sleeps, if it may run on any of
 * `wanted`. A clamp picks the core at a wake-up, but moves a running thread only at a later tick.
 * Setting the affinity would move it too, but the kernel takes that for a wish from then on. */
void cpus_wake_afresh(const cpu_set_t *wanted);

/* What cpu_speed_now remembers between calls. It starts as zeros. */
struct cpu_gauge {
    int cpu;
    int capacity;
    long max_khz; /* above 0 while `fd` is open */
    int fd;
};

/* Points the gauge at the caller's CPU. Its capacity is 1024 where the kernel doesn't say. */
void cpu_gauge_follow(const char *root, struct cpu_gauge *gauge);
void cpu_gauge_close(struct cpu_gauge *gauge);

/* The speed of the caller's CPU on the clamp's scale, by its driver's word; 0 when unknown. */
int cpu_speed_now(const char *root, struct cpu_gauge *gauge);

#endif
