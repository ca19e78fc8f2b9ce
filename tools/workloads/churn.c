/* A large live set in which old trees are replaced at random. */
#include "tools/workloads/node.h"

enum {
    STEPS_PER_SLOT = 2,
    TEMPORARY_TREES = 4,
};

static void replace_tree(struct ramp_mutator *mutator, struct node ***rooted_slots, size_t index)
{
    struct node *tree = tree_build(mutator, SMALL_TREE_DEPTH);
    struct node **slot = &(*rooted_slots)[index];
    tree_drop(*slot);
    ramp_store(mutator, slot, tree);
}

static int64_t count_temporary_trees(struct ramp_mutator *mutator)
{
    int64_t counted = 0;
    for (int i = 0; i < TEMPORARY_TREES; i++) {
        struct node *tree = tree_build(mutator, SMALL_TREE_DEPTH);
        counted += tree_count(tree);
        tree_drop(tree);
    }
    return counted;
}

static int64_t run_churn(struct run *run)
{
    struct ramp_mutator *mutator = run->mutator;
    size_t slot_count = (size_t)run->n * SMALL_TREES_PER_MIB;
    nodes_register(run->heap);
    struct node **slots = new_sized(mutator, runtime_sized_layout(run->heap, "slots", RAMP_ARRAY),
                                    slot_count * sizeof *slots);
    struct ramp_frame frame;
    PUSH_ROOTS(mutator, &frame, &slots);
    for (size_t i = 0; i < slot_count; i++) {
        struct node *tree = tree_build(mutator, SMALL_TREE_DEPTH);
        ramp_store(mutator, &slots[i], tree);
    }

    int64_t counted = 0;
    uint32_t random = 1;
    meter_start(&run->meter);
    for (size_t step = 0; step < slot_count * STEPS_PER_SLOT; step++) {
        counted += count_temporary_trees(mutator);
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): with no slots there are no steps. */
        replace_tree(mutator, &slots, xorshift32(&random) % slot_count);
        meter_step(&run->meter);
    }
    meter_stop(&run->meter);

    for (size_t i = 0; i < slot_count; i++) {
        counted += tree_count(slots[i]);
        ramp_safepoint(mutator);
    }
    ramp_frame_pop(mutator, &frame);
    return counted;
}

WORKLOAD(churn, .name = "churn", .summary = "old trees replaced at random, amid short-lived ones",
         .n_is = "units of about 0.75 MiB", .default_n = 256, .largest_n = 1 << 20,
         .run = run_churn)
