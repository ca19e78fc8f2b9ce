#include "gc/collect/step.h"

#include "bridge/scope.h"
#include "sched/clock.h"

/* Looking at a block's bits costs about as much as marking this many bytes. */
#define WORK_PER_BLOCK 512

bool carrier_visit_blocks(struct carrier *carrier,
                          size_t (*visit)(struct collector *collector, block_index block),
                          size_t *sum)
{
    struct collector *collector = carrier->collector;
    struct major *major = &collector->major;
    while (major->cursor > 1 && carrier->work < carrier->budget &&
           !LOAD(collector->world->stopping)) {
        *sum += visit(collector, --major->cursor);
        carrier->work += WORK_PER_BLOCK;
    }
    if (major->cursor > 1)
        return true;
    major->cursor = major->blocks_at_remark;
    return false;
}

/* A host's mutator that waits for this cycle has to come and run the pause. */
static void wake_waiters(struct collector *collector)
{
    lock_acquire(&collector->lock);
    pthread_cond_broadcast(&collector->changed);
    lock_release(&collector->lock);
}

/* A program that went to sleep in the middle of a cycle would keep its garbage. */
static uint64_t patience_for(const struct carrier *carrier)
{
    uint64_t idle_ns = carrier->collector->options->idle_ms * NS_PER_MS;
    return carrier->cycle->identity.trigger == RAMP_TRIGGER_IDLE ? NS_PER_MS : idle_ns;
}

void carrier_pause(struct carrier *carrier, void (*run)(struct collector *collector, void *cycle))
{
    struct world *world = carrier->collector->world;
    struct pause pause = {.run = run,
                          .collector = carrier->collector,
                          .argument = carrier->cycle,
                          .cycle = carrier->cycle->number,
                          .was_announced = carrier->announced,
                          .when_posted = world->host ? wake_waiters : NULL,
                          .patience_ns = world->host ? patience_for(carrier) : 0};
    carrier->announced = false;
    boost_scope_enter(world->bridge);
    world_pause(world, carrier->mutator, &pause);
    boost_scope_leave();
    carrier->put_off = !pause.done;
    if (pause.done)
        cycle_add_pause(carrier->collector, carrier->cycle, &pause);
}

void carrier_call_embedder(struct carrier *carrier, void *(*call)(void *data), void *data)
{
    STORE(carrier->collector->major.in_foreign_side, true);
    world_step_out(carrier->collector->world, carrier->mutator, call, data);
    STORE(carrier->collector->major.in_foreign_side, false);
}

bool carrier_is_outrun(struct carrier *carrier)
{
    struct collector *collector = carrier->collector;
    collector->major.precleaned += carrier->work;
    return collector->major.precleaned > 2 * BLOCK_SIZE * LOAD(collector->space->held_blocks);
}
