#include "tools/rampgc/ab/show.h"

#include "tools/rampgc/boost/shell.h"
#include "tools/rampgc/report/chart.h"
#include "tools/rampgc/report/page.h"
#include "tools/rampgc/report/report.h"

#include <math.h>
#include <stdlib.h>

/* Columns in which no arm has a figure are left out. */
struct columns {
    bool mhz;
    bool late_frames;
    bool energy;
    bool parts[PART_COUNT];
};

static struct columns columns_of(const struct verdict *verdict)
{
    struct columns columns = {0};
    for (const struct arm_figures *arm = verdict->arms; arm < verdict->arms + verdict->arm_count;
         arm++) {
        columns.mhz |= !isnan(arm->summary.mhz);
        columns.late_frames |= !isnan(arm->late_frames);
        columns.energy |= !isnan(arm->joules);
        for (enum part part = 0; part < PART_COUNT; part++)
            columns.parts[part] |= arm->summary.part_ns[part] > 0;
    }
    for (enum part part = PART_WORK; part <= PART_CORE; part++)
        columns.parts[part] |= columns.mhz;
    return columns;
}

static void number_cell(struct table *table, int decimals, double value)
{
    if (isnan(value))
        table_cell(table, "-");
    else
        table_cell(table, "%.*f", decimals, value);
}

static void add_arm_row(struct table *table, const struct arm_figures *arm, struct columns columns)
{
    table_cell(table, "%s", arm->arm->name);
    if (arm->boost.status == RAMP_BOOST_APPLIED || arm->boost.status == RAMP_BOOST_CAPPED)
        table_cell(table, "%s %d", boost_seen_name(arm->boost), arm->boost.granted);
    else
        table_cell(table, "%s", boost_seen_name(arm->boost));
    table_cell(table, "%zu", arm->medians.count);
    table_cell(table, "%zu", arm->summary.count);
    table_cell(table, "%s", figure_ms(sample_median(arm->medians)).text);
    struct interval interval = sample_median_interval(arm->medians);
    if (isnan(interval.low))
        table_cell(table, "-");
    else
        table_cell(table, "%s to %s", figure_ms(interval.low).text, figure_ms(interval.high).text);
    table_cell(table, "%s", figure_ms(arm->summary.p99_ns).text);
    if (columns.mhz)
        table_cell(table, "%s", figure_mhz(arm->summary.mhz).text);
    if (columns.late_frames)
        number_cell(table, 1, arm->late_frames);
    if (columns.energy)
        number_cell(table, 3, arm->joules);
}

static struct table arms_table(const struct results *results)
{
    struct columns columns = columns_of(results->verdict);
    struct table table = {0};
    table_column(&table, TABLE_LEFT, "arm");
    table_column(&table, TABLE_LEFT, "boost");
    static const char *const headings[] = {"runs", "rounds", "median ms", "95% interval", "p99 ms"};
    for (size_t i = 0; i < sizeof headings / sizeof *headings; i++)
        table_column(&table, TABLE_RIGHT, headings[i]);
    if (columns.mhz)
        table_column(&table, TABLE_RIGHT, "MHz");
    if (columns.late_frames)
        table_column(&table, TABLE_RIGHT, "late frames/run");
    if (columns.energy)
        table_column(&table, TABLE_RIGHT,
                     results->experiment->energy_source == ENERGY_RAPL ? "J/run (RAPL)"
                                                                       : "J/run (estimate)");
    for (size_t i = 0; i < results->verdict->arm_count; i++)
        add_arm_row(&table, &results->verdict->arms[i], columns);
    return table;
}

static struct table attribution_table(const struct verdict *verdict)
{
    struct columns columns = columns_of(verdict);
    struct table table = {0};
    table_column(&table, TABLE_LEFT, "mean ms");
    table_column(&table, TABLE_RIGHT, "wall");
    for (enum part part = 0; part < PART_COUNT; part++)
        if (columns.parts[part])
            table_column(&table, TABLE_RIGHT, part_name(part));
    for (const struct arm_figures *arm = verdict->arms; arm < verdict->arms + verdict->arm_count;
         arm++) {
        table_cell(&table, "%s", arm->arm->name);
        table_cell(&table, "%s", figure_ms(arm->summary.mean_ns).text);
        for (enum part part = 0; part < PART_COUNT; part++)
            if (columns.parts[part])
                table_cell(&table, "%s", figure_ms(arm->summary.part_ns[part]).text);
    }
    return table;
}

static struct table cost_table(const struct verdict *verdict)
{
    struct table table = {0};
    table_column(&table, TABLE_LEFT, "whole run");
    table_column(&table, TABLE_RIGHT, "wall ms");
    table_column(&table, TABLE_RIGHT, "CPU ms");
    for (size_t i = 0; i < verdict->arm_count; i++) {
        const struct arm_figures *arm = &verdict->arms[i];
        table_cell(&table, "%s", arm->arm->name);
        table_cell(&table, "%s", figure_ms(arm->cost.wall_ns).text);
        table_cell(&table, "%s", figure_ms(arm->cost.cpu_ns).text);
    }
    return table;
}

/* A row for each clock that any arm had; empty where the clock is unknown. */
static struct table clocks_table(const struct results *results)
{
    const struct verdict *verdict = results->verdict;
    struct cost all = {0};
    for (size_t i = 0; i < verdict->arm_count; i++)
        cost_add(&all, &verdict->arms[i].cost, 1);
    struct table table = {0};
    if (all.clocks.count) {
        table_column(&table, TABLE_LEFT,
                     results->experiment->traced ? "CPU ms at" : "machine's ms at");
        for (size_t i = 0; i < verdict->arm_count; i++)
            table_column(&table, TABLE_RIGHT, verdict->arms[i].arm->name);
    }
    for (size_t row = 0; row < all.clocks.count; row++) {
        long mhz = all.clocks.items[row].mhz;
        table_cell(&table, "%ld MHz", mhz);
        for (size_t i = 0; i < verdict->arm_count; i++)
            table_cell(&table, "%s",
                       figure_ms(clock_times_at(&verdict->arms[i].cost.clocks, mhz)).text);
    }
    cost_free(&all);
    return table;
}

/* For free(). */
static char *what_was_measured(const struct experiment *experiment)
{
    if (experiment->span_name)
        return text_format("%s; %s", experiment->span_name, experiment->clock);
    char *options = choice_as_options(&experiment->choice);
    char *text = text_format("collections in the bursts of %s; %s", options, experiment->clock);
    free(options);
    return text;
}

static struct notes conclusions(const struct results *results)
{
    struct notes sentences = {0};
    verdict_explain(results->experiment, results->verdict, &sentences);
    if (columns_of(results->verdict).energy)
        notes_add(&sentences, results->experiment->energy_source == ENERGY_RAPL
                                  ? "Energy is that of the CPU packages, whatever ran on them."
                                  : "Energy is an estimate from the kernel's energy model, for the "
                                    "command's running time alone.");
    char *line = verdict_line(results->experiment, results->verdict);
    if (line) {
        notes_add(&sentences, "To apply it:");
        notes_take(&sentences, line);
    } else if (results->verdict->has_winner) {
        notes_add(&sentences, "There is nothing to apply: run the command as it is.");
    }
    return sentences;
}

void results_to_text(FILE *out, const void *context)
{
    const struct results *results = context;
    char *measured = what_was_measured(results->experiment);
    text_to_terminal(out, measured);
    fputc('\n', out);
    free(measured);
    print_table_block(out, arms_table(results));
    if (results->experiment->traced)
        print_table_block(out, attribution_table(results->verdict));
    print_table_block(out, cost_table(results->verdict));
    struct table clocks = clocks_table(results);
    if (clocks.cell_count)
        print_table_block(out, clocks);
    struct notes sentences = conclusions(results);
    fputc('\n', out);
    notes_print(out, "", &sentences);
    notes_free(&sentences);
}

static void add_table(FILE *out, struct table table)
{
    page_table(out, &table);
    table_free(&table);
}

static struct table options_table(const struct experiment *experiment)
{
    struct table table = {0};
    table_column(&table, TABLE_LEFT, "arm");
    table_column(&table, TABLE_LEFT, "options");
    if (*experiment->base_options) {
        table_cell(&table, "(all)");
        table_cell(&table, "%s", experiment->base_options);
    }
    for (size_t i = 0; i < experiment->arm_count; i++) {
        table_cell(&table, "%s", experiment->arms[i].name);
        table_cell(&table, "%s", experiment->arms[i].options);
    }
    return table;
}

static void add_charts(FILE *out, const struct results *results)
{
    size_t count = results->verdict->arm_count;
    struct series series[AB_MAX_ARMS];
    for (size_t i = 0; i < count; i++) {
        const struct arm_figures *arm = &results->verdict->arms[i];
        series[i] = (struct series){arm->arm->name, arm->rounds, arm->summary.count};
    }
    page_section(out, "Distributions", "Each dot is a round. Warm-up rounds are left out.");
    chart_distributions(out, series, count);
    if (results->experiment->traced) {
        page_section(out, "Where the time went", "Means per round.");
        chart_attribution(out, series, count);
        add_table(out, attribution_table(results->verdict));
    }
    if (series_have_clock(series, count)) {
        page_section(out, "Wall time against clock", "Rounds of equal work lie on one curve.");
        chart_wall_against_mhz(out, series, count);
    }
}

static void add_costs(FILE *out, const struct results *results)
{
    page_section(out, "What a run costs",
                 "Means over whole runs of the command, warm-ups included.");
    add_table(out, cost_table(results->verdict));
    struct table clocks = clocks_table(results);
    if (!clocks.cell_count)
        return;
    page_section(
        out, "Time at each clock",
        results->experiment->traced
            ? "The command's running time in a run, over all its threads."
            : "The time in a run for which the machine's clocks were set so, idle or not.");
    add_table(out, clocks);
}

void results_to_html(FILE *out, const void *context)
{
    const struct results *results = context;
    char *title = shell_join(results->experiment->command);
    char *measured = what_was_measured(results->experiment);
    struct notes sentences = conclusions(results);
    page_begin(out, "ab", title, measured);
    page_verdict(out, &sentences);
    page_warnings(out, &results->experiment->warnings);
    page_section(
        out, "Arms",
        "The median is that of the runs' medians. Its interval comes from resampling whole runs.");
    add_table(out, arms_table(results));
    add_costs(out, results);
    add_charts(out, results);
    page_section(out, "Options", NULL);
    add_table(out, options_table(results->experiment));
    page_end(out);
    notes_free(&sentences);
    free(measured);
    free(title);
}
