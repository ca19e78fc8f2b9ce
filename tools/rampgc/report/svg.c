#include "tools/rampgc/report/svg.h"

#include <math.h>
#include <stdlib.h>

struct scale scale_linear(double high, int ticks, double from, double to)
{
    double rough = fmax(high / ticks, 1);
    double unit = pow(10, floor(log10(rough)));
    double step = unit * (rough <= unit ? 1 : rough <= 2 * unit ? 2 : rough <= 5 * unit ? 5 : 10);
    return (struct scale){0, step * fmax(ceil(high / step), 1), from, to, step};
}

struct scale scale_logarithmic(double low, double high, double from, double to)
{
    low = pow(10, floor(log10(fmax(low, 100))));
    return (struct scale){low, pow(10, ceil(log10(fmax(high, 2 * low)))), from, to, 0};
}

double scale_place(const struct scale *scale, double value)
{
    value = fmin(fmax(value, scale->low), scale->high);
    double share = scale->step > 0 ? (value - scale->low) / (scale->high - scale->low)
                                   : log(value / scale->low) / log(scale->high / scale->low);
    return scale->from + share * (scale->to - scale->from);
}

struct figure tick_time(double ns)
{
    struct figure figure = {"0"};
    double size = fabs(ns);
    const char *unit = size >= 1e9 ? "s" : size >= 1e6 ? "ms" : "µs";
    double value = size / (size >= 1e9 ? 1e9 : size >= 1e6 ? 1e6 : 1e3);
    if (size > 0)
        snprintf(figure.text, sizeof figure.text, "%s%g %s", ns < 0 ? "−" : "", value, unit);
    return figure;
}

double scale_tick(const struct scale *scale, int index)
{
    double value = scale->step > 0 ? (ceil(scale->low / scale->step) + index) * scale->step
                                   : scale->low * pow(10, index);
    return value <= scale->high * 1.000001 ? value : NAN;
}

void svg_x_axis(FILE *out, const struct scale *x, double top, double bottom, tick_label *label)
{
    for (int i = 0; !isnan(scale_tick(x, i)); i++) {
        double at = round(scale_place(x, scale_tick(x, i))) + 0.5;
        svg_line(out, i ? "grid" : "axis", at, top, at, bottom);
        svg_text(out, at, bottom + 16, "soft middle", "%s", label(scale_tick(x, i)).text);
    }
}

static __attribute__((format(printf, 2, 0))) void write_text(FILE *out, const char *format,
                                                             va_list arguments)
{
    char *text = text_vformat(format, arguments);
    text_to_html(out, text);
    free(text);
}

void svg_text(FILE *out, double x, double y, const char *class, const char *format, ...)
{
    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" class=\"%s\">", x, y, class);
    va_list arguments;
    va_start(arguments, format);
    write_text(out, format, arguments);
    va_end(arguments);
    fputs("</text>\n", out);
}

void svg_begin_group(FILE *out, const char *format, ...)
{
    fputs("<g><title>", out);
    va_list arguments;
    va_start(arguments, format);
    write_text(out, format, arguments);
    va_end(arguments);
    fputs("</title>", out);
}

void svg_end_group(FILE *out)
{
    fputs("</g>\n", out);
}

void svg_line(FILE *out, const char *class, double x1, double y1, double x2, double y2)
{
    fprintf(out, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>", class, x1, y1, x2, y2);
}

int svg_series_colour(size_t series)
{
    return (int)(series % 5);
}

void svg_mark(FILE *out, size_t series, double percent, double y)
{
    static const char *const shapes[] = {
        "m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0", /* circle */
        "m-4-4h8v8h-8z",                               /* square */
        "m0-5.5l5.5 9.5h-11z",                         /* triangle */
        "m0-5.5l5.5 5.5l-5.5 5.5l-5.5-5.5z",           /* diamond */
        "m0 5.5l5.5-9.5h-11z",                         /* triangle, point down */
        "m-2-5h4v3h3v4h-3v3h-4v-3h-3v-4h3z",           /* cross */
    };
    fprintf(out, "<svg x=\"%.2f%%\" y=\"%.1f\"><path class=\"mark series%d\" d=\"M0 0%s\"/></svg>",
            percent, y, svg_series_colour(series),
            shapes[series % (sizeof shapes / sizeof *shapes)]);
}

void svg_steps(FILE *out, const double *y, int columns, double floor_y)
{
    for (int i = 0; i < columns; i++) {
        if (isnan(y[i]))
            continue;
        fprintf(out, "M%d %g", i, floor_y > 0 ? floor_y : round(2 * y[i]) / 2);
        for (double last = NAN; i < columns && !isnan(y[i]); i++) {
            double height = round(2 * y[i]) / 2;
            if (height != last)
                fprintf(out, "H%dV%g", i, height);
            last = height;
        }
        fprintf(out, "H%d", i);
        if (floor_y > 0)
            fprintf(out, "V%gz", floor_y);
    }
}
