#include "sched/uclamp.h"

#include "sched/sandbox.h"
#include "sched/sysfile.h"

#include <errno.h>
#include <rampgc/sched.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's struct sched_attr. Some libcs lack it, and others clash with the kernel's header. */
struct attributes {
    uint32_t size;
    uint32_t policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime;
    uint64_t deadline;
    uint64_t period;
    uint32_t util_min;
    uint32_t util_max;
};
_Static_assert(sizeof(struct attributes) == 56, "the first size that has the clamps");

enum {
    FLAG_RESET_ON_FORK = 0x01,
    FLAG_KEEP_POLICY = 0x08,
    FLAG_KEEP_PARAMS = 0x10,
    FLAG_UTIL_CLAMP_MIN = 0x20
};

static int get_attributes(int tid, struct attributes *attributes)
{
    *attributes = (struct attributes){0};
    if (!sandbox_permits(CALL_READ_CLAMP))
        return -EPERM;
    return syscall(SYS_sched_getattr, tid, attributes, sizeof *attributes, 0) == 0 ? 0 : -errno;
}

/* `attributes` are the thread's own. Before Linux 5.15 the kernel checks even those that it is told
 * to keep, and refuses a nice value below the thread's, or a priority that its policy can't have.
 */
static int set_attributes(int tid, struct attributes attributes, uint64_t flags)
{
    attributes.size = sizeof attributes;
    attributes.flags = flags | FLAG_KEEP_PARAMS;
    if (!sandbox_permits(CALL_SET_CLAMP))
        return -EPERM;
    return syscall(SYS_sched_setattr, tid, &attributes, 0) == 0 ? 0 : -errno;
}

int uclamp_get(int tid, struct uclamp_state *state)
{
    struct attributes attributes;
    int error = get_attributes(tid, &attributes);
    *state = (struct uclamp_state){.min = (int)attributes.util_min,
                                   .max = (int)attributes.util_max,
                                   .policy = (int)attributes.policy,
                                   .nice = attributes.nice,
                                   .real_time = (int)attributes.priority,
                                   .reset_on_fork = attributes.flags & FLAG_RESET_ON_FORK};
    return error;
}

static int set_min(int tid, struct attributes attributes, uint32_t clamp)
{
    attributes.util_min = clamp;
    return set_attributes(tid, attributes, FLAG_KEEP_POLICY | FLAG_UTIL_CLAMP_MIN);
}

static uint32_t default_min(const struct attributes *attributes)
{
    if (!attributes->priority)
        return 0;
    return (uint32_t)sysfile_number(RAMP_CLAMP_MAX, "",
                                    "/proc/sys/kernel/sched_util_clamp_min_rt_default");
}

/* EINVAL is for a minimum above the thread's maximum. Before Linux 5.11 so is UCLAMP_DEFAULT, and
 * the default's value has to be named. */
int uclamp_set_min(int tid, int clamp)
{
    struct attributes attributes;
    int error = get_attributes(tid, &attributes);
    if (error || (error = set_min(tid, attributes, (uint32_t)clamp)) != -EINVAL)
        return error;
    uint32_t wanted = clamp == UCLAMP_DEFAULT ? default_min(&attributes) : (uint32_t)clamp;
    return set_min(tid, attributes, wanted < attributes.util_max ? wanted : attributes.util_max);
}

/* The kernel ignores FLAG_RESET_ON_FORK beside FLAG_KEEP_POLICY, so this names the policy. */
int uclamp_stop_inheritance(int tid)
{
    struct attributes attributes;
    int error = get_attributes(tid, &attributes);
    return error ? error : set_attributes(tid, attributes, FLAG_RESET_ON_FORK);
}
