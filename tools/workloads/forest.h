/* Small trees that stay live, and so set the work of a major cycle. */
#ifndef RAMPGC_TOOLS_WORKLOADS_FOREST_H
#define RAMPGC_TOOLS_WORKLOADS_FOREST_H

#include "tools/workloads/node.h"

struct forest {
    struct ramp_mutator *mutator;
    struct node **trees;
    uint32_t count;
    uint32_t random;
    struct ramp_frame frame;
};

/* Counts a tree's nodes. It ends the program unless each has the value that tree_build gave it. */
int64_t tree_check(const struct node *tree, int depth);

/* It pushes a frame, so `forest` stays where it is until forest_drop. */
void forest_plant(struct forest *forest, struct run *run, int64_t live_kib);
/* Makes garbage of `count` trees, chosen at random, and grows new ones in their place. */
void forest_replace(struct forest *forest, int count);
/* Checks every node first, and returns how many there were. */
int64_t forest_drop(struct forest *forest);

#endif
