#include "tools/rampgc/record/machine.h"

#include <string.h>

#include "sched/cpus.h"
#include "sched/sysfile.h"

#define CPUFREQ_FILE(name) "/sys/devices/system/cpu/cpu%d/cpufreq/" name

static bool sets_own_clock(const char *root, int cpu, const char *driver)
{
    if (strcmp(driver, "intel_pstate") == 0 || strncmp(driver, "amd-pstate", 10) == 0)
        return true;
    /* intel_pstate's passive mode. It has this file only with HWP. */
    char preference[32];
    return strcmp(driver, "intel_cpufreq") == 0 &&
           sysfile_text(preference, sizeof preference, root,
                        CPUFREQ_FILE("energy_performance_preference"), cpu) == 0;
}

void machine_read(struct machine *machine, const char *root)
{
    *machine = (struct machine){0};
    cpus_online(root, &machine->online);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET((size_t)cpu, &machine->online))
            continue;
        struct cpu_info info;
        cpu_info_read(root, cpu, &info);
        machine->cpu_count = cpu + 1;
        machine->max_khz[cpu] = (uint32_t)info.max_khz;
        machine->capacity[cpu] = (uint32_t)info.capacity;
        machine->policy[cpu] = info.policy;
        if (!machine->driver[0] && info.driver[0]) {
            _Static_assert(sizeof machine->driver == sizeof info.driver, "the name must fit");
            memcpy(machine->driver, info.driver, sizeof machine->driver);
            machine->hardware_sets_clock = sets_own_clock(root, cpu, info.driver);
        }
    }
}

uint32_t machine_current_khz(const char *root, int cpu)
{
    return (uint32_t)sysfile_number(0, root, CPUFREQ_FILE("scaling_cur_freq"), cpu);
}

struct machine_limits machine_current_limits(const char *root, int cpu)
{
    return (struct machine_limits){
        (uint32_t)sysfile_number(0, root, CPUFREQ_FILE("scaling_min_freq"), cpu),
        (uint32_t)sysfile_number(0, root, CPUFREQ_FILE("scaling_max_freq"), cpu)};
}

bool machine_shares_clock(const struct machine *machine, uint32_t cpu, uint32_t other)
{
    return cpu == other ||
           (CPU_ISSET(cpu, &machine->online) && CPU_ISSET(other, &machine->online) &&
            machine->policy[cpu] >= 0 && machine->policy[cpu] == machine->policy[other]);
}
