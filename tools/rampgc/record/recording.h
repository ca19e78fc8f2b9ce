/* One recording's state, shared by its set-up (record.c) and its loop (recording.c). */
#ifndef RAMPGC_TOOLS_RECORD_RECORDING_H
#define RAMPGC_TOOLS_RECORD_RECORDING_H

#include "bpf/counters.h"
#include "bpf/probes.h"
#include "tools/rampgc/record/discovery.h"
#include "tools/rampgc/record/launch.h"
#include "tools/rampgc/record/record.h"
#include "tools/rampgc/record/waiter.h"
#include "tools/rampgc/record/writer.h"

struct recording {
    const struct record_options *options;
    struct record_result *result;
    enum record_status status;
    const char *sysfs_root;
    struct machine machine;
    enum writer_clock clock;
    struct counters counters;
    int counter_error; /* why the clock is unknown, where only cycles would tell it */
    struct probes *probes;
    struct discovery *discovery; /* NULL when no spans are looked for */
    struct output *output;
    struct writer *writer;
    struct waiter waiter;
    struct launch launch; /* for a command */
    int pid;
    int process;              /* for a PID: a descriptor that says when it has ended */
    bool probes_each_process; /* as a function needs */
    bool from_terminal;       /* whether the command has had the interrupt too */
};

/* Keeps the first failure. Returns false. */
__attribute__((format(printf, 4, 5))) bool recording_fail(struct recording *recording,
                                                          enum record_status status,
                                                          const char *remedy, const char *format,
                                                          ...);
bool recording_fail_to_write(struct recording *recording, int error);

void recording_warn(const char *text, void *context);
void recording_meet_runtime(const struct runtime *runtime, const char *file, bool is_probed,
                            void *context);

/* Drains the probes until the process ends, a signal arrives or the file fails. */
void recording_follow(struct recording *recording);

/* Stops the probes and completes the file. */
void recording_finish(struct recording *recording);

/* Waits for the command, if there is one; after an interrupt, asks it to end. */
void recording_see_command_out(struct recording *recording);

#endif
