/* What the libraries are built for. It follows from the compiler, whichever build system runs it.
 */
#ifndef RAMPGC_SCHED_PLATFORM_H
#define RAMPGC_SCHED_PLATFORM_H

#ifdef __ANDROID__
#define ON_ANDROID 1
/* An app is killed for either. */
#undef RAMP_URING
#undef RAMP_NUMA
#define RAMP_URING 0
#define RAMP_NUMA 0
#else
#define ON_ANDROID 0
#endif

/* It needs liburing, so it is only ever asked for. */
#ifndef RAMP_URING
#define RAMP_URING 0
#endif

#ifndef RAMP_NUMA
#define RAMP_NUMA 1
#endif

#endif
