#include "tools/rampgc/report/plot.h"

#include "tools/rampgc/report/page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define NAME_COLUMNS 56
#define SHORTEST_NAME 5
#define LABEL_MARGIN 6
#define LEAST_PERCENT 0.4
#define LEAST_COLUMNS 3

/* Text that needs room is laid out twice, and the style sheet shows one. */
enum screen {
    SCREEN_NARROW,
    SCREEN_WIDE,
    SCREEN_COUNT
};
static const char *const screen_classes[] = {"narrow", "wide"};

/* The fewest pixels that the style sheet leaves for a hundredth of a track. */
static double pixels_per_percent(const struct plot *plot, enum screen screen)
{
    static const double wide[] = {
        [PLOT_BARE] = 9.4, [PLOT_WITH_NAMES] = 7.2, [PLOT_WITH_FIGURES] = 5.7};
    return screen == SCREEN_NARROW ? 2.78 : wide[plot->layout];
}

static double text_pixels(const char *text)
{
    return SVG_CHARACTER * (double)text_width(text);
}

struct scale plot_scale(double low, double high)
{
    high = fmax(high, low + 1);
    return (struct scale){low, high, 0, 100, scale_linear(high - low, 11, 0, 100).step};
}

struct plot plot_begin(FILE *out, const char *description, enum plot_layout layout, struct scale x)
{
    static const char *const classes[] = {" bare", "", " with-figures"};
    fprintf(out, "<div class=\"chart%s\" role=\"figure\" aria-label=\"%s\">\n", classes[layout],
            description);
    return (struct plot){out, layout, .x = x};
}

struct plot plot_begin_trace(FILE *out, const char *description, const struct timeline *timeline)
{
    struct plot plot = plot_begin(out, description, PLOT_WITH_NAMES,
                                  plot_scale(0, (double)(timeline->end_ns - timeline->start_ns)));
    plot.origin_ns = timeline->start_ns;
    return plot;
}

/* The axis */

/* Labels every `stride`th tick, counted from 0. With no `out`, only says whether they fit. */
static bool label_ticks(FILE *out, const struct plot *plot, enum screen screen, int stride,
                        tick_label *label)
{
    double pixels = pixels_per_percent(plot, screen);
    double free_from = 0;
    for (int i = 0; !isnan(scale_tick(&plot->x, i)); i++) {
        double value = scale_tick(&plot->x, i);
        if ((plot->x.step > 0 ? lround(value / plot->x.step) : i) % stride)
            continue;
        struct figure text = label(value);
        double half = text_pixels(text.text) / 2;
        /* At an end of the track, a label moves inwards. */
        double at = fmin(fmax(scale_place(&plot->x, value) * pixels, half), 100 * pixels - half);
        if (at - half < free_from)
            return false;
        free_from = at + half + LABEL_MARGIN;
        if (out)
            fprintf(out, "<text x=\"%.2f%%\" y=\"15\" class=\"soft middle\">%s</text>", at / pixels,
                    text.text);
    }
    return true;
}

void plot_end(struct plot *plot, tick_label *label)
{
    fputs("<div class=\"row\"><svg class=\"track ticks\" height=\"20\">", plot->out);
    for (enum screen screen = 0; screen < SCREEN_COUNT; screen++) {
        int stride = 1;
        while (!label_ticks(NULL, plot, screen, stride, label))
            stride++;
        fprintf(plot->out, "<g class=\"%s\">", screen_classes[screen]);
        label_ticks(plot->out, plot, screen, stride, label);
        fputs("</g>", plot->out);
    }
    fputs("</svg></div>\n</div>\n", plot->out);
}

/* Rows */

static void write_name(FILE *out, const struct row *row)
{
    size_t indent = strspn(row->name, " ");
    char *shortened = text_shortened(row->name + indent, NAME_COLUMNS);
    fputs("<div class=\"name\"", out);
    if (indent)
        fprintf(out, " style=\"padding-left:%zupx\"", 5 * indent);
    if (strcmp(shortened, row->name + indent) != 0)
        page_element(out, " title=\"", row->name + indent, "\"");
    page_element(out, ">", shortened, "");
    if (row->note)
        page_element(out, " <small>", row->note, "</small>");
    fputs("</div>", out);
    free(shortened);
}

static double column_of(const struct plot *plot, double value)
{
    return scale_place(&plot->x, value) * PLOT_COLUMNS / 100;
}

static void draw_backdrop(struct plot *plot)
{
    plot_begin_columns(plot);
    if (plot->band_ns > 0)
        fprintf(plot->out, "<path class=\"band\" d=\"M%.1f 0H%.1fv%gH%.1fz\"/>", column_of(plot, 0),
                column_of(plot, plot->band_ns), plot->row_height, column_of(plot, 0));
    fputs("<path class=\"grid\" d=\"", plot->out);
    for (int i = 0; !isnan(scale_tick(&plot->x, i)); i++)
        fprintf(plot->out, "M%.1f 0v%g", column_of(plot, scale_tick(&plot->x, i)),
                plot->row_height);
    fputs("\"/>", plot->out);
    plot_end_columns(plot);
}

void plot_begin_row(struct plot *plot, const struct row *row)
{
    FILE *out = plot->out;
    fputs("<div class=\"row\">", out);
    if (row->name)
        write_name(out, row);
    if (row->figure) {
        page_element(out, "<div class=\"figures\"><b>", row->figure, "</b>");
        if (row->second_figure)
            page_element(out, "<small>", row->second_figure, "</small>");
        fputs("</div>", out);
    }
    fprintf(out, "<svg class=\"track\" height=\"%g\">", row->height);
    plot->row_height = row->height;
    draw_backdrop(plot);
}

void plot_end_row(struct plot *plot)
{
    fputs("</svg></div>\n", plot->out);
}

/* For free(), or NULL. */
static char *fitting_label(const struct box *box, double pixels)
{
    size_t room = (size_t)fmax(0, (pixels - 1.5 * LABEL_MARGIN) / SVG_CHARACTER);
    for (size_t i = 0; i < sizeof box->labels / sizeof *box->labels; i++)
        if (box->labels[i] && text_width(box->labels[i]) <= room)
            return text_format("%s", box->labels[i]);
    return box->name && room >= SHORTEST_NAME ? text_shortened(box->name, room) : NULL;
}

void plot_box(struct plot *plot, const struct box *box)
{
    FILE *out = plot->out;
    double left = scale_place(&plot->x, box->from);
    double width = fmax(scale_place(&plot->x, box->to) - left, box->must_show ? LEAST_PERCENT : 0);
    left = fmin(left, 100 - width);
    fprintf(out,
            "<rect%s x=\"%.2f%%\" y=\"%g\" width=\"%.2f%%\" height=\"%g\" fill=\"url(#ink%u)\"/>",
            width > 1 ? " class=\"segment\"" : "", left, box->top, width, box->height, box->ink);
    plot->inks |= INK_BIT(box->ink);
    for (enum screen screen = 0; screen < SCREEN_COUNT; screen++) {
        char *label = fitting_label(box, width * pixels_per_percent(plot, screen));
        if (!label)
            continue;
        fprintf(out, "<g class=\"%s\"><text x=\"%.2f%%\" dx=\"%d\" y=\"%g\"",
                screen_classes[screen], left, LABEL_MARGIN, box->top + box->height / 2 + 4);
        ink_style_text(out, box->ink);
        page_element(out, ">", label, "</text></g>");
        free(label);
    }
}

void plot_rule(struct plot *plot, const char *class, double at, double top, double bottom)
{
    double percent = scale_place(&plot->x, at);
    fprintf(plot->out, "<line class=\"%s\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%g\" y2=\"%g\"/>",
            class, percent, percent, top, bottom);
}

/* Columns */

void columns_add(struct columns *columns, const struct plot *plot, int64_t start_ns, int64_t end_ns,
                 double weight)
{
    double from = column_of(plot, plot_time(plot, start_ns));
    double to = column_of(plot, plot_time(plot, end_ns));
    for (int i = (int)from; i < to && i < PLOT_COLUMNS; i++)
        columns->at[i] += weight * (fmin(to, i + 1) - fmax(from, i));
}

struct columns columns_of_frequency(const struct plot *plot, const struct timeline_cpu *cpu,
                                    uint32_t (*khz_at)(const struct timeline_cpu *, int64_t,
                                                       int64_t *),
                                    const struct scale *y)
{
    struct columns sum = {0}, known = {0};
    for (int64_t at = plot->origin_ns + (int64_t)plot->x.low, until;
         at < INT64_MAX && plot_time(plot, at) < plot->x.high; at = until) {
        uint32_t khz = khz_at(cpu, at, &until);
        columns_add(&sum, plot, at, until, khz);
        columns_add(&known, plot, at, until, khz > 0);
    }
    for (int i = 0; i < PLOT_COLUMNS; i++)
        sum.at[i] = known.at[i] > 0 ? scale_place(y, sum.at[i] / known.at[i]) : NAN;
    return sum;
}

void plot_begin_columns(struct plot *plot)
{
    fprintf(plot->out, "<svg viewBox=\"0 0 %d %g\" preserveAspectRatio=\"none\">", PLOT_COLUMNS,
            plot->row_height);
}

void plot_end_columns(struct plot *plot)
{
    fputs("</svg>", plot->out);
}

static bool has_heights(const struct columns *tops)
{
    for (int i = 0; i < PLOT_COLUMNS; i++)
        if (!isnan(tops->at[i]))
            return true;
    return false;
}

void plot_fill(struct plot *plot, enum ink ink, const struct columns *tops, double floor_y)
{
    if (!has_heights(tops))
        return;
    fprintf(plot->out, "<path fill=\"url(#ink%u)\" d=\"", ink);
    svg_steps(plot->out, tops->at, PLOT_COLUMNS, floor_y);
    fputs("\"/>", plot->out);
    plot->inks |= INK_BIT(ink);
}

bool plot_outline(struct plot *plot, const char *class, const struct columns *tops, double floor_y)
{
    if (!has_heights(tops))
        return false;
    fprintf(plot->out, "<path class=\"%s\" d=\"", class);
    svg_steps(plot->out, tops->at, PLOT_COLUMNS, floor_y);
    fputs("\"/>", plot->out);
    return true;
}

void plot_cover(struct plot *plot, enum ink ink, const struct columns *cover, double top,
                double floor_y)
{
    struct columns tops;
    int owed = 0;
    for (int i = 0; i < PLOT_COLUMNS; i++) {
        bool begins = cover->at[i] > 0 && (!i || isnan(tops.at[i - 1]));
        owed = begins ? LEAST_COLUMNS : MAX(0, owed - 1);
        tops.at[i] = cover->at[i] > 0 || owed ? top : NAN;
    }
    plot_fill(plot, ink, &tops, floor_y);
}

bool is_among_largest(const double *values, size_t count, size_t index, size_t most)
{
    size_t ahead = 0;
    for (size_t i = 0; i < count && values[index] > 0 && ahead < most; i++)
        ahead += values[i] > values[index] || (values[i] == values[index] && i < index);
    return values[index] > 0 && ahead < most;
}
