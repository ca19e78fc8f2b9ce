/* Each runs `reader` on what `source` unwraps to, and returns its answer. Damaged data ends the
 * unwrapped stream where the damage starts, and marks the reading as cut short. */
#ifndef RAMPGC_TOOLS_TRACE_LAYERS_H
#define RAMPGC_TOOLS_TRACE_LAYERS_H

#include "tools/rampgc/trace/stream.h"

#define GZIP_MAGIC "\x1f\x8b"

/* Both zlib's wrapper and gzip's. */
bool unwrap_deflate(struct stream *source, stream_reader *reader, void *context);
bool unwrap_zstd(struct stream *source, stream_reader *reader, void *context);

/* UTF-16 with a byte-order mark, which is what PowerShell's ">" writes. */
bool unwrap_utf16(struct stream *source, stream_reader *reader, void *context);

/* Undoes a terminal that put `returns` carriage returns before each line feed of binary data. */
bool unwrap_terminal(struct stream *source, size_t returns, stream_reader *reader, void *context);

/* Gives `reader` each file until it finds a trace, and warns if `is_trace` holds for a later one.
 */
bool unwrap_zip(struct stream *source, stream_reader *reader, stream_reader *is_trace);

#endif
