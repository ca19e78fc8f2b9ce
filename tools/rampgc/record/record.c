/* Sets a recording up, in an order that changes nothing until it is sure to start. */
#include "tools/rampgc/record/record.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sched/clock.h"
#include "tools/rampgc/record/procfs.h"
#include "tools/rampgc/record/recording.h"

enum {
    DEFAULT_BUFFER_BYTES = 16 << 20,
    SETTLE_TRIES = 200,
    SETTLE_US = 500,
};

static bool fail_to(struct recording *recording, const char *action, int error)
{
    return recording_fail(recording, RECORD_REFUSED, "", "cannot %s: %s", action, strerror(error));
}

static bool looks_for_spans(const struct record_options *options)
{
    return options->source_count > 0 || options->presets || !options->thread_glob;
}

static bool has_function_source(const struct record_options *options)
{
    for (size_t i = 0; i < options->source_count; i++)
        if (!options->sources[i].provider[0])
            return true;
    return false;
}

static bool find_process(struct recording *recording)
{
    int pid = recording->pid = recording->options->pid;
    if (recording->options->argv)
        return true;
    recording->process = pid == getpid() ? -ESRCH : procfs_open_process(pid);
    int error = -recording->process;
    /* Which of these a thread's ID gives depends on the kernel's version. */
    if (error == ESRCH || error == EINVAL || error == ENOENT)
        return recording_fail(recording, RECORD_BAD_INPUT,
                              "give the PID of a running process, as ps shows it here",
                              "no process has PID %d", pid);
    return error <= 0 || fail_to(recording, "watch the process", error);
}

static void choose_clock(struct recording *recording)
{
    enum record_clock wanted = recording->options->clock;
    const struct machine *machine = &recording->machine;
    machine_read(&recording->machine, recording->sysfs_root);
    recording->clock = WRITER_CLOCK_CPUFREQ;
    if (wanted == RECORD_CLOCK_CPUFREQ ||
        (wanted == RECORD_CLOCK_AUTO && !machine->hardware_sets_clock)) {
        if (!machine->driver[0])
            recording->clock = WRITER_CLOCK_NONE;
        return;
    }
    bool in_software = wanted == RECORD_CLOCK_CPU_CLOCK;
    int error = counters_open(&recording->counters,
                              in_software ? COUNTER_CPU_CLOCK : COUNTER_CYCLES, &machine->online);
    recording->counter_error = -error;
    if (error)
        recording->clock = WRITER_CLOCK_NONE;
    else
        recording->clock = in_software ? WRITER_CLOCK_CPU_CLOCK : WRITER_CLOCK_CYCLES;
}

static const char *counter_trouble(int error)
{
    return error == ENOENT || error == EOPNOTSUPP ? "this machine has none" : strerror(error);
}

static bool load_probes(struct recording *recording)
{
    const struct record_options *options = recording->options;
    struct probes_config config = {
        .buffer_bytes = options->buffer_bytes ? options->buffer_bytes : DEFAULT_BUFFER_BYTES,
        .counters = recording->counters.count ? recording->counters.descriptors : NULL,
        .counter_count = recording->counters.count,
        .watches_code = looks_for_spans(options),
        .wakes_on_fork = recording->probes_each_process,
    };
    struct probes_refusal refusal;
    recording->probes = probes_open(&config, &refusal);
    if (!recording->probes)
        return recording_fail(recording, RECORD_BPF_REFUSED, refusal.remedy, "%s", refusal.cause);
    if (recording->counter_error && options->clock != RECORD_CLOCK_AUTO)
        return recording_fail(recording, RECORD_REFUSED, "record without --clock",
                              "cannot read a cycle counter: %s",
                              counter_trouble(recording->counter_error));
    if (access("/proc/self/maps", R_OK) != 0)
        return recording_fail(recording, RECORD_REFUSED, "mount /proc",
                              "cannot read /proc/self: %s", strerror(errno));
    if (!config.watches_code)
        return true;
    recording->discovery = discovery_new(&(struct discovery_config){
        .probes = recording->probes,
        .sources = options->sources,
        .source_count = options->source_count,
        .presets = options->presets,
        .recognises = options->recognises,
        .warn = recording_warn,
        .on_runtime = recording_meet_runtime,
        .context = recording,
    });
    return recording->discovery || fail_to(recording, "start", ENOMEM);
}

static bool open_output(struct recording *recording)
{
    recording->output = output_open(recording->options->output);
    return recording->output || recording_fail_to_write(recording, errno);
}

static enum launch_need probe_held_process(int pid, void *context)
{
    static const enum launch_need needs[] = {
        [FOUND_NOTHING] = LAUNCH_NEEDS_PROBES,
        [FOUND_HOST] = LAUNCH_MAY_NEED_MORE,
        [FOUND_SOURCE] = LAUNCH_MAY_LOAD_MORE,
        [FOUND_PROBES] = LAUNCH_NEEDS_NOTHING,
    };
    struct recording *recording = context;
    return needs[discovery_scan(recording->discovery, pid, LATE_FOR_NOTHING)];
}

static bool fork_command(struct recording *recording)
{
    const struct record_options *options = recording->options;
    struct launch_config config = {
        .argv = options->argv,
        .envp = options->envp,
        .stdout_fd = options->stdout_fd,
        .stderr_fd = options->stderr_fd,
        .signal_mask = &recording->waiter.former_mask,
        .holds = recording->discovery && !options->no_hold,
        .holds_forks = recording->probes_each_process,
        .on_code = probe_held_process,
        .context = recording,
    };
    int error = launch_fork(&recording->launch, &config);
    recording->pid = recording->launch.pid;
    /* Once it sleeps, waiting for its exec, the trace will show the wake that starts its first
     * burst. */
    for (int tries = 0; !error && tries < SETTLE_TRIES && procfs_is_running(recording->pid);
         tries++)
        usleep(SETTLE_US);
    return !error || fail_to(recording, "start a process", -error);
}

static bool start_writer(struct recording *recording)
{
    const struct record_options *options = recording->options;
    struct writer_config config = {
        .machine = &recording->machine,
        .clock = recording->clock,
        .sources = options->sources,
        .source_count = options->source_count,
        .thread_glob = options->thread_glob,
        .start_ns = clock_read_ns(CLOCK_BOOTTIME),
    };
    recording->writer = writer_new(recording->output, &config);
    if (!recording->writer)
        return fail_to(recording, "start", ENOMEM);
    if (recording->counter_error) {
        char text[256];
        snprintf(
            text, sizeof text,
            "the clock is unknown: %s does not report it, and a cycle counter can't be read: %s",
            recording->machine.driver, counter_trouble(recording->counter_error));
        recording_warn(text, recording);
    }
    return true;
}

static void follow_running(int pid, int parent, const char *name, void *context)
{
    struct recording *recording = context;
    int error = probes_follow(recording->probes, pid);
    if (error)
        fail_to(recording, "follow so many processes", -error);
    writer_process(recording->writer, pid, parent, name);
    if (recording->discovery)
        discovery_scan(recording->discovery, pid, LATE_FOR_NOTHING);
}

/* The event comes only with a change. Stamped before it is read, a seed never overrides one. */
static void seed_frequencies(struct recording *recording)
{
    for (int cpu = 0; cpu < recording->machine.cpu_count; cpu++) {
        struct probe_event seed = {.kind = PROBE_FREQUENCY, .cpu = (uint16_t)cpu};
        seed.time_ns = clock_read_ns(CLOCK_BOOTTIME);
        seed.frequency.cpu = (uint32_t)cpu;
        seed.frequency.khz = machine_current_khz(recording->sysfs_root, cpu);
        if (seed.frequency.khz)
            writer_event(recording->writer, &seed);
    }
}

static void seed_limits(struct recording *recording)
{
    for (int cpu = 0; cpu < recording->machine.cpu_count; cpu++) {
        struct probe_event seed = {.kind = PROBE_LIMITS, .cpu = (uint16_t)cpu};
        seed.time_ns = clock_read_ns(CLOCK_BOOTTIME);
        struct machine_limits limits = machine_current_limits(recording->sysfs_root, cpu);
        seed.limits.cpu = (uint32_t)cpu;
        seed.limits.min_khz = limits.min_khz;
        seed.limits.max_khz = limits.max_khz;
        if (limits.max_khz)
            writer_event(recording->writer, &seed);
    }
}

static bool start_probes(struct recording *recording)
{
    int error =
        waiter_add(&recording->waiter, probes_descriptor(recording->probes), WAIT_FOR_EVENTS);
    if (!error && recording->options->argv)
        error = probes_follow(recording->probes, recording->pid);
    else if (!error)
        error = waiter_add(&recording->waiter, recording->process, WAIT_FOR_PROCESS);
    if (error)
        return fail_to(recording, "follow the process", -error);
    if (!recording->options->argv)
        procfs_visit_family(recording->pid, follow_running, recording);
    probes_enable(recording->probes, true);
    seed_frequencies(recording);
    seed_limits(recording);
    return recording->status == RECORD_DONE;
}

static bool exec_command(struct recording *recording)
{
    int error = -launch_exec(&recording->launch);
    bool is_shortage = error == ENOMEM || error == EAGAIN || error == EMFILE || error == ENFILE;
    return !error ||
           recording_fail(recording, is_shortage ? RECORD_REFUSED : RECORD_BAD_INPUT,
                          is_shortage ? "" : "check the command's name and that it is executable",
                          "cannot run %.200s: %s", recording->options->argv[0], strerror(error));
}

static bool begin_file(struct recording *recording)
{
    writer_flush(recording->writer);
    int error = output_begin(recording->output);
    return !error || recording_fail_to_write(recording, -error);
}

/* The command is held at its exec, so one that can't be recorded has done nothing yet. */
static bool start(struct recording *recording)
{
    bool has_command = recording->options->argv != NULL;
    if (has_command && !fork_command(recording))
        return false;
    if (start_writer(recording) && start_probes(recording) &&
        (!has_command || exec_command(recording)) && begin_file(recording))
        return true;
    if (has_command)
        launch_kill(&recording->launch);
    return false;
}

static void close_probes(struct recording *recording)
{
    discovery_free(recording->discovery);
    probes_close(recording->probes);
    counters_close(&recording->counters);
    recording->discovery = NULL;
    recording->probes = NULL;
}

static void run(struct recording *recording)
{
    int error = waiter_open(&recording->waiter);
    if (error) {
        fail_to(recording, "wait for events", -error);
    } else if (start(recording)) {
        recording_follow(recording);
        recording_finish(recording);
        close_probes(recording);
        recording_see_command_out(recording);
    }
    int late_interrupt = waiter_close(&recording->waiter);
    if (late_interrupt)
        recording->result->interrupted = late_interrupt;
}

enum record_status record_run(const struct record_options *options, struct record_result *result)
{
    *result = (struct record_result){0};
    struct recording recording = {
        .options = options,
        .result = result,
        .sysfs_root = options->sysfs_root ? options->sysfs_root : "",
        .probes_each_process = has_function_source(options),
        .process = -1,
    };
    if (find_process(&recording)) {
        choose_clock(&recording);
        if (load_probes(&recording) && open_output(&recording))
            run(&recording);
    }
    if (recording.output)
        output_close(recording.output, &result->bytes);
    if (recording.process >= 0)
        close(recording.process);
    writer_free(recording.writer);
    close_probes(&recording);
    return recording.status;
}

bool record_is_possible(struct record_error *error)
{
    struct probes_config config = {.buffer_bytes = (size_t)getpagesize(), .watches_code = true};
    struct probes_refusal refusal;
    struct probes *probes = probes_open(&config, &refusal);
    *error = (struct record_error){0};
    if (probes) {
        probes_close(probes);
        return true;
    }
    snprintf(error->cause, sizeof error->cause, "%s", refusal.cause);
    snprintf(error->remedy, sizeof error->remedy, "%s", refusal.remedy);
    return false;
}
