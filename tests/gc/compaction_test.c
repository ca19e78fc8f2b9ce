/* Evacuating old blocks, and identity hashes. The model test does both beside other threads. */
#include "tests/gc/fixture.h"

#include <stdlib.h>

enum {
    KEPT = 200000,
    SPREAD = 20
};

static struct node **nodes_of(struct ramp_handle *array)
{
    return ramp_handle_get(self, array);
}

/* An array of old nodes, each left alone among the dead. Each refers to the one before. */
static struct ramp_handle *scatter_survivors(ramp_layout layout)
{
    struct ramp_handle *array =
        ramp_handle_new(self, ramp_alloc_sized(self, array_layout, KEPT * sizeof(void *)));
    struct ramp_handle *all = ramp_handle_new(self, NULL);
    for (size_t index = 0; index < (size_t)KEPT * SPREAD; index++) {
        struct node *node = ramp_alloc(self, layout);
        REQUIRE(node);
        node->number = index / SPREAD;
        if (index % SPREAD) {
            node->right = ramp_handle_get(self, all);
            ramp_handle_set(self, all, node);
        } else {
            node->left = index ? nodes_of(array)[index / SPREAD - 1] : NULL;
            ramp_store(self, &nodes_of(array)[index / SPREAD], node);
        }
    }
    ramp_collect(self, RAMP_MINOR);
    ramp_handle_free(self, all);
    return array;
}

static void check_survivors(struct ramp_handle *array)
{
    struct node **nodes = nodes_of(array);
    for (size_t index = 0; index < KEPT; index++)
        REQUIRE(nodes[index]->number == index &&
                nodes[index]->left == (index ? nodes[index - 1] : NULL));
}

TEST(scattered_survivors_come_together_a_little_in_each_pause)
{
    open_heap("roots=precise");
    struct ramp_handle *array = scatter_survivors(node_layout);
    ck_assert_uint_gt(stat_of("held_bytes"), 90 * MEGABYTE);
    uint64_t pauses = stat_of("pauses.count");
    ramp_collect(self, RAMP_MAJOR);
    check_survivors(array);
    ck_assert_uint_lt(stat_of("held_bytes"), stat_of("live_bytes") / 10 * 11);
    ck_assert_uint_lt(stat_of("evacuated_bytes") / (stat_of("pauses.count") - pauses), 128 * 1024);
    ck_assert_uint_eq(stat_of("kind.stw_full"), 0);
    close_heap();
}

TEST_LOOP(what_may_not_move_does_not, 2)
{
    open_heap("roots=precise,moving=%d", _i);
    struct ramp_layout_spec spec = {sizeof spec, .kind = RAMP_BITMAP, .references = 3,
                                    .flags = _i ? RAMP_NEVER_MOVES : 0};
    ramp_layout layout;
    ck_assert_int_eq(ramp_layout_register(heap, &spec, sizeof(struct node), &layout), 0);
    struct ramp_handle *array = scatter_survivors(layout);
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_uint_eq(stat_of("evacuated_bytes"), 0);
    check_survivors(array);
    close_heap();
}

static void count_finalized(struct ramp_mutator *mutator, void *object, void *number)
{
    (void)mutator;
    *(uint64_t *)number = ((struct node *)object)->number;
}

/* Between slices, the program stores, pins and watches objects that are about to leave. */
TEST_LOOP(what_mutators_do_between_its_pauses_is_seen, 2)
{
    static const char options[] = "roots=precise,carrier=caller";
    if (!_i)
        open_heap(options);
    else if (!open_kernel_heap(options))
        SKIP(KERNEL_REFUSES);
    struct ramp_handle *array = scatter_survivors(node_layout);
    struct node *pinned[400] = {0};
    uint64_t finalized[COUNT_OF(pinned)];
    size_t rounds = 0;
    ramp_collect_request(heap);
    for (; ramp_collect_slice(self, RAMP_UNLIMITED, MEGABYTE / 4); rounds++) {
        REQUIRE(rounds < COUNT_OF(pinned));
        struct node *young = new_node(self, 0);
        struct node **nodes = nodes_of(array);
        young->left = nodes[KEPT - 1 - rounds * 400];
        ramp_store(self, &nodes[rounds]->right, young);
        ramp_store(self, &nodes[KEPT / 2 + rounds * 100]->right, nodes[rounds * 499]);
        pinned[rounds] = nodes[rounds * 401];
        if (rounds % 2)
            ramp_pin(self, pinned[rounds]);
        else
            ramp_finalizer_add(self, pinned[rounds], count_finalized, &finalized[rounds]);
    }
    ck_assert_uint_gt(stat_of("evacuated_bytes"), (size_t)KEPT * sizeof(struct node) / 2);
    check_survivors(array);
    struct node **nodes = nodes_of(array);
    for (size_t round = 0; round < rounds; round++) {
        REQUIRE(nodes[round]->right->left == nodes[KEPT - 1 - round * 400]);
        REQUIRE(nodes[KEPT / 2 + round * 100]->right == nodes[round * 499]);
        REQUIRE(round % 2 == 0 || pinned[round] == nodes[round * 401]);
    }
    close_heap();
}

TEST(a_popular_object_stays_where_it_is)
{
    open_heap("roots=precise");
    struct ramp_handle *array = scatter_survivors(node_layout);
    struct node *popular = nodes_of(array)[KEPT - 1];
    struct node *other = nodes_of(array)[KEPT - 1000];
    for (size_t index = 0; index < KEPT; index++)
        ramp_store(self, &nodes_of(array)[index]->right, popular);
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_ptr_eq(nodes_of(array)[KEPT - 1], popular);
    ck_assert_ptr_ne(nodes_of(array)[KEPT - 1000], other);
    close_heap();
}

static int compare_hashes(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

TEST_LOOP(hashes_are_spread_and_follow_objects_through_evacuation, 2)
{
    open_heap("roots=precise,moving=%d", _i);
    struct ramp_handle *array = scatter_survivors(node_layout);
    static uint32_t hashes[KEPT];
    size_t buckets[256] = {0};
    for (size_t index = 0; index < KEPT; index++) {
        hashes[index] = ramp_hash(self, nodes_of(array)[index]);
        buckets[hashes[index] % COUNT_OF(buckets)]++;
    }
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_int_eq(stat_of("evacuated_bytes") > 0, _i);
    for (size_t index = 0; index < KEPT; index++)
        REQUIRE(ramp_hash(self, nodes_of(array)[index]) == hashes[index]);
    for (int bucket = 0; bucket < COUNT_OF(buckets); bucket++)
        REQUIRE(buckets[bucket] > KEPT / 256 * 3 / 4);
    qsort(hashes, KEPT, sizeof *hashes, compare_hashes);
    size_t collisions = 0;
    for (size_t index = 1; index < KEPT; index++)
        collisions += hashes[index] == hashes[index - 1];
    ck_assert_uint_lt(collisions, 30);
    close_heap();
}

TEST(young_objects_at_one_address_get_different_hashes)
{
    open_heap("roots=precise");
    struct ramp_handle *first = ramp_handle_new(self, new_node(self, 1));
    void *address = ramp_handle_get(self, first);
    uint32_t hash = ramp_hash(self, address);
    ramp_collect(self, RAMP_MINOR);
    ck_assert_ptr_ne(ramp_handle_get(self, first), address);
    for (int tries = 0; new_node(self, 2) != address; tries++)
        REQUIRE(tries < 10000);
    ck_assert_uint_ne(ramp_hash(self, address), hash);
    ck_assert_uint_eq(ramp_hash(self, ramp_handle_get(self, first)), hash);
    close_heap();
}
