/* Turns triggers, explicit ones included, into cycles. */
#include "gc/collect/triggers.h"

#include "bridge/scope.h"
#include "gc/collect/assist.h"
#include "gc/collect/limit.h"
#include "gc/collect/residency.h"
#include "gc/collect/young.h"
#include "gc/os/forks.h"

#define LEAST_CREDIT (16 * KIB)
#define CREDIT_AMID_FINALIZERS (4 * KIB)
#define STRESS_SLICE (128 * KIB)
#define STRESS_MINORS_A_MAJOR 64

static void collect_young(struct collector *collector, void *cycle)
{
    young_collect(collector, cycle);
}

/* False if a host put it off. */
static bool run_minor(struct ramp_mutator *mutator, struct cycle *cycle)
{
    struct collector *collector = mutator->collector;
    struct pause pause = {.run = collect_young,
                          .collector = collector,
                          .argument = cycle,
                          .cycle = cycle->number,
                          .was_announced = true};
    boosted_span_begin(collector->bridge, "gc.minor", collector->id, cycle->number);
    world_pause(collector->world, mutator, &pause);
    cycle->boost = boosted_span_end("gc.minor", collector->id, cycle->number);
    if (!pause.done)
        return false;
    cycle->phase_ns[RAMP_PHASE_MINOR] = pause.ns;
    cycle_add_pause(collector, cycle, &pause);
    residency_keep_ahead(collector);
    major_resume(collector);
    return true;
}

/* Empties the nursery, in a minor or in a major's `roots`. It takes over the lock and releases it.
 * If another thread is already at it, it waits for that instead and returns false. */
NEVER_INLINE static bool pull_trigger(struct ramp_mutator *mutator, enum ramp_trigger trigger,
                                      size_t incoming)
{
    struct collector *collector = mutator->collector;
    if (!world_announce_pause(collector->world)) {
        lock_release(&collector->lock);
        world_await_announced(mutator);
        return false;
    }
    collector->pacer.stress_cycles += trigger == RAMP_TRIGGER_STRESS;
    enum ramp_escalation escalation = collector->major.active
                                          ? RAMP_ESCALATION_NONE
                                          : pacer_escalation(&collector->pacer, trigger, incoming);
    struct cycle minor;
    if (escalation)
        major_escalate(collector, (struct cycle_identity){RAMP_MAJOR, trigger, escalation});
    else
        minor =
            cycle_begin(collector, (struct cycle_identity){.kind = RAMP_MINOR, .trigger = trigger});
    lock_release(&collector->lock);

    if (escalation) {
        major_run_roots(mutator);
    } else if (run_minor(mutator, &minor)) {
        lock_acquire(&collector->lock);
        cycle_end(collector, &minor);
        lock_release(&collector->lock);
    }
    return true;
}

static bool pull_now(struct ramp_mutator *mutator, enum ramp_trigger trigger)
{
    lock_acquire(&mutator->collector->lock);
    stack_scrub();
    return pull_trigger(mutator, trigger, 0);
}

/* Under stress the heap hardly grows, so no assist would end a cycle that nobody carries, or one
 * that the forced minors outrun. A foreign side may be waiting for this very thread. */
static void push_stressed_major(struct ramp_mutator *mutator)
{
    struct collector *collector = mutator->collector;
    if (mutators_carry(collector)) {
        major_try_slice(mutator, (struct slice_budget){.bytes = STRESS_SLICE});
        return;
    }
    lock_acquire(&collector->lock);
    uint64_t ticket = collector->major.begun;
    bool overdue = collector->major.active && !collector->refs->peers.foreign.collect &&
                   collector->cycles_begun - collector->major.cycle.number >= STRESS_MINORS_A_MAJOR;
    lock_release(&collector->lock);
    if (overdue)
        ramp_collect_wait(mutator, ticket);
}

/* A busy thread takes more at a time, unless it has to keep helping the major cycle. */
static size_t usual_credit(struct ramp_mutator *mutator, size_t needed)
{
    if (!world_is_held(mutator->world) && assist_major(mutator, max_size(needed, LEAST_CREDIT)))
        return LEAST_CREDIT;
    return max_size(min_size(mutator->recent_bytes / 4, mutator->collector->largest_credit),
                    LEAST_CREDIT);
}

/* Collects first if that doesn't fit the nursery. Any cycle takes a thread's credit away. */
static void grant_credit(struct ramp_mutator *mutator, size_t least)
{
    struct collector *collector = mutator->collector;
    struct pacer *pacer = &collector->pacer;
    size_t usual = usual_credit(mutator, excess(least, mutator->credit));
    size_t bytes;
    lock_acquire(&collector->lock);
    pacer->young_cards +=
        mutator->dirtied_cards + mutator->cursors.written_groups * CARDS_FOR_A_GROUP;
    mutator->dirtied_cards = mutator->cursors.written_groups = 0;
    if (collector->world->host) {
        pacer->weak.now = hosting_weak_counts(collector);
        usual = weak_pace_is_brisk(&pacer->weak) ? CREDIT_AMID_FINALIZERS : usual;
    }
    /* Other threads refill the nursery at once, so a large object waits for only one minor. */
    for (bool waited = false;; waited = true) {
        bytes = max_size(excess(least, mutator->credit), usual);
        bool external = pacer_external_is_due(pacer);
        /* The thread that is about to run a major's first pause may have lost its core. */
        bool in_major = collector->major.active &&
                        (pacer->planned || !world_has_announced_pause(collector->world));
        if (world_is_held(collector->world) || (waited && bytes > usual) ||
            (!external && pacer_admits(pacer, bytes, in_major)))
            break;
        size_t declared = pacer->young_external;
        stack_scrub();
        pull_trigger(mutator, external ? RAMP_TRIGGER_EXTERNAL : RAMP_TRIGGER_NURSERY, bytes);
        if (external)
            assist_major(mutator, declared);
        lock_acquire(&collector->lock);
    }
    pacer->young_bytes += bytes;
    if (mutator->unused_room)
        pacer_note_thread(pacer, mutator->unused_room, collector->world->cores);
    mutator->unused_room = 0;
    lock_release(&collector->lock);
    mutator->credit += bytes;
    residency_keep_ahead(collector);
}

static void charge(struct ramp_mutator *mutator, size_t bytes)
{
    lock_acquire(&mutator->collector->lock);
    mutator->collector->pacer.young_bytes += bytes;
    lock_release(&mutator->collector->lock);
    mutator->credit += bytes;
}

bool triggers_answer(struct ramp_mutator *mutator, struct request *request)
{
    switch (request->need) {
    case NEED_CREDIT:
        grant_credit(mutator, request->bytes);
        break;
    case NEED_ROOM:
        return limit_make_room(mutator, request);
    case NEED_STRESS_CYCLE:
        pull_now(mutator, RAMP_TRIGGER_STRESS);
        push_stressed_major(mutator);
        break;
    case NEED_MINOR:
        pull_now(mutator, RAMP_TRIGGER_NURSERY);
        break;
    case NEED_CHARGE:
        charge(mutator, request->bytes);
        break;
    case NEED_TO_BLOCK:
        shrink_note_leave(mutator->collector);
        break;
    case NEED_TO_QUIT:
        records_drop_cursors(&mutator->cursors);
        break;
    }
    return true;
}

void triggers_minor(struct ramp_mutator *mutator, enum ramp_trigger trigger)
{
    while (!pull_now(mutator, trigger))
        continue;
}

void ramp_collect(struct ramp_mutator *mutator, enum ramp_kind kind)
{
    forks_notice();
    if (kind == RAMP_MINOR) {
        triggers_minor(mutator, RAMP_TRIGGER_EXPLICIT);
        return;
    }
    struct cycle_identity identity = {.kind = kind == RAMP_STW_FULL ? kind : RAMP_MAJOR};
    major_collect(mutator, identity);
}

uint64_t ramp_collect_request(struct ramp_heap *heap)
{
    return major_request(collector_of(heap), (struct cycle_identity){.kind = RAMP_MAJOR});
}

/* A ticket that was never issued must not hang its holder. */
static bool is_finished(struct collector *collector, uint64_t ticket)
{
    return collector->major.finished >= ticket || !major_is_pending(&collector->major);
}

void ramp_collect_wait(struct ramp_mutator *mutator, uint64_t ticket)
{
    forks_notice();
    major_wait(mutator, is_finished, ticket);
}

bool ramp_collect_slice(struct ramp_mutator *mutator, uint64_t nanoseconds, size_t bytes)
{
    forks_notice();
    ramp_safepoint(mutator);
    major_resume(mutator->collector);
    if (mutators_carry(mutator->collector))
        major_try_slice(mutator, (struct slice_budget){.ns = nanoseconds == RAMP_UNLIMITED
                                                                 ? 0
                                                                 : max_size(nanoseconds, 1),
                                                       .bytes = max_size(bytes, 1)});
    return major_is_pending(&mutator->collector->major);
}
