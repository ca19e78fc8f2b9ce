#include "gc/mutator/world.h"

#include "bridge/scope.h"
#include "gc/mutator/mutator.h"
#include "gc/mutator/waiting.h"
#include "gc/os/check.h"
#include "gc/os/forks.h"
#include "gc/space/space.h"
#include "sched/clock.h"
#include "sched/daemon.h"
#include "sched/span.h"

/* A thread on another core stops within microseconds; sleeping for that would cost more. */
#define SPIN_FOR_STOP_NS (30 * NS_PER_US)
#define LONGEST_PATIENCE_NS (600 * NS_PER_SECOND)

void world_init(struct world *world)
{
    *world = (struct world){.id_capacity = 2 * FIRST_EMBEDDER_ID - 2, .cores = 1};
    lock_init(&world->lock);
    pthread_cond_init(&world->emptied, NULL);
    pthread_cond_init(&world->changed, NULL);
    fibers_init(&world->fibers);
}

/* The flag is only a hint to come and take the lock, so it needs no ordering. */
static void update_stop_requests(struct world *world)
{
    for (struct ramp_mutator *mutator = world->mutators; mutator; mutator = mutator->next)
        STORE(mutator->prefix.stop_requested, world->stopping || world->posted);
}

static void wait_out_pause(struct world *world, const struct ramp_mutator *mutator)
{
    while (world->stopping)
        waiting_wait(world, mutator);
}

static void enter(struct world *world, const struct ramp_mutator *mutator)
{
    wait_out_pause(world, mutator);
    STORE(world->inside, world->inside + 1);
    STORE(world->mutators_inside, world->mutators_inside + (mutator != NULL));
}

static void leave(struct world *world, const struct ramp_mutator *mutator)
{
    STORE(world->inside, world->inside - 1);
    STORE(world->mutators_inside, world->mutators_inside - (mutator != NULL));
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
    waiting_wake(world);
    pthread_cond_broadcast(&world->changed);
}

static void lead(struct world *world, struct pause *pause)
{
    span_begin(PAUSE_SPAN, world->heap_id, pause->cycle);
    uint64_t cpu_start = world->reads_cpu_clock ? clock_thread_cpu_ns() : 0;
    uint64_t start = clock_now_ns();
    STORE(world->cycle, pause->cycle);
    stop(world, start);
    lock_release(&world->lock);

    int state = cancellation_hold();
    space_update_map(world->space);
    bool ran = true;
    if (world->host)
        ran = world->host->run_pause(pause);
    else
        pause->run(pause->collector, pause->argument);
    cancellation_resume(state);

    pause->cpu_ns = world->reads_cpu_clock ? clock_thread_cpu_ns() - cpu_start : 0;
    lock_acquire(&world->lock);
    ASSERT(PAUSES, !world->inside && !world->job);
    pause->ns = clock_now_ns() - start;
    /* Before the threads go on, since one of them may take this one's CPU. */
    span_end(PAUSE_SPAN, world->heap_id, pause->cycle);
    pause->done = ran;
    if (pause->was_announced)
        __atomic_fetch_add(&world->announcements, 1, __ATOMIC_RELAXED);
    resume(world);
}

static void post(struct world *world, struct pause *pause)
{
    STORE(world->posted, pause);
    STORE(world->cycle, pause->cycle);
    update_stop_requests(world);
    if (pause->when_posted)
        pause->when_posted(pause->collector);
}

static struct pause *claim_posted(struct world *world)
{
    struct pause *pause = world->stopping ? NULL : world->posted;
    if (pause)
        STORE(world->posted, NULL);
    return pause;
}

static bool grow_bumps(struct ramp_mutator *mutator, uint32_t ids)
{
    size_t size = mutator_size_with(ids);
    return size <= mutator->region.size ||
           region_resize_table(&mutator->window, &mutator->region, size);
}

bool world_add(struct world *world, struct ramp_mutator *mutator)
{
    lock_acquire(&world->lock);
    wait_out_pause(world, NULL);
    bool added = grow_bumps(mutator, world->id_capacity);
    if (added) {
        mutator->next = world->mutators;
        world->mutators = mutator;
        STORE(world->mutator_count, world->mutator_count + 1);
        STORE(mutator->prefix.stop_requested, world->posted != NULL);
    }
    lock_release(&world->lock);
    return added;
}

void world_remove(struct world *world, struct ramp_mutator *mutator)
{
    lock_acquire(&world->lock);
    wait_out_pause(world, NULL);
    struct ramp_mutator **link = &world->mutators;
    while (*link != mutator)
        link = &(*link)->next;
    *link = mutator->next;
    STORE(world->mutator_count, world->mutator_count - 1);
    lock_release(&world->lock);
}

bool world_make_room_for_ids(void *context, uint32_t ids)
{
    struct world *world = context;
    lock_acquire(&world->lock);
    bool grown = true;
    if (ids > world->id_capacity) {
        ids = (uint32_t)clamp_size(world->id_capacity / 2 * 3, ids, MAX_IDS);
        for (struct ramp_mutator *each = world->mutators; each && grown; each = each->next)
            grown = grow_bumps(each, ids);
        world->id_capacity = grown ? ids : world->id_capacity;
    }
    lock_release(&world->lock);
    return grown;
}

void world_enter(struct world *world, struct ramp_mutator *mutator)
{
    lock_acquire(&world->lock);
    enter(world, mutator);
    lock_release(&world->lock);
}

void world_leave(struct world *world, struct ramp_mutator *mutator)
{
    lock_acquire(&world->lock);
    leave(world, mutator);
    lock_release(&world->lock);
}

void world_let_pause_through(struct world *world)
{
    lock_acquire(&world->lock);
    leave(world, NULL);
    while (world->stopping)
        waiting_sleep(world);
    enter(world, NULL);
    lock_release(&world->lock);
}

void *world_step_out(struct world *world, struct ramp_mutator *mutator, void *(*function)(void *),
                     void *data)
{
    if (mutator) {
        int state = cancellation_hold();
        void *result = ramp_run_blocked(mutator, function, data);
        cancellation_resume(state);
        return result;
    }
    world_leave(world, NULL);
    void *result = function(data);
    world_enter(world, NULL);
    return result;
}

/* Runs the mutator's own pause, or else a posted one, or else waits out another thread's. */
static void *stop_here(struct ramp_mutator *mutator, void *own_pause)
{
    struct world *world = mutator->world;
    lock_acquire(&world->lock);
    struct pause *pause = own_pause || world_is_held(world) ? own_pause : claim_posted(world);
    leave(world, mutator);
    if (pause) {
        wait_out_pause(world, mutator);
        lead(world, pause);
        if (!pause->done && !own_pause)
            post(world, pause);
    }
    enter(world, mutator);
    lock_release(&world->lock);
    return NULL;
}

static void stop_in_span(struct ramp_mutator *mutator,
                         void *(*stop_somehow)(struct ramp_mutator *mutator, void *data),
                         void *data)
{
    struct world *world = mutator->world;
    uint64_t cycle = LOAD(world->cycle);
    boosted_span_begin(world->bridge, "gc.pause", world->heap_id, cycle);
    mutator_publish_and_call(mutator, stop_somehow, data);
    boosted_span_end("gc.pause", world->heap_id, cycle);
}

void ramp_safepoint_slow(struct ramp_mutator *mutator)
{
    forks_notice();
    stop_in_span(mutator, stop_here, NULL);
}

/* Only a pause makes the count even again, and the caller is inside the world. */
bool world_announce_pause(struct world *world)
{
    return __atomic_fetch_or(&world->announcements, 1, __ATOMIC_RELAXED) % 2 == 0;
}

static void *await_announced(struct ramp_mutator *mutator, void *unused)
{
    struct world *world = mutator->world;
    lock_acquire(&world->lock);
    uint32_t announcement = LOAD(world->announcements);
    leave(world, mutator);
    while (announcement % 2 && LOAD(world->announcements) == announcement)
        waiting_wait(world, true);
    enter(world, mutator);
    lock_release(&world->lock);
    return unused;
}

void world_await_announced(struct ramp_mutator *mutator)
{
    stop_in_span(mutator, await_announced, NULL);
}

/* A program that can't be roused is tried ever less often. */
static void await_mutator(struct world *world, const struct pause *pause, uint64_t *patience_ns)
{
    if (!*patience_ns) {
        lock_wait(&world->lock, &world->changed);
    } else if (!lock_wait_for(&world->lock, &world->changed, *patience_ns) &&
               world->posted == pause) {
        lock_release(&world->lock);
        world->host->rouse();
        lock_acquire(&world->lock);
        *patience_ns = min_size(*patience_ns * 4, LONGEST_PATIENCE_NS);
    }
}

void world_pause(struct world *world, struct ramp_mutator *mutator, struct pause *pause)
{
    if (mutator) {
        mutator_publish_and_call(mutator, stop_here, pause);
        return;
    }
    lock_acquire(&world->lock);
    leave(world, NULL);
    post(world, pause);
    for (uint64_t patience_ns = pause->patience_ns; !pause->done;) {
        if (!world->host && !world->mutators_inside && claim_posted(world))
            lead(world, pause);
        else if (world->host && daemons_are_dismissed() && claim_posted(world))
            break;
        else
            await_mutator(world, pause, &patience_ns);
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
    wait_out_pause(world, NULL);
    stop(world, clock_now_ns());
    lock_release(&world->lock);
    return NULL;
}

void world_hold(struct world *world, struct ramp_mutator *mutator)
{
    if (mutator)
        mutator_publish_and_call(mutator, hold, world);
    else
        hold(NULL, world);
}

void world_let_go(struct world *world, struct ramp_mutator *mutator)
{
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
    world->spinners = world->sleepers = world->announcements = 0;
}

void world_check(struct world *world)
{
    lock_acquire(&world->lock);
    unsigned count = 0;
    for (const struct ramp_mutator *each = world->mutators; each; each = each->next, count++) {
        ASSERT(PAUSES, LOAD(each->prefix.stop_requested) && each->fiber->mutator == each);
        ASSERT(LAYOUTS, each->region.size >= mutator_size_with(world->id_capacity));
    }
    ASSERT(PAUSES, world->stopping && !world->inside && !world->mutators_inside);
    ASSERT(PAUSES, count == world->mutator_count && !world->job && !LOAD(world->helpers));
    lock_release(&world->lock);
    fibers_check(&world->fibers);
}
