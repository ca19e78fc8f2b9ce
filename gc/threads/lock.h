/* A mutex that spins briefly. Ours are held for under a microsecond; a sleep costs tens. */
#ifndef RAMPGC_GC_THREADS_LOCK_H
#define RAMPGC_GC_THREADS_LOCK_H

#include "sched/cancellation.h"

#include <pthread.h>
#include <stdbool.h>

struct lock {
    pthread_mutex_t mutex;
};

#define LOCK_INITIALIZER          \
    {                             \
        PTHREAD_MUTEX_INITIALIZER \
    }

static inline void spin_hint(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    __asm__ volatile("isb");
#endif
}

static inline void lock_init(struct lock *lock)
{
    pthread_mutex_init(&lock->mutex, NULL);
}

static inline void lock_acquire(struct lock *lock)
{
    for (int tries = 0; tries < 100; tries++) {
        if (pthread_mutex_trylock(&lock->mutex) == 0)
            return;
        spin_hint();
    }
    pthread_mutex_lock(&lock->mutex);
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

#endif
