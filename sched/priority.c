#include "sched/priority.h"

#include "sched/cpus.h"
#include "sched/sandbox.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* By number, since musl's wrappers of these calls always fail. */
static void set_policy(int policy, int real_time)
{
    syscall(SYS_sched_setscheduler, 0, policy, &real_time);
}

void priority_read(struct priority *priority)
{
    *priority = (struct priority){0};
    if (sched_getaffinity(0, sizeof priority->cpus, &priority->cpus) != 0)
        CPU_ZERO(&priority->cpus);
    if (!sandbox_permits(CALL_SET_PRIORITY))
        return;
    priority->policy = (int)syscall(SYS_sched_getscheduler, 0);
    priority->nice = getpriority(PRIO_PROCESS, 0);
    priority->has_policy =
        priority->policy >= 0 && syscall(SYS_sched_getparam, 0, &priority->real_time) == 0;
    if (!priority->has_policy || !(priority->policy & SCHED_RESET_ON_FORK))
        return;
    priority->policy &= ~SCHED_RESET_ON_FORK;
    if (priority->policy != SCHED_BATCH && priority->policy != SCHED_IDLE)
        priority->policy = SCHED_OTHER;
    priority->real_time = 0;
    priority->nice = priority->nice < 0 ? 0 : priority->nice;
}

void priority_adopt(const struct priority *priority)
{
    struct priority now;
    priority_read(&now);
    if (CPU_COUNT(&priority->cpus) && !CPU_EQUAL(&priority->cpus, &now.cpus))
        cpus_set_affinity(0, &priority->cpus);
    if (!priority->has_policy || !now.has_policy)
        return;
    if (priority->policy != now.policy || priority->real_time != now.real_time)
        set_policy(priority->policy, priority->real_time);
    if (priority->nice != now.nice)
        setpriority(PRIO_PROCESS, 0, priority->nice);
}

void priority_become_batch(void)
{
    if (sandbox_permits(CALL_SET_PRIORITY))
        set_policy(SCHED_BATCH, 0);
}

void priority_yield(void)
{
    if (sandbox_permits(CALL_YIELD))
        sched_yield();
}
