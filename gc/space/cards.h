/*
 * The remembered set: "What was written since I last asked?"
 *
 * The barrier dirties a card and its block's summary. One harvester clears them and adds them to
 * each consumer's own set, so that none erases another's. It runs only in pauses, which order the
 * barrier's stores before its loads; that is why neither side needs a fence.
 */
#ifndef RAMPGC_GC_SPACE_CARDS_H
#define RAMPGC_GC_SPACE_CARDS_H

#include "gc/space/classes.h"

/* A trace callback can't be asked for a part. So the dirty cards of a larger object are scanned
 * conservatively instead, unless its slots lie elsewhere. */
#define LARGEST_RETRACED_OBJECT (64 * KIB)

struct space;

/* The blocks whose mask for one consumer is not empty. */
struct card_sets {
    block_index first[CARD_CONSUMERS];
    bool any_conservative; /* among the minor's */
};

static inline bool has_conservative_cards(const struct shape *shape, size_t size)
{
    return shape->kind == CELL_CONSERVATIVE ||
           (shape->kind == CELL_TRACED && size > LARGEST_RETRACED_OBJECT && !shape->outside_slots);
}

/* Threads that share a consumer's set hold its pool's lock. It returns 0 for an empty set. */
block_index cards_take(struct space *space, enum card_consumer consumer, uint64_t *mask);
void cards_drop(struct space *space, enum card_consumer consumer);

/* Has the major cycle rescan the objects between those offsets. For one thread at a time, while
 * none takes its cards. */
void cards_make_grey(struct space *space, size_t from, size_t to);

/* In a minor, from any of its threads: leaves those bytes dirty for the next. */
void cards_remember(const struct space *space, size_t from, size_t to);

/* In a pause. */
void cards_harvest(struct space *space);

#endif
