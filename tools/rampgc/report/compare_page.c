/* The page of `compare`. */
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/compare.h"
#include "tools/rampgc/report/page.h"
#include "tools/rampgc/report/sections.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define MOST_BARS 30
/* A phase below this share of its span would draw no bar to see. */
#define SMALLEST_PHASE 0.02

static struct figure or_unknown(struct figure figure, bool known)
{
    return known ? figure : (struct figure){"unknown"};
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
