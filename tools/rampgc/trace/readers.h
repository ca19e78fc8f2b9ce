/* The readers. Each is a stream_reader that needs no context. */
#ifndef RAMPGC_TOOLS_TRACE_READERS_H
#define RAMPGC_TOOLS_TRACE_READERS_H

#include "tools/rampgc/trace/stream.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define FTRACE_HEADER "# tracer:"
#define PERFETTO_MAX_PACKET_BYTES ((size_t)64 << 20)
#define JSON_MAX_VALUE_BYTES ((size_t)256 << 20)
#define JSON_MAX_DEPTH 1024

/* How long libtracecmd may go without yielding an event. It may first unpack the whole file. */
#ifndef TRACE_DAT_PATIENCE_MS
#define TRACE_DAT_PATIENCE_MS 5000
#endif
#define TRACE_DAT_BYTES_PER_MS 10000

bool read_perfetto(struct stream *stream, void *context);
bool read_ftrace_text(struct stream *stream, void *context);
bool read_systrace_html(struct stream *stream, void *context);
bool read_chrome_json(struct stream *stream, void *context);
bool read_trace_dat(struct stream *stream, void *context);

/* Picks one of the above by the content, unwrapping it as needed. */
bool read_any_format(struct stream *stream, void *context);

/* Reads ftrace text that came whole inside another format, whose slices it brings onto its clock.
 * Returns whether it has events. */
bool read_embedded_ftrace(struct stream *stream);

/* Moves past the start of the string in which an older systrace page keeps its trace. */
bool take_systrace_string(struct text *line);

/* Whether the stream starts with a well-formed packet. It consumes nothing. */
bool perfetto_starts(struct stream *stream);

#endif
