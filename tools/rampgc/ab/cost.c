#include "tools/rampgc/ab/cost.h"

#include "sched/sysfile.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/paths.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* A counted clock takes any value, and a driver's has steps. */
#define COUNTED_STEP_MHZ 100

/* The time at that clock, which starts at 0. */
static double *cost_at_clock(struct cost *cost, long mhz)
{
    size_t at = 0;
    while (at < cost->clock_count && cost->clocks[at].mhz < mhz)
        at++;
    if (at == cost->clock_count || cost->clocks[at].mhz != mhz) {
        cost->clocks = grow_array(cost->clocks, cost->clock_count, sizeof *cost->clocks);
        memmove(&cost->clocks[at + 1], &cost->clocks[at],
                (cost->clock_count++ - at) * sizeof *cost->clocks);
        cost->clocks[at] = (struct clock_time){mhz, 0};
    }
    return &cost->clocks[at].ns;
}

void cost_add_to_mean(struct cost *mean, size_t count, const struct cost *more)
{
    double weight = 1 / (double)(count + 1);
    mean->wall_ns += weight * (more->wall_ns - mean->wall_ns);
    mean->cpu_ns += weight * (more->cpu_ns - mean->cpu_ns);
    mean->joules += weight * (more->joules - mean->joules);
    mean->late_frames += weight * (more->late_frames - mean->late_frames);
    for (size_t i = 0; i < mean->clock_count; i++)
        mean->clocks[i].ns *= 1 - weight;
    for (size_t i = 0; i < more->clock_count; i++)
        if (more->clocks[i].ns > 0)
            *cost_at_clock(mean, more->clocks[i].mhz) += weight * more->clocks[i].ns;
}

static long nearest_mhz(long khz, long step_mhz)
{
    return (khz + step_mhz * 500) / (step_mhz * 1000) * step_mhz;
}

void cost_add_timeline(struct cost *cost, const struct timeline *timeline,
                       const struct energy *energy)
{
    long step_mhz = timeline->clock_source == CLOCK_SOURCE_CYCLES ? COUNTED_STEP_MHZ : 1;
    double joules = 0, running_ns = 0, unpriced_ns = 0;
    for (uint32_t thread = 0; thread < timeline->thread_count; thread++) {
        struct state_cursor cursor =
            timeline_states(timeline, thread, timeline->start_ns, timeline->end_ns);
        for (struct state_interval now; timeline_next_state(&cursor, &now);) {
            for (int64_t at = now.start_ns, until; now.state == THREAD_RUNNING && at < now.end_ns;
                 at = until) {
                uint32_t khz = timeline_khz_at(&timeline->cpus[now.cpu], at, &until);
                double ns = (double)(MIN(until, now.end_ns) - at);
                long microwatts = energy_microwatts(energy, now.cpu, khz);
                if (khz)
                    *cost_at_clock(cost, nearest_mhz(khz, step_mhz)) += ns;
                running_ns += ns;
                unpriced_ns += microwatts > 0 ? 0 : ns;
                joules += (double)microwatts * ns / 1e15;
            }
        }
    }
    if (energy->source == ENERGY_MODEL)
        cost->joules = unpriced_ns < running_ns / 100 ? joules : NAN;
}

/* Each line is a frequency in kHz and its time in clock ticks. */
void cost_add_machine_clocks(struct cost *cost, const char *root, double weight)
{
    double tick_ns = 1e9 / (double)sysconf(_SC_CLK_TCK);
    glob_t found = find_paths(root, "sys/devices/system/cpu/cpufreq/policy*/stats");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char text[4096];
        sysfile_text(text, sizeof text, found.gl_pathv[i], "/time_in_state");
        char *at = text;
        for (long khz; (khz = strtol(at, &at, 10)) > 0;)
            *cost_at_clock(cost, nearest_mhz(khz, 1)) +=
                weight * tick_ns * (double)strtoll(at, &at, 10);
    }
    globfree(&found);
}
