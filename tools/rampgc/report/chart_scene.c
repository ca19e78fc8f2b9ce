#include "tools/rampgc/report/chart_scene.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/chart_frames.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#define THREAD_FLOOR 31
#define STATE_HEIGHT 18
#define BLOCKED_HEIGHT 26
/* In pixels: a moment awake still shows in a column that is mostly sleep. */
#define LEAST_HEIGHT 2

#define MOST_CPUS 4
#define CLOCK_TOP 8

/* Threads */

/* From the floor up. */
enum layer {
    LAYER_COLLECTING,
    LAYER_OTHER_WORK,
    LAYER_RUNNABLE,
    LAYER_UNKNOWN,
    LAYER_COUNT
};

static void measure_states(struct columns layers[LAYER_COUNT], const struct plot *plot,
                           const struct scene *scene, uint32_t thread)
{
    static const enum layer layer_of[] = {[THREAD_RUNNING] = LAYER_OTHER_WORK,
                                          [THREAD_RUNNABLE] = LAYER_RUNNABLE,
                                          [THREAD_UNKNOWN] = LAYER_UNKNOWN};
    const struct timeline *timeline = scene->analysis->timeline;
    struct state_interval now;
    struct state_cursor cursor = timeline_states(timeline, thread, scene->from_ns, scene->to_ns);
    while (timeline_next_state(&cursor, &now))
        if (now.state != THREAD_SLEEPING)
            columns_add(&layers[layer_of[now.state]], plot, now.start_ns, now.end_ns, 1);
    for (const struct shift *shift = scene->shifts; shift < scene->shifts + scene->shift_count;
         shift++) {
        if (shift->thread != thread)
            continue;
        cursor = timeline_states(timeline, thread, shift->start_ns, shift->end_ns);
        while (timeline_next_state(&cursor, &now)) {
            if (now.state != THREAD_RUNNING)
                continue;
            columns_add(&layers[LAYER_COLLECTING], plot, now.start_ns, now.end_ns, 1);
            columns_add(&layers[LAYER_OTHER_WORK], plot, now.start_ns, now.end_ns, -1);
        }
    }
}

/* Each column is filled with its states' shares, so that dense switching reads as a load. */
static void draw_states(struct plot *plot, const struct scene *scene, uint32_t thread)
{
    static const enum ink inks[] = {INK_COLLECTING, INK_OTHER_WORK, INK_RUNNABLE,
                                    INK_UNKNOWN_STATE};
    const double rounding = 1e-9;
    struct columns layers[LAYER_COUNT] = {0};
    measure_states(layers, plot, scene, thread);
    for (int i = 0; i < PLOT_COLUMNS; i++) {
        double height = 0;
        for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
            double share = layers[layer].at[i];
            height += STATE_HEIGHT * share;
            layers[layer].at[i] =
                share > rounding ? THREAD_FLOOR - fmax(round(height), LEAST_HEIGHT) : NAN;
        }
    }
    svg_line(plot->out, "axis", 0, THREAD_FLOOR - 0.5, PLOT_COLUMNS, THREAD_FLOOR - 0.5);
    plot->inks |= INK_BIT(INK_SLEEPING_LINE);
    for (int layer = LAYER_COUNT - 1; layer >= 0; layer--)
        plot_fill(plot, inks[layer], &layers[layer], THREAD_FLOOR);
}

/* For other collections too, as a frame's blame counts them all. */
static void draw_blocks(struct plot *plot, const struct scene *scene, uint32_t thread)
{
    const struct impact *impact = &scene->analysis->impact;
    struct columns cover = {0};
    for (size_t i = 0; i < impact->stint_count; i++) {
        const struct stint *stint = &impact->stints[i];
        if (stint->thread == thread && stint->blocks &&
            scene_shows(scene, stint->start_ns, stint->end_ns))
            columns_add(&cover, plot, stint->start_ns, stint->end_ns, 1);
    }
    plot_cover(plot, INK_BLOCKED, &cover, THREAD_FLOOR - BLOCKED_HEIGHT, THREAD_FLOOR);
}

static char *describe_player(const struct player *player)
{
    if (player->blocked_ns)
        return text_format("%sblocked %s", player->casting == CAST_LEADER ? "collects; " : "",
                           figure_time((double)player->blocked_ns).text);
    if (player->casting == CAST_PROGRAM)
        return text_format("draws frames; not blocked");
    const char *role = player->casting == CAST_LEADER ? "leads" : "worker";
    if (!player->running_ns && !player->runnable_ns)
        return text_format("%s", role);
    return text_format("%s; ran %s", role, figure_time((double)player->running_ns).text);
}

static void draw_thread_lane(struct plot *plot, const struct scene *scene,
                             const struct player *player)
{
    const struct timeline_thread *thread = &scene->analysis->timeline->threads[player->thread];
    char *name = *thread->name ? text_format("%s (%d)", thread->name, thread->tid)
                               : text_format("thread %d", thread->tid);
    char *note = scene->is_close_up ? NULL : describe_player(player);
    plot_begin_row(plot, &(struct row){name, note, .height = THREAD_FLOOR + 5});
    plot_begin_columns(plot);
    draw_blocks(plot, scene, player->thread);
    if (scene->analysis->timeline->switch_count)
        draw_states(plot, scene, player->thread);
    plot_end_columns(plot);
    plot_end_row(plot);
    free(note);
    free(name);
}

/* CPUs */

/* The stretches in view for which the collection's threads ran at a known clock; for free(). */
static struct piece *clocked_pieces(const struct scene *scene, size_t *count)
{
    struct piece *pieces = NULL;
    *count = 0;
    for (size_t i = 0; i < scene->shift_count; i++) {
        const struct shift *shift = &scene->shifts[i];
        if (!scene_shows(scene, shift->start_ns, shift->end_ns))
            continue;
        struct piece_cursor cursor =
            pieces_of(scene->analysis->timeline, shift->thread,
                      MAX(shift->start_ns, scene->from_ns), MIN(shift->end_ns, scene->to_ns));
        for (struct piece piece; next_piece(&cursor, &piece);)
            if (piece.state == THREAD_RUNNING && piece.clock.khz)
                APPEND(pieces, *count) = piece;
    }
    return pieces;
}

/* A CPU's lane, as heights. */
struct clock_lane {
    struct scale y;
    struct columns clock, limit;
    struct columns busy; /* the share for which the collection had the CPU */
    double relative_capacity;
};

/* Where the collection ran, the lane is filled to the CPU's maximum with the parts of that time. */
static void fill_parts(struct plot *plot, const struct clock_lane *lane)
{
    enum {
        CAPPED,
        CLOCK,
        CORE,
        WORK,
        COUNT
    };
    static const enum ink inks[COUNT] = {INK_CAPPED, INK_CLOCK, INK_CORE, INK_COLLECTING};
    struct columns tops[COUNT];
    double floor_y = lane->y.from;
    /* Columns that are partly busy take turns, so that the filled area is true. */
    double owed = 0.5;
    for (int i = 0; i < PLOT_COLUMNS; i++) {
        owed += lane->busy.at[i];
        bool is_filled = owed >= 1 && lane->busy.at[i] > 0 && !isnan(lane->clock.at[i]);
        owed -= is_filled;
        double clock = lane->clock.at[i];
        double limit = isnan(lane->limit.at[i]) ? lane->y.to : fmin(lane->limit.at[i], clock);
        double heights[COUNT + 1] = {lane->y.to, limit, clock,
                                     floor_y - (floor_y - clock) * lane->relative_capacity,
                                     floor_y};
        for (int part = 0; part < COUNT; part++)
            tops[part].at[i] =
                is_filled && heights[part + 1] - heights[part] > 0.1 ? heights[part] : NAN;
    }
    for (int part = 0; part < COUNT; part++)
        plot_fill(plot, inks[part], &tops[part], floor_y);
}

static char *describe_cpu(const struct analysis *analysis, uint32_t cpu,
                          const struct attribution *time)
{
    const struct reference *reference = analysis->reference;
    struct text_stream text;
    FILE *out = text_start(&text);
    fprintf(out, "%s of %s MHz", figure_mhz(attribution_mhz(time)).text,
            figure_mhz(reference->cpus[cpu].max_khz / 1e3).text);
    if (reference->sources[cpu] == MAX_HIGHEST_SEEN)
        fputs(", the highest seen", out);
    if (clock_is_emulated(analysis->timeline))
        fputs(", emulated", out);
    if (time->capped_ns)
        fprintf(out, "; limit %s",
                figure_mhz(time->capped_khz_ns / (double)time->capped_ns / 1e3).text);
    return text_finish(&text);
}

static void draw_clock_lane(struct plot *plot, const struct analysis *analysis, uint32_t cpu,
                            const struct piece *pieces, size_t count, double floor_y)
{
    const struct cpu_reference *full = &analysis->reference->cpus[cpu];
    const struct timeline_cpu *steps = &analysis->timeline->cpus[cpu];
    struct clock_lane lane = {{0, full->max_khz, floor_y, CLOCK_TOP, 1},
                              .relative_capacity = full->relative_capacity};
    lane.clock = columns_of_frequency(plot, steps, timeline_khz_at, &lane.y);
    lane.limit = columns_of_frequency(plot, steps, timeline_limit_at, &lane.y);
    for (int i = 0; i < PLOT_COLUMNS; i++)
        if (lane.limit.at[i] < CLOCK_TOP + 0.1)
            lane.limit.at[i] = NAN;
    struct attribution time = {0};
    for (const struct piece *piece = pieces; piece < pieces + count; piece++) {
        if (piece->cpu != cpu)
            continue;
        attribute_piece(&time, analysis->reference, piece, piece->end_ns - piece->start_ns);
        columns_add(&lane.busy, plot, piece->start_ns, piece->end_ns, 1);
    }

    char *name =
        text_format("CPU %u%s", cpu, full->relative_capacity < 1 ? ", a smaller core" : "");
    char *note = describe_cpu(analysis, cpu, &time);
    plot_begin_row(plot, &(struct row){name, note, .height = floor_y + 2});
    plot_begin_columns(plot);
    svg_line(plot->out, "grid", 0, CLOCK_TOP, PLOT_COLUMNS, CLOCK_TOP);
    svg_line(plot->out, "axis", 0, floor_y + 0.5, PLOT_COLUMNS, floor_y + 0.5);
    fill_parts(plot, &lane);
    plot->inks |= plot_outline(plot, "trace", &lane.clock, 0) ? INK_BIT(INK_CLOCK_LINE) : 0;
    plot->inks |= plot_outline(plot, "limit", &lane.limit, 0) ? INK_BIT(INK_LIMIT_LINE) : 0;
    plot_end_columns(plot);
    plot_end_row(plot);
    free(note);
    free(name);
}

/* Returns how many CPUs it left out. */
static size_t draw_clock_lanes(struct plot *plot, const struct scene *scene)
{
    uint32_t cpu_count = scene->analysis->timeline->cpu_count;
    size_t count;
    struct piece *pieces = clocked_pieces(scene, &count);
    double *ns_on_cpu = new_array(cpu_count, sizeof *ns_on_cpu);
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        used += ns_on_cpu[pieces[i].cpu] == 0;
        ns_on_cpu[pieces[i].cpu] += (double)(pieces[i].end_ns - pieces[i].start_ns);
    }
    for (uint32_t cpu = 0; cpu < cpu_count; cpu++)
        if (is_among_largest(ns_on_cpu, cpu_count, cpu, MOST_CPUS))
            draw_clock_lane(plot, scene->analysis, cpu, pieces, count, used > 2 ? 52 : 76);
    free(ns_on_cpu);
    free(pieces);
    return used > MOST_CPUS ? used - MOST_CPUS : 0;
}

static void say_left_out(FILE *out, size_t count, const char *thing, const char *reason)
{
    if (count)
        fprintf(out, "<p class=\"soft\">Not drawn: %zu more %s%s %s.</p>\n", count, thing,
                count == 1 ? "" : "s", reason);
}

void chart_scene(FILE *out, const struct scene *scene)
{
    const struct collection *collection = &scene->collection;
    struct plot plot = plot_begin(out, "One collection over time", PLOT_WITH_NAMES,
                                  plot_scale((double)(scene->from_ns - collection->start_ns),
                                             (double)(scene->to_ns - collection->start_ns)));
    plot.origin_ns = collection->start_ns;
    plot.band_ns = plot_time(&plot, collection->end_ns);
    draw_frames_lane(&plot, scene);
    draw_collection_lane(&plot, scene);
    for (size_t i = 0; i < scene->player_count; i++)
        draw_thread_lane(&plot, scene, &scene->players[i]);
    size_t cpus_left_out = draw_clock_lanes(&plot, scene);
    plot_end(&plot, tick_time);
    ink_legend(out, plot.inks);
    say_left_out(out, scene->players_left_out, "thread", "that worked or waited for it");
    say_left_out(out, cpus_left_out, "CPU", "that it ran on");
}
