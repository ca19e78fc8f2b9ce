/* The pages of `report` and `compare`. */
#include "tools/report/chart.h"
#include "tools/report/chart_clock.h"
#include "tools/report/compare.h"
#include "tools/report/diagnosis.h"
#include "tools/report/memory.h"
#include "tools/report/page.h"
#include "tools/report/verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define MOST_BARS 30
#define MOST_ROWS 300
#define MOST_FEATURED 4
/* A phase below this share of its span would draw no bar to see. */
#define SMALLEST_PHASE 0.02

static const char distribution_caption[] =
    "A mark for each, with the middle half shaded and the median as a line.";
static const char scatter_caption[] =
    "Marks along one dashed curve did the same work at different clocks. Marks above it did more, "
    "or waited.";

static struct series series_of(const char *label, const struct kind *kind)
{
    return (struct series){label, kind->samples, kind->sample_count};
}

static void free_series(struct series *series, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free((char *)series[i].label);
    free(series);
}

/* These write what they are given, and free it. */

static void add_section(FILE *out, char *heading, char *caption)
{
    page_section(out, heading, caption);
    free(heading);
    free(caption);
}

static void add_table(FILE *out, struct table table, size_t all_rows)
{
    page_table(out, &table);
    table_free(&table);
    if (all_rows > MOST_ROWS)
        fprintf(out, "<p class=\"soft\">The first %d of %zu rows; --json has all.</p>\n", MOST_ROWS,
                all_rows);
}

static void add_notes(FILE *out, void (*write)(FILE *, const struct notes *), struct notes notes)
{
    write(out, &notes);
    notes_free(&notes);
}

static void add_spans_over_time(FILE *out, const char *prefix, const struct side *side,
                                size_t series, int64_t width_ns)
{
    bool have_clock = !isnan(side->summary.mhz);
    add_section(out,
                text_format("%s%s span %s", prefix, side->kind->name,
                            have_clock ? "against its CPU's clock" : "over time"),
                text_format("%sA panel for each span, longest first, on a scale of %s.%s",
                            have_clock ? "The clock through the trace, with spans marked. " : "",
                            figure_time((double)width_ns).text,
                            have_clock ? " Its line is the clock, between 0 and the CPU's maximum, "
                                         "so the area above is time lost."
                                       : ""));
    chart_lanes(out, side->analysis, side->kind, series);
    chart_panels(out, side->analysis, side->kind, width_ns);
}

static void add_spread(FILE *out, const char *suffix, const struct series *series, size_t count)
{
    if (series_have_clock(series, count)) {
        add_section(out, text_format("Wall time against clock%s", suffix),
                    text_format("%s", scatter_caption));
        chart_wall_against_mhz(out, series, count);
    }
    add_section(out, text_format("Spread of wall times%s", suffix),
                text_format("%s", distribution_caption));
    chart_distributions(out, series, count);
}

static struct figure or_unknown(struct figure figure, bool known)
{
    return known ? figure : (struct figure){"unknown"};
}

static void add_report_tiles(FILE *out, const struct side *side)
{
    const struct summary *summary = &side->summary;
    double duty = side->analysis->carriers[side->kind->carrier].duty;
    bool have_clock = !isnan(summary->mhz);
    struct tile tiles[] = {
        {"p50", figure_time(summary->p50_ns)},
        {"p99", figure_time(summary->p99_ns)},
        {"mean work", or_unknown(figure_time(summary->part_ns[PART_WORK]), have_clock)},
        {clock_is_emulated(side->analysis->timeline) ? "MHz, emulated" : "MHz",
         or_unknown(figure_mhz(summary->mhz), have_clock)},
        {"thread's duty cycle", or_unknown(figure_percent(duty), !isnan(duty))},
    };
    if (!have_clock && summary->part_ns[PART_UNKNOWN_CLOCK] > 0)
        tiles[2] = (struct tile){"mean running", figure_time(summary->part_ns[PART_UNKNOWN_CLOCK])};
    page_tiles(out, tiles, sizeof tiles / sizeof *tiles);
}

static void add_shares(FILE *out, const struct analysis *analysis)
{
    struct series *series = NULL;
    size_t count = 0;
    for (size_t i = 0; i < analysis->kind_count && i < MOST_BARS; i++) {
        const struct kind *kind = &analysis->kinds[i];
        APPEND(series, count) = series_of(indented(kind->name, kind->depth), kind);
    }
    page_section(out, "Where the time went",
                 analysis->kind_count > MOST_BARS
                     ? "Shares of the mean wall time, for the first rows of the table below."
                     : "Shares of the mean wall time. A phase is part of the span above it.");
    chart_shares(out, series, count);
    free_series(series, count);
}

/* The main kind, then the other outermost ones. */
static void add_featured_kinds(FILE *out, const struct analysis *analysis, const struct kind *main)
{
    const struct kind *kinds[MOST_FEATURED] = {main};
    size_t count = 1;
    for (size_t i = 0; i < analysis->kind_count && count < MOST_FEATURED; i++) {
        const struct kind *kind = &analysis->kinds[i];
        if (kind != main && !kind->depth && kind->sample_count)
            kinds[count++] = kind;
    }
    struct series series[MOST_FEATURED];
    for (size_t i = 0; i < count; i++) {
        struct side side = side_of(analysis, kinds[i]);
        add_spans_over_time(out, "Each ", &side, i, kinds[i]->longest_span_ns);
        series[i] = series_of(kinds[i]->name, kinds[i]);
    }
    add_spread(out, "", series, count);
}

void report_page(FILE *out, const void *context)
{
    const struct report *report = context;
    const struct analysis *analysis = report->analysis;
    const struct process *process = main_process(analysis);
    const struct kind *main = process ? main_kind(analysis, process) : NULL;
    char *trace = describe_trace(analysis->timeline);
    page_begin(out, "report", basename(report->path), trace);
    free(trace);
    if (main) {
        struct diagnosis diagnosis = diagnose_process(analysis, process);
        page_verdict(out, &(struct notes){&diagnosis.verdict, 1});
        diagnosis_free(&diagnosis);
        struct side side = side_of(analysis, main);
        add_report_tiles(out, &side);
    }
    page_warnings(out, &analysis->warnings);
    if (main) {
        add_shares(out, analysis);
        add_featured_kinds(out, analysis, main);
    }
    if (analysis->span_count) {
        struct notes remarks = {0};
        add_remarks(&remarks, "", analysis, EVERY_PROCESS);
        page_section(out, "Spans and phases", "The columns after the mean are its parts.");
        add_table(out, kinds_table(analysis, EVERY_PROCESS, MOST_ROWS), analysis->kind_count);
        add_notes(out, page_paragraphs, remarks);
        page_section(out, "Threads", "The duty cycle is the share of the trace for which one ran.");
        add_table(out, carriers_table(analysis, MOST_ROWS), analysis->carrier_count);
    }
    page_end(out);
}

static void add_compare_tiles(FILE *out, const struct difference *difference)
{
    bool have_clock = !isnan(difference->a.summary.mhz) && !isnan(difference->b.summary.mhz);
    const double *ns = difference->ns;
    struct tile tiles[] = {
        {"wall, A less B", figure_time(ns[DELTA_WALL])},
        {"work", or_unknown(figure_time(ns[DELTA_WORK]), have_clock)},
        {"clock", or_unknown(figure_time(ns[DELTA_CLOCK]), have_clock)},
        {"core", or_unknown(figure_time(ns[DELTA_CORE]), have_clock)},
        {"runnable", figure_time(ns[DELTA_RUNNABLE])},
        {"sleeping", figure_time(ns[DELTA_SLEEPING])},
    };
    if (difference->a.analysis->timeline->switch_count &&
        difference->b.analysis->timeline->switch_count)
        page_tiles(out, tiles, sizeof tiles / sizeof *tiles);
}

static double longer_mean_ns(const struct difference *difference)
{
    return fmax(difference->a.summary.mean_ns, difference->b.summary.mean_ns);
}

/* A pair of bars for a span, and for each of its phases. */
static void add_paired_bars(FILE *out, const struct comparison *comparison,
                            const struct difference *first)
{
    struct series *series = NULL;
    size_t count = 0;
    const struct difference *pair = first;
    do {
        if (longer_mean_ns(pair) < SMALLEST_PHASE * longer_mean_ns(first))
            continue;
        APPEND(series, count) = series_of(text_format("A: %s", pair->a.kind->name), pair->a.kind);
        APPEND(series, count) = series_of(text_format("B: %s", pair->a.kind->name), pair->b.kind);
    } while (++pair < comparison->differences + comparison->count && pair->depth > first->depth &&
             count < MOST_BARS);
    add_section(
        out, text_format("Where the time of %s went", first->a.kind->name),
        text_format(
            "Mean wall time, with the larger phases. Both are judged against the same maxima."));
    chart_attribution(out, series, count);
    free_series(series, count);
}

/* Without its folder, unless that is all that tells it from the other. */
static const char *trace_name(const struct comparison *comparison, int side)
{
    const char *path = comparison->traces[side].path;
    return strcmp(basename(path), basename(comparison->traces[!side].path)) ? basename(path) : path;
}

static void add_headline_detail(FILE *out, const struct comparison *comparison,
                                const struct difference *difference)
{
    const struct side *a = &difference->a;
    const struct side *b = &difference->b;
    int64_t width_ns = MAX(a->kind->longest_span_ns, b->kind->longest_span_ns);
    add_spans_over_time(out, "A: each ", a, 0, width_ns);
    add_spans_over_time(out, "B: each ", b, 1, width_ns);

    struct series *series = new_array(2, sizeof *series);
    series[0] = series_of(text_format("A: %s", trace_name(comparison, 0)), a->kind);
    series[1] = series_of(text_format("B: %s", trace_name(comparison, 1)), b->kind);
    char *suffix = text_format(": %s", a->kind->name);
    add_spread(out, suffix, series, 2);
    free(suffix);
    free_series(series, 2);
}

static void begin_compare_page(FILE *out, const struct comparison *comparison)
{
    char *title =
        text_format("%s (A) against %s (B)", trace_name(comparison, 0), trace_name(comparison, 1));
    char *of_a = describe_trace(comparison->traces[0].analysis->timeline);
    char *of_b = describe_trace(comparison->traces[1].analysis->timeline);
    char *subtitle = text_format("A: %s. B: %s.", of_a, of_b);
    page_begin(out, "compare", title, subtitle);
    free(subtitle);
    free(of_b);
    free(of_a);
    free(title);
}

void compare_page(FILE *out, const void *context)
{
    const struct comparison *comparison = context;
    const struct difference *headlines[MOST_HEADLINES];
    size_t count = choose_headlines(comparison, headlines);
    begin_compare_page(out, comparison);
    add_notes(out, page_verdict, compare_verdicts(comparison));
    if (count)
        add_compare_tiles(out, headlines[0]);
    page_warnings(out, &comparison->warnings);
    for (size_t i = 0; i < count; i++) {
        add_paired_bars(out, comparison, headlines[i]);
        add_headline_detail(out, comparison, headlines[i]);
    }
    page_section(out, "Spans and phases", "The differences are between means, in milliseconds.");
    add_table(out, sides_table(comparison, MOST_ROWS), comparison->count);
    add_table(out, deltas_table(comparison, MOST_ROWS), comparison->count);
    add_notes(out, page_paragraphs, compare_remarks(comparison));
    page_end(out);
}
