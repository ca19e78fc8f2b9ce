/* A program in phases, each of which builds its data and then drops all of it. */
#include "tools/workloads/node.h"

enum {
    PHASES = 20,
    LINK_BYTES = 1024 * 1024 / SMALL_TREES_PER_MIB,
};

/* The data is a list, through `left`, with a small tree on the right of each link. */
static void build(struct run *run, struct node **rooted_head)
{
    struct node *tree = NULL;
    struct ramp_frame frame;
    PUSH_ROOTS(run->mutator, &frame, &tree);
    for (int64_t i = 0; i < run->n * SMALL_TREES_PER_MIB; i++) {
        tree = tree_build(run->mutator, SMALL_TREE_DEPTH);
        struct node *link = new_object(run->mutator, node_layout);
        *link = (struct node){*rooted_head, tree, i};
        *rooted_head = link;
        meter_advance(&run->meter, LINK_BYTES);
    }
    ramp_frame_pop(run->mutator, &frame);
}

/* Unlinks as it goes, so that a stale word on the stack keeps one tree alive and not the phase. */
static int64_t count_and_drop(struct run *run, struct node **rooted_head)
{
    int64_t counted = 0;
    while (*rooted_head) {
        struct node *link = *rooted_head;
        counted += 1 + tree_count(link->right);
        *rooted_head = link->left;
        ramp_store(run->mutator, &link->left, NULL);
        tree_drop(link->right);
        tree_drop(link);
        meter_advance(&run->meter, LINK_BYTES);
        ramp_safepoint(run->mutator);
    }
    return counted;
}

static int64_t run_phases(struct run *run)
{
    nodes_register(run->heap);
    struct node *head = NULL;
    struct ramp_frame frame;
    PUSH_ROOTS(run->mutator, &frame, &head);
    int64_t counted = 0;
    for (int phase = 0; phase < PHASES; phase++) {
        build(run, &head);
        counted += count_and_drop(run, &head);
    }
    ramp_frame_pop(run->mutator, &frame);
    return counted;
}

WORKLOAD(phases, .name = "phases", .summary = "build, drop and build again, 20 times",
         .n_is = "units of about 0.75 MiB", .default_n = 128, .largest_n = 1 << 20,
         .run = run_phases)
