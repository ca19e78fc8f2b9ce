#include "tools/rampgc/record/recording.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "sched/clock.h"

#define AT_ONCE 0
#define NEVER UINT64_MAX

enum {
    /* How long the command gets to end, after the interrupt and again after SIGTERM. */
    GRACE_MS = 2000,
    /* A span's end often wakes the thread that waited for it, which must not queue behind us. */
    SETTLE_MS = 2,
    /* A process's end is announced before its threads have left their CPUs. */
    LAST_SWITCH_MS = 500,
    WARNING_SIZE = 576,
};

bool recording_fail(struct recording *recording, enum record_status status, const char *remedy,
                    const char *format, ...)
{
    if (recording->status != RECORD_DONE)
        return false;
    struct record_error *error = &recording->result->error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->cause, sizeof error->cause, format, arguments);
    va_end(arguments);
    snprintf(error->remedy, sizeof error->remedy, "%s", remedy);
    recording->status = status;
    return false;
}

bool recording_fail_to_write(struct recording *recording, int error)
{
    bool is_bad_path = error == ENOENT || error == ENOTDIR || error == EISDIR ||
                       error == ENAMETOOLONG || error == ELOOP;
    bool is_full = error == ENOSPC || error == EDQUOT || error == EFBIG;
    return recording_fail(recording, is_bad_path ? RECORD_BAD_INPUT : RECORD_REFUSED,
                          is_full ? "make room, or write the trace elsewhere"
                                  : "write the trace elsewhere",
                          "cannot write %.200s: %s", recording->options->output, strerror(error));
}

void recording_warn(const char *text, void *context)
{
    struct recording *recording = context;
    writer_warning(recording->writer, text);
    if (recording->options->on_warning)
        recording->options->on_warning(text, recording->options->context);
}

void recording_meet_runtime(const struct runtime *runtime, const char *file, bool is_probed,
                            void *context)
{
    struct recording *recording = context;
    if (recording->options->on_runtime)
        recording->options->on_runtime(runtime, file, recording->options->context);
    if (is_probed)
        return;
    for (const char *const *glob = runtime->threads; glob && *glob; glob++)
        writer_default_thread(recording->writer, *glob);
    char text[WARNING_SIZE];
    snprintf(text, sizeof text, "%.200s has nothing to probe, so %s: it lacks %s", file,
             runtime->threads ? "the bursts of its collector's threads stand in for its collections"
                              : "its collections are not recorded",
             runtime->lack);
    recording_warn(text, recording);
}

/* Following */

static void write_event(const struct probe_event *event, void *context)
{
    struct recording *recording = context;
    writer_event(recording->writer, event);
}

static void write_and_probe(const struct probe_event *event, void *context)
{
    struct recording *recording = context;
    writer_event(recording->writer, event);
    /* A function's probes are tied to the main thread. */
    if (event->kind == PROBE_EXIT || (event->kind == PROBE_EXEC && event->exec.ended_main_thread))
        discovery_forget(recording->discovery, event->thread.pid);
    if (event->kind != PROBE_FORK && event->kind != PROBE_EXEC && event->kind != PROBE_NEW_CODE)
        return;
    /* A fork's code is its parent's, and only a function's probes are not inherited. */
    if (event->kind == PROBE_FORK && !recording->probes_each_process)
        return;
    int pid = event->kind == PROBE_FORK ? event->child.pid : event->thread.pid;
    /* A fork starts a hold, and an exec from another thread ends one without a signal. */
    launch_service(&recording->launch);
    /* A held process may be seen in the middle of an exec, but stops before its program runs. */
    if (!launch_holds(&recording->launch, pid))
        discovery_scan(recording->discovery, pid, LATE_FOR_ALL);
    else if (event->kind == PROBE_NEW_CODE && !launch_steps(&recording->launch, pid))
        discovery_scan(recording->discovery, pid, LATE_FOR_LIBRARIES);
}

/* Each of these returns when it is next due. */

static uint64_t drain(struct recording *recording)
{
    bool has_more = probes_drain(recording->probes,
                                 recording->discovery ? write_and_probe : write_event, recording);
    writer_flush(recording->writer);
    int error = output_flush(recording->output);
    if (error)
        recording_fail_to_write(recording, -error);
    return has_more ? AT_ONCE : NEVER;
}

static uint64_t tick(const struct recording *recording)
{
    const struct record_options *options = recording->options;
    options->on_tick(recording->pid, options->context);
    return options->tick_ms ? clock_now_ns() + options->tick_ms * NS_PER_MS : NEVER;
}

/* As a timeout: -1 for never. */
static int ms_until(uint64_t deadline_ns)
{
    if (deadline_ns == NEVER)
        return -1;
    uint64_t now_ns = clock_now_ns();
    return now_ns >= deadline_ns ? 0 : (int)((deadline_ns - now_ns - 1) / NS_PER_MS + 1);
}

static struct wake wait_and_serve(struct recording *recording, int timeout_ms)
{
    struct wake wake = waiter_wait(&recording->waiter, timeout_ms);
    if (wake.lease && recording->discovery)
        discovery_yield_to_writers(recording->discovery);
    if (wake.child)
        launch_service(&recording->launch);
    if (wake.interrupt) {
        recording->result->interrupted = wake.interrupt;
        recording->from_terminal = wake.from_terminal;
    }
    return wake;
}

void recording_follow(struct recording *recording)
{
    uint64_t tick_ns = recording->options->on_tick ? tick(recording) : NEVER;
    uint64_t drain_ns = NEVER;
    while (recording->status == RECORD_DONE && !recording->launch.ended) {
        waiter_yield(&recording->waiter, !launch_steps(&recording->launch, LAUNCH_ANY));
        struct wake wake = wait_and_serve(recording, ms_until(MIN(tick_ns, drain_ns)));
        if (wake.interrupt || wake.process_ended || recording->launch.ended)
            return;
        if (wake.events && probes_can_wait(recording->probes))
            drain_ns = MIN(drain_ns, clock_now_ns() + SETTLE_MS * NS_PER_MS);
        else if (wake.events)
            drain_ns = AT_ONCE;
        if (ms_until(drain_ns) == 0)
            drain_ns = drain(recording);
        if (ms_until(tick_ns) == 0)
            tick_ns = tick(recording);
    }
}

/* Finishing */

static void warn_if_any(struct recording *recording, uint64_t count, const char *what)
{
    char text[WARNING_SIZE];
    snprintf(text, sizeof text, "%s: %" PRIu64, what, count);
    if (count)
        recording_warn(text, recording);
}

static void warn_of_odd_spans(struct recording *recording)
{
    struct writer_counts counts = writer_counts(recording->writer);
    warn_if_any(recording, counts.unwound_spans,
                "spans left out because the collector's function did not return, as after an "
                "exception or a longjmp");
    warn_if_any(recording, counts.moved_calls,
                "Go calls that returned on another thread, whose lengths are right but whose "
                "states are those of the thread on which they began");
    warn_if_any(recording, counts.crossed_calls,
                "Go calls left out because they ended during a call that another goroutine had "
                "since begun on their thread");
}

static void warn_of_gaps(struct recording *recording)
{
    const struct record_options *options = recording->options;
    char text[WARNING_SIZE];
    if (recording->discovery)
        discovery_warn_of_missing(recording->discovery);
    warn_of_odd_spans(recording);
    if (options->thread_glob && writer_counts(recording->writer).matching_threads == 0) {
        snprintf(text, sizeof text,
                 "no thread named %.200s ran; the kernel keeps 15 bytes of a thread's name",
                 options->thread_glob);
        recording_warn(text, recording);
    }
    if (recording->launch.ended && !recording->result->interrupted &&
        probes_followed(recording->probes) > 0)
        recording_warn("the command ended before some of its children, which were recorded no "
                       "further; make it wait for them, or record one by its PID",
                       recording);
}

void recording_finish(struct recording *recording)
{
    struct record_result *result = recording->result;
    for (int ms = 0; ms < LAST_SWITCH_MS && probes_await_last_switch(recording->probes); ms++)
        poll(NULL, 0, 1);
    probes_enable(recording->probes, false);
    uint64_t end_ns = clock_read_ns(CLOCK_BOOTTIME);
    launch_release(&recording->launch);
    while (probes_drain(recording->probes, write_event, recording))
        continue;
    if (recording->status == RECORD_DONE)
        warn_of_gaps(recording);

    result->found_source = recording->discovery && discovery_found_source(recording->discovery);
    result->lost_events = probes_lost(recording->probes);
    writer_finish(recording->writer, end_ns, result->lost_events);
    result->events = writer_counts(recording->writer).events;
    result->spans = writer_counts(recording->writer).spans;
    int error = output_close(recording->output, &result->bytes);
    recording->output = NULL;
    if (error)
        recording_fail_to_write(recording, -error);
}

static void ask_command_to_end(struct recording *recording, int signal)
{
    if (signal && !recording->launch.ended)
        kill(recording->pid, signal);
    uint64_t deadline_ns = clock_now_ns() + GRACE_MS * NS_PER_MS;
    while (!recording->launch.ended && ms_until(deadline_ns) > 0)
        wait_and_serve(recording, ms_until(deadline_ns));
}

void recording_see_command_out(struct recording *recording)
{
    const struct record_options *options = recording->options;
    struct record_result *result = recording->result;
    if (!options->argv)
        return;
    if (recording->status != RECORD_DONE && !recording->launch.ended && options->on_failure)
        options->on_failure(&result->error, options->context);
    while (!recording->launch.ended && !result->interrupted)
        wait_and_serve(recording, -1);
    ask_command_to_end(recording, recording->from_terminal ? 0 : result->interrupted);
    ask_command_to_end(recording, SIGTERM);
    result->exit_status = recording->launch.exit_status;
    result->left_running = !recording->launch.ended;
}
