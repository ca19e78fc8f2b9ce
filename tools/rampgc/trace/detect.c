/* Tells the formats apart by their first bytes. */
#include "tools/rampgc/trace/foreign.h"
#include "tools/rampgc/trace/ftrace.h"
#include "tools/rampgc/trace/layers.h"
#include "tools/rampgc/trace/readers.h"

#include <strings.h>

/* The most that may come before a text trace's header or first event. */
#define BANNER_BYTES ((size_t)1 << 20)

enum format {
    FORMAT_UNKNOWN,
    FORMAT_DEFLATE,
    FORMAT_ZSTD,
    FORMAT_ZIP,
    FORMAT_UTF16,
    FORMAT_OTHER_COMPRESSION,
    FORMAT_TRACE_CMD_BINARY,
    FORMAT_CHROME_JSON,
    FORMAT_CENSUS,
    FORMAT_PERFETTO,
    FORMAT_FTRACE_TEXT,
    FORMAT_SYSTRACE_HTML,
    FORMAT_ATRACE_COMPRESSED,
};

static const struct {
    const char *magic;
    enum format format;
} magics[] = {
    {GZIP_MAGIC, FORMAT_DEFLATE},
    {"\x28\xb5\x2f\xfd", FORMAT_ZSTD},
    {"PK\x03\x04", FORMAT_ZIP},
    {"\xff\xfe", FORMAT_UTF16},
    {"\xfe\xff", FORMAT_UTF16},
    {"\x17\x08\x44tracing", FORMAT_TRACE_CMD_BINARY},
    {"\xfd\x37zXZ", FORMAT_OTHER_COMPRESSION},
    {"7z\xbc\xaf", FORMAT_OTHER_COMPRESSION},
    {"BZh9", FORMAT_OTHER_COMPRESSION},
    {"\x04\x22\x4d\x18", FORMAT_OTHER_COMPRESSION},
    {"{\"schema\":1,\"heap\":", FORMAT_CENSUS},
};

/* The headers that zlib writes for its four classes of level. */
static bool starts_zlib(struct text bytes)
{
    return text_starts(bytes, "\x78\x01") || text_starts(bytes, "\x78\x5e") ||
           text_starts(bytes, "\x78\x9c") || text_starts(bytes, "\x78\xda");
}

static bool starts_tag(struct text line, const char *tag)
{
    return line.length >= strlen(tag) && strncasecmp(line.start, tag, strlen(tag)) == 0;
}

/* An object with a key, or an array of objects. A log's lines may start with a bracket too. */
static bool starts_json(struct text text)
{
    bool is_array = text_take(&text, "[");
    text_skip_spaces(&text);
    if (is_array && (!text.length || text_starts(text, "]")))
        return true;
    if (!text_take(&text, "{"))
        return false;
    text_skip_spaces(&text);
    return text_starts(text, "\"") || (is_array && text_starts(text, "}"));
}

/* After a banner it takes more, since a banner may hold JSON too. */
static bool starts_events(struct text line, struct text from_here)
{
    from_here.length = from_here.length < 1024 ? from_here.length : 1024;
    return (text_starts(line, "{") && starts_json(from_here) &&
            text_holds(from_here, "\"traceEvents\"")) ||
           (text_starts(line, "[") && starts_json(from_here) && text_holds(from_here, "\"ph\""));
}

/* The kernel's comm column has room for 16 characters, and JSON can quote a whole ftrace on one
 * line, which would pass for a single event with a very long comm. */
static bool is_event(struct text line)
{
    struct ftrace_line event;
    return ftrace_split_line(line, &event) && !(starts_json(line) && event.comm.length > 16);
}

/* Looks for the first line that says what the text is. `rest` becomes where that format starts,
 * if its reader can't pass over a banner. */
static enum format detect_by_lines(struct text *rest)
{
    const char *line_end = line_end_of(*rest);
    text_take(rest, BYTE_ORDER_MARK);
    text_skip_spaces(rest);
    for (bool is_first = true; rest->length; is_first = false) {
        struct text from_here = *rest;
        struct text line = *rest;
        if (!text_take_through(rest, line_end, &line))
            text_skip(rest, rest->length);
        text_skip_spaces(&line);
        if (text_starts(line, FTRACE_HEADER) || is_event(line))
            return FORMAT_FTRACE_TEXT;
        if (is_first ? starts_json(from_here) : starts_events(line, from_here)) {
            *rest = from_here;
            return FORMAT_CHROME_JSON;
        }
        if (starts_tag(line, "<!doctype html") || starts_tag(line, "<html") ||
            starts_tag(line, "<script"))
            return FORMAT_SYSTRACE_HTML;
        if (text_holds(line, "TRACE:") && starts_zlib(*rest))
            return FORMAT_ATRACE_COMPRESSED;
    }
    return FORMAT_UNKNOWN;
}

/* Consumes nothing but a banner. */
static enum format detect(struct stream *stream)
{
    struct text head = stream_peek(stream, 32);
    for (size_t i = 0; i < sizeof magics / sizeof *magics; i++) {
        if (text_starts(head, magics[i].magic))
            return magics[i].format;
    }
    if (perfetto_starts(stream))
        return FORMAT_PERFETTO;

    head = stream_peek(stream, BANNER_BYTES);
    head.length = head.length < BANNER_BYTES ? head.length : BANNER_BYTES;
    /* A profile or a heap dump can hold any text, a page's or a trace's too. */
    const char *foreign = foreign_by_magic(head);
    struct text rest = head;
    enum format format = foreign ? FORMAT_UNKNOWN : detect_by_lines(&rest);
    if (format == FORMAT_ATRACE_COMPRESSED || format == FORMAT_CHROME_JSON)
        stream_skip(stream, (size_t)(rest.start - head.start));
    if (format != FORMAT_UNKNOWN)
        return format;
    if (starts_zlib(head))
        return FORMAT_DEFLATE;
    reading_note_foreign(stream->reading, foreign ? foreign : foreign_by_phrase(head));
    return FORMAT_UNKNOWN;
}

/* How many carriage returns, up to two, stand before every line feed. `adb shell` on old devices
 * adds one, and on Windows two. Compressed data that came through unharmed has bare line feeds. */
static size_t count_added_returns(struct text bytes)
{
    size_t fewest = 2;
    struct text line;
    if (!text_holds(bytes, "\n"))
        return 0;
    while (fewest && text_take_through(&bytes, "\n", &line)) {
        size_t returns = 0;
        while (returns < fewest && returns < line.length &&
               line.start[line.length - 1 - returns] == '\r')
            returns++;
        fewest = returns;
    }
    return fewest;
}

static bool read_deflated(struct stream *stream, void *context)
{
    return unwrap_deflate(stream, read_any_format, context);
}

static bool read_atrace_compressed(struct stream *stream)
{
    size_t returns = count_added_returns(stream_peek(stream, STREAM_BUFFER_BYTES));
    return returns ? unwrap_terminal(stream, returns, read_deflated, NULL)
                   : read_deflated(stream, NULL);
}

static bool looks_like_trace(struct stream *stream, void *context)
{
    (void)context;
    enum format format = detect(stream);
    if (format == FORMAT_OTHER_COMPRESSION || format == FORMAT_CENSUS)
        return false;
    if (format == FORMAT_CHROME_JSON)
        return text_holds(stream->unread, "\"ph\"");
    if (format != FORMAT_SYSTRACE_HTML)
        return format != FORMAT_UNKNOWN;
    struct text line;
    for (bool whole; stream_line(stream, &line, &whole);) {
        if (text_holds(line, "trace-data") || take_systrace_string(&line))
            return true;
    }
    return false;
}

static bool refuse(struct stream *stream, const char *reason)
{
    builder_fail(stream->reading->builder, "%s", reason);
    return false;
}

bool read_any_format(struct stream *stream, void *context)
{
    switch (detect(stream)) {
    case FORMAT_DEFLATE:
        return read_deflated(stream, context);
    case FORMAT_ZSTD:
        return unwrap_zstd(stream, read_any_format, context);
    case FORMAT_ZIP:
        return unwrap_zip(stream, read_any_format, looks_like_trace);
    case FORMAT_UTF16:
        return unwrap_utf16(stream, read_any_format, context);
    case FORMAT_ATRACE_COMPRESSED:
        return read_atrace_compressed(stream);
    case FORMAT_PERFETTO:
        return read_perfetto(stream, context);
    case FORMAT_FTRACE_TEXT:
        return read_ftrace_text(stream, context);
    case FORMAT_SYSTRACE_HTML:
        return read_systrace_html(stream, context);
    case FORMAT_TRACE_CMD_BINARY:
        return read_trace_dat(stream, context);
    case FORMAT_OTHER_COMPRESSION:
        return refuse(stream, "its compression is not gzip, zstd or zip; unpack it first");
    case FORMAT_CHROME_JSON:
        return read_chrome_json(stream, context);
    case FORMAT_CENSUS:
        return refuse(stream, "it is a census, not a trace; read it with `rampgc census`");
    case FORMAT_UNKNOWN:
        break;
    }
    return false;
}
