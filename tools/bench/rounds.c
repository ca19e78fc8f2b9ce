#include "tools/bench/rounds.h"

#include "tools/bench/machine.h"
#include "tools/bench/recording.h"
#include "tools/bench/targets.h"
#include "tools/rampgc/common/memory.h"
#include "tools/workloads/meter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MIB ((double)(1 << 20))

enum {
    RUNS_FOR_A_MEDIAN = 3
};

/* Enough for the hungriest peer, until a run has shown what this one takes. */
static size_t bytes_to_warm(const struct trial *trial)
{
    const struct series *rss = &trial->row->of[RSS_MIB];
    double bytes = rss->count ? series_most(rss) * MIB : (double)case_heap_bytes(trial->bench_case);
    return (size_t)(1.125 * bytes + 128 * MIB);
}

static void show_progress(const struct trial *trial, int round)
{
    if (isatty(STDERR_FILENO) && trial)
        fprintf(stderr, "\033[K%s: %s, run %d\r", trial->bench_case->label, trial->row->peer->name,
                round + 1);
    else if (isatty(STDERR_FILENO))
        fputs("\033[K", stderr);
}

/* Returns the seconds that the run took. */
static double take_turn(const struct trial *trial, int round, void (*sample)(const struct trial *))
{
    show_progress(trial, round);
    if (trial->bench_case->mode == MODE_COLD)
        memory_cool();
    else
        memory_warm(bytes_to_warm(trial));
    int64_t start = now_ns();
    sample(trial);
    show_progress(NULL, round);
    return (double)(now_ns() - start) / 1e9;
}

static bool gets_a_turn(const struct trial *trial, int round, double seconds_so_far)
{
    const struct peer *peer = trial->row->peer;
    return !*trial->row->failure &&
           (seconds_so_far <= trial->plan->patience_seconds || round < RUNS_FOR_A_MEDIAN ||
            targets_compare_gaps(trial->bench_case->label, peer->name));
}

/* Each round starts with a different peer. */
static void time_peers(const struct plan *plan, struct outcome *outcome)
{
    double *seconds = new_array(outcome->row_count, sizeof *seconds);
    int rounds = outcome->bench_case.mode == MODE_COLD ? plan->cold_runs : plan->runs;
    for (int round = 0; round < rounds && outcome->row_count; round++) {
        for (size_t turn = 0; turn < outcome->row_count; turn++) {
            size_t index = ((size_t)round + turn) % outcome->row_count;
            struct trial trial = {plan, &outcome->bench_case, &outcome->rows[index]};
            if (gets_a_turn(&trial, round, seconds[index]))
                seconds[index] += take_turn(&trial, round, sample_timed);
        }
        series_add(&outcome->noise_floor_ms, noise_floor_ms());
    }
    free(seconds);
}

/* Under a census or a recording. The other forms of rampgc get one run, unless they are slow. */
static void observe(const struct trial *trial, void (*sample)(const struct trial *))
{
    const struct plan *plan = trial->plan;
    int rounds = strcmp(trial->row->peer->name, RAMPGC) == 0
                     ? RUNS_FOR_A_MEDIAN
                     : series_median(&trial->row->of[WALL_MS]) <= 1e3 * plan->patience_seconds;
    for (int round = 0; round < rounds && round < plan->runs; round++)
        if (!*trial->row->failure)
            take_turn(trial, round, sample);
}

/* Without a result to check against, no peer's figures count. */
static bool find_result(const struct plan *plan, struct outcome *outcome)
{
    if (!outcome->bench_case.has_result && outcome->row_count)
        sample_reference(plan, &outcome->bench_case);
    for (size_t i = 0; i < outcome->row_count && !outcome->bench_case.has_result; i++)
        row_fail(&outcome->rows[i], "was not run: the malloc build gave no result to check it by");
    return outcome->bench_case.has_result;
}

struct outcome rounds_run(const struct plan *plan, const struct bench_case *bench_case)
{
    struct outcome outcome = {.bench_case = *bench_case};
    for (size_t i = 0; i < plan->peer_count; i++)
        if (peer_takes_part(&plan->peers[i], bench_case))
            APPEND(outcome.rows, outcome.row_count) = (struct row){.peer = &plan->peers[i]};
    if (!find_result(plan, &outcome))
        return outcome;
    enum mode mode = bench_case->mode;
    if (mode != MODE_PAUSES && mode != MODE_RECORD)
        time_peers(plan, &outcome);
    for (size_t i = 0; i < outcome.row_count && mode != MODE_COLD; i++)
        if (outcome.rows[i].peer->our_options)
            observe(&(struct trial){plan, &outcome.bench_case, &outcome.rows[i]},
                    mode == MODE_RECORD ? sample_recorded : sample_census);
    return outcome;
}
