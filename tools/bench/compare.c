/* Measures one case: each run of a peer adds figures to its row, or fails the row. */
#include "tools/bench/machine.h"
#include "tools/bench/plan.h"
#include "tools/bench/shell.h"
#include "tools/bench/steps.h"
#include "tools/bench/targets.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/sample.h"

#include <err.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define RUNS_FOR_A_MEDIAN 3
#define COOLING_SECONDS 6 /* for a hypervisor to take freed memory back */

struct trial {
    const struct plan *plan;
    const struct bench_case *bench_case;
    json_t *outcome;
    const struct peer *peer;
    json_t *row;
    double seconds; /* of its runs so far */
};

struct reading {
    struct child child;
    double wall_ms, max_gap_ms, stw_full;
};

/* The row loses its figures. */
__attribute__((format(printf, 2, 3))) static void trial_fail(struct trial *trial,
                                                             const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_object_clear(trial->row);
    json_object_update_new(trial->row, json_pack("{ss so}", "name", trial->peer->name, "failure",
                                                 json_vsprintf(format, arguments)));
    va_end(arguments);
    warnx("%s %s", trial->peer->name, text_of_key(trial->row, "failure"));
}

/* `before` and `after` go around the workload's command, and `option` after the peer's own.
 * Returns whether the result was right. An outcome that has none yet takes this one. */
static bool run_peer(struct trial *trial, const char *before, const char *after, const char *option,
                     struct reading *reading)
{
    const struct bench_case *bench_case = trial->bench_case;
    const struct peer *peer = trial->peer;
    bool is_limited = bench_case->mode == MODE_LIMITED;
    char limit[40];
    snprintf(limit, sizeof limit, "heap_limit=%" PRId64, case_heap_bytes(bench_case));
    char *options =
        OPTIONS_JOIN(trial->plan->options, peer->our_options, option, is_limited ? limit : NULL);
    setenv("RAMPGC_OPTIONS", options, true);
    setenv("BENCH_HEAP_BYTES", strchr(limit, '=') + 1, true);
    char *command =
        text_format("%s %s %s %s %" PRId64 " %s", is_limited && peer->limit ? peer->limit : "",
                    before, peer->command, bench_case->workload->name, bench_case->n, after);
    struct figure failure = shell_run(&reading->child, command, trial->plan->timeout_seconds);
    trial->seconds += reading->child.wall_ns / 1e9;
    json_t *line = json_loadf(reading->child.out, 0, NULL);
    const json_t *expected = json_object_get(trial->outcome, "result");
    json_int_t result;
    if (*failure.text)
        trial_fail(trial, "%s", failure.text);
    else if (json_unpack(line, "{sI sF sF s?F}", "result", &result, "wall_ms", &reading->wall_ms,
                         "max_gap_ms", &reading->max_gap_ms, "stw_full", &reading->stw_full) != 0)
        trial_fail(trial, "did not print a workload's line of JSON");
    else if (json_is_null(expected))
        json_object_set_new(trial->outcome, "result", json_integer(result));
    else if (result != json_integer_value(expected))
        trial_fail(trial, "gave %lld, not %lld", result, json_integer_value(expected));
    json_decref(line);
    fclose(reading->child.out);
    free(command);
    free(options);
    return !*text_of_key(trial->row, "failure");
}

static void sample_timed(struct trial *trial)
{
    FILE *steps = scratch_open("BENCH_STEPS");
    struct reading reading = {0};
    if (run_peer(trial, "", "--steps $BENCH_STEPS", NULL, &reading)) {
        fseek(steps, 0, SEEK_END);
        size_t count = (size_t)ftell(steps) / sizeof(int64_t);
        rewind(steps);
        int64_t *log = new_array(count, sizeof *log);
        struct step_figures figures = steps_summarise(log, fread(log, sizeof *log, count, steps));
        free(log);
        figure_add(trial->row, "wall_ms", reading.wall_ms);
        figure_add(trial->row, "cpu_ms", reading.child.cpu_ns / 1e6);
        figure_add(trial->row, "rss_mib", reading.child.rss_mib);
        figure_add(trial->row, "max_gap_ms", reading.max_gap_ms);
        figure_add(trial->row, "p999_gap_ms", figures.p999_ms);
        figure_add(trial->row, "mmu_16ms", figures.utilisation);
        /* The libgc program takes every cycle for a stop of the world, whichever library it has. */
        if (trial->peer->our_options && !strstr(trial->peer->name, DROP_IN))
            figure_add(trial->row, "stw_full", reading.stw_full);
    }
    fclose(steps);
}

/* Of a major's pauses the census has only the longest, so each counts as that long. */
static void add_census(struct trial *trial, FILE *census)
{
    struct sample all = {0}, minors = {0};
    double stw_full = 0, longest_cpu_ns = NAN;
    bool whole = true;
    for (json_t *cycle; whole && (cycle = json_loadf(census, JSON_DISABLE_EOF_CHECK, NULL));
         json_decref(cycle)) {
        const char *kind = "";
        int pauses = 0, dropped;
        double ns = 0, cpu_ns = NAN;
        whole =
            json_unpack(cycle, "{ss si sF s?F si}", "kind", &kind, "pauses", &pauses,
                        "max_pause_ns", &ns, "pause_cpu_ns", &cpu_ns, "dropped", &dropped) == 0 &&
            !dropped;
        while (pauses-- > 0)
            sample_add(&all, ns / 1e6);
        if (strcmp(kind, "minor") == 0)
            sample_add(&minors, ns / 1e6);
        longest_cpu_ns = fmax(longest_cpu_ns, cpu_ns);
        stw_full += strcmp(kind, "stw_full") == 0;
    }
    figure_add(trial->row, "minor_pause_ms", sample_take_median(minors));
    figure_add(trial->row, "p99_pause_ms", sample_quantile(all, 0.99));
    figure_add(trial->row, "max_pause_ms", sample_quantile(all, 1));
    figure_add(trial->row, "max_pause_cpu_ms", longest_cpu_ns / 1e6);
    figure_add(trial->row, "stw_full", all.count ? stw_full : NAN);
    free(all.sorted);
    if (!whole)
        trial_fail(trial, "dropped lines of its census");
}

/* rampgc's own pauses. It is a run apart, because writing a census costs time. */
static void sample_census(struct trial *trial)
{
    FILE *census = scratch_open("BENCH_CENSUS");
    char *option = text_format("census=%s", getenv("BENCH_CENSUS"));
    if (run_peer(trial, "", "", option, &(struct reading){0}))
        add_census(trial, census);
    free(option);
    fclose(census);
}

/* In ns of CPU time. NAN, which fails the row, if the table lacks it. */
static double cost_of(const char *table, const char *label)
{
    const char *row = strstr(table, label);
    return row ? fmax(strtod(row + strlen(label), NULL), 0) : NAN;
}

/* The cost of `rampgc record`. It is too small to see in a difference of wall times, so it is the
 * events of a recording times the cost of each, as the recorder's own benchmark measures that. */
static void sample_recorded(struct trial *trial)
{
    static char costs[1024];
    if (!*costs) {
        struct child child = {0};
        shell_run(&child, "\"$BENCH_BUILD/bench/record\"", trial->plan->timeout_seconds);
        costs[fread(costs, 1, sizeof costs - 1, child.out)] = '\0';
        fclose(child.out);
        puts(costs);
    }
    if (strstr(costs, "skipped"))
        return;
    struct reading reading = {.child.err = scratch_open("BENCH_ERRORS")};
    bool right =
        run_peer(trial, "\"$BENCH_BUILD/bin/rampgc\" record -o /dev/null --", "", NULL, &reading);
    double spans = NAN, events = NAN;
    for (char line[512]; fgets(line, sizeof line, reading.child.err);)
        if (sscanf(line, "rampgc: wrote %*s %lf span%*[s,] %lf", &spans, &events) != 2)
            fputs(line, stderr);
    fclose(reading.child.err);
    /* Every other event is charged as a whole wake and switch, which make two. */
    double cost_ns = 2 * spans * cost_of(costs, "a span's begin or end");
    cost_ns += (events - 2 * spans) * cost_of(costs, "a wake and switch, traced");
    cost_ns += events * cost_of(costs, "the recorder, per scheduling event");
    if (right && isnan(cost_ns)) {
        trial_fail(trial,
                   "was recorded, but the recorder gave no counts or its benchmark no costs");
    } else if (right) {
        figure_add(trial->row, "wall_ms", reading.wall_ms);
        figure_add(trial->row, "record_events", events);
        figure_add(trial->row, "record_cost_ms", cost_ns / 1e6);
        figure_add(trial->row, "record_percent", cost_ns / 1e4 / reading.wall_ms);
    }
}

static bool gets_a_turn(const struct trial *trial, size_t pass, bool is_timed)
{
    const char *name = trial->peer->name;
    int patience = trial->plan->patience_seconds;
    if (*text_of_key(trial->row, "failure"))
        return false;
    if (is_timed)
        return trial->seconds <= patience || pass < RUNS_FOR_A_MEDIAN ||
               targets_compare_gaps(text_of_key(trial->outcome, "label"), name);
    /* The other forms of rampgc get one run under a census, unless they are slow. */
    return strcmp(name, RAMPGC) == 0 || (trial->peer->our_options && pass == 0 &&
                                         median_of(trial->row, "wall_ms") <= 1e3 * patience);
}

static void prepare_memory(const struct trial *trial)
{
    /* Enough for the hungriest peer, until a run has shown what this one takes. */
    double mib = runs_of(trial->row, "rss_mib") ? statistic_of(trial->row, "rss_mib", "most")
                                                : (double)case_heap_bytes(trial->bench_case) / MIB;
    if (trial->bench_case->mode == MODE_COLD)
        sleep(COOLING_SECONDS);
    else
        memory_warm((size_t)(1.125 * mib + 128) * MIB);
}

static void take_turns(struct trial *trials, size_t count, size_t passes,
                       void (*sample)(struct trial *))
{
    for (struct turns turn = {.arms = count, .passes = passes}; turns_next(&turn);) {
        struct trial *trial = &trials[turn.arm];
        if (gets_a_turn(trial, turn.pass, sample == sample_timed)) {
            turns_show(&turn, trial->peer->name, NULL);
            prepare_memory(trial);
            sample(trial);
            turns_show(&turn, trial->peer->name, sample == sample_timed ? "timed" : "observed");
        }
        if (sample == sample_timed && turn.number % turn.arms == 0)
            figure_add(trial->outcome, "noise_floor_ms", noise_floor_ms());
    }
}

json_t *compare_peers(const struct plan *plan, const struct bench_case *bench_case)
{
    json_t *outcome = case_outcome(bench_case);
    struct trial trials[MOST_ARMS];
    size_t count = 0;
    for (const struct peer *peer = plan->peers; peer->name; peer++) {
        if (peer_takes_part(peer, bench_case)) {
            json_t *row = json_pack("{ss sn}", "name", peer->name, "failure");
            json_array_append_new(json_object_get(outcome, "peers"), row);
            trials[count++] = (struct trial){plan, bench_case, outcome, peer, row, 0};
        }
    }
    /* Without a result to check against, no peer's figures count. */
    const struct peer *by_hand = peer_named(built_in_peers, MALLOC);
    struct trial reference = {plan, bench_case, outcome, by_hand, json_object(), 0};
    if (count && !bench_case->workload->result)
        run_peer(&reference, "", "", NULL, &(struct reading){0});
    for (size_t i = 0; i < count && *text_of_key(reference.row, "failure"); i++)
        trial_fail(&trials[i], "was not run: the malloc build gave no result to check it by");
    json_decref(reference.row);

    enum mode mode = bench_case->mode;
    if (mode != MODE_PAUSES && mode != MODE_RECORD)
        take_turns(trials, count, mode == MODE_COLD ? plan->cold_runs : plan->runs, sample_timed);
    if (mode != MODE_COLD)
        take_turns(trials, count, MIN(plan->runs, RUNS_FOR_A_MEDIAN),
                   mode == MODE_RECORD ? sample_recorded : sample_census);
    return outcome;
}
