#include "tools/workloads/wait.h"

#include "sched/clock.h"

#include <errno.h>

static void *sleep_until(void *deadline_ns)
{
    struct timespec until = clock_timespec(*(const uint64_t *)deadline_ns);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        ;
    return NULL;
}

/* Mostly nops, which the lab's emulator counts as time but need not run. */
static void *spin_until(void *deadline_ns)
{
    while (now_ns() < *(const int64_t *)deadline_ns)
        for (int i = 0; i < 64; i++)
            __asm__ volatile(".rept 500\n nop\n .endr");
    return NULL;
}

void wait_until(struct run *run, int64_t deadline_ns, bool busy)
{
    ramp_run_blocked(run->mutator, busy ? spin_until : sleep_until, &deadline_ns);
    meter_skip(&run->meter);
}
