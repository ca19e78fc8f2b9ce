#include "tools/rampgc/ab/show.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/export.h"

#include <math.h>
#include <stdlib.h>

static json_t *milliseconds(double ns)
{
    return export_real(ns / 1e6);
}

static const char *status_or_null(struct boost_seen seen)
{
    return seen.known ? boost_seen_name(seen) : NULL;
}

/* Adds the fields to `object`, and returns that. */
static json_t *with_cost(json_t *object, const struct cost *cost)
{
    json_t *clocks = cost->clock_count ? must(json_array()) : json_null();
    for (size_t i = 0; i < cost->clock_count; i++)
        if (cost->clocks[i].ns > 0)
            json_array_append_new(clocks,
                                  json_pack("{sI so}", "mhz", (json_int_t)cost->clocks[i].mhz, "ms",
                                            milliseconds(cost->clocks[i].ns)));
    json_object_update_new(object, json_pack("{so so so so so}", "late_frames",
                                             export_real(cost->late_frames), "energy_j",
                                             export_real(cost->joules), "wall_ms",
                                             milliseconds(cost->wall_ns), "cpu_ms",
                                             milliseconds(cost->cpu_ns), "time_at_clock", clocks));
    return object;
}

static json_t *arm_to_json(const struct arm *arm, bool traced)
{
    json_t *runs = must(json_array());
    for (const struct run *run = arm->runs; run < arm->runs + arm->run_count; run++) {
        json_t *object =
            json_pack("{sI sI so}", "order", (json_int_t)run->order, "rounds",
                      (json_int_t)run->round_count, "median_ms", milliseconds(run->median_ns));
        json_array_append_new(runs, with_cost(object, &run->cost));
    }
    struct summary summary = summarize(arm->rounds, arm->round_count);
    struct interval interval = sample_median_interval(arm->medians);
    json_t *ends = isnan(interval.low)
                       ? NULL
                       : json_pack("[oo]", milliseconds(interval.low), milliseconds(interval.high));
    json_t *object = json_pack(
        "{so so ss? si so so? so so so? so}", "name", text_to_json(arm->name), "options",
        text_to_json(arm->options), "boost", status_or_null(arm->seen), "granted",
        arm->seen.granted, "median_ms", milliseconds(sample_median(arm->medians)), "ci_ms", ends,
        "p99_ms", milliseconds(summary.p99_ns), "mhz", export_real(summary.mhz), "mean_ns",
        traced ? export_means(&summary) : NULL, "runs", runs);
    return with_cost(object, &arm->cost);
}

void results_to_json(FILE *out, const void *context)
{
    static const char *const energy_sources[] = {
        [ENERGY_RAPL] = "rapl", [ENERGY_MODEL] = "energy_model"};
    const struct experiment *experiment = context;
    json_t *arms = must(json_array());
    EACH_ARM (arm, experiment)
        json_array_append_new(arms, arm_to_json(arm, experiment->traced));
    const struct arm *winner = verdict_winner(experiment);
    struct notes sentences = verdict_explain(experiment);
    char *line = verdict_line(experiment);
    export_json(out, json_pack("{si so? so so? so so? ss sb ss? so}", "schema", 1, "winner",
                               winner ? text_to_json(winner->name) : NULL, "verdict",
                               notes_to_json(&sentences), "apply", line ? text_to_json(line) : NULL,
                               "warnings", notes_to_json(&experiment->warnings), "span",
                               experiment->span_name ? text_to_json(experiment->span_name) : NULL,
                               "source", experiment->traced ? "bpf" : "census", "emulated",
                               experiment->emulated, "energy_source",
                               energy_sources[experiment->energy.source], "arms", arms));
    fputc('\n', out);
    free(line);
    notes_free(&sentences);
}

static json_t *round_to_row(const struct experiment *experiment, const struct arm *arm,
                            size_t index, size_t round)
{
    const struct run *run = &arm->runs[index];
    json_t *row = must(json_pack("{so sI sI sI ss?}", "arm", text_to_json(arm->name), "run",
                                 (json_int_t)index + 1, "order", (json_int_t)run->order, "round",
                                 (json_int_t)round + 1, "boost", status_or_null(run->boost)));
    struct summary summary = summarize(&run->rounds[round], 1);
    json_t *parts = export_means(&summary);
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
    const struct experiment *experiment = context;
    export_csv_header(out, round_to_row(experiment, experiment->arms, 0, 0));
    EACH_ARM (arm, experiment)
        for (size_t run = 0; run < arm->run_count; run++)
            for (size_t round = 0; round < arm->runs[run].round_count; round++)
                export_csv_row(out, round_to_row(experiment, arm, run, round));
}

/* NAN unless every round's clock is known: work that is known in part would read as less. */
static double median_part_ns(const struct run *run, enum part part)
{
    struct sample values = {0};
    struct summary summary = summarize(run->rounds, run->round_count);
    for (size_t i = 0;
         i < run->round_count && !isnan(summary.mhz) && summary.part_ns[PART_UNKNOWN_CLOCK] == 0;
         i++)
        sample_add(&values, (double)run->rounds[i].ns[part]);
    return sample_take_median(values);
}

/* What the command printed stands, since it may have timed its rounds from outside. */
static json_t *latest_run_to_json(const struct arm *arm)
{
    const struct run *run = &arm->runs[arm->run_count - 1];
    json_t *rounds = must(json_array());
    for (size_t i = 0; i < run->round_count; i++)
        json_array_append_new(rounds, milliseconds((double)attribution_wall(&run->rounds[i])));
    double work_ns = median_part_ns(run, PART_WORK);
    json_t *object = must(json_pack(
        "{so so so so so s{ss? si si}}", "rounds_ms", rounds, "mhz",
        export_real(isnan(work_ns) ? NAN : summarize(run->rounds, run->round_count).mhz), "work_ms",
        milliseconds(work_ns), "clock_ms", milliseconds(median_part_ns(run, PART_CLOCK)), "core_ms",
        milliseconds(median_part_ns(run, PART_CORE)), "boost", "status", status_or_null(run->boost),
        "requested", run->boost.requested, "granted", run->boost.granted));
    json_object_update(object, arm->printed);
    rounds = json_object_get(object, "rounds_ms");
    struct sample times = {0};
    for (size_t i = 0; i < json_array_size(rounds); i++)
        if (json_is_number(json_array_get(rounds, i)))
            sample_add(&times, json_number_value(json_array_get(rounds, i)));
    json_object_set_new(object, "median_ms", export_real(sample_take_median(times)));
    return object;
}

void results_by_arm(FILE *out, const void *context)
{
    const struct experiment *experiment = context;
    json_t *all =
        must(json_pack("{si sb s{}}", "schema", 1, "emulated_clock", experiment->emulated, "arms"));
    EACH_ARM (arm, experiment) {
        json_t *name = text_to_json(arm->name);
        json_object_set_new(json_object_get(all, "arms"), json_string_value(name),
                            latest_run_to_json(arm));
        json_decref(name);
    }
    json_dumpf(all, out, JSON_INDENT(2) | JSON_REAL_PRECISION(7));
    fputc('\n', out);
    json_decref(all);
}
