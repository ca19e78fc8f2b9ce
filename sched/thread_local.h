#ifndef RAMPGC_SCHED_THREAD_LOCAL_H
#define RAMPGC_SCHED_THREAD_LOCAL_H

#include <limits.h> /* for __GLIBC__ */

/* In a library loaded by dlopen, glibc's default model may call malloc on a thread's first use. */
#ifdef __GLIBC__
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#else
#define THREAD_LOCAL __thread
#endif

#endif
