#include "tools/workloads/lock.h"

struct wait {
    pthread_mutex_t *lock;
    pthread_cond_t *condition;
};

static void *block_on_lock(void *lock)
{
    pthread_mutex_lock(lock);
    return NULL;
}

static void *block_on_condition(void *data)
{
    struct wait *wait = data;
    pthread_cond_wait(wait->condition, wait->lock);
    return NULL;
}

void lock_acquire(struct ramp_mutator *mutator, pthread_mutex_t *lock)
{
    if (pthread_mutex_trylock(lock) != 0)
        ramp_run_blocked(mutator, block_on_lock, lock);
}

void lock_wait(struct ramp_mutator *mutator, pthread_mutex_t *lock, pthread_cond_t *condition)
{
    struct wait wait = {lock, condition};
    ramp_run_blocked(mutator, block_on_condition, &wait);
}
