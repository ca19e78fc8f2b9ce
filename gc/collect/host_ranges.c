/* Scanning memory of which a host knows only that any word may be a reference. */
#include "gc/trace/scan.h"

#define BATCH_BYTES ((size_t)512)
#define LOOKAHEAD (2 * KIB)

/* Stores the offsets of the words that point into the heap, and returns how many do. It has no
 * branch on them, since that would be mispredicted at every other one.
 * Static data has red zones, and a blocked thread may be filling a buffer there. */
__attribute__((no_sanitize("address", "thread"))) static size_t
gather(const struct space_map *map, const volatile ramp_word *words, size_t count, size_t *offsets)
{
    const uintptr_t start = map->start;
    const size_t size = map->size;
    size_t found = 0;
#pragma GCC unroll 8
    for (size_t word = 0; word < count; word++) {
        size_t offset = words[word] - start;
        offsets[found] = offset;
        found += offset < size;
    }
    return found;
}

/* Drops those that point to the start of an object with which that scope has nothing to do. */
static size_t sift(const struct space_map *map, enum root_scope scope, size_t *offsets,
                   size_t count)
{
    size_t kept = 0;
    for (size_t index = 0; index < count; index++) {
        size_t offset = offsets[index];
        const struct bits *bits = bits_at(map, offset);
        offsets[kept] = offset;
        kept += !((scope == ROOTS_YOUNG ? bits->starts : bits->marks) & bit_at(offset));
    }
    return kept;
}

void host_visit_range(struct ramp_visitor *visitor, enum root_scope scope, uintptr_t from,
                      uintptr_t to)
{
    to -= to % WORD_SIZE;
    for (from = round_up(from, WORD_SIZE); from < to; from += BATCH_BYTES) {
        for (size_t line = 0; line < BATCH_BYTES; line += CACHE_LINE_SIZE)
            __builtin_prefetch((char *)from + LOOKAHEAD + line);
        size_t offsets[BATCH_BYTES / WORD_SIZE];
        size_t count = gather(&visitor->map, (ramp_word *)from,
                              min_size(to - from, BATCH_BYTES) / WORD_SIZE, offsets);
        visitor->found += count;
        count = sift(&visitor->map, scope, offsets, count);
        for (size_t index = 0; index < count; index++)
            visitor->ambiguous(visitor, offsets[index]);
        boost_scope_poll_at(from / BATCH_BYTES, BYTES_A_POLL / BATCH_BYTES);
    }
}

void host_visit_word(struct ramp_visitor *visitor, uintptr_t word)
{
    if (word - visitor->map.start < visitor->map.size)
        visitor->ambiguous(visitor, word - visitor->map.start);
}

void host_visit_slot(struct ramp_visitor *visitor, const void *slot)
{
    visitor_count_slot(visitor);
    host_visit_word(visitor, LOAD(*(const ramp_word *)slot));
}

size_t host_take_found(struct ramp_visitor *visitor)
{
    size_t found = visitor->found;
    visitor->found = 0;
    return found;
}
