#include "tools/bench/targets.h"

#include "tools/rampgc/common/memory.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* On every warm case, against libgc. */
#define MOST_CPU_SHARE 0.85
#define MOST_MEAN_CPU_SHARE 0.5

/* The same for the libgc replacement. From that live size up, its gaps are to be far shorter. */
#define MOST_MEAN_CPU_SHARE_OF_DROP_IN 0.7
#define LARGE_LIVE_MIB 256
#define MOST_GAP_SHARE_WHEN_LARGE 0.1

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

static void add_listed(struct verdicts *verdicts, const struct results *results)
{
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++) {
        const struct target *target = &targets[i];
        double measured = figure(results, target->label, target->peer, target->measure) /
                          figure(results, target->label, target->against, target->measure);
        add(verdicts, measured, target->limit, "%s: %s", target->label, target->what);
    }
}

/* What a peer of ours is held to on every warm case. A limit of NAN is none. */
struct standard {
    const char *peer;
    const char *prefix;
    double most_cpu_share;
    double most_mean_cpu_share;
    double most_gap_share;
    double most_gap_share_when_large;
};

static const struct standard native = {RAMPGC, "", MOST_CPU_SHARE, MOST_MEAN_CPU_SHARE, NAN, NAN};
static const struct standard drop_ins[] = {
    {DROP_IN, DROP_IN ", ", MOST_CPU_SHARE_OF_DROP_IN, MOST_MEAN_CPU_SHARE_OF_DROP_IN, 1,
     MOST_GAP_SHARE_WHEN_LARGE},
    {DROP_IN_UNTRACKED, DROP_IN_UNTRACKED ", ", MOST_CPU_SHARE_OF_DROP_IN, NAN, 1, 1},
};

static double share_of_libgc(const struct results *results, const char *label, const char *peer,
                             enum measure measure)
{
    return figure(results, label, peer, measure) / figure(results, label, LIBGC, measure);
}

static void add_warm_cases(struct verdicts *verdicts, const struct results *results,
                           const struct standard *standard)
{
    double sum_of_logs = 0;
    int cases = 0;
    for (size_t i = 0; i < results->outcome_count; i++) {
        const struct bench_case *bench_case = &results->outcomes[i].bench_case;
        const char *label = bench_case->label;
        if (bench_case->mode != MODE_WARM)
            continue;
        double share = share_of_libgc(results, label, standard->peer, CPU_MS);
        add(verdicts, share, standard->most_cpu_share, "%s%s: CPU time / libgc's", standard->prefix,
            label);
        sum_of_logs += isfinite(share) ? log(share) : 0;
        cases += isfinite(share) != 0;
        add(verdicts, figure(results, label, standard->peer, RSS_MIB),
            MOST_RSS_FACTOR * figure(results, label, LIBGC, RSS_MIB) + RSS_SLACK_MIB,
            "%s%s: peak RSS, MiB, against %g times libgc's plus %d", standard->prefix, label,
            MOST_RSS_FACTOR, RSS_SLACK_MIB);
        add(verdicts, share_of_libgc(results, label, standard->peer, MAX_GAP_MS),
            case_live_mib(bench_case) >= LARGE_LIVE_MIB ? standard->most_gap_share_when_large
                                                        : standard->most_gap_share,
            "%s%s: longest gap / libgc's", standard->prefix, label);
    }
    if (cases)
        add(verdicts, exp(sum_of_logs / cases), standard->most_mean_cpu_share,
            "%sCPU time / libgc's, geometric mean of the warm cases (%d)", standard->prefix, cases);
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
    add_listed(&verdicts, results);
    add_warm_cases(&verdicts, results, &native);
    add_longest_pause(&verdicts, results);
    add_speed_up(&verdicts, results);
    add_recording(&verdicts, results);
    for (size_t i = 0; i < sizeof drop_ins / sizeof *drop_ins; i++)
        add_warm_cases(&verdicts, results, &drop_ins[i]);
    return verdicts;
}
