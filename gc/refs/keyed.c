#include "gc/refs/keyed.h"

#include "gc/refs/finalizers.h"

_Static_assert(offsetof(struct keyed_finalizer, data) == offsetof(struct ramp_finalizer, data),
               "one queue serves both");

void keyed_init(struct refs *refs)
{
    struct record_table *finalizers = &refs->tables[RECORD_FINALIZER];
    records_init(finalizers, refs->space, RECORD_FINALIZER, sizeof(struct keyed_finalizer));
    finalizers->is_keyed = refs->tables[RECORD_LINK].is_keyed = true;
    refs->keyed.finalizers.chain_word = offsetof(struct keyed_finalizer, chain) / WORD_SIZE;
    refs->keyed.links.key_word = offsetof(struct link, place) / WORD_SIZE;
    refs->keyed.links.chain_word = offsetof(struct link, chain) / WORD_SIZE;
}

void keyed_destroy(struct keyed *keyed)
{
    index_destroy(&keyed->finalizers);
    index_destroy(&keyed->links);
}

static inline void visit_finalizer(ramp_word *record, void *context)
{
    struct ramp_visitor *visitor = context;
    uintptr_t word = LOAD_ACQUIRE(*record);
    if (word & DUE) {
        visitor->found++;
        host_visit_word(visitor, word - DUE);
    }
    void *data = word ? LOAD(((struct keyed_finalizer *)record)->data) : NULL;
    if (data)
        host_visit_word(visitor, (uintptr_t)data);
}

size_t keyed_visit_segment(const struct record_segment *segment, const bool *flags,
                           struct ramp_visitor *visitor)
{
    return segment->table->kind == RECORD_FINALIZER
               ? records_for_each(segment, flags, visit_finalizer, visitor)
               : 0;
}

/* What lies past the map is young. */
static inline bool may_be_dead(const struct space *space, const struct space_map *map,
                               uintptr_t address)
{
    size_t offset = address - map->start;
    if (offset >= map->size)
        return offset < space->capacity;
    return !has_mark(map, cells_find(space, offset));
}

size_t keyed_note_suspects(struct record_segment *segment, const bool *flags,
                           const struct space_map *map)
{
    const struct record_table *table = segment->table;
    size_t count = 0;
    for (size_t group = 0; group < table->groups; group++) {
        if (flags && !flags[group])
            continue;
        uint64_t suspects = 0;
        for (uint64_t used = LOAD(segment->used[group]); used; used &= used - 1, count++) {
            const ramp_word *record = record_at(segment, group * 64 + lowest_bit(used));
            if (may_be_dead(table->space, map, LOAD(*record)) ||
                (table->kind == RECORD_LINK &&
                 may_be_dead(table->space, map, LOAD(((const struct link *)record)->place))))
                suspects |= used & -used;
        }
        segment->suspects[group] = suspects;
    }
    return count;
}

static inline void keep_object(ramp_word *record, void *visitor)
{
    host_visit_word(visitor, *record);
}

static inline void keep_both_ends(ramp_word *record, void *visitor)
{
    if (!*record)
        return;
    host_visit_word(visitor, *record);
    host_visit_word(visitor, ((struct link *)record)->place);
}

void keyed_keep_young(struct refs *refs, struct ramp_visitor *visitor)
{
    records_for_each_written(&refs->tables[RECORD_FINALIZER], keep_object, visitor);
    records_for_each_written(&refs->tables[RECORD_LINK], keep_both_ends, visitor);
}
