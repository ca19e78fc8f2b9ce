/*
 * The memory behind the space. Only what is committed is charged, locked or dumped.
 *
 * The *extent* is the blocks that have addresses and side tables, and never shrinks. Within it
 * blocks are committed a chunk at a time, before they are taken, and a chunk that is given back
 * whole is decommitted. Nothing reads a free block's bytes.
 *
 * All but the first two calls need the space's lock.
 */
#ifndef RAMPGC_GC_SPACE_COMMIT_H
#define RAMPGC_GC_SPACE_COMMIT_H

#include "gc/os/huge_pages.h"
#include "gc/os/window.h"

#define MOST_SIDE_TABLES 64

struct space;
struct write_tracker;

struct commitment {
    struct window window;
    struct region blocks; /* its size is the extent */
    struct side_table {
        struct region region;
        size_t bits_per_block;
    } tables[MOST_SIDE_TABLES];
    size_t table_count;
    uint64_t *committed; /* a bit for each block */
    size_t committed_blocks;
    bool refused; /* the latest request was, so the kernel is what limits the heap */
    bool executable;
    size_t quota; /* memory_quota, when the extent last grew; atomic */
    struct huge_range huge;
    const struct write_tracker *tracker; /* is told of what is committed; or NULL */
};

/* For a space whose capacity is set. Leaves it with no extent. */
bool commit_open(struct space *space, size_t limit);
void commit_close(struct space *space);

/* A zeroed table that from now on grows with the extent, and never moves; or NULL. */
void *commit_add_table(struct space *space, size_t bits_per_block);

/* Makes those blocks usable, unless the kernel refuses. */
bool commit_blocks(struct space *space, size_t first, size_t end);

/* Decommits the whole chunks among those blocks, which nobody may be using. Their `touched` bits
 * are the caller's to clear. Returns whether there were any, and which in `first` and `end`. */
bool commit_give_back(struct space *space, size_t *first, size_t *end);

/* The first run of committed blocks in [*first, limit), as [*first, *end). */
bool commit_next_run(const struct space *space, size_t *first, size_t *end, size_t limit);

/* Brings the advice on huge pages into line with the space's eagerness. */
void commit_advise(const struct space *space);

/* Up to where memory may come with that block's, by the advice in force. */
size_t commit_unit_end(const struct space *space, size_t block);

bool commit_set_executable(struct space *space);

#endif
