#include "tools/bench/report.h"

#include "tools/bench/peers.h"
#include "tools/bench/targets.h"
#include "tools/rampgc/common/table.h"

#include <math.h>
#include <string.h>

struct column {
    const char *heading;
    const char *figure;
    enum {
        MEDIAN,
        MOST,
        MOST_COUNT,
        RANGE,
        PERCENT,
        OVER_STRONGEST,
        OVER_LIVE,
        WITH_RATIO, /* to the first row's */
    } form;
};

/* A table has the rows that have the figure of its first column. */
static const struct column comparisons[] = {{"wall ms", "wall_ms", MEDIAN},
                                            {"range", "wall_ms", RANGE},
                                            {"/ fastest peer", "wall_ms", OVER_STRONGEST},
                                            {"CPU ms", "cpu_ms", MEDIAN},
                                            {"RSS MiB", "rss_mib", MEDIAN},
                                            {"/ live", "rss_mib", OVER_LIVE},
                                            {"p99.9 gap ms", "p999_gap_ms", MEDIAN},
                                            {"longest: median", "max_gap_ms", MEDIAN},
                                            {"worst", "max_gap_ms", MOST},
                                            {"MMU", "mmu_16ms", PERCENT},
                                            {0}};
static const struct column pauses[] = {{"p99 ms", "p99_pause_ms", MEDIAN},
                                       {"median minor ms", "minor_pause_ms", MEDIAN},
                                       {"longest: median", "max_pause_ms", MEDIAN},
                                       {"worst", "max_pause_ms", MOST},
                                       {"by CPU clock: median", "max_pause_cpu_ms", MEDIAN},
                                       {"worst", "max_pause_cpu_ms", MOST},
                                       {"stop-the-world full", "stw_full", MOST_COUNT},
                                       {0}};
static const struct column recordings[] = {{"events", "record_events", MEDIAN},
                                           {"cost ms", "record_cost_ms", MEDIAN},
                                           {"wall ms", "wall_ms", MEDIAN},
                                           {"%", "record_percent", MEDIAN},
                                           {0}};
static const struct column jobs[] = {{"CPU time, s", "cpu_s", WITH_RATIO},
                                     {"wall time, s", "wall_s", WITH_RATIO},
                                     {"peak RSS, MiB", "rss_mib", WITH_RATIO},
                                     {"p99 latency, ms", "p99_ms", WITH_RATIO},
                                     {"longest pause, ms", "pause_ms", WITH_RATIO},
                                     {"a worker shares, MiB", "shared_mib", WITH_RATIO},
                                     {0}};

struct figure figure_rounded(double value)
{
    struct figure figure = {"-"};
    int decimals = value == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : value >= 0.1 ? 2 : 3;
    if (isfinite(value))
        snprintf(figure.text, sizeof figure.text, "%.*f", value && value < 0.02 ? 4 : decimals,
                 value);
    return figure;
}

/* A table without rows prints nothing. */
static void finish_table(FILE *out, const char *title, struct table *table)
{
    if (table->cell_count > table->column_count) {
        fprintf(out, "### %s\n\n", title);
        table_print_markdown(out, table);
    }
    table_free(table);
}

static void add_cell(struct table *table, const json_t *results, const json_t *outcome,
                     const json_t *row, const struct column *column)
{
    const char *figure = column->figure;
    const json_t *baseline = item_at(outcome, "peers", 0);
    double value = statistic_of(row, figure, column->form == MOST ? "most" : "median");
    if (column->form == OVER_STRONGEST)
        value /= median_of(outcome_strongest(outcome, figure), figure);
    if (column->form == OVER_LIVE)
        value /= outcome_live_mib(outcome);
    bool misses = json_object_get(results, "bounded") &&
                  value > drop_in_bound(figure, median_of(baseline, figure));
    if (column->form == RANGE)
        table_cell(table,
                   runs_of(row, figure) < 2 ? "-"
                   : value < 10             ? "%.2f-%.2f"
                                            : "%.0f-%.0f",
                   statistic_of(row, figure, "least"), statistic_of(row, figure, "most"));
    else if (column->form == MOST_COUNT)
        table_cell(table, "%.0f", statistic_of(row, figure, "most"));
    else if (column->form == WITH_RATIO && row != baseline && !isnan(value))
        table_cell(table, misses ? "**%s (%.2f)**" : "%s (%.2f)", figure_rounded(value).text,
                   value / median_of(baseline, figure));
    else
        TABLE_CELLS(table, (column->form == PERCENT ? figure_percent : figure_rounded)(value).text);
}

static void add_row(struct table *table, const char *label, const json_t *results,
                    const json_t *outcome, const json_t *row, const struct column *columns)
{
    TABLE_CELLS(table, label, text_of_key(row, "name"));
    size_t runs = runs_of(row, columns->figure);
    table_cell(table, *text_of_key(row, "failure") ? "failed" : runs ? "%zu" : "-", runs);
    for (; columns->heading; columns++)
        add_cell(table, results, outcome, row, columns);
}

static void print_rows(FILE *out, const char *title, const json_t *results,
                       const struct column *columns)
{
    struct table table = table_start("case|peer|runs", 2);
    for (const struct column *column = columns; column->heading; column++)
        table_column(&table, TABLE_RIGHT, column->heading);
    EACH_OF (outcome, results, "cases") {
        const char *label = text_of_key(outcome, "label");
        bool compares = columns == comparisons && outcome_compares(outcome);
        EACH_OF (row, outcome, "peers") {
            if (columns == comparisons ? compares : runs_of(row, columns->figure) > 0) {
                add_row(&table, label, results, outcome, row, columns);
                label = "";
            }
        }
        if (compares) {
            json_t *floor = json_pack("{ss sO}", "name", "*noise floor*", "max_gap_ms",
                                      json_object_get(outcome, "noise_floor_ms"));
            add_row(&table, "", results, outcome, floor, columns);
            json_decref(floor);
        }
    }
    if (columns == jobs)
        table_drop_dashes(&table);
    finish_table(out, title, &table);
}

void markdown_of_cases(FILE *out, const void *results)
{
    print_rows(out, "Every peer", results, comparisons);
    print_rows(out, "rampgc's own pauses", results, pauses);
    print_rows(out, "The cost of recording", results, recordings);
}

void markdown_of_jobs(FILE *out, const void *results)
{
    print_rows(out, "Medians, and their ratios to the first peer's", results, jobs);
    const char *baseline = text_of_key(item_at(results, "arms", 0), "name");
    EACH_OF (arm, results, "arms") {
        const char *name = text_of_key(arm, "name");
        if (name != baseline)
            fprintf(out,
                    "%s: the ratios' geometric mean is %.2f for CPU time and %.2f for wall time.\n",
                    name, mean_ratio(results, name, baseline, "cpu_s", NULL),
                    mean_ratio(results, name, baseline, "wall_s", NULL));
    }
    if (json_object_get(results, "bounded"))
        fputs("Bold misses the libgc replacement's target.\n", out);
}

/* Names the best of the other peers, if it beats rampgc. */
static void add_loss(struct table *table, const json_t *outcome, const char *figure)
{
    const json_t *strongest = outcome_strongest(outcome, figure);
    double ratio = median_of(strongest, figure) / median_of(row_of(outcome, RAMPGC), figure);
    if (ratio < 1)
        table_cell(table, "%s %s", text_of_key(strongest, "name"), figure_rounded(ratio).text);
    else
        TABLE_CELLS(table, "");
}

void markdown_of_summary(FILE *out, const void *results)
{
    fprintf(out, "Measured on %s, with rampgc %sat its default settings.\n\n",
            text_of_key(results, "machine"), *text_of_key(results, "options") ? "**not** " : "");
    struct table failures = table_start("case|peer|what happened", 3);
    struct table targets = table_start("figure|at most|measured|met", 1);
    struct table losses = table_start("case|wall time|CPU time|peak RSS|longest gap", 5);
    EACH_OF (outcome, results, "cases") {
        const char *label = text_of_key(outcome, "label");
        EACH_OF (row, outcome, "peers")
            if (*text_of_key(row, "failure"))
                TABLE_CELLS(&failures, label, text_of_key(row, "name"),
                            text_of_key(row, "failure"));
        if (!runs_of(row_of(outcome, RAMPGC), "cpu_ms") || !outcome_strongest(outcome, "cpu_ms"))
            continue;
        TABLE_CELLS(&losses, label);
        for (const char *const *figure =
                 (const char *[]){"wall_ms", "cpu_ms", "rss_mib", "max_gap_ms", NULL};
             *figure; figure++)
            add_loss(&losses, outcome, *figure);
    }
    EACH_OF (target, results, "targets") {
        double limit = 0, measured = 0;
        json_unpack(target, "{sF sF}", "limit", &limit, "measured", &measured);
        TABLE_CELLS(&targets, text_of_key(target, "what"));
        table_cell(&targets, limit < 100 ? "%.3g" : "%.0f", limit);
        table_cell(&targets, measured < 100 ? "%.3g" : "%.0f", measured);
        TABLE_CELLS(&targets, measured <= limit ? "yes" : "**no**");
    }
    finish_table(out, "Failures", &failures);
    finish_table(out, "Targets", &targets);
    finish_table(out, "Where rampgc loses: the best peer, and its figure over rampgc's", &losses);
}
