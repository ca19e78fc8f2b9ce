#include "gc/refs/finalizers.h"

#include "gc/os/check.h"
#include "gc/trace/scavenge.h"

#include <errno.h>

enum state {
    WAITING,
    DOOMED, /* found unreachable; what it reaches may still be unmarked */
    DUE = RECORD_IS_STRONG,
};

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
            ? records_take(mutator, &mutator->refs->tables[RECORD_FINALIZER])
            : NULL;
    if (!finalizer)
        return NULL;
    finalizer->finalize = finalize;
    finalizer->data = data;
    records_set(mutator, finalizer, (uintptr_t)object);
    return finalizer;
}

void ramp_finalizer_cancel(struct ramp_mutator *mutator, struct ramp_finalizer *finalizer)
{
    uintptr_t word = finalizer ? __atomic_exchange_n(&finalizer->word, 0, __ATOMIC_ACQ_REL) : 0;
    if (word & DUE)
        __atomic_fetch_sub(&mutator->refs->finalizers_due, 1, __ATOMIC_RELAXED);
    if (word)
        records_free(mutator, finalizer);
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
static struct ramp_finalizer *claim_due(struct ramp_mutator *mutator)
{
    struct record_table *table = &mutator->refs->tables[RECORD_FINALIZER];
    struct record_cursor *cursor = &mutator->cursors[DUE_CURSOR];
    mutator->has_cursors = true;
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

static bool take_due(struct ramp_mutator *mutator, struct ramp_finalizer *taken)
{
    for (struct ramp_finalizer *finalizer;
         LOAD(mutator->refs->finalizers_due) && (finalizer = claim_due(mutator));) {
        uintptr_t word = LOAD(finalizer->word);
        if (!(word & DUE) || !change(&finalizer->word, word, 0))
            continue;
        *taken = (struct ramp_finalizer){word - DUE, finalizer->finalize, finalizer->data};
        __atomic_fetch_sub(&mutator->refs->finalizers_due, 1, __ATOMIC_RELAXED);
        __atomic_fetch_add(&mutator->refs->finalizers_run, 1, __ATOMIC_RELAXED);
        mutator->shared_atomics += 4;
        records_free(mutator, finalizer);
        return true;
    }
    return false;
}

size_t ramp_finalizers_run(struct ramp_mutator *mutator, size_t most)
{
    size_t run = 0;
    for (struct ramp_finalizer finalizer; run < most; run++) {
        ramp_safepoint(mutator);
        if (!take_due(mutator, &finalizer))
            break;
        void *object = (void *)finalizer.word;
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

static inline void judge_young(ramp_word *record, void *context)
{
    struct judging *judging = context;
    const struct space_map *map = &judging->refs->space->map;
    if (!*record || (*record & RECORD_STATE) != WAITING)
        return;
    size_t now = scavenge_survivor(map, *record - map->start);
    if (now) {
        *record = map->start + now;
        return;
    }
    *record |= DUE;
    size_t index = record_index(record);
    segment_of(record)->due[index / 64] |= (uint64_t)1 << index % 64;
    records_list(segment_of(record), SEGMENTS_DUE);
    judging->count++;
}

size_t finalizers_judge_young(struct refs *refs, struct ramp_visitor *visitor)
{
    struct judging judging = {refs, 0};
    records_for_each_written(&refs->tables[RECORD_FINALIZER], judge_young, &judging);
    if (judging.count) {
        count_due(refs, judging.count);
        records_visit_written(&refs->tables[RECORD_FINALIZER], visitor);
    }
    return judging.count;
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
static inline void make_due(ramp_word *record, void *context)
{
    struct judging *judging = context;
    uintptr_t word = LOAD(*record);
    if (!(word & DOOMED))
        return;
    count_due(judging->refs, 1);
    if (!change(record, word, word - DOOMED + DUE)) {
        count_due(judging->refs, SIZE_MAX);
        return;
    }
    size_t index = record_index(record);
    __atomic_fetch_or(&segment_of(record)->due[index / 64], (uint64_t)1 << index % 64,
                      __ATOMIC_RELEASE);
    judging->count++;
}

size_t finalizers_make_due(struct refs *refs, struct record_segment *segment)
{
    struct judging judging = {refs, 0};
    if (!segment->has_doomed)
        return 0;
    segment->has_doomed = false;
    records_for_each(segment, NULL, make_due, &judging);
    lock_acquire(&segment->table->lock);
    records_list(segment, SEGMENTS_DUE);
    lock_release(&segment->table->lock);
    return judging.count;
}

void finalizers_trim(struct refs *refs)
{
    struct record_table *table = &refs->tables[RECORD_FINALIZER];
    lock_acquire(&table->lock);
    /* Cancelling leaves the bit set. Only the caller and pauses make more fall due. */
    for (struct record_segment *each = table->first_in[SEGMENTS_DUE];
         each && !LOAD(refs->finalizers_due); each = each->next_in[SEGMENTS_DUE])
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
