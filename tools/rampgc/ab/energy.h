/* Energy, where the machine offers it. For `root`, see sched/sysfile.h. */
#ifndef RAMPGC_TOOLS_AB_ENERGY_H
#define RAMPGC_TOOLS_AB_ENERGY_H

#include "tools/rampgc/trace/timeline.h"

#include <sched.h>

/* RAPL's counters for the CPU packages: all that runs on the machine counts. */
struct rapl {
    struct rapl_zone {
        char *folder;
        long range_uj;
        long last_uj;
    } * zones;
    size_t zone_count;
    double joules; /* since rapl_start; NAN once a counter could not be read */
};

/* Returns 0, -ENOENT without RAPL, or -EACCES if the counters are not ours to read. */
int rapl_open(const char *root, struct rapl *rapl);
void rapl_start(struct rapl *rapl);
/* Call it often enough that no counter wraps twice; that takes minutes at full power. */
void rapl_update(struct rapl *rapl);
void rapl_close(struct rapl *rapl);

/* The kernel's table of a busy CPU's power at each frequency. */
struct energy_model {
    struct power_domain {
        cpu_set_t cpus;
        struct power_state {
            long khz;
            long microwatts;
        } * states;
        size_t state_count;
    } * domains;
    size_t domain_count;
};

/* False if there is none, or if its scale is not microwatts. Free it either way. */
bool energy_model_read(const char *root, struct energy_model *model);
/* For the running time of all the timeline's threads. NAN if over 1% of it has no known power. */
double energy_model_joules(const struct energy_model *model, const struct timeline *timeline);
void energy_model_free(struct energy_model *model);

#endif
