#include "tools/bench/report.h"

#include "tools/bench/targets.h"
#include "tools/rampgc/common/memory.h"

#include <stdlib.h>

static json_t *series_to_json(const struct series *series)
{
    json_t *runs = json_array();
    for (int i = 0; i < series->count; i++)
        json_array_append_new(runs, json_real(series->values[i]));
    return json_pack("{sf sf sf so}", "least", series_least(series), "median",
                     series_median(series), "most", series_most(series), "runs", runs);
}

static json_t *row_to_json(const struct row *row)
{
    json_t *object = must(json_pack("{ss ss?}", "name", row->peer->name, "failure",
                                    *row->failure ? row->failure : NULL));
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        if (row->of[measure].count)
            json_object_set_new(object, measure_names[measure], series_to_json(&row->of[measure]));
    return object;
}

static json_t *outcome_to_json(const struct outcome *outcome)
{
    const struct bench_case *bench_case = &outcome->bench_case;
    json_t *peers = json_array();
    for (size_t i = 0; i < outcome->row_count; i++)
        json_array_append_new(peers, row_to_json(&outcome->rows[i]));
    return must(json_pack(
        "{ss sI ss so? sI so? so}", "workload", bench_case->workload->name, "n",
        (json_int_t)bench_case->n, "mode", mode_names[bench_case->mode], "result",
        bench_case->has_result ? json_integer(bench_case->result) : NULL, "live_bytes",
        (json_int_t)bench_case->workload->peak_live_bytes(bench_case->n), "noise_floor_ms",
        outcome_compares(outcome) ? series_to_json(&outcome->noise_floor_ms) : NULL, "peers",
        peers));
}

static json_t *targets_to_json(const struct results *results)
{
    json_t *targets = json_array();
    struct verdicts verdicts = targets_judge(results);
    for (size_t i = 0; i < verdicts.count; i++) {
        const struct verdict *verdict = &verdicts.items[i];
        json_array_append_new(targets, json_pack("{ss sf sf sb}", "what", verdict->what, "limit",
                                                 verdict->limit, "measured", verdict->measured,
                                                 "met", verdict->measured <= verdict->limit));
    }
    free(verdicts.items);
    return targets;
}

void json_write(FILE *out, const struct results *results)
{
    json_t *cases = json_array();
    for (size_t i = 0; i < results->outcome_count; i++)
        json_array_append_new(cases, outcome_to_json(&results->outcomes[i]));
    json_t *all = must(json_pack("{si ss so so so}", "schema", 1, "machine", results->machine,
                                 "options", text_to_json(results->plan->options), "cases", cases,
                                 "targets", targets_to_json(results)));
    json_dumpf(all, out, JSON_INDENT(1) | JSON_REAL_PRECISION(7));
    fputc('\n', out);
    json_decref(all);
}
