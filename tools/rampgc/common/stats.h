/* Quantiles, a seeded generator and confidence intervals. The same input gives the same output. */
#ifndef RAMPGC_TOOLS_COMMON_STATS_H
#define RAMPGC_TOOLS_COMMON_STATS_H

#include <stddef.h>
#include <stdint.h>

struct interval {
    double low, high;
};

/* Any value seeds it: struct rng rng = {1}; */
struct rng {
    uint64_t state;
};

/* SplitMix64. */
static inline uint64_t rng_next(struct rng *rng)
{
    uint64_t bits = rng->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

size_t rng_below(struct rng *rng, size_t bound);
double rng_unit(struct rng *rng); /* in [0, 1) */

void stats_sort(double *values, size_t count);

/* Interpolates between neighbouring ranks. NAN when `count` is 0. */
double stats_quantile(const double *sorted, size_t count, double quantile);

double stats_mean(const double *values, size_t count);

/* The t for which Student's distribution has `level` (such as 0.95) of its mass in [-t, t]. */
double stats_student(double degrees_of_freedom, double level);

/* Welch's interval for mean(a) - mean(b). NAN at both ends unless each has two values or more. */
struct interval stats_mean_difference(const double *a, size_t a_count, const double *b,
                                      size_t b_count, double level);

/* A weighted majority vote in one pass: the leader ends as whoever has over half the weight, if
 * anyone has. Zero is the start. */
struct vote {
    uint32_t leader;
    double lead;
};

void vote_add(struct vote *vote, uint32_t candidate, double weight);

#endif
