/* An array of nodes that all have finalizers. */
#include "tools/workloads/population.h"

enum {
    REPLACED = -1,
    FINALIZED = -2,
};

static void finalize(struct ramp_mutator *mutator, void *object, void *data)
{
    (void)mutator, (void)data;
    struct node *node = object;
    expect_stored("a node whose finalizer is due", node->value, REPLACED);
    node->value = FINALIZED;
}

static void put_member(struct ramp_mutator *mutator, void *members, int64_t index, int64_t number)
{
    struct node *node = leaf_new(mutator, number);
    allocated(ramp_finalizer_add(mutator, node, finalize, NULL));
    struct node **nodes = *(struct node ***)members;
    if (nodes[index])
        nodes[index]->value = REPLACED;
    ramp_store(mutator, &nodes[index], node);
}

static int64_t read_member(struct ramp_mutator *mutator, void *members, int64_t index)
{
    (void)mutator;
    struct node **nodes = *(struct node ***)members;
    return nodes[index]->value;
}

static int64_t run_finalizers(struct run *run)
{
    struct node **nodes = new_slots(
        run->mutator, runtime_sized_layout(run->heap, "nodes", RAMP_ARRAY), (size_t)run->n);
    struct ramp_frame frame;
    PUSH_ROOTS(run->mutator, &frame, &nodes);
    int64_t sum = population_run(run, &(struct population){put_member, read_member, &nodes});
    ramp_frame_pop(run->mutator, &frame);
    return sum;
}

WORKLOAD(finalizers, .name = "finalizers",
         .summary = "many live objects with finalizers, through major cycles", .n_is = "objects",
         .default_n = 1000000, .largest_n = INT32_MAX, .settings = 1 << SETTING_WORK,
         .run = run_finalizers)
