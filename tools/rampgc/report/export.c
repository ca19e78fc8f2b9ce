#include "tools/rampgc/report/export.h"

#include "tools/rampgc/common/memory.h"

#include <math.h>

#define JSON_STYLE (JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

json_t *export_ns(double ns)
{
    return fabs(ns) < 0x1p63 ? json_integer(llround(ns)) : json_null();
}

json_t *export_real(double value)
{
    return isfinite(value) ? json_real(round(value * 1e6) / 1e6) : json_null();
}

json_t *export_clock(const struct timeline *timeline, bool lower_bound)
{
    static const char *const sources[] = {[CLOCK_SOURCE_NONE] = "unknown",
                                          [CLOCK_SOURCE_POLLED] = "polled",
                                          [CLOCK_SOURCE_EVENTS] = "cpu_frequency",
                                          [CLOCK_SOURCE_CYCLES] = "cycles",
                                          [CLOCK_SOURCE_SOFTWARE] = "cpu-clock"};
    return json_pack("{ss sb sb}", "source",
                     sources[timeline->frequency_count ? timeline->clock_source : 0], "emulated",
                     clock_is_emulated(timeline), "lower_bound", lower_bound);
}

json_t *export_means(const struct summary *summary)
{
    static const char *const keys[PART_COUNT] = {
        "work", "clock", "core", "unknown_clock", "runnable", "sleeping", "unknown_state"};
    json_t *means = json_pack("{so}", "wall", export_ns(summary->mean_ns));
    for (enum part part = 0; part < PART_COUNT; part++)
        json_object_set_new(means, keys[part], export_ns(summary->part_ns[part]));
    return means;
}

json_t *export_summary(const struct summary *summary)
{
    return json_pack("{sI so so so so so}", "count", (json_int_t)summary->count, "p50_ns",
                     export_ns(summary->p50_ns), "p99_ns", export_ns(summary->p99_ns), "max_ns",
                     export_ns(summary->max_ns), "mhz", export_real(summary->mhz), "mean_ns",
                     export_means(summary));
}

void export_json(FILE *out, json_t *value)
{
    json_dumpf(must(value), out, JSON_STYLE);
    json_decref(value);
}

static void write_csv_line(FILE *out, json_t *object, bool keys)
{
    const char *separator = "";
    for (void *at = json_object_iter(must(object)); at; at = json_object_iter_next(object, at)) {
        json_t *value = json_object_iter_value(at);
        fputs(separator, out);
        separator = ",";
        if (keys)
            fputs(json_object_iter_key(at), out);
        else if (json_is_string(value))
            text_to_csv(out, json_string_value(value));
        else if (!json_is_null(value))
            json_dumpf(value, out, JSON_STYLE);
    }
    fputc('\n', out);
    json_decref(object);
}

void export_csv_header(FILE *out, json_t *object)
{
    write_csv_line(out, object, true);
}

void export_csv_row(FILE *out, json_t *object)
{
    write_csv_line(out, object, false);
}
