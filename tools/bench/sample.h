/* One run of one peer. Each call adds its figures to the row, or fails the row. */
#ifndef RAMPGC_TOOLS_BENCH_SAMPLE_H
#define RAMPGC_TOOLS_BENCH_SAMPLE_H

#include "tools/bench/plan.h"
#include "tools/bench/results.h"

struct trial {
    const struct plan *plan;
    const struct bench_case *bench_case;
    json_t *outcome;
    const struct peer *peer;
    json_t *row;
    double seconds; /* of its runs so far */
};

/* Gives the outcome the peer's result, if it has none yet, and no figures. */
void sample_reference(struct trial *trial);
/* Times, gaps and memory. */
void sample_timed(struct trial *trial);
/* rampgc's own pauses. It is a run apart, because writing a census costs time. */
void sample_census(struct trial *trial);
/* The cost of `rampgc record`. It is too small to see in a difference of wall times, so it is the
 * events of a recording times the cost of each, as the recorder's own benchmark measures that. */
void sample_recorded(struct trial *trial);

/* The row loses its figures. */
__attribute__((format(printf, 2, 3))) void trial_fail(struct trial *trial, const char *format, ...);

#endif
