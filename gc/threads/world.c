#include "gc/threads/world.h"

#include "gc/fork.h"
#include "gc/heap.h"
#include "gc/threads/stack.h"
#include "sched/clock.h"
#include "sched/daemon.h"
#include "sched/span.h"

/* A thread on another core stops within microseconds; sleeping for that would cost more. */
#define SPIN_FOR_STOP_NS (30 * NS_PER_US)

void world_init(struct world *world)
{
    *world = (struct world){0};
    lock_init(&world->lock);
    pthread_cond_init(&world->emptied, NULL);
    pthread_cond_init(&world->changed, NULL);
}

/* The flag is only a hint to come and take the lock, so it needs no ordering. */
static void update_stop_requests(struct world *world)
{
    for (struct ramp_mutator *mutator = world->mutators; mutator; mutator = mutator->next)
        STORE(mutator->prefix.stop_requested, world->stopping || world->posted);
}

static void wait_out_pause(struct world *world)
{
    while (world->stopping)
        lock_wait(&world->lock, &world->changed);
}

static void enter(struct world *world, const struct ramp_mutator *mutator)
{
    wait_out_pause(world);
    STORE(world->inside, world->inside + 1);
    world->mutators_inside += mutator != NULL;
}

static void leave(struct world *world, const struct ramp_mutator *mutator)
{
    STORE(world->inside, world->inside - 1);
    world->mutators_inside -= mutator != NULL;
    if (world->stopping && !world->inside)
        pthread_cond_signal(&world->emptied);
    else if (world->posted && !world->stopping && !world->mutators_inside)
        pthread_cond_broadcast(&world->changed);
}

/* With the lock, from outside the world, when no pause is under way. */
static void stop(struct world *world, uint64_t start)
{
    STORE(world->stopping, 1);
    update_stop_requests(world);
    if (world->inside) {
        lock_release(&world->lock);
        while (LOAD(world->inside) && clock_now_ns() - start < SPIN_FOR_STOP_NS)
            spin_hint();
        lock_acquire(&world->lock);
        while (world->inside)
            lock_wait(&world->lock, &world->emptied);
    }
}

static void resume(struct world *world)
{
    STORE(world->stopping, 0);
    update_stop_requests(world);
    pthread_cond_broadcast(&world->changed);
}

static void lead(struct ramp_heap *heap, struct pause *pause)
{
    struct world *world = &heap->world;
    uint64_t start = clock_now_ns();
    STORE(world->cycle, pause->cycle);
    stop(world, start);
    lock_release(&world->lock);

    int state = cancellation_hold();
    space_update_map(&heap->space);
    bool ran = true;
    if (heap->host)
        ran = heap->host->run_pause(heap, pause);
    else
        pause->run(heap, pause->argument);
    cancellation_resume(state);

    lock_acquire(&world->lock);
    pause->ns = clock_now_ns() - start;
    pause->done = ran;
    resume(world);
}

static void post(struct ramp_heap *heap, struct pause *pause)
{
    struct world *world = &heap->world;
    STORE(world->posted, pause);
    STORE(world->cycle, pause->cycle);
    update_stop_requests(world);
    if (heap->host) {
        /* A mutator that waits for this cycle has to come and run the pause. */
        lock_acquire(&heap->lock);
        pthread_cond_broadcast(&heap->changed);
        lock_release(&heap->lock);
    }
}

static struct pause *claim_posted(struct world *world)
{
    struct pause *pause = world->stopping ? NULL : world->posted;
    if (pause)
        STORE(world->posted, NULL);
    return pause;
}

void world_add(struct ramp_heap *heap, struct ramp_mutator *mutator)
{
    struct world *world = &heap->world;
    lock_acquire(&world->lock);
    wait_out_pause(world);
    mutator->next = world->mutators;
    world->mutators = mutator;
    STORE(world->mutator_count, world->mutator_count + 1);
    STORE(mutator->prefix.stop_requested, world->posted != NULL);
    lock_release(&world->lock);
}

void world_remove(struct ramp_heap *heap, struct ramp_mutator *mutator)
{
    struct world *world = &heap->world;
    lock_acquire(&world->lock);
    wait_out_pause(world);
    struct ramp_mutator **link = &world->mutators;
    while (*link != mutator)
        link = &(*link)->next;
    *link = mutator->next;
    STORE(world->mutator_count, world->mutator_count - 1);
    lock_release(&world->lock);
}

void world_enter(struct ramp_heap *heap, struct ramp_mutator *mutator)
{
    lock_acquire(&heap->world.lock);
    enter(&heap->world, mutator);
    lock_release(&heap->world.lock);
}

void world_leave(struct ramp_heap *heap, struct ramp_mutator *mutator)
{
    lock_acquire(&heap->world.lock);
    leave(&heap->world, mutator);
    lock_release(&heap->world.lock);
}

void *world_step_out(struct ramp_heap *heap, struct ramp_mutator *mutator,
                     void *(*function)(void *), void *data)
{
    if (mutator) {
        int state = cancellation_hold();
        void *result = ramp_run_blocked(mutator, function, data);
        cancellation_resume(state);
        return result;
    }
    world_leave(heap, NULL);
    void *result = function(data);
    world_enter(heap, NULL);
    return result;
}

/* Runs the mutator's own pause, or else a posted one, or else waits out another thread's. */
static void *stop_here(struct ramp_mutator *mutator, void *own_pause)
{
    struct world *world = &mutator->heap->world;
    lock_acquire(&world->lock);
    struct pause *pause =
        own_pause || heap_is_held(mutator->heap) ? own_pause : claim_posted(world);
    leave(world, mutator);
    if (pause) {
        wait_out_pause(world);
        lead(mutator->heap, pause);
        if (!pause->done && !own_pause)
            post(mutator->heap, pause);
    }
    enter(world, mutator);
    lock_release(&world->lock);
    return NULL;
}

void ramp_safepoint_slow(struct ramp_mutator *mutator)
{
    fork_notice();
    struct ramp_heap *heap = mutator->heap;
    uint64_t cycle = LOAD(heap->world.cycle);
    span_begin("gc.pause", heap->id, cycle);
    stack_publish_and_call(mutator, stop_here, NULL);
    span_end("gc.pause", heap->id, cycle);
}

void world_pause(struct ramp_heap *heap, struct ramp_mutator *mutator, struct pause *pause)
{
    if (mutator) {
        stack_publish_and_call(mutator, stop_here, pause);
        return;
    }
    struct world *world = &heap->world;
    lock_acquire(&world->lock);
    leave(world, NULL);
    post(heap, pause);
    while (!pause->done) {
        if (!heap->host && !world->mutators_inside && claim_posted(world))
            lead(heap, pause);
        else if (heap->host && daemons_are_dismissed() && claim_posted(world))
            break;
        else
            lock_wait(&world->lock, &world->changed);
    }
    update_stop_requests(world);
    enter(world, NULL);
    lock_release(&world->lock);
}

void world_wake_poster(struct world *world)
{
    lock_acquire(&world->lock);
    pthread_cond_broadcast(&world->changed);
    lock_release(&world->lock);
}

static void *hold(struct ramp_mutator *mutator, void *argument)
{
    struct world *world = argument;
    lock_acquire(&world->lock);
    if (mutator)
        leave(world, mutator);
    wait_out_pause(world);
    stop(world, clock_now_ns());
    lock_release(&world->lock);
    return NULL;
}

void world_hold(struct ramp_heap *heap, struct ramp_mutator *mutator)
{
    if (mutator)
        stack_publish_and_call(mutator, hold, &heap->world);
    else
        hold(NULL, &heap->world);
}

void world_let_go(struct ramp_heap *heap, struct ramp_mutator *mutator)
{
    struct world *world = &heap->world;
    lock_acquire(&world->lock);
    resume(world);
    if (mutator)
        enter(world, mutator);
    lock_release(&world->lock);
}

void world_forked(struct world *world)
{
    lock_init(&world->lock);
    pthread_cond_init(&world->emptied, NULL);
    pthread_cond_init(&world->changed, NULL);
    world->posted = NULL;
}
