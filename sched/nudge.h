/* Makes the governor look at the caller's clamp now, and not a tick or two later.
 *
 * Setting a clamp updates no clock, and in Linux 6.12 the update of a wake-up comes just before
 * the woken thread's clamp counts. What always runs the governor, and needs no privilege, is a
 * task joining or leaving the CPU's run queue from another CPU. So a spare thread, `rampgc-nudge`,
 * is woken on the caller's CPU and at once moved off it. It is SCHED_BATCH, so it never takes the
 * CPU from the caller, and all it ever does is go back to sleep. */
#ifndef RAMPGC_SCHED_NUDGE_H
#define RAMPGC_SCHED_NUDGE_H

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

/* All zeros is a nudger that isn't started, whose calls do nothing. They must not overlap. */
struct nudger {
    pthread_t thread;
    int owner; /* the thread that started it, whose CPUs it keeps to */
    uint32_t tid;
    uint32_t stopping;
};

/* Without a second CPU or another thread it stays unstarted, and the clock rises at the tick. */
void nudger_start(struct nudger *nudger);
void nudger_stop(struct nudger *nudger);

void nudge(struct nudger *nudger);
/* The same for a clamped thread that is running on `cpu`. */
void nudge_cpu(struct nudger *nudger, int cpu);

#endif
