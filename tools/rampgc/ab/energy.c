#include "tools/rampgc/ab/energy.h"

#include "sched/cpus.h"
#include "sched/sysfile.h"
#include "tools/rampgc/ab/cost.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/text.h"

#include <errno.h>
#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The kernel's EM_PERF_DOMAIN_MICROWATTS. */
#define MODEL_IN_MICROWATTS 1

static glob_t find_paths(const char *folder, const char *pattern)
{
    glob_t found = {0};
    char *whole = text_format("%s/%s", folder, pattern);
    glob(whole, 0, NULL, &found);
    free(whole);
    return found;
}

int rapl_open(const char *root, struct rapl *rapl)
{
    *rapl = (struct rapl){0};
    /* AMD's zones have this name too. The other zones overlap the packages. */
    glob_t found = find_paths(root, "sys/class/powercap/intel-rapl:*");
    int error = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *folder = found.gl_pathv[i];
        char name[32];
        sysfile_text(name, sizeof name, folder, "/name");
        if (strncmp(name, "package", 7) != 0)
            continue;
        if (sysfile_number(-1, folder, "/energy_uj") < 0)
            error = -EACCES;
        APPEND(rapl->zones, rapl->zone_count) =
            (struct rapl_zone){.folder = must(strdup(folder)),
                               .range_uj = sysfile_number(0, folder, "/max_energy_range_uj")};
    }
    globfree(&found);
    return rapl->zone_count ? error : -ENOENT;
}

void rapl_update(struct rapl *rapl)
{
    for (struct rapl_zone *zone = rapl->zones; zone < rapl->zones + rapl->zone_count; zone++) {
        long now = sysfile_number(-1, zone->folder, "/energy_uj");
        long used = now - zone->last_uj + (now < zone->last_uj ? zone->range_uj : 0);
        rapl->joules += now < 0 || zone->last_uj < 0 || used < 0 ? NAN : (double)used / 1e6;
        zone->last_uj = now;
    }
}

void rapl_start(struct rapl *rapl)
{
    rapl_update(rapl);
    rapl->joules = 0;
}

void rapl_close(struct rapl *rapl)
{
    for (size_t i = 0; i < rapl->zone_count; i++)
        free(rapl->zones[i].folder);
    free(rapl->zones);
}

static bool read_domain(const char *folder, struct power_domain *domain)
{
    *domain = (struct power_domain){0};
    glob_t found = find_paths(folder, "ps:*");
    for (size_t i = 0; i < found.gl_pathc; i++)
        APPEND(domain->states, domain->state_count) =
            (struct power_state){sysfile_number(0, found.gl_pathv[i], "/frequency"),
                                 sysfile_number(0, found.gl_pathv[i], "/power")};
    globfree(&found);

    char text[256];
    sysfile_text(text, sizeof text, folder, "/cpus");
    cpus_parse_list(text, &domain->cpus);
    sysfile_text(text, sizeof text, folder, "/flags");
    return domain->state_count && strtoul(text, NULL, 16) & MODEL_IN_MICROWATTS;
}

bool energy_model_read(const char *root, struct energy_model *model)
{
    *model = (struct energy_model){0};
    glob_t found = find_paths(root, "sys/kernel/debug/energy_model/cpu[0-9]*");
    bool usable = found.gl_pathc > 0;
    for (size_t i = 0; i < found.gl_pathc; i++)
        usable &= read_domain(found.gl_pathv[i], &APPEND(model->domains, model->domain_count));
    globfree(&found);
    return usable;
}

/* That of the state with the nearest frequency, or 0 when unknown. */
static long microwatts_at(const struct energy_model *model, uint32_t cpu, long khz)
{
    const struct power_state *nearest = NULL;
    for (size_t i = 0; i < model->domain_count && khz > 0; i++) {
        const struct power_domain *domain = &model->domains[i];
        for (size_t j = 0; j < domain->state_count && CPU_ISSET(cpu, &domain->cpus); j++)
            if (!nearest || labs(domain->states[j].khz - khz) < labs(nearest->khz - khz))
                nearest = &domain->states[j];
    }
    return nearest ? nearest->microwatts : 0;
}

struct bill {
    const struct energy_model *model;
    double joules;
    double running_ns;
    double unknown_ns;
};

static void charge(uint32_t cpu, uint32_t khz, double ns, void *context)
{
    struct bill *bill = context;
    long microwatts = microwatts_at(bill->model, cpu, khz);
    bill->running_ns += ns;
    bill->unknown_ns += microwatts > 0 ? 0 : ns;
    bill->joules += (double)microwatts * ns / 1e15;
}

double energy_model_joules(const struct energy_model *model, const struct timeline *timeline)
{
    struct bill bill = {.model = model};
    visit_running(timeline, charge, &bill);
    return bill.unknown_ns < bill.running_ns / 100 ? bill.joules : NAN;
}

void energy_model_free(struct energy_model *model)
{
    for (size_t i = 0; i < model->domain_count; i++)
        free(model->domains[i].states);
    free(model->domains);
}
