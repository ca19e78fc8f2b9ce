/* Where and how urgently a thread runs. A thread of ours that starts late would inherit that from
 * whichever thread first had work for it, which may be a pinned or a real-time one. */
#ifndef RAMPGC_SCHED_PRIORITY_H
#define RAMPGC_SCHED_PRIORITY_H

#include <sched.h>
#include <stdbool.h>

/* All zeros is one that changes nothing. */
struct priority {
    cpu_set_t cpus;
    bool has_policy;
    int policy;
    int real_time;
    int nice;
};

/* What a thread that the caller started now would have. */
void priority_read(struct priority *priority);

/* Gives the calling thread as much of it as the kernel allows. */
void priority_adopt(const struct priority *priority);

/* Makes the calling thread SCHED_BATCH, which never preempts another on waking. */
void priority_become_batch(void);

/* Lets another thread have this CPU. */
void priority_yield(void);

#endif
