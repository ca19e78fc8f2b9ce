#include "tools/bench/report.h"

#include "tools/bench/targets.h"
#include "tools/rampgc/common/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void add_figure(struct table *table, double value)
{
    table_cell(table, "%s", figure_rounded(value).text);
}

static void fill_row(struct table *table)
{
    while (table->cell_count % table->column_count)
        table_cell(table, "%s", "");
}

static void add_comparison(struct table *table, const struct outcome *outcome,
                           const struct row *row)
{
    const struct series *of = row->of;
    table_cell(table, "%d", of[WALL_MS].count);
    add_figure(table, series_median(&of[WALL_MS]));
    if (of[WALL_MS].count > 1)
        table_cell(table, "%.0f-%.0f", series_least(&of[WALL_MS]), series_most(&of[WALL_MS]));
    else
        table_cell(table, "-");
    const struct row *fastest = outcome_strongest(outcome, WALL_MS);
    add_figure(table, series_median(&of[WALL_MS]) /
                          (fastest ? series_median(&fastest->of[WALL_MS]) : NAN));
    add_figure(table, series_median(&of[CPU_MS]));
    add_figure(table, series_median(&of[RSS_MIB]));
    add_figure(table, series_median(&of[RSS_MIB]) / case_live_mib(&outcome->bench_case));
    add_figure(table, series_median(&of[P999_GAP_MS]));
    add_figure(table, series_median(&of[MAX_GAP_MS]));
    add_figure(table, series_most(&of[MAX_GAP_MS]));
    table_cell(table, "%s", figure_percent(series_median(&of[MMU_16MS])).text);
}

static void print_comparisons(FILE *out, const char *title, const struct outcome *outcomes,
                              size_t count)
{
    struct table table = table_start("case|peer|runs|wall ms|range|/ fastest peer|CPU ms|RSS MiB|"
                                     "/ live|p99.9 gap ms|longest: median|worst|MMU",
                                     2);
    for (const struct outcome *outcome = outcomes; outcome < outcomes + count; outcome++) {
        if (!outcome_compares(outcome))
            continue;
        for (size_t i = 0; i < outcome->row_count; i++) {
            const struct row *row = &outcome->rows[i];
            table_cell(&table, "%s", i ? "" : outcome->bench_case.label);
            table_cell(&table, "%s", row->peer->name);
            if (*row->failure)
                table_cell(&table, "failed");
            else
                add_comparison(&table, outcome, row);
            fill_row(&table);
        }
        for (size_t column = 0; column + 3 < table.column_count; column++)
            table_cell(&table, "%s", column == 1 ? "*noise floor*" : "");
        add_figure(&table, series_median(&outcome->noise_floor_ms));
        add_figure(&table, series_most(&outcome->noise_floor_ms));
        fill_row(&table);
    }
    table_finish(out, title, &table);
}

static void print_pauses(FILE *out, const char *title, const struct outcome *outcomes, size_t count)
{
    struct table table = table_start("case|peer|runs|median minor ms|p99 ms|longest: median|worst|"
                                     "by CPU clock: median|worst|stop-the-world full",
                                     2);
    for (const struct outcome *outcome = outcomes; outcome < outcomes + count; outcome++) {
        for (size_t i = 0, shown = 0; i < outcome->row_count; i++) {
            const struct series *of = outcome->rows[i].of;
            if (!of[MAX_PAUSE_MS].count)
                continue;
            table_cell(&table, "%s", shown++ ? "" : outcome->bench_case.label);
            table_cell(&table, "%s", outcome->rows[i].peer->name);
            table_cell(&table, "%d", of[MAX_PAUSE_MS].count);
            add_figure(&table, series_median(&of[MINOR_PAUSE_MS]));
            add_figure(&table, series_median(&of[P99_PAUSE_MS]));
            add_figure(&table, series_median(&of[MAX_PAUSE_MS]));
            add_figure(&table, series_most(&of[MAX_PAUSE_MS]));
            add_figure(&table, series_median(&of[MAX_PAUSE_CPU_MS]));
            add_figure(&table, series_most(&of[MAX_PAUSE_CPU_MS]));
            table_cell(&table, "%.0f", series_most(&of[STW_FULL]));
        }
    }
    table_finish(out, title, &table);
}

static void print_recordings(FILE *out, const char *title, const struct outcome *outcomes,
                             size_t count)
{
    static const enum measure shown[] = {RECORD_EVENTS, RECORD_COST_MS, WALL_MS, RECORD_PERCENT};
    struct table table = table_start("case|events|cost ms|wall ms|%", 1);
    for (const struct outcome *outcome = outcomes; outcome < outcomes + count; outcome++) {
        if (!outcome_series(outcome, RAMPGC, RECORD_EVENTS)->count)
            continue;
        table_cell(&table, "%s", outcome->bench_case.label);
        for (size_t i = 0; i < sizeof shown / sizeof *shown; i++)
            add_figure(&table, series_median(outcome_series(outcome, RAMPGC, shown[i])));
    }
    table_finish(out, title, &table);
}

static void add_three_digits(struct table *table, double value)
{
    table_cell(table, value < 100 ? "%.3g" : "%.0f", value);
}

static void print_targets(FILE *out, const struct results *results)
{
    struct table table = table_start("figure|at most|measured|met", 1);
    struct verdicts verdicts = targets_judge(results);
    for (size_t i = 0; i < verdicts.count; i++) {
        const struct verdict *verdict = &verdicts.items[i];
        table_cell(&table, "%s", verdict->what);
        add_three_digits(&table, verdict->limit);
        add_three_digits(&table, verdict->measured);
        table_cell(&table, "%s", verdict->measured <= verdict->limit ? "yes" : "**no**");
    }
    free(verdicts.items);
    table_finish(out, "Targets", &table);
}

/* Names the best of the other peers, if it beats rampgc. */
static void add_loss(struct table *table, const struct outcome *outcome, enum measure measure)
{
    double ours = series_median(outcome_series(outcome, RAMPGC, measure));
    const struct row *strongest = outcome_strongest(outcome, measure);
    double theirs = strongest ? series_median(&strongest->of[measure]) : NAN;
    if (strongest && theirs < ours)
        table_cell(table, "%s %s", strongest->peer->name, figure_rounded(theirs / ours).text);
    else
        table_cell(table, "%s", "");
}

static void print_losses(FILE *out, const struct results *results)
{
    struct table table = table_start("case|wall time|CPU time|peak RSS|longest gap", 5);
    for (size_t i = 0; i < results->outcome_count; i++) {
        const struct outcome *outcome = &results->outcomes[i];
        if (!outcome_series(outcome, RAMPGC, CPU_MS)->count || outcome->row_count < 2)
            continue;
        table_cell(&table, "%s", outcome->bench_case.label);
        for (enum measure measure = WALL_MS; measure <= MAX_GAP_MS; measure++)
            add_loss(&table, outcome, measure);
    }
    table_finish(out, "Where rampgc loses: the best peer, and its figure over rampgc's", &table);
}

static void print_failures(FILE *out, const struct results *results)
{
    struct table table = table_start("case|peer|what happened", 3);
    for (size_t i = 0; i < results->outcome_count; i++) {
        const struct outcome *outcome = &results->outcomes[i];
        for (size_t row = 0; row < outcome->row_count; row++) {
            if (!*outcome->rows[row].failure)
                continue;
            table_cell(&table, "%s", outcome->bench_case.label);
            table_cell(&table, "%s", outcome->rows[row].peer->name);
            table_cell(&table, "%s", outcome->rows[row].failure);
        }
    }
    table_finish(out, "Failures", &table);
}

void markdown_print_case(FILE *out, const struct outcome *outcome)
{
    print_comparisons(out, NULL, outcome, 1);
    print_pauses(out, NULL, outcome, 1);
    print_recordings(out, NULL, outcome, 1);
}

void markdown_print_summary(FILE *out, const struct results *results)
{
    fprintf(out, "Measured on %s, with rampgc %s.\n\n", results->machine,
            *results->plan->options ? "**not** at its default settings"
                                    : "at its default settings");
    print_failures(out, results);
    print_targets(out, results);
    print_losses(out, results);
}

void markdown_write(FILE *out, const struct results *results)
{
    markdown_print_summary(out, results);
    print_comparisons(out, "Every peer", results->outcomes, results->outcome_count);
    print_pauses(out, "rampgc's own pauses", results->outcomes, results->outcome_count);
    print_recordings(out, "The cost of recording", results->outcomes, results->outcome_count);
}
