#include "tools/rampgc/ab/show.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/export.h"

#include <math.h>
#include <stdlib.h>

static json_t *milliseconds(double ns)
{
    return export_real(ns / 1e6);
}

/* Adds the fields to `object`, and returns that. */
static json_t *with_cost(json_t *object, const struct cost *cost)
{
    json_t *clocks = cost->clocks.count ? must(json_array()) : json_null();
    for (size_t i = 0; i < cost->clocks.count; i++)
        if (cost->clocks.items[i].ns > 0)
            json_array_append_new(clocks,
                                  json_pack("{sI so}", "mhz", (json_int_t)cost->clocks.items[i].mhz,
                                            "ms", milliseconds(cost->clocks.items[i].ns)));
    json_object_update_new(object,
                           json_pack("{so so so}", "wall_ms", milliseconds(cost->wall_ns), "cpu_ms",
                                     milliseconds(cost->cpu_ns), "time_at_clock", clocks));
    return object;
}

static json_t *runs_to_json(const struct arm *arm)
{
    json_t *runs = must(json_array());
    for (const struct run *run = arm->runs; run < arm->runs + arm->run_count; run++) {
        json_t *object = json_pack(
            "{sI sI so so so}", "order", (json_int_t)run->order, "rounds",
            (json_int_t)run->round_count, "median_ms", milliseconds(run_median_ns(run)),
            "late_frames", export_real(run->late_frames), "energy_j", export_real(run->joules));
        json_array_append_new(runs, with_cost(object, &run->cost));
    }
    return runs;
}

/* The wall time and its parts, under the keys that `rampgc report` uses. */
static json_t *mean_parts(const struct summary *summary)
{
    json_t *all = export_summary(summary);
    json_t *parts = json_incref(json_object_get(all, "mean_ns"));
    json_decref(all);
    return parts;
}

static json_t *arm_to_json(const struct arm_figures *arm, bool traced)
{
    struct interval interval = sample_median_interval(arm->medians);
    json_t *ends = isnan(interval.low)
                       ? json_null()
                       : json_pack("[oo]", milliseconds(interval.low), milliseconds(interval.high));
    json_t *object = must(json_object());
    json_object_set_new(object, "name", text_to_json(arm->arm->name));
    json_object_set_new(object, "options", text_to_json(arm->arm->options));
    json_object_set_new(object, "boost",
                        arm->boost.known ? json_string(boost_seen_name(arm->boost)) : json_null());
    json_object_set_new(object, "granted", json_integer(arm->boost.granted));
    json_object_set_new(object, "median_ms", milliseconds(sample_median(arm->medians)));
    json_object_set_new(object, "ci_ms", ends);
    json_object_set_new(object, "p99_ms", milliseconds(arm->summary.p99_ns));
    json_object_set_new(object, "mhz", export_real(arm->summary.mhz));
    json_object_set_new(object, "mean_ns", traced ? mean_parts(&arm->summary) : json_null());
    json_object_set_new(object, "late_frames", export_real(arm->late_frames));
    json_object_set_new(object, "energy_j", export_real(arm->joules));
    json_object_set_new(object, "runs", runs_to_json(arm->arm));
    return with_cost(object, &arm->cost);
}

void results_to_json(FILE *out, const void *context)
{
    static const char *const energy_sources[] = {
        [ENERGY_NONE] = NULL, [ENERGY_RAPL] = "rapl", [ENERGY_MODEL] = "energy_model"};
    const struct experiment *experiment = ((const struct results *)context)->experiment;
    const struct verdict *verdict = ((const struct results *)context)->verdict;
    json_t *arms = must(json_array());
    for (size_t i = 0; i < verdict->arm_count; i++)
        json_array_append_new(arms, arm_to_json(&verdict->arms[i], experiment->traced));
    struct notes sentences = {0};
    verdict_explain(experiment, verdict, &sentences);

    json_t *document = must(json_pack("{si}", "schema", 1));
    json_object_set_new(document, "winner",
                        verdict->has_winner ? text_to_json(experiment->arms[verdict->best].name)
                                            : json_null());
    json_object_set_new(document, "verdict", notes_to_json(&sentences));
    char *line = verdict_line(experiment, verdict);
    json_object_set_new(document, "apply", line ? text_to_json(line) : json_null());
    free(line);
    json_object_set_new(document, "warnings", notes_to_json(&experiment->warnings));
    json_object_set_new(document, "span",
                        experiment->span_name ? text_to_json(experiment->span_name) : json_null());
    json_object_update_new(
        document, json_pack("{ss sb ss? so}", "source", experiment->traced ? "bpf" : "census",
                            "emulated", experiment->emulated, "energy_source",
                            energy_sources[experiment->energy_source], "arms", arms));
    export_json(out, document);
    fputc('\n', out);
    notes_free(&sentences);
}

static json_t *round_to_row(const struct experiment *experiment, const struct arm *arm,
                            size_t index, size_t round)
{
    const struct run *run = &arm->runs[index];
    json_t *row = must(json_pack("{so sI sI sI ss?}", "arm", text_to_json(arm->name), "run",
                                 (json_int_t)index + 1, "order", (json_int_t)run->order, "round",
                                 (json_int_t)round + 1, "boost",
                                 run->boost.known ? boost_seen_name(run->boost) : NULL));
    struct summary summary = summarize(&run->rounds[round], 1);
    json_t *parts = mean_parts(&summary);
    for (void *at = json_object_iter(parts); at; at = json_object_iter_next(parts, at)) {
        char key[32];
        snprintf(key, sizeof key, "%s_ns", json_object_iter_key(at));
        json_object_set(row, key, json_object_iter_value(at));
    }
    json_decref(parts);
    json_object_set_new(row, "mhz", export_real(summary.mhz));
    json_object_set_new(row, "emulated", json_boolean(experiment->emulated));
    return row;
}

void results_to_csv(FILE *out, const void *context)
{
    const struct experiment *experiment = ((const struct results *)context)->experiment;
    const struct arm *arms = experiment->arms;
    export_csv_header(out, round_to_row(experiment, arms, 0, 0));
    for (const struct arm *arm = arms; arm < arms + experiment->arm_count; arm++)
        for (size_t run = 0; run < arm->run_count; run++)
            for (size_t round = 0; round < arm->runs[run].round_count; round++)
                export_csv_row(out, round_to_row(experiment, arm, run, round));
}
