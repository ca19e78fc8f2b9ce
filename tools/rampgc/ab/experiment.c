#include "tools/rampgc/ab/experiment.h"

#include "sched/clock.h"
#include "sched/cpus.h"
#include "tools/rampgc/ab/launch.h"
#include "tools/rampgc/ab/trial.h"
#include "tools/rampgc/ab/verdict.h"
#include "tools/rampgc/boost/claim.h"
#include "tools/rampgc/boost/keeper.h"
#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/analysis.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int choose_time_source(struct experiment *experiment)
{
    struct record_error error = {.cause = "--no-bpf rules it out"};
    bool wanted = experiment->traced;
    experiment->traced = wanted && record_is_possible(&error);
    if (experiment->traced)
        return CLI_DONE;
    const char *separator = *error.remedy ? "; " : "";
    if (!experiment->span_glob)
        return cli_fail(wanted ? CLI_REFUSED : CLI_BAD_INPUT,
                        "timing another runtime's collections needs BPF: %s%s%s", error.cause,
                        separator, error.remedy);
    if (wanted)
        notes_add(&experiment->warnings, "no MHz or attribution without BPF: %s%s%s", error.cause,
                  separator, error.remedy);
    struct cpu_info cpu;
    cpu_info_read(experiment->root, 0, &cpu);
    experiment->emulated = driver_is_emulated(cpu.driver);
    experiment->clock = text_format("the collector's own times%s",
                                    experiment->emulated ? ", under an emulated clock" : "");
    return CLI_DONE;
}

static void take_preset(struct experiment *experiment, const struct preset *preset)
{
    struct span_source *sources = experiment->sources;
    size_t *count = &experiment->source_count;
    if (preset->usdt)
        *count += span_source_from_usdt(&sources[*count], preset->usdt);
    for (const char *const *function = preset->functions; function && *function; function++)
        *count += span_source_from_function(&sources[*count], *function);
    if (preset->limit)
        notes_add(&experiment->warnings, "%s", preset->limit);
}

static void choose_energy_source(struct bench *bench)
{
    struct experiment *experiment = bench->experiment;
    int rapl_error = rapl_open(experiment->root, &bench->rapl);
    if (!rapl_error)
        experiment->energy_source = ENERGY_RAPL;
    else if (experiment->traced && energy_model_read(experiment->root, &bench->model))
        experiment->energy_source = ENERGY_MODEL;
    else if (rapl_error == -EACCES)
        notes_add(&experiment->warnings, "no energy figures: only root may read RAPL's counters");
}

static int make_folder(struct bench *bench)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent)
        parent = P_tmpdir;
    /* The path goes into RAMPGC_OPTIONS, for a command that may change its directory. */
    if (parent[0] != '/' || strpbrk(parent, ",%"))
        parent = P_tmpdir;
    bench->folder = text_format("%s/rampgc-ab-XXXXXX", parent);
    if (mkdtemp(bench->folder))
        return CLI_DONE;
    return cli_fail(CLI_REFUSED, "cannot make a folder in %s: %s; set TMPDIR", parent,
                    strerror(errno));
}

static void shuffle(size_t *order, size_t count, struct rng *rng)
{
    for (size_t i = 0; i < count; i++) {
        size_t other = rng_below(rng, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

/* A terminal gets one line, redrawn before each run. Anything else gets a line after each run. */
static void show_progress(const struct experiment *experiment, const struct arm *arm,
                          const struct run *run, uint64_t elapsed_ns)
{
    FILE *out = experiment->progress;
    bool finished = run->round_count > 0;
    if (!out || finished == (bool)isatty(fileno(out)))
        return;
    size_t total = (size_t)experiment->runs * experiment->arm_count;
    size_t done = run->order - !finished;
    fprintf(out, "run %zu of %zu: ", run->order, total);
    text_to_terminal(out, arm->name);
    if (finished)
        fprintf(out, ", median %s", figure_time(run_median_ns(run)).text);
    if (done > 0 && done < total)
        fprintf(out, " (%.0f s left)",
                (double)elapsed_ns / 1e9 / (double)done * (double)(total - done));
    fputs(finished ? "\n" : "\r", out);
}

static int run_once(struct bench *bench, struct arm *arm, size_t order, uint64_t start_ns)
{
    struct experiment *experiment = bench->experiment;
    struct run run = {.order = order};
    show_progress(experiment, arm, &run, clock_now_ns() - start_ns);
    int status = trial_run(bench, arm, &run);
    if (!experiment->signal)
        experiment->signal = stop_signal();
    experiment->stopped_early = status != CLI_DONE || experiment->signal;
    if (experiment->progress && isatty(fileno(experiment->progress)))
        fputs("\033[K", experiment->progress);
    if (experiment->stopped_early) {
        run_free(&run);
    } else {
        APPEND(arm->runs, arm->run_count) = run;
        show_progress(experiment, arm, &run, clock_now_ns() - start_ns);
    }
    return status;
}

static int run_passes(struct bench *bench)
{
    struct experiment *experiment = bench->experiment;
    struct rng rng = {experiment->seed};
    size_t order[AB_MAX_ARMS] = {0};
    uint64_t start_ns = clock_now_ns();
    size_t count = experiment->arm_count;
    int status = CLI_DONE;
    for (size_t i = 0; i < (size_t)experiment->runs * count && !experiment->stopped_early; i++) {
        if (i % count == 0)
            shuffle(order, count, &rng);
        status = run_once(bench, &experiment->arms[order[i % count]], i + 1, start_ns);
    }
    return status;
}

int experiment_run(struct experiment *experiment)
{
    int status = choose_time_source(experiment);
    if (status == CLI_DONE && choice_is_made(&experiment->choice))
        status = keeper_check_proc();
    struct claim claim = {0};
    if (status == CLI_DONE && choice_is_made(&experiment->choice))
        status = claim_take(&claim, getpid());
    if (status != CLI_DONE)
        return status;
    if (experiment->choice.preset)
        take_preset(experiment, experiment->choice.preset);
    struct bench bench = {.experiment = experiment};
    choose_energy_source(&bench);
    stop_signals_catch();
    status = make_folder(&bench);
    if (status == CLI_DONE) {
        status = run_passes(&bench);
        rmdir(bench.folder);
    }
    stop_signals_release();
    claim_release(&claim);
    free(bench.folder);
    rapl_close(&bench.rapl);
    energy_model_free(&bench.model);
    return status;
}
