#include "gc/phases/major.h"

#include "gc/heap.h"
#include "gc/heap/residency.h"
#include "gc/phases/carrier.h"
#include "sched/clock.h"
#include "sched/daemon.h"
#include "sched/span.h"

/* Some tens of microseconds of marking. */
#define STEP_BYTES (128 * KIB)
#define LEAST_STEP_WORK KIB

/* The cycle, in order. A `remark` that runs out of budget goes back to `mark`. */
static const struct stage {
    enum ramp_phase phase;
    stage_fn *step;
} stages[] = {
    {RAMP_PHASE_ROOTS, stage_roots},
    {RAMP_PHASE_MARK, stage_mark},
    {RAMP_PHASE_PRECLEAN, stage_preclean},
    {RAMP_PHASE_REMARK, stage_remark},

    {RAMP_PHASE_BRIDGE, stage_find_undecided},
    {RAMP_PHASE_BRIDGE, stage_await_ephemerons},
    {RAMP_PHASE_BRIDGE, stage_ask_foreign_side},
    {RAMP_PHASE_BRIDGE, stage_revive_peers},
    {RAMP_PHASE_BRIDGE, stage_mark_late},
    {RAMP_PHASE_BRIDGE, stage_announce_verdict},

    {RAMP_PHASE_WEAK, stage_clear_weak},
    {RAMP_PHASE_WEAK, stage_check_externals},
    {RAMP_PHASE_WEAK, stage_doom_finalizers},
    {RAMP_PHASE_WEAK, stage_revive_doomed},
    {RAMP_PHASE_WEAK, stage_mark_late},
    {RAMP_PHASE_WEAK, stage_queue_finalizers},
    {RAMP_PHASE_WEAK, stage_reap_peers},

    {RAMP_PHASE_SWEEP, stage_plan_evacuation},
    {RAMP_PHASE_SWEEP, stage_survey},
    {RAMP_PHASE_SWEEP, stage_sweep},

    {RAMP_PHASE_EVACUATE, stage_start_recording},
    {RAMP_PHASE_EVACUATE, stage_keep_watched},
    {RAMP_PHASE_EVACUATE, stage_find_slots},
    {RAMP_PHASE_EVACUATE, stage_evacuate},

    {RAMP_PHASE_RELEASE, stage_end_evacuation},
    {RAMP_PHASE_RELEASE, stage_release_twins},
    {RAMP_PHASE_RELEASE, stage_release_memory},
};

#define STAGES (sizeof stages / sizeof *stages)

static const char *const phase_spans[PHASES] = {
    [RAMP_PHASE_ROOTS] = "gc.major.roots",       [RAMP_PHASE_MARK] = "gc.major.mark",
    [RAMP_PHASE_PRECLEAN] = "gc.major.preclean", [RAMP_PHASE_REMARK] = "gc.major.remark",
    [RAMP_PHASE_BRIDGE] = "gc.major.bridge",     [RAMP_PHASE_WEAK] = "gc.major.weak",
    [RAMP_PHASE_SWEEP] = "gc.major.sweep",       [RAMP_PHASE_EVACUATE] = "gc.major.evacuate",
    [RAMP_PHASE_RELEASE] = "gc.major.release",
};

static size_t first_stage_of(enum ramp_phase phase)
{
    size_t stage = 0;
    while (stages[stage].phase != phase)
        stage++;
    return stage;
}

static size_t next_stage(const struct ramp_heap *heap)
{
    const struct major *major = &heap->major;
    if (stages[major->stage].step == stage_sweep && !heap->evacuation.leaving)
        return first_stage_of(RAMP_PHASE_RELEASE);
    if (stages[major->stage].phase > RAMP_PHASE_REMARK)
        return major->stage + 1;
    if (major->remarked)
        return first_stage_of(heap->verdict == VERDICT_UNDECIDED ? RAMP_PHASE_BRIDGE
                                                                 : RAMP_PHASE_WEAK);
    return stages[major->stage].phase == RAMP_PHASE_REMARK ? first_stage_of(RAMP_PHASE_MARK)
                                                           : major->stage + 1;
}

enum ramp_phase major_phase(const struct ramp_heap *heap)
{
    return stages[min_size(heap->major.stage, STAGES - 1)].phase;
}

struct slice {
    struct carrier carrier;
    uint64_t deadline_ns;
    size_t bytes_left;
};

/* A host's cycle can't end without a user to run its pauses. */
static bool is_futile_to_go_on(const struct ramp_heap *heap)
{
    return heap->host && daemons_are_dismissed();
}

static bool is_spent(const struct slice *slice)
{
    return slice->carrier.put_off || is_futile_to_go_on(slice->carrier.heap) ||
           !slice->bytes_left || (slice->deadline_ns && clock_now_ns() >= slice->deadline_ns);
}

static void *tend_bridge(void *heap)
{
    bridge_checkpoint(((struct ramp_heap *)heap)->bridge);
    residency_prefault_step(heap);
    return NULL;
}

static void run_step(struct slice *slice)
{
    struct carrier *carrier = &slice->carrier;
    struct ramp_heap *heap = carrier->heap;
    carrier->budget = min_size(STEP_BYTES, slice->bytes_left);
    carrier->work = 0;
    if (!stages[heap->major.stage].step(carrier) && !carrier->put_off)
        heap->major.stage = next_stage(heap);
    size_t work = max_size(carrier->work, LEAST_STEP_WORK);
    __atomic_fetch_add(&heap->major.work, work, __ATOMIC_RELAXED);
    slice->bytes_left -= min_size(work, slice->bytes_left);
    if (carrier->mutator)
        ramp_safepoint(carrier->mutator);
    else
        world_step_out(heap, NULL, tend_bridge, heap);
}

/* At least one step, so that the smallest budget still makes progress. */
static void run_phases(struct ramp_heap *heap, struct ramp_mutator *mutator,
                       struct slice_budget budget)
{
    struct major *major = &heap->major;
    struct slice slice = {
        .carrier = {.heap = heap, .mutator = mutator, .cycle = &major->cycle},
        .deadline_ns = budget.ns ? clock_now_ns() + min_size(budget.ns, INT64_MAX) : 0,
        .bytes_left = budget.bytes ? budget.bytes : SIZE_MAX,
    };
    for (bool first = true; major->stage < STAGES && (first || !is_spent(&slice)); first = false) {
        enum ramp_phase phase = stages[major->stage].phase;
        span_begin(phase_spans[phase], heap->id, major->cycle.number);
        uint64_t start = clock_now_ns();
        do
            run_step(&slice);
        while (major->stage < STAGES && stages[major->stage].phase == phase && !is_spent(&slice));
        major->cycle.phase_ns[phase] += clock_now_ns() - start;
        span_end(phase_spans[phase], heap->id, major->cycle.number);
    }
}

static const char *top_span(const struct major *major)
{
    return major->cycle.identity.kind == RAMP_STW_FULL ? "gc.full" : "gc.major";
}

/* Under the lock. */
static void want(struct ramp_heap *heap, struct cycle_identity identity)
{
    struct major *major = &heap->major;
    if (!major->wanted || identity.kind > major->wanted_identity.kind)
        major->wanted_identity = identity;
    STORE(major->wanted, true);
}

static bool can_take(struct ramp_heap *heap)
{
    return major_is_pending(&heap->major) && !heap->major.driven;
}

/* Under the lock, when can_take. This is the one place where a major's identity is decided. */
static void take(struct ramp_heap *heap)
{
    struct major *major = &heap->major;
    STORE(major->driven, true);
    major->driver = pthread_self();
    if (major->active)
        return;
    STORE(major->active, true);
    STORE(major->wanted, false);
    major->begun++;
    if (!heap_is_generational(heap))
        major->wanted_identity.kind = RAMP_STW_FULL;
    major->cycle = cycle_begin(heap, major->wanted_identity);
    major->cycle.cross_heap.present = heap->peers.foreign.collect != NULL;
    major->stage = 0;
    major->remarked = false;
}

static void finish(struct ramp_heap *heap)
{
    struct major *major = &heap->major;
    major->cycle.assist_ns = major->assist_ns;
    major->cycle.futile = pacer_note_major(&heap->pacer, &major->cycle.major);
    cycle_end(heap, &major->cycle);
    major->finished++;
    major->allocated = 0;
    major->assist_ns = 0;
    STORE(major->work, 0);
    STORE(major->active, false);
}

static void wake_bridge(struct ramp_heap *heap, bool explicit)
{
    if (!heap->options.caller_carries)
        bridge_request(heap->bridge, explicit ? RAMP_EXPLICIT : RAMP_BACKGROUND);
    heap_need_bridge(heap);
}

void major_resume(struct ramp_heap *heap)
{
    if (major_is_pending(&heap->major) && !LOAD(heap->major.driven) &&
        !(bridge_is_running(heap->bridge) && bridge_has_request(heap->bridge)))
        wake_bridge(heap, false);
}

/* Lets go of the cycle, and has the bridge thread go on with whatever is pending. */
static void put_down(struct ramp_heap *heap)
{
    struct major *major = &heap->major;
    lock_acquire(&heap->lock);
    if (major->stage == STAGES)
        finish(heap);
    STORE(major->driven, false);
    bool pending = major_is_pending(major);
    bool explicit = major->wanted && major->wanted_identity.trigger == RAMP_TRIGGER_EXPLICIT;
    pthread_cond_broadcast(&heap->changed);
    lock_release(&heap->lock);
    if (pending)
        wake_bridge(heap, explicit);
}

static void run_slice(struct ramp_mutator *mutator, struct slice_budget budget)
{
    struct ramp_heap *heap = mutator->heap;
    const struct major *major = &heap->major;
    bool carries = mutators_carry(heap);
    span_begin(top_span(major), heap->id, major->cycle.number);
    struct bridge_slice slice = {0};
    if (carries)
        slice = bridge_slice_begin(heap->bridge, budget.ns);
    run_phases(heap, mutator, budget);
    if (carries)
        bridge_slice_end(heap->bridge, slice);
    span_end(top_span(major), heap->id, major->cycle.number);
    put_down(heap);
}

void major_serve(void *context)
{
    struct ramp_heap *heap = context;
    const struct major *major = &heap->major;
    lock_acquire(&heap->lock);
    while (major->driven)
        lock_wait(&heap->lock, &heap->changed);
    bool pending = can_take(heap) && !is_futile_to_go_on(heap);
    if (pending)
        take(heap);
    lock_release(&heap->lock);
    if (!pending)
        return;

    span_begin(top_span(major), heap->id, major->cycle.number);
    bridge_round_begin(heap->bridge);
    /* An urge lasts one round, and a mutator may have been waiting since the last. */
    if (LOAD(major->waiters))
        bridge_urge(heap->bridge);
    world_enter(heap, NULL);
    run_phases(heap, NULL, (struct slice_budget){0});
    world_leave(heap, NULL);
    if (heap->crew.gathered)
        crew_dismiss(heap);
    span_end(top_span(major), heap->id, major->cycle.number);
    bridge_round_end(heap->bridge);
    put_down(heap);
}

uint64_t major_request(struct ramp_heap *heap, struct cycle_identity identity)
{
    lock_acquire(&heap->lock);
    want(heap, identity);
    uint64_t ticket = heap->major.begun + 1;
    lock_release(&heap->lock);
    wake_bridge(heap, identity.trigger == RAMP_TRIGGER_EXPLICIT);
    return ticket;
}

void major_collect(struct ramp_mutator *mutator, struct cycle_identity identity)
{
    struct ramp_heap *heap = mutator->heap;
    lock_acquire(&heap->lock);
    /* A host's pauses run here in any case, and what is left is not worth a new thread. */
    bool here = heap->host && !major_is_pending(&heap->major) && !bridge_is_running(heap->bridge);
    if (here)
        major_escalate(heap, identity);
    lock_release(&heap->lock);
    if (here)
        run_slice(mutator, (struct slice_budget){0});
    else
        ramp_collect_wait(mutator, major_request(heap, identity));
}

void major_withdraw_request(struct ramp_heap *heap)
{
    lock_acquire(&heap->lock);
    STORE(heap->major.wanted, false);
    lock_release(&heap->lock);
}

uint64_t major_pending_ticket(struct ramp_heap *heap)
{
    lock_acquire(&heap->lock);
    uint64_t ticket = heap->major.begun + (heap->major.wanted && !heap->major.active);
    lock_release(&heap->lock);
    return ticket;
}

void major_escalate(struct ramp_heap *heap, struct cycle_identity identity)
{
    want(heap, identity);
    take(heap);
}

void major_run_roots(struct ramp_mutator *mutator)
{
    run_slice(mutator, (struct slice_budget){.bytes = 1});
}

bool major_try_slice(struct ramp_mutator *mutator, struct slice_budget budget)
{
    struct ramp_heap *heap = mutator->heap;
    lock_acquire(&heap->lock);
    bool taken = can_take(heap);
    if (taken)
        take(heap);
    lock_release(&heap->lock);
    if (taken)
        run_slice(mutator, budget);
    return taken;
}

struct condition {
    bool (*holds)(struct ramp_heap *heap, uint64_t value);
    uint64_t value;
};

static bool holds_or_needs_carrier(struct ramp_heap *heap, uint64_t argument)
{
    const struct condition *condition = (const struct condition *)argument;
    return condition->holds(heap, condition->value) || (heap->host && LOAD(heap->world.posted)) ||
           (mutators_carry(heap) && can_take(heap));
}

void major_wait(struct ramp_mutator *mutator, bool (*holds)(struct ramp_heap *heap, uint64_t value),
                uint64_t value)
{
    struct ramp_heap *heap = mutator->heap;
    struct condition condition = {holds, value};
    ramp_safepoint(mutator);
    for (bool counted = false;; counted = true) {
        bool held = heap_is_held(heap);
        lock_acquire(&heap->lock);
        bool done = held || holds(heap, value);
        STORE(heap->major.waiters, heap->major.waiters - counted + !done);
        lock_release(&heap->lock);
        if (done)
            return;
        major_resume(heap);
        if (!mutators_carry(heap))
            bridge_urge(heap->bridge);
        else if (major_try_slice(mutator, (struct slice_budget){0}))
            continue;
        heap_wait(mutator, holds_or_needs_carrier, (uintptr_t)&condition);
    }
}

void major_set_verdict(struct ramp_heap *heap, int verdict)
{
    lock_acquire(&heap->lock);
    __atomic_store_n(&heap->verdict, (enum verdict)verdict, __ATOMIC_RELEASE);
    pthread_cond_broadcast(&heap->changed);
    lock_release(&heap->lock);
}

/* A step that was outside the world is run again, which each of those allows for. */
void major_forked(struct ramp_heap *heap)
{
    struct major *major = &heap->major;
    major->holding_back = 0;
    if (major->driven && pthread_equal(major->driver, pthread_self()))
        return;
    major->driven = major->in_foreign_side = false;
    major->waiters = 0;
    heap->crew = (struct crew){0};
}
