/* The results are worked out here by arithmetic, apart from the programs that are checked. */
#include "tools/bench/cases.h"

#include "tools/bench/status.h"
#include "tools/report/memory.h"
#include "tools/workloads/number.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MIB ((int64_t)1 << 20)

enum {
    NODE_BYTES = 24,
    SLOT_BYTES = 8,
    NODES_A_UNIT = 32768,
    /* A JVM needs some room for itself, however small the workload. */
    SMALLEST_HEAP = 16 * MIB,
};

const char *const mode_names[] = {"warm", "limited", "cold", "pauses", "record"};

const char *const default_cases[] = {
    "trees",
    "churn:256",
    "churn:1024",
    "gcbench:1:limited",
    "gcbench:1",
    "gcbench:2",
    "pump",
    "retain",
    "queue",
    "rewire",
    "churn:200:pauses",
    "churn:2048:pauses",
    "trees:cold",
    "churn:256:cold",
    "trees:record",
    "churn:256:record",
    "pump:record",
    NULL,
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

const struct bench_workload bench_workloads[] = {
    {"trees", 18, 26, trees_result, trees_live},
    {"churn", 256, 16384, churn_result, churn_live},
    {"gcbench", 1, 256, gcbench_result, gcbench_live},
    {"pump", 600, 100000, pump_result, pump_live},
    {"retain", 3000000, 500000000, sum_below, retain_live},
    {"queue", 64, 2048, queue_result, queue_live},
    {"rewire", 64, 16384, rewire_result, rewire_live},
    {0},
};

static enum mode parse_mode(const char *text)
{
    for (enum mode mode = 0; mode < MODE_COUNT; mode++)
        if (strcmp(text, mode_names[mode]) == 0)
            return mode;
    errx(BENCH_BAD_INPUT, "unknown mode '%s'; see rampgc-bench --help", text);
}

struct bench_case case_parse(const char *text)
{
    char *copy = must(strdup(text));
    char *rest = copy;
    const char *name = strsep(&rest, ":");
    const struct bench_workload *workload = bench_workloads;
    while (workload->name && strcmp(workload->name, name) != 0)
        workload++;
    if (!workload->name)
        errx(BENCH_BAD_INPUT, "unknown workload '%s'; see rampgc-bench --help", name);

    struct bench_case parsed = {.workload = workload, .n = workload->default_n};
    if (rest && (*rest < 'a' || *rest > 'z'))
        parsed.n = parse_number("N", strsep(&rest, ":"), 1, workload->largest_n);
    if (rest)
        parsed.mode = parse_mode(rest);
    snprintf(parsed.label, sizeof parsed.label, "%s %" PRId64 "%s%s", name, parsed.n,
             parsed.mode ? " " : "", parsed.mode ? mode_names[parsed.mode] : "");
    free(copy);
    return parsed;
}

double case_live_mib(const struct bench_case *bench_case)
{
    return (double)bench_case->workload->peak_live_bytes(bench_case->n) / (double)MIB;
}

int64_t case_heap_bytes(const struct bench_case *bench_case)
{
    int64_t live = bench_case->workload->peak_live_bytes(bench_case->n);
    int64_t bytes = bench_case->workload->result == trees_result ? 3 * live : live * 5 / 2;
    return bytes > SMALLEST_HEAP ? (bytes + MIB - 1) / MIB * MIB : SMALLEST_HEAP;
}
