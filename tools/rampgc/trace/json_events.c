#include "tools/rampgc/trace/json_events.h"

/* An ID may be any string or number. Those that no kernel would give are numbered from here. */
#define FIRST_ODD_ID (1 << 30)
#define INIT_TID 1

static struct text field_of(const struct json_event *event, enum json_field field)
{
    return (struct text){event->bytes[field], event->lengths[field]};
}

/* A double would round away the nanoseconds of a time since 1970. */
static bool parse_microseconds(struct text text, int64_t *ns)
{
    char number[64];
    char *end;
    if (!text.length || text.length >= sizeof number)
        return false;
    uint64_t whole;
    struct text rest = text;
    if (text_take_number(&rest, TRACE_MAX_NS / 1000, &whole) && !rest.length) {
        *ns = (int64_t)whole * 1000;
        return true;
    }
    memcpy(number, text.start, text.length);
    number[text.length] = '\0';
    long double value = strtold(number, &end) * 1000;
    if (*end || !(value > -TRACE_MAX_NS && value < TRACE_MAX_NS))
        return false;
    *ns = (int64_t)(value + (value < 0 ? -0.5L : 0.5L));
    return true;
}

static int32_t id_of(struct json_events *events, struct text id)
{
    uint64_t number = 0;
    struct text rest = id;
    if (text_take_number(&rest, FIRST_ODD_ID - 1, &number))
        text_take(&rest, ".0");
    if (!rest.length)
        return (int32_t)number;
    uint32_t index = names_intern(&events->odd_ids, id);
    if (index == TIMELINE_NONE)
        builder_out_of_memory(events->builder);
    else if (index >= TRACE_MAX_THREADS)
        builder_refuse_threads(events->builder);
    return FIRST_ODD_ID + (int32_t)(index % TRACE_MAX_THREADS);
}

/* TIMELINE_NONE after failing the builder. */
static uint32_t track_of(struct json_events *events, const struct json_event *event)
{
    struct json_thread thread = {id_of(events, field_of(event, JSON_PID)),
                                 id_of(events, field_of(event, JSON_TID)), TIMELINE_NONE};
    uint64_t key = (uint64_t)thread.pid << 32 | (uint32_t)thread.tid;
    uint32_t track = id_map_get(&events->thread_by_ids, key);
    if (track != TIMELINE_NONE)
        return track;

    track = (uint32_t)events->threads.count;
    if (thread.tid >= FIRST_ODD_ID)
        thread.name = builder_intern(events->builder, field_of(event, JSON_TID));
    if (thread.pid >= FIRST_ODD_ID && !id_map_holds(&events->named_pids, (uint64_t)thread.pid))
        builder_process_name(events->builder, thread.pid, field_of(event, JSON_PID));
    if (track == TRACE_MAX_THREADS)
        builder_refuse_threads(events->builder);
    else if (!ARRAY_PUSH(events->threads, thread) ||
             !id_map_put(&events->thread_by_ids, key, track))
        builder_out_of_memory(events->builder);
    return builder_failed(events->builder) ? TIMELINE_NONE : track;
}

static void read_metadata(struct json_events *events, const struct json_event *event)
{
    struct text name = field_of(event, JSON_ARGUMENT_NAME);
    if (text_is(field_of(event, JSON_NAME), "process_name")) {
        int32_t pid = id_of(events, field_of(event, JSON_PID));
        builder_process_name(events->builder, pid, name);
        if (!id_map_put(&events->named_pids, (uint64_t)pid, 0))
            builder_out_of_memory(events->builder);
    } else if (text_is(field_of(event, JSON_NAME), "thread_name") && name.length) {
        uint32_t track = track_of(events, event);
        if (track != TIMELINE_NONE)
            events->threads.items[track].name = builder_intern(events->builder, name);
    }
}

/* Older V8 calls the steps before and after a major collection MajorGC too. */
static struct text name_of(const struct json_event *event)
{
    static const char *const steps[][2] = {
        {"incremental marking", "MajorGC (incremental marking)"},
        {"incremental finalization step", "MajorGC (incremental marking)"},
        {"weak processing", "MajorGC (weak processing)"},
    };
    struct text name = field_of(event, JSON_NAME);
    for (size_t i = 0; text_is(name, "MajorGC") && i < sizeof steps / sizeof *steps; i++)
        if (text_is(field_of(event, JSON_ARGUMENT_TYPE), steps[i][0]))
            return text_of(steps[i][1]);
    return name;
}

static void read_slice(struct json_events *events, const struct json_event *event,
                       enum slice_kind kind)
{
    int64_t time_ns;
    int64_t duration_ns = 0;
    /* Chrome leaves the duration out, or makes it -1, where tracing stopped inside the event. */
    if (kind == SLICE_WHOLE &&
        (!event->lengths[JSON_DURATION] || text_is(field_of(event, JSON_DURATION), "-1")))
        kind = SLICE_ENDLESS;
    if (!parse_microseconds(field_of(event, JSON_TIME), &time_ns) ||
        (kind == SLICE_WHOLE &&
         !parse_microseconds(field_of(event, JSON_DURATION), &duration_ns))) {
        events->malformed++;
        return;
    }
    struct text name = name_of(event);
    uint32_t track = track_of(events, event);
    builder_slice(events->builder, track, kind, time_ns, duration_ns,
                  kind == SLICE_END && !name.length ? TIMELINE_NONE
                                                    : builder_intern(events->builder, name));
}

void json_events_add(struct json_events *events, const struct json_event *event)
{
    if (event->lengths[JSON_PHASE] != 1)
        return;
    events->count++;
    char phase = event->bytes[JSON_PHASE][0];
    if (phase == 'X')
        read_slice(events, event, SLICE_WHOLE);
    else if (phase == 'B')
        read_slice(events, event, SLICE_BEGIN);
    else if (phase == 'E')
        read_slice(events, event, SLICE_END);
    else if (phase == 'M')
        read_metadata(events, event);
}

void json_events_finish(struct json_events *events, bool has_kernel)
{
    /* Only init has thread 1, so any other process that does numbers its threads by itself. */
    struct id_map sandboxed = {0};
    for (size_t i = 0; has_kernel && i < events->threads.count; i++) {
        struct json_thread thread = events->threads.items[i];
        if (thread.tid == INIT_TID && thread.pid != INIT_TID &&
            !id_map_put(&sandboxed, (uint64_t)thread.pid, 0))
            builder_out_of_memory(events->builder);
    }
    for (uint32_t track = 0; track < events->threads.count; track++) {
        struct json_thread thread = events->threads.items[track];
        int32_t tid = builder_program_thread(events->builder, thread.pid, thread.tid,
                                             !id_map_holds(&sandboxed, (uint64_t)thread.pid));
        builder_place_track(events->builder, track, tid, false);
        /* The kernel's name is cut at 15 bytes. */
        if (thread.name != TIMELINE_NONE)
            builder_thread_name_at(events->builder, INT64_MAX, tid,
                                   builder_interned(events->builder, thread.name));
    }
    id_map_clear(&sandboxed);
    id_map_clear(&events->thread_by_ids);
    id_map_clear(&events->named_pids);
    names_free(&events->odd_ids);
    free(events->threads.items);
}
