#include "tools/rampgc/report/chart_clock.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/stats.h"
#include "tools/rampgc/report/chart.h"
#include "tools/rampgc/report/plot.h"
#include "tools/rampgc/report/team.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#define MOST_LANES 8
#define LANE_TOP 8
#define LANE_FLOOR 58

/* A long span's CPU is judged from a few states at each of a few places in it. */
#define CPU_PROBES 16
#define STATES_PER_PROBE 8

#define PANELS_IN_VIEW 4
#define MOST_PANELS 200
#define PANEL_WIDTH 226
#define PANEL_TOP 22
#define PANEL_HEIGHT 72

/* The kind's closed spans in the order of their starts, for free(). */
static const struct span **spans_of(const struct analysis *analysis, const struct kind *kind,
                                    size_t *count)
{
    const struct span **spans = NULL;
    *count = 0;
    for (size_t i = 0; i < analysis->span_count; i++)
        if (&analysis->kinds[analysis->span_kinds[i]] == kind && analysis->spans[i].closed)
            APPEND(spans, *count) = &analysis->spans[i];
    return spans;
}

/* The time at which column `index` starts, when `columns` of them cover the span. */
static int64_t column_start(const struct span *span, int index, int columns)
{
    return span->start_ns + (int64_t)((__int128)(span->end_ns - span->start_ns) * index / columns);
}

/* The CPU that ran most of the span, if one ran over half; TIMELINE_NONE if it never ran. */
static uint32_t main_cpu(const struct timeline *timeline, const struct span *span, bool *moved)
{
    struct vote vote = {.leader = TIMELINE_NONE};
    *moved = false;
    for (int probe = 0; probe < CPU_PROBES; probe++) {
        struct state_cursor cursor =
            timeline_states(timeline, span->thread, column_start(span, probe, CPU_PROBES),
                            column_start(span, probe + 1, CPU_PROBES));
        struct state_interval now;
        for (int i = 0; i < STATES_PER_PROBE && timeline_next_state(&cursor, &now); i++) {
            if (now.state != THREAD_RUNNING)
                continue;
            *moved |= vote.leader != TIMELINE_NONE && now.cpu != vote.leader;
            vote_add(&vote, now.cpu, (double)(now.end_ns - now.start_ns));
        }
    }
    return vote.leader;
}

struct mark {
    const struct span *span;
    uint32_t cpu;
};

static void mark_span(struct plot *plot, const struct analysis *analysis, const struct span *span,
                      const struct scale *y, size_t series)
{
    struct attribution time = shared_time(analysis, (size_t)(span - analysis->spans));
    double mhz = attribution_mhz(&time);
    if (isnan(mhz))
        return;
    double start_ns = (double)(span->start_ns - analysis->timeline->start_ns);
    double wall_ns = (double)attribution_wall(&time);
    svg_begin_group(plot->out, "%s at %s MHz, %s into the trace", figure_time(wall_ns).text,
                    figure_mhz(mhz).text, figure_time(start_ns).text);
    svg_mark(plot->out, series, scale_place(&plot->x, start_ns + wall_ns / 2),
             scale_place(y, mhz * 1e3));
    svg_end_group(plot->out);
}

static void draw_lane(struct plot *plot, const struct analysis *analysis, uint32_t cpu,
                      const struct mark *marks, size_t count, size_t series)
{
    const struct timeline *timeline = analysis->timeline;
    struct scale y = {0, analysis->reference->cpus[cpu].max_khz, LANE_FLOOR, LANE_TOP, 1};
    char *name = text_format("CPU %u", cpu);
    char *note = text_format("0 to %s MHz%s", figure_mhz(y.high / 1e3).text,
                             clock_is_emulated(timeline) ? ", emulated" : "");
    struct columns clock = columns_of_frequency(plot, &timeline->cpus[cpu], timeline_khz_at, &y);
    plot_begin_row(plot, &(struct row){name, note, .height = LANE_FLOOR + 2});
    plot_begin_columns(plot);
    svg_line(plot->out, "grid", 0, LANE_TOP, PLOT_COLUMNS, LANE_TOP);
    plot_outline(plot, "backdrop", &clock, LANE_FLOOR);
    plot_end_columns(plot);
    for (size_t i = 0; i < count; i++)
        if (marks[i].cpu == cpu)
            mark_span(plot, analysis, marks[i].span, &y, series);
    plot_end_row(plot);
    free(note);
    free(name);
}

void chart_lanes(FILE *out, const struct analysis *analysis, const struct kind *kind, size_t series)
{
    const struct timeline *timeline = analysis->timeline;
    size_t span_count;
    const struct span **spans = spans_of(analysis, kind, &span_count);
    double *tally = new_array(timeline->cpu_count, sizeof *tally);
    struct mark *marks = NULL;
    size_t count = 0;
    for (size_t i = 0; i < span_count; i += chart_stride(span_count)) {
        uint32_t cpu = main_cpu(timeline, spans[i], &(bool){0});
        if (cpu != TIMELINE_NONE && timeline->cpus[cpu].highest_seen_khz) {
            APPEND(marks, count) = (struct mark){spans[i], cpu};
            tally[cpu]++;
        }
    }
    if (count) {
        struct plot plot = plot_begin_trace(out, "Each CPU's clock through the trace", timeline);
        for (uint32_t cpu = 0; cpu < timeline->cpu_count; cpu++)
            if (is_among_largest(tally, timeline->cpu_count, cpu, MOST_LANES))
                draw_lane(&plot, analysis, cpu, marks, count, series);
        plot_end(&plot, tick_time);
    }
    free(marks);
    free(tally);
    free(spans);
}

/* From the floor up. Work and core end at the clock's share of its maximum, so the top of these
 * two is the clock's own line. */
static const enum part layers[PART_COUNT] = {PART_WORK,          PART_CORE,     PART_CLOCK,
                                             PART_UNKNOWN_CLOCK, PART_RUNNABLE, PART_SLEEPING,
                                             PART_UNKNOWN_STATE};

struct panel {
    int columns;
    double tops[PART_COUNT][PANEL_WIDTH]; /* by layer; NAN where it adds nothing */
    double clock[PANEL_WIDTH];
};

static void measure_column(struct panel *panel, int column, const struct attribution *time)
{
    double wall = (double)attribution_wall(time);
    double height = 0;
    for (int layer = 0; layer < PART_COUNT; layer++) {
        double ns = (double)time->ns[layers[layer]];
        height += ns > 0 ? PANEL_HEIGHT * ns / wall : 0;
        panel->tops[layer][column] = ns > 0 ? PANEL_TOP + PANEL_HEIGHT - height : NAN;
    }
    double known = (double)attribution_known_clock(time);
    panel->clock[column] =
        known > wall / 2 ? PANEL_TOP + PANEL_HEIGHT * (double)time->ns[PART_CLOCK] / known : NAN;
}

/* The threads that work while a span's own sleeps. Spans of one collection share them. */
struct helpers {
    uint32_t collection;
    struct team team;
};

static const struct team *team_of(struct helpers *helpers, const struct analysis *analysis,
                                  const struct span *span)
{
    const struct span_effect *effect = &analysis->impact.effects[span - analysis->spans];
    if (effect->relief == TIMELINE_NONE)
        return NULL;
    if (effect->collection != helpers->collection) {
        size_t count;
        struct shift *shifts =
            team_shifts(analysis, &analysis->impact.collections[effect->collection], &count);
        team_free(&helpers->team);
        *helpers = (struct helpers){effect->collection, team_make(analysis, shifts, count)};
        free(shifts);
    }
    return &helpers->team;
}

static struct attribution time_of_slice(const struct analysis *analysis, const struct team *team,
                                        const struct span *slice)
{
    struct attribution time = own_time(analysis, slice);
    if (!team || !time.ns[PART_SLEEPING])
        return time;
    struct attribution all = team_time(team, slice->start_ns, slice->end_ns);
    double awake_ns = (double)attribution_wall(&all);
    double own_ns = (double)(attribution_running(&time) + time.ns[PART_RUNNABLE]);
    if (awake_ns > own_ns) {
        struct attribution relief = attribution_scaled(&all, 1 - own_ns / awake_ns);
        attribution_replace_sleep(&time, &relief);
    }
    return time;
}

static void draw_layers(FILE *out, const struct analysis *analysis, const struct team *team,
                        const struct span *span, int64_t width_ns)
{
    int64_t wall_ns = span->end_ns - span->start_ns;
    struct panel panel = {
        .columns = (int)fmin(ceil(PANEL_WIDTH * (double)wall_ns / (double)width_ns), PANEL_WIDTH)};
    for (int i = 0; i < panel.columns; i++) {
        struct span slice = *span;
        slice.start_ns = column_start(span, i, panel.columns);
        slice.end_ns = column_start(span, i + 1, panel.columns);
        struct attribution time = time_of_slice(analysis, team, &slice);
        measure_column(&panel, i, &time);
    }
    /* Each layer reaches the floor, and those below are painted over it. */
    for (int layer = PART_COUNT - 1; layer >= 0; layer--) {
        fprintf(out, "<path fill=\"url(#ink%u)\" d=\"", ink_of(layers[layer]));
        svg_steps(out, panel.tops[layer], panel.columns, PANEL_TOP + PANEL_HEIGHT);
        fputs("\"/>", out);
    }
    fputs("<path class=\"trace\" d=\"", out);
    svg_steps(out, panel.clock, panel.columns, 0);
    fputs("\"/>\n", out);
}

static void draw_panel(FILE *out, const struct analysis *analysis, const struct team *team,
                       const struct span *span, int64_t width_ns)
{
    const double floor_y = PANEL_TOP + PANEL_HEIGHT;
    struct attribution time = shared_time(analysis, (size_t)(span - analysis->spans));
    double mhz = attribution_mhz(&time);
    bool moved;
    uint32_t cpu = main_cpu(analysis->timeline, span, &moved);
    fprintf(out,
            "<svg class=\"panel\" viewBox=\"0 0 %d %.0f\" role=\"img\" "
            "aria-label=\"One span over time\">",
            PANEL_WIDTH, floor_y + 20);
    fprintf(out, "<rect class=\"well\" y=\"%d\" width=\"%d\" height=\"%d\"/>", PANEL_TOP,
            PANEL_WIDTH, PANEL_HEIGHT);
    draw_layers(out, analysis, team, span, width_ns);
    svg_text(out, 0, 15, "strong", "%s", figure_time((double)attribution_wall(&time)).text);
    if (isnan(mhz))
        svg_text(out, PANEL_WIDTH, 15, "soft end", "clock unknown");
    else
        svg_text(out, PANEL_WIDTH, 15, "end", "%s MHz", figure_mhz(mhz).text);
    svg_text(out, 0, floor_y + 15, "soft", "at %.3f s",
             (double)(span->start_ns - analysis->timeline->start_ns) / 1e9);
    if (cpu != TIMELINE_NONE)
        svg_text(out, PANEL_WIDTH, floor_y + 15, "soft end", "CPU %u%s", cpu,
                 moved ? " and others" : "");
    fputs("</svg>\n", out);
}

static int longest_first(const void *left, const void *right)
{
    const struct span *a = *(const struct span *const *)left;
    const struct span *b = *(const struct span *const *)right;
    int64_t more_ns = (b->end_ns - b->start_ns) - (a->end_ns - a->start_ns);
    return more_ns ? (more_ns > 0 ? 1 : -1) : (a > b) - (a < b);
}

static void draw_legend(FILE *out, const struct kind *kind)
{
    unsigned inks = 0;
    for (size_t i = 0; i < kind->sample_count; i++)
        for (enum part part = 0; part < PART_COUNT; part++)
            inks |= kind->samples[i].ns[part] > 0 ? INK_BIT(ink_of(part)) : 0;
    ink_legend(out, inks);
}

void chart_panels(FILE *out, const struct analysis *analysis, const struct kind *kind,
                  int64_t width_ns)
{
    size_t all;
    const struct span **spans = spans_of(analysis, kind, &all);
    size_t count = width_ns > 0 ? MIN(all, MOST_PANELS) : 0;
    if (count)
        qsort(spans, all, sizeof *spans, longest_first);
    struct helpers helpers = {.collection = TIMELINE_NONE};
    draw_legend(out, kind);
    fputs("<div class=\"panels\">\n", out);
    for (size_t i = 0; i < count; i++) {
        if (i == PANELS_IN_VIEW)
            fprintf(out, "</div><details><summary>%zu more</summary><div class=\"panels\">\n",
                    count - i);
        draw_panel(out, analysis, team_of(&helpers, analysis, spans[i]), spans[i], width_ns);
    }
    fputs(count > PANELS_IN_VIEW ? "</div></details>\n" : "</div>\n", out);
    if (count && count < all)
        fprintf(out, "<p class=\"soft\">These are the %zu longest of %zu.</p>\n", count, all);
    team_free(&helpers.team);
    free(spans);
}
