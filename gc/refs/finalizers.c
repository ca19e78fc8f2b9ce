#include "gc/refs/finalizers.h"

#include "gc/os/check.h"
#include "gc/trace/scavenge.h"

#include <errno.h>

#define DUE_CURSOR RECORD_KINDS

struct ramp_finalizer *ramp_finalizer_add(struct ramp_mutator *mutator, void *object,
                                          ramp_finalizer_fn *finalize, void *data)
{
    if (!finalize) {
        errno = EINVAL;
        return NULL;
    }
    struct ramp_finalizer *finalizer =
        refs_is_object(mutator->refs, object)
            ? records_take(&mutator->cursors, &mutator->refs->tables[RECORD_FINALIZER])
            : NULL;
    if (!finalizer)
        return NULL;
    finalizer->finalize = finalize;
    finalizer->data = data;
    records_set(&mutator->cursors, finalizer, (uintptr_t)object);
    return finalizer;
}

void ramp_finalizer_cancel(struct ramp_mutator *mutator, struct ramp_finalizer *finalizer)
{
    uintptr_t word = finalizer ? __atomic_exchange_n(&finalizer->word, 0, __ATOMIC_ACQ_REL) : 0;
    if (word & DUE)
        __atomic_fetch_sub(&mutator->refs->finalizers_due, 1, __ATOMIC_RELAXED);
    if (word)
        records_free(&mutator->cursors, finalizer);
}

static bool change(ramp_word *word, uintptr_t from, uintptr_t to)
{
    return __atomic_compare_exchange_n(word, &from, to, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
}

/* With the lock: takes the segments with nothing due off the front of the list. */
static void drop_finished_segments(struct record_table *table)
{
    for (struct record_segment *first; (first = table->first_in[SEGMENTS_DUE]);) {
        for (size_t group = 0; group < table->groups; group++)
            if (LOAD(first->due[group]))
                return;
        records_unlist_first(table, SEGMENTS_DUE);
    }
}

/* A record that may be due, or NULL. It may have been cancelled since, and used again. */
static struct ramp_finalizer *claim_due(struct refs *refs, struct record_cursors *cursors)
{
    struct record_table *table = &refs->tables[RECORD_FINALIZER];
    struct record_cursor *cursor = &cursors->each[DUE_CURSOR];
    cursors->are_in_use = true;
    for (bool found = true; found;) {
        for (; cursor->segment && cursor->group < table->groups; cursor->group++) {
            uint64_t *due = &cursor->segment->due[cursor->group];
            for (uint64_t bits; (bits = LOAD(*due));) {
                uint64_t bit = (uint64_t)1 << lowest_bit(bits);
                if (__atomic_fetch_and(due, ~bit, __ATOMIC_ACQUIRE) & bit)
                    return (void *)record_at(cursor->segment,
                                             cursor->group * 64 + lowest_bit(bits));
            }
        }
        lock_acquire(&table->lock);
        drop_finished_segments(table);
        found = records_use_first(table, cursor, SEGMENTS_DUE);
        lock_release(&table->lock);
    }
    return NULL;
}

struct ramp_finalizer *finalizers_take_due(struct refs *refs, struct record_cursors *cursors,
                                           void **object)
{
    for (struct ramp_finalizer *finalizer;
         LOAD(refs->finalizers_due) && (finalizer = claim_due(refs, cursors));) {
        uintptr_t word = LOAD(finalizer->word);
        if (!(word & DUE) || !change(&finalizer->word, word, 0))
            continue;
        *object = (void *)(word - DUE);
        __atomic_fetch_sub(&refs->finalizers_due, 1, __ATOMIC_RELAXED);
        __atomic_fetch_add(&refs->finalizers_run, 1, __ATOMIC_RELAXED);
        cursors->shared_atomics += 4;
        return finalizer;
    }
    return NULL;
}

size_t ramp_finalizers_run(struct ramp_mutator *mutator, size_t most)
{
    size_t run = 0;
    for (void *object; run < most; run++) {
        ramp_safepoint(mutator);
        struct ramp_finalizer *due = finalizers_take_due(mutator->refs, &mutator->cursors, &object);
        if (!due)
            break;
        struct ramp_finalizer finalizer = {0, due->finalize, due->data};
        records_free(&mutator->cursors, due);
        struct ramp_frame frame;
        ramp_frame_push(mutator, &frame, &object, 1);
        finalizer.finalize(mutator, object, finalizer.data);
        /* On a fiber, it may have come back on another thread. */
        mutator = mutator_running();
        ramp_frame_pop(mutator, &frame);
    }
    return run;
}

static void count_due(struct refs *refs, size_t change)
{
    __atomic_fetch_add(&refs->finalizers_due, change, __ATOMIC_RELAXED);
}

struct judging {
    struct refs *refs;
    size_t count;
};

/* In a pause, where nothing races for the word. */
static inline void fall_due(ramp_word *record)
{
    size_t index = record_index(record);
    *record |= DUE;
    segment_of(record)->due[index / 64] |= (uint64_t)1 << index % 64;
    records_list(segment_of(record), SEGMENTS_DUE);
}

static inline bool is_waiting(const ramp_word *record)
{
    return *record && (*record & RECORD_STATE) == WAITING;
}

struct child_visitor {
    struct ramp_visitor visitor;
    struct ramp_visitor *tracer;
    size_t ignored;
};

static void keep_child(struct ramp_visitor *visitor, size_t offset)
{
    const struct child_visitor *children = (struct child_visitor *)visitor;
    if (!children->ignored || cells_find(visitor->space, offset) != children->ignored)
        children->tracer->ambiguous(children->tracer, offset);
}

/* An object that is alive after this lies on a cycle, and so is never finalized. */
static inline void keep_what_it_reaches(ramp_word *record, void *context)
{
    struct trial *trial = context;
    struct space *space = trial->refs->space;
    enum finalizer_order order = keyed_order_of(record);
    if (order == ORDER_NONE || !is_waiting(record) || !trial_is_dead(trial, *record))
        return;
    trial->has_last_order |= order == ORDER_UNREACHABLE;
    size_t object = cells_find(space, *record - space->map.start);
    if (!object || class_of_block(space, block_at(object))->shape.kind == CELL_LEAF)
        return;
    struct child_visitor children = {visitor_new(space, NULL, keep_child), &trial->tracer->visitor,
                                     order == ORDER_IGNORE_SELF ? object : 0};
    scan_object_slowly(&children.visitor, object);
    trial_trace(trial);
    if (!trial_is_dead(trial, *record))
        trial->object_in_cycle = (void *)*record;
}

static inline void follow_or_fall_due(ramp_word *record, void *context)
{
    struct trial *trial = context;
    const struct space_map *map = &trial->refs->space->map;
    if (!is_waiting(record))
        return;
    size_t now = scavenge_survivor(map, *record - map->start);
    if (now) {
        *record = map->start + now;
        return;
    }
    fall_due(record);
    trial->finalizers_queued++;
}

static inline void fall_due_in_order(ramp_word *record, void *context)
{
    struct trial *trial = context;
    if (!is_waiting(record) || !trial_is_dead(trial, *record) ||
        (trial->has_last_order && keyed_order_of(record) == ORDER_UNREACHABLE))
        return;
    fall_due(record);
    trial->finalizers_queued++;
}

static inline void keep_if_due(ramp_word *record, void *context)
{
    struct ramp_visitor *visitor = &((struct trial *)context)->tracer->visitor;
    if (!(*record & DUE))
        return;
    if (segment_of(record)->table->is_keyed)
        host_visit_word(visitor, *record - DUE);
    else
        records_visit_one(record, visitor);
}

/* All are found before any is revived. */
ALWAYS_INLINE void queue_and_revive(struct trial *trial, record_fn *judge)
{
    size_t before = trial->finalizers_queued;
    trial_for_each(trial, RECORD_FINALIZER, judge);
    if (trial->finalizers_queued == before)
        return;
    count_due(trial->refs, trial->finalizers_queued - before);
    trial_for_each(trial, RECORD_FINALIZER, keep_if_due);
    trial_trace(trial);
}

void finalizers_judge(struct trial *trial)
{
    if (!trial->refs->tables[RECORD_FINALIZER].is_keyed) {
        queue_and_revive(trial, follow_or_fall_due);
        return;
    }
    if (trial->refs->keyed.has_ordered)
        trial_for_each(trial, RECORD_FINALIZER, keep_what_it_reaches);
    queue_and_revive(trial, fall_due_in_order);
    if (trial->has_last_order) {
        trial->has_last_order = false;
        queue_and_revive(trial, fall_due_in_order);
    }
}

/* Its object is out of every thread's reach, so the word can't come to be the same again. */
static inline void doom(ramp_word *record, void *space)
{
    uintptr_t word = LOAD(*record);
    if ((word & RECORD_STATE) == WAITING && is_unreached(space, word) &&
        change(record, word, word | DOOMED))
        segment_of(record)->has_doomed = true;
}

void finalizers_doom(struct refs *refs, struct record_segment *segment)
{
    records_for_each(segment, NULL, doom, refs->space);
}

static inline void revive(ramp_word *record, void *visitor)
{
    if (LOAD(*record) & DOOMED)
        records_visit_one(record, visitor);
}

void finalizers_revive(struct record_segment *segment, struct ramp_visitor *visitor)
{
    if (segment->has_doomed)
        records_for_each(segment, NULL, revive, visitor);
}

/* It is counted first, so that whoever takes or cancels it never finds the count 0. */
static bool make_due_from(struct refs *refs, ramp_word *record, uintptr_t word)
{
    count_due(refs, 1);
    if (!change(record, word, (word & ~RECORD_STATE) + DUE)) {
        count_due(refs, SIZE_MAX);
        return false;
    }
    size_t index = record_index(record);
    __atomic_fetch_or(&segment_of(record)->due[index / 64], (uint64_t)1 << index % 64,
                      __ATOMIC_RELEASE);
    return true;
}

static void list_as_due(struct record_segment *segment)
{
    lock_acquire(&segment->table->lock);
    records_list(segment, SEGMENTS_DUE);
    lock_release(&segment->table->lock);
}

static inline void make_due(ramp_word *record, void *context)
{
    struct judging *judging = context;
    uintptr_t word = LOAD(*record);
    judging->count += (word & DOOMED) && make_due_from(judging->refs, record, word);
}

void finalizers_force_due(struct refs *refs, struct record_cursors *cursors, ramp_word *record)
{
    uintptr_t word = LOAD(*record);
    if ((word & DUE) || !make_due_from(refs, record, word))
        return;
    list_as_due(segment_of(record));
    records_note_write(cursors, record, word);
}

size_t finalizers_make_due(struct refs *refs, struct record_segment *segment)
{
    struct judging judging = {refs, 0};
    if (!segment->has_doomed)
        return 0;
    segment->has_doomed = false;
    records_for_each(segment, NULL, make_due, &judging);
    list_as_due(segment);
    return judging.count;
}

void finalizers_trim(struct refs *refs)
{
    struct record_table *table = &refs->tables[RECORD_FINALIZER];
    lock_acquire(&table->lock);
    /* Cancelling leaves the bit set. Only the caller and pauses make more fall due, and a host,
     * which cancels none that is. */
    for (struct record_segment *each = table->first_in[SEGMENTS_DUE];
         each && !table->is_keyed && !LOAD(refs->finalizers_due);
         each = each->next_in[SEGMENTS_DUE])
        for (size_t group = 0; group < sizeof each->due / sizeof *each->due; group++)
            STORE(each->due[group], 0);
    drop_finished_segments(table);
    lock_release(&table->lock);
}

static inline void check_if_due(ramp_word *record, void *count)
{
    size_t index = record_index(record);
    const struct record_segment *segment = segment_of(record);
    if (*record & DUE) {
        ASSERT(RECORDS, segment->is_in[SEGMENTS_DUE] && segment->due[index / 64] >> index % 64 & 1);
        ++*(size_t *)count;
    }
}

void finalizers_check(const struct refs *refs)
{
    size_t count = 0;
    for (struct record_segment *each = refs->tables[RECORD_FINALIZER].segments; each;
         each = each->next)
        records_for_each(each, NULL, check_if_due, &count);
    ASSERT(RECORDS, count == refs->finalizers_due);
}
