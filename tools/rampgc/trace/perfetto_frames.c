/* Android's FrameTimeline: when each frame was expected, when it was drawn, and the verdict. */
#include "tools/rampgc/trace/perfetto.h"

enum present_type {
    PRESENT_UNSPECIFIED,
    PRESENT_ON_TIME,
    PRESENT_LATE,
    PRESENT_EARLY,
    PRESENT_DROPPED,
};

enum jank {
    JANK_NONE = 1,
    JANK_BUFFER_STUFFING = 128,
    JANK_SF_STUFFING = 512,
    JANK_NON_ANIMATING = 2048,
    JANK_DISPLAY_NOT_ON = 8192,
    JANK_DISPLAY_POWER_CHANGE = 32768,
};

/* A stuffed queue shows every frame late, but evenly. The others nobody was watching. */
#define UNFELT_JANK                                                                       \
    (JANK_BUFFER_STUFFING | JANK_SF_STUFFING | JANK_NON_ANIMATING | JANK_DISPLAY_NOT_ON | \
     JANK_DISPLAY_POWER_CHANGE)

static bool is_late(int32_t present, uint32_t jank)
{
    if (present == PRESENT_DROPPED)
        return true;
    if (jank & ~(uint32_t)(JANK_NONE | UNFELT_JANK))
        return present != PRESENT_EARLY;
    return present == PRESENT_LATE && !(jank & UNFELT_JANK);
}

static void start_frame(struct perfetto_reader *reader, int64_t cookie, struct frame_start start)
{
    perfetto_put(reader, &reader->frame_by_cookie, (uint64_t)cookie,
                 (uint32_t)reader->frames.count);
    if (!ARRAY_PUSH(reader->frames, start))
        builder_out_of_memory(reader->builder);
}

/* Display and surface frames have the same fields under other numbers. Until its end comes a frame
 * has no length. */
#define START_FRAME(reader, time_ns, message, expected)                                         \
    start_frame(reader, (message)->cookie,                                                      \
                (struct frame_start){                                                           \
                    {.start_ns = (time_ns),                                                     \
                     .end_ns = (time_ns),                                                       \
                     .token = (message)->token,                                                 \
                     .pid = (message)->pid,                                                     \
                     .jank = (uint32_t)(message)->jank_type,                                    \
                     .late = is_late((message)->present_type, (uint32_t)(message)->jank_type)}, \
                    expected})

void perfetto_read_frame(struct perfetto_reader *reader, int64_t time_ns,
                         const Pf__FrameEvent *event)
{
    if (event->expected_display_frame_start)
        START_FRAME(reader, time_ns, event->expected_display_frame_start, true);
    else if (event->actual_display_frame_start)
        START_FRAME(reader, time_ns, event->actual_display_frame_start, false);
    else if (event->expected_surface_frame_start)
        START_FRAME(reader, time_ns, event->expected_surface_frame_start, true);
    else if (event->actual_surface_frame_start)
        START_FRAME(reader, time_ns, event->actual_surface_frame_start, false);
    else if (event->frame_end &&
             !ARRAY_PUSH(reader->frame_ends, (struct frame_end){event->frame_end->cookie, time_ns}))
        builder_out_of_memory(reader->builder);
}

/* Tokens count vsyncs, and process IDs have 22 bits. */
static uint64_t key_of(const struct timeline_frame *frame)
{
    return (uint64_t)frame->token << 22 ^ (uint32_t)frame->pid;
}

void perfetto_finish_frames(struct perfetto_reader *reader)
{
    struct frame_start *starts = reader->frames.items;
    for (size_t i = 0; i < reader->frame_ends.count && !builder_failed(reader->builder); i++) {
        struct frame_end end = reader->frame_ends.items[i];
        uint32_t index = id_map_get(&reader->frame_by_cookie, (uint64_t)end.cookie);
        if (index != TIMELINE_NONE && end.time_ns > starts[index].frame.start_ns)
            starts[index].frame.end_ns = end.time_ns;
    }
    struct id_map expected = {0};
    for (uint32_t i = 0; i < reader->frames.count; i++) {
        if (starts[i].is_expected && starts[i].frame.end_ns > starts[i].frame.start_ns)
            perfetto_put(reader, &expected, key_of(&starts[i].frame), i);
    }
    for (size_t i = 0; i < reader->frames.count; i++) {
        struct timeline_frame frame = starts[i].frame;
        uint32_t index = id_map_get(&expected, key_of(&frame));
        frame.deadline_ns = index == TIMELINE_NONE ? 0 : starts[index].frame.end_ns;
        if (!starts[i].is_expected)
            builder_frame(reader->builder, frame);
    }
    id_map_clear(&expected);
    id_map_clear(&reader->frame_by_cookie);
    free(reader->frames.items);
    free(reader->frame_ends.items);
}
