/* The system calls behind a clamp. `tid` is any thread, or 0 for the caller.
 * Each returns 0 or a negative errno, and none allocates. */
#ifndef RAMPGC_SCHED_UCLAMP_H
#define RAMPGC_SCHED_UCLAMP_H

#include <stdbool.h>

enum {
    UCLAMP_DEFAULT = -1
};

/* What was asked for, which is not always what is in effect: see sched/grant.h. */
struct uclamp_state {
    int min;
    int max;
    int policy;
    int nice;
    int real_time; /* the priority, or 0 */
    bool reset_on_fork;
};

int uclamp_get(int tid, struct uclamp_state *state);

/* Changes uclamp_min, to 0..1024 or UCLAMP_DEFAULT, as far as the thread's own util_max lets it. */
int uclamp_set_min(int tid, int clamp);

/* Keeps the threads and processes that `tid` starts from inheriting its clamp. Only for a thread of
 * ours: without privilege this can't be undone, and pthread_setschedparam then fails on it. */
int uclamp_stop_inheritance(int tid);

#endif
