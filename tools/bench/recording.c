#include "tools/bench/recording.h"

#include "tools/bench/child.h"
#include "tools/rampgc/common/text.h"

#include <err.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Nanoseconds of CPU time. */
struct event_costs {
    bool asked;
    bool skipped;
    double span_edge;
    double wake_and_switch;
    double recorder;
};

static double median_after(const char *table, const char *label)
{
    const char *row = strstr(table, label);
    return row ? fmax(strtod(row + strlen(label), NULL), 0) : NAN;
}

static const struct event_costs *event_costs(const struct plan *plan)
{
    static struct event_costs costs;
    if (costs.asked)
        return &costs;
    setenv("BENCH_BUILD", plan->build, 1);
    struct child child = child_run("\"$BENCH_BUILD/bench/record\"", plan->timeout_seconds);
    char table[1024];
    table[fread(table, 1, sizeof table - 1, child.output.file)] = '\0';
    fclose(child.output.file);
    printf("%s\n", table);
    costs = (struct event_costs){
        .asked = true,
        .skipped = !*child.failure && strstr(table, "skipped"),
        .span_edge = median_after(table, "a span's begin or end"),
        .wake_and_switch = median_after(table, "a wake and switch, traced"),
        .recorder = median_after(table, "the recorder, per scheduling event"),
    };
    return &costs;
}

/* Passes the recorder's other words on. */
static bool read_counts(FILE *messages, double *spans, double *events)
{
    bool found = false;
    for (char line[512]; fgets(line, sizeof line, messages);) {
        if (sscanf(line, "rampgc: wrote %*s %lf span%*[s,] %lf", spans, events) == 2)
            found = true;
        else
            fputs(line, stderr);
    }
    return found;
}

void sample_recorded(const struct trial *trial)
{
    struct row *row = trial->row;
    const struct event_costs *costs = event_costs(trial->plan);
    if (costs->skipped)
        return;
    if (isnan(costs->span_edge + costs->wake_and_switch + costs->recorder)) {
        row_fail(row, "has no cost per event: the recorder's benchmark gave none");
        return;
    }
    struct scratch messages = scratch_open();
    char *redirection = text_format("2>%s", messages.path);
    struct reading reading;
    bool right = sample_run(
        trial,
        (struct invocation){.before = "\"$BENCH_BUILD/bin/rampgc\" record -o /dev/null --",
                            .after = redirection},
        &reading);
    double spans, events;
    bool counted = read_counts(messages.file, &spans, &events);
    free(redirection);
    fclose(messages.file);
    if (right && !counted)
        row_fail(row, "was recorded, but the recorder gave no counts");
    if (!right || !counted)
        return;
    /* Every other event is charged as a whole wake and switch, which make two. */
    double cost_ms = (2 * spans * costs->span_edge + (events - 2 * spans) * costs->wake_and_switch +
                      events * costs->recorder) /
                     1e6;
    series_add(&row->of[WALL_MS], reading.wall_ms);
    series_add(&row->of[RECORD_EVENTS], events);
    series_add(&row->of[RECORD_COST_MS], cost_ms);
    series_add(&row->of[RECORD_PERCENT], 100 * cost_ms / reading.wall_ms);
}
