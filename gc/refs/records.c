#include "gc/refs/records.h"

#include "gc/os/check.h"
#include "gc/space/card_filter.h"

#include <errno.h>

void records_init(struct record_table *table, const struct space *space, enum record_kind kind,
                  size_t size)
{
    *table = (struct record_table){
        .space = space,
        .kind = kind,
        .size = (uint32_t)size,
        .reciprocal = (uint32_t)(((uint64_t)1 << 32) / size + 1),
        .groups = (uint32_t)((SEGMENT_SIZE - SEGMENT_HEADER_SIZE) / 64 / size),
    };
    lock_init(&table->lock);
}

void records_unmap(struct record_segment *unused)
{
    for (struct record_segment *next; unused; unused = next) {
        next = unused->next;
        memory_unmap(unused, SEGMENT_SIZE);
    }
}

void records_destroy(struct record_table *table)
{
    records_unmap(table->segments);
}

void records_list(struct record_segment *segment, enum segment_list list)
{
    if (segment->is_in[list])
        return;
    segment->next_in[list] = segment->table->first_in[list];
    STORE(segment->table->first_in[list], segment);
    STORE(segment->is_in[list], true);
}

struct record_segment *records_unlist_first(struct record_table *table, enum segment_list list)
{
    struct record_segment *segment = table->first_in[list];
    if (segment) {
        STORE(table->first_in[list], segment->next_in[list]);
        STORE(segment->is_in[list], false);
    }
    return segment;
}

static void list_with_lock(struct record_segment *segment, enum segment_list list)
{
    if (LIKELY(LOAD(segment->is_in[list])))
        return;
    lock_acquire(&segment->table->lock);
    records_list(segment, list);
    lock_release(&segment->table->lock);
}

/* With the lock. */
static void move_cursor(struct record_cursor *cursor, struct record_segment *segment)
{
    if (cursor->segment)
        cursor->segment->users--;
    if (segment)
        segment->users++;
    *cursor = (struct record_cursor){.segment = segment};
}

struct record_segment *records_use_first(struct record_table *table, struct record_cursor *cursor,
                                         enum segment_list list)
{
    move_cursor(cursor, table->first_in[list]);
    return cursor->segment;
}

static bool open_segment(struct record_table *table, struct record_cursor *cursor)
{
    lock_acquire(&table->lock);
    move_cursor(cursor, records_unlist_first(table, SEGMENTS_OPEN));
    lock_release(&table->lock);
    struct record_segment *segment = cursor->segment ? NULL : memory_map_aligned(SEGMENT_SIZE);
    if (segment) {
        lock_acquire(&table->lock);
        segment->table = table;
        segment->next = table->segments;
        table->segments = segment;
        move_cursor(cursor, segment);
        lock_release(&table->lock);
    }
    return cursor->segment;
}

/* Acquire, to follow what the threads that freed them did to those records. */
NEVER_INLINE static bool claim_group(struct record_cursors *cursors, struct record_table *table)
{
    struct record_cursor *cursor = &cursors->each[table->kind];
    cursors->are_in_use = true;
    do {
        for (; cursor->segment && cursor->group < table->groups; cursor->group++) {
            uint64_t *used = &cursor->segment->used[cursor->group];
            if (LOAD(*used) == UINT64_MAX)
                continue;
            cursors->shared_atomics++;
            if ((cursor->free = ~__atomic_exchange_n(used, UINT64_MAX, __ATOMIC_ACQUIRE)))
                return true;
        }
    } while (open_segment(table, cursor));
    errno = ENOMEM;
    return false;
}

void *records_take(struct record_cursors *cursors, struct record_table *table)
{
    struct record_cursor *cursor = &cursors->each[table->kind];
    if (UNLIKELY(!cursor->free) && !claim_group(cursors, table))
        return NULL;
    ramp_word *record = record_at(cursor->segment, cursor->group * 64 + lowest_bit(cursor->free));
    cursor->free &= cursor->free - 1;
    ASSERT_EACH(RECORDS, !LOAD(*record));
    return record;
}

/* Only a pause clears the flag, and none can come before this thread's next safepoint. */
void records_note_write(struct record_cursors *cursors, void *record, uintptr_t word)
{
    struct record_segment *segment = segment_of(record);
    const struct record_table *table = segment->table;
    bool *written = &segment->written[record_index(record) / 64];
    if (LOAD(*written) ||
        (table->kind != RECORD_EXTERNAL && !cards_are_needed_for(table->space, word)))
        return;
    STORE(*written, true);
    cursors->written_groups++;
    list_with_lock(segment, SEGMENTS_WRITTEN);
}

void records_set(struct record_cursors *cursors, void *record, uintptr_t word)
{
    STORE_RELEASE(*(ramp_word *)record, word);
    records_note_write(cursors, record, word);
}

/* Clearing its bit comes last: from then on the segment may be unmapped. */
void records_free(struct record_cursors *cursors, void *record)
{
    struct record_segment *segment = segment_of(record);
    struct record_cursor *cursor = &cursors->each[segment->table->kind];
    size_t index = record_index(record);
    uint64_t bit = (uint64_t)1 << index % 64;
    ASSERT_EACH(RECORDS, LOAD(segment->used[index / 64]) & bit);
    if (cursor->segment == segment && cursor->group == index / 64) {
        cursor->free |= bit;
        return;
    }
    list_with_lock(segment, SEGMENTS_OPEN);
    cursors->shared_atomics++;
    __atomic_fetch_and(&segment->used[index / 64], ~bit, __ATOMIC_RELEASE);
}

void records_drop_cursors(struct record_cursors *cursors)
{
    for (size_t index = 0; cursors->are_in_use && index < RECORD_CURSORS; index++) {
        struct record_cursor *cursor = &cursors->each[index];
        struct record_segment *segment = cursor->segment;
        if (!segment)
            continue;
        struct record_table *table = segment->table;
        if (cursor->free)
            __atomic_fetch_and(&segment->used[cursor->group], ~cursor->free, __ATOMIC_RELEASE);
        lock_acquire(&table->lock);
        if (index < RECORD_KINDS)
            records_list(segment, SEGMENTS_OPEN);
        move_cursor(cursor, NULL);
        lock_release(&table->lock);
    }
    cursors->are_in_use = false;
}

/* Each list but the open one is dropped by whoever goes through it, so those in one are left. */
void records_trim(struct record_table *table, struct record_segment **unused)
{
    lock_acquire(&table->lock);
    while (records_unlist_first(table, SEGMENTS_OPEN))
        continue;
    for (struct record_segment **link = &table->segments, *segment; (segment = *link);) {
        uint64_t any_used = 0;
        uint64_t all_used = UINT64_MAX;
        for (size_t group = 0; group < table->groups; group++) {
            uint64_t used = LOAD_ACQUIRE(segment->used[group]);
            any_used |= used;
            all_used &= used;
        }
        if (any_used || segment->users || segment->is_in[SEGMENTS_WRITTEN] ||
            segment->is_in[SEGMENTS_UNSCANNED] || segment->is_in[SEGMENTS_DUE]) {
            if (all_used != UINT64_MAX)
                records_list(segment, SEGMENTS_OPEN);
            link = &segment->next;
            continue;
        }
        *link = segment->next;
        segment->next = *unused;
        *unused = segment;
    }
    lock_release(&table->lock);
}

static void check_segment(const struct record_segment *segment)
{
    for (size_t group = 0; group < segment->table->groups; group++) {
        ASSERT(RECORDS, !segment->written[group] || segment->is_in[SEGMENTS_WRITTEN]);
        ASSERT(RECORDS, !segment->unscanned[group] || segment->is_in[SEGMENTS_UNSCANNED]);
        for (uint64_t free = ~segment->used[group]; free; free &= free - 1)
            ASSERT(RECORDS, !*record_at(segment, group * 64 + lowest_bit(free)));
    }
}

void records_check(struct record_table *table)
{
    size_t flagged[SEGMENT_LISTS] = {0};
    for (const struct record_segment *segment = table->segments; segment; segment = segment->next) {
        ASSERT(RECORDS, segment->table == table);
        check_segment(segment);
        for (enum segment_list list = 0; list < SEGMENT_LISTS; list++)
            flagged[list] += segment->is_in[list];
    }
    for (enum segment_list list = 0; list < SEGMENT_LISTS; list++) {
        for (struct record_segment *each = table->first_in[list]; each; each = each->next_in[list])
            flagged[list]--;
        ASSERT(RECORDS, !flagged[list]);
    }
}
