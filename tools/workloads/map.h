/* An ordered map in the heap: an AVL tree with string keys. No call here is a safepoint. */
#ifndef RAMPGC_TOOLS_WORKLOADS_MAP_H
#define RAMPGC_TOOLS_WORKLOADS_MAP_H

#include "tools/workloads/text.h"

struct map_entry {
    struct map_entry *children[2]; /* the lesser keys, and the greater */
    struct string *key;
    void *value;
    int64_t height;
};

ramp_layout map_entry_layout(struct ramp_heap *heap);

/* `entry` has a key that the map lacks, no children and a height of 1. */
void map_insert(struct ramp_mutator *mutator, struct map_entry **root, struct map_entry *entry);

/* Returns the entry that it took out, or NULL. */
struct map_entry *map_remove(struct ramp_mutator *mutator, struct map_entry **root,
                             const struct string *key);

#endif
