#include "tools/bench/sample.h"

#include "tools/bench/child.h"
#include "tools/bench/steps.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/stats.h"
#include "tools/rampgc/common/text.h"

#include <inttypes.h>
#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void set_environment(const struct trial *trial, const char *more_options)
{
    char *bytes = text_format("%" PRId64, case_heap_bytes(trial->bench_case));
    char *limit = text_format("heap_limit=%s", bytes);
    const char *parts[] = {trial->plan->options, trial->row->peer->our_options, more_options,
                           trial->bench_case->mode == MODE_LIMITED ? limit : NULL};
    struct text_stream stream;
    FILE *out = text_start(&stream);
    for (size_t i = 0, written = 0; i < sizeof parts / sizeof *parts; i++)
        if (parts[i] && *parts[i])
            fprintf(out, "%s%s", written++ ? "," : "", parts[i]);
    char *options = text_finish(&stream);
    setenv("RAMPGC_OPTIONS", options, 1);
    setenv("BENCH_HEAP_BYTES", bytes, 1);
    setenv("BENCH_BUILD", trial->plan->build, 1);
    free(options);
    free(limit);
    free(bytes);
}

static double timeval_ms(struct timeval time)
{
    return (double)time.tv_sec * 1e3 + (double)time.tv_usec / 1e3;
}

bool sample_run(const struct trial *trial, struct invocation invocation, struct reading *reading)
{
    const struct bench_case *bench_case = trial->bench_case;
    const struct peer *peer = trial->row->peer;
    set_environment(trial, invocation.options);
    char *command = text_format(
        "%s %s %s %s %" PRId64 " %s", bench_case->mode == MODE_LIMITED ? peer->limit : "",
        invocation.before ? invocation.before : "", peer->command, bench_case->workload->name,
        bench_case->n, invocation.after ? invocation.after : "");
    /* What we hold when we fork counts in the child's peak. */
    malloc_trim(0);
    struct child child = child_run(command, trial->plan->timeout_seconds);
    free(command);

    *reading = (struct reading){
        .cpu_ms = timeval_ms(child.usage.ru_utime) + timeval_ms(child.usage.ru_stime),
        .rss_mib = (double)child.usage.ru_maxrss / 1024,
    };
    json_t *line = json_loadf(child.output.file, 0, NULL);
    fclose(child.output.file);
    json_int_t result = 0;
    int unpacked =
        json_unpack(line, "{sI sF sF s?F}", "result", &result, "wall_ms", &reading->wall_ms,
                    "max_gap_ms", &reading->max_gap_ms, "stw_full", &reading->stw_full);
    json_decref(line);
    reading->result = result;
    if (*child.failure)
        row_fail(trial->row, "%s", child.failure);
    else if (unpacked != 0)
        row_fail(trial->row, "did not print a workload's line of JSON");
    else if (bench_case->has_result && result != bench_case->result)
        row_fail(trial->row, "gave %lld, not %" PRId64, result, bench_case->result);
    return !*trial->row->failure;
}

void sample_reference(const struct plan *plan, struct bench_case *bench_case)
{
    struct bench_case unlimited = *bench_case;
    unlimited.mode = MODE_WARM;
    struct row row = {.peer = peer_built_in(MALLOC)};
    struct reading reading;
    bench_case->has_result =
        sample_run(&(struct trial){plan, &unlimited, &row}, (struct invocation){0}, &reading);
    bench_case->result = reading.result;
}

static void add_steps(struct row *row, FILE *file)
{
    fseek(file, 0, SEEK_END);
    size_t count = (size_t)ftell(file) / sizeof(int64_t);
    rewind(file);
    int64_t *log = new_array(count, sizeof *log);
    struct step_figures figures = steps_summarise(log, fread(log, sizeof *log, count, file));
    free(log);
    if (!isnan(figures.p999_ms)) {
        series_add(&row->of[P999_GAP_MS], figures.p999_ms);
        series_add(&row->of[MMU_16MS], figures.utilisation);
    }
}

void sample_timed(const struct trial *trial)
{
    struct row *row = trial->row;
    struct scratch steps = scratch_open();
    char *option = text_format("--steps %s", steps.path);
    struct reading reading;
    if (sample_run(trial, (struct invocation){.after = option}, &reading)) {
        series_add(&row->of[WALL_MS], reading.wall_ms);
        series_add(&row->of[CPU_MS], reading.cpu_ms);
        series_add(&row->of[RSS_MIB], reading.rss_mib);
        series_add(&row->of[MAX_GAP_MS], reading.max_gap_ms);
        /* The libgc program takes every cycle for a stop of the world, whichever library it has. */
        if (row->peer->our_options && strncmp(row->peer->name, DROP_IN, strlen(DROP_IN)) != 0)
            series_add(&row->of[STW_FULL], reading.stw_full);
        add_steps(row, steps.file);
    }
    free(option);
    fclose(steps.file);
}

struct pauses {
    double *all, *minors;
    size_t count, minor_count;
    int stw_full;
    double longest_cpu_ms; /* NAN if the census does not say */
};

/* Of a major's pauses the census has only the longest, so each counts as that long. */
static bool add_cycle(struct pauses *pauses, json_t *cycle)
{
    const char *kind;
    json_int_t count, dropped;
    double longest_ns, longest_cpu_ns = NAN;
    if (json_unpack(cycle, "{ss sI sF s?F sI}", "kind", &kind, "pauses", &count, "max_pause_ns",
                    &longest_ns, "pause_cpu_ns", &longest_cpu_ns, "dropped", &dropped) != 0 ||
        dropped)
        return false;
    while (count-- > 0)
        APPEND(pauses->all, pauses->count) = longest_ns / 1e6;
    if (strcmp(kind, "minor") == 0)
        APPEND(pauses->minors, pauses->minor_count) = longest_ns / 1e6;
    pauses->longest_cpu_ms = fmax(pauses->longest_cpu_ms, longest_cpu_ns / 1e6);
    pauses->stw_full += strcmp(kind, "stw_full") == 0;
    return true;
}

static void add_quantile(struct series *series, double *values, size_t count, double quantile)
{
    if (!count)
        return;
    stats_sort(values, count);
    series_add(series, stats_quantile(values, count, quantile));
}

static void add_census(struct row *row, FILE *file)
{
    struct pauses pauses = {.longest_cpu_ms = NAN};
    bool whole = true;
    for (json_t *cycle; whole && (cycle = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL));) {
        whole = add_cycle(&pauses, cycle);
        json_decref(cycle);
    }
    add_quantile(&row->of[MINOR_PAUSE_MS], pauses.minors, pauses.minor_count, 0.5);
    add_quantile(&row->of[P99_PAUSE_MS], pauses.all, pauses.count, 0.99);
    add_quantile(&row->of[MAX_PAUSE_MS], pauses.all, pauses.count, 1);
    if (!isnan(pauses.longest_cpu_ms))
        series_add(&row->of[MAX_PAUSE_CPU_MS], pauses.longest_cpu_ms);
    if (pauses.count)
        series_add(&row->of[STW_FULL], pauses.stw_full);
    free(pauses.all);
    free(pauses.minors);
    if (!whole)
        row_fail(row, "dropped lines of its census");
}

void sample_census(const struct trial *trial)
{
    struct scratch census = scratch_open();
    char *option = text_format("census=%s", census.path);
    struct reading reading;
    if (sample_run(trial, (struct invocation){.options = option}, &reading))
        add_census(trial->row, census.file);
    free(option);
    fclose(census.file);
}
