/* One run of one peer. Each call adds its figures to the row, or fails the row. */
#ifndef RAMPGC_TOOLS_BENCH_SAMPLE_H
#define RAMPGC_TOOLS_BENCH_SAMPLE_H

#include "tools/bench/results.h"

struct trial {
    const struct plan *plan;
    const struct bench_case *bench_case;
    struct row *row;
};

/* Times, gaps and memory. */
void sample_timed(const struct trial *trial);

/* rampgc's own pauses. It is a run apart, because writing a census costs time. */
void sample_census(const struct trial *trial);

/* Gives the case the malloc build's result, whether or not that peer is measured. If that build
 * fails, the case is left without one. */
void sample_reference(const struct plan *plan, struct bench_case *bench_case);

/* For sample_timed, sample_census and their like. `before` and `after` go around the workload's
 * command, and `options` after the peer's own. Returns whether the result was right. */
struct invocation {
    const char *before;
    const char *after;
    const char *options;
};

struct reading {
    int64_t result;
    double wall_ms;
    double max_gap_ms;
    double cpu_ms;
    double rss_mib;
    double stw_full;
};

bool sample_run(const struct trial *trial, struct invocation invocation, struct reading *reading);

#endif
