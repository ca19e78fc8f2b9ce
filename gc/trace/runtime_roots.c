/* Where the marking of a runtime's heap starts from, and what it leaves for the next. */
#include "gc/os/check.h"
#include "gc/trace/runtime_mark.h"

#include <string.h>

enum afterwards {
    KEEP_MEMBERS,
    EMPTY_SET,
};

typedef void member_fn(void *context, const struct runtime_marker *marker, size_t object);

/* `visit` may add to the set. */
static void for_each_member(const struct runtime_marker *marker, const struct granule_set *set,
                            enum afterwards afterwards, member_fn *visit, void *context)
{
    const struct space *space = marker->cells->space;
    size_t end = block_at(space->map.size);
    for (size_t block = 0; (block = bitmap_find(set->blocks, block, end, true)) < end; block++) {
        const struct cell_class *class = class_of_block(space, (block_index)block);
        uint64_t members[BIT_WORDS_PER_BLOCK];
        uint64_t any = 0;
        for (size_t word = 0; word < BIT_WORDS_PER_BLOCK; word++)
            any |= members[word] = granule_set_words(set, block)[word];
        if (afterwards == EMPTY_SET)
            memset(granule_set_words(set, block), 0, sizeof members);
        if (afterwards == EMPTY_SET || !any)
            bitmap_fill(set->blocks, block, block + 1, false);
        for (size_t word = 0; visit && word < BIT_WORDS_PER_BLOCK; word++)
            for (uint64_t left = members[word]; left; left &= left - 1)
                visit(context, marker,
                      cell_of_bit(class, block * BIT_WORDS_PER_BLOCK + word, left));
    }
}

bool runtime_marker_create(struct runtime_marker *marker, const struct ramp_runtime_config *config,
                           struct remembered *remembered, struct marker *pools)
{
    marker->config = config;
    marker->cells = remembered->cells;
    marker->remembered = remembered;
    marker->pools = pools;
    return granule_set_create(&marker->dirty_next, marker->cells->space) &&
           granule_set_create(&marker->weak_holders, marker->cells->space) &&
           granule_set_create(&marker->held, marker->cells->space) &&
           granule_set_create(&marker->held_before, marker->cells->space);
}

void runtime_marker_start(struct runtime_marker *marker, bool is_major, bool tenures, bool pins)
{
    struct remembered *remembered = marker->remembered;
    ASSERT(WORK, pool_is_empty(&marker->pools->grey) && pool_is_empty(&marker->pools->deferred));
    marker->tenures = tenures;
    marker->pins = pins;
    marker->roots_have_weak_slots = false;
    if (!is_major)
        return;
    remembered->trusted = 0;
    for_each_member(marker, &remembered->dirty, EMPTY_SET, NULL, NULL);
    for_each_member(marker, &remembered->values, EMPTY_SET, NULL, NULL);
}

struct greying {
    struct runtime_tracer *leader;
    size_t count;
};

/* One that is not done is traced if it is reached, and an unprotected one in any case. */
static void grey_owner(void *context, const struct runtime_marker *marker, size_t owner)
{
    struct greying *greying = context;
    if (!is_done(marker->remembered, owner) || has_bit(marker->cells->unprotected.granules, owner))
        return;
    /* The roots come before its trace, and could not tell that it is too large to count as held. */
    if (remembered_is_bulk(marker->remembered, owner))
        bitmap_fill(marker->held_before.granules, owner / GRANULE, owner / GRANULE + 1, false);
    remembered_forget_bulk(marker->remembered, owner);
    tracer_push(&greying->leader->tracer, work_entry_of(owner, 0));
    greying->count++;
}

static void grey_value(void *context, const struct runtime_marker *marker, size_t value)
{
    struct greying *greying = context;
    (void)marker;
    runtime_shade_in_bulk(greying->leader, value);
    greying->count++;
}

size_t runtime_mark_remembered(struct runtime_marker *marker)
{
    struct greying greying = {&marker->leader, 0};
    for_each_member(marker, &marker->remembered->dirty, EMPTY_SET, grey_owner, &greying);
    marker->leader.promotes = !marker->tenures;
    for_each_member(marker, &marker->remembered->values, EMPTY_SET, grey_value, &greying);
    runtime_shade_groups(&marker->leader);
    marker->leader.promotes = false;
    return greying.count;
}

static void trace_if_done(void *leader, const struct runtime_marker *marker, size_t object)
{
    if (is_done(marker->remembered, object))
        runtime_trace_now(leader, object);
}

/* The unprotected come first, or those that the roots had just marked would be traced twice. */
size_t runtime_mark_roots(struct runtime_marker *marker)
{
    struct runtime_tracer *leader = &marker->leader;
    struct ramp_visitor *visitor = &leader->tracer.visitor;
    size_t before = leader->tracer.work;
    size_t objects = leader->objects;
    for_each_member(marker, &marker->cells->unprotected, KEEP_MEMBERS, trace_if_done, leader);
    marker->unprotected_objects = leader->objects - objects;
    leader->owner = visitor->visited = 0;
    marker->config->roots(visitor, marker->config->data);
    marker->roots_have_weak_slots |= leader->has_weak_slots;
    leader->has_weak_slots = false;
    leader->tracer.work += visitor->visited * WORD_SIZE;
    return leader->tracer.work - before;
}

struct clearing {
    struct runtime_observer observer;
    const struct runtime_marker *marker;
    struct weak_verdict verdict;
};

static void clear_if_dead(struct runtime_observer *observer, enum reference_kind kind,
                          size_t target, void *slot)
{
    struct clearing *clearing = (struct clearing *)observer;
    if (kind != REFERENCE_WEAK)
        return;
    clearing->verdict.slots++;
    if (is_done(clearing->marker->remembered, target))
        return;
    *(ramp_word *)slot = clearing->marker->config->cleared;
    clearing->verdict.cleared++;
}

static void clear_in_holder(void *visitor, const struct runtime_marker *marker, size_t holder)
{
    marker->config->trace(space_address(&marker->remembered->map, holder), visitor,
                          marker->config->data);
}

/* The holders are traced again, since a slot that an earlier slice saw may have been freed. */
struct weak_verdict runtime_clear_weak_slots(struct runtime_marker *marker)
{
    struct clearing clearing = {runtime_observer_new(marker->cells->space, clear_if_dead), marker,
                                .verdict = {0}};
    for_each_member(marker, &marker->weak_holders, EMPTY_SET, clear_in_holder, &clearing);
    if (marker->roots_have_weak_slots)
        marker->config->roots(&clearing.observer.visitor, marker->config->data);
    return clearing.verdict;
}

static void make_dirty(void *unused, const struct runtime_marker *marker, size_t object)
{
    (void)unused;
    granule_set_add(&marker->remembered->dirty, object);
}

void runtime_marker_end(struct runtime_marker *marker)
{
    marker->remembered->trusted = UINT64_MAX;
    for_each_member(marker, &marker->dirty_next, EMPTY_SET, make_dirty, NULL);
    struct granule_set emptied = marker->held_before;
    for_each_member(marker, &emptied, EMPTY_SET, NULL, NULL);
    marker->held_before = marker->held;
    marker->held = emptied;
    remembered_review_bulk(marker->remembered);
}
