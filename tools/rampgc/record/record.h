/* Records a command or a running process, and its children, into a Perfetto trace. */
#ifndef RAMPGC_TOOLS_RECORD_RECORD_H
#define RAMPGC_TOOLS_RECORD_RECORD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tools/rampgc/record/runtimes.h"
#include "tools/rampgc/record/span_source.h"

enum record_status {
    RECORD_DONE,
    RECORD_BAD_INPUT,   /* no such process, command or folder: exit status 2 */
    RECORD_REFUSED,     /* a full disk, say: exit status 3 */
    RECORD_BPF_REFUSED, /* nothing was run or written: exit status 3, or go on without a trace */
};

enum record_clock {
    RECORD_CLOCK_AUTO,
    RECORD_CLOCK_CPUFREQ,
    RECORD_CLOCK_CYCLES,
    RECORD_CLOCK_CPU_CLOCK, /* a software counter in place of cycles: always 1000 MHz */
};

struct record_error {
    char cause[320];
    char remedy[192]; /* may be empty */
};

/* Zero is the default for everything but `output` and one of `argv` and `pid`. */
struct record_options {
    const char *output;
    int pid;
    char *const *argv; /* looked up on PATH */
    char *const *envp; /* NULL for our own */
    int stdout_fd;     /* 0 for our own */
    int stderr_fd;

    /* Spans besides the collector's own. */
    const struct span_source *sources;
    size_t source_count;
    runtime_set presets; /* runtimes that are expected */
    bool recognises;     /* any runtime, expected or not */
    /* The report takes each burst of such a thread as a span. Without `sources` or `presets`, no
     * probe is attached. */
    const char *thread_glob;

    enum record_clock clock;
    size_t buffer_bytes;
    bool no_hold;           /* see launch.h */
    const char *sysfs_root; /* see sched/sysfile.h */

    /* Called once recording has begun, and then every `tick_ms` unless that is 0. */
    void (*on_tick)(int pid, void *context);
    unsigned tick_ms;
    /* For each file in which a runtime is found. */
    void (*on_runtime)(const struct runtime *runtime, const char *file, void *context);
    /* One line each; they are in the trace too. */
    void (*on_warning)(const char *text, void *context);
    /* When the trace can no longer be written, and the command is left to finish. */
    void (*on_failure)(const struct record_error *error, void *context);
    void *context;
};

struct record_result {
    int exit_status;   /* the command's, or 128 plus its signal; 0 for a PID */
    int interrupted;   /* SIGINT, SIGTERM or SIGHUP if one arrived meanwhile, else 0 */
    bool left_running; /* the command outlived the interrupt, and SIGTERM */
    bool found_source; /* some traced program had the probes of one of `sources` */
    uint64_t spans;
    uint64_t events;
    uint64_t lost_events;
    uint64_t bytes;
    struct record_error error;
};

/* Returns when the command or process has ended, or on a signal; the file is whole either way.
 * Call it from a process with one thread. It prints nothing. */
enum record_status record_run(const struct record_options *options, struct record_result *result);

/* Loads and attaches the probes, to see whether that works here. */
bool record_is_possible(struct record_error *error);

#endif
