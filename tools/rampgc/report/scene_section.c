#include "tools/rampgc/report/scene_section.h"

#include "tools/rampgc/report/chart_scene.h"
#include "tools/rampgc/report/diagnosis.h"
#include "tools/rampgc/report/ink.h"
#include "tools/rampgc/report/page.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#define SMALLEST_SHARE 0.005

static void write_heading(FILE *out, const struct scene *scene, size_t number)
{
    const struct collection *collection = &scene->collection;
    char *process = describe_process(scene->process);
    char *caption = text_format(
        "%s%s, %s into the trace.", number == 1 ? "The worst collection, in " : "In ", process,
        figure_time((double)(collection->start_ns - scene->analysis->timeline->start_ns)).text);
    page_numbered_section(out, number, collection->name, caption);
    free(caption);
    free(process);
}

static void write_tiles(FILE *out, const struct scene *scene)
{
    const struct collection *collection = &scene->collection;
    int64_t length_ns = collection->end_ns - collection->start_ns;
    struct tile tiles[5];
    size_t count = 0;
    tiles[count++] = (struct tile){collection->closed ? "length" : "until the trace ends",
                                   figure_time((double)length_ns)};
    if (collection->closed && (double)collection->wall_ns < 0.99 * (double)length_ns)
        tiles[count++] = (struct tile){"under way", figure_time((double)collection->wall_ns)};
    if (collection->blocked_ns)
        tiles[count++] = (struct tile){"blocked", figure_time((double)collection->blocked_ns)};
    if (scene->process->toll.frames) {
        tiles[count].label = "late frames";
        snprintf(tiles[count++].value.text, sizeof tiles->value.text, "%u",
                 collection->late_frames);
    }
    if (attribution_known_clock(&scene->time))
        tiles[count++] =
            (struct tile){clock_is_emulated(scene->analysis->timeline) ? "MHz, emulated" : "MHz",
                          figure_mhz(attribution_mhz(&scene->time))};
    page_tiles(out, tiles, count);
}

static void say_frames(FILE *out, const struct scene *scene)
{
    uint32_t held = scene->frames_held;
    uint32_t met = scene->collection.late_frames - MIN(held, scene->collection.late_frames);
    if (held)
        fprintf(out, "It blocked %u late frame%s for %s. ", held, held == 1 ? "" : "s",
                figure_time((double)scene->collection.frames_held_ns).text);
    if (met)
        fprintf(out, "It overlaps %u %slate frame%s, with no wait for it in the trace. ", met,
                held ? "other " : "", met == 1 ? "" : "s");
}

static void say_part(FILE *out, const struct scene *scene, enum part part)
{
    const struct attribution *time = &scene->time;
    if (part == PART_CLOCK && scene->analysis->clock_is_lower_bound)
        fputs("at least ", out);
    fprintf(out, "%s %s",
            figure_percent((double)time->ns[part] / (double)attribution_wall(time)).text,
            part == PART_UNKNOWN_CLOCK ? "running (clock unknown)" : ink_meaning(ink_of(part)));
    if (part == PART_CLOCK && time->capped_ns)
        fprintf(out, " (%s of that to a frequency limit)",
                figure_percent((double)time->capped_ns / (double)time->ns[part]).text);
    if (part == PART_SLEEPING && time->paused_ns)
        fprintf(out, " (%s of that held up by pauses)",
                figure_percent((double)time->paused_ns / (double)time->ns[part]).text);
    if (part == PART_WORK && 2 * time->unsized_ns > time->ns[part])
        fputs(" (on a core that may be a small one)", out);
}

/* The largest first. */
static void say_parts(FILE *out, const struct scene *scene)
{
    struct attribution rest = scene->time;
    double least_ns = SMALLEST_SHARE * (double)attribution_wall(&rest);
    const char *separator = "Its time: ";
    for (;; separator = ", ") {
        enum part largest = 0;
        for (enum part part = 1; part < PART_COUNT; part++)
            largest = rest.ns[part] > rest.ns[largest] ? part : largest;
        if ((double)rest.ns[largest] <= least_ns)
            break;
        fputs(separator, out);
        say_part(out, scene, largest);
        rest.ns[largest] = 0;
    }
    fputs(least_ns > 0 ? "." : "", out);
}

void add_scene(FILE *out, const struct scene *scene, size_t number)
{
    write_heading(out, scene, number);
    write_tiles(out, scene);
    struct text_stream text;
    say_frames(text_start(&text), scene);
    if (scene->analysis->timeline->switch_count)
        say_parts(text.out, scene);
    char *caption = text_finish(&text);
    page_element(out, "<p class=\"caption\">", caption, "</p>\n");
    free(caption);
    chart_scene(out, scene);
    struct scene close_up;
    if (scene_close_up(scene, &close_up)) {
        fputs("<p class=\"caption strong\">Closer: the frame that it blocked longest</p>\n", out);
        chart_scene(out, &close_up);
    }
}
