#include "tools/arms/results.h"

#include "sched/clock.h"
#include "tools/arms/arm.h"
#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/table.h"
#include "tools/rampgc/report/analysis.h"
#include "tools/rampgc/trace/read.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const struct {
    const char *key;
    const char *heading;
    enum part part;
} parts[] = {
    {"work_ms", "work", PART_WORK},
    {"clock_ms", "clock", PART_CLOCK},
    {"core_ms", "core", PART_CORE},
};

enum {
    PARTS = sizeof parts / sizeof *parts
};

/* The medians over the last `rounds` cycles, which leaves out the warm-ups. */
static void add_attribution(json_t *arm, const struct kind *cycles, size_t rounds)
{
    const struct attribution *measured = cycles->samples + cycles->sample_count - rounds;
    struct attribution total = {0};
    for (size_t round = 0; round < rounds; round++)
        attribution_add(&total, &measured[round]);
    /* Work that is known for a part of the time only would read as a faster arm. */
    if (total.ns[PART_UNKNOWN_CLOCK] > 0 || attribution_known_clock(&total) == 0)
        return;
    json_object_set_new(arm, "mhz", json_real(attribution_mhz(&total)));
    for (size_t i = 0; i < PARTS; i++) {
        json_t *values = json_array();
        for (size_t round = 0; round < rounds; round++)
            json_array_append_new(values,
                                  json_real((double)measured[round].ns[parts[i].part] / NS_PER_MS));
        json_object_set_new(arm, parts[i].key, json_real(median_of(values)));
        json_decref(values);
    }
}

static bool add_trace(json_t *arm, const char *path)
{
    struct trace_error error;
    struct timeline *timeline = trace_read(path, NULL, &error);
    if (!timeline) {
        cli_fail(CLI_BAD_INPUT, "%s: %s", path, error.message);
        return false;
    }
    struct reference reference = reference_make(NULL, &(const struct timeline *){timeline}, 1);
    struct analysis analysis = analyze(timeline, &reference, &(struct selection){0}, GROUP_BY_NAME);
    const struct kind *cycles = analysis_find(&analysis, "gc.major");
    size_t rounds = json_array_size(json_object_get(arm, "rounds_ms"));
    bool complete = cycles && cycles->sample_count >= rounds;
    if (complete)
        add_attribution(arm, cycles, rounds);
    else
        cli_fail(CLI_BAD_INPUT, "%s has fewer than %zu rounds; run the arm again", path, rounds);
    json_object_set_new(arm, "warnings", notes_to_json(&analysis.warnings));
    analysis_free(&analysis);
    reference_free(&reference);
    timeline_free(timeline);
    return complete;
}

static json_t *load_run(const char *path)
{
    json_error_t error;
    json_t *run = json_load_file(path, 0, &error);
    const char *text;
    double first_round;
    if (run && json_unpack_ex(run, &error, 0, "{s{ss ss ss} s[F] sb}", "boost", "status", &text,
                              "message", &text, "remedy", &text, "rounds_ms", &first_round,
                              "emulated_clock", &(int){0}) == 0)
        return run;
    cli_fail(CLI_BAD_INPUT, "%s: %s; write it with rampgc-arms run", path, error.text);
    json_decref(run);
    return NULL;
}

static json_t *gather_arm(const char *folder, const char *name)
{
    char *run_path = text_format("%s/%s.json", folder, name);
    char *trace_path = text_format("%s/%s.pftrace", folder, name);
    json_t *arm = load_run(run_path);
    if (arm) {
        json_object_del(arm, "schema");
        json_object_set_new(arm, "median_ms",
                            json_real(median_of(json_object_get(arm, "rounds_ms"))));
        json_object_set_new(arm, "mhz", json_null());
        for (size_t i = 0; i < PARTS; i++)
            json_object_set_new(arm, parts[i].key, json_null());
    }
    if (arm && access(trace_path, F_OK) == 0 && !add_trace(arm, trace_path)) {
        json_decref(arm);
        arm = NULL;
    }
    free(run_path);
    free(trace_path);
    return arm;
}

json_t *results_gather(const char *folder, char *const *names, size_t count)
{
    json_t *arms = json_object();
    bool emulated = false;
    for (size_t i = 0; i < count; i++) {
        json_t *arm = gather_arm(folder, names[i]);
        if (!arm) {
            json_decref(arms);
            return NULL;
        }
        emulated |= json_is_true(json_object_get(arm, "emulated_clock"));
        json_object_set_new_nocheck(arms, names[i], arm);
    }
    return json_pack("{si sb so}", "schema", 1, "emulated_clock", emulated, "arms", arms);
}

static double number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static const char *boost_text(const json_t *arm, const char *key)
{
    return json_string_value(json_object_get(json_object_get(arm, "boost"), key));
}

static void add_row(struct table *table, const char *name, const json_t *arm, double busy_ms)
{
    double median_ms = number_at(arm, "median_ms");
    table_cell(table, "%s", name);
    table_cell(table, "%s", boost_text(arm, "status"));
    table_cell(table, "%.2f", median_ms);
    if (isnan(busy_ms))
        table_cell(table, "-");
    else
        table_cell(table, "%.2f", median_ms / busy_ms);
    table_cell(table, "%s", figure_mhz(number_at(arm, "mhz")).text);
    for (size_t i = 0; i < PARTS; i++)
        table_cell(table, "%s", figure_ms(number_at(arm, parts[i].key) * NS_PER_MS).text);
}

static void add_notes(struct notes *notes, const json_t *arm)
{
    if (*boost_text(arm, "remedy")) {
        notes_add(notes, "boost: %s", boost_text(arm, "message"));
        notes_add(notes, "       %s", boost_text(arm, "remedy"));
    }
    const json_t *warnings = json_object_get(arm, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_is_string(json_array_get(warnings, i)))
            notes_add(notes, "warning: %s", json_string_value(json_array_get(warnings, i)));
}

void results_print(FILE *out, json_t *results)
{
    struct table table = {0};
    table_column(&table, TABLE_LEFT, "arm");
    table_column(&table, TABLE_LEFT, "boost");
    table_column(&table, TABLE_RIGHT, "round");
    table_column(&table, TABLE_RIGHT, "/ busy");
    table_column(&table, TABLE_RIGHT, "MHz");
    for (size_t i = 0; i < PARTS; i++)
        table_column(&table, TABLE_RIGHT, parts[i].heading);

    struct notes notes = {0};
    json_t *arms = json_object_get(results, "arms");
    for (void *at = json_object_iter(arms); at; at = json_object_iter_next(arms, at)) {
        add_row(&table, json_object_iter_key(at), json_object_iter_value(at),
                number_at(json_object_get(arms, "busy"), "median_ms"));
        add_notes(&notes, json_object_iter_value(at));
    }
    bool emulated = json_is_true(json_object_get(results, "emulated_clock"));
    fprintf(out, "Medians in ms%s.\n", emulated ? ", from an EMULATED clock" : "");
    table_print(out, &table);
    notes_print(out, "", &notes);
    table_free(&table);
    notes_free(&notes);
}
