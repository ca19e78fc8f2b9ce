#include "tools/rampgc/common/stats.h"

#include "tools/rampgc/common/memory.h"

#include <math.h>
#include <stdlib.h>

size_t rng_below(struct rng *rng, size_t bound)
{
    return (size_t)((unsigned __int128)rng_next(rng) * bound >> 64);
}

double rng_unit(struct rng *rng)
{
    return (double)(rng_next(rng) >> 11) * 0x1p-53;
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

void stats_sort(double *values, size_t count)
{
    if (count > 1)
        qsort(values, count, sizeof *values, by_value);
}

double stats_quantile(const double *sorted, size_t count, double quantile)
{
    if (!count)
        return NAN;
    double rank = quantile * (double)(count - 1);
    size_t below = (size_t)rank;
    if (below + 1 >= count)
        return sorted[count - 1];
    return sorted[below] + (rank - (double)below) * (sorted[below + 1] - sorted[below]);
}

double stats_mean(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return count ? sum / (double)count : NAN;
}

/* With t = sqrt(v)·tan(angle), the density is proportional to cos(angle)^(v-1) on a finite range,
 * so it is enough to walk along it until the mass is reached. */
double stats_student(double degrees_of_freedom, double level)
{
    const int steps = 1000;
    double v = fmax(degrees_of_freedom, 1);
    double step = fmin(M_PI_2, 8 / sqrt(v)) / steps;
    double scale = 2 * exp(lgamma((v + 1) / 2) - lgamma(v / 2)) / sqrt(M_PI);
    double missing = level;
    for (int i = 0; i < steps; i++) {
        double mass = scale * pow(cos((i + 0.5) * step), v - 1) * step;
        if (mass >= missing)
            return sqrt(v) * tan((i + missing / mass) * step);
        missing -= mass;
    }
    return INFINITY;
}

static double variance_of_mean(const double *values, size_t count)
{
    double mean = stats_mean(values, count);
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return squares / (double)(count - 1) / (double)count;
}

struct interval stats_mean_difference(const double *a, size_t a_count, const double *b,
                                      size_t b_count, double level)
{
    if (a_count < 2 || b_count < 2)
        return (struct interval){NAN, NAN};
    double difference = stats_mean(a, a_count) - stats_mean(b, b_count);
    double of_a = variance_of_mean(a, a_count);
    double of_b = variance_of_mean(b, b_count);
    double both = of_a + of_b;
    if (both == 0)
        return (struct interval){difference, difference};
    double degrees =
        both * both / (of_a * of_a / (double)(a_count - 1) + of_b * of_b / (double)(b_count - 1));
    double margin = stats_student(degrees, level) * sqrt(both);
    return (struct interval){difference - margin, difference + margin};
}

void vote_add(struct vote *vote, uint32_t candidate, double weight)
{
    vote->lead += candidate == vote->leader ? weight : -weight;
    if (vote->lead <= 0)
        *vote = (struct vote){candidate, -vote->lead};
}
