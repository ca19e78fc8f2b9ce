/* What a workload is given, and how it joins the program. */
#ifndef RAMPGC_TOOLS_WORKLOADS_WORKLOAD_H
#define RAMPGC_TOOLS_WORKLOADS_WORKLOAD_H

#include "tools/workloads/meter.h"
#include "tools/workloads/runtime.h"
#include "tools/workloads/status.h"

enum setting {
    SETTING_THREADS,
    SETTING_LIVE,
    SETTING_PERIOD,
    SETTING_WARMUP,
    SETTING_SLICE,
    SETTING_BUSY,
    SETTING_SLEEP,
    SETTING_PEERS,
    SETTING_WORK,
    SETTING_STEPS,
    SETTING_COUNT
};

struct run {
    int64_t n;
    int64_t settings[SETTING_COUNT];
    struct ramp_heap *heap;
    struct ramp_mutator *mutator;
    struct meter meter;
    struct json_t *fields; /* what the workload adds to its line of JSON, or NULL */
};

struct workload {
    const char *name;
    const char *summary;
    const char *n_is;
    int64_t default_n;
    int64_t largest_n;
    unsigned settings;        /* bit i: it takes setting i */
    const char *heap_options; /* RAMPGC_OPTIONS overrides them */
    struct value_format values;
    /* Returns the result. The meter is running; the workload may restart it or stop it early. */
    int64_t (*run)(struct run *run);
    struct workload *next;
};

void workload_register(struct workload *workload);

/* A program has the workloads whose objects were linked into it. */
#define WORKLOAD(id, ...)                                        \
    __attribute__((constructor)) static void register_##id(void) \
    {                                                            \
        static struct workload workload = {__VA_ARGS__};         \
        workload_register(&workload);                            \
    }

/* The share of `usual` that --work asks for. */
static inline int64_t scaled_work(const struct run *run, int64_t usual)
{
    return usual * run->settings[SETTING_WORK] / 100;
}

/* Ends the program because `what` no longer holds what was stored in it. */
_Noreturn void wrong_data(const char *what, int64_t found, int64_t expected);

static inline void expect_stored(const char *what, int64_t found, int64_t expected)
{
    if (__builtin_expect(found != expected, 0))
        wrong_data(what, found, expected);
}

static inline uint32_t xorshift32(uint32_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return *state;
}

#endif
