#include "gc/trace/runtime_mark.h"

#include "gc/os/check.h"

/* A hook's call and a cache miss cost about as much as this many bytes of slots. */
#define WORK_PER_OBJECT 64
#define STEP_WORK (8 * KIB)

static struct runtime_tracer *tracer_of(struct ramp_visitor *visitor)
{
    return (struct runtime_tracer *)visitor;
}

/* Returns whether this call did it. Objects don't change meanwhile, so it orders nothing. */
ALWAYS_INLINE bool set_mark(const struct runtime_tracer *tracer, uint64_t *marks, uint64_t bit)
{
    if (tracer->is_shared)
        return !(__atomic_fetch_or(marks, bit, __ATOMIC_RELAXED) & bit);
    STORE(*marks, LOAD(*marks) | bit);
    return true;
}

ALWAYS_INLINE void shade(struct runtime_tracer *tracer, size_t object)
{
    const struct space_map *map = &tracer->tracer.visitor.map;
    struct bits *bits = bits_at(map, object);
    const uint64_t bit = bit_at(object);
    if (bits->starts & bit) {
        if (tracer->trusted)
            return;
    } else {
        tracer->young_targets |= ~LOAD(*aged_at(map, object)) & bit;
    }
    if (!(LOAD(bits->marks) & bit) && set_mark(tracer, &bits->marks, bit))
        tracer_push(&tracer->tracer, work_entry_of(object, 0));
}

static void pin(struct runtime_tracer *tracer, size_t object)
{
    if (tracer->marker->pins)
        bitmap_set_atomically(tracer->marker->cells->pinned, object / GRANULE);
}

NEVER_INLINE static void observe(struct ramp_visitor *visitor, enum reference_kind kind,
                                 size_t target, void *weak_slot)
{
    ASSERT(LAYOUTS, visitor->purpose == VISITOR_OBSERVES_RUNTIME);
    struct runtime_observer *observer = (struct runtime_observer *)visitor;
    observer->see(observer, kind, target, weak_slot);
}

/* Returns whether it is for the caller to mark. */
ALWAYS_INLINE bool take_report(struct ramp_visitor *visitor, enum reference_kind kind,
                               size_t target, void *weak_slot)
{
    visitor->visited++;
    if (UNLIKELY(target >= visitor->map.size))
        return false;
    if (LIKELY(visitor->purpose == VISITOR_MARKS_RUNTIME))
        return true;
    observe(visitor, kind, target, weak_slot);
    return false;
}

void ramp_visit_reference(struct ramp_visitor *visitor, const void *object)
{
    size_t target = (uintptr_t)object - visitor->map.start;
    if (!take_report(visitor, REFERENCE_STRONG, target, NULL))
        return;
    if (UNLIKELY(tracer_of(visitor)->is_bulk))
        runtime_shade_in_bulk(tracer_of(visitor), target);
    else
        shade(tracer_of(visitor), target);
}

void ramp_visit_pinned(struct ramp_visitor *visitor, const void *object)
{
    size_t target = (uintptr_t)object - visitor->map.start;
    if (!take_report(visitor, REFERENCE_STRONG, target, NULL))
        return;
    pin(tracer_of(visitor), target);
    shade(tracer_of(visitor), target);
}

/* C code that has held an object ever since it was young is often still filling it in, and runtimes
 * spare those stores the barrier more freely than they may. So it is traced once more. */
static void note_held(struct runtime_marker *marker, size_t object)
{
    if (has_start(&marker->remembered->map, object) &&
        (!has_bit(marker->held_before.granules, object) ||
         remembered_is_bulk(marker->remembered, object)))
        return;
    granule_set_add(&marker->held, object);
    granule_set_add(&marker->remembered->dirty, object);
}

void ramp_visit_maybe(struct ramp_visitor *visitor, uintptr_t word)
{
    struct runtime_tracer *tracer = tracer_of(visitor);
    size_t target = word - visitor->map.start;
    if (!take_report(visitor, REFERENCE_MAYBE, target, NULL) ||
        !runtime_cells_is_object(tracer->marker->cells, target))
        return;
    if (tracer->is_leader)
        note_held(tracer->marker, target);
    pin(tracer, target);
    shade(tracer, target);
}

void ramp_visit_weak(struct ramp_visitor *visitor, void *slot)
{
    struct runtime_tracer *tracer = tracer_of(visitor);
    size_t target = *(ramp_word *)slot - visitor->map.start;
    if (!take_report(visitor, REFERENCE_WEAK, target, slot))
        return;
    bool is_old = has_start(&visitor->map, target);
    tracer->has_weak_slots |= !is_old || !tracer->trusted;
    tracer->young_targets |= !is_old && !is_aged(&visitor->map, target);
}

static bool will_be_old(const struct runtime_tracer *tracer, size_t object)
{
    const struct space_map *map = &tracer->tracer.visitor.map;
    return has_start(map, object) || is_aged(map, object);
}

/* What stayed young in a large old object would have that traced whole in the next minor too. */
void ramp_visit_bulk(struct ramp_visitor *visitor, size_t slots)
{
    struct runtime_tracer *tracer = tracer_of(visitor);
    if (visitor->purpose != VISITOR_MARKS_RUNTIME || slots < LEAST_BULK_SLOTS || !tracer->owner)
        return;
    tracer->tracer.work += slots;
    tracer->is_bulk = true;
    tracer->promotes = tracer->fresh && will_be_old(tracer, tracer->owner);
    remembered_note_bulk(tracer->marker->remembered, tracer->owner, slots);
}

static size_t follow_slot(struct ramp_visitor *visitor, const void *slot, size_t target)
{
    (void)slot;
    ramp_visit_reference(visitor, space_address(&visitor->map, target));
    return target;
}

struct runtime_observer runtime_observer_new(struct space *space,
                                             void (*see)(struct runtime_observer *observer,
                                                         enum reference_kind kind, size_t target,
                                                         void *weak_slot))
{
    struct runtime_observer observer = {visitor_new(space, follow_slot, NULL), see};
    observer.visitor.purpose = VISITOR_OBSERVES_RUNTIME;
    return observer;
}

static void hand_over_declined(struct runtime_tracer *tracer)
{
    struct work_pool *deferred = &tracer->marker->pools->deferred;
    if (!tracer->declined_count)
        return;
    lock_acquire(&deferred->lock);
    pool_add(deferred, tracer->declined, tracer->declined_count);
    lock_release(&deferred->lock);
    tracer->declined_count = 0;
}

static void decline(struct runtime_tracer *tracer, size_t object)
{
    tracer->declined[tracer->declined_count++] = work_entry_of(object, 0);
    if (tracer->declined_count == LARGEST_TAKE)
        hand_over_declined(tracer);
}

NEVER_INLINE static void refuse_dangling(const struct runtime_tracer *tracer, size_t cell)
{
    const struct world *world = tracer->marker->pools->world;
    fault_raise(&world->faults,
                "dangling reference: heap %llu: a hook reported %p, where there is no object; "
                "verify=1 finds what refers to it",
                (unsigned long long)world->heap_id,
                (void *)space_address(&tracer->tracer.visitor.map, cell));
}

ALWAYS_INLINE void trace_object(struct runtime_tracer *tracer, size_t object)
{
    struct runtime_marker *marker = tracer->marker;
    const struct ramp_runtime_config *config = marker->config;
    struct ramp_visitor *visitor = &tracer->tracer.visitor;
    void *address = space_address(&visitor->map, object);
    bool is_old = has_start(&visitor->map, object);
    if (UNLIKELY(!is_old && !(has_bit(marker->cells->live, object) && *(ramp_word *)address)))
        refuse_dangling(tracer, object);
    tracer->owner = object;
    tracer->young_targets = visitor->visited = 0;
    if (tracer->is_leader) {
        config->trace(address, visitor, config->data);
    } else if (!config->trace_anywhere(address, visitor, config->data)) {
        decline(tracer, object);
        return;
    }
    if (UNLIKELY(tracer->is_bulk)) {
        runtime_shade_groups(tracer);
        tracer->is_bulk = tracer->promotes = false;
    }
    tracer->objects++;
    tracer->tracer.work += WORK_PER_OBJECT + visitor->visited * WORD_SIZE;
    if ((tracer->young_targets & tracer->fresh) && (is_old || is_aged(&visitor->map, object)))
        granule_set_add(&marker->dirty_next, object);
    if (UNLIKELY(tracer->has_weak_slots))
        granule_set_add(&marker->weak_holders, object);
    tracer->has_weak_slots = false;
}

static void trace_entry(struct tracer *tracer, work_entry entry)
{
    trace_object((struct runtime_tracer *)tracer, work_offset(entry));
}

/* Objects pass through a short queue, in which they are fetched. Most lie across two lines. */
static bool drain(struct tracer *base, size_t budget, const uint32_t *stop)
{
    struct runtime_tracer *tracer = (struct runtime_tracer *)base;
    (void)stop;
    do {
        while (base->top != base->entries &&
               tracer->end_fetched - tracer->first_fetched < FETCH_AHEAD) {
            size_t object = work_offset(*--base->top);
            __builtin_prefetch(space_address(&base->visitor.map, object));
            __builtin_prefetch(space_address(&base->visitor.map, object + 4 * WORD_SIZE));
            tracer->fetched[tracer->end_fetched++ % FETCH_AHEAD] = object;
        }
        if (tracer->first_fetched == tracer->end_fetched)
            return false;
        trace_object(tracer, tracer->fetched[tracer->first_fetched++ % FETCH_AHEAD]);
    } while (base->work < budget);
    return true;
}

static void flush(struct tracer *base)
{
    struct runtime_tracer *tracer = (struct runtime_tracer *)base;
    while (tracer->first_fetched != tracer->end_fetched)
        tracer_push(base, work_entry_of(tracer->fetched[tracer->first_fetched++ % FETCH_AHEAD], 0));
    hand_over_declined(tracer);
}

static const struct tracer_rules rules = {
    .drain = drain, .scan_entry = trace_entry, .flush = flush};

void runtime_tracer_begin(struct runtime_tracer *tracer, struct runtime_marker *marker,
                          bool is_leader, bool is_shared)
{
    struct ramp_visitor visitor = visitor_new(marker->cells->space, follow_slot, NULL);
    visitor.purpose = VISITOR_MARKS_RUNTIME;
    tracer_begin(&tracer->tracer, &rules, visitor, &marker->pools->grey);
    tracer->marker = marker;
    tracer->trusted = marker->remembered->trusted;
    tracer->fresh = marker->tenures ? 0 : UINT64_MAX;
    tracer->is_shared = is_shared;
    tracer->is_leader = is_leader;
    tracer->is_bulk = tracer->promotes = tracer->has_weak_slots = false;
    tracer->group_count = tracer->objects = tracer->declined_count = 0;
    tracer->first_fetched = tracer->end_fetched = 0;
}

void runtime_tracer_end(struct runtime_tracer *tracer)
{
    tracer_end(&tracer->tracer);
}

bool runtime_tracer_step(struct runtime_tracer *tracer)
{
    static const uint32_t never;
    struct tracer *base = &tracer->tracer;
    struct work_pool *deferred = &tracer->marker->pools->deferred;
    size_t before = base->work;
    if (tracer->is_leader && !pool_is_empty(deferred))
        tracer_scan_deferred(base, deferred);
    tracer_run(base, false, before + STEP_WORK, &never);
    tracer_feed_hungry(base);
    return base->work != before;
}

void runtime_trace_now(struct runtime_tracer *tracer, size_t object)
{
    trace_object(tracer, object);
}
