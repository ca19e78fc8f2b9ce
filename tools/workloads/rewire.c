/* Old objects rewired at random, so that nearly every store dirties another card. Each leaf hangs
 * from one hub alone: a write that the collector misses loses it. */
#include "tools/workloads/node.h"

enum {
    /* A hub, its two leaves and its slot count for 104 bytes. */
    HUBS_PER_MIB = 10000,
    ROUNDS_PER_HUB = 8,
    /* A round reads or writes about this many cache lines' worth. */
    ROUND_BYTES = 8 * 64,
};

struct hubs {
    struct node **slots; /* a root */
    uint32_t count;
    uint32_t random;
};

static struct node *random_hub(struct hubs *hubs)
{
    return hubs->slots[(uint64_t)xorshift32(&hubs->random) * hubs->count >> 32];
}

/* The leaves' values are 0 to twice the hubs, less one. */
static void add_hub(struct ramp_mutator *mutator, struct hubs *hubs, int64_t index)
{
    struct node *node = leaf_new(mutator, index);
    ramp_store(mutator, &hubs->slots[index], node);
    node = leaf_new(mutator, 2 * index);
    ramp_store(mutator, &hubs->slots[index]->left, node);
    node = leaf_new(mutator, 2 * index + 1);
    ramp_store(mutator, &hubs->slots[index]->right, node);
}

static void swap_leaves(struct ramp_mutator *mutator, struct hubs *hubs)
{
    struct node *one = random_hub(hubs);
    struct node *other = random_hub(hubs);
    struct node *leaf = one->left;
    ramp_store(mutator, &one->left, other->right);
    ramp_store(mutator, &other->right, leaf);
}

static void renew_leaf(struct ramp_mutator *mutator, struct hubs *hubs)
{
    struct node *leaf = leaf_new(mutator, 0);
    struct node *hub = random_hub(hubs);
    leaf->value = hub->left->value + 1;
    tree_drop(hub->left);
    ramp_store(mutator, &hub->left, leaf);
}

static int64_t run_rewire(struct run *run)
{
    struct ramp_mutator *mutator = run->mutator;
    nodes_register(run->heap);
    struct hubs hubs = {.count = (uint32_t)run->n * HUBS_PER_MIB, .random = 1};
    hubs.slots = new_sized(mutator, runtime_sized_layout(run->heap, "slots", RAMP_ARRAY),
                           hubs.count * sizeof *hubs.slots);
    struct ramp_frame frame;
    PUSH_ROOTS(mutator, &frame, &hubs.slots);
    for (int64_t i = 0; i < hubs.count; i++)
        add_hub(mutator, &hubs, i);

    meter_start(&run->meter);
    for (int64_t left = (int64_t)hubs.count * ROUNDS_PER_HUB; left > 0; left--) {
        swap_leaves(mutator, &hubs);
        renew_leaf(mutator, &hubs);
        meter_advance(&run->meter, ROUND_BYTES);
    }
    meter_stop(&run->meter);

    int64_t sum = 0;
    for (int64_t i = 0; i < hubs.count; i++) {
        expect_stored("a hub", hubs.slots[i]->value, i);
        sum += hubs.slots[i]->left->value + hubs.slots[i]->right->value;
        ramp_safepoint(mutator);
    }
    ramp_frame_pop(mutator, &frame);
    return sum;
}

WORKLOAD(rewire, .name = "rewire", .summary = "old objects rewired at random",
         .n_is = "units of about 0.75 MiB", .default_n = 64, .largest_n = 1 << 16,
         .run = run_rewire)
