/* A chart that fits any screen: rows with names, over one horizontal axis. Its tracks stretch with
 * the page, and its text keeps its size. */
#ifndef RAMPGC_TOOLS_REPORT_PLOT_H
#define RAMPGC_TOOLS_REPORT_PLOT_H

#include "tools/rampgc/report/ink.h"
#include "tools/rampgc/report/svg.h"
#include "tools/rampgc/trace/timeline.h"

/* What would be too many marks is summed into this many columns, which bounds a track's size. */
#define PLOT_COLUMNS 600

enum plot_layout {
    PLOT_BARE,
    PLOT_WITH_NAMES,
    PLOT_WITH_FIGURES, /* and names */
};

struct plot {
    FILE *out;
    enum plot_layout layout;
    struct scale x;    /* onto percent of the track */
    int64_t origin_ns; /* the trace's time at the axis's 0, if it is a time axis */
    double band_ns;    /* shaded from 0, behind every row */
    double row_height;
    unsigned inks; /* those used so far, for a legend */
};

/* Any text may be NULL. Leading spaces indent the name. */
struct row {
    const char *name, *note;
    const char *figure, *second_figure;
    double height;
};

struct box {
    double from, to; /* on the axis */
    double top, height;
    enum ink ink;
    const char *labels[2]; /* the first that fits is written on it */
    bool must_show;        /* however short it is */
    const char *name;      /* written, and cut to fit, where no label does */
};

/* From `low` to `high`, with round ticks. */
struct scale plot_scale(double low, double high);
struct plot plot_begin(FILE *out, const char *description, enum plot_layout layout, struct scale x);
/* With names, over the whole trace. */
struct plot plot_begin_trace(FILE *out, const char *description, const struct timeline *timeline);
/* Ends with the axis. */
void plot_end(struct plot *plot, tick_label *label);

static inline double plot_time(const struct plot *plot, int64_t time_ns)
{
    return (double)(time_ns - plot->origin_ns);
}

void plot_begin_row(struct plot *plot, const struct row *row);
void plot_end_row(struct plot *plot);
void plot_box(struct plot *plot, const struct box *box);
void plot_rule(struct plot *plot, const char *class, double at, double top, double bottom);

/* A value for each column. */
struct columns {
    double at[PLOT_COLUMNS];
};

/* Adds to each column `weight` times the share of it that this stretch of the trace covers. */
void columns_add(struct columns *columns, const struct plot *plot, int64_t start_ns, int64_t end_ns,
                 double weight);
/* Each column's mean of timeline_khz_at or timeline_limit_at, placed on `y`; NAN where unknown. */
struct columns columns_of_frequency(const struct plot *plot, const struct timeline_cpu *cpu,
                                    uint32_t (*khz_at)(const struct timeline_cpu *, int64_t,
                                                       int64_t *),
                                    const struct scale *y);

/* Between these two, x counts columns, and the functions below draw. */
void plot_begin_columns(struct plot *plot);
void plot_end_columns(struct plot *plot);
/* Both leave out the columns whose height is NAN. The second returns whether any was left. */
void plot_fill(struct plot *plot, enum ink ink, const struct columns *tops, double floor_y);
bool plot_outline(struct plot *plot, const char *class, const struct columns *tops, double floor_y);
/* Fills the columns that have any cover, and enough beside a lone one to see it on a phone. */
void plot_cover(struct plot *plot, enum ink ink, const struct columns *cover, double top,
                double floor_y);

/* Whether values[index] is above 0, and among the `most` largest: for choosing rows. */
bool is_among_largest(const double *values, size_t count, size_t index, size_t most);

#endif
