#include "gc/phases/crew.h"

#include "gc/heap.h"
#include "sched/clock.h"
#include "sched/futex.h"
#include "sched/span.h"
#include "sched/spawn.h"

#include <sched.h>

/* Starting a thread costs about as much as marking 100 KiB. */
#define WORK_A_THREAD (16 * MIB)
/* Beyond this, marking is bound by memory. */
#define LARGEST_CHOSEN_CREW 3
#define STEP_BYTES (128 * KIB)
#define SHORTEST_WAIT_NS (100 * NS_PER_US)
#define LONGEST_WAIT_NS (8 * NS_PER_MS)

static size_t mark_a_step(struct ramp_heap *heap)
{
    world_enter(heap, NULL);
    size_t work = heap->marker.active ? mark_step(heap, MARK_STACK, STEP_BYTES) : 0;
    __atomic_fetch_add(&heap->major.work, work, __ATOMIC_RELAXED);
    world_leave(heap, NULL);
    return work;
}

/* A list has nothing to share, so a thread that finds no work asks ever less often. */
static void *serve(void *context)
{
    struct ramp_heap *heap = context;
    struct crew *crew = &heap->crew;
    span_begin("gc.mark_thread", heap->id, crew->cycle);
    for (uint64_t wait_ns = SHORTEST_WAIT_NS; !LOAD(crew->dismissed);) {
        if (mark_a_step(heap)) {
            wait_ns = SHORTEST_WAIT_NS;
        } else {
            futex_wait_for(&crew->dismissed, 0, wait_ns);
            wait_ns = min_size(2 * wait_ns, LONGEST_WAIT_NS);
        }
    }
    span_end("gc.mark_thread", heap->id, crew->cycle);
    return NULL;
}

/* A mutator that waits for this cycle leaves its core free. Any other may want one at any time.
 * Past a cgroup's quota, the mutators would be throttled for what the markers use. */
static size_t chosen_size(struct ramp_heap *heap)
{
    if (heap->options.mark_threads != MARK_THREADS_AUTO)
        return heap->options.mark_threads;
    lock_acquire(&heap->lock);
    size_t wanted = heap->pacer.plan.expected_work / WORK_A_THREAD;
    size_t busy = 1 + LOAD(heap->world.mutator_count);
    busy -= min_size(heap->major.waiters, busy - 1);
    lock_release(&heap->lock);
    cpu_set_t allowed;
    if (wanted < 2 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 0;
    size_t spare = max_size(min_size((size_t)CPU_COUNT(&allowed), heap->cgroup_cores), busy) - busy;
    return min_size(min_size(wanted - 1, spare), LARGEST_CHOSEN_CREW);
}

void *crew_gather(void *context)
{
    struct ramp_heap *heap = context;
    struct crew *crew = &heap->crew;
    *crew = (struct crew){.gathered = true, .cycle = heap->major.cycle.number};
    struct thread_spec spec = {"rampgc-mark", serve, heap, false};
    for (size_t size = chosen_size(heap);
         crew->size < size && spawn_thread(&crew->threads[crew->size], spec) == 0;)
        crew->size++;
    heap->major.cycle.mark_threads = crew->size;
    return NULL;
}

void *crew_dismiss(void *context)
{
    struct crew *crew = &((struct ramp_heap *)context)->crew;
    STORE(crew->dismissed, 1);
    if (crew->size)
        futex_wake_all(&crew->dismissed);
    while (crew->size)
        pthread_join(crew->threads[--crew->size], NULL);
    crew->gathered = false;
    return NULL;
}
