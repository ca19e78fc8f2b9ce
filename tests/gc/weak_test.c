#include "gc/collect/collector.h"
#include "tests/gc/fixture.h"

static void *target_of(struct ramp_handle *weak)
{
    return ramp_weak_get(self, ramp_handle_get(self, weak));
}

TEST(a_weak_reference_follows_its_target_until_a_major_finds_it_dead)
{
    open_heap("roots=precise,verify=1");
    struct ramp_handle *target = ramp_handle_new(self, new_node(self, 7));
    struct ramp_handle *weak =
        ramp_handle_new(self, ramp_weak_new(self, ramp_handle_get(self, target)));
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_ptr_eq(target_of(weak), ramp_handle_get(self, target));
    ramp_handle_free(self, target);
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_ptr_null(target_of(weak));
    close_heap();
}

/* After each number of steps, a read either gives NULL for good or an object that then lives. */
TEST(a_read_at_any_step_of_a_cycle_is_safe)
{
    open_heap("roots=precise,verify=1,poison=1,carrier=caller");
    int outcomes[2] = {0};
    for (int steps = 0; steps < 40; steps++) {
        struct ramp_handle *weak = ramp_handle_new(self, ramp_weak_new(self, new_list(self, 200)));
        ramp_collect_request(heap);
        for (int step = 0; step < steps; step++)
            ramp_collect_slice(self, RAMP_UNLIMITED, 1);
        struct ramp_handle *read = ramp_handle_new(self, target_of(weak));
        ramp_collect_slice(self, RAMP_UNLIMITED, RAMP_UNLIMITED);
        struct node *list = ramp_handle_get(self, read);
        ck_assert_ptr_eq(target_of(weak), list);
        check_list(list, list ? 200 : 0);
        outcomes[list != NULL]++;
        ramp_handle_free(self, read);
        ramp_handle_free(self, weak);
    }
    ck_assert(outcomes[0] && outcomes[1]);
    close_heap();
}

static void expect_cleared(struct ramp_mutator *mutator, void *object, void *weak)
{
    (void)mutator;
    check_list(object, 3);
    ck_assert_ptr_null(target_of(weak));
}

TEST(weak_references_are_cleared_before_finalizers_run)
{
    open_heap("roots=precise,verify=1");
    struct ramp_handle *weak = ramp_handle_new(self, ramp_weak_new(self, new_list(self, 3)));
    ramp_finalizer_add(self, target_of(weak), expect_cleared, weak);
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_uint_eq(ramp_finalizers_run(self, SIZE_MAX), 1);
    close_heap();
}

TEST(a_value_that_refers_to_its_key_does_not_keep_it)
{
    open_heap("roots=precise,verify=1");
    struct node *value = new_list(self, 2);
    struct ramp_handle *ephemeron =
        ramp_handle_new(self, ramp_ephemeron_new(self, value->left, value));
    ramp_collect(self, RAMP_MAJOR);
    void *read = value;
    ck_assert_ptr_null(ramp_ephemeron_get(self, ramp_handle_get(self, ephemeron), &read));
    ck_assert_ptr_null(read);
    ck_assert_uint_eq(stat_of("freed_bytes"), 2 * sizeof(struct node));
    close_heap();
}

/* Each value is the next key. The table's order is with the chain, against it, or scattered. */
TEST_LOOP(an_ephemeron_chain_takes_linear_work, 3)
{
    enum {
        LINKS = 100000
    };
    static const size_t strides[] = {1, LINKS - 1, 7919};
    open_heap("roots=precise,carrier=caller,moving=0,allowance=64m");
    void **table = ramp_alloc_sized(self, array_layout, LINKS * sizeof *table);
    ramp_pin(self, table);
    struct node *key = new_node(self, 0);
    struct ramp_handle *first = ramp_handle_new(self, key);
    for (size_t link = 0; link < LINKS; link++) {
        struct node *value = new_node(self, link + 1);
        ramp_store(self, &table[link * strides[_i] % LINKS], ramp_ephemeron_new(self, key, value));
        key = value;
    }
    ramp_collect_request(heap);
    size_t slices = 0;
    while (ramp_collect_slice(self, RAMP_UNLIMITED, 100000))
        slices++;
    size_t live = LINKS * (sizeof *table + 32) + (LINKS + 1) * sizeof(struct node);
    ck_assert_uint_eq(stat_of("live_bytes"), live);
    ck_assert_uint_lt(slices * 100000, 2 * live);
    ramp_handle_free(self, first);
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_uint_eq(collector_of(heap)->major.cycle.weak_cleared, LINKS);
    close_heap();
}

/* Objects without references are marked a word of bits at a time. These sizes give cells that start
 * inside a granule, shared cells, medium ones and large ones. Each value is the next key. */
static const size_t leaf_sizes[] = {24, 40, 1024, 10240, 100000};

TEST_LOOP(a_key_without_references_wakes_its_ephemeron, COUNT_OF(leaf_sizes))
{
    enum {
        LINKS = 300
    };
    open_heap("roots=precise,carrier=caller,moving=0,verify=1");
    ramp_layout layout;
    struct ramp_layout_spec spec = {sizeof spec, .kind = RAMP_LEAF};
    ck_assert_int_eq(ramp_layout_register(heap, &spec, leaf_sizes[_i], &layout), 0);
    void **table = ramp_alloc_sized(self, array_layout, LINKS * sizeof *table);
    ramp_pin(self, table);
    struct ramp_handle *first = ramp_handle_new(self, ramp_alloc(self, layout));
    void *key = ramp_handle_get(self, first);
    for (size_t link = 0; link < LINKS; link++) {
        void *value = ramp_alloc(self, layout);
        ramp_store(self, &table[link * 7 % LINKS], ramp_ephemeron_new(self, key, value));
        key = value;
    }
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_uint_eq(collector_of(heap)->major.cycle.weak_cleared, 0);
    ck_assert_uint_eq(stat_of("live_bytes"), ramp_object_size(self, table) + LINKS * 32 +
                                                 (LINKS + 1) * ramp_object_size(self, key));
    ramp_handle_free(self, first);
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_uint_eq(collector_of(heap)->major.cycle.weak_cleared, LINKS);
    close_heap();
}
