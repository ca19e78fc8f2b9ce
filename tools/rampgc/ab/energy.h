/* Energy, where the machine offers it. For `root`, see sched/sysfile.h. */
#ifndef RAMPGC_TOOLS_AB_ENERGY_H
#define RAMPGC_TOOLS_AB_ENERGY_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

struct energy {
    enum energy_source {
        ENERGY_NONE,
        ENERGY_RAPL,  /* counters for the CPU packages: all that runs on the machine counts */
        ENERGY_MODEL, /* the kernel's table of a busy CPU's power at each frequency */
    } source;
    struct rapl_zone {
        char *folder;
        long last_uj;
    } * zones;
    size_t zone_count;
    struct power_state {
        cpu_set_t cpus;
        long khz;
        long microwatts;
    } * states;
    size_t state_count;
};

/* Returns -EACCES if it has no source because RAPL's counters are not ours to read, else 0. */
int energy_open(struct energy *energy, const char *root, bool may_estimate);
void energy_close(struct energy *energy);

/* The joules since the last call; NAN without RAPL. Call it often enough that no counter wraps
 * twice, which takes minutes at full power. */
double energy_read_rapl(struct energy *energy);
/* That of the model's state with the nearest frequency, or 0 when unknown. */
long energy_microwatts(const struct energy *energy, uint32_t cpu, long khz);

#endif
