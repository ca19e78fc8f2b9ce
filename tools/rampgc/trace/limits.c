/* A frequency limit belongs to a cpufreq policy, but its event names only the policy's first CPU.
 * No trace lists a policy's CPUs, so they are told by their clocks, which move together. */
#include "tools/rampgc/trace/store.h"

/* A change is logged for one CPU after another, and the logger may be preempted in between. */
#define MAX_LAG_NS 5000000
/* Apart for at most one part in this many of the time, lags of an unpreempted logger aside. */
#define APART_ONE_IN 100
#define USUAL_LAG_NS 100000
/* A policy's CPUs are numbered close together. */
#define MAX_POLICIES_TRIED 8

static bool differ(uint32_t a, uint32_t b)
{
    return a && b && a != b;
}

static bool share_clock(const struct timeline_cpu *a, const struct timeline_cpu *b, int64_t end_ns)
{
    if (differ(a->max_khz, b->max_khz) || differ(a->capacity, b->capacity))
        return false;
    int64_t together_ns = 0;
    int64_t apart_ns = 0;
    for (int64_t at_ns = 0, until_ns; at_ns <= end_ns; at_ns = until_ns) {
        int64_t other_until_ns;
        uint32_t a_khz = timeline_khz_at(a, at_ns, &until_ns);
        uint32_t b_khz = timeline_khz_at(b, at_ns, &other_until_ns);
        until_ns = other_until_ns < until_ns ? other_until_ns : until_ns;
        int64_t length_ns = (until_ns > end_ns ? end_ns + 1 : until_ns) - at_ns;
        if (a_khz && a_khz == b_khz)
            together_ns += length_ns;
        else if (differ(a_khz, b_khz) && length_ns > MAX_LAG_NS)
            return false;
        else if (differ(a_khz, b_khz) && length_ns > USUAL_LAG_NS)
            apart_ns += length_ns;
    }
    return together_ns && apart_ns <= together_ns / APART_ONE_IN;
}

void share_limits(struct timeline_store *store)
{
    struct timeline_cpu *cpus = store->cpus.items;
    for (size_t cpu = 0; cpu < store->cpus.count; cpu++) {
        unsigned tried = 0;
        for (size_t first = cpu; first-- && !cpus[cpu].limit_count && tried < MAX_POLICIES_TRIED;) {
            if (!store->stored_cpus.items[first].limits.count)
                continue;
            tried++;
            if (share_clock(&cpus[first], &cpus[cpu], store->timeline.end_ns)) {
                cpus[cpu].limits = cpus[first].limits;
                cpus[cpu].limit_count = cpus[first].limit_count;
            }
        }
    }
}
