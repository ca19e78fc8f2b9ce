#include "tools/arms/arm.h"

#include "sched/clock.h"
#include "sched/cpus.h"
#include "tools/arms/forest.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/stats.h"
#include "tools/rampgc/common/text.h"

#include <errno.h>
#include <math.h>
#include <rampgc/sched.h>
#include <stdlib.h>
#include <string.h>

#define BUSY_GAP_NS (10 * NS_PER_MS)
#define SLICE_NS (2 * NS_PER_MS)
#define TARGET_ROUND_MS 10.0

static const struct arm arms[] = {
    {.name = "idle", .options = "boost=off"},
    {.name = "boosted", .options = "boost=1024"},
    {.name = "busy", .options = "boost=off,carrier=caller", .stays_busy = true},
    {.name = "sliced", .options = "carrier=caller", .stays_busy = true, .slices = true},
};

const struct arm *arm_named(const char *name)
{
    for (size_t i = 0; i < sizeof arms / sizeof *arms; i++)
        if (strcmp(arms[i].name, name) == 0)
            return &arms[i];
    return NULL;
}

/* Mostly nops, which an emulator counts as time but need not run. */
static void spin(uint64_t ns)
{
    for (uint64_t end = clock_now_ns() + ns; clock_now_ns() < end;)
        for (int i = 0; i < 64; i++)
            __asm__ volatile(".rept 500\n nop\n .endr");
}

static void *sleep_for(void *duration)
{
    while (nanosleep(duration, duration) != 0 && errno == EINTR)
        continue;
    return NULL;
}

static uint64_t collect_in_slices(struct forest *forest)
{
    uint64_t total = 0;
    ramp_collect_request(forest->heap);
    for (bool work_remains = true; work_remains; spin(SLICE_NS)) {
        uint64_t start = clock_now_ns();
        work_remains = ramp_collect_slice(forest->mutator, SLICE_NS, RAMP_UNLIMITED);
        total += clock_now_ns() - start;
    }
    return total;
}

static uint64_t run_round(const struct arm *arm, const struct series *series, struct forest *forest)
{
    struct timespec nap = clock_timespec(series->sleep_ms * NS_PER_MS);
    forest_litter(forest, series->peers);
    if (arm->stays_busy)
        spin(BUSY_GAP_NS);
    else
        ramp_run_blocked(forest->mutator, sleep_for, &nap);
    if (arm->slices)
        return collect_in_slices(forest);
    uint64_t start = clock_now_ns();
    ramp_collect(forest->mutator, RAMP_MAJOR);
    return clock_now_ns() - start;
}

static json_t *describe_boost(struct ramp_heap *heap)
{
    struct ramp_boost_report report = {.struct_size = sizeof report};
    ramp_heap_boost_status(heap, &report);
    return json_pack("{ss si si sb sb so so}", "status", ramp_boost_status_name(report.status),
                     "requested", report.requested, "granted", report.granted, "by_affinity",
                     report.in_force & RAMP_BY_AFFINITY, "by_caller",
                     report.in_force & RAMP_BY_CALLER, "message", text_to_json(report.message),
                     "remedy", text_to_json(report.remedy));
}

static bool runs_in_lab(void)
{
    struct cpu_info cpu;
    cpu_info_read("", 0, &cpu);
    return strcmp(cpu.driver, "labclock") == 0;
}

json_t *arm_run(const struct arm *arm, const struct series *series)
{
    size_t all_rounds = series->warmups + series->rounds;
    struct forest forest = forest_plant(arm->options, series->live_kib, all_rounds * series->peers);
    json_t *rounds_ms = json_array();
    for (size_t round = 0; round < all_rounds; round++) {
        uint64_t ns = run_round(arm, series, &forest);
        if (round >= series->warmups)
            json_array_append_new(rounds_ms, json_real((double)ns / NS_PER_MS));
    }
    size_t peers_freed = forest.foreign ? foreign_count(forest.foreign).released : 0;
    json_t *run = json_pack(
        "{si ss sb sI sI sI sI so so}", "schema", 1, "arm", arm->name, "emulated_clock",
        runs_in_lab(), "live_kib", (json_int_t)series->live_kib, "warmups",
        (json_int_t)series->warmups, "peers", (json_int_t)series->peers, "peers_freed",
        (json_int_t)peers_freed, "boost", describe_boost(forest.heap), "rounds_ms", rounds_ms);
    if (!forest_is_intact(&forest)) {
        json_decref(run);
        run = NULL;
    }
    forest_destroy(&forest);
    return run;
}

size_t arm_find_live_kib(size_t peers)
{
    /* The warm-ups keep the thread busy for long enough to reach the top clock. */
    struct series series = {.live_kib = 4096, .peers = peers, .warmups = 12, .rounds = 3};
    for (int attempt = 0; attempt < 5; attempt++) {
        json_t *run = arm_run(arm_named("busy"), &series);
        if (!run)
            return 0;
        double scale = TARGET_ROUND_MS / median_of(json_object_get(run, "rounds_ms"));
        json_decref(run);
        series.live_kib = (size_t)fmin(fmax((double)series.live_kib * scale, 64), 256 * 1024);
        if (fabs(scale - 1) < 0.2)
            break;
    }
    return series.live_kib;
}

double median_of(const json_t *numbers)
{
    size_t count = json_array_size(numbers);
    double *values = new_array(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = json_number_value(json_array_get(numbers, i));
    stats_sort(values, count);
    double median = stats_quantile(values, count, 0.5);
    free(values);
    return median;
}
