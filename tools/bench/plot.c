/* A band for each case, with a row for each peer: three bars from zero, and the longest gap on a
 * logarithmic scale that all bands share. */
#include "tools/bench/report.h"

#include "tools/bench/peers.h"
#include "tools/rampgc/report/svg.h"

#include <math.h>

enum {
    TOP = 66,
    NAMES_RIGHT = 118,
    COLUMN_WIDTH = 186,
    BAR_WIDTH = 126,
    GAPS_LEFT = NAMES_RIGHT + 12 + 3 * COLUMN_WIDTH,
    GAPS_RIGHT = SVG_WIDTH - 50,
    ROW_HEIGHT = 16,
    HEADING_HEIGHT = 22,
    AXIS_HEIGHT = 22,
};

static const char style[] =
    "<style>text{font:12px sans-serif;fill:#222}"
    ".soft{fill:#666;font-size:11px;stroke:#fff;stroke-width:3px;paint-order:stroke}"
    ".strong{font-weight:bold}.end{text-anchor:end}.middle{text-anchor:middle}"
    ".grid,.axis{stroke:#e2e2e2}.range{stroke:#222}.floor{stroke:#c55a00;stroke-dasharray:3 2}"
    ".ours{fill:#0b6bcb}.theirs{fill:#b4b9c0}</style>\n";

static const struct bar {
    const char *figure, *heading;
    double left;
} bars[] = {
    {"wall_ms", "wall time, ms", NAMES_RIGHT + 12},
    {"cpu_ms", "CPU time, ms", NAMES_RIGHT + 12 + COLUMN_WIDTH},
    {"rss_mib", "peak RSS, MiB", NAMES_RIGHT + 12 + 2 * COLUMN_WIDTH},
    {0},
};

static double band_height(const json_t *outcome)
{
    double rows = (double)json_array_size(json_object_get(outcome, "peers"));
    return outcome_compares(outcome) ? HEADING_HEIGHT + rows * ROW_HEIGHT + AXIS_HEIGHT : 0;
}

/* A line over all runs, and a bar or a dot at their median. */
static void draw_figure(FILE *out, const struct scale *scale, const json_t *row, const char *figure,
                        double y)
{
    const char *class = peer_is_ours(text_of_key(row, "name")) ? "ours" : "theirs";
    double median = scale_place(scale, median_of(row, figure));
    double end = scale_place(scale, statistic_of(row, figure, "most"));
    if (scale->step)
        fprintf(out, "<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"11\"/>",
                class, scale->from, y - 5.5, fmax(median - scale->from, 1));
    else
        fprintf(out, "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"4.5\"/>", class, median, y);
    svg_line(out, "range", scale_place(scale, statistic_of(row, figure, "least")), y, end, y);
    svg_text(out, end + 7, y + 4, "soft", "%s", figure_rounded(median_of(row, figure)).text);
}

static struct figure tick_ms(double ms)
{
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%g", ms);
    return figure;
}

static void draw_band(FILE *out, const json_t *outcome, double top)
{
    struct scale gaps = {0.1, 1e4, GAPS_LEFT, GAPS_RIGHT, 0};
    double first = top + HEADING_HEIGHT, bottom = top + band_height(outcome) - AXIS_HEIGHT;
    svg_line(out, "grid", 8, top, SVG_WIDTH - 8, top);
    svg_text(out, 8, top + 16, "strong", "%s", text_of_key(outcome, "label"));
    svg_x_axis(out, &gaps, first, bottom, tick_ms);
    double floor = scale_place(&gaps, median_of(outcome, "noise_floor_ms"));
    svg_line(out, "floor", floor, first, floor, bottom);
    double y = first - ROW_HEIGHT / 2.0;
    EACH_OF (row, outcome, "peers") {
        y += ROW_HEIGHT;
        svg_text(out, NAMES_RIGHT, y + 4, "end", "%s", text_of_key(row, "name"));
        if (*text_of_key(row, "failure")) {
            svg_text(out, bars->left, y + 4, "soft", "%s", text_of_key(row, "failure"));
            continue;
        }
        for (const struct bar *bar = bars; bar->figure; bar++) {
            double most = 1e-9;
            EACH_OF (other, outcome, "peers")
                most = fmax(most, statistic_of(other, bar->figure, "most"));
            draw_figure(out, &(struct scale){0, most, bar->left, bar->left + BAR_WIDTH, most}, row,
                        bar->figure, y);
        }
        draw_figure(out, &gaps, row, "max_gap_ms", y);
    }
}

void plot_write(FILE *out, const void *results)
{
    double height = TOP;
    EACH_OF (outcome, results, "cases")
        height += band_height(outcome);
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%.0f\" "
            "viewBox=\"0 0 %d %.0f\" role=\"img\">\n<title>rampgc and its peers</title>\n%s"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            SVG_WIDTH, height, SVG_WIDTH, height, style);
    svg_text(out, 8, 18, "strong", "rampgc and its peers on %s", text_of_key(results, "machine"));
    svg_text(out, 8, 35, "soft",
             "Less is better. Bars and dots are medians, and lines span all runs. "
             "The dashed line is the machine's noise floor.");
    for (const struct bar *bar = bars; bar->figure; bar++)
        svg_text(out, bar->left, TOP - 8, "strong", "%s", bar->heading);
    svg_text(out, GAPS_LEFT, TOP - 8, "strong", "longest gap, ms (log scale)");
    double top = TOP;
    EACH_OF (outcome, results, "cases") {
        if (outcome_compares(outcome))
            draw_band(out, outcome, top);
        top += band_height(outcome);
    }
    fputs("</svg>\n", out);
}
