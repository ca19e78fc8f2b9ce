#include "tools/bench/earlier.h"

#include "tools/bench/status.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/text.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Noreturn void refuse(const char *why)
{
    errx(BENCH_BAD_INPUT, "cannot keep the earlier results.json: %s; leave out --keep", why);
}

static void load_series(struct series *series, const json_t *object)
{
    const json_t *runs = json_object_get(object, "runs");
    for (size_t i = 0; i < json_array_size(runs); i++)
        series_add(series, json_number_value(json_array_get(runs, i)));
}

static const struct peer *peer_named(const char *name)
{
    const struct peer *built_in = peer_built_in(name);
    if (built_in)
        return built_in;
    peer_check_name(name);
    struct peer *added = new_array(1, sizeof *added);
    added->name = must(strdup(name));
    return added;
}

static void load_row(struct row *row, const json_t *object)
{
    const char *name = json_string_value(json_object_get(object, "name"));
    const char *failure = json_string_value(json_object_get(object, "failure"));
    if (!name)
        refuse("a peer has no name");
    *row = (struct row){.peer = peer_named(name)};
    snprintf(row->failure, sizeof row->failure, "%s", failure ? failure : "");
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        load_series(&row->of[measure], json_object_get(object, measure_names[measure]));
}

static struct outcome load_outcome(json_t *object)
{
    const char *workload, *mode;
    json_int_t n;
    json_t *peers;
    json_error_t error;
    if (json_unpack_ex(object, &error, 0, "{ss sI ss so}", "workload", &workload, "n", &n, "mode",
                       &mode, "peers", &peers) != 0)
        refuse(error.text);
    char *text = text_format("%s:%lld:%s", workload, n, mode);
    struct outcome outcome = {.bench_case = case_parse(text)};
    free(text);
    const json_t *result = json_object_get(object, "result");
    outcome.bench_case.has_result = json_is_integer(result);
    outcome.bench_case.result = json_integer_value(result);
    load_series(&outcome.noise_floor_ms, json_object_get(object, "noise_floor_ms"));
    for (size_t i = 0; i < json_array_size(peers); i++)
        load_row(&APPEND(outcome.rows, outcome.row_count), json_array_get(peers, i));
    return outcome;
}

void earlier_load(struct results *results)
{
    char *path = text_format("%s/results.json", results->plan->out);
    json_error_t error;
    json_t *all = json_load_file(path, 0, &error);
    bool exists = access(path, F_OK) == 0;
    free(path);
    if (!exists)
        return;
    const char *machine, *options;
    json_t *cases;
    if (!all || json_unpack_ex(all, &error, 0, "{ss ss so}", "machine", &machine, "options",
                               &options, "cases", &cases) != 0)
        refuse(error.text);
    if (strcmp(machine, results->machine) != 0 || strcmp(options, results->plan->options) != 0)
        refuse("it is of another machine or other RAMPGC_OPTIONS");
    for (size_t i = 0; i < json_array_size(cases); i++)
        results_put(results, load_outcome(json_array_get(cases, i)));
    json_decref(all);
}
