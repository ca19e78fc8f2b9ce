/* When a runtime's heap collects, who does the work, and what is left of it. */
#include "gc/os/cores.h"
#include "tests/gc/toy.h"
#include "tests/support/text.h"

#include <errno.h>
#include <unistd.h>

#define NEEDS_TWO_CORES()           \
    if (cores_usable(SIZE_MAX) < 2) \
    SKIP("the bridge thread sweeps only where it has a core of its own")

/* Lists under one table, so that there is work to share. */
static void make_lists(size_t root, size_t lists, size_t length, unsigned traits)
{
    toy.roots[root] = toy_new(lists, 0);
    for (size_t list = 0; list < lists; list++) {
        toy_list(TOY_ROOTS - 1, length, list % 4 ? 0 : traits);
        toy_store(toy.roots[root], list, toy.roots[TOY_ROOTS - 1]);
        toy.roots[TOY_ROOTS - 1] = NULL;
    }
}

TEST(a_bad_config_is_refused_with_its_cause)
{
    static const size_t falling[] = {32, 16};
    static const char *const causes[] = {"roots and trace", "go together",   "rising multiples",
                                         "1 to 16 sizes",   "dirty must be", "moving=1"};
    for (int fault = 0; fault < COUNT_OF(causes); fault++) {
        struct ramp_runtime_config config = toy_config();
        struct ramp_heap_config heap_config = fixture_config(fault == 4 ? "dirty=off" : "moving=1");
        config.trace = fault == 0 ? NULL : config.trace;
        config.moved = fault == 1 ? NULL : config.moved;
        config.sizes = fault == 2 ? falling : config.sizes;
        config.size_count = fault == 3 ? 17 : config.size_count;
        if (fault == 5)
            config = (struct ramp_runtime_config){sizeof config, config.sizes, 1,
                                                  .roots = config.roots, .trace = config.trace};
        char error[256];
        ck_assert_ptr_null(ramp_runtime_create(&heap_config, &config, error, sizeof error));
        ck_assert_int_eq(errno, EINVAL);
        assert_has(error, causes[fault]);
    }
    toy_open("%s", "");
    ck_assert_ptr_null(ramp_attach(ramp_runtime_heap(toy.runtime)));
    toy_close();
}

TEST(the_dead_are_known_at_once_and_freed_as_their_blocks_are_needed)
{
    toy_open("nursery=64m");
    struct thing *first = toy_new(0, NEEDS_STOP);
    toy_garbage(20000);
    toy_collect(RAMP_MINOR, RAMP_COLLECT_LAZY_SWEEP);
    ck_assert(!ramp_runtime_is_live(toy.runtime, first) && !toy_was_freed(1));
    ck_assert_ptr_eq(toy_new(0, 0), first);
    ck_assert(toy_was_freed(1) && toy_was_freed(400) && !toy_was_freed(1000));
    ck_assert_int_eq(toy_status().state, RAMP_STATE_SWEEPING);
    toy_finish();
    ck_assert(toy_was_freed(1000) && toy_status().state == RAMP_STATE_AT_REST);
    toy_close();
}

TEST(garbage_takes_minors_and_no_more_memory)
{
    toy_open("%s", "");
    toy_garbage(1000000);
    ck_assert_uint_ge(toy_stat("kind.minor"), 20);
    ck_assert_uint_eq(toy_stat("kind.major"), 0);
    ck_assert_uint_eq(toy_stat("trigger.nursery"), toy_stat("kind.minor"));
    ck_assert_uint_le(toy_stat("held_bytes"), 2 * MEGABYTE);
    toy_close();
}

TEST(young_external_bytes_start_minors_and_the_growth_of_old_ones_majors)
{
    toy_open("%s", "");
    for (size_t step = 0; step < 2000; step++) {
        toy_declare(toy_new(0, 0), MEGABYTE / 4);
        struct ramp_runtime_status status = toy_status();
        REQUIRE(status.young_external_bytes + status.old_external_bytes < 10 * MEGABYTE);
    }
    ck_assert_uint_ge(toy_stat("trigger.external"), 50);
    ck_assert_uint_eq(toy_stat("kind.major"), 0);
    for (size_t step = 0; step < 2000; step++) {
        toy_declare(toy.roots[step % 100] = toy_new(0, 0), MEGABYTE / 4);
        struct ramp_runtime_status status = toy_status();
        REQUIRE(status.young_external_bytes + status.old_external_bytes < 50 * MEGABYTE);
    }
    ck_assert_uint_ge(toy_stat("escalation.external"), 10);
    toy_close();
}

TEST(reading_the_status_puts_off_no_poll)
{
    toy_open("%s", "");
    size_t declared = 0;
    while (declared < MEGABYTE && !ramp_runtime_declare(toy.runtime, 1024))
        ck_assert_uint_eq(toy_status().young_external_bytes, declared += 1024);
    ck_assert_uint_eq(declared + 1024, MEGABYTE / 4);
    ramp_runtime_declare(toy.runtime, -(ptrdiff_t)(declared + 1024));
    toy_close();
}

TEST(nothing_collects_by_itself_while_that_is_not_allowed)
{
    toy_open("%s", "");
    ramp_runtime_allow(toy.runtime, 0);
    toy_garbage(200000);
    ck_assert_uint_eq(toy.events[RAMP_EVENT_BEGAN], 0);
    toy_collect(RAMP_MINOR, 0);
    ck_assert(toy_was_freed(200000));
    ramp_runtime_allow(toy.runtime, RAMP_ALLOW_CYCLES);
    toy_list(0, 300000, 0);
    toy_finish();
    ck_assert_uint_gt(toy_stat("kind.minor"), 2);
    ck_assert_uint_eq(toy_stat("kind.major"), 0);
    ck_assert_int_eq(toy_status().due, RAMP_ESCALATION_OLD_GROWTH);
    ramp_runtime_allow(toy.runtime, RAMP_ALLOW_CYCLES | RAMP_ALLOW_MAJORS | RAMP_ALLOW_COMPACTION);
    toy_garbage(100000);
    ck_assert_uint_eq(toy_status().compactions, toy_stat("kind.stw_full"));
    ck_assert_uint_ge(toy_stat("kind.stw_full"), 1);
    toy_close();
}

TEST(no_call_traces_much_of_a_large_heap)
{
    toy_open("carrier=caller");
    size_t most = 0;
    for (size_t step = 0; step < LESS_UNDER_TSAN(1500000, 500000); step++) {
        toy.traces = 0;
        toy_list(0, 1, 0);
        most = toy.traces > most ? toy.traces : most;
    }
    ck_assert_uint_ge(toy_stat("kind.major"), 3);
    ck_assert_uint_lt(most, 70000);
    toy_close();
}

TEST(helpers_mark_what_they_may_and_leave_the_rest)
{
    toy_open("mark_threads=2");
    make_lists(0, 2000, 50, NEEDS_STOP);
    for (int tries = 0; tries < 1000 && toy_status().helped_objects < 10000; tries++) {
        toy.traces = 0;
        toy_collect(RAMP_MAJOR, 0);
        ck_assert_uint_ge(toy.traces, 100001);
    }
    ck_assert_uint_ge(toy_status().helped_objects, 10000);
    for (size_t list = 0; list < 2000; list++)
        REQUIRE(toy_length(toy.roots[0]->slots[list]) == 50);
    toy_close();
}

TEST(the_bridge_thread_marks_only_while_all_are_blocked)
{
    toy_open("verify=1");
    make_lists(0, 2000, 50, NEEDS_STOP);
    toy_collect(RAMP_MAJOR, RAMP_COLLECT_BEGIN_ONLY);
    while (toy_status().objects_marked_while_blocked < 70000) {
        ramp_runtime_all_blocked(toy.runtime);
        usleep(200);
        ramp_runtime_unblock(toy.runtime);
        size_t traces = toy.traces;
        usleep(100);
        REQUIRE(toy.traces == traces);
    }
    ck_assert_uint_le(toy_status().objects_marked_while_blocked, 75001);
    toy_finish();
    for (size_t list = 0; list < 2000; list++)
        REQUIRE(toy_length(toy.roots[0]->slots[list]) == 50);
    toy_close();
}

TEST(the_bridge_thread_frees_what_it_may_of_a_large_sweep)
{
    NEEDS_TWO_CORES();
    toy_open("%s", "");
    make_lists(0, 4000, 100, NEEDS_STOP);
    toy_finish();
    toy.roots[0] = NULL;
    toy_collect(RAMP_MAJOR, RAMP_COLLECT_LAZY_SWEEP);
    while (toy_status().objects_freed_by_bridge < 300001)
        usleep(1000);
    ck_assert(!toy_was_freed(2) && toy_was_freed(102));
    toy_close();
}

TEST(allocation_and_the_bridge_thread_share_a_sweep_and_free_each_object_once)
{
    NEEDS_TWO_CORES();
    toy_open("nursery=10m");
    struct ramp_weak_table *table = ramp_weak_table_new(toy.runtime);
    for (size_t step = 0; step < 1200000; step++) {
        struct thing *thing = toy.roots[step / 5000] = toy_new(0, step % 1000 ? 0 : NEEDS_STOP);
        if (step % 700 == 0)
            REQUIRE(ramp_weak_table_put(table, thing, thing->id) == 0);
    }
    ck_assert_uint_ge(toy_stat("kind.minor"), 3);
    toy_close();
}

TEST(compaction_fills_holes_and_gives_each_object_the_size_that_it_wants)
{
    toy_open("verify=1");
    toy_list(0, 100000, 0);
    for (struct thing *kept = toy.roots[0]; kept; kept = kept->slots[0])
        for (int dropped = 0; dropped < 9; dropped++)
            toy_store(kept, 0, kept->slots[0]->slots[0]);
    toy_list(1, 170, GROWS | UNPROTECTED);
    toy_collect(RAMP_MAJOR, RAMP_COLLECT_COMPACT);
    struct ramp_runtime_status status = toy_status();
    ck_assert_uint_eq(status.sizes[0].blocks, 10000 / 409 + 1);
    ck_assert_uint_eq(status.sizes[1].old, 170);
    ck_assert_uint_eq(ramp_runtime_size(toy.runtime, toy.roots[1]), 96);
    ck_assert(ramp_runtime_flags(toy.runtime, toy.roots[1]) & RAMP_OBJECT_UNPROTECTED);
    ck_assert_uint_eq(toy_length(toy.roots[0]) + toy_length(toy.roots[1]), 10170);
    toy_close();
}

TEST(a_walk_meets_each_live_object_once_and_ends_though_the_heap_grows)
{
    toy_open("%s", "");
    for (size_t step = 0; step < 5000; step++) {
        toy_list(0, 1, 0);
        toy_garbage(1);
    }
    toy_collect(RAMP_MINOR, RAMP_COLLECT_LAZY_SWEEP);
    struct ramp_walk walk = {0};
    size_t ids = 0;
    for (struct thing *thing; (thing = ramp_runtime_walk(toy.runtime, &walk));) {
        ids += thing->id <= 10000 ? thing->id : 0;
        toy_list(1, 20, 0);
    }
    ck_assert_uint_eq(ids, (size_t)5000 * 5000);
    toy_close();
}

TEST(a_full_heap_refuses_and_stays_usable)
{
    toy_open("heap_limit=4m");
    size_t length = 0;
    for (struct thing *thing; (thing = toy_new(1, 0)); length++) {
        thing->slots[0] = toy.roots[0];
        toy.roots[0] = thing;
    }
    ck_assert_uint_eq(length, (size_t)252 * 409);
    toy_garbage(1);
    ck_assert_uint_eq(toy_length(toy.roots[0]), length);
    toy.roots[0] = NULL;
    toy_garbage(500000);
    toy_close();
}

static void finish_fork(pid_t child)
{
    if (!child)
        _exit(0);
    await_child(NULL, child);
}

TEST_LOOP(both_sides_of_a_fork_finish_the_cycle_under_way, 2)
{
    SKIP_UNLESS_FORK_WORKS();
    toy_open("verify=1,mark_threads=1");
    make_lists(0, 3000, 100, 0);
    make_lists(1, 3000, 100, NEEDS_STOP);
    toy.roots[1] = NULL;
    toy_collect(RAMP_MAJOR, _i ? RAMP_COLLECT_BEGIN_ONLY : RAMP_COLLECT_LAZY_SWEEP);
    ramp_runtime_all_blocked(toy.runtime);
    usleep(500);
    pid_t child = fork_test();
    ramp_runtime_unblock(toy.runtime);
    toy_garbage(300000);
    for (size_t list = 0; list < 3000; list++)
        REQUIRE(toy_length(toy.roots[0]->slots[list]) == 100);
    toy_close();
    finish_fork(child);
}

TEST(a_child_leaves_alone_the_small_holes_in_its_parents_blocks)
{
    SKIP_UNLESS_FORK_WORKS();
    toy_open("%s", "");
    for (size_t step = 0; step < 2000; step++) {
        toy_list(0, 1, 0);
        toy_garbage(1);
    }
    toy_collect(RAMP_MAJOR, 0);
    pid_t child = fork_test();
    toy_collect(RAMP_MAJOR, 0);
    ck_assert_int_eq(toy_new(0, 0) > toy.roots[0], child == 0);
    finish_fork(child);
}
