/* rampgc-bench: the same workloads on rampgc and on its peers, side by side. */
#include "tools/bench/machine.h"
#include "tools/bench/plan.h"
#include "tools/bench/report.h"
#include "tools/bench/targets.h"
#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/output.h"

#include <err.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_json(FILE *out, const void *results)
{
    json_dumpf(results, out, JSON_INDENT(1) | JSON_REAL_PRECISION(7));
    fputc('\n', out);
}

static void write_markdown(FILE *out, const void *results)
{
    markdown_of_summary(out, results);
    markdown_of_cases(out, results);
}

static void save(const struct plan *plan, const char *suffix, void (*write)(FILE *, const void *),
                 const json_t *results)
{
    char *path = text_format("%s/results.%s", plan->out, suffix);
    if (output_write(path, write, results) != CLI_DONE)
        exit(CLI_REFUSED);
    free(path);
}

/* The results are on disk while a peer runs, since what we hold counts in its peak RSS. */
static json_t *load(const struct plan *plan, bool keeps)
{
    json_t *fresh = must(json_pack("{si ss so s[]}", "schema", 1, "machine", machine_description(),
                                   "options", text_to_json(plan->options), "cases"));
    char *path = text_format("%s/results.json", plan->out);
    json_error_t error = {.text = "it is of another machine or other RAMPGC_OPTIONS"}, unread;
    json_t *kept =
        keeps && access(path, F_OK) == 0 ? json_load_file(path, 0, &unread) : json_incref(fresh);
    bool fits = json_is_array(json_object_get(kept, "cases"));
    for (const char *const *key = (const char *[]){"machine", "options", NULL}; *key; key++)
        fits &= json_equal(json_object_get(kept, *key), json_object_get(fresh, *key));
    EACH_OF (outcome, kept, "cases")
        fits = fits && outcome_set_label(outcome, &error);
    if (!fits)
        errx(CLI_BAD_INPUT, "cannot keep %s: %s; leave out --keep", path,
             kept ? error.text : unread.text);
    free(path);
    json_decref(fresh);
    return kept;
}

/* After every case, so that an interrupted benchmark leaves what it has. */
static void add_outcome(const struct plan *plan, json_t *outcome, bool keeps)
{
    json_t *results = load(plan, keeps);
    json_t *earlier = outcome_of(results, text_of_key(outcome, "label"));
    if (earlier)
        json_object_update(earlier, outcome);
    else
        json_array_append(json_object_get(results, "cases"), outcome);
    json_object_set_new(results, "targets", targets_judge(results));
    save(plan, "json", write_json, results);
    save(plan, "md", write_markdown, results);
    save(plan, "svg", plot_write, results);
    json_decref(results);
}

static int run_cases(const struct plan *plan)
{
    json_decref(load(plan, plan->keeps));
    int status = CLI_DONE;
    for (size_t i = 0; i < plan->case_count; i++) {
        json_t *outcome = compare_peers(plan, &plan->cases[i]);
        add_outcome(plan, outcome, plan->keeps || i > 0);
        EACH_OF (row, outcome, "peers")
            status = *text_of_key(row, "failure") ? CLI_GATE_FAILED : status;
        json_t *alone = json_pack("{s[o]}", "cases", outcome);
        markdown_of_cases(stdout, alone);
        json_decref(alone);
        fflush(stdout);
    }
    json_t *results = load(plan, true);
    markdown_of_summary(stdout, results);
    json_decref(results);
    printf("Wrote results.md, results.json and results.svg in %s\n", plan->out);
    return status;
}

static int run_jobs(const struct plan *plan)
{
    json_t *results = compare_jobs(plan);
    markdown_of_jobs(stdout, results);
    json_decref(results);
    printf("Measured on %s%s%s.\n", machine_description(),
           *plan->options ? ", with RAMPGC_OPTIONS=" : "", plan->options);
    return CLI_DONE;
}

int main(int argc, char **argv)
{
    const struct plan *plan = plan_parse(argc, argv);
    if (mkdir(plan->out, 0777) != 0 && errno != EEXIST)
        err(CLI_REFUSED, "cannot make %s", plan->out);
    int status = (plan->suite ? run_jobs : run_cases)(plan);
    if (fflush(stdout) != 0 || ferror(stdout))
        err(CLI_REFUSED, "cannot write the output");
    return status;
}
