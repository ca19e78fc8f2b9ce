#include "tools/bench/cases.h"

#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/memory.h"
#include "tools/workloads/number.h"

#include <err.h>
#include <string.h>

/* A JVM needs some room for itself, however small the workload. */
#define SMALLEST_HEAP ((int64_t)16 * MIB)

static const char *const mode_names[] = {"warm", "limited", "cold", "pauses", "record"};

const char default_cases[] =
    "trees churn:256 churn:1024 gcbench:1:limited gcbench:1 gcbench:2 pump retain queue rewire "
    "tiny:100 tiny:1024 ordered:10000 ordered:500000 store:16 store:256 script:4 script:128 "
    "serve:1 serve:2 serve:8 serve:64 pipeline:2 pipeline:32 "
    "churn:200:pauses churn:2048:pauses handles:pauses finalizers:pauses weak:pauses fibers:pauses "
    "trees:cold churn:256:cold trees:record churn:256:record pump:record";

struct bench_case case_parse(const char *text)
{
    char *rest = strdupa(text);
    const char *name = strsep(&rest, ":");
    const struct bench_workload *workload = bench_workloads;
    while (workload->name && strcmp(workload->name, name) != 0)
        workload++;
    if (!workload->name)
        errx(CLI_BAD_INPUT, "unknown workload '%s'; see rampgc-bench --help", name);

    struct bench_case parsed = {.workload = workload, .n = workload->default_n};
    if (rest && (*rest < 'a' || *rest > 'z'))
        parsed.n = parse_number("N", strsep(&rest, ":"), 1, workload->largest_n);
    while (rest && strcmp(rest, mode_names[parsed.mode]) != 0)
        if (++parsed.mode == MODE_COUNT)
            errx(CLI_BAD_INPUT, "unknown mode '%s'; see rampgc-bench --help", rest);
    return parsed;
}

static int64_t peak_live_bytes(const struct bench_workload *workload, int64_t n)
{
    return workload->live_bytes ? workload->live_bytes(n)
                                : workload->live_fixed + n * workload->live_each;
}

int64_t case_heap_bytes(const struct bench_case *bench_case)
{
    int64_t live = peak_live_bytes(bench_case->workload, bench_case->n);
    int64_t bytes = strcmp(bench_case->workload->name, "trees") == 0 ? 3 * live : live * 5 / 2;
    return bytes > SMALLEST_HEAP ? (bytes + MIB - 1) / MIB * MIB : SMALLEST_HEAP;
}

bool outcome_set_label(json_t *outcome, json_error_t *error)
{
    const char *name, *mode;
    json_int_t n;
    if (json_unpack_ex(outcome, error, 0, "{ss sI ss}", "workload", &name, "n", &n, "mode", &mode))
        return false;
    json_t *label = json_sprintf(strcmp(mode, "warm") ? "%s %lld %s" : "%s %lld", name, n, mode);
    return json_object_set_new(outcome, "label", label) == 0;
}

json_t *case_outcome(const struct bench_case *bench_case)
{
    const struct bench_workload *workload = bench_case->workload;
    int64_t n = bench_case->n;
    json_t *outcome =
        must(json_pack("{sn ss sI ss so? sI sn s[]}", "label", "workload", workload->name, "n",
                       (json_int_t)n, "mode", mode_names[bench_case->mode], "result",
                       workload->result ? json_integer(workload->result(n)) : NULL, "live_bytes",
                       (json_int_t)peak_live_bytes(workload, n), "noise_floor_ms", "peers"));
    outcome_set_label(outcome, NULL);
    return outcome;
}
