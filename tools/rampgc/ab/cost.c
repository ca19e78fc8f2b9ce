#include "tools/rampgc/ab/cost.h"

#include "sched/sysfile.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/text.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

/* A counted clock takes any value, and a driver's has steps. */
#define COUNTED_STEP_MHZ 100

void clock_times_add(struct clock_times *times, long mhz, double ns)
{
    size_t at = 0;
    while (at < times->count && times->items[at].mhz < mhz)
        at++;
    if (at == times->count || times->items[at].mhz != mhz) {
        APPEND(times->items, times->count) = (struct clock_time){0};
        memmove(&times->items[at + 1], &times->items[at],
                (times->count - 1 - at) * sizeof *times->items);
        times->items[at] = (struct clock_time){mhz, 0};
    }
    times->items[at].ns += ns;
}

double clock_times_at(const struct clock_times *times, long mhz)
{
    for (size_t i = 0; i < times->count; i++)
        if (times->items[i].mhz == mhz)
            return times->items[i].ns;
    return 0;
}

void cost_add(struct cost *sum, const struct cost *more, double weight)
{
    sum->wall_ns += weight * more->wall_ns;
    sum->cpu_ns += weight * more->cpu_ns;
    for (size_t i = 0; i < more->clocks.count; i++)
        if (more->clocks.items[i].ns > 0)
            clock_times_add(&sum->clocks, more->clocks.items[i].mhz,
                            weight * more->clocks.items[i].ns);
}

void cost_free(struct cost *cost)
{
    free(cost->clocks.items);
}

void visit_running(const struct timeline *timeline, running_visitor *visit, void *context)
{
    for (uint32_t thread = 0; thread < timeline->thread_count; thread++) {
        struct state_cursor cursor =
            timeline_states(timeline, thread, timeline->start_ns, timeline->end_ns);
        for (struct state_interval now; timeline_next_state(&cursor, &now);) {
            for (int64_t at = now.start_ns, until; now.state == THREAD_RUNNING && at < now.end_ns;
                 at = until) {
                uint32_t khz = timeline_khz_at(&timeline->cpus[now.cpu], at, &until);
                visit(now.cpu, khz, (double)(MIN(until, now.end_ns) - at), context);
            }
        }
    }
}

static long nearest_mhz(long khz, long step_mhz)
{
    return (khz + step_mhz * 500) / (step_mhz * 1000) * step_mhz;
}

struct binning {
    struct clock_times *times;
    long step_mhz;
};

static void add_running(uint32_t cpu, uint32_t khz, double ns, void *context)
{
    (void)cpu;
    const struct binning *binning = context;
    if (khz)
        clock_times_add(binning->times, nearest_mhz(khz, binning->step_mhz), ns);
}

void clock_times_of_timeline(struct clock_times *times, const struct timeline *timeline)
{
    bool is_counted = timeline->clock_source == CLOCK_SOURCE_CYCLES;
    visit_running(timeline, add_running,
                  &(struct binning){times, is_counted ? COUNTED_STEP_MHZ : 1});
}

/* Each line is a frequency in kHz and its time in clock ticks. */
void clock_times_of_machine(struct clock_times *times, const char *root, double weight)
{
    char *pattern =
        text_format("%s/sys/devices/system/cpu/cpufreq/policy*/stats/time_in_state", root);
    double tick_ns = 1e9 / (double)sysconf(_SC_CLK_TCK);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char text[4096];
        sysfile_text(text, sizeof text, "", "%s", found.gl_pathv[i]);
        char *at = text;
        for (long khz; (khz = strtol(at, &at, 10)) > 0;)
            clock_times_add(times, nearest_mhz(khz, 1),
                            weight * tick_ns * (double)strtoll(at, &at, 10));
    }
    globfree(&found);
    free(pattern);
}

double children_cpu_ns(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return 1e9 * (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e3 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}
