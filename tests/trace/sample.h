/* Writes what a machine does as a trace, for the tests, the benchmark and the fuzzers' seeds. */
#ifndef RAMPGC_TESTS_TRACE_SAMPLE_H
#define RAMPGC_TESTS_TRACE_SAMPLE_H

#include "tests/trace/machine.h"
#include "tools/rampgc/trace/perfetto.pb-c.h"

#include <stdio.h>

enum sample_format {
    SAMPLE_TRACEFS,
    SAMPLE_TRACE_CMD,
    SAMPLE_TRACE_CMD_RAW,
    SAMPLE_HTML,
    SAMPLE_PERFETTO,
    SAMPLE_PERFETTO_COMPACT,
    SAMPLE_PERFETTO_TRACK_EVENTS,
    SAMPLE_JSON,
    SAMPLE_TRACE_DAT,
    SAMPLE_FORMATS,
};

/* Runs a started machine until about `bytes` are written, and stops it. */
void sample_write(FILE *out, struct machine *machine, enum sample_format format, size_t bytes);
void sample_write_perfetto(FILE *out, struct machine *machine, enum sample_format format,
                           size_t bytes);
/* Every page of `lossy_cpu`, if there is such a CPU, says that events were lost before it. */
void sample_write_trace_dat(FILE *out, struct machine *machine, size_t bytes, int lossy_cpu);

/* Returns the bytes written. */
size_t sample_write_packet(FILE *out, Pf__Packet *packet);

/* Sets an optional number in a message. */
#define SET(message, field, value) ((message).has_##field = 1, (message).field = (value))

#endif
