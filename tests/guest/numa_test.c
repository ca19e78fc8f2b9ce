/* On a made-up machine, which shows what is asked of the kernel. The lab checks real placement. */
#include "gc/collect/collector.h"
#include "tests/guest/calls.h"
#include "tests/guest/process.h"

#define SKIP_WITHOUT_NUMA() \
    if (!RAMP_NUMA)         \
    SKIP("built with NUMA=0")

enum {
    POLICY_DEFAULT = 0,
    POLICY_INTERLEAVE = 3
};

TEST_LOOP(with_one_node_or_a_policy_of_the_users_nothing_is_placed, 2)
{
    if (_i)
        machine_with_two_nodes(POLICY_INTERLEAVE);
    else
        machine_file("/sys/devices/system/node/has_memory", "0");
    open_heap("verify=0");
    check_list(new_list(self, 400000), 400000);
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_uint_eq(calls_made("mbind"), 0);
    ck_assert(_i || calls_made("get_mempolicy") == 0);
    close_heap();
}

static void allocate_on_own_node(struct ramp_mutator *mutator, int cpu)
{
    machine_move_to_cpu(cpu);
    for (int round = 0; round < 2000; round++) {
        REQUIRE(machine_node_of(new_node(mutator, 0)) == 2 * cpu);
        make_garbage(mutator, 5000);
        if (round % 100 == 0) {
            char *large = ramp_alloc_sized(mutator, bytes_layout, 3 * MEGABYTE);
            REQUIRE(machine_node_of(large) == 2 * cpu);
            REQUIRE(machine_node_of(large + 3 * MEGABYTE - 1) == 2 * cpu);
        }
        if (round % 500 == 0)
            ramp_heap_notify(heap, RAMP_NOTICE_PRESSURE);
    }
}

TEST(new_objects_are_on_the_allocating_threads_node)
{
    SKIP_WITHOUT_NUMA();
    machine_with_two_nodes(POLICY_DEFAULT);
    open_heap("roots=precise,nursery=1m,verify=1");
    run_threads(2, allocate_on_own_node);
    ck_assert_uint_gt(stat_of("kind.minor"), 10);
    close_heap();
}

TEST(a_block_that_a_pin_keeps_is_no_nursery_for_another_node)
{
    SKIP_WITHOUT_NUMA();
    machine_with_two_nodes(POLICY_DEFAULT);
    open_heap("roots=conservative");
    machine_move_to_cpu(0);
    struct node *volatile pinned = new_node(self, 0);
    ramp_collect(self, RAMP_MINOR);
    machine_move_to_cpu(1);
    ck_assert_int_eq(machine_node_of(new_node(self, 0)), 2);
    ck_assert_int_eq(machine_node_of(pinned), 0);
    close_heap();
}

static void pin_one_and_collect(void)
{
    ramp_pin(self, new_node(self, 0));
    ramp_collect(self, RAMP_MINOR);
}

TEST(pins_cost_a_cell_each_when_a_thread_goes_to_and_fro_between_nodes)
{
    SKIP_WITHOUT_NUMA();
    machine_with_two_nodes(POLICY_DEFAULT);
    open_heap("roots=precise,verify=0,heap_limit=16m");
    for (int round = 0; round < 500; round++) {
        machine_move_to_cpu(round % 2);
        ck_assert_int_eq(machine_node_of(new_node(self, 0)), round % 2 ? 2 : 0);
        pin_one_and_collect();
    }
    ck_assert_uint_le(stat_of("held_bytes"), 8 * BLOCK_SIZE);
    close_heap();
}

TEST(pins_cost_a_cell_each_when_the_heaps_memory_is_all_another_nodes)
{
    SKIP_WITHOUT_NUMA();
    machine_with_two_nodes(POLICY_DEFAULT);
    open_heap("roots=precise,verify=0,heap_limit=16m");
    machine_move_to_cpu(0);
    ck_assert_ptr_nonnull(ramp_alloc_sized(self, bytes_layout, 16 * MEGABYTE));
    ramp_collect(self, RAMP_MINOR);
    machine_move_to_cpu(1);
    for (int round = 0; round < 500; round++)
        pin_one_and_collect();
    ck_assert_uint_le(stat_of("held_bytes"), 8 * BLOCK_SIZE);
    close_heap();
}

TEST(at_the_limit_the_other_nodes_memory_will_do)
{
    SKIP_WITHOUT_NUMA();
    machine_with_two_nodes(POLICY_DEFAULT);
    open_heap("roots=precise,heap_limit=8m");
    machine_move_to_cpu(0);
    new_list(self, 250000);
    machine_move_to_cpu(1);
    check_list(new_list(self, 290000), 290000);
    close_heap();
}

static bool bridge_is_only_on(int cpu)
{
    cpu_set_t cpus;
    REQUIRE(sched_getaffinity(process_thread_named("rampgc-bridge"), sizeof cpus, &cpus) == 0);
    return CPU_COUNT(&cpus) == 1 && CPU_ISSET(cpu, &cpus);
}

static void grow_on(int cpu, size_t megabytes)
{
    machine_move_to_cpu(cpu);
    ramp_handle_new(self, ramp_alloc_sized(self, bytes_layout, megabytes * MEGABYTE));
    ramp_collect(self, RAMP_MAJOR);
}

TEST(the_bridge_thread_follows_the_heap_within_the_affinity_that_it_was_given)
{
    SKIP_WITHOUT_NUMA();
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0 || !CPU_ISSET(0, &cpus) ||
        !CPU_ISSET(1, &cpus))
        SKIP("it needs CPUs 0 and 1");
    machine_with_two_nodes(POLICY_DEFAULT);
    open_heap("roots=precise,cores=any");
    grow_on(1, 20);
    ck_assert(bridge_is_only_on(1));
    grow_on(0, 22);
    ck_assert(bridge_is_only_on(1));
    grow_on(0, 20);
    ck_assert(bridge_is_only_on(0));

    CPU_ZERO(&cpus);
    CPU_SET(1, &cpus);
    sched_setaffinity(process_thread_named("rampgc-bridge"), sizeof cpus, &cpus);
    grow_on(0, 20);
    ck_assert(bridge_is_only_on(1));
    close_heap();
}
