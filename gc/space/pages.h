/*
 * dirty=kernel: written pages become dirty cards, so no consumer knows which answer it got.
 *
 * Pages are protected only in a pause, after its harvest, so no write goes unseen. Protected are
 * the old blocks that can hold references, unless they are written so often that scanning them
 * costs less than their faults. The collector may stop *watching* at any time. If it asks all the
 * same, everything counts as written.
 */
#ifndef RAMPGC_GC_SPACE_PAGES_H
#define RAMPGC_GC_SPACE_PAGES_H

#include "gc/os/tracker.h"
#include "gc/policy/options.h"
#include "gc/space/blocks.h"

struct page_history;
struct space;

struct pages {
    /* These two change only in pauses, and are atomic for the statistics. */
    enum ramp_tracking tracking;
    int refusal; /* an errno */

    bool is_watching; /* the last pause protected what it should */
    bool has_barriers;
    struct write_tracker tracker;
    /* A bit for each block. While it is watching, one with old references is in either. */
    uint64_t *guarded; /* was protected, so the kernel is asked about it */
    uint64_t *open; /* is to be considered for that; if it is not guarded, it counts as written */
    struct page_history *history;
    uint16_t round;
};

/* Chooses the tracking. A refusal by the kernel is no failure. */
bool pages_create(struct space *space, const struct options *options);
void pages_destroy(struct pages *pages);

/* In pages. */
struct tracking_cost {
    size_t faults; /* since the last harvest */
    size_t walked;
};

/* In a pause, before cards_harvest. */
struct tracking_cost pages_harvest(struct space *space);

/* In a pause, with the space's lock: the collector is about to write to this block. */
void pages_note_write(struct pages *pages, block_index block);

/* In a minor: the block or span was allocated into, and holds old objects now. */
void pages_note_young(struct pages *pages, block_index first, size_t count);

/* In a pause that has collected the young generation: protects pages for the next harvest, or
 * leaves them all unprotected. The second call does so only if that is a change. */
void pages_protect(struct space *space, bool watching);
void pages_set_watching(struct space *space, bool watching);

/* For the major's driver: spares the mutators the faults on free blocks. */
void pages_unprotect(const struct space *space, block_index from, block_index to);

/* In the child of a fork, whose descriptors still stand for the parent's memory. */
void pages_forked(struct pages *pages);

#endif
