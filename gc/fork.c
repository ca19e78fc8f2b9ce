#include "gc/fork.h"

#include "gc/heap.h"
#include "gc/observe/census.h"
#include "gc/observe/fault.h"
#include "sched/daemon.h"

#include <unistd.h>

static struct lock heaps_lock = LOCK_INITIALIZER;
static struct ramp_heap *heaps;
static int registration_error;

static bool always_seen = true;
bool *fork_was_seen = &always_seen;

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

static struct ramp_mutator *running_in(const struct ramp_heap *heap)
{
    struct ramp_mutator *running = mutator_running();
    return running && running->heap == heap ? running : NULL;
}

/* Threads outside the world take these too. */
static void for_each_lock(struct ramp_heap *heap, void (*act)(struct lock *lock))
{
    act(&heap->lock);
    act(&heap->space.lock);
    act(&heap->marker.lock);
}

/* This thread's own heap comes first, so that it holds up no pause while it waits for the others.
 */
static void before_fork(void)
{
    lock_heaps_blocked();
    struct ramp_mutator *running = mutator_running();
    if (running)
        world_hold(running->heap, running);
    for (struct ramp_heap *heap = heaps; heap; heap = heap->next_in_process)
        if (!running_in(heap))
            world_hold(heap, NULL);
    for (struct ramp_heap *heap = heaps; heap; heap = heap->next_in_process) {
        if (heap->host)
            heap->host->lock_for_fork();
        for_each_lock(heap, lock_acquire);
    }
}

static void in_parent(void)
{
    for (struct ramp_heap *heap = heaps; heap; heap = heap->next_in_process) {
        for_each_lock(heap, lock_release);
        world_let_go(heap, running_in(heap));
    }
    fork_unlock_heaps();
}

static void in_child(void)
{
    *fork_was_seen = true;
    for (struct ramp_heap *heap = heaps; heap; heap = heap->next_in_process) {
        for_each_lock(heap, lock_release);
        pthread_cond_init(&heap->changed, NULL);
        world_forked(&heap->world);
        mutators_drop_other_threads(heap);
        world_let_go(heap, running_in(heap));
        heap->young_cycle = 0;
        pages_forked(&heap->pages);
        shrink_forked(heap);
        bridge_forked(heap->bridge);
        heap->bridge_is_missing = false;
        major_forked(heap);
        if (heap->census)
            census_forked(heap->census);
    }
    fork_unlock_heaps();
}

/* Returns false if a thread was lost in the middle of a step, which nobody can finish or repeat. */
static bool forget_lost_threads(struct ramp_heap *heap)
{
    struct world *world = &heap->world;
    unsigned own = running_in(heap) != NULL;
    bool at_rest = world->inside == own;
    if (world->stopping || !lock_is_free(&heap->space.lock) || !lock_is_free(&heap->lock) ||
        !(at_rest || heap->host))
        fault_raise(
            heap,
            "unseen fork: heap %llu: a child of _Fork or clone uses a heap that another thread "
            "was changing; make such a child with fork",
            (unsigned long long)heap->id);
    world_forked(world);
    world->inside = world->mutators_inside = own;
    lock_init(&heap->marker.lock);
    if (!at_rest)
        heap->major.active = heap->major.wanted = false;
    return at_rest;
}

bool fork_catch_up(void)
{
    bool at_rest = true;
    lock_init(&heaps_lock);
    daemons_forked();
    for (struct ramp_heap *heap = heaps; heap; heap = heap->next_in_process)
        at_rest &= forget_lost_threads(heap);
    before_fork();
    in_child();
    return at_rest;
}

static void register_handlers(void)
{
    size_t size = (size_t)getpagesize();
    bool *page = memory_map(size);
    if (page) {
        *page = true;
        memory_wipe_on_fork(page, size);
        fork_was_seen = page;
    }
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

void fork_add_heap(struct ramp_heap *heap)
{
    heap->next_in_process = heaps;
    heaps = heap;
}

void fork_remove_heap(struct ramp_heap *heap)
{
    struct ramp_heap **link = &heaps;
    while (*link != heap)
        link = &(*link)->next_in_process;
    *link = heap->next_in_process;
}
