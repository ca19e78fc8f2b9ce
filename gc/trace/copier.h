/* Room for one thread's copies in the holes of old blocks, in a pause. The copies' starts, marks
 * and counts are set a run at a time. */
#ifndef RAMPGC_GC_TRACE_COPIER_H
#define RAMPGC_GC_TRACE_COPIER_H

#include "gc/space/cells.h"
#include "gc/space/hash.h"

#include <string.h>

/* Holes are cold. And an object mostly refers to ones allocated just before it. */
#define COPY_LOOKAHEAD 768

/* All but the last are offsets. */
struct copy_run {
    size_t start;
    size_t cursor;
    size_t limit;
    size_t next_class; /* that has a run */
};

/* It begins as zeros, and only the runs of the classes in use are ever touched. */
struct copier {
    struct space *space;
    uint32_t first_class;
    size_t objects;
    size_t bytes;
    struct copy_run runs[MAX_CLASSES];
};

void copier_begin(struct copier *copier, struct space *space);

/* When the class's run is used up. False if the heap has no room. */
bool copier_start_run(struct copier *copier, uint32_t class);
void copier_finish(struct copier *copier);

ALWAYS_INLINE void copy_cell(char *to, const char *from, size_t size)
{
    if (LIKELY(size <= 2 * GRANULE)) {
        memcpy(to, from, GRANULE);
        memcpy(to + size - GRANULE, from + size - GRANULE, GRANULE);
    } else if (size <= 4 * GRANULE) {
        memcpy(to, from, 2 * GRANULE);
        memcpy(to + size - 2 * GRANULE, from + size - 2 * GRANULE, 2 * GRANULE);
    } else {
        memcpy(to, from, size);
    }
}

/* Copies an object of a block with that tag, and leaves the copy's offset in its first word.
 * Returns that offset, or 0 if there is no room. The object's bits are the caller's to change. */
ALWAYS_INLINE size_t copier_move(struct copier *copier, const struct space_map *map,
                                 const struct cell_class *class, uint32_t tag, size_t from)
{
    struct copy_run *run = &copier->runs[tag & TAG_CLASS];
    if (UNLIKELY(run->cursor == run->limit) && !copier_start_run(copier, tag & TAG_CLASS))
        return 0;
    size_t to = run->cursor;
    run->cursor = to + class->size;
    __builtin_prefetch(space_address(map, to + COPY_LOOKAHEAD), 1);
    copy_cell(space_address(map, to), space_address(map, from), class->size);
    if (!class->layout)
        *layout_number_at(copier->space, class, to) = *layout_number_at(copier->space, class, from);
    if (UNLIKELY(tag & TAG_HASHED))
        hash_follow(copier->space, from, to);
    *(ramp_word *)space_address(map, from) = to;
    return to;
}

#endif
