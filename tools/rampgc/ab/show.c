#include "tools/rampgc/ab/show.h"

#include "tools/rampgc/boost/shell.h"
#include "tools/rampgc/report/chart.h"
#include "tools/rampgc/report/page.h"
#include "tools/rampgc/report/report.h"

#include <math.h>
#include <stdlib.h>

static struct table arms_table(const struct experiment *experiment)
{
    struct table table =
        table_start("arm|boost|runs|rounds|median ms|95% interval|p99 ms|MHz|late frames/run", 2);
    table_column(&table, TABLE_RIGHT,
                 experiment->energy.source == ENERGY_RAPL ? "J/run (RAPL)" : "J/run (estimate)");
    EACH_ARM (arm, experiment) {
        struct summary summary = summarize(arm->rounds, arm->round_count);
        struct interval interval = sample_median_interval(arm->medians);
        bool granted =
            arm->seen.status == RAMP_BOOST_APPLIED || arm->seen.status == RAMP_BOOST_CAPPED;
        table_cell(&table, "%s", arm->name);
        table_cell(&table, granted ? "%s %d" : "%s", boost_seen_name(arm->seen), arm->seen.granted);
        table_cell(&table, "%zu", arm->run_count);
        table_cell(&table, "%zu", arm->round_count);
        table_cell(&table, "%s", figure_ms(sample_median(arm->medians)).text);
        table_cell(&table, isnan(interval.low) ? "-" : "%s to %s", figure_ms(interval.low).text,
                   figure_ms(interval.high).text);
        TABLE_CELLS(&table, figure_ms(summary.p99_ns).text, figure_mhz(summary.mhz).text);
        table_cell(&table, isnan(arm->cost.late_frames) ? "-" : "%.1f", arm->cost.late_frames);
        table_cell(&table, isnan(arm->cost.joules) ? "-" : "%.3f", arm->cost.joules);
    }
    table_drop_dashes(&table);
    return table;
}

static struct table attribution_table(const struct experiment *experiment)
{
    struct table table = table_start("mean ms|wall", 1);
    for (enum part part = 0; part < PART_COUNT; part++)
        table_column(&table, TABLE_RIGHT, part_name(part));
    EACH_ARM (arm, experiment) {
        struct summary summary = summarize(arm->rounds, arm->round_count);
        TABLE_CELLS(&table, arm->name, figure_ms(summary.mean_ns).text);
        for (enum part part = 0; part < PART_COUNT; part++) {
            bool applies = summary.part_ns[part] > 0 || (part <= PART_CORE && !isnan(summary.mhz));
            TABLE_CELLS(&table, figure_ms(applies ? summary.part_ns[part] : NAN).text);
        }
    }
    table_drop_dashes(&table);
    return table;
}

static struct table cost_table(const struct experiment *experiment)
{
    struct table table = table_start("whole run|wall ms|CPU ms", 1);
    EACH_ARM (arm, experiment)
        TABLE_CELLS(&table, arm->name, figure_ms(arm->cost.wall_ns).text,
                    figure_ms(arm->cost.cpu_ns).text);
    return table;
}

/* A row for each clock that any arm had. */
static struct table clocks_table(const struct experiment *experiment)
{
    struct table table = table_start(experiment->traced ? "CPU ms at" : "machine's ms at", 1);
    struct cost all = {0};
    EACH_ARM (arm, experiment) {
        table_column(&table, TABLE_RIGHT, arm->name);
        cost_add_to_mean(&all, 0, &arm->cost);
    }
    for (size_t row = 0; row < all.clock_count; row++) {
        table_cell(&table, "%ld MHz", all.clocks[row].mhz);
        EACH_ARM (arm, experiment) {
            double ns = 0;
            for (size_t i = 0; i < arm->cost.clock_count; i++)
                ns += arm->cost.clocks[i].mhz == all.clocks[row].mhz ? arm->cost.clocks[i].ns : 0;
            TABLE_CELLS(&table, figure_ms(ns).text);
        }
    }
    free(all.clocks);
    return table;
}

static bool has_clocks(const struct experiment *experiment)
{
    EACH_ARM (arm, experiment)
        if (arm->cost.clock_count)
            return true;
    return false;
}

static struct table options_table(const struct experiment *experiment)
{
    struct table table = table_start("arm|options", 2);
    if (*experiment->base_options)
        TABLE_CELLS(&table, "(all)", experiment->base_options);
    EACH_ARM (arm, experiment)
        TABLE_CELLS(&table, arm->name, arm->options);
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

static struct notes conclusions(const struct experiment *experiment)
{
    struct notes sentences = verdict_explain(experiment);
    EACH_ARM (arm, experiment)
        if (!isnan(arm->cost.joules))
            notes_add(&sentences,
                      experiment->energy.source == ENERGY_RAPL
                          ? "Energy is that of the CPU packages, whatever ran on them."
                          : "Energy is an estimate from the kernel's energy model, for the "
                            "command's running time alone.");
    char *line = verdict_line(experiment);
    if (verdict_winner(experiment))
        notes_add(&sentences,
                  line ? "To apply it:" : "There is nothing to apply: run the command as it is.");
    if (line)
        notes_take(&sentences, line);
    return sentences;
}

void results_to_text(FILE *out, const void *context)
{
    const struct experiment *experiment = context;
    char *measured = what_was_measured(experiment);
    text_print_line(out, "%s", measured);
    free(measured);
    print_table_block(out, arms_table(experiment));
    if (experiment->traced)
        print_table_block(out, attribution_table(experiment));
    print_table_block(out, cost_table(experiment));
    if (has_clocks(experiment))
        print_table_block(out, clocks_table(experiment));
    print_notes_block(out, conclusions(experiment));
}

static void add_table(FILE *out, struct table table)
{
    page_table(out, &table);
    table_free(&table);
}

static void add_charts(FILE *out, const struct experiment *experiment)
{
    struct series series[MOST_ARMS];
    size_t count = 0;
    EACH_ARM (arm, experiment)
        series[count++] = (struct series){arm->name, arm->rounds, arm->round_count};
    page_section(out, "Distributions", "Each dot is a round. Warm-up rounds are left out.");
    chart_distributions(out, series, count);
    if (experiment->traced) {
        page_section(out, "Where the time went", "Means per round.");
        chart_attribution(out, series, count);
        add_table(out, attribution_table(experiment));
    }
    if (series_have_clock(series, count)) {
        page_section(out, "Wall time against clock", "Rounds of equal work lie on one curve.");
        chart_wall_against_mhz(out, series, count);
    }
}

void results_to_html(FILE *out, const void *context)
{
    const struct experiment *experiment = context;
    char *title = shell_join(experiment->command);
    char *measured = what_was_measured(experiment);
    struct notes sentences = conclusions(experiment);
    page_begin(out, "ab", title, measured);
    page_verdict(out, &sentences);
    page_warnings(out, &experiment->warnings);
    page_section(
        out, "Arms",
        "The median is that of the runs' medians. Its interval comes from resampling whole runs.");
    add_table(out, arms_table(experiment));
    page_section(out, "What a run costs",
                 "Means over whole runs of the command, warm-ups included.");
    add_table(out, cost_table(experiment));
    if (has_clocks(experiment)) {
        page_section(
            out, "Time at each clock",
            experiment->traced
                ? "The command's running time in a run, over all its threads."
                : "The time in a run for which the machine's clocks were set so, idle or not.");
        add_table(out, clocks_table(experiment));
    }
    add_charts(out, experiment);
    page_section(out, "Options", NULL);
    add_table(out, options_table(experiment));
    page_end(out);
    notes_free(&sentences);
    free(measured);
    free(title);
}
