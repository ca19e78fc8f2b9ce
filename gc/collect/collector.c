/* The collector's thread, and waiting for it. */
#include "gc/collect/collector.h"

#include "gc/collect/residency.h"
#include "gc/collect/runtime.h"
#include "gc/space/placement.h"
#include "sched/sandbox.h"
#include "sched/span.h"

struct wait {
    struct collector *collector;
    bool (*holds)(struct collector *collector, uint64_t value);
    uint64_t value;
};

static void *sleep_until(void *argument)
{
    const struct wait *wait = argument;
    lock_acquire(&wait->collector->lock);
    while (!wait->holds(wait->collector, wait->value))
        lock_wait(&wait->collector->lock, &wait->collector->changed);
    lock_release(&wait->collector->lock);
    return NULL;
}

void collector_wait(struct ramp_mutator *mutator,
                    bool (*holds)(struct collector *collector, uint64_t value), uint64_t value)
{
    struct collector *collector = mutator->collector;
    /* The cycle that it waits for may have no number yet. */
    span_begin("gc.wait", collector->id, 0);
    ramp_run_blocked(mutator, sleep_until, &(struct wait){collector, holds, value});
    span_end("gc.wait", collector->id, 0);
}

static uint64_t do_chores(void *context)
{
    mark_threads_answer_call(context);
    uint64_t wait_ns = shrink_chore(context);
    return residency_prefault_step(context) ? 0 : wait_ns;
}

static void serve(void *context)
{
    struct collector *collector = context;
    if (collector->space->placement)
        placement_move_bridge(collector->space, collector->bridge);
    if (collector->runtime)
        runtime_serve(collector->runtime);
    else
        major_serve(collector);
}

/* No user is left to give the heap work, or to take up a host's posted pause. */
static void on_dismissal(void *context)
{
    struct collector *collector = context;
    shrink_tell(collector, RAMP_NOTICE_IDLE);
    world_wake_poster(collector->world);
}

void collector_configure_bridge(struct collector *collector, struct bridge_config *config)
{
    const struct options *options = collector->options;
    config->serve = serve;
    config->chore = do_chores;
    config->on_dismissal = on_dismissal;
    config->on_leaving = shrink_stop;
    config->context = collector;
    config->boost = options->boost;
    config->cores = options->cores;
    config->caller_carries = options->caller_carries;
    config->hints = options->hints;
    config->markers = options->markers;
}

/* A host's program may have a filter that never saw it make a thread. */
static bool may_start_thread(const struct collector *collector)
{
    if (!collector->world->host || bridge_is_running(collector->bridge))
        return true;
    if (!sandbox_is_unknown())
        sandbox_survey();
    return !sandbox_is_unknown();
}

bool collector_need_bridge(struct collector *collector)
{
    bool missing = !may_start_thread(collector) || bridge_start(collector->bridge) != 0;
    if (missing != LOAD(collector->bridge_is_missing)) {
        lock_acquire(&collector->lock);
        STORE(collector->bridge_is_missing, missing);
        pthread_cond_broadcast(&collector->changed);
        lock_release(&collector->lock);
    }
    return !missing;
}
