#include "tests/support/test.h"
#include "tools/rampgc/common/sample.h"

#include <math.h>

TEST(quantiles_interpolate_between_ranks)
{
    double values[] = {40, 10, 30, 20};
    stats_sort(values, 4);
    ck_assert_double_eq(stats_quantile(values, 4, 0), 10);
    ck_assert_double_eq(stats_quantile(values, 4, 0.5), 25);
    ck_assert_double_eq_tol(stats_quantile(values, 4, 0.99), 39.7, 1e-9);
    ck_assert_double_eq(stats_quantile(values, 4, 1), 40);
    ck_assert_double_eq(stats_quantile(values, 1, 0.99), 10);
    ck_assert_double_nan(stats_quantile(values, 0, 0.5));
}

TEST(student_quantiles_match_the_tables)
{
    static const double rows[][3] = {{1, 0.95, 12.706}, {2, 0.95, 4.303},  {5, 0.95, 2.571},
                                     {30, 0.95, 2.042}, {1e6, 0.95, 1.96}, {9, 0.99, 3.25},
                                     {3, 0.999, 12.924}};
    for (int i = 0; i < COUNT_OF(rows); i++)
        ck_assert_double_eq_tol(stats_student(rows[i][0], rows[i][1]), rows[i][2], 0.005);
}

static double noise(struct rng *rng)
{
    return sqrt(-2 * log(1 - rng_unit(rng))) * cos(2 * M_PI * rng_unit(rng));
}

TEST(the_interval_of_a_difference_holds_it_95_times_in_100)
{
    struct rng rng = {1};
    int held = 0;
    for (int trial = 0; trial < 2000; trial++) {
        double a[4];
        double b[12];
        for (int i = 0; i < COUNT_OF(a); i++)
            a[i] = 30 + 4 * noise(&rng);
        for (int i = 0; i < COUNT_OF(b); i++)
            b[i] = 10 + noise(&rng);
        struct interval interval = stats_mean_difference(a, 4, b, 12, 0.95);
        held += interval.low <= 20 && 20 <= interval.high;
    }
    ck_assert_int_ge(held, 1860);
    ck_assert_int_le(held, 1940);
}

TEST(one_value_gives_no_interval)
{
    double values[] = {1, 2};
    ck_assert_double_nan(stats_mean_difference(values, 1, values, 2, 0.95).low);
}

/* The median of 1,001 even draws from 0 to 1,000 has a standard error of 15.8. */
TEST(the_bootstrap_cuts_equal_tails)
{
    struct sample sample = {0};
    for (int value = 1000; value >= 0; value--)
        sample_add(&sample, value);
    struct interval interval = sample_median_interval(sample);
    ck_assert_double_eq_tol(interval.low, 469, 4);
    ck_assert_double_eq_tol(interval.high, 531, 4);
    ck_assert_double_eq(sample_take_median(sample), 500);
}
