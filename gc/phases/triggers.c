/* Turns triggers, explicit ones included, into cycles. */
#include "gc/phases/triggers.h"

#include "gc/fork.h"
#include "gc/heap.h"
#include "gc/heap/residency.h"
#include "gc/phases/assist.h"
#include "gc/phases/young.h"
#include "sched/span.h"

#define CREDIT (16 * KIB)
#define STRESS_SLICE (128 * KIB)
#define STRESS_MINORS_A_MAJOR 64

static void collect_young(struct ramp_heap *heap, void *cycle)
{
    young_collect(heap, cycle);
}

/* False if a host put it off. */
static bool run_minor(struct ramp_mutator *mutator, struct cycle *cycle)
{
    struct ramp_heap *heap = mutator->heap;
    struct pause pause = {.run = collect_young, .argument = cycle, .cycle = cycle->number};
    span_begin("gc.minor", heap->id, cycle->number);
    world_pause(heap, mutator, &pause);
    span_end("gc.minor", heap->id, cycle->number);
    if (!pause.done)
        return false;
    cycle->phase_ns[RAMP_PHASE_MINOR] = pause.ns;
    cycle_add_pause(heap, cycle, pause.ns);
    residency_keep_ahead(heap);
    major_resume(heap);
    return true;
}

static bool is_over(struct ramp_heap *heap, uint64_t cycle)
{
    return heap->young_cycle != cycle;
}

/* Empties the nursery, in a minor or in a major's `roots`. It takes over the lock and releases it.
 * If another thread is already at it, it waits for that instead and returns false. */
static bool pull_trigger(struct ramp_mutator *mutator, enum ramp_trigger trigger, size_t incoming)
{
    struct ramp_heap *heap = mutator->heap;
    uint64_t other = heap->young_cycle;
    if (other) {
        lock_release(&heap->lock);
        span_begin("gc.pause", heap->id, other);
        heap_wait(mutator, is_over, other);
        span_end("gc.pause", heap->id, other);
        return false;
    }
    heap->pacer.stress_cycles += trigger == RAMP_TRIGGER_STRESS;
    enum ramp_escalation escalation = heap->major.active
                                          ? RAMP_ESCALATION_NONE
                                          : pacer_escalation(&heap->pacer, trigger, incoming);
    struct cycle minor;
    if (escalation)
        major_escalate(heap, (struct cycle_identity){RAMP_MAJOR, trigger, escalation});
    else
        minor = cycle_begin(heap, (struct cycle_identity){.kind = RAMP_MINOR, .trigger = trigger});
    heap->young_cycle = heap->cycles_begun;
    lock_release(&heap->lock);

    if (escalation)
        major_run_roots(mutator);
    bool ran_minor = !escalation && run_minor(mutator, &minor);

    lock_acquire(&heap->lock);
    if (ran_minor)
        cycle_end(heap, &minor);
    heap->young_cycle = 0;
    pthread_cond_broadcast(&heap->changed);
    lock_release(&heap->lock);
    return true;
}

static bool pull_now(struct ramp_mutator *mutator, enum ramp_trigger trigger)
{
    lock_acquire(&mutator->heap->lock);
    return pull_trigger(mutator, trigger, 0);
}

/* Under stress the heap hardly grows, so no assist would end a cycle that nobody carries, or one
 * that the forced minors outrun. A foreign side may be waiting for this very thread. */
static void push_stressed_major(struct ramp_mutator *mutator)
{
    struct ramp_heap *heap = mutator->heap;
    if (mutators_carry(heap)) {
        major_try_slice(mutator, (struct slice_budget){.bytes = STRESS_SLICE});
        return;
    }
    lock_acquire(&heap->lock);
    uint64_t ticket = heap->major.begun;
    bool overdue = heap->major.active && !heap->peers.foreign.collect &&
                   heap->cycles_begun - heap->major.cycle.number >= STRESS_MINORS_A_MAJOR;
    lock_release(&heap->lock);
    if (overdue)
        ramp_collect_wait(mutator, ticket);
}

void triggers_poll(struct ramp_mutator *mutator)
{
    size_t period = mutator->heap->options.stress;
    ramp_safepoint(mutator);
    if (period && !heap_is_held(mutator->heap) && ++mutator->allocations_since_stress >= period) {
        mutator->allocations_since_stress = 0;
        pull_now(mutator, RAMP_TRIGGER_STRESS);
        push_stressed_major(mutator);
    }
}

/* Returns with the heap's lock held. */
static void admit(struct ramp_mutator *mutator, size_t bytes)
{
    struct ramp_heap *heap = mutator->heap;
    if (!heap_is_held(heap))
        assist_major(mutator, bytes);
    lock_acquire(&heap->lock);
    heap->pacer.young_cards += mutator->dirtied_cards;
    mutator->dirtied_cards = 0;
    /* Other threads refill the nursery at once, so a large object waits for only one minor. */
    for (bool waited = false; !heap_is_held(heap); waited = true) {
        bool external = pacer_external_is_due(&heap->pacer);
        if ((waited && bytes > CREDIT) ||
            (!external && pacer_admits(&heap->pacer, bytes, heap->major.active)))
            break;
        size_t declared = heap->pacer.young_external;
        pull_trigger(mutator, external ? RAMP_TRIGGER_EXTERNAL : RAMP_TRIGGER_NURSERY, bytes);
        if (external)
            assist_major(mutator, declared);
        lock_acquire(&heap->lock);
    }
}

void triggers_admit(struct ramp_mutator *mutator, size_t bytes)
{
    admit(mutator, bytes);
    lock_release(&mutator->heap->lock);
}

void triggers_charge(struct ramp_mutator *mutator, size_t bytes)
{
    lock_acquire(&mutator->heap->lock);
    mutator->heap->pacer.young_bytes += bytes;
    lock_release(&mutator->heap->lock);
}

void triggers_grant_credit(struct ramp_mutator *mutator, size_t least)
{
    size_t bytes = max_size(least, CREDIT);
    admit(mutator, bytes);
    /* Charged under the same hold, so that small objects pay for the lock once. */
    mutator->heap->pacer.young_bytes += bytes;
    lock_release(&mutator->heap->lock);
    mutator->credit += bytes;
}

void triggers_minor(struct ramp_mutator *mutator, enum ramp_trigger trigger)
{
    while (!pull_now(mutator, trigger))
        continue;
}

void ramp_collect(struct ramp_mutator *mutator, enum ramp_kind kind)
{
    fork_notice();
    if (kind == RAMP_MINOR) {
        triggers_minor(mutator, RAMP_TRIGGER_EXPLICIT);
        return;
    }
    struct cycle_identity identity = {.kind = kind == RAMP_STW_FULL ? kind : RAMP_MAJOR};
    major_collect(mutator, identity);
}

uint64_t ramp_collect_request(struct ramp_heap *heap)
{
    return major_request(heap, (struct cycle_identity){.kind = RAMP_MAJOR});
}

/* A ticket that was never issued must not hang its holder. */
static bool is_finished(struct ramp_heap *heap, uint64_t ticket)
{
    return heap->major.finished >= ticket || !major_is_pending(&heap->major);
}

void ramp_collect_wait(struct ramp_mutator *mutator, uint64_t ticket)
{
    fork_notice();
    major_wait(mutator, is_finished, ticket);
}

bool ramp_collect_slice(struct ramp_mutator *mutator, uint64_t nanoseconds, size_t bytes)
{
    fork_notice();
    ramp_safepoint(mutator);
    major_resume(mutator->heap);
    if (mutators_carry(mutator->heap))
        major_try_slice(mutator, (struct slice_budget){
                                     nanoseconds == RAMP_UNLIMITED ? 0 : max_size(nanoseconds, 1),
                                     max_size(bytes, 1)});
    return major_is_pending(&mutator->heap->major);
}
