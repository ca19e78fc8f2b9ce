/* The workloads that the benchmark knows, and what it expects of each. */
#ifndef RAMPGC_TOOLS_BENCH_CATALOG_H
#define RAMPGC_TOOLS_BENCH_CATALOG_H

#include <stdint.h>

struct bench_workload {
    const char *name;
    int64_t default_n;
    int64_t largest_n;
    int64_t (*result)(int64_t n); /* NULL if the malloc build's result is the reference */
    int64_t (*peak_live_bytes)(int64_t n);
    enum {
        ON_EVERY_PEER,
        ON_RAMPGC_ALONE
    } runs;
};

/* Ends with an entry that has no name. */
extern const struct bench_workload bench_workloads[];

#endif
