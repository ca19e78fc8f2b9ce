/* The targets, judged on made-up figures. */
#include "tests/support/test.h"
#include "tools/bench/targets.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_CASES = 4
};

static struct peer peers[] = {{.name = RAMPGC}, {.name = LIBGC}};
static struct row rows[MOST_CASES][COUNT_OF(peers)];
static struct outcome outcomes[MOST_CASES];
static struct results results = {.outcomes = outcomes};

static void add_case(const char *text, enum measure measure, double ours, double libgcs)
{
    size_t index = results.outcome_count++;
    outcomes[index] = (struct outcome){
        .bench_case = case_parse(text), .rows = rows[index], .row_count = COUNT_OF(peers)};
    for (int i = 0; i < COUNT_OF(peers); i++) {
        rows[index][i].peer = &peers[i];
        series_add(&rows[index][i].of[measure], i ? libgcs : ours);
    }
}

static size_t verdict_count(void)
{
    struct verdicts verdicts = targets_judge(&results);
    free(verdicts.items);
    return verdicts.count;
}

static void assert_verdict(const char *part, double limit, double measured)
{
    struct verdicts verdicts = targets_judge(&results);
    size_t i = 0;
    while (i < verdicts.count && !strstr(verdicts.items[i].what, part))
        i++;
    ck_assert_msg(i < verdicts.count, "no target has '%s'", part);
    ck_assert_double_eq_tol(verdicts.items[i].limit, limit, 1e-9);
    ck_assert_double_eq_tol(verdicts.items[i].measured, measured, 1e-9);
    free(verdicts.items);
}

TEST(cpu_time_is_judged_in_each_warm_case_and_by_their_geometric_mean)
{
    add_case("tiny", CPU_MS, 90, 100);
    add_case("store", CPU_MS, 100, 1000);
    add_case("trees:cold", CPU_MS, 500, 100);
    add_case("serve", WALL_MS, 1, 1);
    assert_verdict("tiny 100: CPU", 0.85, 0.9);
    assert_verdict("store 16: CPU", 0.85, 0.1);
    assert_verdict("geometric mean of the warm cases (2)", 0.5, 0.3);
    ck_assert_uint_eq(verdict_count(), 3);
}

TEST(the_limit_on_memory_follows_libgc_in_warm_cases)
{
    add_case("script", RSS_MIB, 30, 16);
    add_case("script:limited", RSS_MIB, 30, 16);
    add_case("handles", RSS_MIB, 30, 0);
    outcomes[2].row_count = 1;
    assert_verdict("script 4: peak RSS", 26, 30);
    ck_assert_uint_eq(verdict_count(), 1);
}

TEST(the_pause_that_counts_is_the_median_run_of_the_worst_case)
{
    add_case("tiny", MAX_PAUSE_CPU_MS, 9, 0);
    series_add(&rows[0][0].of[MAX_PAUSE_CPU_MS], 0.5);
    series_add(&rows[0][0].of[MAX_PAUSE_CPU_MS], 1);
    add_case("weak:pauses", MAX_PAUSE_CPU_MS, 1.5, 0);
    series_add(&rows[1][0].of[MAX_PAUSE_MS], 7);
    assert_verdict("weak 1000000 pauses (7.00 by the wall clock)", 2, 1.5);
}

TEST(two_threads_are_compared_with_one)
{
    add_case("serve:2", WALL_MS, 550, 1);
    ck_assert_uint_eq(verdict_count(), 0);
    add_case("serve:1", WALL_MS, 1000, 1);
    assert_verdict("serve 2: time / serve 1's", 0.625, 0.55);
}

TEST_LOOP(the_replacement_has_bounds_of_its_own_and_shorter_gaps_where_it_tracks, 2)
{
    peers[0].name = _i ? DROP_IN_UNTRACKED : DROP_IN;
    add_case("tiny", CPU_MS, 120, 100);
    add_case("churn:256", MAX_GAP_MS, 30, 100);
    add_case("churn:1024", MAX_GAP_MS, 40, 100);
    assert_verdict(", tiny 100: CPU", 1.1, 1.2);
    assert_verdict(", churn 256: longest gap", 1, 0.3);
    assert_verdict(", churn 1024: longest gap", _i ? 1 : 0.1, 0.4);
    ck_assert_uint_eq(verdict_count(), _i ? 3 : 4);
}
