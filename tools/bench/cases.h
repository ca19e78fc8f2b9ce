/* What is measured: a workload, its size, and the conditions. */
#ifndef RAMPGC_TOOLS_BENCH_CASES_H
#define RAMPGC_TOOLS_BENCH_CASES_H

#include "tools/bench/catalog.h"

#include <stdbool.h>

enum mode {
    MODE_WARM,
    MODE_LIMITED, /* every heap is bounded */
    MODE_COLD,
    MODE_PAUSES, /* rampgc's census alone */
    MODE_RECORD, /* rampgc under `rampgc record` */
    MODE_COUNT
};

extern const char *const mode_names[MODE_COUNT];

struct bench_case {
    const struct bench_workload *workload;
    int64_t n;
    enum mode mode;
    bool has_result; /* by arithmetic, or once the malloc build has given it */
    int64_t result;
    char label[64]; /* "churn 256", "gcbench 1 limited" */
};

/* Ends with NULL. */
extern const char *const default_cases[];

/* WORKLOAD[:N][:MODE]. Anything else ends the program. */
struct bench_case case_parse(const char *text);

/* At its peak, by the sizes that the workload asks for. */
double case_live_mib(const struct bench_case *bench_case);

/* The size of a heap that is fixed or limited. */
int64_t case_heap_bytes(const struct bench_case *bench_case);

#endif
