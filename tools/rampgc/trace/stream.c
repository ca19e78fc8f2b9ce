#include "tools/rampgc/trace/stream.h"

#include <errno.h>
#include <stdlib.h>

struct stream stream_of_memory(struct reading *reading, const void *bytes, size_t size)
{
    return (struct stream){.reading = reading, .unread = {size ? bytes : "", size}, .ended = true};
}

bool stream_run(struct stream *stream, stream_reader *reader, void *context)
{
    struct reading *reading = stream->reading;
    if (reading->layers > TRACE_MAX_LAYERS) {
        builder_fail(reading->builder,
                     "its compression is nested more than %d deep, the limit; unpack it first",
                     TRACE_MAX_LAYERS);
        return false;
    }
    stream->unread = text_of("");
    reading->layers++;
    bool found = reader(stream, context);
    reading->layers--;
    free(stream->buffer);
    return found;
}

/* Moves the unread bytes to the front. The buffer grows only as bytes really arrive, so a false
 * length in a file costs nothing. */
static bool make_room(struct stream *stream)
{
    if (stream->buffer && stream->unread.start != stream->buffer)
        memmove(stream->buffer, stream->unread.start, stream->unread.length);
    if (!stream->buffer || stream->capacity - stream->unread.length < STREAM_BUFFER_BYTES / 2) {
        size_t larger = stream->capacity ? 2 * stream->capacity : STREAM_BUFFER_BYTES;
        char *grown = realloc(stream->buffer, larger);
        if (!grown)
            return false;
        stream->buffer = grown;
        stream->capacity = larger;
    }
    stream->unread.start = stream->buffer;
    return true;
}

struct text stream_peek(struct stream *stream, size_t wanted)
{
    struct builder *builder = stream->reading->builder;
    while (stream->unread.length < wanted && !stream->ended && !builder_failed(builder)) {
        if (!make_room(stream)) {
            builder_out_of_memory(builder);
            break;
        }
        size_t held = stream->unread.length;
        size_t made = stream->fill(stream, stream->buffer + held, stream->capacity - held);
        stream->unread.length += made;
        stream->ended = made == 0;
    }
    if (builder_failed(builder))
        stream->unread = text_of("");
    return stream->unread;
}

bool stream_line(struct stream *stream, struct text *line, bool *whole)
{
    if (!stream->line_end)
        stream->line_end = *line_end_of(stream_peek(stream, STREAM_BUFFER_BYTES));
    bool too_long = false;
    for (size_t searched = 0;;) {
        struct text bytes = stream_peek(stream, searched + 1);
        const char *end = bytes.length > searched ? memchr(bytes.start + searched, stream->line_end,
                                                           bytes.length - searched)
                                                  : NULL;
        if (end || bytes.length <= searched) {
            size_t length = end ? (size_t)(end - bytes.start) : bytes.length;
            *whole = end != NULL;
            *line = (struct text){bytes.start, too_long ? 0 : length};
            text_trim_end(line);
            stream_skip(stream, length + *whole);
            return bytes.length != 0;
        }
        searched = bytes.length;
        if (searched >= STREAM_BUFFER_BYTES) {
            too_long = true;
            stream_skip(stream, searched);
            searched = 0;
        }
    }
}

void reading_fail_to_spool(struct builder *builder)
{
    builder_fail_in_system(
        builder, "cannot keep it in a temporary file: %s; make room in " P_tmpdir, strerror(errno));
}

void reading_check_size(struct reading *reading, uint64_t bytes)
{
    if (bytes > reading->max_bytes)
        builder_fail(reading->builder,
                     "it holds more than %.4g GiB, the limit; record a shorter trace or fewer "
                     "events",
                     (double)reading->max_bytes / (1 << 30));
}

void reading_count_file(struct reading *reading, size_t bytes)
{
    reading->file_bytes += bytes;
    reading_check_size(reading, reading->file_bytes);
    progress_update(&reading->progress, "reading", reading->file_bytes, reading->file_size);
}

void reading_count_expanded(struct reading *reading, size_t bytes)
{
    reading->expanded_bytes += bytes;
    reading_check_size(reading, reading->expanded_bytes);
    if (reading->expanded_bytes > TRACE_FREE_EXPANSION_BYTES &&
        reading->expanded_bytes / TRACE_MAX_EXPANSION > reading->file_bytes)
        builder_fail(reading->builder,
                     "it decompresses to more than %d times its size, the limit; if it is a real "
                     "trace, unpack it first",
                     TRACE_MAX_EXPANSION);
    reading_count_file(reading, 0);
}
