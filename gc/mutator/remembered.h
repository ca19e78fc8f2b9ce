/*
 * The barrier of a runtime's heap, which names owners and not slots.
 *
 * An object is *done* if the cycle under way, or else the next minor, would not trace it by itself:
 * it is marked, or it is old and no major is marking. One rule serves minors and slices alike. A
 * store into a done object makes it dirty, unless the value is done and old too.
 *
 * Threads only add to these sets, and the collector only takes from them while those are stopped.
 * The runtime's `stop` orders the two.
 */
#ifndef RAMPGC_GC_MUTATOR_REMEMBERED_H
#define RAMPGC_GC_MUTATOR_REMEMBERED_H

#include "gc/space/runtime_cells.h"

#define BULK_OWNERS 256
#define LEAST_BULK_SLOTS 1024

/* A large array or table. For its first stores the values are remembered in its place, which keeps
 * a few that are overwritten; after that, tracing it costs no more than a few slots a store. */
struct bulk_owner {
    size_t owner;
    size_t slots;
    size_t stores; /* since the last cycle */
};

struct remembered {
    struct space_map map; /* its size is not used */
    uint64_t trusted;     /* all ones, or 0 while a major is marking */
    struct runtime_cells *cells;
    struct granule_set dirty;
    struct granule_set values; /* that bulk owners were given; they are promoted at once */
    struct bulk_owner bulk[BULK_OWNERS]; /* atomic, and only ever a hint */
};

bool remembered_create(struct remembered *remembered, struct runtime_cells *cells);

static inline uint64_t done_in(const struct remembered *remembered, size_t word)
{
    const struct bits *bits = &remembered->map.bits[word];
    return LOAD(bits->marks) | (LOAD(bits->starts) & remembered->trusted);
}

static inline bool is_done(const struct remembered *remembered, size_t object)
{
    return done_in(remembered, word_at(object)) & bit_at(object);
}

/* From any thread that traces. */
void remembered_note_bulk(struct remembered *remembered, size_t owner, size_t slots);
bool remembered_is_bulk(struct remembered *remembered, size_t owner);
void remembered_forget_bulk(struct remembered *remembered, size_t owner);

/* After a cycle: forgets the bulk owners that died or moved, and the stores of the rest. */
void remembered_review_bulk(struct remembered *remembered);

#endif
