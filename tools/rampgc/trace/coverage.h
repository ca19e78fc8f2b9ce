/* Follows how far each CPU's events reach, so that a notice of loss, which has no time of its own,
 * becomes a stretch in which that CPU was not seen. A zeroed one has seen nothing. */
#ifndef RAMPGC_TOOLS_TRACE_COVERAGE_H
#define RAMPGC_TOOLS_TRACE_COVERAGE_H

#include "tools/rampgc/trace/builder.h"

struct cpu_coverage {
    int64_t last_ns;
    uint32_t losses_placed; /* behind the coverage's `losses` while a hole lies ahead */
};

struct coverage {
    uint32_t losses;
    size_t holes;
    struct cpu_coverage cpus[TRACE_MAX_CPUS];
};

/* Events are missing before the next one of any CPU, or of one. */
static inline void coverage_lose_all(struct coverage *coverage)
{
    coverage->losses++;
}

static inline void coverage_lose(struct coverage *coverage, uint32_t cpu)
{
    if (cpu < TRACE_MAX_CPUS)
        coverage->cpus[cpu].losses_placed = coverage->losses - 1;
}

/* What was lost was not this CPU's after all. */
static inline void coverage_vouch(struct coverage *coverage, uint32_t cpu)
{
    coverage->cpus[cpu].losses_placed = coverage->losses;
}

/* The CPU is seen from `first_ns` to `last_ns`. Call it before giving the builder those events. */
static inline void coverage_extend(struct coverage *coverage, struct builder *builder, uint32_t cpu,
                                   int64_t first_ns, int64_t last_ns)
{
    if (cpu >= TRACE_MAX_CPUS)
        return;
    struct cpu_coverage *seen = &coverage->cpus[cpu];
    if (seen->losses_placed != coverage->losses) {
        seen->losses_placed = coverage->losses;
        coverage->holes++;
        builder_gap(builder, first_ns, cpu);
        builder_unseen(builder, seen->last_ns <= first_ns ? seen->last_ns : 0, first_ns);
    }
    seen->last_ns = last_ns;
}

#endif
