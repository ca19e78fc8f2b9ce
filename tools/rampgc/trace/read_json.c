/* Chrome's JSON format: an array of events, alone or as an object's "traceEvents". It is parsed as
 * it streams by, so that only one value is held at a time. */
#include "tools/rampgc/trace/foreign.h"
#include "tools/rampgc/trace/json_events.h"
#include "tools/rampgc/trace/readers.h"

#include <inttypes.h>
#include <yajl/yajl_parse.h>

#define NO_FIELD JSON_FIELDS

enum section {
    SECTION_OTHER,
    SECTION_EVENTS,
    SECTION_KERNEL_TEXT,
    SECTION_PROCESS_LIST,
};

struct json_reader {
    struct reading *reading;
    struct json_events events;
    struct json_event event;
    unsigned depth;
    unsigned event_depth; /* of an event's fields, while inside the array of events; else 0 */
    enum section section;
    enum json_field field; /* that the next value is for */
    bool in_event;
    bool in_arguments;
    bool is_array;
    bool has_event_list;
    bool has_kernel;
    bool is_complete;
    bool is_cut;
    bool advanced;
    const char *foreign;
    uint64_t parsed_bytes;
};

static enum json_field field_named(struct text key)
{
    static const char *const keys[] = {
        [JSON_PHASE] = "ph",     [JSON_NAME] = "name", [JSON_TIME] = "ts",
        [JSON_DURATION] = "dur", [JSON_PID] = "pid",   [JSON_TID] = "tid",
    };
#pragma GCC unroll 8
    for (enum json_field field = 0; field < sizeof keys / sizeof *keys; field++) {
        if (text_is(key, keys[field]))
            return field;
    }
    return NO_FIELD;
}

static enum section section_named(struct text key)
{
    if (text_is(key, "traceEvents"))
        return SECTION_EVENTS;
    if (text_is(key, "systemTraceEvents"))
        return SECTION_KERNEL_TEXT;
    return text_is(key, "androidProcessDump") ? SECTION_PROCESS_LIST : SECTION_OTHER;
}

/* What each callback returns: whether to go on. */
static int advance(struct json_reader *reader)
{
    reader->advanced = true;
    reader->field = NO_FIELD;
    return !builder_failed(reader->events.builder);
}

static int on_key(void *context, const unsigned char *bytes, size_t length)
{
    struct json_reader *reader = context;
    struct text key = {(const char *)bytes, length};
    int goes_on = advance(reader);
    if (reader->depth == 1) {
        reader->section = section_named(key);
        reader->foreign = reader->foreign ? reader->foreign : foreign_by_json_key(key);
    } else if (reader->in_event && reader->depth == reader->event_depth) {
        reader->field = field_named(key);
        reader->in_arguments = text_is(key, "args");
    } else if (reader->in_arguments && reader->depth == reader->event_depth + 1) {
        reader->field = text_is(key, "name")   ? JSON_ARGUMENT_NAME
                        : text_is(key, "type") ? JSON_ARGUMENT_TYPE
                                               : NO_FIELD;
    }
    return goes_on;
}

static int on_number(void *context, const char *bytes, size_t length)
{
    struct json_reader *reader = context;
    if (reader->field != NO_FIELD) {
        length = length < NAME_MAX_BYTES ? length : NAME_MAX_BYTES;
        memcpy(reader->event.bytes[reader->field], bytes, length);
        reader->event.lengths[reader->field] = length;
    }
    return advance(reader);
}

static int on_string(void *context, const unsigned char *bytes, size_t length)
{
    struct json_reader *reader = context;
    if (reader->depth == 1 &&
        (reader->section == SECTION_KERNEL_TEXT || reader->section == SECTION_PROCESS_LIST)) {
        while (reader->is_cut && length && bytes[length - 1] != '\n')
            length--;
        struct stream text = stream_of_memory(reader->reading, bytes, length);
        reader->has_kernel |= read_embedded_ftrace(&text);
    }
    return on_number(context, (const char *)bytes, length);
}

static int on_null(void *context)
{
    return advance(context);
}

static int on_boolean(void *context, int value)
{
    (void)value;
    return advance(context);
}

static int descend(struct json_reader *reader)
{
    if (++reader->depth > JSON_MAX_DEPTH)
        builder_fail(reader->events.builder,
                     "its JSON is nested more than %d deep, the limit; check that it is a trace",
                     JSON_MAX_DEPTH);
    return advance(reader);
}

static int on_object(void *context)
{
    struct json_reader *reader = context;
    if (reader->depth + 1 == reader->event_depth) {
        reader->in_event = true;
        memset(reader->event.lengths, 0, sizeof reader->event.lengths);
    }
    return descend(reader);
}

static int on_array(void *context)
{
    struct json_reader *reader = context;
    reader->is_array |= reader->depth == 0;
    if (reader->depth == 0 || (reader->depth == 1 && reader->section == SECTION_EVENTS)) {
        reader->has_event_list |= reader->depth == 1;
        reader->event_depth = reader->depth + 2;
    }
    return descend(reader);
}

static int on_close(void *context)
{
    struct json_reader *reader = context;
    if (reader->in_event && reader->depth == reader->event_depth) {
        json_events_add(&reader->events, &reader->event);
        reader->in_event = reader->in_arguments = false;
    } else if (reader->depth + 1 == reader->event_depth) {
        reader->event_depth = 0;
    }
    reader->is_complete = --reader->depth == 0;
    return advance(reader) && !reader->is_complete;
}

/* Returns what is left after an error. The parser scans an unfinished value again with each piece,
 * so while one lasts the pieces double. */
static struct text parse(struct json_reader *reader, struct stream *stream, yajl_handle parser)
{
    for (size_t pending = 0;;) {
        struct text piece = stream_peek(stream, pending + 1);
        reader->advanced = false;
        if (!piece.length)
            return piece;
        if (yajl_parse(parser, (const unsigned char *)piece.start, piece.length) !=
            yajl_status_ok) {
            size_t used = yajl_get_bytes_consumed(parser);
            used = used && used <= piece.length ? used - 1 : 0;
            reader->parsed_bytes += used;
            stream_skip(stream, used);
            return stream_peek(stream, 64);
        }
        stream_skip(stream, piece.length);
        reader->parsed_bytes += piece.length;
        pending = reader->advanced ? 0 : pending + piece.length;
        if (pending > JSON_MAX_VALUE_BYTES)
            builder_fail(reader->events.builder,
                         "a JSON value is past the limit of %zu MiB; record a shorter trace, or "
                         "in Perfetto's format",
                         JSON_MAX_VALUE_BYTES >> 20);
    }
}

/* The array may end after any event, with or without a comma and its bracket. */
static bool ends_well(const struct json_reader *reader, struct text rest)
{
    if (reader->is_complete)
        return true;
    text_take(&rest, "]");
    text_skip_spaces(&rest);
    return reader->is_array && reader->depth == 1 && !rest.length;
}

static void report_syntax(const struct json_reader *reader, yajl_handle parser, bool has_events)
{
    unsigned char *error = yajl_get_error(parser, 0, NULL, 0);
    const char *cause = error ? (const char *)error : "";
    char message[200];
    snprintf(message, sizeof message, "the JSON is damaged at byte %" PRIu64 " (%.*s)",
             reader->parsed_bytes, (int)strcspn(cause, ".\n"), cause);
    yajl_free_error(parser, error);
    if (has_events)
        builder_warn_of_loss(reader->events.builder,
                             "%s, and was read up to there; mend it, or record it again", message);
    else
        builder_fail(reader->events.builder, "%s; mend it, or record it again", message);
}

bool read_chrome_json(struct stream *stream, void *context)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_close,
        .yajl_start_array = on_array,
        .yajl_end_array = on_close,
    };
    (void)context;
    struct builder *builder = stream->reading->builder;
    struct json_reader reader = {stream->reading, {.builder = builder}, .field = NO_FIELD};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &reader);
    yajl_config(parser, yajl_dont_validate_strings, 1);
    yajl_config(parser, yajl_allow_comments, 1);
    struct text rest = parse(&reader, stream, parser);
    bool is_whole = ends_well(&reader, rest);
    bool is_damaged = !is_whole && rest.length;
    reader.is_cut = !is_whole && !is_damaged;
    /* The kernel's text may be most of the file, so a cut string is closed for it to be read. The
     * letter finishes an escape. */
    if (reader.is_cut && reader.depth == 1 && reader.section == SECTION_KERNEL_TEXT &&
        !builder_failed(builder))
        yajl_parse(parser, (const unsigned char *)"n\"", 2);
    bool found = reader.events.count || reader.has_kernel || (reader.has_event_list && is_whole);
    /* Other JSON is no error yet: the next file in a zip may be the trace. */
    if (is_damaged &&
        (found || reader.has_event_list || (reader.is_array && stream->reading->layers == 1)))
        report_syntax(&reader, parser, found);
    yajl_free(parser);
    json_events_finish(&reader.events, reader.has_kernel);

    stream->reading->cut_short |= reader.is_cut && (found || reader.has_event_list);
    if (!found) {
        reading_note_foreign(stream->reading, reader.foreign);
        return false;
    }
    builder_format(builder, "Chrome JSON");
    if (reader.events.malformed)
        builder_warn_of_loss(builder,
                             "malformed events were left out (%" PRIu64
                             "); each needs its ts and dur as numbers of microseconds",
                             reader.events.malformed);
    return true;
}
