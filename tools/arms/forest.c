#include "tools/arms/forest.h"

#include "tools/rampgc/cli/cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    TREE_DEPTH = 6, /* 127 nodes of 32 bytes: FOREST_TREE_KIB */
    TREES_REPLACED = 4,
};

struct node {
    struct node *left;
    struct node *right;
    uint64_t depth;
    uint64_t tree;
};

static void *need(void *result)
{
    if (!result)
        exit(cli_fail(CLI_REFUSED, "cannot build the heap: %s; try a smaller --live or --peers",
                      strerror(errno)));
    return result;
}

static void need_success(int result)
{
    errno = -result;
    need(result == 0 ? &errno : NULL);
}

static struct node *grow(struct forest *forest, uint64_t tree, uint64_t depth)
{
    struct node *left = depth ? grow(forest, tree, depth - 1) : NULL;
    struct node *right = depth ? grow(forest, tree, depth - 1) : NULL;
    struct node *node = need(ramp_alloc(forest->mutator, forest->node_layout));
    *node = (struct node){left, right, depth, tree};
    return node;
}

static void replace_tree(struct forest *forest)
{
    size_t index = forest->next_to_replace++ % forest->tree_count;
    struct node *tree = grow(forest, index, TREE_DEPTH);
    struct node **trees = ramp_handle_get(forest->mutator, forest->trees);
    ramp_store(forest->mutator, &trees[index], tree);
}

static void show_fault(const char *message, void *unused)
{
    (void)unused;
    cli_fail(CLI_GATE_FAILED, "%s", message);
}

static struct ramp_heap *create_heap(const char *options)
{
    char error[256];
    struct ramp_heap_config config = {
        .struct_size = sizeof config,
        .abilities = RAMP_HAS_BARRIERS | RAMP_TOLERATES_MOVING,
        .options = options,
        .on_fault = show_fault,
    };
    struct ramp_heap *heap = ramp_heap_create(&config, error, sizeof error);
    if (!heap)
        exit(cli_fail(errno == EINVAL ? CLI_BAD_INPUT : CLI_REFUSED, "%s", error));
    return heap;
}

struct forest forest_plant(const char *options, size_t live_kib, size_t total_peers)
{
    struct forest forest = {.heap = create_heap(options), .tree_count = live_kib / FOREST_TREE_KIB};
    struct ramp_layout_spec node = {
        .struct_size = sizeof node,
        .name = "node",
        .kind = RAMP_BITMAP,
        .references = RAMP_WORD(struct node, left) | RAMP_WORD(struct node, right),
    };
    struct ramp_layout_spec array = {sizeof array, .name = "trees", .kind = RAMP_ARRAY};
    ramp_sized_layout array_layout;
    need_success(
        ramp_layout_register(forest.heap, &node, sizeof(struct node), &forest.node_layout));
    need_success(ramp_sized_layout_register(forest.heap, &array, &array_layout));
    if (total_peers) {
        forest.foreign = need(foreign_create(total_peers));
        need_success(ramp_heap_set_foreign(forest.heap, foreign_interface(forest.foreign), 0));
    }

    forest.mutator = need(ramp_attach(forest.heap));
    void *trees =
        ramp_alloc_sized(forest.mutator, array_layout, forest.tree_count * sizeof(void *));
    forest.trees = need(ramp_handle_new(forest.mutator, need(trees)));
    for (size_t i = 0; i < forest.tree_count; i++)
        replace_tree(&forest);
    return forest;
}

/* Our `parent` refers to our `child`, and the child's twin back to the parent's. */
static void drop_cycle(struct forest *forest, bool rooted)
{
    struct node *parent = grow(forest, 0, 1);
    struct twin *parent_twin = foreign_new_twin(forest->foreign, NULL, rooted);
    struct twin *child_twin = foreign_new_twin(forest->foreign, parent_twin, rooted);
    need(ramp_peer_add(forest->mutator, parent, parent_twin, 0));
    need(ramp_peer_add(forest->mutator, parent->left, child_twin, 0));
}

void forest_litter(struct forest *forest, size_t peers)
{
    for (int i = 0; i < TREES_REPLACED; i++)
        replace_tree(forest);
    if (forest->foreign)
        foreign_drop_roots(forest->foreign);
    for (size_t cycle = 0; cycle < peers / 2; cycle++)
        drop_cycle(forest, cycle % 4 == 0);
}

static bool is_whole(const struct node *node, uint64_t tree, uint64_t depth)
{
    if (!node || node->tree != tree || node->depth != depth)
        return false;
    return !depth ||
           (is_whole(node->left, tree, depth - 1) && is_whole(node->right, tree, depth - 1));
}

bool forest_is_intact(const struct forest *forest)
{
    struct node **trees = ramp_handle_get(forest->mutator, forest->trees);
    for (size_t i = 0; i < forest->tree_count; i++)
        if (!is_whole(trees[i], i, TREE_DEPTH))
            return false;
    return !forest->foreign || foreign_count(forest->foreign).lost == 0;
}

void forest_destroy(struct forest *forest)
{
    ramp_handle_free(forest->mutator, forest->trees);
    ramp_detach(forest->mutator);
    ramp_heap_destroy(forest->heap);
    foreign_destroy(forest->foreign);
}
