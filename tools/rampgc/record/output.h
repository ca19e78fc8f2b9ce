/* The trace file. Bytes gather in memory and are written through io_uring, so that a slow disk
 * doesn't hold up the caller; where io_uring is refused or left out, by plain writes.
 * Functions that return an int return 0, or the file's first error as a negative errno. */
#ifndef RAMPGC_TOOLS_RECORD_OUTPUT_H
#define RAMPGC_TOOLS_RECORD_OUTPUT_H

#include <stddef.h>
#include <stdint.h>

struct output;

/* A file that exists keeps its contents until output_begin. Returns NULL and sets errno. */
struct output *output_open(const char *path);

/* Empties the file and writes what has gathered, waiting for it: a full disk shows here. */
int output_begin(struct output *output);

/* Room for `size` more bytes, to be filled at once; NULL after an error. */
uint8_t *output_append(struct output *output, size_t size);

/* Starts writing what has gathered. It waits only when 256 MiB have. */
int output_flush(struct output *output);

/* Writes the rest and frees everything. Without output_begin, the path is left as it was found. */
int output_close(struct output *output, uint64_t *bytes_written);

#endif
