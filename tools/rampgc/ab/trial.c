#include "tools/rampgc/ab/trial.h"

#include "sched/clock.h"
#include "tools/rampgc/ab/launch.h"
#include "tools/rampgc/ab/measure.h"
#include "tools/rampgc/boost/keeper.h"
#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/trace/read.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RAPL_TICK_MS 20000
#define CENSUS_PREFIX "census-"

struct trial {
    struct bench *bench;
    const struct arm *arm;
    struct keeper keeper;
    bool has_keeper;
    int keeper_error;
    bool started;
    FILE *out;
    FILE *err;
    char *trace_path;
};

/* An arm without a boost has a keeper too, so that every arm bears the same search. */
static void start_keeper(struct trial *trial, int pid)
{
    const struct experiment *experiment = trial->bench->experiment;
    struct keeper_config config = {
        .choice = &experiment->choice,
        .clamp = arm_asks_for_boost(trial->arm) ? trial->arm->boost.clamp : 0,
        .pid = pid,
        .root = experiment->root,
    };
    keeper_open(&trial->keeper, &config);
    trial->has_keeper = true;
    trial->keeper_error = keeper_start(&trial->keeper);
}

static void on_tick(int pid, void *context)
{
    struct trial *trial = context;
    if (!trial->started)
        rapl_start(&trial->bench->rapl);
    else if (trial->bench->experiment->energy_source == ENERGY_RAPL)
        rapl_update(&trial->bench->rapl);
    if (!trial->started && choice_is_made(&trial->bench->experiment->choice))
        start_keeper(trial, pid);
    trial->started = true;
}

static void set_options(const struct trial *trial)
{
    const struct experiment *experiment = trial->bench->experiment;
    char *options = experiment_options(experiment, trial->arm);
    char *with_census = text_format("%s%scensus=%s/" CENSUS_PREFIX "%%p", options,
                                    *options ? "," : "", trial->bench->folder);
    setenv("RAMPGC_OPTIONS", experiment->traced ? options : with_census, 1);
    free(with_census);
    free(options);
}

static enum record_status start_and_wait(struct trial *trial, struct cost *cost,
                                         struct record_result *result)
{
    struct experiment *experiment = trial->bench->experiment;
    set_options(trial);
    struct record_options options = {
        .output = trial->trace_path,
        .argv = experiment->command,
        .envp = environ,
        .stdout_fd = fileno(trial->out),
        .stderr_fd = fileno(trial->err),
        .sources = experiment->sources,
        .source_count = experiment->source_count,
        .thread_glob = experiment->span_glob ? NULL : "*",
        .sysfs_root = experiment->root,
        .on_tick = on_tick,
        .tick_ms = RAPL_TICK_MS,
        .context = trial,
    };
    if (!experiment->traced)
        clock_times_of_machine(&cost->clocks, experiment->root, -1);
    double cpu_before_ns = children_cpu_ns();
    uint64_t start_ns = clock_now_ns();
    enum record_status status =
        experiment->traced ? record_run(&options, result) : run_untraced(&options, result);
    cost->wall_ns = (double)(clock_now_ns() - start_ns);
    cost->cpu_ns = children_cpu_ns() - cpu_before_ns;
    if (!experiment->traced)
        clock_times_of_machine(&cost->clocks, experiment->root, 1);
    rapl_update(&trial->bench->rapl);
    if (trial->has_keeper)
        keeper_close(&trial->keeper);
    return status;
}

static int refuse_failed_command(const struct trial *trial, int exit_status)
{
    char last[256] = "";
    char line[sizeof last];
    rewind(trial->err);
    while (fgets(line, sizeof line, trial->err))
        if (line[strspn(line, " \t\r\n")])
            snprintf(last, sizeof last, "%.*s", (int)strcspn(line, "\r\n"), line);
    char *said = text_visible(last);
    cli_fail(CLI_BAD_INPUT, "arm %s: %s ended with status %d%s%s", trial->arm->name,
             trial->bench->experiment->command[0], exit_status, *said ? ": " : "", said);
    free(said);
    return CLI_BAD_INPUT;
}

/* The sum over the JSON lines of the command's output that have the field. */
static double late_frames_in(FILE *out)
{
    double sum = NAN;
    char *line = NULL;
    size_t size = 0;
    rewind(out);
    while (getline(&line, &size, out) > 0) {
        json_t *object = strstr(line, "late_frames") ? json_loads(line, 0, NULL) : NULL;
        const json_t *late = json_object_get(object, "late_frames");
        if (json_is_number(late))
            sum = json_number_value(late) + (isnan(sum) ? 0 : sum);
        json_decref(object);
    }
    free(line);
    return sum;
}

static int measure_trace(const struct trial *trial, struct run *run)
{
    struct experiment *experiment = trial->bench->experiment;
    struct trace_error error;
    struct timeline *timeline = trace_read(trial->trace_path, NULL, &error);
    if (!timeline)
        return cli_fail(CLI_REFUSED, "arm %s: cannot read its recording: %s", trial->arm->name,
                        error.message);
    int status = measure_timeline(experiment, trial->arm, timeline, run);
    if (experiment->energy_source == ENERGY_MODEL)
        run->joules = energy_model_joules(&trial->bench->model, timeline);
    timeline_free(timeline);
    return status;
}

/* The paths in the folder whose names start with `prefix`, and then NULL. */
static char **list_files(const char *folder, const char *prefix)
{
    char **paths = NULL;
    size_t count = 0;
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (entry->d_name[0] != '.' && strncmp(entry->d_name, prefix, strlen(prefix)) == 0)
            APPEND(paths, count) = text_format("%s/%s", folder, entry->d_name);
    if (entries)
        closedir(entries);
    APPEND(paths, count) = NULL;
    return paths;
}

static void remove_files(char **paths)
{
    for (char **path = paths; *path; path++) {
        unlink(*path);
        free(*path);
    }
    free(paths);
}

static void take_tally(const struct trial *trial, struct run *run)
{
    struct experiment *experiment = trial->bench->experiment;
    const struct tally *tally = &trial->keeper.tally;
    run->boost =
        (struct boost_seen){tally->chosen > 0, tally->worst,
                            tally->chosen ? trial->keeper.clamps.clamp : 0, tally->most_granted};
    char *options = choice_as_options(&experiment->choice);
    if (!tally->chosen)
        notes_add(&experiment->warnings,
                  "in some runs %s found no thread to clamp; check the name with ps -T, and that "
                  "the thread lives for over %d ms",
                  options, KEEPER_SLOWEST_SCAN_MS);
    free(options);
    if (tally->watch_error)
        notes_take(&experiment->warnings, describe_watch_error(tally->watch_error));
    if (tally->stuck)
        notes_add(&experiment->warnings, "the kernel refused to take the clamp off some threads");
}

static int measure(const struct trial *trial, struct run *run)
{
    struct experiment *experiment = trial->bench->experiment;
    run->late_frames = late_frames_in(trial->out);
    run->joules = experiment->energy_source == ENERGY_RAPL ? trial->bench->rapl.joules : NAN;
    char **censuses = list_files(trial->bench->folder, CENSUS_PREFIX);
    int status = experiment->traced ? measure_trace(trial, run)
                                    : measure_census(experiment, trial->arm, censuses, run);
    remove_files(censuses);
    if (trial->has_keeper)
        take_tally(trial, run);
    return status;
}

static int run_and_measure(struct trial *trial, struct run *run)
{
    struct record_result result;
    enum record_status status = start_and_wait(trial, &run->cost, &result);
    if (status != RECORD_DONE)
        return cli_fail(status == RECORD_BAD_INPUT ? CLI_BAD_INPUT : CLI_REFUSED, "%s%s%s",
                        result.error.cause, *result.error.remedy ? "; " : "", result.error.remedy);
    struct experiment *experiment = trial->bench->experiment;
    experiment->signal = result.interrupted;
    if (result.interrupted)
        return CLI_DONE;
    if (trial->keeper_error)
        return cli_fail(CLI_REFUSED, "cannot start a thread: %s", strerror(-trial->keeper_error));
    /* The first run settles how all are timed. */
    if (run->order == 1 && !experiment->span_glob && result.found_source)
        experiment->span_glob = experiment->sources[0].name;
    return result.exit_status ? refuse_failed_command(trial, result.exit_status)
                              : measure(trial, run);
}

static FILE *create_in(const char *folder, const char *name)
{
    char *path = text_format("%s/%s", folder, name);
    FILE *file = fopen(path, "w+e");
    free(path);
    return file;
}

int trial_run(struct bench *bench, const struct arm *arm, struct run *run)
{
    struct trial trial = {
        .bench = bench,
        .arm = arm,
        .trace_path = text_format("%s/trace", bench->folder),
    };
    trial.out = create_in(bench->folder, "out");
    trial.err = trial.out ? create_in(bench->folder, "err") : NULL;
    int status = trial.err ? run_and_measure(&trial, run)
                           : cli_fail(CLI_REFUSED, "cannot write in %s: %s; set TMPDIR",
                                      bench->folder, strerror(errno));
    if (trial.out)
        fclose(trial.out);
    if (trial.err)
        fclose(trial.err);
    free(trial.trace_path);
    remove_files(list_files(bench->folder, ""));
    return status;
}
