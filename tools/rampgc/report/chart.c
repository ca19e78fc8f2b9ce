#include "tools/rampgc/report/chart.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/stats.h"
#include "tools/rampgc/report/plot.h"

#include <math.h>
#include <stdlib.h>

/* Beyond this a series is thinned, which keeps a page small. Its figures still use every sample. */
#define MOST_MARKS 500
/* Beyond this ratio between the longest time and the least median, an axis is logarithmic. */
#define WIDEST_LINEAR_RANGE 40

static void draw_bar(struct plot *plot, const char *label, const struct summary *summary)
{
    char *mhz = isnan(summary->mhz) ? NULL : text_format("%s MHz", figure_mhz(summary->mhz).text);
    plot_begin_row(plot, &(struct row){label, .figure = figure_time(summary->mean_ns).text,
                                       .second_figure = mhz, .height = 30});
    double at_ns = 0;
    for (enum part part = 0; part < PART_COUNT; part++) {
        double ns = summary->part_ns[part];
        if (!(ns > 0))
            continue;
        struct figure time = figure_time(ns);
        char *named = text_format("%s %s", part == PART_UNKNOWN_CLOCK ? "running" : part_name(part),
                                  time.text);
        svg_begin_group(plot->out, "%s: %s, %s", part_name(part), time.text,
                        figure_percent(ns / summary->mean_ns).text);
        plot_box(plot, &(struct box){at_ns, at_ns + ns, .top = 4, .height = 22, ink_of(part),
                                     .labels = {named, time.text}});
        svg_end_group(plot->out);
        free(named);
        at_ns += ns;
    }
    plot_end_row(plot);
    free(mhz);
}

void chart_attribution(FILE *out, const struct series *series, size_t count)
{
    struct summary *summaries = new_array(count, sizeof *summaries);
    double longest = 0;
    for (size_t i = 0; i < count; i++) {
        summaries[i] = summarize(series[i].samples, series[i].count);
        longest = fmax(longest, summaries[i].mean_ns);
    }
    if (longest > 0) {
        struct plot plot = plot_begin(out, "Mean wall time, part by part", PLOT_WITH_FIGURES,
                                      plot_scale(0, longest));
        for (size_t i = 0; i < count; i++)
            draw_bar(&plot, series[i].label, &summaries[i]);
        plot_end(&plot, tick_time);
        ink_legend(out, plot.inks);
    }
    free(summaries);
}

/* For the wall times of all the series. `high` is 0 when there are none. */
static struct scale wall_scale(const struct series *series, size_t count, int ticks, double from,
                               double to)
{
    double shortest = INFINITY;
    double least_median = INFINITY;
    double longest = 0;
    for (size_t i = 0; i < count; i++) {
        struct summary summary = summarize(series[i].samples, series[i].count);
        least_median = fmin(least_median, summary.p50_ns);
        longest = fmax(longest, summary.max_ns);
        for (size_t n = 0; n < series[i].count; n++)
            shortest = fmin(shortest, (double)attribution_wall(&series[i].samples[n]));
    }
    if (longest == 0)
        return (struct scale){0};
    if (longest > WIDEST_LINEAR_RANGE * least_median)
        return scale_logarithmic(shortest, longest, from, to);
    return scale_linear(longest * 1.02, ticks, from, to);
}

size_t chart_stride(size_t count)
{
    return count / (MOST_MARKS + 1) + 1;
}

static void draw_distribution(struct plot *plot, const struct series *series, size_t index)
{
    const double middle = 24;
    const struct scale *x = &plot->x;
    size_t count = series->count;
    double *walls = new_array(count, sizeof *walls);
    for (size_t i = 0; i < count; i++)
        walls[i] = (double)attribution_wall(&series->samples[i]);
    stats_sort(walls, count);
    double median = stats_quantile(walls, count, 0.5);
    char *of_count = text_format("median of %zu", count);
    plot_begin_row(plot, &(struct row){series->label, of_count, figure_time(median).text,
                                       .height = 2 * middle});
    if (count) {
        double left = scale_place(x, stats_quantile(walls, count, 0.25));
        double right = scale_place(x, stats_quantile(walls, count, 0.75));
        svg_begin_group(plot->out, "from %s to %s", figure_time(walls[0]).text,
                        figure_time(walls[count - 1]).text);
        fprintf(
            plot->out,
            "<rect class=\"box series%d\" x=\"%.2f%%\" y=\"6\" width=\"%.2f%%\" height=\"36\"/>",
            svg_series_colour(index), left, right - left);
        struct rng jitter = {index};
        /* From the top, so that the longest is always drawn. */
        for (size_t i = 0; i < count; i += chart_stride(count))
            svg_mark(plot->out, index, scale_place(x, walls[count - 1 - i]),
                     middle + 26 * (rng_unit(&jitter) - 0.5));
        plot_rule(plot, "trace", median, middle - 20, middle + 20);
        svg_end_group(plot->out);
    }
    plot_end_row(plot);
    free(of_count);
    free(walls);
}

static void say_how_drawn(FILE *out, const struct scale *time, bool thinned)
{
    if (time->step == 0 || thinned)
        fprintf(out, "<p class=\"soft\">%s%s</p>\n",
                time->step > 0 ? "" : "The time axis is logarithmic. ",
                thinned ? "Long series are thinned evenly; the figures use every sample." : "");
}

void chart_distributions(FILE *out, const struct series *series, size_t count)
{
    struct scale x = wall_scale(series, count, 8, 0, 100);
    if (x.high == 0)
        return;
    bool thinned = false;
    struct plot plot = plot_begin(out, "Distribution of wall times", PLOT_WITH_FIGURES, x);
    for (size_t i = 0; i < count; i++) {
        draw_distribution(&plot, &series[i], i);
        thinned |= chart_stride(series[i].count) > 1;
    }
    plot_end(&plot, tick_time);
    say_how_drawn(out, &x, thinned);
}

static double highest_mhz(const struct series *series, size_t count)
{
    double highest = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t n = 0; n < series[i].count; n++)
            highest = fmax(highest, attribution_mhz(&series[i].samples[n]));
    return highest;
}

bool series_have_clock(const struct series *series, size_t count)
{
    return highest_mhz(series, count) > 0;
}

/* The time that the series' median number of cycles would take at each clock. */
static void draw_equal_work(FILE *out, const struct series *series, size_t index,
                            const struct scale *x, const struct scale *y)
{
    const int points = 80;
    double *cycles = new_array(series->count, sizeof *cycles);
    size_t count = 0;
    for (const struct attribution *time = series->samples; time < series->samples + series->count;
         time++)
        if (attribution_known_clock(time))
            cycles[count++] = attribution_mhz(time) * (double)attribution_running(time);
    stats_sort(cycles, count);
    double mhz_ns = stats_quantile(cycles, count, 0.5);
    free(cycles);
    if (!count || mhz_ns / y->high >= x->high)
        return;
    double first = mhz_ns / y->high;
    double last = fmin(x->high, y->low > 0 ? mhz_ns / y->low : INFINITY);
    fprintf(out, "<path class=\"curve series%d\" d=\"", svg_series_colour(index));
    for (int i = 0; i <= points; i++) {
        double mhz = first * pow(last / first, (double)i / points);
        fprintf(out, "%c%.1f %.1f", i ? 'L' : 'M', scale_place(x, mhz) * PLOT_COLUMNS / 100,
                scale_place(y, mhz_ns / mhz));
    }
    fputs("\"/>\n", out);
}

static void draw_series_legend(FILE *out, const struct series *series, size_t count)
{
    fputs("<ul class=\"legend\">", out);
    for (size_t i = 0; i < count; i++) {
        fputs("<li><svg aria-hidden=\"true\">", out);
        svg_mark(out, i, 50, 7);
        fputs("</svg>", out);
        text_to_html(out, series[i].label);
        fputs("</li>", out);
    }
    fputs("<li><svg aria-hidden=\"true\"><path class=\"curve\" d=\"M0 7h14\"/></svg>"
          "the median's cycles at other clocks</li></ul>\n",
          out);
}

static struct figure tick_mhz(double mhz)
{
    struct figure figure = {"0"};
    if (mhz > 0)
        snprintf(figure.text, sizeof figure.text, "%.0f MHz", mhz);
    return figure;
}

/* Its labels lie inside the plot, at clocks that no CPU has. */
static void draw_time_axis(FILE *out, const struct scale *y)
{
    for (int i = 0; !isnan(scale_tick(y, i)); i++) {
        double at = round(scale_place(y, scale_tick(y, i))) + 0.5;
        fprintf(out, "<line class=\"%s\" x2=\"100%%\" y1=\"%.1f\" y2=\"%.1f\"/>",
                i ? "grid" : "axis", at, at);
        if (scale_tick(y, i) > 0)
            svg_text(out, 4, at - 4, "soft", "%s", tick_time(scale_tick(y, i)).text);
    }
}

void chart_wall_against_mhz(FILE *out, const struct series *series, size_t count)
{
    const double top = 18;
    const double bottom = 259;
    double highest = highest_mhz(series, count);
    if (highest == 0)
        return;
    struct scale x = scale_linear(highest * 1.02, 7, 0, 100);
    struct scale y = wall_scale(series, count, 6, bottom, top);
    bool thinned = false;
    struct plot plot = plot_begin(out, "Wall time against clock", PLOT_BARE, x);
    plot_begin_row(&plot, &(struct row){.height = bottom + 1});
    draw_time_axis(out, &y);
    plot_begin_columns(&plot);
    for (size_t i = 0; i < count; i++)
        draw_equal_work(out, &series[i], i, &x, &y);
    plot_end_columns(&plot);
    for (size_t i = 0; i < count; i++) {
        thinned |= chart_stride(series[i].count) > 1;
        for (size_t n = 0; n < series[i].count; n += chart_stride(series[i].count)) {
            double wall = (double)attribution_wall(&series[i].samples[n]);
            double mhz = attribution_mhz(&series[i].samples[n]);
            if (isnan(mhz))
                continue;
            svg_begin_group(out, "%s at %s MHz", figure_time(wall).text, figure_mhz(mhz).text);
            svg_mark(out, i, scale_place(&x, mhz), scale_place(&y, wall));
            svg_end_group(out);
        }
    }
    plot_end_row(&plot);
    plot_end(&plot, tick_mhz);
    draw_series_legend(out, series, count);
    say_how_drawn(out, &y, thinned);
}
