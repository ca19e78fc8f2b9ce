#include "tools/rampgc/report/attribution.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/stats.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* The share `ratio` of `ns`, never more than the whole. */
static int64_t share(int64_t ns, double ratio)
{
    double part = round((double)ns * ratio);
    return part < (double)ns ? (int64_t)part : ns;
}

void attribution_add_running(struct attribution *sum, int64_t ns, struct cpu_clock clock,
                             struct cpu_reference cpu)
{
    if (!clock.khz || !cpu.max_khz) {
        sum->ns[PART_UNKNOWN_CLOCK] += ns;
        return;
    }
    /* The losses are remainders, so rounding cannot change the sum. */
    int64_t at_full_clock = share(ns, (double)clock.khz / cpu.max_khz);
    int64_t work = share(at_full_clock, cpu.relative_capacity);
    sum->ns[PART_WORK] += work;
    sum->ns[PART_CORE] += at_full_clock - work;
    sum->ns[PART_CLOCK] += ns - at_full_clock;
    sum->khz_ns += (double)clock.khz * (double)ns;
    sum->unsized_ns += cpu.may_be_small ? work : 0;
    if (clock.limit_khz) {
        /* The clock follows a new limit only after a moment. */
        int64_t capped = ns - share(ns, (double)MAX(clock.limit_khz, clock.khz) / cpu.max_khz);
        sum->capped_ns += capped;
        sum->capped_khz_ns += (double)clock.limit_khz * (double)capped;
    }
}

static void add_times(struct attribution *sum, const struct attribution *more, int times)
{
    for (int part = 0; part < PART_COUNT; part++)
        sum->ns[part] += times * more->ns[part];
    sum->khz_ns += times * more->khz_ns;
    sum->capped_ns += times * more->capped_ns;
    sum->capped_khz_ns += times * more->capped_khz_ns;
    sum->unsized_ns += times * more->unsized_ns;
    sum->paused_ns += times * more->paused_ns;
}

void attribution_add(struct attribution *sum, const struct attribution *more)
{
    add_times(sum, more, 1);
}

void attribution_subtract(struct attribution *sum, const struct attribution *less)
{
    add_times(sum, less, -1);
}

struct attribution attribution_scaled(const struct attribution *time, double factor)
{
    struct attribution scaled = {
        .khz_ns = time->khz_ns * factor,
        .capped_ns = share(time->capped_ns, factor),
        .capped_khz_ns = time->capped_khz_ns * factor,
        .unsized_ns = share(time->unsized_ns, factor),
    };
    for (int part = 0; part < PART_COUNT; part++)
        scaled.ns[part] = share(time->ns[part], factor);
    return scaled;
}

void attribution_replace_sleep(struct attribution *time, const struct attribution *relief)
{
    struct attribution taken = *relief;
    /* Rounding may have made the relief a few nanoseconds longer than the sleep. */
    for (int part = 0; part < PART_SLEEPING; part++) {
        taken.ns[part] = MIN(taken.ns[part], time->ns[PART_SLEEPING]);
        time->ns[PART_SLEEPING] -= taken.ns[part];
    }
    attribution_add(time, &taken);
}

int64_t attribution_known_clock(const struct attribution *time)
{
    return time->ns[PART_WORK] + time->ns[PART_CLOCK] + time->ns[PART_CORE];
}

int64_t attribution_running(const struct attribution *time)
{
    return attribution_known_clock(time) + time->ns[PART_UNKNOWN_CLOCK];
}

int64_t attribution_wall(const struct attribution *time)
{
    return attribution_running(time) + time->ns[PART_RUNNABLE] + time->ns[PART_SLEEPING] +
           time->ns[PART_UNKNOWN_STATE];
}

double attribution_mhz(const struct attribution *time)
{
    int64_t known = attribution_known_clock(time);
    return known ? time->khz_ns / (double)known / 1000 : NAN;
}

const char *part_name(enum part part)
{
    static const char *const names[PART_COUNT] = {
        "work", "clock", "core", "clock unknown", "runnable", "sleeping", "state unknown"};
    return names[part];
}

struct summary summarize(const struct attribution *samples, size_t count)
{
    struct summary summary = {.count = count};
    double *walls = new_array(count, sizeof *walls);
    double khz_ns = 0;
    double known_ns = 0;
    double capped_khz_ns = 0;
    for (size_t i = 0; i < count; i++) {
        walls[i] = (double)attribution_wall(&samples[i]);
        khz_ns += samples[i].khz_ns;
        capped_khz_ns += samples[i].capped_khz_ns;
        summary.capped_ns += (double)samples[i].capped_ns;
        summary.unsized_ns += (double)samples[i].unsized_ns;
        summary.paused_ns += (double)samples[i].paused_ns;
        known_ns += (double)attribution_known_clock(&samples[i]);
        for (int part = 0; part < PART_COUNT; part++)
            summary.part_ns[part] += (double)samples[i].ns[part];
    }
    for (int part = 0; part < PART_COUNT; part++)
        summary.part_ns[part] = count ? summary.part_ns[part] / (double)count : NAN;
    summary.limit_mhz = summary.capped_ns > 0 ? capped_khz_ns / summary.capped_ns / 1000 : NAN;
    summary.capped_ns = count ? summary.capped_ns / (double)count : NAN;
    summary.unsized_ns = count ? summary.unsized_ns / (double)count : NAN;
    summary.paused_ns = count ? summary.paused_ns / (double)count : NAN;
    stats_sort(walls, count);
    summary.p50_ns = stats_quantile(walls, count, 0.5);
    summary.p99_ns = stats_quantile(walls, count, 0.99);
    summary.max_ns = stats_quantile(walls, count, 1);
    summary.mean_ns = stats_mean(walls, count);
    summary.mhz = known_ns > 0 ? khz_ns / known_ns / 1000 : NAN;
    free(walls);
    return summary;
}
