#include "tools/rampgc/record/counter_clock.h"

static uint32_t khz_between(struct counter_reading from, struct counter_reading to)
{
    if (!from.busy || from.count == 0 || to.count < from.count)
        return 0;
    double khz = 1e6 * (double)(to.count - from.count) / (double)(to.time_ns - from.time_ns);
    return khz < UINT32_MAX ? (uint32_t)(khz + 0.5) : 0;
}

bool counter_clock_advance(struct counter_reading *last, struct counter_reading next,
                           struct clock_stretch *stretch)
{
    /* A thread that is preempted inside its probe delivers that reading late. */
    if (next.time_ns <= last->time_ns)
        return false;
    /* While the CPU stays busy, the next good reading covers a failed one. */
    if (next.count == 0 && next.busy && last->busy)
        return false;
    bool closes = last->time_ns != 0;
    *stretch = (struct clock_stretch){last->time_ns, khz_between(*last, next)};
    *last = next;
    return closes;
}
