#include "sched/nudge.h"

#include "sched/clock.h"
#include "sched/cpus.h"
#include "sched/futex.h"
#include "sched/priority.h"
#include "sched/sandbox.h"
#include "sched/spawn.h"

/* A new thread is presumed busy, and each nudge would add that estimate to the CPU's load and push
 * the clock past the clamp. The estimate falls by a quarter with each wake-up that stays on one
 * CPU, which a nudge's never does, so the thread starts with a few of those. */
#define COOLING_NAPS 12
#define COOLING_NAP_NS (40 * NS_PER_MS)

static void *sleep_until_stopped(void *argument)
{
    struct nudger *nudger = argument;
    priority_become_batch();
    __atomic_store_n(&nudger->tid, (uint32_t)spawn_own_id(), __ATOMIC_RELEASE);
    futex_wake_one(&nudger->tid);
    for (int nap = 0; nap < COOLING_NAPS; nap++)
        futex_wait_for(&nudger->stopping, 0, COOLING_NAP_NS);
    while (!__atomic_load_n(&nudger->stopping, __ATOMIC_ACQUIRE))
        futex_wait(&nudger->stopping, 0);
    return NULL;
}

/* Asked each time, so that the spare thread keeps off CPUs that the program has given up since. */
static bool has_second_cpu(const struct nudger *nudger, cpu_set_t *allowed)
{
    return sched_getaffinity(nudger->owner, sizeof *allowed, allowed) == 0 &&
           CPU_COUNT(allowed) >= 2;
}

void nudger_start(struct nudger *nudger)
{
    cpu_set_t allowed;
    struct thread_spec spec = {"rampgc-nudge", sleep_until_stopped, nudger, false};
    nudger->owner = spawn_own_id();
    if (!sandbox_permits(CALL_SET_AFFINITY) || !has_second_cpu(nudger, &allowed) ||
        spawn_thread(&nudger->thread, spec) != 0)
        return;
    while (!__atomic_load_n(&nudger->tid, __ATOMIC_ACQUIRE))
        futex_wait(&nudger->tid, 0);
}

void nudger_stop(struct nudger *nudger)
{
    if (!nudger->tid)
        return;
    __atomic_store_n(&nudger->stopping, 1, __ATOMIC_RELEASE);
    futex_wake_one(&nudger->stopping);
    spawn_join(nudger->thread);
    *nudger = (struct nudger){0};
}

void nudge_cpu(struct nudger *nudger, int cpu)
{
    cpu_set_t here;
    cpu_set_t elsewhere;
    if (cpu < 0 || !nudger->tid || !has_second_cpu(nudger, &elsewhere))
        return;
    CPU_ZERO(&here);
    CPU_SET((size_t)cpu, &here);
    CPU_CLR((size_t)cpu, &elsewhere);
    if (!cpus_set_affinity((int)nudger->tid, &here))
        return;
    futex_wake_one(&nudger->stopping);
    cpus_set_affinity((int)nudger->tid, &elsewhere);
}

void nudge(struct nudger *nudger)
{
    if (nudger->tid)
        nudge_cpu(nudger, sched_getcpu());
}
