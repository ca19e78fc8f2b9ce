#include "gc/fork.h"

#include "gc/collect/runtime.h"
#include "gc/inspect/census.h"
#include "gc/os/forks.h"
#include "sched/daemon.h"
#include "sched/thread_list.h"

static struct lock heaps_lock = LOCK_INITIALIZER;
static struct collector *heaps;
static int registration_error;

static void *lock_heaps(void *unused)
{
    lock_acquire(&heaps_lock);
    return unused;
}

static void lock_heaps_blocked(void)
{
    struct ramp_mutator *running = mutator_running();
    if (running)
        ramp_run_blocked(running, lock_heaps, NULL);
    else
        lock_heaps(NULL);
}

static struct ramp_mutator *running_in(const struct collector *collector)
{
    struct ramp_mutator *running = mutator_running();
    return running && running->collector == collector ? running : NULL;
}

/* Threads outside the world take these too. */
static void for_each_lock(struct collector *collector, void (*act)(struct lock *lock))
{
    act(&collector->lock);
    act(&collector->space->lock);
    act(&collector->marker->grey.lock);
}

/* This thread's own heap comes first, so that it holds up no pause while it waits for the others.
 */
static void before_fork(void)
{
    lock_heaps_blocked();
    struct ramp_mutator *running = mutator_running();
    if (running)
        world_hold(running->world, running);
    for (struct collector *collector = heaps; collector; collector = collector->next_in_process)
        if (!running_in(collector))
            world_hold(collector->world, NULL);
    for (struct collector *collector = heaps; collector; collector = collector->next_in_process) {
        if (collector->world->host)
            collector->world->host->lock_for_fork();
        for_each_lock(collector, lock_acquire);
    }
}

static void in_parent(void)
{
    for (struct collector *collector = heaps; collector; collector = collector->next_in_process) {
        for_each_lock(collector, lock_release);
        world_let_go(collector->world, running_in(collector));
    }
    fork_unlock_heaps();
}

static void in_child(void)
{
    *fork_was_seen = true;
    for (struct collector *collector = heaps; collector; collector = collector->next_in_process) {
        for_each_lock(collector, lock_release);
        pthread_cond_init(&collector->changed, NULL);
        world_forked(collector->world);
        mutators_drop_other_threads(collector->world);
        world_let_go(collector->world, running_in(collector));
        marker_forked(collector->marker);
        pages_forked(&collector->space->pages);
        shrink_forked(collector);
        bridge_forked(collector->bridge);
        collector->bridge_is_missing = false;
        major_forked(collector);
        if (collector->runtime)
            runtime_blocks_forked(&collector->runtime->cells);
        if (collector->census)
            census_forked(collector->census);
    }
    fork_unlock_heaps();
}

/* Returns false if a thread was lost in the middle of a step, which nobody can finish or repeat. */
static bool forget_lost_threads(struct collector *collector)
{
    struct world *world = collector->world;
    unsigned own = running_in(collector) != NULL;
    bool at_rest = world->inside == own;
    if (world->stopping || !lock_is_free(&collector->space->lock) ||
        !lock_is_free(&collector->lock) || !(at_rest || collector->world->host))
        fault_raise(
            &world->faults,
            "unseen fork: heap %llu: a child of _Fork or clone uses a heap that another thread "
            "was changing; make such a child with fork",
            (unsigned long long)collector->id);
    world_forked(world);
    world->inside = world->mutators_inside = own;
    lock_init(&collector->marker->grey.lock);
    if (!at_rest)
        collector->major.active = collector->major.wanted = false;
    return at_rest;
}

static bool catch_up(void)
{
    bool at_rest = true;
    lock_init(&heaps_lock);
    daemons_forked();
    thread_list_missed_fork();
    for (struct collector *collector = heaps; collector; collector = collector->next_in_process)
        at_rest &= forget_lost_threads(collector);
    before_fork();
    in_child();
    return at_rest;
}

static void register_handlers(void)
{
    forks_watch(catch_up);
    registration_error = pthread_atfork(before_fork, in_parent, in_child);
}

int fork_lock_heaps(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_handlers);
    if (!registration_error)
        lock_heaps_blocked();
    return -registration_error;
}

void fork_unlock_heaps(void)
{
    lock_release(&heaps_lock);
}

void fork_add_heap(struct collector *collector)
{
    collector->next_in_process = heaps;
    heaps = collector;
}

void fork_remove_heap(struct collector *collector)
{
    struct collector **link = &heaps;
    while (*link != collector)
        link = &(*link)->next_in_process;
    *link = collector->next_in_process;
}
