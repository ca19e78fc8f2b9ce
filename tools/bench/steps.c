#include "tools/bench/steps.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/stats.h"

#include <math.h>
#include <stdlib.h>

#define WINDOW_NS 16e6
#define STALL_TIMES_MEDIAN 5

struct stall {
    double start;
    double end;
    double lost_before;
};

/* Some worst window begins where a stall does: from between two stalls it can slide later, and from
 * inside one earlier, without gaining any time. */
static double most_lost(const struct stall *stalls, size_t count)
{
    double most = 0;
    for (size_t first = 0, last = 0; first < count; first++) {
        double end = stalls[first].start + WINDOW_NS;
        while (last + 1 < count && stalls[last + 1].start < end)
            last++;
        most = fmax(most, stalls[last].lost_before - stalls[first].lost_before +
                              fmin(stalls[last].end, end) - stalls[last].start);
    }
    return most;
}

static double utilisation(const int64_t *log, size_t count, double median)
{
    struct stall *stalls = NULL;
    size_t stall_count = 0;
    double now = 0, lost = 0;
    for (size_t i = 0; i < count; i++) {
        /* The next thread begins a whole window later, so that no window spans two. */
        double step = log[i] < 0 ? WINDOW_NS : (double)log[i];
        if (log[i] >= 0 && step > STALL_TIMES_MEDIAN * median) {
            APPEND(stalls, stall_count) = (struct stall){now + median, now + step, lost};
            lost += step - median;
        }
        now += step;
    }
    double share = 1 - most_lost(stalls, stall_count) / WINDOW_NS;
    free(stalls);
    return share;
}

struct step_figures steps_summarise(const int64_t *log, size_t count)
{
    double *sorted = new_array(count, sizeof *sorted);
    size_t steps = 0;
    for (size_t i = 0; i < count; i++)
        if (log[i] >= 0)
            sorted[steps++] = (double)log[i];
    stats_sort(sorted, steps);
    struct step_figures figures = {
        .p999_ms = stats_quantile(sorted, steps, 0.999) / 1e6,
        .utilisation = steps ? utilisation(log, count, stats_quantile(sorted, steps, 0.5)) : NAN,
    };
    free(sorted);
    return figures;
}
