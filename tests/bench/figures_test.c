#include "tests/support/test.h"
#include "tools/bench/cases.h"
#include "tools/bench/results.h"
#include "tools/bench/steps.h"
#include "tools/workloads/node.h"
#include "tools/workloads/step_log.h"

#include <math.h>
#include <string.h>

enum {
    STEPS = 4001,
    STEP_NS = 10000,
    MS = 1000000,
};

static int64_t steps[STEPS];

static void fill_evenly(void)
{
    for (int i = 0; i < STEPS; i++)
        steps[i] = STEP_NS;
}

static const struct {
    int at[2];
    int64_t lost_ns[2];
    double utilisation;
} stalls[] = {
    {{1, 2}, {0, 4 * STEP_NS}, 1},              /* too short to be a stall */
    {{100, 3000}, {4 * MS, 2 * MS}, 12.0 / 16}, /* in different windows */
    {{100, 500}, {4 * MS, 2 * MS}, 10.0 / 16},  /* in one */
    {{100, 1100}, {4 * MS, 3 * MS}, 10.0 / 16}, /* 10 ms apart, so 1 ms is cut off */
    {{0, STEPS - 1}, {1 * MS, 40 * MS}, 0},
};

TEST_LOOP(utilisation_is_that_of_the_worst_window, COUNT_OF(stalls))
{
    fill_evenly();
    for (int i = 0; i < 2; i++)
        steps[stalls[_i].at[i]] += stalls[_i].lost_ns[i];
    ck_assert_double_eq_tol(steps_summarise(steps, STEPS).utilisation, stalls[_i].utilisation,
                            1e-9);
}

TEST(the_stalls_of_two_threads_are_not_added)
{
    fill_evenly();
    steps[99] += 4 * MS;
    steps[100] = STEP_LOG_END;
    steps[101] += 4 * MS;
    ck_assert_double_eq_tol(steps_summarise(steps, STEPS).utilisation, 0.75, 1e-9);
}

TEST(the_percentile_leaves_out_one_step_in_a_thousand)
{
    fill_evenly();
    for (int i = 1; i <= 6; i++)
        steps[i * 100] = i * MS;
    ck_assert_double_eq_tol(steps_summarise(steps, STEPS).p999_ms, 2, 1e-6);
}

TEST(a_log_without_steps_gives_no_figures)
{
    struct step_figures figures = steps_summarise((int64_t[]){STEP_LOG_END}, 1);
    ck_assert(isnan(figures.p999_ms) && isnan(figures.utilisation));
}

static const struct {
    const char *text;
    int64_t result;
    int64_t heap_mib;
} known[] = {
    {"trees", 34847678, 72},      {"churn", 74907648, 478},      {"gcbench:2:limited", 262142, 60},
    {"pump:150", -341887099, 16}, {"pump:cold", 1735266323, 16}, {"rewire", 819204480000, 123},
};

TEST_LOOP(a_case_has_its_known_result_and_heap, COUNT_OF(known))
{
    struct bench_case parsed = case_parse(known[_i].text);
    ck_assert_int_eq(parsed.workload->result(parsed.n), known[_i].result);
    ck_assert_int_eq(case_heap_bytes(&parsed), known[_i].heap_mib << 20);
}

TEST(every_workload_has_a_default_case)
{
    for (const struct bench_workload *workload = bench_workloads; workload->name; workload++) {
        bool found = false;
        for (char *left = strdupa(default_cases); left;)
            found |= case_parse(strsep(&left, " ")).workload == workload;
        ck_assert_msg(found, "%s has none", workload->name);
    }
}

TEST(a_live_size_counts_a_node_for_what_it_is)
{
    struct bench_case queue = case_parse("queue:1");
    ck_assert_int_eq(queue.workload->live_each, NODES_A_UNIT * sizeof(struct node));
    struct bench_case churn = case_parse("churn:1024");
    json_t *outcome = case_outcome(&churn);
    ck_assert_double_eq(outcome_live_mib(outcome), 764);
    json_decref(outcome);
}
