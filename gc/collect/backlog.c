#include "gc/collect/backlog.h"

#include "gc/refs/roots.h"
#include "sched/clock.h"
#include "sched/futex.h"

#define BACKLOG_NS (300 * NS_PER_US)
#define BACKLOG_BYTES (256 * KIB)
#define CHAIN_STEP_BYTES (8 * KIB)
#define BYTES_FOR_A_FIBER (64 * KIB)

struct pause_budget pause_budget_new(const struct collector *collector, const struct tracer *tracer,
                                     uint64_t ns, size_t bytes)
{
    return (struct pause_budget){collector->options->caller_carries ? 0 : clock_now_ns() + ns,
                                 tracer->work + bytes};
}

bool pause_budget_is_spent(struct pause_budget budget, const struct tracer *tracer)
{
    if (budget.deadline_ns && tracer->work < GIVEN_UP)
        return clock_now_ns() >= budget.deadline_ns;
    return tracer->work >= budget.bytes;
}

bool backlog_exists(struct collector *collector)
{
    struct fibers *fibers = &collector->world->fibers;
    lock_acquire(&fibers->lock);
    bool any_fiber = list_first(&fibers->unscanned);
    lock_release(&fibers->lock);
    return any_fiber || !pool_is_empty(&collector->marker->deferred);
}

bool backlog_is_outrun(const struct collector *collector)
{
    size_t most = 4 * BLOCK_SIZE * LOAD(collector->space->held_blocks) +
                  BYTES_FOR_A_FIBER * LOAD(collector->world->fibers.count);
    return collector->major.backlog_work > most;
}

bool backlog_scan_some(struct collector *collector, struct tracer *tracer)
{
    size_t bytes =
        roots_visit_a_fiber(collector->refs, &tracer->visitor, collector->major.cycle.roots);
    tracer->work += bytes;
    return bytes || tracer_scan_deferred(tracer, &collector->marker->deferred);
}

/* What it leads to is left to the threads that run beside the mutators. But a chain of such objects
 * would then take a pause for each link, so one is followed for as long as they keep coming. */
bool backlog_work_off(struct collector *collector, struct tracer *tracer)
{
    static const uint32_t never;
    struct pause_budget budget = pause_budget_new(collector, tracer, BACKLOG_NS, BACKLOG_BYTES);
    size_t work = tracer->work;
    bool spent = false;
    while (!spent && backlog_scan_some(collector, tracer))
        spent = pause_budget_is_spent(budget, tracer);
    for (size_t met = SIZE_MAX; !spent && met != tracer->outside_scans;) {
        met = tracer->outside_scans;
        size_t step_end = tracer->work + CHAIN_STEP_BYTES;
        tracer_run(tracer, false, step_end, &never);
        spent = pause_budget_is_spent(budget, tracer) ||
                (tracer->work >= step_end && met == tracer->outside_scans);
    }
    collector->major.backlog_work += min_size(tracer->work - work, BACKLOG_BYTES);
    return !spent;
}

static void *sleep_for(void *ns)
{
    uint32_t never_woken = 0;
    futex_wait_for(&never_woken, 0, *(uint64_t *)ns);
    return NULL;
}

void backlog_rest(struct carrier *carrier, uint64_t ns)
{
    struct collector *collector = carrier->collector;
    if (!carrier->mutator && LOAD(collector->world->mutators_inside) &&
        !LOAD(collector->major.holding_back))
        world_step_out(collector->world, NULL, sleep_for, &ns);
}
