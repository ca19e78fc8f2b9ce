#include "tools/bench/cases.h"

#include "tools/bench/status.h"
#include "tools/rampgc/common/memory.h"
#include "tools/workloads/number.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MIB ((int64_t)1 << 20)

enum {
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
    "tiny:100",
    "tiny:1024",
    "ordered:10000",
    "ordered:500000",
    "store:16",
    "store:256",
    "script:4",
    "script:128",
    "serve:1",
    "serve:2",
    "serve:8",
    "serve:64",
    "pipeline:2",
    "pipeline:32",
    "churn:200:pauses",
    "churn:2048:pauses",
    "handles:pauses",
    "finalizers:pauses",
    "weak:pauses",
    "fibers:pauses",
    "trees:cold",
    "churn:256:cold",
    "trees:record",
    "churn:256:record",
    "pump:record",
    NULL,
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
    parsed.has_result = workload->result != NULL;
    if (parsed.has_result)
        parsed.result = workload->result(parsed.n);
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
    int64_t bytes = strcmp(bench_case->workload->name, "trees") == 0 ? 3 * live : live * 5 / 2;
    return bytes > SMALLEST_HEAP ? (bytes + MIB - 1) / MIB * MIB : SMALLEST_HEAP;
}
