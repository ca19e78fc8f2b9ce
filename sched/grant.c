#include "sched/grant.h"

#include "sched/uclamp.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define USE_CALLER "set carrier=caller to collect on a thread that is already busy"

static const char *const status_names[] = {
    [RAMP_BOOST_OFF] = "off",
    [RAMP_BOOST_APPLIED] = "applied",
    [RAMP_BOOST_CAPPED] = "capped",
    [RAMP_BOOST_DENIED] = "denied",
    [RAMP_BOOST_UNSUPPORTED] = "unsupported",
    [RAMP_BOOST_NO_EFFECT] = "no_effect",
};
enum {
    STATUS_COUNT = sizeof status_names / sizeof *status_names
};

const char *ramp_boost_status_name(enum ramp_boost_status status)
{
    return (unsigned)status < STATUS_COUNT ? status_names[status] : NULL;
}

bool grant_status_parse(const char *name, enum ramp_boost_status *status)
{
    for (unsigned i = 0; i < STATUS_COUNT; i++) {
        if (strcmp(name, status_names[i]) == 0) {
            *status = (enum ramp_boost_status)i;
            return true;
        }
    }
    return false;
}

static void lower_to(struct grant *grant, int limit, enum ramp_boost_cap cap)
{
    if (limit < grant->granted) {
        grant->status = RAMP_BOOST_CAPPED;
        grant->cap = cap;
        grant->granted = limit;
    }
}

struct grant grant_judge(int requested, int error, const struct grant_limits *limits)
{
    if (requested == 0)
        return (struct grant){.status = RAMP_BOOST_OFF};
    if (error == -EPERM || error == -EACCES)
        return (struct grant){.status = RAMP_BOOST_DENIED, .requested = requested};
    /* Kernels from before uclamp answer E2BIG, EINVAL or ENOSYS instead of EOPNOTSUPP. */
    if (error)
        return (struct grant){.status = RAMP_BOOST_UNSUPPORTED, .requested = requested};

    struct grant grant = {
        .status = RAMP_BOOST_APPLIED, .requested = requested, .granted = requested};
    lower_to(&grant, limits->sysctl_min, RAMP_CAP_SYSCTL);
    lower_to(&grant, limits->cgroup_max, RAMP_CAP_CGROUP);
    lower_to(&grant, limits->thread_max, RAMP_CAP_THREAD);
    if (!limits->clock_follows)
        grant.status = RAMP_BOOST_NO_EFFECT;
    return grant;
}

#define SAY(field, ...) snprintf(report->field, sizeof report->field, __VA_ARGS__)

static void describe_cap(struct grant grant, const struct grant_limits *limits,
                         struct ramp_boost_report *report)
{
    static const char *const caps[] = {
        [RAMP_CAP_CGROUP] = "cpu.uclamp.max of cgroup ",
        [RAMP_CAP_SYSCTL] = "the sysctl kernel.sched_util_clamp_min",
        [RAMP_CAP_THREAD] = "the thread's own util_max",
    };
    SAY(message, "capped at %d of %d by %s%s", grant.granted, grant.requested, caps[grant.cap],
        grant.cap == RAMP_CAP_CGROUP ? limits->cgroup : "");
    SAY(remedy, "raise that limit, or " USE_CALLER);
}

static void describe_no_effect(const struct grant_limits *limits, struct ramp_boost_report *report)
{
    bool driver_decides = strcmp(limits->driver, "intel_pstate") == 0 ||
                          strcmp(limits->driver, "amd-pstate-epp") == 0;
    if (!limits->governor[0]) {
        SAY(message, "no effect: no cpufreq driver is visible, so the kernel sets no clock here");
        SAY(remedy,
            "in a virtual machine the host sets the clock; elsewhere load a cpufreq driver");
    } else if (driver_decides) {
        SAY(message, "no effect: %s in active mode sets the clock without the clamp",
            limits->driver);
        SAY(remedy, "put the driver in passive mode and use schedutil, or " USE_CALLER);
    } else if (strcmp(limits->governor, "performance") == 0) {
        SAY(message, "no effect: the performance governor already holds the highest clock");
    } else {
        SAY(message, "no effect: the %s governor ignores the clamp", limits->governor);
        SAY(remedy, "use the schedutil governor, or " USE_CALLER);
    }
}

void grant_describe(struct grant grant, const struct grant_limits *limits,
                    struct ramp_boost_report *report)
{
    *report = (struct ramp_boost_report){.struct_size = sizeof *report,
                                         .status = grant.status,
                                         .cap = grant.cap,
                                         .requested = grant.requested,
                                         .granted = grant.granted};
    if (grant.granted > 0 && grant.status != RAMP_BOOST_NO_EFFECT)
        report->in_force = RAMP_BY_CLAMP;

    switch (grant.status) {
    case RAMP_BOOST_OFF:
        SAY(message, "off: no clamp was asked for");
        break;
    case RAMP_BOOST_APPLIED:
        SAY(message, "applied: clamp %d of %d under %s", grant.granted, RAMP_CLAMP_MAX,
            limits->governor);
        break;
    case RAMP_BOOST_CAPPED:
        describe_cap(grant, limits, report);
        break;
    case RAMP_BOOST_DENIED:
        SAY(message, "denied: the kernel refuses sched_setattr to this process");
        SAY(remedy, "grant CAP_SYS_NICE and allow the call in the sandbox, or " USE_CALLER);
        break;
    case RAMP_BOOST_UNSUPPORTED:
        SAY(message, "unsupported: this kernel has no uclamp");
        SAY(remedy, "use a kernel built with CONFIG_UCLAMP_TASK, or " USE_CALLER);
        break;
    case RAMP_BOOST_NO_EFFECT:
        describe_no_effect(limits, report);
        break;
    }
}

int grant_report_copy(struct ramp_boost_report *report, const struct ramp_boost_report *full)
{
    /* Today's struct is also the first. Fields that a newer caller knows of read as zero. */
    size_t size = report->struct_size;
    if (size < sizeof *full)
        return -EINVAL;
    memset(report, 0, size);
    *report = *full;
    report->struct_size = size;
    return 0;
}

int ramp_boost_set(int tid, int clamp, struct ramp_boost_report *report)
{
    if (tid < 0 || clamp < 0 || clamp > RAMP_CLAMP_MAX ||
        (report && report->struct_size < sizeof *report))
        return -EINVAL;
    int error = uclamp_set_min(tid, clamp);
    if (error == -ESRCH)
        return error;
    if (!report)
        return 0;

    struct grant_limits limits;
    struct ramp_boost_report full;
    grant_limits_read("", tid, &limits);
    grant_describe(grant_judge(clamp, error, &limits), &limits, &full);
    return grant_report_copy(report, &full);
}

int ramp_boost_clear(int tid)
{
    return uclamp_set_min(tid, UCLAMP_DEFAULT);
}
