/*
 * Tables of small records outside the heap whose first word refers to an object: handles, pins,
 * finalizers, declarations of external bytes and a host's links. A record never moves.
 *
 * A thread claims the free records of a *group* of 64 with one atomic instruction, and takes the
 * table's lock only to change to another *segment*. A group is to a table what a card is to the
 * heap: a minor visits it only if it was written, and a major visits it once, beside the mutators,
 * and again after each minor that found it written.
 *
 * All calls are made inside the world, or in a pause.
 */
#ifndef RAMPGC_GC_REFS_RECORDS_H
#define RAMPGC_GC_REFS_RECORDS_H

#include "gc/mutator/mutator.h"
#include "gc/trace/scan.h"

enum record_kind {
    RECORD_PIN,
    RECORD_HANDLE,
    RECORD_VALUE,
    /* The rest keep their objects alive only in the state RECORD_IS_STRONG. */
    RECORD_FINALIZER,
    RECORD_EXTERNAL,
    RECORD_LINK,
    RECORD_KINDS
};

/* They have a state in the low bits of the first word. */
#define RECORD_STATE ((uintptr_t)7)
#define RECORD_IS_STRONG ((uintptr_t)4)

#define SEGMENT_SIZE (64 * KIB)
#define SEGMENT_HEADER_SIZE (5 * KIB / 2)
#define MOST_GROUPS ((SEGMENT_SIZE - SEGMENT_HEADER_SIZE) / 64 / WORD_SIZE)

/* A written group takes a minor about as long as this many cards. */
#define CARDS_FOR_A_GROUP 4

/* The lists that a segment may be in, beside that of all. */
enum segment_list {
    SEGMENTS_OPEN, /* may have free records */
    SEGMENTS_WRITTEN,
    SEGMENTS_UNSCANNED, /* by the major; only its driver and pauses use this one */
    SEGMENTS_DUE,
    SEGMENT_LISTS
};

struct record_segment {
    struct record_table *table;
    struct record_segment *next;
    struct record_segment *next_in[SEGMENT_LISTS];
    bool is_in[SEGMENT_LISTS];
    bool has_doomed;
    unsigned users; /* cursors */
    bool written[MOST_GROUPS];
    bool unscanned[MOST_GROUPS];
    uint64_t used[MOST_GROUPS];    /* or claimed; atomic */
    uint64_t due[MOST_GROUPS / 2]; /* finalizers that may be; atomic */
    /* A host's records whose objects the major has not seen marked. */
    uint64_t suspects[MOST_GROUPS / 2];
};

_Static_assert(sizeof(struct record_segment) <= SEGMENT_HEADER_SIZE, "the records follow");

struct record_table {
    const struct space *space;
    enum record_kind kind;
    bool is_keyed; /* it holds a host's records: see keyed.h */
    uint32_t size; /* of a record */
    uint32_t reciprocal;
    uint32_t groups;             /* in a segment */
    struct record_segment *walk; /* what is left of the major cycle's walk over all */

    struct lock lock; /* guards the rest, and each segment's lists and users */
    struct record_segment *segments;
    struct record_segment *first_in[SEGMENT_LISTS];
};

void records_init(struct record_table *table, const struct space *space, enum record_kind kind,
                  size_t size);
void records_destroy(struct record_table *table);
void records_check(struct record_table *table);

/* A record whose first word is 0, or NULL with errno set. */
void *records_take(struct record_cursors *cursors, struct record_table *table);

/* Sets its first word, with release, and notes the write. */
void records_set(struct record_cursors *cursors, void *record, uintptr_t word);

/* For a record that has come to refer to `word` in another way. */
void records_note_write(struct record_cursors *cursors, void *record, uintptr_t word);

/* One whose first word is 0 again. */
void records_free(struct record_cursors *cursors, void *record);

/* With the lock: has a cursor use the first segment of a list, if any, and returns that. */
struct record_segment *records_use_first(struct record_table *table, struct record_cursor *cursor,
                                         enum segment_list list);

/* By their owner, or in a pause: gives back what they hold. */
void records_drop_cursors(struct record_cursors *cursors);

/* These two need the lock, but for the lists that only pauses and the major's driver change. */
void records_list(struct record_segment *segment, enum segment_list list);
struct record_segment *records_unlist_first(struct record_table *table, enum segment_list list);

/* For the major's driver: takes out the segments that are empty, and adds them to `unused`. They
 * are then unmapped from anywhere. */
void records_trim(struct record_table *table, struct record_segment **unused);
void records_unmap(struct record_segment *unused);

static inline struct record_segment *segment_of(const void *record)
{
    return (struct record_segment *)((uintptr_t)record & ~(SEGMENT_SIZE - 1));
}

static inline size_t record_index(const void *record)
{
    size_t within = (uintptr_t)record % SEGMENT_SIZE - SEGMENT_HEADER_SIZE;
    return within * segment_of(record)->table->reciprocal >> 32;
}

static inline ramp_word *record_at(const struct record_segment *segment, size_t index)
{
    return (ramp_word *)((char *)segment + SEGMENT_HEADER_SIZE + index * segment->table->size);
}

typedef void record_fn(ramp_word *record, void *context);

/* The records in use of the groups that have their flag, or of all for NULL. Returns how many. */
ALWAYS_INLINE size_t records_for_each(const struct record_segment *segment, const bool *flags,
                                      record_fn *visit, void *context)
{
    size_t count = 0;
    for (size_t group = 0; group < segment->table->groups; group++) {
        uint64_t used = !flags || flags[group] ? LOAD(segment->used[group]) : 0;
        for (; used; used &= used - 1, count++)
            visit(record_at(segment, group * 64 + lowest_bit(used)), context);
    }
    return count;
}

/* In a minor. */
ALWAYS_INLINE void records_for_each_written(const struct record_table *table, record_fn *visit,
                                            void *context)
{
    for (const struct record_segment *segment = table->first_in[SEGMENTS_WRITTEN]; segment;
         segment = segment->next_in[SEGMENTS_WRITTEN])
        records_for_each(segment, segment->written, visit, context);
}

/* record_visits.c. Without `weak_too` these pass over the records that keep nothing alive. */
void records_visit_one(ramp_word *record, struct ramp_visitor *visitor);
void records_visit_written(const struct record_table *table, struct ramp_visitor *visitor);
void records_visit_all(const struct record_table *table, struct ramp_visitor *visitor,
                       bool weak_too);

/* For the major: one segment of its walk, or else one that is unscanned. Returns the bytes that it
 * looked at, which are 0 only if there is neither. */
size_t records_visit_next(struct record_table *table, struct ramp_visitor *visitor, bool weak_too);

/* After a minor: passes what was written on to the major, if one is listening. A group that still
 * refers to something young stays written. */
void records_end_minor(struct record_table *table, const struct space *space, bool any_young);

#endif
