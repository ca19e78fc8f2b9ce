#include "tools/bench/targets.h"

#include "tools/report/memory.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* On every warm case, against libgc. */
#define MOST_CPU_SHARE 0.85
#define MOST_MEAN_CPU_SHARE 0.5

#define LONGEST_PAUSE_CPU_MS 2
#define LEAST_SPEED_UP 1.6
#define MOST_RECORD_PERCENT 2

/* One peer's figure in one case, over another peer's. */
static const struct target {
    const char *label;
    const char *peer;
    enum measure measure;
    const char *against;
    double limit;
    const char *what;
} targets[] = {
    {"trees 18", RAMPGC, WALL_MS, MALLOC, 0.36, "time / malloc's"},
    {"churn 256", RAMPGC, WALL_MS, MALLOC, 0.4, "time / malloc's"},
    {"churn 1024", RAMPGC, WALL_MS, MALLOC, 0.4, "time / malloc's"},
    {"churn 256", RAMPGC, MAX_GAP_MS, LIBGC, 1.0 / 60, "longest gap / libgc's"},
    {"churn 1024", RAMPGC, MAX_GAP_MS, LIBGC, 1.0 / 150, "longest gap / libgc's"},
    {"trees 18", DROP_IN, WALL_MS, LIBGC, 0.7, "time / libgc's"},
    {"churn 256", DROP_IN, WALL_MS, LIBGC, 0.7, "time / libgc's"},
    {"churn 1024", DROP_IN, WALL_MS, LIBGC, 0.7, "time / libgc's"},
    {"churn 256", DROP_IN, MAX_GAP_MS, LIBGC, 1.0 / 10, "longest gap / libgc's"},
    {"churn 1024", DROP_IN, MAX_GAP_MS, LIBGC, 1.0 / 20, "longest gap / libgc's"},
    {"churn 256", DROP_IN, RSS_MIB, LIBGC, 1.25, "peak RSS / libgc's"},
    {"churn 1024", DROP_IN, RSS_MIB, LIBGC, 1.25, "peak RSS / libgc's"},
};

bool targets_compare_gaps(const char *label, const char *peer)
{
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++)
        if (targets[i].measure == MAX_GAP_MS && strcmp(targets[i].label, label) == 0 &&
            (strcmp(targets[i].peer, peer) == 0 || strcmp(targets[i].against, peer) == 0))
            return true;
    return false;
}

static __attribute__((format(printf, 4, 5))) void add(struct verdicts *verdicts, double measured,
                                                      double limit, const char *format, ...)
{
    if (!isfinite(measured) || !isfinite(limit))
        return;
    struct verdict verdict = {.limit = limit, .measured = measured};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(verdict.what, sizeof verdict.what, format, arguments);
    va_end(arguments);
    APPEND(verdicts->items, verdicts->count) = verdict;
}

static double figure(const struct results *results, const char *label, const char *peer,
                     enum measure measure)
{
    return series_median(results_series(results, label, peer, measure));
}

static void add_listed(struct verdicts *verdicts, const struct results *results, const char *peer)
{
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++) {
        const struct target *target = &targets[i];
        if (strcmp(target->peer, peer) != 0)
            continue;
        double measured = figure(results, target->label, peer, target->measure) /
                          figure(results, target->label, target->against, target->measure);
        add(verdicts, measured, target->limit, "%s%s: %s", target->label,
            strcmp(peer, DROP_IN) == 0 ? ", " DROP_IN : "", target->what);
    }
}

static void add_cpu_times(struct verdicts *verdicts, const struct results *results)
{
    double sum_of_logs = 0;
    int cases = 0;
    for (size_t i = 0; i < results->outcome_count; i++) {
        const struct bench_case *bench_case = &results->outcomes[i].bench_case;
        const char *label = bench_case->label;
        double share =
            figure(results, label, RAMPGC, CPU_MS) / figure(results, label, LIBGC, CPU_MS);
        if (bench_case->mode != MODE_WARM || !isfinite(share))
            continue;
        add(verdicts, share, MOST_CPU_SHARE, "%s: CPU time / libgc's", label);
        sum_of_logs += log(share);
        cases++;
    }
    if (cases)
        add(verdicts, exp(sum_of_logs / cases), MOST_MEAN_CPU_SHARE,
            "CPU time / libgc's, geometric mean of the warm cases (%d)", cases);
}

static void add_footprints(struct verdicts *verdicts, const struct results *results)
{
    for (size_t i = 0; i < results->outcome_count; i++) {
        const struct bench_case *bench_case = &results->outcomes[i].bench_case;
        const char *label = bench_case->label;
        if (bench_case->mode == MODE_WARM)
            add(verdicts, figure(results, label, RAMPGC, RSS_MIB),
                MOST_RSS_FACTOR * figure(results, label, LIBGC, RSS_MIB) + RSS_SLACK_MIB,
                "%s: peak RSS, MiB, against %g times libgc's plus %d", label, MOST_RSS_FACTOR,
                RSS_SLACK_MIB);
    }
}

/* The label of the case where rampgc's figure is highest, or "" if none has it. */
static const char *worst_case(const struct results *results, enum measure measure)
{
    double worst = -INFINITY;
    const char *where = "";
    for (size_t i = 0; i < results->outcome_count; i++) {
        const char *label = results->outcomes[i].bench_case.label;
        double value = figure(results, label, RAMPGC, measure);
        if (value > worst) {
            worst = value;
            where = label;
        }
    }
    return where;
}

static void add_longest_pause(struct verdicts *verdicts, const struct results *results)
{
    const char *label = worst_case(results, MAX_PAUSE_CPU_MS);
    add(verdicts, figure(results, label, RAMPGC, MAX_PAUSE_CPU_MS), LONGEST_PAUSE_CPU_MS,
        "longest pause, CPU ms, in the worst case: %s (%.2f by the wall clock)", label,
        figure(results, label, RAMPGC, MAX_PAUSE_MS));
}

/* serve's work is the same on any number of threads. */
static void add_speed_up(struct verdicts *verdicts, const struct results *results)
{
    add(verdicts,
        figure(results, "serve 2", RAMPGC, WALL_MS) / figure(results, "serve 1", RAMPGC, WALL_MS),
        1 / LEAST_SPEED_UP, "serve 2: time / serve 1's, for %g times the work per second",
        LEAST_SPEED_UP);
}

static void add_recording(struct verdicts *verdicts, const struct results *results)
{
    const char *label = worst_case(results, RECORD_PERCENT);
    add(verdicts, figure(results, label, RAMPGC, RECORD_PERCENT), MOST_RECORD_PERCENT,
        "cost of recording, %% of wall time, in the worst case: %s", label);
}

struct verdicts targets_judge(const struct results *results)
{
    struct verdicts verdicts = {0};
    add_listed(&verdicts, results, RAMPGC);
    add_cpu_times(&verdicts, results);
    add_footprints(&verdicts, results);
    add_longest_pause(&verdicts, results);
    add_speed_up(&verdicts, results);
    add_recording(&verdicts, results);
    add_listed(&verdicts, results, DROP_IN);
    return verdicts;
}
