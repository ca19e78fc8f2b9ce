#include "tools/rampgc/report/chart_overview.h"

#include "tools/rampgc/report/chart_frames.h"
#include "tools/rampgc/report/diagnosis.h"
#include "tools/rampgc/report/order.h"

#include <inttypes.h>
#include <math.h>

#define MOST_PROCESSES 8
/* In percent: what a scene's number takes on a phone. */
#define NUMBER_WIDTH 4.0

struct pin {
    double percent;
    size_t number;
};

static int by_place(const void *left, const void *right)
{
    return COMPARE(((const struct pin *)left)->percent, ((const struct pin *)right)->percent);
}

static void draw_pins(FILE *out, struct pin *pins, size_t count)
{
    SORT(pins, count, by_place);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "<svg x=\"%.2f%%\" y=\"16\"><path class=\"pin\" d=\"M-4 0h8l-4 6z\"/></svg>",
                pins[i].percent);
    /* Numbers make room for each other, and keep the order of their pins. */
    for (size_t i = 0; i < count; i++)
        pins[i].percent =
            fmax(pins[i].percent, i ? pins[i - 1].percent + NUMBER_WIDTH : NUMBER_WIDTH / 2);
    double last = 100 - NUMBER_WIDTH / 2;
    for (size_t i = count; i-- > 0; last -= NUMBER_WIDTH) {
        last = fmin(last, pins[i].percent);
        fprintf(out, "<text x=\"%.2f%%\" y=\"13\" class=\"strong middle\">%zu</text>", last,
                pins[i].number);
    }
}

static void draw_process_lane(struct plot *plot, const struct impact *impact,
                              const struct process *process, struct pin *pins, size_t pin_count)
{
    const struct toll *toll = &process->toll;
    char *name = describe_process(process);
    char *note = toll->frames ? text_format("%" PRId64 " of %" PRId64 " frames late",
                                            toll->late_frames, toll->frames)
                              : NULL;
    double top = pin_count ? 23 : 6;
    double frames_top = top + (toll->collections ? 16 : 0);
    double floor_y = frames_top + (toll->frames ? 24 : 0);
    struct activity activity = {0};
    for (int64_t i = 0; i < toll->collections; i++)
        add_activity(&activity, plot, impact, &impact->collections[process->collections[i]]);
    plot_begin_row(plot, &(struct row){name, note, .height = floor_y + 6});
    plot_begin_columns(plot);
    draw_activity(plot, &activity, top, top + 14);
    cover_frames(plot, impact, process, frames_top, floor_y);
    plot_end_columns(plot);
    draw_pins(plot->out, pins, pin_count);
    plot_end_row(plot);
    free(note);
    free(name);
}

void chart_overview(FILE *out, const struct analysis *analysis, const struct scene *scenes,
                    size_t count)
{
    const struct impact *impact = &analysis->impact;
    struct plot plot =
        plot_begin_trace(out, "Collections and frames through the trace", analysis->timeline);
    for (size_t rank = 0; rank < impact->ranked_count && rank < MOST_PROCESSES; rank++) {
        const struct process *process = &impact->processes[impact->ranking[rank]];
        struct pin pins[MOST_SCENES];
        size_t pin_count = 0;
        for (size_t i = 0; i < count; i++) {
            const struct collection *one = &scenes[i].collection;
            double middle = (plot_time(&plot, one->start_ns) + plot_time(&plot, one->end_ns)) / 2;
            if (scenes[i].process == process)
                pins[pin_count++] = (struct pin){scale_place(&plot.x, middle), i + 1};
        }
        draw_process_lane(&plot, impact, process, pins, pin_count);
    }
    plot_end(&plot, tick_time);
    ink_legend(out, plot.inks);
    if (impact->ranked_count > MOST_PROCESSES)
        fprintf(out, "<p class=\"soft\">These are the worst %d of %zu processes.</p>\n",
                MOST_PROCESSES, impact->ranked_count);
}
