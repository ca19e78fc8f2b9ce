#include "tools/rampgc/doctor/findings.h"

#include "tools/rampgc/common/sample.h"
#include "tools/rampgc/report/analysis.h"

#include <errno.h>
#include <string.h>

/* A limit this long can swallow a boost's request for a good part of a 10 ms round. */
#define SLOW_RATE_LIMIT_US 2000
/* Bursts within this ratio of each other count as equally fast. */
#define AS_FAST 1.15

__attribute__((format(printf, 3, 4))) static struct finding
found(enum level level, const char *remedy, const char *format, ...)
{
    struct finding finding = {.level = level};
    snprintf(finding.remedy, sizeof finding.remedy, "%s", remedy);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding.text, sizeof finding.text, format, arguments);
    va_end(arguments);
    return finding;
}

/* The library's own words for a request that ended in `error` under `limits`. */
static struct ramp_boost_report outcome(int error, const struct grant_limits *limits)
{
    struct ramp_boost_report report;
    grant_describe(grant_judge(RAMP_CLAMP_MAX, error, limits), limits, &report);
    return report;
}

static struct finding check_kernel(const struct facts *facts, const struct ramp_boost_report *boost)
{
    if (boost->status == RAMP_BOOST_UNSUPPORTED)
        return found(LEVEL_PROBLEM, boost->remedy, "this kernel has no uclamp");
    if (boost->status == RAMP_BOOST_DENIED && !facts->has_clamp_sysctl)
        return found(
            LEVEL_NOTE, "look for CONFIG_UCLAMP_TASK in the kernel's configuration",
            "can't tell whether it has uclamp: the call is refused and the sysctl is not visible");
    return found(LEVEL_OK, "", "it has uclamp");
}

static struct finding check_privilege(const struct facts *facts,
                                      const struct ramp_boost_report *boost)
{
    if (boost->status == RAMP_BOOST_DENIED)
        return found(LEVEL_PROBLEM, boost->remedy, "sched_setattr is refused to this process: %s",
                     strerror(-facts->clamp_error));
    if (boost->status == RAMP_BOOST_UNSUPPORTED)
        return found(LEVEL_NOTE, "", "can't be tried without uclamp");
    if (facts->limits.thread_max < RAMP_CLAMP_MAX)
        return found(LEVEL_PROBLEM,
                     "start the program without that limit, or with uclampset -M 1024",
                     "this process inherited a util_max of %d", facts->limits.thread_max);
    return found(LEVEL_OK, "", "this process may clamp its threads");
}

static struct finding check_sysctl(const struct facts *facts)
{
    const struct grant_limits *limits = &facts->limits;
    if (!facts->has_clamp_sysctl)
        return found(LEVEL_NOTE, "", "kernel.sched_util_clamp_min is not visible");
    if (limits->sysctl_min >= RAMP_CLAMP_MAX)
        return found(LEVEL_OK, "", "no cap");
    return found(LEVEL_PROBLEM,
                 limits->sysctl_max < RAMP_CLAMP_MAX
                     ? "sysctl kernel.sched_util_clamp_max=1024 kernel.sched_util_clamp_min=1024"
                     : "sysctl kernel.sched_util_clamp_min=1024",
                 "kernel.sched_util_clamp_min caps the clamp at %d of 1024", limits->sysctl_min);
}

static struct finding check_cgroup(const struct grant_limits *limits)
{
    if (limits->cgroup_max >= RAMP_CLAMP_MAX)
        return found(LEVEL_OK, "", "no cap is visible");
    return found(LEVEL_PROBLEM, "write max to that cpu.uclamp.max, or run in another cgroup",
                 "cpu.uclamp.max of cgroup %s caps the clamp at %d of 1024", limits->cgroup,
                 limits->cgroup_max);
}

static struct finding check_governor(const struct facts *facts)
{
    const struct grant_limits *limits = &facts->limits;
    if (!limits->clock_follows) {
        struct ramp_boost_report report = outcome(0, limits);
        return found(*report.remedy ? LEVEL_PROBLEM : LEVEL_NOTE, report.remedy, "%s",
                     report.message);
    }
    for (const struct cpu_group *group = facts->groups; group < facts->groups + facts->group_count;
         group++) {
        if (group->allowed && !cpu_follows_clamp(&group->info))
            return found(LEVEL_PROBLEM, "use the schedutil governor on every CPU",
                         "some CPUs use %s, but others %s, which ignores the clamp",
                         limits->governor,
                         *group->info.governor ? group->info.governor : "no governor");
        if (group->allowed && group->limit_khz && group->limit_khz < group->info.max_khz)
            return found(
                LEVEL_NOTE, "raise scaling_max_freq, leave power saving, or let the machine cool",
                "%s with %s follows the clamp, but only up to %ld of %ld MHz", limits->driver,
                limits->governor, group->limit_khz / 1000, group->info.max_khz / 1000);
    }
    return found(LEVEL_OK, "", "%s with %s follows the clamp", limits->driver, limits->governor);
}

static struct finding check_rate_limit(const struct facts *facts)
{
    long longest = -1;
    for (int i = 0; i < facts->group_count; i++)
        if (facts->groups[i].allowed && facts->groups[i].info.rate_limit_us > longest)
            longest = facts->groups[i].info.rate_limit_us;
    if (longest < 0)
        return found(LEVEL_NOTE, "", "no rate_limit_us is visible");
    if (longest <= SLOW_RATE_LIMIT_US)
        return found(LEVEL_OK, "", "the clock may change every %ld us", longest);
    return found(
        LEVEL_PROBLEM,
        "write 1000 or less to schedutil/rate_limit_us, under /sys/devices/system/cpu/cpufreq",
        "the clock may change only every %ld us, so a boost can come that late", longest);
}

static void list_cpus(const struct facts *facts, char *text, size_t size)
{
    FILE *out = fmemopen(text, size, "w");
    if (!out)
        return;
    for (int i = 0; i < facts->group_count; i++) {
        const struct cpu_group *group = &facts->groups[i];
        fprintf(out, "%s%d CPU%s", i ? ", " : "", group->count, group->count == 1 ? "" : "s");
        if (group->info.capacity)
            fprintf(out, " of capacity %d", group->info.capacity);
        if (group->info.max_khz)
            fprintf(out, " up to %ld MHz", group->info.max_khz / 1000);
    }
    fclose(out);
}

static struct finding check_topology(const struct facts *facts)
{
    int biggest = 0;
    int biggest_allowed = 0;
    for (const struct cpu_group *group = facts->groups; group < facts->groups + facts->group_count;
         group++) {
        if (group->info.capacity > biggest)
            biggest = group->info.capacity;
        if (group->allowed && group->info.capacity > biggest_allowed)
            biggest_allowed = group->info.capacity;
    }
    char cpus[400] = "";
    list_cpus(facts, cpus, sizeof cpus - 1);
    if (biggest_allowed < biggest)
        return found(LEVEL_PROBLEM, "widen this process's affinity or cpuset",
                     "%s; this process may use none above capacity %d", cpus, biggest_allowed);
    return found(LEVEL_OK, "", "%s", cpus);
}

static struct finding check_bpf(const struct facts *facts)
{
    if (facts->bpf_works)
        return found(LEVEL_OK, "", "the probes load, so rampgc record works");
    return found(LEVEL_NOTE,
                 *facts->bpf_error.remedy
                     ? facts->bpf_error.remedy
                     : "use census=PATH and rampgc census for the collector's own times",
                 "%s; the boost doesn't need it, but rampgc record does", facts->bpf_error.cause);
}

static struct finding check_dirty_tracking(const struct facts *facts)
{
    static const char newer_kernel[] = "a program with write barriers needs nothing; else use "
                                       "Linux 6.7 or later (6.10 on arm64), with userfaultfd";
    if (facts->userfaultfd_error)
        return found(LEVEL_NOTE,
                     facts->userfaultfd_error == -EPERM
                         ? "a program with write barriers needs nothing; else allow userfaultfd in "
                           "the sandbox"
                         : newer_kernel,
                     "write barriers work; the kernel can't track writes (userfaultfd: %s)",
                     strerror(-facts->userfaultfd_error));
    if (facts->async_protect_error || facts->pagemap_scan_error)
        return found(LEVEL_NOTE, newer_kernel,
                     "write barriers work; the kernel can't track writes (no %s)",
                     facts->async_protect_error ? "WP_ASYNC" : "PAGEMAP_SCAN");
    return found(LEVEL_OK, "", "write barriers work, and the kernel can track writes too");
}

double bursts_median_ns(const double *sorted_ns)
{
    return stats_quantile(sorted_ns, BURST_COUNT, 0.5);
}

static bool is_clearly_faster(const double *a_ns, const double *b_ns)
{
    return bursts_median_ns(a_ns) * AS_FAST < bursts_median_ns(b_ns) &&
           sample_is_lower((struct sample){(double *)a_ns, BURST_COUNT},
                           (struct sample){(double *)b_ns, BURST_COUNT});
}

static struct finding check_burst(const struct bursts *bursts, const struct diagnosis *diagnosis)
{
    bool in_force = diagnosis->boost.in_force & RAMP_BY_CLAMP;
    char times[192];
    snprintf(times, sizeof times, "%s idle, %s %s the clamp, %s on a busy thread%s",
             figure_time(bursts_median_ns(bursts->idle_ns)).text,
             figure_time(bursts_median_ns(bursts->boosted_ns)).text,
             in_force ? "with" : "asking in vain for",
             figure_time(bursts_median_ns(bursts->busy_ns)).text,
             diagnosis->emulated ? " (emulated clock)" : "");
    if (in_force && is_clearly_faster(bursts->boosted_ns, bursts->idle_ns))
        return found(LEVEL_OK, "", "%s: the clamp makes it %.1f times as fast", times,
                     bursts_median_ns(bursts->idle_ns) / bursts_median_ns(bursts->boosted_ns));
    if (is_clearly_faster(bursts->busy_ns, bursts->idle_ns))
        return found(LEVEL_PROBLEM, "fix the problems above, if any, or set carrier=caller",
                     "%s: an idle thread is slower, and the clamp %s", times,
                     in_force ? "did not clearly help" : "is not in force");
    return found(LEVEL_NOTE, "",
                 "%s: an idle thread is not clearly slower, so there is little to gain now", times);
}

void diagnose(const struct facts *facts, const struct bursts *bursts, struct diagnosis *diagnosis)
{
    diagnosis->boost = outcome(facts->clamp_error, &facts->limits);
    diagnosis->emulated = driver_is_emulated(facts->limits.driver);
    struct finding *findings = diagnosis->findings;
    findings[CHECK_KERNEL] = check_kernel(facts, &diagnosis->boost);
    findings[CHECK_PRIVILEGE] = check_privilege(facts, &diagnosis->boost);
    findings[CHECK_SYSCTL] = check_sysctl(facts);
    findings[CHECK_CGROUP] = check_cgroup(&facts->limits);
    findings[CHECK_GOVERNOR] = check_governor(facts);
    findings[CHECK_RATE_LIMIT] = check_rate_limit(facts);
    findings[CHECK_TOPOLOGY] = check_topology(facts);
    findings[CHECK_BPF] = check_bpf(facts);
    findings[CHECK_DIRTY_TRACKING] = check_dirty_tracking(facts);
    findings[CHECK_BURST] = check_burst(bursts, diagnosis);
}

const char *check_name(enum check check)
{
    static const char *const names[CHECK_COUNT] = {
        "kernel",     "privilege", "sysctl", "cgroup",         "governor",
        "rate_limit", "topology",  "bpf",    "dirty_tracking", "burst"};
    return names[check];
}

const char *level_name(enum level level)
{
    static const char *const names[] = {"ok", "note", "problem"};
    return names[level];
}
