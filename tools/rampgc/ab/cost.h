/* What a whole run takes, beside its collections. For `root`, see sched/sysfile.h. */
#ifndef RAMPGC_TOOLS_AB_COST_H
#define RAMPGC_TOOLS_AB_COST_H

#include "tools/rampgc/trace/timeline.h"

/* Zero is the empty one. */
struct clock_times {
    struct clock_time {
        long mhz;
        double ns;
    } * items; /* from the lowest clock up */
    size_t count;
};

struct cost {
    double wall_ns;
    double cpu_ns;
    struct clock_times clocks;
};

void clock_times_add(struct clock_times *times, long mhz, double ns);
double clock_times_at(const struct clock_times *times, long mhz);
/* Adds `more`, multiplied by `weight`. */
void cost_add(struct cost *sum, const struct cost *more, double weight);
void cost_free(struct cost *cost);

/* A stretch of running at one frequency, which is 0 when unknown. */
typedef void running_visitor(uint32_t cpu, uint32_t khz, double ns, void *context);
void visit_running(const struct timeline *timeline, running_visitor *visit, void *context);

/* Adds the running time of all the timeline's threads, where its clock is known. */
void clock_times_of_timeline(struct clock_times *times, const struct timeline *timeline);
/* Adds the time that the machine's clocks have had since boot, idle or not, times `weight`. */
void clock_times_of_machine(struct clock_times *times, const char *root, double weight);

/* The CPU time of our children that have ended, and of those that they waited for. */
double children_cpu_ns(void);

#endif
