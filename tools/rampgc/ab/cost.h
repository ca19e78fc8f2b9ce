/* What a whole run takes, beside its collections. For `root`, see sched/sysfile.h. */
#ifndef RAMPGC_TOOLS_AB_COST_H
#define RAMPGC_TOOLS_AB_COST_H

#include "tools/rampgc/ab/energy.h"
#include "tools/rampgc/trace/timeline.h"

struct cost {
    double wall_ns;
    double cpu_ns;
    double joules;
    double late_frames;
    struct clock_time {
        long mhz;
        double ns;
    } * clocks; /* from the lowest up; for free() */
    size_t clock_count;
};

/* Makes `mean`, of `count` runs so far, the mean of those and `more`. */
void cost_add_to_mean(struct cost *mean, size_t count, const struct cost *more);

/* Adds the running time of all the timeline's threads, where its clock is known. With an energy
 * model it sets the joules too: NAN if over 1% of that time has no known power. */
void cost_add_timeline(struct cost *cost, const struct timeline *timeline,
                       const struct energy *energy);
/* Adds the time that the machine's clocks have had since boot, idle or not, times `weight`. */
void cost_add_machine_clocks(struct cost *cost, const char *root, double weight);

#endif
