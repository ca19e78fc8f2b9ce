/* The strokes that charts are made of. Coordinates are CSS pixels, unless they say otherwise. */
#ifndef RAMPGC_TOOLS_REPORT_SVG_H
#define RAMPGC_TOOLS_REPORT_SVG_H

#include "tools/rampgc/common/text.h"

/* Of a picture that is a file by itself. */
#define SVG_WIDTH 960
/* A generous width for a character, since the reader's font is not known. */
#define SVG_CHARACTER 7.4

/* Maps values from `low` to `high` onto pixels from `from` to `to`. */
struct scale {
    double low, high;
    double from, to;
    double step; /* between ticks; 0 on a logarithmic scale */
};

/* From 0 to a round value at or above `high`, in about `ticks` steps. */
struct scale scale_linear(double high, int ticks, double from, double to);
/* Between the powers of ten around `low` and `high`. */
struct scale scale_logarithmic(double low, double high, double from, double to);
double scale_place(const struct scale *scale, double value);
/* NAN past the last. */
double scale_tick(const struct scale *scale, int index);

typedef struct figure tick_label(double value);
/* figure_time without trailing zeros. */
struct figure tick_time(double ns);

/* Grid lines, with their labels below `bottom`. */
void svg_x_axis(FILE *out, const struct scale *x, double top, double bottom, tick_label *label);

__attribute__((format(printf, 5, 6))) void svg_text(FILE *out, double x, double y,
                                                    const char *class, const char *format, ...);
/* Starts a group with a tooltip, which svg_end_group ends. */
__attribute__((format(printf, 2, 3))) void svg_begin_group(FILE *out, const char *format, ...);
void svg_end_group(FILE *out);
void svg_line(FILE *out, const char *class, double x1, double y1, double x2, double y2);

/* Each series has a colour and a shape of its own. */
int svg_series_colour(size_t series);
void svg_mark(FILE *out, size_t series, double percent, double y);

/* A path's data: the heights, one a unit, as steps; a NAN lifts the pen. With `floor_y` above 0
 * each stretch is closed down to it. */
void svg_steps(FILE *out, const double *y, int columns, double floor_y);

#endif
