#include "tools/rampgc/report/chart_frames.h"

#include "tools/rampgc/common/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* More than this are summed into columns. */
#define MOST_BOXES 40
/* Frames overlap in a pipeline, and then take a tier each. */
#define MOST_TIERS 3
#define TIER_PITCH 28
#define BOX_HEIGHT 20
/* Of the view. A deadline's line would hide a smaller frame. */
#define SMALLEST_PHASE 0.01
#define SMALLEST_WITH_DEADLINE 0.03

/* Frames */

static enum ink ink_of_frame(const struct frame *frame)
{
    static const enum ink inks[] = {[BLAME_NONE] = INK_LATE,
                                    [BLAME_OVERLAP] = INK_LATE_OVERLAP,
                                    [BLAME_PART] = INK_LATE_IN_PART,
                                    [BLAME_CAUSE] = INK_LATE_BY_GC};
    return frame->late ? inks[frame->blame] : INK_ON_TIME;
}

void cover_frames(struct plot *plot, const struct impact *impact, const struct process *process,
                  double top, double floor_y)
{
    static const double heights[] = {[INK_ON_TIME] = 0.25,
                                     [INK_LATE] = 0.5,
                                     [INK_LATE_OVERLAP] = 0.7,
                                     [INK_LATE_IN_PART] = 0.85,
                                     [INK_LATE_BY_GC] = 1};
    struct columns covers[INK_LATE_BY_GC + 1] = {0};
    for (int64_t i = 0; i < process->toll.frames; i++) {
        const struct frame *frame = &impact->frames[process->first_frame + i];
        columns_add(&covers[ink_of_frame(frame)], plot, frame->start_ns, frame->end_ns, 1);
    }
    for (enum ink ink = INK_ON_TIME; ink <= INK_LATE_BY_GC; ink++)
        plot_cover(plot, ink, &covers[ink], floor_y - heights[ink] * (floor_y - top), floor_y);
}

static void draw_frame(struct plot *plot, const struct frame *frame, double top)
{
    struct figure length = figure_time((double)(frame->end_ns - frame->start_ns));
    struct box box = {plot_time(plot, frame->start_ns),
                      plot_time(plot, frame->end_ns),
                      top,
                      BOX_HEIGHT,
                      ink_of_frame(frame),
                      {length.text},
                      .must_show = true};
    double deadline = box.to - (double)frame->lateness_ns;
    svg_begin_group(plot->out, "%s: %s", length.text, ink_meaning(box.ink));
    bool is_thin = box.to - box.from < SMALLEST_WITH_DEADLINE * (plot->x.high - plot->x.low);
    if (!frame->lateness_ns || is_thin || deadline <= plot->x.low || deadline >= plot->x.high) {
        plot_box(plot, &box);
        svg_end_group(plot->out);
        return;
    }
    /* Either side of the deadline has its own label, so that the line crosses none. */
    struct figure lateness = figure_time((double)frame->lateness_ns);
    char *whole = text_format("%s frame", length.text);
    char *late = text_format("%s late", lateness.text);
    char *more = text_format("+%s", lateness.text);
    plot_box(plot, &(struct box){box.from, deadline, top, BOX_HEIGHT, box.ink,
                                 .labels = {whole, length.text}});
    plot_box(
        plot,
        &(struct box){deadline, box.to, top, BOX_HEIGHT, box.ink, {late, more}, .must_show = true});
    plot_rule(plot, "halo", deadline, top, top + BOX_HEIGHT);
    plot_rule(plot, "deadline", deadline, top - 4, top + BOX_HEIGHT + 4);
    plot->inks |= INK_BIT(INK_DEADLINE);
    svg_end_group(plot->out);
    free(more);
    free(late);
    free(whole);
}

/* Gives each frame the first tier that is free. Returns how many it took, or 0 for too many. */
static int assign_tiers(const struct frame *const *frames, size_t count, int tiers[MOST_BOXES])
{
    int64_t free_from_ns[MOST_TIERS];
    int used = 0;
    for (size_t i = 0; i < count; i++) {
        int tier = 0;
        while (tier < used && free_from_ns[tier] > frames[i]->start_ns)
            tier++;
        if (tier == MOST_TIERS || i == MOST_BOXES)
            return 0;
        used = MAX(used, tier + 1);
        free_from_ns[tier] = frames[i]->end_ns;
        tiers[i] = tier;
    }
    return used;
}

void draw_frames_lane(struct plot *plot, const struct scene *scene)
{
    const struct impact *impact = &scene->analysis->impact;
    if (!scene->process->toll.frames)
        return;
    const struct frame **frames = NULL;
    size_t count = 0, late = 0;
    for (int64_t i = 0; i < scene->process->toll.frames; i++) {
        const struct frame *frame = &impact->frames[scene->process->first_frame + i];
        if (scene_shows(scene, frame->start_ns, frame->end_ns)) {
            APPEND(frames, count) = frame;
            late += frame->late;
        }
    }
    int tiers[MOST_BOXES];
    int tier_count = assign_tiers(frames, count, tiers);
    char *note =
        count ? text_format("%zu of %zu in view late", late, count) : text_format("none in view");
    plot_begin_row(plot,
                   &(struct row){"frames", note, .height = 8 + TIER_PITCH * MAX(tier_count, 1)});
    for (size_t i = 0; i < count && tier_count; i++)
        draw_frame(plot, frames[i], 8 + TIER_PITCH * tiers[i]);
    if (!tier_count) {
        plot_begin_columns(plot);
        cover_frames(plot, impact, scene->process, 4, 4 + TIER_PITCH);
        plot_end_columns(plot);
    }
    plot_end_row(plot);
    free(note);
    free(frames);
}

/* Collections */

void add_activity(struct activity *activity, const struct plot *plot, const struct impact *impact,
                  const struct collection *collection)
{
    for (uint32_t i = 0; i < collection->stint_count; i++) {
        const struct stint *stint = &impact->stints[collection->first_stint + i];
        if (is_pause_of(collection, stint))
            columns_add(&activity->pauses, plot, stint->start_ns, stint->end_ns, 1);
        else if (stint->role != ROLE_WAIT && collection->is_concurrent)
            columns_add(&activity->concurrent, plot, stint->start_ns, stint->end_ns, 1);
    }
}

void draw_activity(struct plot *plot, const struct activity *activity, double top, double floor_y)
{
    plot_cover(plot, INK_CYCLE, &activity->concurrent, top + 3, floor_y - 3);
    plot_cover(plot, INK_PAUSE, &activity->pauses, top, floor_y);
}

/* The spans directly inside the scene's own that are wide enough to see, one at a time. */
static const struct span **phases_of(const struct scene *scene, size_t *count)
{
    const struct analysis *analysis = scene->analysis;
    const struct span **phases = NULL;
    *count = 0;
    for (size_t i = 0; i < analysis->span_count; i++) {
        const struct span *span = &analysis->spans[i];
        if (span->parent == TIMELINE_NONE || !scene_shows(scene, span->start_ns, span->end_ns) ||
            (*count && span->start_ns < phases[*count - 1]->end_ns))
            continue;
        double share =
            (double)(span->end_ns - span->start_ns) / (double)(scene->to_ns - scene->from_ns);
        if (share >= SMALLEST_PHASE && scene_is_led_by(scene, span->parent))
            APPEND(phases, *count) = span;
    }
    return phases;
}

static void draw_phase(struct plot *plot, const struct analysis *analysis, const struct span *span,
                       double top)
{
    const char *name = span_details(analysis->timeline, span).name;
    const char *outer = span_details(analysis->timeline, &analysis->spans[span->parent]).name;
    size_t shared = strlen(outer);
    const char *brief =
        strncmp(name, outer, shared) == 0 && name[shared] == '.' ? name + shared + 1 : name;
    struct figure length = figure_time((double)(span->end_ns - span->start_ns));
    char *label = text_format("%s %s", brief, length.text);
    svg_begin_group(plot->out, "%s: %s", name, length.text);
    plot_box(plot,
             &(struct box){plot_time(plot, span->start_ns), plot_time(plot, span->end_ns), top,
                           BOX_HEIGHT, INK_PHASE, .labels = {label, brief}, .name = brief});
    svg_end_group(plot->out);
    free(label);
}

void draw_collection_lane(struct plot *plot, const struct scene *scene)
{
    const struct impact *impact = &scene->analysis->impact;
    struct columns others = {0};
    for (int64_t i = 0; i < scene->process->toll.collections; i++) {
        const struct collection *other = &impact->collections[scene->process->collections[i]];
        if (scene->process->collections[i] != scene->index)
            columns_add(&others, plot, other->start_ns, other->end_ns, 1);
    }
    struct activity activity = {0};
    add_activity(&activity, plot, impact, &scene->collection);
    plot_begin_row(plot, &(struct row){"collection", .height = 24});
    plot_begin_columns(plot);
    plot_cover(plot, INK_OTHER_COLLECTION, &others, 8, 16);
    draw_activity(plot, &activity, 5, 19);
    plot_end_columns(plot);
    plot_end_row(plot);

    size_t count;
    const struct span **phases = phases_of(scene, &count);
    if (count) {
        plot_begin_row(plot, &(struct row){"  phases", .height = BOX_HEIGHT + 4});
        for (size_t i = 0; i < count; i++)
            draw_phase(plot, scene->analysis, phases[i], 2);
        plot_end_row(plot);
        /* The lane's name says what they are. */
        plot->inks &= ~INK_BIT(INK_PHASE);
    }
    free(phases);
}
