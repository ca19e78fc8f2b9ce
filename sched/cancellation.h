/* A thread that was cancelled inside one of our calls would leave its state half changed. So none
 * of them is a cancellation point: they hold cancellation off wherever they wait or do I/O. */
#ifndef RAMPGC_SCHED_CANCELLATION_H
#define RAMPGC_SCHED_CANCELLATION_H

#include "sched/platform.h"

#include <pthread.h>

#if !ON_ANDROID
/* Returns what to pass to cancellation_resume. Neither changes errno. */
static inline int cancellation_hold(void)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

static inline void cancellation_resume(int state)
{
    pthread_setcancelstate(state, &state);
}

/* For a signal handler, which may have interrupted a call that can be cancelled anywhere. Returns
 * what to pass to cancellation_restore_type. */
static inline int cancellation_defer(void)
{
    int type;
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &type);
    return type;
}

static inline void cancellation_restore_type(int type)
{
    pthread_setcanceltype(type, &type);
}
#else
/* Bionic can't cancel a thread. */
static inline int cancellation_hold(void)
{
    return 0;
}

static inline void cancellation_resume(int state)
{
    (void)state;
}

#define cancellation_defer cancellation_hold
#define cancellation_restore_type cancellation_resume
#endif

#endif
