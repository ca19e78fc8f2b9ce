#include "tools/bench/targets.h"

#include "tools/bench/peers.h"

#include <math.h>
#include <string.h>

#define MOST_RSS_FACTOR 1.25
#define RSS_SLACK_MIB 6
#define MOST_CPU_SHARE_OF_DROP_IN 1.1
#define LARGE_LIVE_MIB 256
#define LONGEST_PAUSE_CPU_MS 2
#define LEAST_SPEED_UP 1.6
#define MOST_RECORD_PERCENT 2

/* rampgc's figure in one case, over another peer's. */
static const struct target {
    const char *label, *figure, *against;
    double limit;
} targets[] = {
    {"trees 18", "wall_ms", MALLOC, 0.36},          {"churn 256", "wall_ms", MALLOC, 0.4},
    {"churn 1024", "wall_ms", MALLOC, 0.4},         {"churn 256", "max_gap_ms", LIBGC, 1.0 / 60},
    {"churn 1024", "max_gap_ms", LIBGC, 1.0 / 150}, {0},
};

/* What a peer of ours is held to on every warm case, as shares of libgc's. NAN is no limit. */
static const struct standard {
    const char *peer, *prefix;
    double cpu, mean_cpu, gap, gap_when_large;
} standards[] = {
    {RAMPGC, "", 0.85, 0.5, NAN, NAN},
    {DROP_IN, DROP_IN ", ", MOST_CPU_SHARE_OF_DROP_IN, 0.7, 1, 0.1},
    {DROP_IN_UNTRACKED, DROP_IN_UNTRACKED ", ", MOST_CPU_SHARE_OF_DROP_IN, NAN, 1, 1},
    {0},
};

bool targets_compare_gaps(const char *label, const char *peer)
{
    for (const struct target *target = targets; target->label; target++)
        if (strcmp(target->figure, "max_gap_ms") == 0 && strcmp(target->label, label) == 0)
            return strcmp(peer, RAMPGC) == 0 || strcmp(peer, target->against) == 0;
    return false;
}

double drop_in_bound(const char *figure, double libgcs)
{
    if (strcmp(figure, "rss_mib") == 0)
        return MOST_RSS_FACTOR * libgcs + RSS_SLACK_MIB;
    return strcmp(figure, "cpu_s") == 0 ? MOST_CPU_SHARE_OF_DROP_IN * libgcs : INFINITY;
}

static double ratio(const json_t *outcome, const char *peer, const char *against,
                    const char *figure)
{
    return median_of(row_of(outcome, peer), figure) / median_of(row_of(outcome, against), figure);
}

/* A job has no mode, and is always warm. */
static bool is_warm(const json_t *outcome)
{
    return !json_object_get(outcome, "mode") || strcmp(text_of_key(outcome, "mode"), "warm") == 0;
}

double mean_ratio(const json_t *results, const char *peer, const char *against, const char *figure,
                  int *count)
{
    double sum = 0;
    int cases = 0;
    EACH_OF (outcome, results, "cases") {
        double logarithm = log(ratio(outcome, peer, against, figure));
        if (is_warm(outcome) && isfinite(logarithm)) {
            sum += logarithm;
            cases++;
        }
    }
    if (count)
        *count = cases;
    return cases ? exp(sum / cases) : NAN;
}

static void judge(json_t *verdicts, double measured, double limit, json_t *what)
{
    if (isfinite(measured) && isfinite(limit))
        json_array_append_new(verdicts, json_pack("{sO sf sf sb}", "what", what, "limit", limit,
                                                  "measured", measured, "met", measured <= limit));
    json_decref(what);
}

static void judge_warm_cases(json_t *verdicts, const json_t *results,
                             const struct standard *standard)
{
    const char *peer = standard->peer, *prefix = standard->prefix;
    EACH_OF (outcome, results, "cases") {
        const char *label = text_of_key(outcome, "label");
        if (!is_warm(outcome))
            continue;
        judge(verdicts, ratio(outcome, peer, LIBGC, "cpu_ms"), standard->cpu,
              json_sprintf("%s%s: CPU time / libgc's", prefix, label));
        judge(verdicts, median_of(row_of(outcome, peer), "rss_mib"),
              drop_in_bound("rss_mib", median_of(row_of(outcome, LIBGC), "rss_mib")),
              json_sprintf("%s%s: peak RSS, MiB, against %g times libgc's plus %d", prefix, label,
                           MOST_RSS_FACTOR, RSS_SLACK_MIB));
        judge(verdicts, ratio(outcome, peer, LIBGC, "max_gap_ms"),
              outcome_live_mib(outcome) >= LARGE_LIVE_MIB ? standard->gap_when_large
                                                          : standard->gap,
              json_sprintf("%s%s: longest gap / libgc's", prefix, label));
    }
    int cases;
    double mean = mean_ratio(results, peer, LIBGC, "cpu_ms", &cases);
    judge(
        verdicts, mean, standard->mean_cpu,
        json_sprintf("%sCPU time / libgc's, geometric mean of the warm cases (%d)", prefix, cases));
}

static double ours(const json_t *outcome, const char *figure)
{
    return median_of(row_of(outcome, RAMPGC), figure);
}

/* The outcome where rampgc's figure is highest. */
static const json_t *worst_case(const json_t *results, const char *figure)
{
    const json_t *worst = NULL;
    EACH_OF (outcome, results, "cases")
        if (ours(outcome, figure) > (worst ? ours(worst, figure) : -INFINITY))
            worst = outcome;
    return worst;
}

json_t *targets_judge(const json_t *results)
{
    json_t *verdicts = json_array();
    for (const struct target *target = targets; target->label; target++)
        judge(verdicts,
              ratio(outcome_of(results, target->label), RAMPGC, target->against, target->figure),
              target->limit,
              json_sprintf("%s: %s / %s's", target->label,
                           strcmp(target->figure, "wall_ms") == 0 ? "time" : "longest gap",
                           target->against));
    const json_t *worst = worst_case(results, "max_pause_cpu_ms");
    judge(verdicts, ours(worst, "max_pause_cpu_ms"), LONGEST_PAUSE_CPU_MS,
          json_sprintf("longest pause, CPU ms, in the worst case: %s (%.2f by the wall clock)",
                       text_of_key(worst, "label"), ours(worst, "max_pause_ms")));
    /* serve's work is the same on any number of threads. */
    judge(verdicts,
          ours(outcome_of(results, "serve 2"), "wall_ms") /
              ours(outcome_of(results, "serve 1"), "wall_ms"),
          1 / LEAST_SPEED_UP,
          json_sprintf("serve 2: time / serve 1's, for %g times the work per second",
                       LEAST_SPEED_UP));
    worst = worst_case(results, "record_percent");
    judge(verdicts, ours(worst, "record_percent"), MOST_RECORD_PERCENT,
          json_sprintf("cost of recording, %% of wall time, in the worst case: %s",
                       text_of_key(worst, "label")));
    for (const struct standard *standard = standards; standard->peer; standard++)
        judge_warm_cases(verdicts, results, standard);
    return verdicts;
}
