/* What is done to one thread to make it fast, a clamp or else the big cores, and what came of it.
 * The owner serializes the calls. Only boost_open reads files. */
#ifndef RAMPGC_BRIDGE_BOOST_H
#define RAMPGC_BRIDGE_BOOST_H

#include "bridge/policy.h"
#include "sched/grant.h"

#include <sched.h>

struct boost {
    int tid;
    enum boost_cores cores;
    struct grant_limits limits;
    bool usable; /* the probe at the start went through */
    int error;   /* of the last attempt to clamp */
    int held;    /* the clamp that the kernel has from us, or 0 */

    int small_capacity;
    cpu_set_t big;    /* empty when the cores are alike */
    cpu_set_t before; /* the affinity to go back to */
    bool on_big_cores;

    cpu_set_t kept_to; /* by boost_keep_to, out of `allowed` */
    cpu_set_t allowed;
};

/* On the thread itself. Unless it `wants_clamp`, sched_setattr is never called. */
void boost_open(struct boost *boost, const char *root, int tid, bool wants_clamp,
                enum boost_cores cores);

/* A `clamp` of 0 still moves the thread with cores=big. Both do nothing when repeated. */
void boost_hold(struct boost *boost, int clamp);
void boost_release(struct boost *boost);

/* Changes the thread's usual affinity. A hold on the big cores then has to be made again. */
void boost_keep_to(struct boost *boost, const cpu_set_t *cpus);

bool boost_uses_affinity(const struct boost *boost);

#endif
