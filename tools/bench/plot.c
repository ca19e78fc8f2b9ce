/* A band for each case, with a row for each peer: three bars from zero, and the longest gap on a
 * logarithmic scale that all bands share. */
#include "tools/bench/report.h"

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

static const char *const headings[] = {"wall time, ms", "CPU time, ms", "peak RSS, MiB"};

static double column_left(enum measure measure)
{
    return NAMES_RIGHT + 12 + (double)measure * COLUMN_WIDTH;
}

static double band_height(const struct outcome *outcome)
{
    return outcome_compares(outcome)
               ? HEADING_HEIGHT + (double)outcome->row_count * ROW_HEIGHT + AXIS_HEIGHT
               : 0;
}

static const char *row_class(const struct row *row)
{
    return row->peer->our_options ? "ours" : "theirs";
}

static void draw_bar(FILE *out, const struct outcome *outcome, const struct row *row,
                     enum measure measure, double y)
{
    double longest = 1e-9;
    for (size_t i = 0; i < outcome->row_count; i++)
        longest = fmax(longest, series_most(&outcome->rows[i].of[measure]));
    double left = column_left(measure);
    struct scale scale = {0, longest, left, left + BAR_WIDTH, longest};
    const struct series *series = &row->of[measure];
    double end = scale_place(&scale, series_most(series));
    fprintf(out, "<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"11\"/>",
            row_class(row), left, y - 5.5,
            fmax(scale_place(&scale, series_median(series)) - left, 1));
    svg_line(out, "range", scale_place(&scale, series_least(series)), y, end, y);
    svg_text(out, end + 5, y + 4, "soft", "%s", figure_rounded(series_median(series)).text);
}

static void draw_gap(FILE *out, const struct scale *gaps, const struct row *row, double y)
{
    const struct series *series = &row->of[MAX_GAP_MS];
    double best = scale_place(gaps, series_least(series) * 1e6);
    double worst = scale_place(gaps, series_most(series) * 1e6);
    svg_line(out, "range", best, y, worst, y);
    fprintf(out, "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"4.5\"/>", row_class(row),
            scale_place(gaps, series_median(series) * 1e6), y);
    svg_text(out, worst + 8, y + 4, "soft", "%s", figure_rounded(series_median(series)).text);
}

static struct figure tick_ms(double ns)
{
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%g", ns / 1e6);
    return figure;
}

static void draw_band(FILE *out, const struct outcome *outcome, double top)
{
    struct scale gaps = scale_logarithmic(1e5, 1e10, GAPS_LEFT, GAPS_RIGHT);
    double first = top + HEADING_HEIGHT;
    double bottom = first + (double)outcome->row_count * ROW_HEIGHT;
    svg_line(out, "grid", 8, top, SVG_WIDTH - 8, top);
    svg_text(out, 8, top + 16, "strong", "%s", outcome->bench_case.label);
    svg_x_axis(out, &gaps, first, bottom, tick_ms);
    double floor = scale_place(&gaps, series_median(&outcome->noise_floor_ms) * 1e6);
    svg_line(out, "floor", floor, first, floor, bottom);
    for (size_t i = 0; i < outcome->row_count; i++) {
        const struct row *row = &outcome->rows[i];
        double y = first + ((double)i + 0.5) * ROW_HEIGHT;
        svg_text(out, NAMES_RIGHT, y + 4, "end", "%s", row->peer->name);
        if (*row->failure) {
            svg_text(out, column_left(WALL_MS), y + 4, "soft", "%s", row->failure);
            continue;
        }
        for (enum measure measure = WALL_MS; measure <= RSS_MIB; measure++)
            draw_bar(out, outcome, row, measure, y);
        draw_gap(out, &gaps, row, y);
    }
}

void plot_write(FILE *out, const struct results *results)
{
    double height = TOP;
    for (size_t i = 0; i < results->outcome_count; i++)
        height += band_height(&results->outcomes[i]);
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%.0f\" "
            "viewBox=\"0 0 %d %.0f\" role=\"img\">\n<title>rampgc and its peers</title>\n%s"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            SVG_WIDTH, height, SVG_WIDTH, height, style);
    svg_text(out, 8, 18, "strong", "rampgc and its peers on %s", results->machine);
    svg_text(out, 8, 35, "soft",
             "Less is better. Bars are medians, dots are best runs, and lines span all runs. "
             "The dashed line is the machine's noise floor.");
    for (enum measure measure = WALL_MS; measure <= RSS_MIB; measure++)
        svg_text(out, column_left(measure), TOP - 8, "strong", "%s", headings[measure]);
    svg_text(out, GAPS_LEFT, TOP - 8, "strong", "longest gap, ms (log scale)");
    double top = TOP;
    for (size_t i = 0; i < results->outcome_count; i++) {
        if (outcome_compares(&results->outcomes[i]))
            draw_band(out, &results->outcomes[i], top);
        top += band_height(&results->outcomes[i]);
    }
    fputs("</svg>\n", out);
}
