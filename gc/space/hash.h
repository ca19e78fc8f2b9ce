/*
 * Identity hashes. An object that can't move hashes its address. Any other gets a number in a side
 * table, which costs memory only for the blocks that have one, and which follows it when it moves.
 * The number of a dead object is not erased: the next object in that cell takes it over.
 *
 * The table is made for the first hash. If the kernel refuses it, every hash is of an address, and
 * the blocks that have one stay where they are.
 */
#ifndef RAMPGC_GC_SPACE_HASH_H
#define RAMPGC_GC_SPACE_HASH_H

#include "gc/space/space.h"

uint32_t hash_of(struct space *space, const void *object);

/* In a pause, for an object that was copied out of a block with TAG_HASHED. */
void hash_follow(struct space *space, size_t from, size_t to);

/* In a pause, for a block with that tag. */
static inline bool hash_holds_in_place(const struct space *space, uint32_t tag)
{
    return (tag & TAG_HASHED) && !space->hashes;
}

#endif
