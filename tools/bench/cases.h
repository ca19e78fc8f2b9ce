/* What is measured: a workload, its size, and the conditions. */
#ifndef RAMPGC_TOOLS_BENCH_CASES_H
#define RAMPGC_TOOLS_BENCH_CASES_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#define MIB (1 << 20)

struct bench_workload {
    const char *name;
    int64_t default_n;
    int64_t largest_n;
    int64_t (*result)(int64_t n);     /* NULL if the malloc build's result is the reference */
    int64_t live_each, live_fixed;    /* its peak live bytes: for each of N, and beside those */
    int64_t (*live_bytes)(int64_t n); /* in their place, where that is not linear */
    bool needs_rampgc;
};

/* Ends with an entry that has no name. */
extern const struct bench_workload bench_workloads[];

struct bench_case {
    const struct bench_workload *workload;
    int64_t n;
    enum mode {
        MODE_WARM,
        MODE_LIMITED, /* every heap is bounded */
        MODE_COLD,
        MODE_PAUSES, /* rampgc's census alone */
        MODE_RECORD, /* rampgc under `rampgc record` */
        MODE_COUNT
    } mode;
};

/* With spaces between. */
extern const char default_cases[];

/* WORKLOAD[:N][:MODE]. Anything else ends the program. */
struct bench_case case_parse(const char *text);

/* The size of a heap that is fixed or limited. */
int64_t case_heap_bytes(const struct bench_case *bench_case);

/* Its outcome, with no peers yet: see results.h. */
json_t *case_outcome(const struct bench_case *bench_case);
/* From its workload, n and mode, unless it lacks one. `error` may be NULL. */
bool outcome_set_label(json_t *outcome, json_error_t *error);

#endif
