#include "gc/refs/address_index.h"

#include <stdlib.h>

/* A table that fills and empties with every minor should not be resized each time. */
#define LEAST_BUCKETS ((size_t)1024)
#define LEAST_TRIMMED_BUCKETS ((size_t)16384)
#define SPARSEST 8
#define NEIGHBOURHOOD_SHIFT 12
#define GOLDEN_RATIO 0x9e3779b97f4a7c15

static uintptr_t *chain_of(const struct address_index *index, const void *record)
{
    return (uintptr_t *)record + index->chain_word;
}

static uintptr_t key_of(const struct address_index *index, const void *record)
{
    return LOAD(((const uintptr_t *)record)[index->key_word]) & ~INDEX_TAG;
}

static void *record_in(const uintptr_t *link)
{
    return (void *)(*link & ~INDEX_TAG);
}

static void point_at(uintptr_t *link, const void *record)
{
    *link = (*link & INDEX_TAG) | (uintptr_t)record;
}

static size_t bucket_count(const struct address_index *index)
{
    return index->round + index->split;
}

static uintptr_t *bucket_of(const struct address_index *index, uintptr_t key)
{
    size_t hash = key / WORD_SIZE + ((key >> NEIGHBOURHOOD_SHIFT) * GOLDEN_RATIO >> 32);
    size_t bucket = hash & (2 * index->round - 1);
    return &index->buckets[bucket < bucket_count(index) ? bucket : bucket - index->round];
}

static void chain(const struct address_index *index, void *record)
{
    uintptr_t *bucket = bucket_of(index, key_of(index, record));
    point_at(chain_of(index, record), record_in(bucket));
    *bucket = (uintptr_t)record;
}

/* Once the number of buckets has changed. */
static void rehash(const struct address_index *index, size_t bucket)
{
    void *record = record_in(&index->buckets[bucket]);
    index->buckets[bucket] = 0;
    for (void *next; record; record = next) {
        next = record_in(chain_of(index, record));
        chain(index, record);
    }
}

static bool resize(struct address_index *index, size_t capacity)
{
    uintptr_t *buckets = realloc(index->buckets, capacity * sizeof *buckets);
    if (buckets) {
        index->buckets = buckets;
        index->capacity = capacity;
    }
    return buckets;
}

/* Without memory the chains only get longer. */
bool index_make_room(struct address_index *index)
{
    if (UNLIKELY(!index->buckets)) {
        index->buckets = calloc(LEAST_BUCKETS, sizeof *index->buckets);
        index->capacity = index->round = index->buckets ? LEAST_BUCKETS : 0;
        return index->buckets;
    }
    size_t added = bucket_count(index);
    if (index->count < added || (added == index->capacity && !resize(index, 2 * added)))
        return true;
    size_t source = index->split++;
    if (index->split == index->round) {
        index->round *= 2;
        index->split = 0;
    }
    index->buckets[added] = 0;
    rehash(index, source);
    return true;
}

void index_insert(struct address_index *index, void *record)
{
    chain(index, record);
    STORE(index->count, index->count + 1);
}

void index_remove(struct address_index *index, const void *record, uintptr_t key)
{
    uintptr_t *link = bucket_of(index, key);
    while (record_in(link) != record)
        link = chain_of(index, record_in(link));
    point_at(link, record_in(chain_of(index, record)));
    STORE(index->count, index->count - 1);
}

void *index_find(const struct address_index *index, uintptr_t key, const void *previous)
{
    if (!index->count)
        return NULL;
    void *record = record_in(previous ? chain_of(index, previous) : bucket_of(index, key));
    while (record && key_of(index, record) != key)
        record = record_in(chain_of(index, record));
    return record;
}

void index_for_each(const struct address_index *index, void (*visit)(void *record, void *context),
                    void *context)
{
    for (size_t bucket = 0; bucket < bucket_count(index); bucket++)
        for (void *record = record_in(&index->buckets[bucket]); record;
             record = record_in(chain_of(index, record)))
            visit(record, context);
}

void index_trim(struct address_index *index)
{
    while (bucket_count(index) > max_size(SPARSEST * index->count, LEAST_TRIMMED_BUCKETS)) {
        if (!index->split)
            index->split = index->round /= 2;
        index->split--;
        rehash(index, bucket_count(index));
    }
    if (index->capacity > 2 * index->round)
        resize(index, 2 * index->round);
}

void index_destroy(struct address_index *index)
{
    free(index->buckets);
}
