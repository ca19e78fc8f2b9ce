/* Real programs, on their own collector and on ours. step.sh says what a job is. */
#include "tools/bench/machine.h"
#include "tools/bench/plan.h"
#include "tools/bench/results.h"
#include "tools/bench/shell.h"
#include "tools/rampgc/cli/cli.h"

#include <err.h>
#include <string.h>
#include <unistd.h>

#define STEPS "tools/bench/step.sh"
#define WARM_BYTES ((size_t)1536 * MIB) /* more than any job takes */

/* Returns the JSON that the step printed, or NULL. */
static json_t *take_step(const struct plan *plan, const char *step, struct child *child)
{
    setenv("BENCH_STEP", step, true);
    struct figure failure = shell_run(child, STEPS, plan->timeout_seconds);
    bool is_run = strcmp(step, "run") == 0;
    if (child->status == CLI_BAD_INPUT && !is_run)
        exit(CLI_BAD_INPUT); /* step.sh has said why */
    if (*failure.text)
        errx(CLI_GATE_FAILED, "%s: the step '%s' %s", getenv("BENCH_JOB"), step, failure.text);
    json_t *printed = json_loadf(child->out, 0, NULL);
    fclose(child->out);
    return printed;
}

static void run_once(const struct plan *plan, json_t *row)
{
    struct child run = {0}, other = {0};
    setenv("BENCH_ARM", text_of_key(row, "name"), true);
    json_decref(take_step(plan, "clean", &other));
    memory_warm(WARM_BYTES);
    json_decref(take_step(plan, "run", &run));
    json_t *figures = json_pack("{sf sf sf}", "wall_s", run.wall_ns / 1e9, "cpu_s",
                                run.cpu_ns / 1e9, "rss_mib", run.rss_mib);
    json_object_update_new(figures, take_step(plan, "check", &other));
    for (void *at = json_object_iter(figures); at; at = json_object_iter_next(figures, at))
        figure_add(row, json_object_iter_key(at), json_number_value(json_object_iter_value(at)));
    json_decref(figures);
}

json_t *compare_jobs(const struct plan *plan)
{
    setenv("BENCH_SUITE", plan->suite, true);
    setenv("BENCH_JOB", plan->suite, true);
    setenv("BENCH_OUT", plan->out, true);
    if (access(STEPS, X_OK) != 0)
        errx(CLI_BAD_INPUT, "no " STEPS "; start at the top of the source tree");
    json_t *results = take_step(plan, "describe", &(struct child){0});
    json_t *jobs = json_object_get(results, "jobs");
    if (*plan->jobs)
        json_array_clear(jobs);
    /* Any step refuses an unknown job, and this one does before the others have taken minutes. */
    for (char **job = plan->jobs; *job; job++) {
        json_array_append_new(jobs, json_string_nocheck(*job));
        setenv("BENCH_JOB", *job, true);
        json_decref(take_step(plan, "clean", &(struct child){0}));
    }
    if (json_array_size(jobs) == 0)
        errx(CLI_BAD_INPUT, "--jobs %s has no jobs of its own; name some", plan->suite);
    EACH_OF (job, results, "jobs") {
        const char *path = json_string_value(job);
        setenv("BENCH_JOB", path, true);
        json_t *rows = json_deep_copy(json_object_get(results, "arms"));
        json_array_append_new(
            json_object_get(results, "cases"),
            json_pack("{so so}", "label", text_to_json(basename(path)), "peers", rows));
        json_decref(take_step(plan, "begin", &(struct child){0}));
        for (struct turns turn = {.arms = json_array_size(rows), .passes = plan->runs};
             turns_next(&turn);) {
            json_t *row = json_array_get(rows, turn.arm);
            turns_show(&turn, path, NULL);
            run_once(plan, row);
            turns_show(&turn, path, text_of_key(row, "name"));
        }
    }
    return results;
}
