/* Turns the probes' events into a Perfetto trace. It makes no system call but to read the clocks.
 */
#ifndef RAMPGC_TOOLS_RECORD_WRITER_H
#define RAMPGC_TOOLS_RECORD_WRITER_H

#include "bpf/event.h"
#include "tools/rampgc/record/machine.h"
#include "tools/rampgc/record/output.h"
#include "tools/rampgc/record/span_source.h"

enum writer_clock {
    WRITER_CLOCK_NONE,
    WRITER_CLOCK_CPUFREQ,
    WRITER_CLOCK_CYCLES,
    WRITER_CLOCK_CPU_CLOCK,
};

/* What it points to must outlast the writer. */
struct writer_config {
    const struct machine *machine;
    enum writer_clock clock;
    const struct span_source *sources; /* an event's source 1 is the first of these */
    size_t source_count;
    const char *thread_glob;
    uint64_t start_ns;
};

struct writer_counts {
    uint64_t events;
    uint64_t spans;
    uint64_t matching_threads;
    uint64_t unwound_spans; /* of a runtime, left out: the function was never seen to return */
    uint64_t moved_calls;   /* of Go functions, that returned on another thread */
    uint64_t crossed_calls; /* left out: they overlap another on their thread, and neither nests */
};

struct writer;

/* Writes the trace's opening packets. Returns NULL when memory is short. */
struct writer *writer_new(struct output *output, const struct writer_config *config);
void writer_free(struct writer *writer);

void writer_event(struct writer *writer, const struct probe_event *event);

/* For a process that was running before the recording began. */
void writer_process(struct writer *writer, int pid, int parent, const char *name);

/* The report shows the bursts of threads so named. */
void writer_default_thread(struct writer *writer, const char *glob);

/* A line that every report of this trace will show. */
void writer_warning(struct writer *writer, const char *text);

/* Hands everything so far to the output. */
void writer_flush(struct writer *writer);

void writer_finish(struct writer *writer, uint64_t end_ns, uint64_t lost_events);

struct writer_counts writer_counts(const struct writer *writer);

#endif
