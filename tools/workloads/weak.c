/* An array of nodes, and an array of weak references to them. A node keeps the weak reference to
 * the one that it replaced, so that major cycles have some to clear. */
#include "tools/workloads/population.h"

struct members {
    struct node **nodes;
    struct ramp_weak **weaks;
};

static void put_member(struct ramp_mutator *mutator, void *data, int64_t index, int64_t number)
{
    struct members *members = data;
    struct node *node = leaf_new(mutator, number);
    node->left = (void *)members->weaks[index];
    ramp_store(mutator, &members->nodes[index], node);
    struct ramp_weak *weak = allocated(ramp_weak_new(mutator, node));
    ramp_store(mutator, &members->weaks[index], weak);
}

static int64_t read_member(struct ramp_mutator *mutator, void *data, int64_t index)
{
    struct members *members = data;
    const struct node *node = ramp_weak_get(mutator, members->weaks[index]);
    if (!node || node != members->nodes[index])
        wrong_data("a weak reference", (intptr_t)node, (intptr_t)members->nodes[index]);
    int64_t number = node->value;
    const struct node *replaced = node->left ? ramp_weak_get(mutator, (void *)node->left) : NULL;
    if (replaced)
        expect_stored("a replaced node", replaced->value, number - 1);
    return number;
}

static int64_t run_weak(struct run *run)
{
    ramp_sized_layout layout = runtime_sized_layout(run->heap, "members", RAMP_ARRAY);
    struct members members = {0};
    struct ramp_frame frame;
    PUSH_ROOTS(run->mutator, &frame, &members);
    members.nodes = new_slots(run->mutator, layout, (size_t)run->n);
    members.weaks = new_slots(run->mutator, layout, (size_t)run->n);
    int64_t sum = population_run(run, &(struct population){put_member, read_member, &members});
    ramp_frame_pop(run->mutator, &frame);
    return sum;
}

WORKLOAD(weak, .name = "weak", .summary = "many live weak references, through major cycles",
         .n_is = "references", .default_n = 1000000, .largest_n = INT32_MAX,
         .settings = 1 << SETTING_WORK, .run = run_weak)
