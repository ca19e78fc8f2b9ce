#include "gc/collect/major.h"

#include "bridge/scope.h"
#include "gc/collect/assist.h"
#include "gc/collect/residency.h"
#include "gc/collect/step.h"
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
    {RAMP_PHASE_EVACUATE, stage_keep_peers},
    {RAMP_PHASE_EVACUATE, stage_find_slots},
    {RAMP_PHASE_EVACUATE, stage_evacuate},

    {RAMP_PHASE_RELEASE, stage_end_evacuation},
    {RAMP_PHASE_RELEASE, stage_release_twins},
    {RAMP_PHASE_RELEASE, stage_release_layouts},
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

static size_t next_stage(const struct collector *collector)
{
    const struct major *major = &collector->major;
    if (stages[major->stage].step == stage_sweep && !collector->evacuation.leaving)
        return first_stage_of(RAMP_PHASE_RELEASE);
    if (stages[major->stage].phase > RAMP_PHASE_REMARK)
        return major->stage + 1;
    if (major->remarked)
        return first_stage_of(collector->verdict == VERDICT_UNDECIDED ? RAMP_PHASE_BRIDGE
                                                                      : RAMP_PHASE_WEAK);
    return stages[major->stage].phase == RAMP_PHASE_REMARK ? first_stage_of(RAMP_PHASE_MARK)
                                                           : major->stage + 1;
}

enum ramp_phase major_phase(const struct collector *collector)
{
    return stages[min_size(collector->major.stage, STAGES - 1)].phase;
}

struct slice {
    struct carrier carrier;
    uint64_t deadline_ns;
    size_t bytes_left;
    bool is_first;
};

/* A host's cycle can't end without a user to run its pauses. */
static bool is_futile_to_go_on(const struct collector *collector)
{
    return collector->world->host && daemons_are_dismissed();
}

static bool is_spent(const struct slice *slice)
{
    const struct collector *collector = slice->carrier.collector;
    const struct major *major = &collector->major;
    bool in_one_pause = major->is_quick || (major->cycle.identity.kind == RAMP_STW_FULL &&
                                            !major->cycle.cross_heap.present);
    bool goes_quickly = in_one_pause && major->remarked && !collector->evacuation.leaving;
    return slice->carrier.put_off || (slice->is_first && !goes_quickly) ||
           is_futile_to_go_on(collector) || !slice->bytes_left ||
           (slice->deadline_ns && clock_now_ns() >= slice->deadline_ns);
}

static void *tend_bridge(void *collector)
{
    bridge_checkpoint(((struct collector *)collector)->bridge);
    residency_prefault_step(collector);
    return NULL;
}

static void run_step(struct slice *slice)
{
    struct carrier *carrier = &slice->carrier;
    struct collector *collector = carrier->collector;
    carrier->budget = min_size(STEP_BYTES, slice->bytes_left);
    carrier->work = 0;
    if (!stages[collector->major.stage].step(carrier) && !carrier->put_off)
        collector->major.stage = next_stage(collector);
    size_t work = max_size(carrier->work, LEAST_STEP_WORK);
    __atomic_fetch_add(&collector->major.work, work, __ATOMIC_RELAXED);
    slice->bytes_left -= min_size(work, slice->bytes_left);
    boost_scope_poll();
    if (carrier->mutator)
        ramp_safepoint(carrier->mutator);
    else
        world_step_out(collector->world, NULL, tend_bridge, collector);
}

/* At least one step, so that the smallest budget still makes progress. */
static void run_phases(struct collector *collector, struct ramp_mutator *mutator,
                       struct slice_budget budget)
{
    struct major *major = &collector->major;
    struct slice slice = {
        .carrier = {.collector = collector,
                    .mutator = mutator,
                    .cycle = &major->cycle,
                    .announced = budget.is_first},
        .deadline_ns = budget.ns ? clock_now_ns() + min_size(budget.ns, INT64_MAX) : 0,
        .is_first = budget.is_first,
        .bytes_left = budget.bytes ? budget.bytes : SIZE_MAX,
    };
    for (bool first = true; major->stage < STAGES && (first || !is_spent(&slice)); first = false) {
        enum ramp_phase phase = stages[major->stage].phase;
        span_begin(phase_spans[phase], collector->id, major->cycle.number);
        uint64_t start = clock_now_ns();
        do
            run_step(&slice);
        while (major->stage < STAGES && stages[major->stage].phase == phase && !is_spent(&slice));
        major->cycle.phase_ns[phase] += clock_now_ns() - start;
        span_end(phase_spans[phase], collector->id, major->cycle.number);
    }
}

static const char *top_span(const struct major *major)
{
    return major->cycle.identity.kind == RAMP_STW_FULL ? "gc.full" : "gc.major";
}

/* Under the lock. */
static void want(struct collector *collector, struct cycle_identity identity)
{
    struct major *major = &collector->major;
    if (!major->wanted || identity.kind > major->wanted_identity.kind)
        major->wanted_identity = identity;
    STORE(major->wanted, true);
}

static bool can_take(struct collector *collector)
{
    return major_is_pending(&collector->major) && !collector->major.driven;
}

/* Under the lock, when can_take. This is the one place where a major's identity is decided. */
static void take(struct collector *collector)
{
    struct major *major = &collector->major;
    STORE(major->driven, true);
    major->driver = pthread_self();
    if (major->active)
        return;
    STORE(major->active, true);
    STORE(major->wanted, false);
    major->begun++;
    if (!collector_can_track(collector) ||
        (major->wanted_identity.escalation && pacer_mode(&collector->pacer) == MODE_PAUSED))
        major->wanted_identity.kind = RAMP_STW_FULL;
    major->cycle = cycle_begin(collector, major->wanted_identity);
    major->cycle.cross_heap.present = collector->refs->peers.foreign.collect != NULL;
    major->cycle.major.was_paced = major->cycle.identity.escalation == RAMP_ESCALATION_OLD_GROWTH;
    major->is_quick = major->cycle.identity.kind == RAMP_MAJOR &&
                      (major->cycle.major.was_paced ||
                       (collector->world->host &&
                        major->cycle.identity.escalation == RAMP_ESCALATION_EXTERNAL)) &&
                      !major->cycle.cross_heap.present &&
                      pacer_expects_quick_major(&collector->pacer);
    major->stage = 0;
    major->remarked = false;
}

static void finish(struct collector *collector)
{
    struct major *major = &collector->major;
    major->cycle.assist_ns = major->assist_ns;
    major->cycle.futile = pacer_note_major(&collector->pacer, &major->cycle.major);
    cycle_end(collector, &major->cycle);
    major->finished++;
    major->allocated = 0;
    major->assist_ns = 0;
    STORE(major->work, 0);
    STORE(major->active, false);
    assist_release_all(major);
}

static void wake_bridge(struct collector *collector, bool explicit)
{
    if (!collector->options->caller_carries)
        bridge_request(collector->bridge, explicit ? RAMP_EXPLICIT : RAMP_BACKGROUND);
    collector_need_bridge(collector);
}

void major_resume(struct collector *collector)
{
    if (major_is_pending(&collector->major) && !LOAD(collector->major.driven) &&
        !(bridge_is_running(collector->bridge) && bridge_has_request(collector->bridge)))
        wake_bridge(collector, false);
}

/* Lets go of the cycle, and has the bridge thread go on with whatever is pending. */
static void put_down(struct collector *collector)
{
    struct major *major = &collector->major;
    lock_acquire(&collector->lock);
    if (major->stage == STAGES)
        finish(collector);
    STORE(major->driven, false);
    bool pending = major_is_pending(major);
    bool explicit = major->wanted && major->wanted_identity.trigger == RAMP_TRIGGER_EXPLICIT;
    pthread_cond_broadcast(&collector->changed);
    lock_release(&collector->lock);
    if (pending)
        wake_bridge(collector, explicit);
}

static void run_slice(struct ramp_mutator *mutator, struct slice_budget budget)
{
    struct collector *collector = mutator->collector;
    struct major *major = &collector->major;
    bool carries = mutators_carry(collector);
    major->cycle.was_carried |= carries;
    boosted_span_begin(collector->bridge, top_span(major), collector->id, major->cycle.number);
    struct bridge_slice slice = {0};
    if (carries)
        slice = bridge_slice_begin(collector->bridge, budget.ns);
    run_phases(collector, mutator, budget);
    if (carries)
        bridge_slice_end(collector->bridge, slice);
    cycle_add_boost(&major->cycle,
                    boosted_span_end(top_span(major), collector->id, major->cycle.number));
    put_down(collector);
}

void major_serve(void *context)
{
    struct collector *collector = context;
    struct major *major = &collector->major;
    lock_acquire(&collector->lock);
    while (major->driven)
        lock_wait(&collector->lock, &collector->changed);
    bool pending = can_take(collector) && !is_futile_to_go_on(collector);
    if (pending)
        take(collector);
    lock_release(&collector->lock);
    if (!pending)
        return;

    span_begin(top_span(major), collector->id, major->cycle.number);
    major->cycle.was_carried = true;
    bridge_round_begin(collector->bridge);
    /* An urge lasts one round, and a mutator may have been waiting since the last. */
    if (LOAD(major->waiters))
        bridge_urge(collector->bridge);
    world_enter(collector->world, NULL);
    run_phases(collector, NULL, (struct slice_budget){0});
    world_leave(collector->world, NULL);
    mark_threads_stop(collector);
    span_end(top_span(major), collector->id, major->cycle.number);
    bridge_round_end(collector->bridge);
    put_down(collector);
}

uint64_t major_request(struct collector *collector, struct cycle_identity identity)
{
    lock_acquire(&collector->lock);
    want(collector, identity);
    uint64_t ticket = collector->major.begun + 1;
    lock_release(&collector->lock);
    wake_bridge(collector, identity.trigger == RAMP_TRIGGER_EXPLICIT);
    return ticket;
}

void major_collect(struct ramp_mutator *mutator, struct cycle_identity identity)
{
    struct collector *collector = mutator->collector;
    lock_acquire(&collector->lock);
    /* A host's pauses run here in any case, and what is left is not worth another thread. */
    bool here = collector->world->host && !major_is_pending(&collector->major) &&
                (identity.kind == RAMP_STW_FULL || !bridge_is_running(collector->bridge));
    if (here)
        major_escalate(collector, identity);
    lock_release(&collector->lock);
    if (here)
        run_slice(mutator, (struct slice_budget){0});
    else
        ramp_collect_wait(mutator, major_request(collector, identity));
}

void major_withdraw_request(struct collector *collector)
{
    lock_acquire(&collector->lock);
    STORE(collector->major.wanted, false);
    lock_release(&collector->lock);
}

uint64_t major_pending_ticket(struct collector *collector)
{
    lock_acquire(&collector->lock);
    uint64_t ticket =
        collector->major.begun + (collector->major.wanted && !collector->major.active);
    lock_release(&collector->lock);
    return ticket;
}

void major_escalate(struct collector *collector, struct cycle_identity identity)
{
    want(collector, identity);
    take(collector);
}

void major_run_roots(struct ramp_mutator *mutator)
{
    run_slice(mutator, (struct slice_budget){.is_first = true});
}

bool major_try_slice(struct ramp_mutator *mutator, struct slice_budget budget)
{
    struct collector *collector = mutator->collector;
    lock_acquire(&collector->lock);
    bool taken = can_take(collector);
    if (taken)
        take(collector);
    lock_release(&collector->lock);
    if (taken)
        run_slice(mutator, budget);
    return taken;
}

struct condition {
    bool (*holds)(struct collector *collector, uint64_t value);
    uint64_t value;
};

static bool holds_or_needs_carrier(struct collector *collector, uint64_t argument)
{
    const struct condition *condition = (const struct condition *)argument;
    return condition->holds(collector, condition->value) ||
           (collector->world->host && LOAD(collector->world->posted)) ||
           (mutators_carry(collector) && can_take(collector));
}

void major_wait(struct ramp_mutator *mutator,
                bool (*holds)(struct collector *collector, uint64_t value), uint64_t value)
{
    struct collector *collector = mutator->collector;
    struct condition condition = {holds, value};
    ramp_safepoint(mutator);
    for (bool counted = false;; counted = true) {
        bool held = world_is_held(collector->world);
        lock_acquire(&collector->lock);
        bool done = held || holds(collector, value);
        STORE(collector->major.waiters, collector->major.waiters - counted + !done);
        lock_release(&collector->lock);
        if (done)
            return;
        major_resume(collector);
        if (!mutators_carry(collector))
            bridge_urge(collector->bridge);
        else if (major_try_slice(mutator, (struct slice_budget){0}))
            continue;
        collector_wait(mutator, holds_or_needs_carrier, (uintptr_t)&condition);
    }
}

void major_set_verdict(struct collector *collector, int verdict)
{
    lock_acquire(&collector->lock);
    __atomic_store_n(&collector->verdict, (enum verdict)verdict, __ATOMIC_RELEASE);
    pthread_cond_broadcast(&collector->changed);
    lock_release(&collector->lock);
}

/* A step that was outside the world is run again, which each of those allows for. */
void major_forked(struct collector *collector)
{
    struct major *major = &collector->major;
    major->holding_back = 0;
    collector->mark_threads = (struct mark_threads){0};
    if (major->driven && pthread_equal(major->driver, pthread_self()))
        return;
    major->driven = major->in_foreign_side = false;
    major->waiters = 0;
}
