/* A libFuzzer target for the reader that FUZZ_READER names. Beyond not crashing, whatever it makes
 * must keep the promises of timeline.h. */
#include "tools/rampgc/trace/readers.h"

#include <assert.h>

#ifndef FUZZ_READER
#define FUZZ_READER read_any_format
#endif

#define FUZZ_MAX_BYTES (4 << 20)

struct trickle {
    struct stream stream;
    struct text rest;
};

/* Small pieces of varying size, as from a pipe, so that refills land everywhere. */
static size_t fill_by_trickle(struct stream *stream, char *into, size_t room)
{
    struct text *rest = &((struct trickle *)stream)->rest;
    size_t count = rest->length ? 1 + (uint8_t)rest->start[0] : 0;
    count = count < rest->length ? count : rest->length;
    assert(count <= room);
    memcpy(into, rest->start, count);
    text_skip(rest, count);
    return count;
}

static void check_states(const struct timeline *timeline, uint32_t thread, int64_t from, int64_t to)
{
    struct state_cursor cursor = timeline_states(timeline, thread, from, to);
    struct state_interval interval;
    while (timeline_next_state(&cursor, &interval)) {
        assert(interval.start_ns == from && interval.end_ns > from);
        assert(interval.state == THREAD_RUNNING ? interval.cpu < timeline->cpu_count
                                                : interval.cpu == TIMELINE_NONE);
        from = interval.end_ns;
    }
    assert(from == to);
}

static void check_span(const struct timeline *timeline, uint32_t index)
{
    struct timeline_span span = timeline_span(timeline, index);
    assert(span.name && span.thread < timeline->thread_count);
    assert(timeline->start_ns <= span.start_ns && span.start_ns <= span.end_ns &&
           span.end_ns <= timeline->end_ns);
    check_states(timeline, span.thread, span.start_ns, span.end_ns);
    if (span.parent == TIMELINE_NONE)
        return;
    struct timeline_span parent = timeline_span(timeline, span.parent);
    assert(span.parent < index && parent.thread == span.thread && parent.depth + 1 == span.depth);
    assert(parent.start_ns <= span.start_ns && span.end_ns <= parent.end_ns);
}

static void check_timeline(const struct timeline *timeline)
{
    for (uint32_t i = 0; i < timeline->thread_count; i++)
        check_states(timeline, i, timeline->start_ns, timeline->end_ns);
    for (uint32_t i = 0; i < timeline->span_count && i < 1000; i++)
        check_span(timeline, i);
    for (uint32_t i = 0; i < timeline->cpu_count; i++) {
        const struct timeline_cpu *cpu = &timeline->cpus[i];
        for (size_t step = 1; step < cpu->step_count; step++)
            assert(cpu->steps[step - 1].start_ns < cpu->steps[step].start_ns);
    }
    for (uint32_t i = 0; i < timeline->frame_count; i++) {
        const struct timeline_frame *frame = &timeline->frames[i];
        assert(0 <= frame->start_ns && frame->start_ns <= frame->end_ns);
        assert(i == 0 || frame[-1].start_ns <= frame->start_ns);
    }
    for (uint32_t i = 0; i < timeline->warning_count; i++)
        assert(!strchr(timeline->warnings[i], '\n'));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct reading reading = {.builder = builder_new(), .max_bytes = FUZZ_MAX_BYTES};
    struct trickle input = {{.reading = &reading, .fill = fill_by_trickle},
                            {(const char *)data, size}};
    stream_run(&input.stream, FUZZ_READER, NULL);

    struct trace_error error;
    struct timeline *timeline = builder_finish(reading.builder, &error);
    if (timeline)
        check_timeline(timeline);
    else
        assert(error.message[0] && !strchr(error.message, '\n'));
    timeline_free(timeline);
    return 0;
}
