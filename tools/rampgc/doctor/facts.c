#include "tools/rampgc/doctor/facts.h"

#include "sched/linux.h"
#include "sched/sandbox.h"
#include "sched/sysfile.h"
#include "sched/uclamp.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool are_alike(const struct cpu_group *a, const struct cpu_group *b)
{
    return a->info.capacity == b->info.capacity && a->info.max_khz == b->info.max_khz &&
           a->limit_khz == b->limit_khz && a->info.rate_limit_us == b->info.rate_limit_us &&
           strcmp(a->info.driver, b->info.driver) == 0 &&
           strcmp(a->info.governor, b->info.governor) == 0;
}

static void add_cpu(const char *root, int cpu, bool allowed, struct facts *facts)
{
    struct cpu_group alone = {
        .limit_khz =
            sysfile_number(0, root, "/sys/devices/system/cpu/cpu%d/cpufreq/scaling_max_freq", cpu)};
    cpu_info_read(root, cpu, &alone.info);
    /* Where every core has a top clock of its own, the last group takes the rest. */
    int i = 0;
    while (i < facts->group_count && i < MAX_CPU_GROUPS - 1 &&
           !are_alike(&facts->groups[i], &alone))
        i++;
    if (i == facts->group_count)
        facts->groups[facts->group_count++] = alone;
    facts->groups[i].count++;
    facts->groups[i].allowed += allowed;
}

void facts_read(const char *root, struct facts *facts)
{
    facts->has_clamp_sysctl =
        sysfile_number(-1, root, "/proc/sys/kernel/sched_util_clamp_min") >= 0;
    grant_limits_read(root, 0, &facts->limits);
    cpu_set_t online, allowed;
    cpus_online(root, &online);
    if (root[0] || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        allowed = online;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &online))
            add_cpu(root, (int)cpu, CPU_ISSET(cpu, &allowed), facts);
}

static int probe_clamp(void)
{
    int error = uclamp_set_min(0, RAMP_CLAMP_MAX);
    if (!error)
        uclamp_set_min(0, UCLAMP_DEFAULT);
    return error;
}

static void probe_userfaultfd(struct facts *facts)
{
    int fd = (int)syscall(SYS_userfaultfd, FAULTS_FLAGS);
    if (fd < 0) {
        facts->userfaultfd_error = -errno;
        return;
    }
    /* Where the architecture lacks it, some kernels refuse the bit and others clear it. */
    struct faults_handshake api = {.api = FAULTS_API, .features = FAULTS_PROTECT_ASYNC};
    if (ioctl(fd, FAULTS_SHAKE_HANDS, &api) != 0)
        facts->async_protect_error = -errno;
    else if (!(api.features & FAULTS_PROTECT_ASYNC))
        facts->async_protect_error = -EOPNOTSUPP;
    close(fd);
}

static int probe_pagemap_scan(void)
{
    int fd = sysfile_open(O_RDONLY, "", "/proc/self/pagemap");
    if (fd < 0)
        return fd;
    struct pagemap_scan empty_range = {.size = sizeof empty_range};
    int error = ioctl(fd, SCAN_PAGEMAP, &empty_range) < 0 ? -errno : 0;
    close(fd);
    return error;
}

void facts_probe(struct facts *facts)
{
    facts->clamp_error = probe_clamp();
    facts->bpf_works = record_is_possible(&facts->bpf_error);
    if (!sandbox_permits(CALL_TRACK_WRITES)) {
        facts->userfaultfd_error = -EPERM;
        return;
    }
    probe_userfaultfd(facts);
    facts->pagemap_scan_error = probe_pagemap_scan();
}
