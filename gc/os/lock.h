/* A mutex that spins briefly. Ours are held for under a microsecond; a sleep costs tens. */
#ifndef RAMPGC_GC_OS_LOCK_H
#define RAMPGC_GC_OS_LOCK_H

#include "gc/include/basics.h"
#include "sched/cancellation.h"
#include "sched/clock.h"
#include "sched/priority.h"

#include <pthread.h>

struct lock {
    pthread_mutex_t mutex;
    /* Counts, which only the holder changes and anyone may read. */
    uint64_t taken;
    uint64_t contended;
};

#define LOCK_INITIALIZER                   \
    {                                      \
        .mutex = PTHREAD_MUTEX_INITIALIZER \
    }

/* For a wait of microseconds, unless the thread that is waited for has lost its core. */
static inline void spin_or_yield(unsigned *spins)
{
    spin_hint();
    if (++*spins >= 1000)
        priority_yield();
}

static inline void lock_init(struct lock *lock)
{
    pthread_mutex_init(&lock->mutex, NULL);
}

static inline void lock_acquire(struct lock *lock)
{
    const int most_tries = 100;
    int tries = 0;
    for (; tries < most_tries && pthread_mutex_trylock(&lock->mutex) != 0; tries++)
        spin_hint();
    if (tries == most_tries)
        pthread_mutex_lock(&lock->mutex);
    STORE(lock->taken, lock->taken + 1);
    STORE(lock->contended, lock->contended + (tries != 0));
}

static inline void lock_release(struct lock *lock)
{
    pthread_mutex_unlock(&lock->mutex);
}

static inline bool lock_is_free(struct lock *lock)
{
    return pthread_mutex_trylock(&lock->mutex) == 0 && pthread_mutex_unlock(&lock->mutex) == 0;
}

static inline void lock_wait(struct lock *lock, pthread_cond_t *condition)
{
    int state = cancellation_hold();
    pthread_cond_wait(condition, &lock->mutex);
    cancellation_resume(state);
}

/* Returns false if the time ran out. */
static inline bool lock_wait_for(struct lock *lock, pthread_cond_t *condition, uint64_t ns)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    ns += (uint64_t)now.tv_nsec;
    struct timespec deadline = {now.tv_sec + (time_t)(ns / NS_PER_SECOND),
                                (long)(ns % NS_PER_SECOND)};
    int state = cancellation_hold();
    int error = pthread_cond_timedwait(condition, &lock->mutex, &deadline);
    cancellation_resume(state);
    return !error;
}

#endif
