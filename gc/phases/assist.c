#include "gc/phases/assist.h"

#include "gc/heap.h"
#include "gc/observe/stats.h"
#include "sched/clock.h"
#include "sched/futex.h"
#include "sched/span.h"

/* Above the steepest ratio that the pacer plans for, so that a debt always shrinks. */
#define WORK_PER_BYTE 32
#define LEAST_PAYMENT (64 * KIB)
#define LARGEST_PAYMENT (8 * MIB)
#define WAIT_NS (50 * NS_PER_US)
#define MOST_DOUBLINGS 4

static void *sleep_for(void *ns)
{
    uint32_t never_woken = 0;
    futex_wait_for(&never_woken, 0, *(uint64_t *)ns);
    return NULL;
}

/* Longer for each thread that does so, or many would outrun the one that they are waiting for. */
static void hold_back(struct ramp_mutator *mutator, size_t overruns)
{
    unsigned *threads = &mutator->heap->major.holding_back;
    uint64_t ns = __atomic_add_fetch(threads, 1, __ATOMIC_RELAXED) * WAIT_NS
                  << min_size(overruns, MOST_DOUBLINGS);
    ramp_run_blocked(mutator, sleep_for, &ns);
    __atomic_sub_fetch(threads, 1, __ATOMIC_RELAXED);
}

/* Only one thread can mark a list, or sweep. With no work to be had, the mutator holds back. */
static void help(struct ramp_mutator *mutator, uint64_t cycle, size_t payment, size_t overruns)
{
    struct ramp_heap *heap = mutator->heap;
    span_begin("gc.assist", heap->id, cycle);
    if (!mutators_carry(heap)) {
        major_resume(heap);
        bridge_urge(heap->bridge);
    }
    size_t work = heap->marker.active ? mark_step(heap, MARK_DIRTY_CARDS, payment) : 0;
    __atomic_fetch_add(&heap->major.work, work, __ATOMIC_RELAXED);
    if (!work && !LOAD(heap->world.stopping))
        hold_back(mutator, overruns);
    span_end("gc.assist", heap->id, cycle);
}

void assist_major(struct ramp_mutator *mutator, size_t bytes)
{
    struct ramp_heap *heap = mutator->heap;
    struct major *major = &heap->major;
    bool carries = mutators_carry(heap);
    if (carries ? !major_is_pending(major) : !LOAD(major->active))
        return;
    bytes = min_size(bytes, LARGEST_PAYMENT);
    lock_acquire(&heap->lock);
    major->allocated += carries ? bytes : 0;
    size_t debt = pacer_debt(&heap->pacer, LOAD(major->work), major->allocated);
    size_t overruns = pacer_overruns(&heap->pacer);
    uint64_t cycle = major->cycle.number;
    lock_release(&heap->lock);
    if (!debt)
        return;

    size_t most = min_size(bytes * WORK_PER_BYTE, LARGEST_PAYMENT);
    size_t payment = max_size(min_size(debt, most), LEAST_PAYMENT);
    uint64_t start = clock_now_ns();
    if (!carries || !major_try_slice(mutator, (struct slice_budget){.bytes = payment})) {
        /* After marking, only a heap that is past its goal holds back, and never for the foreign
         * side, which may be waiting for this very thread. */
        if (!heap->marker.active && (debt != SIZE_MAX || LOAD(major->in_foreign_side)))
            return;
        help(mutator, cycle, payment, overruns);
    }
    uint64_t ns = clock_now_ns() - start;
    lock_acquire(&heap->lock);
    major->assist_ns += major->active ? ns : 0;
    histogram_add(&heap->stats.assists, ns);
    lock_release(&heap->lock);
    ramp_safepoint(mutator);
}
