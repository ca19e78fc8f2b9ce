#include "bridge/boost.h"

#include "sched/cpus.h"
#include "sched/sandbox.h"
#include "sched/uclamp.h"

void boost_open(struct boost *boost, const char *root, int tid, bool wants_clamp,
                enum boost_cores cores)
{
    *boost = (struct boost){.tid = tid, .cores = cores};
    if (wants_clamp) {
        /* A clamp inherited from the creator would be held for good. */
        boost->error = uclamp_set_min(tid, UCLAMP_DEFAULT);
        if (!boost->error)
            boost->error = uclamp_stop_inheritance(tid);
        boost->usable = !boost->error;
        grant_limits_read(root, tid, &boost->limits);
    }
    cpu_set_t allowed;
    if ((wants_clamp || cores == BOOST_CORES_BIG) && sandbox_permits(CALL_SET_AFFINITY) &&
        sched_getaffinity(tid, sizeof allowed, &allowed) == 0)
        boost->small_capacity = cpus_big(root, &allowed, &boost->big);
}

bool boost_uses_affinity(const struct boost *boost)
{
    bool wanted =
        boost->cores == BOOST_CORES_BIG || (boost->cores == BOOST_CORES_AUTO && boost->error);
    return wanted && CPU_COUNT(&boost->big) > 0;
}

void boost_hold(struct boost *boost, int clamp)
{
    if (boost->usable && clamp != boost->held) {
        boost->error = uclamp_set_min(boost->tid, clamp);
        if (!boost->error)
            boost->held = clamp;
    }
    if (!boost->on_big_cores && boost_uses_affinity(boost))
        boost->on_big_cores = cpus_narrow(boost->tid, &boost->big, &boost->before);
}

void boost_release(struct boost *boost)
{
    if (boost->held && uclamp_set_min(boost->tid, UCLAMP_DEFAULT) == 0)
        boost->held = 0;
    if (boost->on_big_cores)
        cpus_set_affinity(boost->tid, &boost->before);
    boost->on_big_cores = false;
}

void boost_keep_to(struct boost *boost, const cpu_set_t *cpus)
{
    cpu_set_t usual = boost->before;
    if (!boost->on_big_cores && sched_getaffinity(boost->tid, sizeof usual, &usual) != 0)
        return;
    /* Any affinity but the one that we set is the program's, or its user's. */
    if (!CPU_EQUAL(&usual, &boost->kept_to))
        boost->allowed = usual;
    CPU_AND(&boost->kept_to, &boost->allowed, cpus);
    if (CPU_COUNT(&boost->kept_to) == 0)
        boost->kept_to = boost->allowed;
    if (!CPU_EQUAL(&usual, &boost->kept_to) && cpus_set_affinity(boost->tid, &boost->kept_to))
        boost->on_big_cores = false;
}
