/* A host's calls on finalizers and links, and the order in which a pause judges them. */
#include "gc/collect/collector.h"
#include "gc/refs/finalizers.h"
#include "gc/refs/links.h"

static struct refs *refs_of(struct ramp_heap *heap)
{
    return collector_of(heap)->refs;
}

struct host_weak_counts host_weak_counts(struct ramp_heap *heap)
{
    const struct refs *refs = refs_of(heap);
    return (struct host_weak_counts){LOAD(refs->keyed.finalizers.count), LOAD(refs->finalizers_due),
                                     LOAD(refs->keyed.links.count)};
}

/* One that is due is no longer its object's to replace. */
static struct keyed_finalizer *find_waiting(const struct keyed *keyed, uintptr_t object)
{
    struct keyed_finalizer *record = NULL;
    while ((record = index_find(&keyed->finalizers, object, record)) && (record->word & DUE))
        continue;
    return record;
}

static struct keyed_finalizer *add_finalizer(struct refs *refs, uintptr_t object)
{
    struct keyed *keyed = &refs->keyed;
    struct keyed_finalizer *record =
        index_make_room(&keyed->finalizers)
            ? records_take(&keyed->cursors, &refs->tables[RECORD_FINALIZER])
            : NULL;
    if (!record)
        return NULL;
    STORE(record->data, NULL);
    records_set(&keyed->cursors, record, object);
    index_insert(&keyed->finalizers, record);
    STORE(keyed->finalizers_added, keyed->finalizers_added + 1);
    return record;
}

static struct host_finalizer read_finalizer(const struct keyed_finalizer *record, void *object)
{
    return (struct host_finalizer){object, record->finalize, record->data, keyed_order_of(record)};
}

static void drop_finalizer(struct keyed *keyed, struct keyed_finalizer *record, uintptr_t object)
{
    index_remove(&keyed->finalizers, record, object);
    STORE(record->word, 0);
    records_free(&keyed->cursors, record);
}

bool host_finalizer_exchange(struct ramp_heap *heap, struct host_finalizer *finalizer)
{
    struct refs *refs = refs_of(heap);
    struct keyed *keyed = &refs->keyed;
    struct host_finalizer wanted = *finalizer;
    uintptr_t object = (uintptr_t)wanted.object & ~RECORD_STATE;
    size_t offset = object - refs->space->map.start;
    size_t cell = space_has_reached(refs->space, offset) ? cells_find(refs->space, offset) : 0;
    /* What lies outside the heap never dies, and what reaches nothing holds nothing up. */
    if (!cell)
        wanted.finalize = NULL;
    else if (class_of_block(refs->space, block_at(cell))->shape.kind == CELL_LEAF &&
             wanted.order != ORDER_UNREACHABLE)
        wanted.order = ORDER_NONE;
    struct keyed_finalizer *record = find_waiting(keyed, object);
    *finalizer = record ? read_finalizer(record, wanted.object) : (struct host_finalizer){0};
    if (!wanted.finalize) {
        if (record)
            drop_finalizer(keyed, record, object);
        return true;
    }
    if (!record && !(record = add_finalizer(refs, object)))
        return false;
    record->finalize = wanted.finalize;
    record->chain = (record->chain & ~INDEX_TAG) | wanted.order;
    STORE(record->data, wanted.data);
    if (wanted.data)
        records_note_write(&keyed->cursors, record, (uintptr_t)wanted.data);
    keyed->has_ordered |= wanted.order != ORDER_NONE;
    return true;
}

bool host_finalizer_take_due(struct ramp_heap *heap, struct host_finalizer *finalizer)
{
    struct refs *refs = refs_of(heap);
    void *object;
    struct keyed_finalizer *record =
        (struct keyed_finalizer *)finalizers_take_due(refs, &refs->keyed.cursors, &object);
    if (!record)
        return false;
    *finalizer = read_finalizer(record, object);
    drop_finalizer(&refs->keyed, record, (uintptr_t)object);
    return true;
}

static void force_due(void *record, void *context)
{
    struct refs *refs = context;
    finalizers_force_due(refs, &refs->keyed.cursors, record);
}

void host_finalizers_make_all_due(struct ramp_heap *heap)
{
    index_for_each(&refs_of(heap)->keyed.finalizers, force_due, refs_of(heap));
}

static void announce_if_new(void *argument, void *announce)
{
    struct keyed_finalizer *record = argument;
    if (!(record->word & DUE) || (record->chain & ANNOUNCED))
        return;
    record->chain |= ANNOUNCED;
    (*(void (**)(void *))announce)((void *)(record->word - DUE));
}

void host_finalizers_announce(struct ramp_heap *heap, void (*announce)(void *object))
{
    index_for_each(&refs_of(heap)->keyed.finalizers, announce_if_new, &announce);
}

int host_link_add(struct ramp_heap *heap, enum link_length length, void **link, const void *target)
{
    return links_add(refs_of(heap), length, (uintptr_t)link, (uintptr_t)target);
}

int host_link_move(struct ramp_heap *heap, enum link_length length, void **link, void **new_link)
{
    return links_move(refs_of(heap), length, (uintptr_t)link, (uintptr_t)new_link);
}

int host_link_remove(struct ramp_heap *heap, enum link_length length, void **link)
{
    return links_remove(refs_of(heap), length, (uintptr_t)link);
}

void host_weak_trim(struct ramp_heap *heap)
{
    index_trim(&refs_of(heap)->keyed.finalizers);
    index_trim(&refs_of(heap)->keyed.links);
}

void hosting_judge(struct collector *collector, struct cycle *cycle, struct tracer *tracer,
                   bool is_major)
{
    const struct host *host = collector->world->host;
    struct trial trial = {.refs = collector->refs, .tracer = tracer, .is_major = is_major};
    host->before_verdict();
    links_clear_short(&trial);
    finalizers_judge(&trial);
    links_clear_the_rest(&trial);
    cycle->finalizers_queued += trial.finalizers_queued;
    cycle->weak_cleared += trial.links_cleared;
    host->after_verdict(&(struct host_verdict){is_major, trial.finalizers_queued,
                                               trial.links_cleared, trial.object_in_cycle});
}
