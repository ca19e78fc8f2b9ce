/* The results are worked out here by arithmetic, apart from the programs that are checked. */
#include "tools/bench/cases.h"

enum {
    NODE_BYTES = 24,
    SLOT_BYTES = 8,
    NODES_A_UNIT = 32768,
    MEMBER_BYTES = SLOT_BYTES + NODE_BYTES,
};

static int64_t nodes(int64_t depth)
{
    return ((int64_t)2 << depth) - 1;
}

static int64_t sum_below(int64_t count)
{
    return count * (count - 1) / 2;
}

static int64_t trees_result(int64_t kept_depth)
{
    int64_t counted = nodes(kept_depth + 1) + nodes(kept_depth);
    for (int64_t depth = 4; depth <= kept_depth; depth += 4)
        counted += nodes(depth) << (kept_depth - depth + 4);
    return counted;
}

static int64_t trees_live(int64_t kept_depth)
{
    return (nodes(kept_depth + 1) + 1) * NODE_BYTES;
}

/* For each unit: four trees in each of 512 steps, and 256 slots. */
static int64_t churn_result(int64_t units)
{
    return units * (512 * 4 + 256) * nodes(6);
}

static int64_t gcbench_result(int64_t threads)
{
    return threads * nodes(16);
}

static int64_t digits(int64_t number)
{
    return number < 10 ? 1 : 1 + digits(number / 10);
}

static int64_t pump_result(int64_t requests)
{
    const int64_t json_of_a_row =
        sizeof "{'id':,'name':'','tags':['','b0','c0'],'score':}," - sizeof "";
    uint32_t sum = 0;
    for (int64_t request = 0; request < requests; request++) {
        sum++; /* two brackets, less the last comma */
        for (int64_t row = 0; row < 1500; row++) {
            int64_t id = 1500 * request + row;
            int64_t score = (7919 * row + 104729 * request) % 1000;
            int64_t name_and_tag = 5 + digits(row) + digits(request) + 1 + digits(row % 16);
            sum += (uint32_t)(id + score + name_and_tag);
            if (row < 24)
                sum += (uint32_t)(json_of_a_row + digits(id) + name_and_tag + digits(score));
        }
    }
    return (int32_t)sum;
}

/* The array doubles. */
static int64_t retain_live(int64_t records)
{
    int64_t slots = 1;
    while (slots < records)
        slots *= 2;
    return records * 16 + slots * SLOT_BYTES;
}

static int64_t queue_result(int64_t units)
{
    return sum_below(30 * units * NODES_A_UNIT);
}

/* Each of 10,000 hubs a unit has two leaves, and eight rounds add one each. */
static int64_t rewire_result(int64_t units)
{
    return sum_below(2 * 10000 * units) + 8 * 10000 * units;
}

/* In each of eight cycles, one member in 50 gets a successor that holds one more. */
static int64_t population_result(int64_t members)
{
    return sum_below(members) + 8 * ((members + 49) / 50);
}

const struct bench_workload bench_workloads[] = {
    {"trees", 18, 26, trees_result, .live_bytes = trees_live},
    {"churn", 256, 16384, churn_result, .live_each = 256 * (SLOT_BYTES + 127 * NODE_BYTES)},
    /* The first tree, of depth 18, is larger than all that is kept later. */
    {"gcbench", 1, 256, gcbench_result, .live_each = (2 << 18) * NODE_BYTES},
    {"pump", 600, 100000, pump_result, .live_fixed = 1500 * 192},
    {"retain", 3000000, 500000000, sum_below, .live_bytes = retain_live},
    {"queue", 64, 2048, queue_result, .live_each = NODES_A_UNIT * NODE_BYTES},
    {"rewire", 64, 16384, rewire_result, .live_each = 10000 * (SLOT_BYTES + 3 * NODE_BYTES)},
    {"tiny", 100, 1 << 20, .live_each = 1024},
    {"ordered", 10000, 100000000, .live_each = 200}, /* with its key and value, on average */
    {"store", 16, 4096, .live_each = MIB},
    {"script", 4, 16384, .live_each = MIB},
    /* The trees in the shared table and in flight, at their average size. */
    {"serve", 1, 1024, .live_fixed = 512 * 3300, .live_each = 16 * 3300},
    {"pipeline", 2, 512, .live_each = MIB},
    {"handles", 1000000, 100000000, population_result, MEMBER_BYTES, .needs_rampgc = true},
    {"finalizers", 1000000, 100000000, population_result, MEMBER_BYTES, .needs_rampgc = true},
    {"weak", 1000000, 100000000, population_result, MEMBER_BYTES, .needs_rampgc = true},
    {"fibers", 10000, 1 << 20, population_result, 4 * NODE_BYTES, .needs_rampgc = true},
    {0},
};
