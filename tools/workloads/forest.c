#include "tools/workloads/forest.h"

int64_t tree_check(const struct node *tree, int depth)
{
    expect_stored("a node", tree->value, depth);
    return depth ? 1 + tree_check(tree->left, depth - 1) + tree_check(tree->right, depth - 1) : 1;
}

/* A root holds its index, so that a lost tree shows even if another has grown in its cells. */
static void grow(struct forest *forest, uint32_t index)
{
    struct node *tree = tree_build(forest->mutator, SMALL_TREE_DEPTH);
    tree->value = index;
    ramp_store(forest->mutator, &forest->trees[index], tree);
}

void forest_plant(struct forest *forest, struct run *run, int64_t live_kib)
{
    uint32_t count = (uint32_t)(live_kib * SMALL_TREES_PER_MIB / 1024);
    ramp_sized_layout layout = runtime_sized_layout(run->heap, "trees", RAMP_ARRAY);
    *forest =
        (struct forest){run->mutator, new_slots(run->mutator, layout, count), count, .random = 1};
    PUSH_ROOTS(run->mutator, &forest->frame, &forest->trees);
    for (uint32_t i = 0; i < count; i++)
        grow(forest, i);
}

void forest_replace(struct forest *forest, int count)
{
    for (int i = 0; i < count; i++)
        grow(forest, xorshift32(&forest->random) % forest->count);
}

int64_t forest_drop(struct forest *forest)
{
    int64_t checked = 0;
    for (uint32_t i = 0; i < forest->count; i++) {
        const struct node *tree = forest->trees[i];
        expect_stored("a tree's root", tree->value, i);
        checked += 1 + tree_check(tree->left, SMALL_TREE_DEPTH - 1) +
                   tree_check(tree->right, SMALL_TREE_DEPTH - 1);
    }
    ramp_frame_pop(forest->mutator, &forest->frame);
    return checked;
}
