#include "tools/rampgc/ab/energy.h"

#include "sched/cpus.h"
#include "sched/sysfile.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/paths.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The kernel's EM_PERF_DOMAIN_MICROWATTS. */
#define MODEL_IN_MICROWATTS 1

double energy_read_rapl(struct energy *energy)
{
    double joules = energy->zone_count ? 0 : NAN;
    for (size_t i = 0; i < energy->zone_count; i++) {
        struct rapl_zone *zone = &energy->zones[i];
        long now = sysfile_number(-1, zone->folder, "/energy_uj");
        long used = now - zone->last_uj;
        used += used < 0 ? sysfile_number(0, zone->folder, "/max_energy_range_uj") : 0;
        joules += now < 0 || zone->last_uj < 0 || used < 0 ? NAN : (double)used / 1e6;
        zone->last_uj = now;
    }
    return joules;
}

/* Returns whether it has states, and their scale is microwatts. */
static bool read_domain(struct energy *energy, const char *folder)
{
    char text[256];
    struct power_state state = {0};
    sysfile_text(text, sizeof text, folder, "/cpus");
    cpus_parse_list(text, &state.cpus);
    glob_t found = find_paths(folder, "ps:*");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        state.khz = sysfile_number(0, found.gl_pathv[i], "/frequency");
        state.microwatts = sysfile_number(0, found.gl_pathv[i], "/power");
        APPEND(energy->states, energy->state_count) = state;
    }
    sysfile_text(text, sizeof text, folder, "/flags");
    bool usable = found.gl_pathc && strtoul(text, NULL, 16) & MODEL_IN_MICROWATTS;
    globfree(&found);
    return usable;
}

int energy_open(struct energy *energy, const char *root, bool may_estimate)
{
    *energy = (struct energy){0};
    /* AMD's zones have this name too. The other zones overlap the packages. */
    glob_t found = find_paths(root, "sys/class/powercap/intel-rapl:*");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char name[32];
        sysfile_text(name, sizeof name, found.gl_pathv[i], "/name");
        if (strncmp(name, "package", 7) == 0)
            APPEND(energy->zones, energy->zone_count) =
                (struct rapl_zone){.folder = must(strdup(found.gl_pathv[i]))};
    }
    globfree(&found);
    if (!isnan(energy_read_rapl(energy))) {
        energy->source = ENERGY_RAPL;
        return 0;
    }
    found = find_paths(root, "sys/kernel/debug/energy_model/cpu[0-9]*");
    bool usable = may_estimate && found.gl_pathc > 0;
    for (size_t i = 0; usable && i < found.gl_pathc; i++)
        usable = read_domain(energy, found.gl_pathv[i]);
    globfree(&found);
    energy->source = usable ? ENERGY_MODEL : ENERGY_NONE;
    return !usable && energy->zone_count ? -EACCES : 0;
}

void energy_close(struct energy *energy)
{
    for (size_t i = 0; i < energy->zone_count; i++)
        free(energy->zones[i].folder);
    free(energy->zones);
    free(energy->states);
}

long energy_microwatts(const struct energy *energy, uint32_t cpu, long khz)
{
    const struct power_state *nearest = NULL;
    for (size_t i = 0; i < energy->state_count && khz > 0; i++) {
        const struct power_state *state = &energy->states[i];
        if (CPU_ISSET(cpu, &state->cpus) &&
            (!nearest || labs(state->khz - khz) < labs(nearest->khz - khz)))
            nearest = state;
    }
    return nearest ? nearest->microwatts : 0;
}
