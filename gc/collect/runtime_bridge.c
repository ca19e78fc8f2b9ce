/*
 * What the bridge thread does for a runtime: it helps in slices, marks while the program is
 * blocked, and sweeps. It works inside the world, which here only a fork stops.
 */
#include "gc/collect/runtime.h"

#include "bridge/scope.h"
#include "sched/futex.h"
#include "sched/span.h"
#include "sched/spawn.h"

#define BLOCKS_A_STEP 16
/* A program that blocks for less time than this work takes only pays for the wake-ups. */
#define WORK_WORTH_A_WAKE (64 * KIB)
#define BLOCKINGS_TO_SKIP 32
#define SPINS_FOR_THE_BRIDGE 1000

bool runtime_call_bridge(struct ramp_runtime *runtime)
{
    struct collector *collector = runtime->collector;
    if (collector->options->caller_carries || !collector_need_bridge(collector))
        return false;
    bridge_request(collector->bridge, RAMP_EXPLICIT);
    return true;
}

static void *help_in_slice(void *context)
{
    struct ramp_runtime *runtime = context;
    struct collector *collector = runtime->collector;
    uint64_t cycle = LOAD(runtime->bridge_cycle);
    boosted_span_begin(collector->bridge, "gc.mark_thread", collector->id, cycle);
    if (!bridge_is_current_thread(collector->bridge))
        boost_scope_boost_helper();
    world_enter(collector->world, NULL);
    runtime_helpers_join(&runtime->marker);
    world_leave(collector->world, NULL);
    boosted_span_end("gc.mark_thread", collector->id, cycle);
    return NULL;
}

static void bring_helpers(struct ramp_runtime *runtime, unsigned seats)
{
    pthread_t threads[MOST_MARK_THREADS];
    struct thread_spec spec = {"rampgc-mark", help_in_slice, runtime, false};
    unsigned started = 0;
    while (started + 1 < seats && spawn_thread(&threads[started], spec) == 0)
        started++;
    help_in_slice(runtime);
    while (started)
        spawn_join(threads[--started]);
}

/* Each change of `access` releases what its last holder did, and acquires it for the next. */
static bool change_access(struct ramp_runtime *runtime, uint32_t from, enum access to)
{
    return __atomic_compare_exchange_n(&runtime->access, &from, to, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE);
}

static void mark_while_blocked(struct ramp_runtime *runtime)
{
    struct world *world = runtime->collector->world;
    world_enter(world, NULL);
    if (change_access(runtime, ACCESS_NOBODY, ACCESS_BRIDGE)) {
        struct runtime_tracer tracer;
        runtime_tracer_begin(&tracer, &runtime->marker, false, false);
        while (LOAD(runtime->access) == ACCESS_BRIDGE && !LOAD(world->stopping) &&
               runtime_tracer_step(&tracer))
            continue;
        runtime_tracer_end(&tracer);
        runtime->pace.work += tracer.tracer.work;
        runtime->status.objects_marked_while_blocked += tracer.objects;
        if (tracer.tracer.work >= WORK_WORTH_A_WAKE)
            STORE(runtime->blockings_to_skip, 0);
        if (!change_access(runtime, ACCESS_BRIDGE, ACCESS_NOBODY)) {
            STORE_RELEASE(runtime->access, ACCESS_PROGRAM);
            futex_wake_all(&runtime->access);
        }
    }
    world_leave(world, NULL);
}

void ramp_runtime_all_blocked(struct ramp_runtime *runtime)
{
    if (LOAD_ACQUIRE(runtime->access) != ACCESS_PROGRAM ||
        runtime->status.state != RAMP_STATE_MARKING || !runtime->config.trace_anywhere ||
        !runtime_allows(runtime, RAMP_ALLOW_CYCLES) || pool_is_empty(&runtime->marker.pools->grey))
        return;
    /* The bridge thread takes this back if the wake-up was worth it. */
    unsigned skips = LOAD(runtime->blockings_to_skip);
    STORE(runtime->blockings_to_skip, skips ? skips - 1 : BLOCKINGS_TO_SKIP);
    if (!skips && change_access(runtime, ACCESS_PROGRAM, ACCESS_NOBODY))
        runtime_call_bridge(runtime);
}

void ramp_runtime_unblock(struct ramp_runtime *runtime)
{
    unsigned spins = 0;
    for (uint32_t access; (access = LOAD_ACQUIRE(runtime->access)) != ACCESS_PROGRAM;) {
        if (access != ACCESS_WANTED_BACK)
            change_access(runtime, access,
                          access == ACCESS_NOBODY ? ACCESS_PROGRAM : ACCESS_WANTED_BACK);
        else if (++spins < SPINS_FOR_THE_BRIDGE)
            spin_hint();
        else
            futex_wait(&runtime->access, ACCESS_WANTED_BACK);
    }
}

/* One pass, from the top. Allocation works up from the bottom. */
static void sweep(struct ramp_runtime *runtime)
{
    struct collector *collector = runtime->collector;
    for (block_index block = UINT32_MAX; block && LOAD(runtime->bridge_sweeps);) {
        world_enter(collector->world, NULL);
        for (size_t count = 0; block && count < BLOCKS_A_STEP; count++)
            block = runtime_sweep_anywhere(runtime, block);
        world_leave(collector->world, NULL);
        bridge_checkpoint(collector->bridge);
    }
}

void runtime_serve(struct ramp_runtime *runtime)
{
    struct collector *collector = runtime->collector;
    uint64_t cycle = LOAD(runtime->bridge_cycle);
    unsigned seats = LOAD(runtime->marker.seats);
    bool has_own_work =
        LOAD(runtime->access) == ACCESS_NOBODY || (!seats && LOAD(runtime->bridge_sweeps));
    const char *span = runtime_span(LOAD(runtime->bridge_cycle_is_major));
    if (has_own_work)
        span_begin(span, collector->id, cycle);
    bridge_round_begin(collector->bridge);
    STORE(runtime->bridge_has_served, true);
    if (seats)
        bring_helpers(runtime, seats);
    if (has_own_work) {
        mark_while_blocked(runtime);
        sweep(runtime);
        span_end(span, collector->id, cycle);
    }
    bridge_round_end(collector->bridge);
}
