/* The command line, and the two kinds of benchmark that it can ask for. */
#ifndef RAMPGC_TOOLS_BENCH_PLAN_H
#define RAMPGC_TOOLS_BENCH_PLAN_H

#include "tools/bench/peers.h"
#include "tools/rampgc/experiment/turns.h"

struct plan {
    const char *build;   /* the folder above the program's own */
    const char *out;     /* the folder for the results */
    const char *options; /* the user's RAMPGC_OPTIONS */
    const char *suite;   /* of jobs; NULL for the workloads */
    char **jobs;
    bool keeps; /* the earlier results in `out` */
    size_t runs, cold_runs;
    int patience_seconds, timeout_seconds;
    struct peer peers[MOST_ARMS + 1]; /* and one that has no name */
    size_t peer_count;
    struct bench_case *cases;
    size_t case_count;
};

/* It lasts until the program ends, which it does at once on bad usage. */
const struct plan *plan_parse(int argc, char **argv);

/* Measures one case on the plan's peers, and returns its outcome. */
json_t *compare_peers(const struct plan *plan, const struct bench_case *bench_case);
/* Measures the plan's jobs, and returns results with an outcome for each. It ends the program if a
 * run fails, gives other output than the first, or had the wrong collector. */
json_t *compare_jobs(const struct plan *plan);

#endif
