/* Opens a trace of any supported format, by its content. */
#ifndef RAMPGC_TOOLS_TRACE_READ_H
#define RAMPGC_TOOLS_TRACE_READ_H

#include "tools/rampgc/trace/builder.h"

#include <stdio.h>

#define TRACE_MAX_BYTES (UINT64_C(16) << 30)

struct trace_options {
    /* Where a read that has lasted over a second shows its progress; NULL for nowhere. A terminal
     * gets one line, redrawn and then erased; anything else gets a line every five seconds. */
    FILE *progress;
    /* The most to read, after decompression. 0 is TRACE_MAX_BYTES. */
    uint64_t max_bytes;
};

/* `path` may be "-" for standard input, and `options` NULL. Returns NULL, and fills `error`, if the
 * file is no trace or is past a limit. A damaged trace is read as far as it goes, with a warning.
 */
struct timeline *trace_read(const char *path, const struct trace_options *options,
                            struct trace_error *error);

#endif
