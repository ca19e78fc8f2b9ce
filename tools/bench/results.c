#include "tools/bench/results.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/stats.h"

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const measure_names[] = {
    "wall_ms",  "cpu_ms",         "rss_mib",        "max_gap_ms",     "p999_gap_ms",
    "mmu_16ms", "minor_pause_ms", "p99_pause_ms",   "max_pause_ms",   "max_pause_cpu_ms",
    "stw_full", "record_events",  "record_cost_ms", "record_percent",
};

static const struct series empty;

void results_put(struct results *results, struct outcome outcome)
{
    for (size_t i = 0; i < results->outcome_count; i++) {
        if (strcmp(results->outcomes[i].bench_case.label, outcome.bench_case.label) == 0) {
            free(results->outcomes[i].rows);
            results->outcomes[i] = outcome;
            return;
        }
    }
    APPEND(results->outcomes, results->outcome_count) = outcome;
}

void series_add(struct series *series, double value)
{
    if (series->count < MOST_RUNS)
        series->values[series->count++] = value;
}

static double quantile(const struct series *series, double share)
{
    struct series sorted = *series;
    stats_sort(sorted.values, (size_t)sorted.count);
    return stats_quantile(sorted.values, (size_t)sorted.count, share);
}

double series_least(const struct series *series)
{
    return quantile(series, 0);
}

double series_median(const struct series *series)
{
    return quantile(series, 0.5);
}

double series_most(const struct series *series)
{
    return quantile(series, 1);
}

const struct row *outcome_strongest(const struct outcome *outcome, enum measure measure)
{
    const struct row *strongest = NULL;
    for (const struct row *row = outcome->rows; row < outcome->rows + outcome->row_count; row++)
        if (!row->peer->our_options && row->of[measure].count &&
            (!strongest ||
             series_median(&row->of[measure]) < series_median(&strongest->of[measure])))
            strongest = row;
    return strongest;
}

void row_fail(struct row *row, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(row->failure, sizeof row->failure, format, arguments);
    va_end(arguments);
    memset(row->of, 0, sizeof row->of);
    warnx("%s %s", row->peer->name, row->failure);
}

const struct series *outcome_series(const struct outcome *outcome, const char *peer,
                                    enum measure measure)
{
    for (size_t i = 0; i < outcome->row_count; i++)
        if (strcmp(outcome->rows[i].peer->name, peer) == 0)
            return &outcome->rows[i].of[measure];
    return &empty;
}

const struct series *results_series(const struct results *results, const char *label,
                                    const char *peer, enum measure measure)
{
    for (size_t i = 0; i < results->outcome_count; i++)
        if (strcmp(results->outcomes[i].bench_case.label, label) == 0)
            return outcome_series(&results->outcomes[i], peer, measure);
    return &empty;
}

bool outcome_compares(const struct outcome *outcome)
{
    return outcome->noise_floor_ms.count > 0;
}
