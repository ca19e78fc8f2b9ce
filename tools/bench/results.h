/* What was measured, run by run. */
#ifndef RAMPGC_TOOLS_BENCH_RESULTS_H
#define RAMPGC_TOOLS_BENCH_RESULTS_H

#include "tools/bench/plan.h"

enum {
    MOST_RUNS = 99
};

enum measure {
    WALL_MS,
    CPU_MS,
    RSS_MIB,
    MAX_GAP_MS,
    P999_GAP_MS,
    MMU_16MS,
    /* From rampgc's census. */
    MINOR_PAUSE_MS,
    P99_PAUSE_MS,
    MAX_PAUSE_MS,
    MAX_PAUSE_CPU_MS, /* by the CPU clock of the thread that ran the pause */
    STW_FULL,
    /* Under `rampgc record`. */
    RECORD_EVENTS,
    RECORD_COST_MS,
    RECORD_PERCENT,
    MEASURE_COUNT
};

extern const char *const measure_names[MEASURE_COUNT];

struct series {
    int count;
    double values[MOST_RUNS];
};

/* Of one peer in one case. */
struct row {
    const struct peer *peer;
    char failure[160]; /* empty if there was none; else the row has no figures */
    struct series of[MEASURE_COUNT];
};

struct outcome {
    struct bench_case bench_case;
    struct series noise_floor_ms;
    struct row *rows;
    size_t row_count;
};

struct results {
    const struct plan *plan;
    const char *machine;
    struct outcome *outcomes;
    size_t outcome_count;
};

/* In place of an earlier outcome of the same case, if there is one. */
void results_put(struct results *results, struct outcome outcome);

void series_add(struct series *series, double value);

/* These give NAN for an empty series. */
double series_least(const struct series *series);
double series_median(const struct series *series);
double series_most(const struct series *series);

__attribute__((format(printf, 2, 3))) void row_fail(struct row *row, const char *format, ...);

/* These give an empty series for what was not measured. `label` is a case's. */
const struct series *outcome_series(const struct outcome *outcome, const char *peer,
                                    enum measure measure);
const struct series *results_series(const struct results *results, const char *label,
                                    const char *peer, enum measure measure);

/* The peer with the lowest figure, among those that don't run on rampgc; or NULL. */
const struct row *outcome_strongest(const struct outcome *outcome, enum measure measure);

/* Whether the peers were timed side by side in it. */
bool outcome_compares(const struct outcome *outcome);

#endif
