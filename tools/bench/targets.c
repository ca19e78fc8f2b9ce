#include "tools/bench/targets.h"

#include "tools/report/memory.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Figures that differ by less than this are alike, on a shared machine. */
#define NOISE 1.3
#define CHURN_1024_LIVE_MIB 764

/* One peer's figure in one case: over another peer's, if there is one, and over `unit`. */
static const struct target {
    const char *label;
    const char *peer;
    enum measure measure;
    const char *against;
    double unit;
    double limit;
    const char *what;
} targets[] = {
    {"trees 18", RAMPGC, WALL_MS, MALLOC, 1, 0.35, "time / malloc's"},
    {"trees 18", RAMPGC, RSS_MIB, NULL, 1, 96, "peak RSS, MiB"},
    {"churn 256", RAMPGC, WALL_MS, MALLOC, 1, 0.45, "time / malloc's"},
    {"churn 1024", RAMPGC, WALL_MS, MALLOC, 1, 0.45, "time / malloc's"},
    {"churn 256", RAMPGC, MAX_GAP_MS, LIBGC, 1, 1.0 / 60, "longest gap / libgc's"},
    {"churn 1024", RAMPGC, MAX_GAP_MS, LIBGC, 1, 1.0 / 150, "longest gap / libgc's"},
    {"churn 1024", RAMPGC, RSS_MIB, NULL, CHURN_1024_LIVE_MIB, 1.8, "peak RSS / live size"},
    {"gcbench 1 limited", RAMPGC, WALL_MS, LIBGC, 1, 0.45, "time / libgc's"},
    {"trees 18", DROP_IN, WALL_MS, LIBGC, 1, 0.7, "time / libgc's"},
    {"churn 256", DROP_IN, WALL_MS, LIBGC, 1, 0.7, "time / libgc's"},
    {"churn 1024", DROP_IN, WALL_MS, LIBGC, 1, 0.7, "time / libgc's"},
    {"churn 256", DROP_IN, MAX_GAP_MS, LIBGC, 1, 1.0 / 10, "longest gap / libgc's"},
    {"churn 1024", DROP_IN, MAX_GAP_MS, LIBGC, 1, 1.0 / 20, "longest gap / libgc's"},
    {"churn 256", DROP_IN, RSS_MIB, LIBGC, 1, 1.25, "peak RSS / libgc's"},
    {"churn 1024", DROP_IN, RSS_MIB, LIBGC, 1, 1.25, "peak RSS / libgc's"},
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
    if (!isfinite(measured))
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
    return series_figure(results_series(results, label, peer, measure), measure);
}

static void add_listed(struct verdicts *verdicts, const struct results *results, const char *peer)
{
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++) {
        const struct target *target = &targets[i];
        if (strcmp(target->peer, peer) != 0)
            continue;
        double measured = figure(results, target->label, peer, target->measure) / target->unit;
        if (target->against)
            measured /= figure(results, target->label, target->against, target->measure);
        add(verdicts, measured, target->limit, "%s%s: %s", target->label,
            strcmp(peer, DROP_IN) == 0 ? ", " DROP_IN : "", target->what);
    }
}

static void add_cpu_times(struct verdicts *verdicts, const struct results *results)
{
    for (size_t i = 0; i < results->outcome_count; i++) {
        const struct bench_case *bench_case = &results->outcomes[i].bench_case;
        if (bench_case->mode == MODE_WARM)
            add(verdicts,
                figure(results, bench_case->label, RAMPGC, CPU_MS) /
                    figure(results, bench_case->label, LIBGC, CPU_MS),
                list_has("trees,churn", bench_case->workload->name) ? 0.35 : 0.7,
                "%s: CPU time / libgc's", bench_case->label);
    }
}

static void add_worst(struct verdicts *verdicts, const struct results *results,
                      enum measure measure, double limit, const char *what)
{
    double worst = NAN;
    const char *where = "";
    for (size_t i = 0; i < results->outcome_count; i++) {
        const char *label = results->outcomes[i].bench_case.label;
        double value = figure(results, label, RAMPGC, measure);
        if (value > worst || (isnan(worst) && !isnan(value))) {
            worst = value;
            where = label;
        }
    }
    add(verdicts, worst, limit, "%s, in %s%s", what, worst ? "the worst case: " : "any case",
        worst ? where : "");
}

struct verdicts targets_judge(const struct results *results)
{
    struct verdicts verdicts = {0};
    add_listed(&verdicts, results, RAMPGC);
    add_cpu_times(&verdicts, results);
    add_worst(&verdicts, results, STW_FULL, 0, "stop-the-world full cycles");
    add_worst(&verdicts, results, P99_PAUSE_MS, 1, "p99 pause, ms");
    add_worst(&verdicts, results, MAX_PAUSE_MS, 1, "longest pause, ms");
    add(&verdicts,
        figure(results, "churn 2048 pauses", RAMPGC, MINOR_PAUSE_MS) /
            figure(results, "churn 200 pauses", RAMPGC, MINOR_PAUSE_MS),
        NOISE, "median minor pause with 2 GiB old / with 200 MiB");
    add_worst(&verdicts, results, RECORD_PERCENT, 2, "cost of recording, % of wall time");
    add_listed(&verdicts, results, DROP_IN);
    return verdicts;
}
