/* The options of one heap: defaults, then the embedder's text, then RAMPGC_OPTIONS. */
#ifndef RAMPGC_GC_POLICY_OPTIONS_H
#define RAMPGC_GC_POLICY_OPTIONS_H

#include "bridge/policy.h"
#include "gc/os/interface.h"

#include <limits.h>
#include <rampgc/gc.h>

#define MARK_THREADS_AUTO SIZE_MAX
#define MOST_MARK_THREADS 15
#define TRACKINGS (RAMP_TRACKING_OFF + 1)

struct options {
    struct boost_policy boost;
    enum boost_cores cores;
    enum ramp_tracking tracking; /* what was asked for; struct pages has what is in force */
    bool caller_carries;
    bool barriers;
    bool moving;
    bool precise_roots;
    bool hints;
    bool markers;
    bool verify;
    bool poison;
    bool psi;
    bool probe;
    size_t nursery;    /* 0: chosen by the pacer */
    size_t heap_limit; /* 0: by the cgroup's limit, or the machine's memory */
    size_t allowance;
    size_t stress;
    size_t mark_threads;
    size_t idle_ms; /* 0: off */
    char census[PATH_MAX];
};

extern const char *const tracking_names[TRACKINGS];

/* Digits, and k, m or g. */
bool options_parse_size(const char *text, size_t *size);

/* Either text may be NULL. Where a key repeats, the last one wins. */
bool options_read(struct options *options, unsigned abilities, const char *embedder_text,
                  const char *environment_text, struct error_text error);

#endif
