/* Asks the kernel for speed, says what it granted, and marks spans for tracers. */
#ifndef RAMPGC_SCHED_H
#define RAMPGC_SCHED_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* The clamp that asks for the biggest core at its highest clock. */
#define RAMP_CLAMP_MAX 1024

enum ramp_boost_status {
    RAMP_BOOST_OFF = 0,         /* nothing was asked for */
    RAMP_BOOST_APPLIED = 1,     /* granted in full */
    RAMP_BOOST_CAPPED = 2,      /* granted in part; see `cap` */
    RAMP_BOOST_DENIED = 3,      /* the kernel refused this process */
    RAMP_BOOST_UNSUPPORTED = 4, /* the kernel has no uclamp */
    RAMP_BOOST_NO_EFFECT = 5    /* granted, but the clock does not follow it */
};

enum ramp_boost_cap {
    RAMP_CAP_NONE = 0,
    RAMP_CAP_CGROUP = 1, /* cpu.uclamp.max */
    RAMP_CAP_SYSCTL = 2, /* kernel.sched_util_clamp_min */
    RAMP_CAP_THREAD = 3  /* the thread's own util_max */
};

/* Bits of ramp_boost_report.in_force. */
enum ramp_boost_means {
    RAMP_BY_CLAMP = 1,
    RAMP_BY_AFFINITY = 2,
    RAMP_BY_HINTS = 4,
    RAMP_BY_CALLER = 8
};

/* Set struct_size before passing one in. */
struct ramp_boost_report {
    size_t struct_size;
    enum ramp_boost_status status;
    enum ramp_boost_cap cap;
    int requested;
    int granted;
    unsigned in_force;
    char message[256]; /* one line: what happened, and why */
    char remedy[256];  /* one line, or empty when there is nothing to fix */
};

/* "off", "applied", "capped", "denied", "unsupported" or "no_effect"; NULL for any other value. */
const char *ramp_boost_status_name(enum ramp_boost_status status);

/* Sets uclamp_min of thread `tid` (0 for the caller), and nothing else. Threads and processes that
 * it starts meanwhile inherit it. A refusal is not an error: it is in `report`, which may be NULL.
 * Returns 0, -EINVAL for a clamp outside 0..1024, or -ESRCH. */
int ramp_boost_set(int tid, int clamp, struct ramp_boost_report *report);

/* Puts the thread's uclamp_min back to the system's default. Returns 0 or a negative errno. */
int ramp_boost_clear(int tid);

/* Spans nest per thread, and their names are under 48 bytes. `heap` and `cycle` say which spans
 * belong together; pass 0 where they don't apply. Neither call allocates or locks. */
void ramp_span_begin(const char *name, uint64_t heap, uint64_t cycle);
void ramp_span_end(const char *name, uint64_t heap, uint64_t cycle);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
