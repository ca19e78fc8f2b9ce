/* Variables of which each thread has its own.
 *
 *     static THREAD_LOCAL(unsigned, depth);
 *     OWN(depth)++;
 *
 * Ours are read in pauses, in signal handlers and in every round of key destructors. Below API 29
 * Android's compilers emulate __thread, with a malloc at each first use and a free between two of
 * those rounds. So on Android we keep the copies ourselves: they take no lock, and last until their
 * thread is gone. */
#ifndef RAMPGC_SCHED_THREAD_LOCAL_H
#define RAMPGC_SCHED_THREAD_LOCAL_H

#include "sched/platform.h"

#include <limits.h> /* for __GLIBC__ */

#if !ON_ANDROID
#define THREAD_LOCAL(type, name) __thread __typeof__(type) name##_per_thread
#define OWN(name) (name##_per_thread)

/* Returns 0 or a negative errno. Once it has succeeded, OWN can't fail on the calling thread. */
static inline int thread_locals_prepare(void)
{
    return 0;
}
#else
/* The section holds the initial values, and each thread has a copy of all of it. */
#define THREAD_LOCAL(type, name) \
    __attribute__((section("rampgc_thread_locals"))) __typeof__(type) name##_per_thread
#define OWN(name) (*(__typeof__(name##_per_thread) *)thread_local_find(&name##_per_thread))

int thread_locals_prepare(void);
/* Aborts where thread_locals_prepare would fail. It keeps errno. */
__attribute__((const, returns_nonnull)) void *thread_local_find(void *variable);
#endif

/* For those that a pause or a signal handler reads. In a library loaded by dlopen, glibc's default
 * model may call malloc on a thread's first use. Other loaders refuse such a library this model. */
#ifdef __GLIBC__
#define FAST_THREAD_LOCAL(type, name) \
    __attribute__((tls_model("initial-exec"))) THREAD_LOCAL(type, name)
#else
#define FAST_THREAD_LOCAL THREAD_LOCAL
#endif

#endif
