/* One run of the command under one arm. */
#include "tools/rampgc/ab/measure.h"
#include "tools/rampgc/boost/keeper.h"
#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/paths.h"
#include "tools/rampgc/experiment/child.h"
#include "tools/rampgc/record/record.h"
#include "tools/rampgc/trace/read.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct trial {
    struct experiment *experiment;
    struct arm *arm;
    char *trace_path;
    struct run run;
    struct keeper keeper;
    int keeper_error;
    bool started;
    enum record_status recorded;
    struct record_result recording;
};

static void on_tick(int pid, void *context)
{
    struct trial *trial = context;
    struct experiment *experiment = trial->experiment;
    double joules = energy_read_rapl(&experiment->energy);
    trial->run.cost.joules += trial->started ? joules : 0;
    if (!trial->started && stop_signal()) /* it came before the command was there to get it */
        kill(pid, stop_signal());
    /* An arm without a boost has a keeper too, so that every arm bears the same search. */
    if (!trial->started && choice_is_made(&experiment->choice)) {
        int clamp = arm_asks_for_boost(trial->arm) ? trial->arm->boost.clamp : 0;
        keeper_open(&trial->keeper, &(struct keeper_config){.choice = &experiment->choice,
                                                            .clamp = clamp,
                                                            .pid = pid,
                                                            .root = experiment->root});
        trial->keeper_error = keeper_start(&trial->keeper);
    }
    trial->started = true;
}

static int launch_recorded(struct child *child)
{
    struct trial *trial = child->context;
    struct experiment *experiment = trial->experiment;
    struct record_options options = {
        .output = trial->trace_path,
        .argv = child->argv,
        .stdout_fd = fileno(child->out),
        .stderr_fd = fileno(child->err),
        .sources = experiment->sources,
        .source_count = experiment->source_count,
        .thread_glob = experiment->span_glob ? NULL : "*",
        .sysfs_root = experiment->root,
        .on_tick = on_tick,
        .tick_ms = CHILD_TICK_MS,
        .context = trial,
    };
    trial->recorded = record_run(&options, &trial->recording);
    if (trial->recording.interrupted)
        stop_signal_note(trial->recording.interrupted);
    /* The first run settles how all are timed. */
    if (trial->run.order == 1 && !experiment->span_glob && trial->recording.found_source)
        experiment->span_glob = experiment->sources[0].name;
    return trial->recording.exit_status;
}

static void close_keeper(struct trial *trial)
{
    struct notes *warnings = &trial->experiment->warnings;
    keeper_close(&trial->keeper);
    const struct tally *tally = &trial->keeper.tally;
    trial->run.boost =
        (struct boost_seen){tally->chosen > 0, tally->worst,
                            tally->chosen ? trial->keeper.clamps.clamp : 0, tally->most_granted};
    char *options = choice_as_options(&trial->experiment->choice);
    if (!tally->chosen && !stop_signal())
        notes_add(warnings,
                  "in some runs %s found no thread to clamp; check the name with ps -T, and that "
                  "the thread lives for over %d ms",
                  options, KEEPER_SLOWEST_SCAN_MS);
    free(options);
    if (tally->watch_error)
        notes_take(warnings, describe_watch_error(tally->watch_error));
    if (tally->stuck)
        notes_add(warnings, "the kernel refused to take the clamp off some threads");
}

static int refuse_failed_command(const struct trial *trial, const struct child *child)
{
    char last[256] = "";
    for (char line[sizeof last]; fgets(line, sizeof line, child->err);)
        if (line[strspn(line, " \t\r\n")])
            snprintf(last, sizeof last, "%.*s", (int)strcspn(line, "\r\n"), line);
    char *said = text_visible(last);
    cli_fail(CLI_BAD_INPUT, "arm %s: %s ended with status %d%s%s", trial->arm->name, child->argv[0],
             child->status, *said ? ": " : "", said);
    free(said);
    return CLI_BAD_INPUT;
}

/* Takes what the command says of itself in lines of JSON, as the workloads do. */
static void read_output(struct trial *trial, FILE *out)
{
    double *late_frames = &trial->run.cost.late_frames;
    json_decref(trial->arm->printed);
    trial->arm->printed = NULL;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, out) > 0;) {
        json_t *object = line[strspn(line, " \t")] == '{' ? json_loads(line, 0, NULL) : NULL;
        const json_t *late = json_object_get(object, "late_frames");
        if (json_is_number(late))
            *late_frames = json_number_value(late) + (isnan(*late_frames) ? 0 : *late_frames);
        if (object) {
            json_decref(trial->arm->printed);
            trial->arm->printed = object;
        }
    }
    free(line);
}

static int measure(struct trial *trial)
{
    if (!trial->experiment->traced)
        return measure_census(trial->experiment, trial->arm, &trial->run);
    struct trace_error error;
    struct timeline *timeline = trace_read(trial->trace_path, NULL, &error);
    if (!timeline)
        return cli_fail(CLI_REFUSED, "arm %s: cannot read its recording: %s", trial->arm->name,
                        error.message);
    int status = measure_timeline(trial->experiment, trial->arm, timeline, &trial->run);
    timeline_free(timeline);
    return status;
}

static int run_and_measure(struct trial *trial, struct child *child)
{
    struct experiment *experiment = trial->experiment;
    struct cost *cost = &trial->run.cost;
    if (!experiment->traced)
        cost_add_machine_clocks(cost, experiment->root, -1);
    child_run(child);
    if (!experiment->traced)
        cost_add_machine_clocks(cost, experiment->root, 1);
    cost->wall_ns = child->wall_ns;
    cost->cpu_ns = child->cpu_ns;
    cost->joules += energy_read_rapl(&experiment->energy);
    if (trial->started && choice_is_made(&experiment->choice))
        close_keeper(trial);

    const struct record_error *error = &trial->recording.error;
    if (trial->recorded != RECORD_DONE)
        return cli_fail(trial->recorded == RECORD_BAD_INPUT ? CLI_BAD_INPUT : CLI_REFUSED, "%s%s%s",
                        error->cause, *error->remedy ? "; " : "", error->remedy);
    if (stop_signal())
        return CLI_DONE;
    if (child->status < 0 || trial->keeper_error)
        return cli_fail(CLI_REFUSED, "cannot start a process or a thread: %s",
                        strerror(child->status < 0 ? -child->status : -trial->keeper_error));
    if (child->status)
        return refuse_failed_command(trial, child);
    read_output(trial, child->out);
    return measure(trial);
}

int experiment_run_once(struct experiment *experiment, struct arm *arm, size_t order)
{
    char *census = text_format("census=%s/" CENSUS_PREFIX "%%p", experiment->scratch);
    char *options = experiment_options(experiment, arm, experiment->traced ? NULL : census);
    setenv("RAMPGC_OPTIONS", options, 1);
    const char *folder = experiment->out ? experiment->out : experiment->scratch;
    const char *name = experiment->out ? arm->name : "run";
    char *out_path = text_format("%s/%s.json", folder, name);
    char *err_path = text_format("%s/errors", experiment->scratch);
    struct trial trial = {experiment, arm, text_format("%s/%s.pftrace", folder, name),
                          .run = {.order = order, .cost.late_frames = NAN}};
    unlink(trial.trace_path);
    struct child child = {experiment->command, fopen(out_path, "w+e"), .on_tick = on_tick,
                          .launch = experiment->traced ? launch_recorded : NULL, .context = &trial};
    child.err = child.out ? fopen(err_path, "w+e") : NULL;
    int status = child.err ? run_and_measure(&trial, &child)
                           : cli_fail(CLI_REFUSED, "cannot write %s: %s",
                                      child.out ? err_path : out_path, strerror(errno));
    if (status == CLI_DONE && trial.run.round_count) {
        arm_add_run(arm, trial.run);
    } else {
        free(trial.run.rounds);
        free(trial.run.cost.clocks);
    }
    if (child.out)
        fclose(child.out);
    if (child.err)
        fclose(child.err);
    glob_t left = find_paths(experiment->scratch, "*");
    for (size_t i = 0; i < left.gl_pathc; i++)
        unlink(left.gl_pathv[i]);
    globfree(&left);
    free(trial.trace_path);
    free(err_path);
    free(out_path);
    free(options);
    free(census);
    return status;
}
