#include "tools/rampgc/report/stretches.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/order.h"

struct edge {
    int64_t time_ns;
    int32_t depth;     /* its own step until sealed; then how many lie over the time that follows */
    uint32_t begun;    /* these three are sums up to here */
    uint64_t total_ns; /* may wrap around, which differences survive */
    uint64_t covered_ns;
};

void stretches_add(struct stretches *set, int64_t start_ns, int64_t end_ns, int weight)
{
    if (start_ns >= end_ns)
        return;
    APPEND(set->edges, set->count) = (struct edge){.time_ns = start_ns, .depth = weight};
    APPEND(set->edges, set->count) = (struct edge){.time_ns = end_ns, .depth = -weight};
}

static int by_time(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;
    return COMPARE(a->time_ns, b->time_ns);
}

static struct edge moved_to(struct edge edge, int64_t time_ns)
{
    uint64_t ns = (uint64_t)time_ns - (uint64_t)edge.time_ns;
    edge.total_ns += (uint64_t)edge.depth * ns;
    edge.covered_ns += edge.depth > 0 ? ns : 0;
    edge.time_ns = time_ns;
    return edge;
}

void stretches_seal(struct stretches *set)
{
    SORT(set->edges, set->count, by_time);
    struct edge sum = {0};
    for (size_t i = 0; i < set->count; i++) {
        sum = moved_to(sum, set->edges[i].time_ns);
        sum.depth += set->edges[i].depth;
        sum.begun += set->edges[i].depth > 0;
        set->edges[i] = sum;
    }
}

void stretches_free(struct stretches *set)
{
    free(set->edges);
    *set = (struct stretches){0};
}

/* The sums at a moment, without the edges at that very moment. */
static struct edge just_before(const struct stretches *set, int64_t time_ns)
{
    size_t passed = COUNT_BEFORE(set->edges, set->count, time_ns, time_ns);
    return passed ? moved_to(set->edges[passed - 1], time_ns) : (struct edge){0};
}

int64_t stretches_total_ns(const struct stretches *set, int64_t from_ns, int64_t to_ns)
{
    return (int64_t)(just_before(set, to_ns).total_ns - just_before(set, from_ns).total_ns);
}

int64_t stretches_covered_ns(const struct stretches *set, int64_t from_ns, int64_t to_ns)
{
    return (int64_t)(just_before(set, to_ns).covered_ns - just_before(set, from_ns).covered_ns);
}

size_t stretches_overlapping(const struct stretches *set, int64_t from_ns, int64_t to_ns)
{
    struct edge first = just_before(set, from_ns + 1);
    return just_before(set, to_ns).begun - (first.begun - (uint32_t)first.depth);
}
