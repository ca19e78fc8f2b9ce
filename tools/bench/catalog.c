/* The results are worked out here by arithmetic, apart from the programs that are checked. */
#include "tools/bench/cases.h"

enum {
    NODE_BYTES = 24,
    SLOT_BYTES = 8,
    NODES_A_UNIT = 32768,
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

static int64_t churn_live(int64_t units)
{
    return units * 256 * (SLOT_BYTES + nodes(6) * NODE_BYTES);
}

static int64_t gcbench_result(int64_t threads)
{
    return threads * nodes(16);
}

/* The first tree, of depth 18, is larger than all that is kept later. */
static int64_t gcbench_live(int64_t threads)
{
    return threads * (nodes(18) + 1) * NODE_BYTES;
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

static int64_t pump_live(int64_t requests)
{
    (void)requests;
    return 1500 * 192;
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

static int64_t queue_live(int64_t units)
{
    return units * NODES_A_UNIT * NODE_BYTES;
}

/* Each of 10,000 hubs a unit has two leaves, and eight rounds add one each. */
static int64_t rewire_result(int64_t units)
{
    return sum_below(2 * 10000 * units) + 8 * 10000 * units;
}

static int64_t rewire_live(int64_t units)
{
    return units * 10000 * (SLOT_BYTES + 3 * NODE_BYTES);
}

static int64_t kib_live(int64_t kib)
{
    return kib << 10;
}

static int64_t mib_live(int64_t mib)
{
    return mib << 20;
}

/* An entry with its key and value, on average. */
static int64_t ordered_live(int64_t entries)
{
    return entries * 200;
}

/* The trees in the shared table and in flight, at their average size. */
static int64_t serve_live(int64_t threads)
{
    return (512 + 16 * threads) * 3300;
}

/* In each of eight cycles, one member in 50 gets a successor that holds one more. */
static int64_t population_result(int64_t members)
{
    return sum_below(members) + 8 * ((members + 49) / 50);
}

static int64_t population_live(int64_t members)
{
    return members * (SLOT_BYTES + NODE_BYTES);
}

static int64_t fibers_live(int64_t fibers)
{
    return fibers * 4 * NODE_BYTES;
}

const struct bench_workload bench_workloads[] = {
    {"trees", 18, 26, trees_result, trees_live, false},
    {"churn", 256, 16384, churn_result, churn_live, false},
    {"gcbench", 1, 256, gcbench_result, gcbench_live, false},
    {"pump", 600, 100000, pump_result, pump_live, false},
    {"retain", 3000000, 500000000, sum_below, retain_live, false},
    {"queue", 64, 2048, queue_result, queue_live, false},
    {"rewire", 64, 16384, rewire_result, rewire_live, false},
    {"tiny", 100, 1 << 20, NULL, kib_live, false},
    {"ordered", 10000, 100000000, NULL, ordered_live, false},
    {"store", 16, 4096, NULL, mib_live, false},
    {"script", 4, 16384, NULL, mib_live, false},
    {"serve", 1, 1024, NULL, serve_live, false},
    {"pipeline", 2, 512, NULL, mib_live, false},
    {"handles", 1000000, 100000000, population_result, population_live, true},
    {"finalizers", 1000000, 100000000, population_result, population_live, true},
    {"weak", 1000000, 100000000, population_result, population_live, true},
    {"fibers", 10000, 1 << 20, population_result, fibers_live, true},
    {0},
};
