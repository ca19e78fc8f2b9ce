/* Measures one case: who gets a turn, and what the machine's memory is like before it. */
#include "tools/bench/machine.h"
#include "tools/bench/sample.h"
#include "tools/bench/targets.h"
#include "tools/rampgc/common/text.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define RUNS_FOR_A_MEDIAN 3
#define COOLING_SECONDS 6 /* for a hypervisor to take freed memory back */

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
            turns_show(&turn, trial->peer->name, text_of_key(trial->outcome, "label"));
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
        sample_reference(&reference);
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
