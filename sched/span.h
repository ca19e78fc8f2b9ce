/* Spans for tracers: USDT probes always, Android's ATrace while it traces, and else atrace markers
 * on request. The calls that emit neither allocate nor lock, so they are safe inside a pause. */
#ifndef RAMPGC_SCHED_SPAN_H
#define RAMPGC_SCHED_SPAN_H

#include <rampgc/sched.h>

static inline void span_begin(const char *name, uint64_t heap, uint64_t cycle)
{
    ramp_span_begin(name, heap, cycle);
}

static inline void span_end(const char *name, uint64_t heap, uint64_t cycle)
{
    ramp_span_end(name, heap, cycle);
}

/* Says, just inside a round's top span, what the kernel granted it. */
void span_boost(enum ramp_boost_status status, int requested, int granted);

/* Markers are written, for the whole process, while anyone holds them. Returns 0, or a negative
 * errno when tracefs's trace_marker under `root` ("" but in tests) can't be opened; then there is
 * nothing to release. */
int span_markers_hold(const char *root);
void span_markers_release(void);

#endif
