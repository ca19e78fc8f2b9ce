#include "tools/rampgc/ab/experiment.h"

#include "sched/cpus.h"
#include "tools/rampgc/boost/claim.h"
#include "tools/rampgc/boost/keeper.h"
#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/experiment/child.h"
#include "tools/rampgc/record/record.h"
#include "tools/rampgc/report/request.h"

#include <errno.h>
#include <signal.h>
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

static int take_turns(struct experiment *experiment)
{
    const char *parent = getenv("TMPDIR");
    /* The path goes into RAMPGC_OPTIONS, for a command that may change its directory. */
    if (!parent || parent[0] != '/' || strpbrk(parent, ",%"))
        parent = P_tmpdir;
    experiment->scratch = text_format("%s/rampgc-ab-XXXXXX", parent);
    if (!mkdtemp(experiment->scratch))
        return cli_fail(CLI_REFUSED, "cannot make a folder in %s: %s; set TMPDIR", parent,
                        strerror(errno));
    int status = CLI_DONE;
    struct turns turn = {.arms = experiment->arm_count, .passes = (size_t)experiment->runs};
    while (!experiment->stopped_early && turns_next(&turn)) {
        struct arm *arm = &experiment->arms[turn.arm];
        turns_show(&turn, arm->name, NULL);
        status = experiment_run_once(experiment, arm, turn.number);
        experiment->stopped_early = status != CLI_DONE || stop_signal();
        if (!experiment->stopped_early)
            turns_show(&turn, arm->name, figure_time(arm->runs[turn.pass].median_ns).text);
    }
    rmdir(experiment->scratch);
    return status;
}

static void drop_arms_without_runs(struct experiment *experiment)
{
    size_t kept = 0;
    for (struct arm *arm = experiment->arms; arm < experiment->arms + experiment->arm_count;
         arm++) {
        if (arm->run_count) {
            experiment->arms[kept++] = *arm;
        } else {
            notes_add(&experiment->warnings, "%s finished no run, and is left out", arm->name);
            arm_free(arm);
        }
    }
    experiment->arm_count = kept;
}

int experiment_run(struct experiment *experiment)
{
    int status = choose_time_source(experiment);
    struct claim claim = {0};
    if (status == CLI_DONE && choice_is_made(&experiment->choice) &&
        (status = keeper_check_proc()) == CLI_DONE)
        status = claim_take(&claim, getpid());
    if (status == CLI_DONE) {
        if (experiment->choice.preset)
            take_preset(experiment, experiment->choice.preset);
        if (energy_open(&experiment->energy, experiment->root, experiment->traced) == -EACCES)
            notes_add(&experiment->warnings,
                      "no energy figures: only root may read RAPL's counters");
        stop_signals_handle(stop_signal_note);
        status = take_turns(experiment);
        stop_signals_handle(SIG_DFL);
        claim_release(&claim);
    }
    drop_arms_without_runs(experiment);
    return status;
}

void experiment_free(struct experiment *experiment)
{
    for (size_t i = 0; i < experiment->arm_count; i++)
        arm_free(&experiment->arms[i]);
    choice_free(&experiment->choice);
    energy_close(&experiment->energy);
    free(experiment->scratch);
    free(experiment->span_name);
    free(experiment->clock);
    reference_options_free(&experiment->reference);
    notes_free(&experiment->warnings);
}
