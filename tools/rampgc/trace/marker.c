/* What programs write to the kernel's marker file: atrace's spans, and rampgc's own notes. */
#include "tools/rampgc/trace/ftrace.h"
#include "tools/rampgc/trace/store.h"

#define MAX_RECORDER_WARNINGS 8

static int16_t clamp_field(struct text fields, const char *key)
{
    uint64_t value;
    if (!text_take_through(&fields, key, NULL) || !text_take_number(&fields, INT16_MAX, &value))
        return -1;
    return (int16_t)value;
}

static bool parse_note(struct builder *builder, struct text instant, struct span_note *note)
{
    if (text_take(&instant, "cycle heap=")) {
        note->has_cycle = true;
        return text_take_number(&instant, UINT64_MAX, &note->heap) &&
               text_take(&instant, " cycle=") &&
               text_take_number(&instant, UINT64_MAX, &note->cycle);
    }
    if (text_take(&instant, "boost status=")) {
        note->boost_status = builder_intern(builder, text_take_word(&instant));
        note->boost_requested = clamp_field(instant, "requested=");
        note->boost_granted = clamp_field(instant, "granted=");
        return true;
    }
    if (text_take(&instant, "clamp ")) {
        note->effective_clamp = clamp_field(instant, "effective=");
        return true;
    }
    return false;
}

static void read_clock_source(struct builder *builder, struct text fields)
{
    struct timeline *timeline = &builder->store->timeline;
    struct text source = text_take_word(&fields);
    builder->is_recording = true;
    builder->machine_has_no_clock = text_is(source, "none");
    if (text_is(source, "cycles"))
        timeline->clock_source = CLOCK_SOURCE_CYCLES;
    else if (text_is(source, "cpu-clock"))
        timeline->clock_source = CLOCK_SOURCE_SOFTWARE;
    if (text_take(&fields, " driver=") && !text_is(fields, "none"))
        timeline->clock_driver = builder_keep_name(builder, text_take_word(&fields));
}

bool builder_is_recording(const struct builder *builder)
{
    return builder->is_recording;
}

static void read_own_instant(struct builder *builder, int64_t time_ns, int32_t tid,
                             struct text instant)
{
    struct span_note note = EMPTY_NOTE;
    if (parse_note(builder, instant, &note)) {
        builder_note(builder, time_ns, tid, EVENT_NOTE, &note);
    } else if (text_is(instant, "abandon")) {
        builder_abandon_spans(builder, time_ns, tid);
    } else if (text_take(&instant, "clock source=")) {
        read_clock_source(builder, instant);
    } else if (text_take(&instant, "default span=")) {
        builder_list_name(builder, &builder->store->default_spans, instant);
    } else if (text_take(&instant, "default thread=")) {
        builder_list_name(builder, &builder->store->default_threads, instant);
    } else if (text_take(&instant, "warning ")) {
        struct text line = instant;
        text_take_through(&instant, "\n", &line);
        /* Any program can write these, and they must not crowd out the reader's own. */
        if (builder->store->warnings.count < MAX_RECORDER_WARNINGS)
            builder_warn(builder, "%.*s", (int)line.length, line.start);
    }
}

/* An app's ATrace has no instants, so there a note is an empty section. */
static void begin_section(struct builder *builder, int64_t time_ns, int32_t tid, struct text name)
{
    struct span_note note = EMPTY_NOTE;
    struct text rest = name;
    if (text_take(&rest, "rampgc.") && parse_note(builder, rest, &note))
        builder_note(builder, time_ns, tid, EVENT_SECTION_NOTE, &note);
    else
        builder_begin(builder, time_ns, tid, name);
}

static bool take_pid(struct text *marker, int32_t *pid)
{
    *pid = 0;
    text_skip_spaces(marker);
    text_take_int(marker, pid);
    return text_take(marker, "|");
}

void builder_marker(struct builder *builder, int64_t time_ns, int32_t tid, struct text marker)
{
    while (marker.length && marker.start[marker.length - 1] == '\n')
        marker.length--;

    int32_t pid;
    if (text_take(&marker, "B|")) {
        if (!take_pid(&marker, &pid))
            return;
        begin_section(builder, time_ns, tid, marker);
        builder_claim_process(builder, tid, pid);
    } else if (text_is(marker, "E") || text_starts(marker, "E|")) {
        builder_end(builder, time_ns, tid);
    } else if (text_take(&marker, "I|")) {
        if (take_pid(&marker, &pid) && text_take(&marker, "rampgc."))
            read_own_instant(builder, time_ns, tid, marker);
    } else if (text_take(&marker, "cpu_frequency:") ||
               text_take(&marker, "cpu_frequency_devlib:")) {
        ftrace_read_frequency(builder, time_ns, marker);
    }
}
