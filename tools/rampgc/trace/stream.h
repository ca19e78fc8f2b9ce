/* Buffered bytes from a file, from memory, or from a layer that unwraps another stream. */
#ifndef RAMPGC_TOOLS_TRACE_STREAM_H
#define RAMPGC_TOOLS_TRACE_STREAM_H

#include "tools/rampgc/trace/builder.h"
#include "tools/rampgc/trace/progress.h"

#ifndef STREAM_BUFFER_BYTES
#define STREAM_BUFFER_BYTES ((size_t)256 << 10)
#endif
#define TRACE_MAX_LAYERS 8

/* No real trace shrinks this much, so past TRACE_FREE_EXPANSION_BYTES it marks a bomb. */
#define TRACE_MAX_EXPANSION 200
#define TRACE_FREE_EXPANSION_BYTES (UINT64_C(256) << 20)

/* What all the streams of one read share. */
struct reading {
    struct builder *builder;
    struct progress progress;
    uint64_t max_bytes;
    int descriptor;     /* of the file, if it has a size */
    uint64_t file_size; /* 0 for a pipe */
    uint64_t file_bytes;
    uint64_t expanded_bytes;
    unsigned layers;
    bool cut_short;
    const char *foreign; /* what the file is, if it is known and no trace */
};

/* `what` may be NULL. */
static inline void reading_note_foreign(struct reading *reading, const char *what)
{
    reading->foreign = reading->foreign ? reading->foreign : what;
}

struct stream {
    struct reading *reading;
    /* Makes up to `room` more bytes; 0 ends the stream. A layer's struct starts with its stream. */
    size_t (*fill)(struct stream *stream, char *into, size_t room);
    struct text unread;
    char *buffer;
    size_t capacity;
    bool ended;
    char line_end; /* 0 until the first line is read */
};

/* False if the stream holds no trace; it has then given the builder no event. */
typedef bool stream_reader(struct stream *stream, void *context);

struct stream stream_of_memory(struct reading *reading, const void *bytes, size_t size);

/* Runs `reader` on a stream that has only its `reading` and `fill` set, and frees its buffer. */
bool stream_run(struct stream *stream, stream_reader *reader, void *context);

/* The unread bytes: at least `wanted`, unless the stream ends first. They last until the next peek.
 * After the builder has failed there are none. */
struct text stream_peek(struct stream *stream, size_t wanted);

static inline void stream_skip(struct stream *stream, size_t count)
{
    text_skip(&stream->unread, count);
}

/* A carriage return ends lines only in text that has no line feed: elsewhere a name may hold one.
 */
static inline const char *line_end_of(struct text head)
{
    return text_holds(head, "\r") && !text_holds(head, "\n") ? "\r" : "\n";
}

/* The next line, without its end or trailing spaces; false after the last. `whole` says whether it
 * had an end. A line longer than the buffer, which no event is, comes back empty. */
bool stream_line(struct stream *stream, struct text *line, bool *whole);

/* After a temporary file could not be made or written, as errno says. */
void reading_fail_to_spool(struct builder *builder);

/* A `fill` reports through these, which enforce the limits on size and show progress. */
void reading_check_size(struct reading *reading, uint64_t bytes);
void reading_count_file(struct reading *reading, size_t bytes);
void reading_count_expanded(struct reading *reading, size_t bytes);

#endif
