/* Ways in which a cycle or an allocation could be kept from ever finishing. */
#include "tests/gc/fixture.h"

#include "gc/collect/collector.h"

TEST_LOOP(a_loop_that_only_reads_or_waits_lets_a_cycle_finish, 2)
{
    open_heap("roots=precise");
    ramp_collect(self, RAMP_MAJOR);
    struct ramp_handle *weak = ramp_handle_new(self, ramp_weak_new(self, new_node(self, 1)));
    ramp_collect_request(heap);
    while (_i ? stat_of("kind.major") < 2
              : ramp_weak_get(self, ramp_handle_get(self, weak)) != NULL)
        if (_i)
            ramp_collect_wait(self, 1);
    ck_assert_ptr_null(ramp_weak_get(self, ramp_handle_get(self, weak)));
    close_heap();
}

TEST(a_major_ends_although_every_minor_dirties_more_than_it_can_rescan)
{
    enum {
        SLOTS = 200000
    };
    open_heap("carrier=caller,nursery=64k");
    struct node **array = ramp_alloc_sized(self, array_layout, SLOTS * sizeof(void *));
    ramp_collect_request(heap);
    int slices = 0;
    for (; ramp_collect_slice(self, RAMP_UNLIMITED, 100000); slices++) {
        REQUIRE(slices < 2000);
        struct node *young = new_node(self, 0);
        for (size_t slot = 0; slot < SLOTS; slot += 32)
            ramp_store(self, &array[slot], young);
        ramp_collect(self, RAMP_MINOR);
    }
    ck_assert_uint_eq(stat_of("kind.major"), 1);
    close_heap();
}

TEST(growth_declared_by_an_old_owner_starts_a_major)
{
    open_heap("carrier=caller,roots=precise");
    struct ramp_handle *owner = ramp_handle_new(self, new_node(self, 0));
    struct ramp_external *external = ramp_external_declare(self, ramp_handle_get(self, owner), 1);
    ramp_collect(self, RAMP_MINOR);
    ramp_external_resize(self, external, 32 * MEGABYTE);
    ck_assert(!ramp_collect_slice(self, RAMP_UNLIMITED, RAMP_UNLIMITED));
    ck_assert_uint_eq(stat_of("kind.major"), 0);
    ramp_external_resize(self, external, 100 * MEGABYTE);
    ramp_collect_slice(self, RAMP_UNLIMITED, RAMP_UNLIMITED);
    ck_assert_uint_eq(stat_of("kind.major"), 1);
    ck_assert_uint_eq(stat_of("trigger.external"), 1);
    close_heap();
}

static bool large_ones_done;

static void compete_for_the_nursery(struct ramp_mutator *mutator, int index)
{
    while (index && !__atomic_load_n(&large_ones_done, __ATOMIC_RELAXED))
        make_garbage(mutator, 10000);
    for (int count = 0; !index && count < 20; count++)
        REQUIRE(ramp_alloc_sized(mutator, bytes_layout, MEGABYTE));
    __atomic_store_n(&large_ones_done, true, __ATOMIC_RELAXED);
}

TEST(an_object_larger_than_the_nursery_is_not_starved_by_other_threads)
{
    open_heap("nursery=256k");
    run_threads(4, compete_for_the_nursery);
    ck_assert_uint_ge(stat_of("allocated_bytes"), 19 * MEGABYTE);
    close_heap();
}

/* A major starts within 16 forced cycles of the last one's end, and lasts for at most 64 more. */
TEST(under_stress_majors_end_although_forced_minors_outrun_the_bridge_thread)
{
    open_heap("stress=200,verify=0");
    check_list(new_list(self, 200000), 200000);
    ck_assert_uint_ge(stat_of("kind.major"), 1000 / (16 + 64));
    close_heap();
}

TEST(under_stress_majors_end_although_the_embedder_runs_no_slice)
{
    open_heap("carrier=caller,stress=100");
    make_garbage(self, MEGABYTE / 2);
    ck_assert_uint_ge(stat_of("kind.major"), 3);
    close_heap();
}

static bool always(void)
{
    return true;
}

static bool never(struct collector *unused, uint64_t value)
{
    (void)unused;
    (void)value;
    return false;
}

TEST(a_wait_on_a_held_heap_returns_and_leaves_no_waiter_counted)
{
    static const struct host holding = {.is_held = always};
    open_heap("carrier=caller,idle=off");
    collector_of(heap)->world->host = &holding;
    major_wait(self, never, 0);
    collector_of(heap)->world->host = NULL;
    ck_assert_uint_eq(collector_of(heap)->major.waiters, 0);
    close_heap();
}
