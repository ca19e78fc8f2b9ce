#include "tools/rampgc/common/sample.h"

#include "tools/rampgc/common/memory.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#define LEVEL 0.95
#define DRAWS 2000
#define LEAST_RATIO 1.01

void sample_add(struct sample *sample, double value)
{
    sample->sorted = grow_array(sample->sorted, sample->count, sizeof value);
    size_t at = sample->count++;
    for (; at > 0 && sample->sorted[at - 1] > value; at--)
        sample->sorted[at] = sample->sorted[at - 1];
    sample->sorted[at] = value;
}

double sample_quantile(struct sample sample, double share)
{
    return stats_quantile(sample.sorted, sample.count, share);
}

double sample_median(struct sample sample)
{
    return sample_quantile(sample, 0.5);
}

double sample_take_median(struct sample sample)
{
    double median = sample_median(sample);
    free(sample.sorted);
    return median;
}

static double resampled_median(struct sample sample, struct rng *rng)
{
    struct sample drawn = {new_array(sample.count, sizeof(double)), sample.count};
    for (size_t i = 0; i < sample.count; i++)
        drawn.sorted[i] = sample.sorted[rng_below(rng, sample.count)];
    stats_sort(drawn.sorted, drawn.count);
    return sample_take_median(drawn);
}

/* A percentile bootstrap. An empty `b` gives the interval of a's median itself. */
struct interval sample_ratio_interval(struct sample a, struct sample b)
{
    if (a.count < 2 || b.count == 1)
        return (struct interval){NAN, NAN};
    struct rng rng = {1};
    double draws[DRAWS];
    for (size_t i = 0; i < DRAWS; i++) {
        draws[i] = resampled_median(a, &rng);
        draws[i] /= b.count ? fmax(resampled_median(b, &rng), 1) : 1;
    }
    stats_sort(draws, DRAWS);
    return (struct interval){stats_quantile(draws, DRAWS, (1 - LEVEL) / 2),
                             stats_quantile(draws, DRAWS, (1 + LEVEL) / 2)};
}

struct interval sample_median_interval(struct sample sample)
{
    return sample_ratio_interval(sample, (struct sample){0});
}

/* Of the logarithms, less the lowest and the highest fifth. */
struct trimmed_mean {
    double value;
    double variance;
    double degrees_of_freedom;
};

static double winsorized_log(struct sample sample, size_t trim, size_t index)
{
    return log(fmax(sample.sorted[MIN(MAX(index, trim), sample.count - 1 - trim)], 1));
}

static struct trimmed_mean trimmed_mean(struct sample sample)
{
    size_t trim = sample.count / 5;
    double kept = (double)(sample.count - 2 * trim);
    double kept_sum = 0;
    double winsorized_mean = 0;
    for (size_t i = 0; i < sample.count; i++) {
        double value = winsorized_log(sample, trim, i);
        winsorized_mean += value / (double)sample.count;
        if (i >= trim && i < sample.count - trim)
            kept_sum += value;
    }
    double squares = 0;
    for (size_t i = 0; i < sample.count; i++)
        squares += pow(winsorized_log(sample, trim, i) - winsorized_mean, 2);
    return (struct trimmed_mean){kept_sum / kept, squares / (kept * (kept - 1)), kept - 1};
}

/* Yuen's test. A bootstrap of two or three runs finds differences that are not there, and a plain
 * t-test loses real ones to a single disturbed run. */
bool sample_is_lower(struct sample a, struct sample b)
{
    if (a.count < 2 || b.count < 2 || sample_median(a) * LEAST_RATIO >= sample_median(b))
        return false;
    struct trimmed_mean of_a = trimmed_mean(a);
    struct trimmed_mean of_b = trimmed_mean(b);
    double variance = of_a.variance + of_b.variance;
    if (variance == 0)
        return true;
    double degrees = variance * variance /
                     (of_a.variance * of_a.variance / of_a.degrees_of_freedom +
                      of_b.variance * of_b.variance / of_b.degrees_of_freedom);
    return of_b.value - of_a.value > stats_student(degrees, LEVEL) * sqrt(variance);
}
