#include "tools/rampgc/census/show.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/stats.h"
#include "tools/rampgc/common/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FUTILE_SHOWN 5

static struct figure figure_count(int64_t count)
{
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%" PRId64, count);
    return figure;
}

static struct figure figure_bytes(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++)
        amount /= 1024;
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", unit > 0, amount, units[unit]);
    return figure;
}

static struct figure figure_named(const char *name, int64_t value)
{
    bool is_bytes = strstr(name, "_bytes") || strncmp(name, "promoted.", 9) == 0;
    return is_bytes ? figure_bytes(value) : figure_count(value);
}

static struct figure count_of(const struct census_summary *summary, const char *name)
{
    return figure_named(name, census_number(summary->counts, name));
}

static double quantile_of(const struct census_times *times, double quantile)
{
    return times ? stats_quantile(times->sorted_ns, times->count, quantile) : NAN;
}

static double total_of(const struct census_times *times)
{
    return times ? (double)times->total_ns : 0;
}

static void print_title(FILE *out, const char *label, const struct census_summary *summary)
{
    fputs(label, out);
    text_to_terminal(out, summary->path);
    int64_t cycles = census_number(summary->counts, "cycles");
    fprintf(out, ": %" PRId64 " cycle%s", cycles, cycles == 1 ? "" : "s");
    if (summary->heap_count > 1)
        fprintf(out, " of %zu heaps", summary->heap_count);
    if (summary->elapsed_ns > 0)
        fprintf(out, " in %s", figure_time((double)summary->elapsed_ns).text);
    fputc('\n', out);
}

/* Starts a line with those counts under `prefix` that are not zero. Returns whether any is. */
static bool print_group(FILE *out, const struct census_summary *summary, const char *label,
                        const char *prefix)
{
    bool started = false;
    const char *name;
    json_t *count;
    json_object_foreach(summary->counts, name, count)
    {
        if (strncmp(name, prefix, strlen(prefix)) != 0 || json_integer_value(count) == 0)
            continue;
        if (started)
            fputs(", ", out);
        else
            fprintf(out, "%-10s ", label);
        started = true;
        text_to_terminal(out, name + strlen(prefix));
        fprintf(out, " %s", count_of(summary, name).text);
    }
    return started;
}

static void print_group_line(FILE *out, const struct census_summary *summary, const char *label,
                             const char *prefix)
{
    if (print_group(out, summary, label, prefix))
        fputc('\n', out);
}

static void print_counts(FILE *out, const struct census_summary *summary)
{
    fprintf(out, "kinds      minor %s, major %s (of which stw_full %s, futile %s)\n",
            count_of(summary, "minor").text, count_of(summary, "major").text,
            count_of(summary, "stw_full").text, count_of(summary, "futile").text);
    print_group_line(out, summary, "triggers", "trigger.");
    print_group_line(out, summary, "escalated", "escalation.");
    if (print_group(out, summary, "boost", "boost.")) {
        if (summary->last_boost)
            fprintf(out, " (last asked for %" PRId64 ", granted %" PRId64 ")",
                    census_number(summary->last_boost, "requested"),
                    census_number(summary->last_boost, "granted"));
        fputc('\n', out);
    }
    fprintf(out, "pauses     %s, %s in all, the longest %s\n", count_of(summary, "pauses").text,
            figure_time(total_of(census_find_times(summary, "gc.pause"))).text,
            figure_time((double)summary->longest_pause_ns).text);
    fprintf(out, "young      %s collected, %s pinned, %s objects copied\n",
            count_of(summary, "young_bytes").text, count_of(summary, "pinned_bytes").text,
            count_of(summary, "copied_objects").text);
    print_group_line(out, summary, "promoted", "promoted.");
    fprintf(out, "old        %s marked, %s compacted, at most %s after a cycle\n",
            count_of(summary, "marked_bytes").text, count_of(summary, "evacuated_bytes").text,
            figure_bytes(summary->peak_old_bytes).text);
    fprintf(out, "freed      %s, of which %s old\n", count_of(summary, "freed_bytes").text,
            count_of(summary, "old_freed_bytes").text);
    print_group_line(out, summary, "roots", "roots.");
    print_group_line(out, summary, "dirty", "dirty.");
}

static void print_table(FILE *out, struct table *table)
{
    if (table->cell_count > table->column_count) {
        fputc('\n', out);
        table_print(out, table);
    }
    table_free(table);
}

static void print_times(FILE *out, const struct census_summary *summary)
{
    struct table table = table_start("per cycle|cycles|p50 ms|p99 ms|max ms|total ms", 1);
    for (size_t i = 0; i < summary->time_count; i++) {
        const struct census_times *times = &summary->times[i];
        table_cell(&table, "%s", times->name);
        table_cell(&table, "%zu", times->count);
        table_cell(&table, "%s", figure_ms(quantile_of(times, 0.5)).text);
        table_cell(&table, "%s", figure_ms(quantile_of(times, 0.99)).text);
        table_cell(&table, "%s", figure_ms(quantile_of(times, 1)).text);
        table_cell(&table, "%s", figure_ms(total_of(times)).text);
    }
    print_table(out, &table);
}

static void print_futile(FILE *out, const char *label, const struct census_summary *summary)
{
    int64_t futile = census_number(summary->counts, "futile");
    if (futile == 0)
        return;
    fprintf(out, "\n%sFutile majors, which freed under a tenth of the old generation: %s of %s\n",
            label, count_of(summary, "futile").text, count_of(summary, "major").text);
    for (size_t i = 0; i < json_array_size(summary->futile) && i < FUTILE_SHOWN; i++) {
        const json_t *major = json_array_get(summary->futile, i);
        fprintf(out, "  heap %" PRId64 " cycle %" PRId64 " (", census_number(major, "heap"),
                census_number(major, "cycle"));
        text_to_terminal(out, census_text(major, "trigger"));
        fprintf(out, ") took %s, freed %s and left %s\n",
                figure_time((double)census_number(major, "wall_ns")).text,
                figure_bytes(census_number(major, "old_freed_bytes")).text,
                figure_bytes(census_number(major, "old_bytes")).text);
    }
    if (futile > FUTILE_SHOWN)
        fprintf(out, "  and %" PRId64 " more\n", futile - FUTILE_SHOWN);
}

void census_print(FILE *out, const struct census_summary *summary)
{
    print_title(out, "", summary);
    if (census_number(summary->counts, "cycles") == 0)
        return;
    fputc('\n', out);
    print_counts(out, summary);
    print_times(out, summary);
    print_futile(out, "", summary);
}

json_t *census_delta(const struct census_summary *a, const struct census_summary *b)
{
    json_t *delta = must(json_copy(a->counts));
    const char *name;
    json_t *count;
    json_object_foreach(b->counts, name, count)
    {
        json_int_t difference = census_number(a->counts, name) - json_integer_value(count);
        json_object_set_new(delta, name, json_integer(difference));
    }
    return delta;
}

static void ratio_cell(struct table *table, double a, double b)
{
    if (b > 0 && !isnan(a))
        table_cell(table, "%.2f", a / b);
    else
        table_cell(table, "-");
}

static void compare_counts(FILE *out, const struct census_summary *a,
                           const struct census_summary *b)
{
    struct table table = table_start("count|A|B|A - B|A / B", 1);
    json_t *delta = census_delta(a, b);
    const char *name;
    json_t *value;
    json_object_foreach(delta, name, value)
    {
        int64_t in_a = census_number(a->counts, name);
        int64_t in_b = census_number(b->counts, name);
        if (in_a == 0 && in_b == 0 && strcmp(name, "major") != 0)
            continue;
        const char *sign = in_a == in_b ? "" : in_a > in_b ? "+" : "-";
        table_cell(&table, "%s", name);
        table_cell(&table, "%s", figure_named(name, in_a).text);
        table_cell(&table, "%s", figure_named(name, in_b).text);
        table_cell(&table, "%s%s", sign, figure_named(name, llabs(in_a - in_b)).text);
        ratio_cell(&table, (double)in_a, (double)in_b);
    }
    json_decref(delta);
    print_table(out, &table);
}

static void compare_span(struct table *table, const char *name, const struct census_summary *a,
                         const struct census_summary *b)
{
    const struct census_times *in_a = census_find_times(a, name);
    const struct census_times *in_b = census_find_times(b, name);
    table_cell(table, "%s", name);
    table_cell(table, "%s", figure_ms(quantile_of(in_a, 0.5)).text);
    table_cell(table, "%s", figure_ms(quantile_of(in_b, 0.5)).text);
    table_cell(table, "%s", figure_ms(quantile_of(in_a, 1)).text);
    table_cell(table, "%s", figure_ms(quantile_of(in_b, 1)).text);
    table_cell(table, "%s", figure_ms(total_of(in_a)).text);
    table_cell(table, "%s", figure_ms(total_of(in_b)).text);
    ratio_cell(table, total_of(in_a), total_of(in_b));
}

void census_print_comparison(FILE *out, const struct census_summary *a,
                             const struct census_summary *b)
{
    print_title(out, "A  ", a);
    print_title(out, "B  ", b);
    compare_counts(out, a, b);
    struct table table =
        table_start("ms per cycle|p50 A|p50 B|max A|max B|total A|total B|A / B", 1);
    for (size_t i = 0; i < a->time_count; i++)
        compare_span(&table, a->times[i].name, a, b);
    for (size_t i = 0; i < b->time_count; i++)
        if (!census_find_times(a, b->times[i].name))
            compare_span(&table, b->times[i].name, a, b);
    print_table(out, &table);
    print_futile(out, "A  ", a);
    print_futile(out, "B  ", b);
}

json_t *census_to_json(const struct census_summary *summary)
{
    json_t *spans = must(json_object());
    for (size_t i = 0; i < summary->time_count; i++) {
        const struct census_times *times = &summary->times[i];
        json_object_set_new(spans, times->name,
                            json_pack("{sI sI sI sI sI}", "cycles", (json_int_t)times->count,
                                      "p50_ns", llround(quantile_of(times, 0.5)), "p99_ns",
                                      llround(quantile_of(times, 0.99)), "max_ns",
                                      llround(quantile_of(times, 1)), "total_ns",
                                      (json_int_t)times->total_ns));
    }
    return must(json_pack("{so sI sI sI sI sO so sO}", "path", text_to_json(summary->path), "heaps",
                          (json_int_t)summary->heap_count, "elapsed_ns",
                          (json_int_t)summary->elapsed_ns, "max_pause_ns",
                          (json_int_t)summary->longest_pause_ns, "max_old_bytes",
                          (json_int_t)summary->peak_old_bytes, "counts", summary->counts, "times",
                          spans, "futile", summary->futile));
}
