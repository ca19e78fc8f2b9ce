#include "tools/workloads/map.h"

ramp_layout map_entry_layout(struct ramp_heap *heap)
{
    return runtime_layout(
        heap, "map entry", sizeof(struct map_entry),
        RAMP_WORD(struct map_entry, children[0]) | RAMP_WORD(struct map_entry, children[1]) |
            RAMP_WORD(struct map_entry, key) | RAMP_WORD(struct map_entry, value));
}

static int64_t height_of(const struct map_entry *entry)
{
    return entry ? entry->height : 0;
}

static bool taller_side(const struct map_entry *entry)
{
    return height_of(entry->children[1]) > height_of(entry->children[0]);
}

static void update_height(struct map_entry *entry)
{
    entry->height = 1 + height_of(entry->children[taller_side(entry)]);
}

/* Lifts the child on `side` into its parent's place. */
static void rotate(struct ramp_mutator *mutator, struct map_entry **link, bool side)
{
    struct map_entry *parent = *link, *child = parent->children[side];
    ramp_store(mutator, &parent->children[side], child->children[!side]);
    ramp_store(mutator, &child->children[!side], parent);
    ramp_store(mutator, link, child);
    update_height(parent);
    update_height(child);
}

/* Returns whether the subtree's height changed, so that its parent needs the same. */
static bool rebalance(struct ramp_mutator *mutator, struct map_entry **link)
{
    struct map_entry *entry = *link;
    int64_t before = entry->height;
    bool side = taller_side(entry);
    struct map_entry *tall = entry->children[side];
    if (tall && tall->height > height_of(entry->children[!side]) + 1) {
        if (height_of(tall->children[!side]) > height_of(tall->children[side]))
            rotate(mutator, &entry->children[side], !side);
        rotate(mutator, link, side);
    } else {
        update_height(entry);
    }
    return (*link)->height != before;
}

/* This and the next two also return whether the height changed. */
static bool insert(struct ramp_mutator *mutator, struct map_entry **link, struct map_entry *entry)
{
    if (!*link) {
        ramp_store(mutator, link, entry);
        return true;
    }
    bool side = string_compare(entry->key, (*link)->key) > 0;
    return insert(mutator, &(*link)->children[side], entry) && rebalance(mutator, link);
}

static bool remove_least(struct ramp_mutator *mutator, struct map_entry **link,
                         struct map_entry **least)
{
    if ((*link)->children[0])
        return remove_least(mutator, &(*link)->children[0], least) && rebalance(mutator, link);
    *least = *link;
    ramp_store(mutator, link, (*least)->children[1]);
    return true;
}

static bool remove_key(struct ramp_mutator *mutator, struct map_entry **link,
                       const struct string *key, struct map_entry **removed)
{
    struct map_entry *entry = *link;
    if (!entry)
        return false;
    int order = string_compare(key, entry->key);
    if (order)
        return remove_key(mutator, &entry->children[order > 0], key, removed) &&
               rebalance(mutator, link);
    *removed = entry;
    if (!entry->children[1]) {
        ramp_store(mutator, link, entry->children[0]);
        return true;
    }
    struct map_entry *successor;
    bool shrank = remove_least(mutator, &entry->children[1], &successor);
    ramp_store(mutator, &successor->children[0], entry->children[0]);
    ramp_store(mutator, &successor->children[1], entry->children[1]);
    successor->height = entry->height;
    ramp_store(mutator, link, successor);
    return shrank && rebalance(mutator, link);
}

void map_insert(struct ramp_mutator *mutator, struct map_entry **root, struct map_entry *entry)
{
    insert(mutator, root, entry);
}

struct map_entry *map_remove(struct ramp_mutator *mutator, struct map_entry **root,
                             const struct string *key)
{
    struct map_entry *removed = NULL;
    remove_key(mutator, root, key, &removed);
    return removed;
}
