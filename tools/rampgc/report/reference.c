#include "tools/rampgc/report/reference.h"

#include "tools/rampgc/common/memory.h"

#include <stdlib.h>
#include <sys/param.h>

/* What the timelines say of each CPU, taken together. */
static struct timeline_cpu *merge_cpus(const struct timeline *const *timelines, size_t count,
                                       struct reference *reference)
{
    struct timeline_cpu *merged = new_array(reference->cpu_count, sizeof *merged);
    bool disagree = false;
    for (size_t i = 0; i < count; i++) {
        for (uint32_t n = 0; n < timelines[i]->cpu_count; n++) {
            const struct timeline_cpu *cpu = &timelines[i]->cpus[n];
            struct timeline_cpu *all = &merged[n];
            disagree |= cpu->max_khz && all->max_khz && cpu->max_khz != all->max_khz;
            disagree |= cpu->capacity && all->capacity && cpu->capacity != all->capacity;
            all->max_khz = MAX(all->max_khz, cpu->max_khz);
            all->capacity = MAX(all->capacity, cpu->capacity);
            all->highest_seen_khz = MAX(all->highest_seen_khz, cpu->highest_seen_khz);
            /* A limit that was allowed is a clock that the CPU has. */
            for (size_t step = 0; step < cpu->limit_count && cpu->highest_seen_khz; step++)
                all->highest_seen_khz = MAX(all->highest_seen_khz, cpu->limits[step].khz);
        }
    }
    if (disagree)
        notes_add(&reference->warnings,
                  "the traces state different CPU maxima or capacities, so the larger of each is "
                  "used; record both on one machine");
    return merged;
}

static uint32_t own_max_khz(const struct timeline_cpu *cpu)
{
    return cpu->max_khz ? cpu->max_khz : cpu->highest_seen_khz;
}

static uint32_t top_khz(const struct reference *reference, const struct timeline_cpu *cpus,
                        const struct reference_options *options, uint32_t n)
{
    return options->max_count > 1 ? reference->cpus[n].max_khz : own_max_khz(&cpus[n]);
}

/* Without capacities, a CPU may be small if another has a higher top clock, or an unknown one. */
static void warn_if_unlike(struct reference *reference, const struct timeline_cpu *cpus,
                           const struct reference_options *options)
{
    uint32_t lowest = UINT32_MAX;
    uint32_t highest = 0;
    bool any_unknown = false;
    for (uint32_t n = 0; n < reference->cpu_count; n++) {
        uint32_t khz = top_khz(reference, cpus, options, n);
        any_unknown |= !reference->cpus[n].max_khz;
        if (khz) {
            lowest = MIN(lowest, khz);
            highest = MAX(highest, khz);
        }
    }
    for (uint32_t n = 0; n < reference->cpu_count; n++)
        reference->cpus[n].may_be_small =
            any_unknown || top_khz(reference, cpus, options, n) < highest;
    reference->highest_khz = highest;
    reference->cores_unknown = lowest < highest;
    if (reference->cores_unknown)
        notes_add(&reference->warnings,
                  "the CPUs look unlike (top clocks from %s to %s MHz) but their capacities are "
                  "unknown, so time lost to a small core counts as work; pass --capacity with the "
                  "values of /sys/devices/system/cpu/cpu*/cpu_capacity",
                  figure_mhz(lowest / 1e3).text, figure_mhz(highest / 1e3).text);
}

/* Returns whether any capacity is known. */
static bool set_capacities(struct reference *reference, struct timeline_cpu *cpus,
                           const struct reference_options *options)
{
    uint32_t largest = 0;
    for (size_t n = 0; n < options->capacity_count; n++) {
        largest = MAX(largest, options->capacities[n]);
        if (n < reference->cpu_count)
            cpus[n].capacity = options->capacities[n];
    }
    for (uint32_t n = 0; n < reference->cpu_count; n++)
        largest = MAX(largest, cpus[n].capacity);
    for (uint32_t n = 0; n < reference->cpu_count; n++) {
        reference->cpus[n].relative_capacity =
            cpus[n].capacity ? (double)cpus[n].capacity / largest : 1;
        if (largest && !cpus[n].capacity && cpus[n].highest_seen_khz)
            notes_add(&reference->warnings, "some CPUs have no capacity in the trace and count as "
                                            "the largest; pass --capacity");
    }
    return largest;
}

static void set_maximum(struct reference *reference, uint32_t n, const struct timeline_cpu *cpu,
                        const struct reference_options *options)
{
    uint32_t given = 0;
    if (options->max_count == 1 && reference->cpus[n].relative_capacity == 1)
        given = options->max_khz[0];
    else if (options->max_count > 1 && n < options->max_count)
        given = options->max_khz[n];
    reference->cpus[n].max_khz = given ? given : own_max_khz(cpu);
    reference->sources[n] = given                   ? MAX_FROM_OPTION
                            : cpu->max_khz          ? MAX_FROM_TRACE
                            : cpu->highest_seen_khz ? MAX_HIGHEST_SEEN
                                                    : MAX_UNKNOWN;
}

static void warn_if_exceeded(struct reference *reference, const struct timeline_cpu *cpus)
{
    for (uint32_t n = 0; n < reference->cpu_count; n++) {
        /* The slack lets 1804 stand for 1804.8 MHz. */
        if (reference->sources[n] == MAX_FROM_OPTION &&
            cpus[n].highest_seen_khz >= (uint64_t)reference->cpus[n].max_khz + 1000) {
            notes_add(&reference->warnings,
                      "CPU %u reached %s MHz, above --max-mhz; such time counts as at full clock",
                      n, figure_mhz(cpus[n].highest_seen_khz / 1e3).text);
            return;
        }
    }
}

struct reference reference_make(const struct reference_options *options,
                                const struct timeline *const *timelines, size_t count)
{
    static const struct reference_options none;
    if (!options)
        options = &none;
    struct reference reference = {0};
    for (size_t i = 0; i < count; i++)
        reference.cpu_count = MAX(reference.cpu_count, timelines[i]->cpu_count);
    reference.cpus = new_array(reference.cpu_count, sizeof *reference.cpus);
    reference.sources = new_array(reference.cpu_count, sizeof *reference.sources);

    struct timeline_cpu *cpus = merge_cpus(timelines, count, &reference);
    bool have_capacities = set_capacities(&reference, cpus, options);
    for (uint32_t n = 0; n < reference.cpu_count; n++)
        set_maximum(&reference, n, &cpus[n], options);
    if (!have_capacities)
        warn_if_unlike(&reference, cpus, options);
    warn_if_exceeded(&reference, cpus);
    free(cpus);
    return reference;
}

void reference_free(struct reference *reference)
{
    free(reference->cpus);
    free(reference->sources);
    notes_free(&reference->warnings);
}
