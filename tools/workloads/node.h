/* Nodes and trees of them, which most workloads are made of. */
#ifndef RAMPGC_TOOLS_WORKLOADS_NODE_H
#define RAMPGC_TOOLS_WORKLOADS_NODE_H

#include "tools/workloads/workload.h"

struct node {
    struct node *left;
    struct node *right;
    int64_t value;
};

enum {
    /* What a node counts for in a meter's step, whatever the allocator gives it. */
    NODE_BYTES = 32,
    NODES_A_UNIT = 32768, /* 0.75 MiB */
    /* With the slot or link that holds it, a small tree counts for 4 KiB. */
    SMALL_TREE_DEPTH = 6,
    SMALL_TREES_PER_MIB = 256,
};

extern ramp_layout node_layout;

/* Once, before any other call here. */
void nodes_register(struct ramp_heap *heap);

static inline int64_t tree_nodes(int depth)
{
    return ((int64_t)2 << depth) - 1;
}

/* Every field is set, because malloc does not clear them. */
static inline struct node *leaf_new(struct ramp_mutator *mutator, int64_t value)
{
    struct node *node = new_object(mutator, node_layout);
    *node = (struct node){.value = value};
    return node;
}

/* Builds children first. Each node's value is the depth of the tree below it. */
struct node *tree_build(struct ramp_mutator *mutator, int depth);
int64_t tree_count(const struct node *tree);

/* The same for a tree of any size, in steps of the meter. */
struct node *tree_build_metered(struct ramp_mutator *mutator, struct meter *meter, int depth);
int64_t tree_count_metered(struct meter *meter, const struct node *tree, int depth);

void tree_free(struct node *tree);
void tree_free_metered(struct meter *meter, struct node *tree, int depth);

static inline void tree_drop(struct node *tree)
{
    if (FREES_BY_HAND)
        tree_free(tree);
}

static inline void tree_drop_metered(struct meter *meter, struct node *tree, int depth)
{
    if (FREES_BY_HAND)
        tree_free_metered(meter, tree, depth);
}

#endif
