/*
 * Finds records by an address that they hold. They are chained through a word of their own, so
 * taking one out needs no malloc. The table grows and shrinks a bucket at a time (linear hashing),
 * so no call is long; and neighbouring addresses get neighbouring buckets, which keeps it in the
 * cache.
 */
#ifndef RAMPGC_GC_REFS_ADDRESS_INDEX_H
#define RAMPGC_GC_REFS_ADDRESS_INDEX_H

#include "gc/include/basics.h"

/* The low bits of a record's chain word are its owner's. */
#define INDEX_TAG ((uintptr_t)7)

struct address_index {
    /* Which of a record's words. The key's low bits are no part of it. */
    size_t key_word;
    size_t chain_word;

    uintptr_t *buckets;
    size_t capacity;
    size_t round; /* a power of two: the buckets there were when the splitting last wrapped */
    size_t split; /* so many of those have been split since */
    size_t count; /* atomic */
};

/* Before an insertion. False if there is no memory for even a small table. */
bool index_make_room(struct address_index *index);
void index_insert(struct address_index *index, void *record);
void index_remove(struct address_index *index, const void *record, uintptr_t key);

/* The next record with that key after `previous`, which is NULL to begin; or NULL. */
void *index_find(const struct address_index *index, uintptr_t key, const void *previous);

/* `visit` must leave the chains as they are. */
void index_for_each(const struct address_index *index, void (*visit)(void *record, void *context),
                    void *context);

void index_trim(struct address_index *index);
void index_destroy(struct address_index *index);

#endif
