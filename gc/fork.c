#include "gc/fork.h"

#include "gc/heap.h"
#include "gc/observe/census.h"

static struct lock heaps_lock = LOCK_INITIALIZER;
static struct ramp_heap *heaps;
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

static void register_handlers(void)
{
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
