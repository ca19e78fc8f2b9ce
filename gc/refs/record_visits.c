/* The cycles' visits to a table of records. */
#include "gc/refs/keyed.h"

#include <string.h>

static void visit_pin(ramp_word *record, void *context)
{
    struct ramp_visitor *visitor = context;
    size_t offset = LOAD(*record) - visitor->map.start;
    if (offset < visitor->map.size) {
        visitor->found++;
        visitor->ambiguous(visitor, offset);
    }
}

static void visit_handle(ramp_word *record, void *context)
{
    struct ramp_visitor *visitor = context;
    if (scan_reference(visitor, visitor->edge, record))
        visitor->found++;
}

static void visit_value(ramp_word *record, void *context)
{
    struct ramp_visitor *visitor = context;
    if (scan_value(visitor, visitor->edge, record))
        visitor->found++;
}

static void visit_in_any_state(ramp_word *record, void *context)
{
    struct ramp_visitor *visitor = context;
    uintptr_t word = LOAD(*record);
    size_t target = (word & ~RECORD_STATE) - visitor->map.start;
    if (target >= visitor->map.size)
        return;
    visitor->found += (word & RECORD_IS_STRONG) != 0;
    size_t moved = visitor->edge(visitor, record, target);
    if (moved != target)
        STORE(*record, word - target + moved);
}

static void visit_if_strong(ramp_word *record, void *visitor)
{
    if (LOAD(*record) & RECORD_IS_STRONG)
        visit_in_any_state(record, visitor);
}

void records_visit_one(ramp_word *record, struct ramp_visitor *visitor)
{
    static record_fn *const visits[RECORD_KINDS] = {visit_pin, visit_handle, visit_value,
                                                    visit_in_any_state, visit_in_any_state};
    visits[segment_of(record)->table->kind](record, visitor);
}

static size_t visit_segment(const struct record_segment *segment, const bool *flags,
                            struct ramp_visitor *visitor, bool weak_too)
{
    boost_scope_poll();
    if (segment->table->is_keyed)
        return keyed_visit_segment(segment, flags, visitor);
    switch (segment->table->kind) {
    case RECORD_PIN:
        return records_for_each(segment, flags, visit_pin, visitor);
    case RECORD_HANDLE:
        return records_for_each(segment, flags, visit_handle, visitor);
    case RECORD_VALUE:
        return records_for_each(segment, flags, visit_value, visitor);
    default:
        if (weak_too)
            return records_for_each(segment, flags, visit_in_any_state, visitor);
        /* A strong record's segment is in that list, unless a thread is just taking the record. */
        return LOAD(segment->is_in[SEGMENTS_DUE])
                   ? records_for_each(segment, flags, visit_if_strong, visitor)
                   : 0;
    }
}

void records_visit_written(const struct record_table *table, struct ramp_visitor *visitor)
{
    for (const struct record_segment *segment = table->first_in[SEGMENTS_WRITTEN]; segment;
         segment = segment->next_in[SEGMENTS_WRITTEN])
        visit_segment(segment, segment->written, visitor, false);
}

void records_visit_all(const struct record_table *table, struct ramp_visitor *visitor,
                       bool weak_too)
{
    for (struct record_segment *segment = table->segments; segment; segment = segment->next) {
        visit_segment(segment, NULL, visitor, weak_too);
        if (table->is_keyed)
            memset(segment->suspects, 0xff, sizeof segment->suspects);
    }
}

size_t records_visit_next(struct record_table *table, struct ramp_visitor *visitor, bool weak_too)
{
    struct record_segment *segment = table->walk;
    const bool *flags = NULL;
    if (segment)
        table->walk = segment->next;
    else if ((segment = records_unlist_first(table, SEGMENTS_UNSCANNED)))
        flags = segment->unscanned;
    else
        return 0;
    size_t count = visit_segment(segment, flags, visitor, weak_too);
    if (table->is_keyed)
        count = keyed_note_suspects(segment, flags, &visitor->map);
    memset(segment->unscanned, 0, sizeof segment->unscanned);
    return CARD_SIZE + count * table->size;
}

/* A value that only looks like a reference to something young costs one more visit at a time. */
static bool holds_young(const struct record_segment *segment, size_t group,
                        const struct space *space)
{
    uintptr_t mask =
        segment->table->kind == RECORD_VALUE ? ~space->values.strip_mask : ~RECORD_STATE;
    for (uint64_t used = segment->used[group]; used; used &= used - 1) {
        size_t offset =
            (*record_at(segment, group * 64 + lowest_bit(used)) & mask) - space->map.start;
        if (offset < space->map.size &&
            (tag_of(&space->map, head_of(space, block_at(offset))) & TAG_YOUNG) &&
            is_aged(&space->map, cells_find(space, offset)))
            return true;
    }
    return false;
}

void records_end_minor(struct record_table *table, const struct space *space, bool any_young)
{
    struct record_segment *written = table->first_in[SEGMENTS_WRITTEN];
    table->first_in[SEGMENTS_WRITTEN] = NULL;
    for (struct record_segment *segment; (segment = written);) {
        written = segment->next_in[SEGMENTS_WRITTEN];
        segment->is_in[SEGMENTS_WRITTEN] = false;
        for (size_t group = 0; group < table->groups; group++) {
            if (!segment->written[group])
                continue;
            if (space_rescans_cards(space)) {
                segment->unscanned[group] = true;
                records_list(segment, SEGMENTS_UNSCANNED);
            }
            segment->written[group] = any_young && holds_young(segment, group, space);
            if (segment->written[group])
                records_list(segment, SEGMENTS_WRITTEN);
        }
    }
}
