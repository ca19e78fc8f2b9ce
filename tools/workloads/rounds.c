/* Explicit major cycles, and how long the thread that asks for each one waits. It sleeps between
 * them, so the bridge thread looks idle to a governor; with carrier=caller it stays busy instead.
 * three-arms.sh compares the two. */
#include "tools/workloads/forest.h"
#include "tools/workloads/peers.h"
#include "tools/workloads/wait.h"

#include <err.h>
#include <jansson.h>
#include <rampgc/sched.h>
#include <string.h>
#include <sys/param.h>

enum {
    MS = 1000000,
    BUSY_GAP_NS = 10 * MS,
    TREES_REPLACED = 4,
    /* Enough for a busy thread to reach the top clock. */
    FIT_ROUNDS = 15,
    FIT_ATTEMPTS = 5,
};

static struct ramp_boost_report read_boost(struct ramp_heap *heap)
{
    struct ramp_boost_report report = {.struct_size = sizeof report};
    int result = ramp_heap_boost_status(heap, &report);
    if (result < 0)
        errx(WORKLOAD_REFUSED, "cannot read the boost's status: %s", strerror(-result));
    return report;
}

/* Returns the time in the collector, without the gaps between slices. */
static int64_t collect(struct run *run, bool busy)
{
    int64_t slice_ns = run->settings[SETTING_SLICE] * 1000;
    int64_t spent_ns = 0;
    if (slice_ns)
        ramp_collect_request(run->heap);
    for (bool work_remains = false;; wait_until(run, now_ns() + slice_ns, busy)) {
        int64_t start_ns = now_ns();
        if (slice_ns)
            work_remains = ramp_collect_slice(run->mutator, (uint64_t)slice_ns, RAMP_UNLIMITED);
        else
            ramp_collect(run->mutator, RAMP_MAJOR);
        spent_ns += now_ns() - start_ns;
        meter_step(&run->meter);
        if (!work_remains)
            return spent_ns;
    }
}

static int64_t run_round(struct run *run, struct forest *forest, bool busy)
{
    forest_replace(forest, TREES_REPLACED);
    peers_drop(run);
    wait_until(run, now_ns() + (busy ? BUSY_GAP_NS : run->settings[SETTING_SLEEP] * MS), busy);
    return collect(run, busy);
}

/* A message may name a cgroup, in bytes that JSON has no place for. */
static json_t *sentence(char *text)
{
    json_t *string = json_string(text);
    for (char *at = text; !string && *at; at++)
        if (*at & 0x80)
            *at = '?';
    return string ? string : json_string(text);
}

static json_t *describe_boost(struct ramp_boost_report report)
{
    return json_pack("{ss si si sb sb so so}", "status", ramp_boost_status_name(report.status),
                     "requested", report.requested, "granted", report.granted, "by_affinity",
                     report.in_force & RAMP_BY_AFFINITY, "by_caller",
                     report.in_force & RAMP_BY_CALLER, "message", sentence(report.message),
                     "remedy", sentence(report.remedy));
}

static int64_t run_rounds(struct run *run)
{
    const int64_t *settings = run->settings;
    bool busy = read_boost(run->heap).in_force & RAMP_BY_CALLER;
    struct forest forest;
    nodes_register(run->heap);
    forest_plant(&forest, run, settings[SETTING_LIVE]);
    for (int64_t i = 0; i < settings[SETTING_WARMUP]; i++)
        run_round(run, &forest, busy);

    json_t *rounds_ms = allocated(json_array());
    meter_start(&run->meter);
    for (int64_t i = 0; i < run->n; i++)
        json_array_append_new(rounds_ms, json_real((double)run_round(run, &forest, busy) / MS));
    meter_stop(&run->meter);

    run->fields = allocated(
        json_pack("{sI sI sI sI so so}", "live_kib", (json_int_t)settings[SETTING_LIVE], "warmups",
                  (json_int_t)settings[SETTING_WARMUP], "peers",
                  (json_int_t)settings[SETTING_PEERS], "peers_freed", (json_int_t)peers_check(),
                  "boost", describe_boost(read_boost(run->heap)), "rounds_ms", rounds_ms));
    return forest_drop(&forest);
}

static int64_t shortest_busy_round_ns(struct run *run, int64_t live_kib)
{
    struct forest forest;
    forest_plant(&forest, run, live_kib);
    int64_t shortest_ns = INT64_MAX;
    for (int i = 0; i < FIT_ROUNDS; i++) {
        int64_t round_ns = run_round(run, &forest, true);
        shortest_ns = MIN(shortest_ns, round_ns);
    }
    forest_drop(&forest);
    return shortest_ns;
}

static int64_t run_fit(struct run *run)
{
    nodes_register(run->heap);
    int64_t live_kib = 4096;
    double scale = 0;
    for (int i = 0; i < FIT_ATTEMPTS && (scale < 0.8 || scale > 1.2); i++) {
        scale = (double)(run->n * MS) / (double)shortest_busy_round_ns(run, live_kib);
        live_kib = (int64_t)MIN(MAX((double)live_kib * scale, 64), 256 * 1024);
    }
    return live_kib;
}

/* Without the allowance, cycles that the pacer starts as the trees grow would pass for rounds. */
WORKLOAD(rounds, .name = "rounds", .summary = "major cycles, each asked for after a sleep",
         .n_is = "rounds", .default_n = 20, .largest_n = 1000000,
         .settings = 1 << SETTING_LIVE | 1 << SETTING_WARMUP | 1 << SETTING_SLICE |
                     1 << SETTING_SLEEP | 1 << SETTING_PEERS,
         .heap_options = "allowance=8g", .run = run_rounds)
WORKLOAD(rounds_fit, .name = "rounds-fit",
         .summary = "finds the --live at which a busy round takes N ms", .n_is = "milliseconds",
         .default_n = 10, .largest_n = 1000, .settings = 1 << SETTING_PEERS,
         .heap_options = "boost=off,carrier=caller", .run = run_fit)
