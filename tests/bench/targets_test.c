/* The targets, judged on made-up figures. */
#include "tests/support/test.h"
#include "tools/bench/peers.h"
#include "tools/bench/targets.h"

#include <math.h>
#include <string.h>

static json_t *results;
static const char *our_name = RAMPGC;

/* Returns our row. */
static json_t *add_case(const char *text, const char *figure, double ours, double libgcs)
{
    struct bench_case bench_case = case_parse(text);
    json_t *outcome = case_outcome(&bench_case);
    json_object_set_new(outcome, "peers", json_pack("[{ss}{ss}]", "name", our_name, "name", LIBGC));
    figure_add(row_of(outcome, our_name), figure, ours);
    figure_add(row_of(outcome, LIBGC), figure, libgcs);
    results = results ? results : json_pack("{s[]}", "cases");
    json_array_append_new(json_object_get(results, "cases"), outcome);
    return row_of(outcome, our_name);
}

static size_t verdict_count(void)
{
    json_t *verdicts = targets_judge(results);
    size_t count = json_array_size(verdicts);
    json_decref(verdicts);
    return count;
}

static void assert_verdict(const char *part, double limit, double measured)
{
    json_t *verdicts = targets_judge(results);
    size_t i = 0;
    while (i < json_array_size(verdicts) &&
           !strstr(text_of_key(json_array_get(verdicts, i), "what"), part))
        i++;
    double found_limit, found;
    int met;
    ck_assert_msg(json_unpack(json_array_get(verdicts, i), "{sF sF sb}", "limit", &found_limit,
                              "measured", &found, "met", &met) == 0,
                  "no target has '%s'", part);
    ck_assert_double_eq_tol(found_limit, limit, 1e-9);
    ck_assert_double_eq_tol(found, measured, 1e-9);
    ck_assert_int_eq(met, measured <= limit);
    json_decref(verdicts);
}

TEST(cpu_time_is_judged_in_each_warm_case_and_by_their_geometric_mean)
{
    add_case("tiny", "cpu_ms", 90, 100);
    add_case("store", "cpu_ms", 100, 1000);
    add_case("trees:cold", "cpu_ms", 500, 100);
    add_case("serve", "wall_ms", 1, 1);
    assert_verdict("tiny 100: CPU", 0.85, 0.9);
    assert_verdict("store 16: CPU", 0.85, 0.1);
    assert_verdict("geometric mean of the warm cases (2)", 0.5, 0.3);
    ck_assert_uint_eq(verdict_count(), 3);
}

TEST(the_limit_on_memory_follows_libgc_in_warm_cases)
{
    add_case("script", "rss_mib", 30, 16);
    add_case("script:limited", "rss_mib", 30, 16);
    add_case("handles", "rss_mib", 30, NAN);
    assert_verdict("script 4: peak RSS", 26, 30);
    ck_assert_uint_eq(verdict_count(), 1);
}

TEST(the_pause_that_counts_is_the_median_run_of_the_worst_case)
{
    json_t *tiny = add_case("tiny", "max_pause_cpu_ms", 9, 0);
    figure_add(tiny, "max_pause_cpu_ms", 0.5);
    figure_add(tiny, "max_pause_cpu_ms", 1);
    json_t *weak = add_case("weak:pauses", "max_pause_cpu_ms", 1.5, 0);
    figure_add(weak, "max_pause_ms", 7);
    assert_verdict("weak 1000000 pauses (7.00 by the wall clock)", 2, 1.5);
}

TEST(two_threads_are_compared_with_one)
{
    add_case("serve:2", "wall_ms", 550, 1);
    ck_assert_uint_eq(verdict_count(), 0);
    add_case("serve:1", "wall_ms", 1000, 1);
    assert_verdict("serve 2: time / serve 1's", 0.625, 0.55);
}

TEST_LOOP(the_replacement_has_bounds_of_its_own_and_shorter_gaps_where_it_tracks, 2)
{
    our_name = _i ? DROP_IN_UNTRACKED : DROP_IN;
    add_case("tiny", "cpu_ms", 120, 100);
    add_case("churn:256", "max_gap_ms", 30, 100);
    add_case("churn:1024", "max_gap_ms", 40, 100);
    assert_verdict(", tiny 100: CPU", 1.1, 1.2);
    assert_verdict(", churn 256: longest gap", 1, 0.3);
    assert_verdict(", churn 1024: longest gap", _i ? 1 : 0.1, 0.4);
    ck_assert_uint_eq(verdict_count(), _i ? 3 : 4);
}
