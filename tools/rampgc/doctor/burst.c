#include "tools/rampgc/doctor/burst.h"

#include "sched/clock.h"
#include "tools/rampgc/common/stats.h"

#include <rampgc/bridge.h>
#include <stdlib.h>

#define BURST_NS (4 * NS_PER_MS)
#define HEATING_NS (250 * NS_PER_MS)
#define SLEEP_NS (50 * NS_PER_MS)
/* A new thread looks busy to the governor, and cools over about this many bursts. */
#define WARMUPS 8

struct job {
    uint64_t steps;
    double last_ns;
    struct bursts *bursts;
};

/* A chain of multiplications that touches no memory, so its time follows the clock alone. */
static double time_work(uint64_t steps)
{
    uint64_t start_ns = clock_now_ns();
    for (uint64_t i = 0, value = start_ns; i < steps; i++) {
        value = value * value + 1;
        __asm__ volatile("" : "+r"(value) : : "memory");
    }
    return (double)(clock_now_ns() - start_ns);
}

static void busy_round(struct ramp_bridge *bridge, void *context)
{
    (void)bridge;
    struct job *job = context;
    const uint64_t trial_steps = 100000;
    double fastest_ns = time_work(trial_steps);
    for (uint64_t until = clock_now_ns() + HEATING_NS; clock_now_ns() < until;) {
        double ns = time_work(trial_steps);
        fastest_ns = ns < fastest_ns ? ns : fastest_ns;
    }
    job->steps = (uint64_t)((double)(trial_steps * BURST_NS) / (fastest_ns + 1));
    for (size_t i = 0; i < BURST_COUNT; i++)
        job->bursts->busy_ns[i] = time_work(job->steps);
}

static void one_burst(struct ramp_bridge *bridge, void *context)
{
    (void)bridge;
    struct job *job = context;
    job->last_ns = time_work(job->steps);
}

static double run_after_sleep(struct ramp_bridge *bridge, const struct job *job)
{
    struct timespec pause = clock_timespec(SLEEP_NS);
    nanosleep(&pause, NULL);
    ramp_bridge_wait(bridge, ramp_bridge_request(bridge, RAMP_EXPLICIT));
    return job->last_ns;
}

int bursts_measure(struct bursts *bursts, char *error, size_t error_size)
{
    unsetenv("RAMPGC_OPTIONS");
    struct job job = {.bursts = bursts};
    struct ramp_bridge_config config = {.struct_size = sizeof config,
                                        .round = busy_round,
                                        .context = &job,
                                        .boost = "off",
                                        .cores = "any"};
    struct ramp_bridge *busy = ramp_bridge_create(&config, error, error_size);
    config.round = one_burst;
    struct ramp_bridge *idle = busy ? ramp_bridge_create(&config, error, error_size) : NULL;
    config.boost = "1024";
    struct ramp_bridge *boosted = idle ? ramp_bridge_create(&config, error, error_size) : NULL;
    int result = boosted ? 0 : -1;
    if (boosted) {
        run_after_sleep(busy, &job);
        for (int i = -WARMUPS; i < BURST_COUNT; i++) {
            bursts->idle_ns[i < 0 ? 0 : i] = run_after_sleep(idle, &job);
            bursts->boosted_ns[i < 0 ? 0 : i] = run_after_sleep(boosted, &job);
        }
        stats_sort(bursts->idle_ns, BURST_COUNT);
        stats_sort(bursts->boosted_ns, BURST_COUNT);
        stats_sort(bursts->busy_ns, BURST_COUNT);
        ramp_bridge_destroy(boosted);
    }
    if (idle)
        ramp_bridge_destroy(idle);
    if (busy)
        ramp_bridge_destroy(busy);
    return result;
}
