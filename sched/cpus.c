#include "sched/cpus.h"

#include "sched/clock.h"
#include "sched/futex.h"
#include "sched/sandbox.h"
#include "sched/sysfile.h"

#include <fcntl.h>
#include <limits.h>
#include <rampgc/sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CPUS "/sys/devices/system/cpu"
#define CPUFREQ CPUS "/cpu%d/cpufreq"

void cpus_parse_list(const char *text, cpu_set_t *cpus)
{
    CPU_ZERO(cpus);
    while (*text >= '0' && *text <= '9') {
        char *end;
        size_t first = strtoul(text, &end, 10);
        size_t last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        for (size_t cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, cpus);
        text = end + (*end == ',');
    }
}

void cpus_online(const char *root, cpu_set_t *cpus)
{
    char list[1024];
    sysfile_text(list, sizeof list, root, CPUS "/online");
    cpus_parse_list(list, cpus);
    if (CPU_COUNT(cpus) == 0)
        sched_getaffinity(0, sizeof *cpus, cpus);
}

static int read_capacity(const char *root, int cpu)
{
    return (int)sysfile_number(0, root, CPUS "/cpu%d/cpu_capacity", cpu);
}

static long read_max_khz(const char *root, int cpu)
{
    return sysfile_number(0, root, CPUFREQ "/cpuinfo_max_freq", cpu);
}

/* A governor's settings are per policy with some drivers, and global with others. */
static long read_rate_limit_us(const char *root, int cpu, const char *governor)
{
    long limit = sysfile_number(-1, root, CPUFREQ "/%s/rate_limit_us", cpu, governor);
    return limit >= 0 ? limit
                      : sysfile_number(-1, root, CPUS "/cpufreq/%s/rate_limit_us", governor);
}

void cpu_governor_read(const char *root, int cpu, struct cpu_info *info)
{
    sysfile_text(info->governor, sizeof info->governor, root, CPUFREQ "/scaling_governor", cpu);
}

void cpu_info_read(const char *root, int cpu, struct cpu_info *info)
{
    *info = (struct cpu_info){
        .capacity = read_capacity(root, cpu),
        .policy = (int)sysfile_number(-1, root, CPUFREQ "/related_cpus", cpu),
        .max_khz = read_max_khz(root, cpu),
    };
    sysfile_text(info->driver, sizeof info->driver, root, CPUFREQ "/scaling_driver", cpu);
    cpu_governor_read(root, cpu, info);
    info->rate_limit_us = info->governor[0] ? read_rate_limit_us(root, cpu, info->governor) : -1;
}

bool cpu_follows_clamp(const struct cpu_info *info)
{
    /* Phone vendors ship schedutil under names of their own. */
    static const char *const governors[] = {"schedutil", "sched_pixel", "walt", "sugov_ext",
                                            "energy_aware"};
    for (size_t i = 0; i < sizeof governors / sizeof *governors; i++)
        if (strcmp(info->governor, governors[i]) == 0)
            return true;
    return false;
}

int cpus_big(const char *root, const cpu_set_t *allowed, cpu_set_t *big)
{
    int capacities[CPU_SETSIZE] = {0};
    int smallest = INT_MAX;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, allowed))
            capacities[cpu] = read_capacity(root, (int)cpu);
        if (capacities[cpu] > 0 && capacities[cpu] < smallest)
            smallest = capacities[cpu];
    }
    /* Like cores can differ by a few percent in their top clock, which is not worth a move. */
    CPU_ZERO(big);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (capacities[cpu] - capacities[cpu] / 8 > smallest)
            CPU_SET(cpu, big);
    return CPU_COUNT(big) ? smallest : 0;
}

bool cpus_set_affinity(int tid, const cpu_set_t *cpus)
{
    return sandbox_permits(CALL_SET_AFFINITY) && sched_setaffinity(tid, sizeof *cpus, cpus) == 0;
}

bool cpus_narrow(int tid, const cpu_set_t *wanted, cpu_set_t *before)
{
    cpu_set_t cpus;
    if (sched_getaffinity(tid, sizeof *before, before) != 0)
        return false;
    CPU_AND(&cpus, before, wanted);
    return cpus_set_affinity(tid, &cpus);
}

/* A sleep may last for the thread's timer slack, which is 40 ms in an app in the background. */
void cpus_wake_afresh(const cpu_set_t *wanted)
{
    cpu_set_t cpus;
    if (!sandbox_permits(CALL_SET_TIMER_SLACK) || sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return;
    CPU_AND(&cpus, &cpus, wanted);
    long slack_ns = CPU_COUNT(&cpus) ? syscall(SYS_prctl, PR_GET_TIMERSLACK, 0L, 0L, 0L, 0L) : -1;
    if (slack_ns < 0 || prctl(PR_SET_TIMERSLACK, 1L) != 0)
        return;
    futex_wait_for(&(uint32_t){0}, 0, NS_PER_US);
    prctl(PR_SET_TIMERSLACK, slack_ns);
}

void cpu_gauge_close(struct cpu_gauge *gauge)
{
    if (gauge->max_khz > 0)
        close(gauge->fd);
    *gauge = (struct cpu_gauge){0};
}

void cpu_gauge_follow(const char *root, struct cpu_gauge *gauge)
{
    int cpu = sched_getcpu();
    if (gauge->capacity && gauge->cpu == cpu)
        return;
    cpu_gauge_close(gauge);
    int capacity = read_capacity(root, cpu);
    gauge->cpu = cpu;
    gauge->capacity = capacity > 0 ? capacity : RAMP_CLAMP_MAX;
    long max_khz = read_max_khz(root, cpu);
    gauge->fd = max_khz > 0 ? sysfile_open(O_RDONLY, root, CPUFREQ "/scaling_cur_freq", cpu) : -1;
    gauge->max_khz = gauge->fd >= 0 ? max_khz : 0;
}

int cpu_speed_now(const char *root, struct cpu_gauge *gauge)
{
    char text[32] = {0};
    cpu_gauge_follow(root, gauge);
    if (gauge->max_khz <= 0 || pread(gauge->fd, text, sizeof text - 1, 0) <= 0)
        return 0;
    long khz = strtol(text, NULL, 10);
    return khz < gauge->max_khz ? (int)(khz * gauge->capacity / gauge->max_khz) : gauge->capacity;
}
