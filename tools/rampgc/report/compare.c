#include "tools/rampgc/report/compare.h"

#include "tools/rampgc/report/export.h"
#include "tools/rampgc/report/verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const labels[] = {"A: ", "B: "};

static bool has_line(const struct notes *notes, const char *line)
{
    for (size_t i = 0; i < notes->count; i++)
        if (strcmp(notes->lines[i], line) == 0)
            return true;
    return false;
}

struct comparison compare(struct report a, struct report b)
{
    struct comparison comparison = {.traces = {a, b}};
    for (int side = 0; side < 2; side++) {
        const struct notes *own = &comparison.traces[side].analysis->warnings;
        const struct notes *other = &comparison.traces[!side].analysis->warnings;
        for (size_t i = 0; i < own->count; i++)
            notes_add(&comparison.warnings, "%s%s",
                      has_line(other, own->lines[i]) ? "" : labels[side], own->lines[i]);
    }
    if (clock_is_emulated(a.analysis->timeline) != clock_is_emulated(b.analysis->timeline))
        notes_add(&comparison.warnings, "only one of the traces is from an emulated clock");
    comparison.differences =
        find_differences(a.analysis, b.analysis, &comparison.count, &comparison.warnings);
    for (size_t i = 0; i < comparison.count; i++) {
        const struct difference *pair = &comparison.differences[i];
        if (pair->a.kind->has_several_processes || pair->b.kind->has_several_processes)
            notes_add(&comparison.warnings, "spans of several processes are averaged together; "
                                            "choose one with --process");
    }
    return comparison;
}

void comparison_free(struct comparison *comparison)
{
    free(comparison->differences);
    notes_free(&comparison->warnings);
}

size_t choose_headlines(const struct comparison *comparison,
                        const struct difference *headlines[MOST_HEADLINES])
{
    size_t count = 0;
    for (size_t i = 0; i < comparison->count && count < MOST_HEADLINES; i++) {
        const struct kind *kind = comparison->differences[i].a.kind;
        if (!comparison->differences[i].depth && role_of_span(kind->name).role != ROLE_WAIT)
            headlines[count++] = &comparison->differences[i];
    }
    if (!count && comparison->count)
        headlines[count++] = comparison->differences;
    return count;
}

struct notes compare_verdicts(const struct comparison *comparison)
{
    const struct difference *headlines[MOST_HEADLINES];
    struct notes verdicts = {0};
    for (size_t i = 0, count = choose_headlines(comparison, headlines); i < count; i++)
        notes_take(&verdicts, explain_difference(headlines[i]));
    return verdicts;
}

struct notes compare_remarks(const struct comparison *comparison)
{
    struct notes remarks = {0};
    for (int side = 0; side < 2; side++)
        add_remarks(&remarks, labels[side], comparison->traces[side].analysis, EVERY_PROCESS);
    return remarks;
}

static char *label_of(const struct difference *difference)
{
    return indented(difference->a.kind->name, difference->depth);
}

static double duty_of(const struct side *side)
{
    return side->analysis->carriers[side->kind->carrier].duty;
}

static void add_side(struct table *table, const struct side *side)
{
    table_cell(table, "%zu", side->summary.count);
    table_cell(table, "%s", figure_ms(side->summary.mean_ns).text);
    table_cell(table, "%s", figure_ms(side->summary.p99_ns).text);
    table_cell(table, "%s",
               isnan(side->summary.mhz) ? "unknown" : figure_mhz(side->summary.mhz).text);
    table_cell(table, "%s", figure_percent(duty_of(side)).text);
}

struct table sides_table(const struct comparison *comparison, size_t most_rows)
{
    struct table table =
        table_start("span (times in ms)|A: count|mean|p99|MHz|duty|B: count|mean|p99|MHz|duty", 1);
    for (size_t i = 0; i < comparison->count && i < most_rows; i++) {
        table_take(&table, label_of(&comparison->differences[i]));
        add_side(&table, &comparison->differences[i].a);
        add_side(&table, &comparison->differences[i].b);
    }
    return table;
}

static void add_delta(struct table *table, const struct difference *difference, enum delta delta)
{
    double ns = difference->ns[delta];
    double margin = difference->intervals[delta].high - ns;
    bool needs_clock = delta == DELTA_WORK || delta == DELTA_CLOCK || delta == DELTA_CORE;
    const char *sign = ns >= 500 ? "+" : "";
    if (needs_clock && isnan(difference->a.summary.mhz) && isnan(difference->b.summary.mhz))
        table_cell(table, "-");
    else if (margin > 0)
        table_cell(table, "%s%s ±%s", sign, figure_ms(ns).text, figure_ms(margin).text);
    else
        table_cell(table, "%s%s", sign, figure_ms(ns).text);
}

struct table deltas_table(const struct comparison *comparison, size_t most_rows)
{
    enum delta shown = DELTA_UNKNOWN;
    for (size_t i = 0; i < comparison->count; i++)
        if (comparison->differences[i].ns[DELTA_UNKNOWN] != 0)
            shown = DELTA_COUNT;
    struct table table = {0};
    table_column(&table, TABLE_LEFT, "A less B (95% intervals)");
    for (enum delta delta = 0; delta < shown; delta++)
        table_column(&table, TABLE_RIGHT, delta_name(delta));
    for (size_t i = 0; i < comparison->count && i < most_rows; i++) {
        table_take(&table, label_of(&comparison->differences[i]));
        for (enum delta delta = 0; delta < shown; delta++)
            add_delta(&table, &comparison->differences[i], delta);
    }
    return table;
}

void compare_print(FILE *out, const struct comparison *comparison)
{
    for (int side = 0; side < 2; side++) {
        char *trace = describe_trace(comparison->traces[side].analysis->timeline);
        text_print_line(out, "%s%s: %s", labels[side], comparison->traces[side].path, trace);
        free(trace);
    }
    print_table_block(out, sides_table(comparison, SIZE_MAX));
    print_table_block(out, deltas_table(comparison, SIZE_MAX));
    print_notes_block(out, compare_remarks(comparison));
    print_notes_block(out, compare_verdicts(comparison));
}

static json_t *export_side(const struct side *side)
{
    json_t *object = export_summary(&side->summary);
    json_object_set_new(object, "duty", export_real(duty_of(side)));
    return object;
}

static json_t *export_difference(const struct difference *shared)
{
    struct difference own = difference_of_own_threads(shared);
    const struct difference *difference = &own;
    json_t *deltas = json_object();
    json_t *intervals = json_object();
    for (enum delta delta = 0; delta < DELTA_COUNT; delta++) {
        struct interval interval = difference->intervals[delta];
        json_object_set_new(deltas, delta_name(delta), export_ns(difference->ns[delta]));
        json_object_set_new(intervals, delta_name(delta),
                            isnan(interval.low) ? json_null()
                                                : json_pack("[oo]", export_ns(interval.low),
                                                            export_ns(interval.high)));
    }
    char *verdict = explain_difference(shared);
    json_t *object = json_pack("{so so so so so}", "delta_ns", deltas, "ci_ns", intervals, "a",
                               export_side(&difference->a), "b", export_side(&difference->b),
                               "verdict", text_to_json(verdict));
    free(verdict);
    return object;
}

void compare_json(FILE *out, const struct comparison *comparison)
{
    json_t *by_name = json_object();
    for (size_t i = 0; i < comparison->count; i++)
        json_object_set_new(by_name, comparison->differences[i].a.kind->name,
                            export_difference(&comparison->differences[i]));
    const struct analysis *a = comparison->traces[0].analysis;
    const struct analysis *b = comparison->traces[1].analysis;
    export_json(out,
                json_pack("{si so s{so so} so}", "schema", 1, "warnings",
                          notes_to_json(&comparison->warnings), "clock", "a",
                          export_clock(a->timeline, a->clock_is_lower_bound), "b",
                          export_clock(b->timeline, b->clock_is_lower_bound), "by_name", by_name));
    fputc('\n', out);
}

static void set_column(json_t *row, const char *prefix, const char *suffix, json_t *value)
{
    char *key = text_format("%s_%s", prefix, suffix);
    json_object_set_new(row, key, value);
    free(key);
}

static void set_side_columns(json_t *row, const char *prefix, const struct side *side)
{
    set_column(row, prefix, "count", json_integer((json_int_t)side->summary.count));
    set_column(row, prefix, "mean_ns", export_ns(side->summary.mean_ns));
    set_column(row, prefix, "mhz", export_real(side->summary.mhz));
    set_column(row, prefix, "emulated", json_boolean(clock_is_emulated(side->analysis->timeline)));
}

static json_t *csv_row(const struct difference *shared)
{
    struct difference own = difference_of_own_threads(shared);
    const struct difference *difference = &own;
    json_t *row = json_pack("{so}", "name", text_to_json(difference->a.kind->name));
    set_side_columns(row, "a", &difference->a);
    set_side_columns(row, "b", &difference->b);
    for (enum delta delta = 0; delta < DELTA_COUNT; delta++) {
        set_column(row, delta_name(delta), "delta_ns", export_ns(difference->ns[delta]));
        set_column(row, delta_name(delta), "low_ns", export_ns(difference->intervals[delta].low));
        set_column(row, delta_name(delta), "high_ns", export_ns(difference->intervals[delta].high));
    }
    return row;
}

void compare_csv(FILE *out, const struct comparison *comparison)
{
    if (comparison->count)
        export_csv_header(out, csv_row(comparison->differences));
    for (size_t i = 0; i < comparison->count; i++)
        export_csv_row(out, csv_row(&comparison->differences[i]));
}
