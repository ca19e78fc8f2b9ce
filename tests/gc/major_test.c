#include "gc/collect/collector.h"
#include "tests/gc/fixture.h"

#include "tests/support/command.h"
#include "tests/support/text.h"

#include <stdio.h>

TEST_LOOP(a_major_frees_exactly_the_unreachable, 4)
{
    open_heap("roots=precise,verify=1,carrier=%s", _i % 2 ? "caller" : "bridge");
    struct ramp_handle *kept = ramp_handle_new(self, new_list(self, 5000));
    struct ramp_handle *dropped = ramp_handle_new(self, new_list(self, 7000));
    struct ramp_handle *large = ramp_pin(self, ramp_alloc_sized(self, array_layout, MEGABYTE));
    ramp_collect(self, RAMP_MINOR);
    ramp_handle_free(self, dropped);
    ramp_handle_free(self, large);
    ramp_collect(self, _i / 2 ? RAMP_STW_FULL : RAMP_MAJOR);
    ck_assert_uint_eq(stat_of(_i / 2 ? "kind.stw_full" : "kind.major"), 1);
    ck_assert_uint_eq(stat_of("freed_bytes"), 7000 * sizeof(struct node) + MEGABYTE);
    ck_assert_uint_eq(stat_of("live_bytes"), 5000 * sizeof(struct node));
    check_list(ramp_handle_get(self, kept), 5000);
    close_heap();
}

TEST(a_request_is_served_without_being_waited_for)
{
    open_heap("verify=1");
    ramp_collect_request(heap);
    while (!stat_of("kind.major"))
        ramp_safepoint(self);
    ck_assert_uint_eq(stat_of("trigger.explicit"), 1);
    close_heap();
}

TEST(requests_that_pile_up_are_merged)
{
    open_heap("carrier=caller");
    uint64_t first = ramp_collect_request(heap);
    ck_assert_uint_eq(ramp_collect_request(heap), first);
    ck_assert(ramp_collect_slice(self, RAMP_UNLIMITED, 1));
    uint64_t second = ramp_collect_request(heap);
    ck_assert_uint_eq(second, first + 1);
    ramp_collect_wait(self, second);
    ramp_collect_wait(self, second + 99);
    ck_assert_uint_eq(stat_of("kind.major"), 2);
    close_heap();
}

TEST(slices_keep_to_their_budget_and_minors_run_between_them)
{
    open_heap("roots=precise,carrier=caller,nursery=4m");
    struct ramp_handle *list = ramp_handle_new(self, new_list(self, 100000));
    ramp_collect_request(heap);
    size_t slices = 1;
    for (; ramp_collect_slice(self, RAMP_UNLIMITED, 24000); slices++)
        ramp_collect(self, RAMP_MINOR);
    /* A slice may go past its budget by the rest of a block. */
    ck_assert_uint_ge(slices, 100000 * sizeof(struct node) / (24000 + 16384));
    ck_assert_uint_lt(slices, 140);
    ck_assert_uint_eq(stat_of("kind.minor"), slices - 1);
    check_list(ramp_handle_get(self, list), 100000);
    close_heap();
}

TEST(with_no_slices_allocation_runs_the_cycle)
{
    open_heap("roots=precise,carrier=caller,nursery=256k");
    ramp_handle_new(self, new_list(self, 20000));
    ramp_collect_request(heap);
    make_garbage(self, 8 * MEGABYTE);
    ck_assert_uint_eq(stat_of("kind.major"), 1);
    ck_assert_uint_gt(stat_of("assists.count"), 1);
    close_heap();
}

enum hiding_place {
    IN_MARKED_OBJECT,
    IN_PROMOTED_OBJECT,
    IN_ROOT,
    HIDING_PLACES
};

/* Moves the far end of a list that is being marked to where the marker has already been. */
TEST_LOOP(an_object_hidden_behind_the_marker_survives, HIDING_PLACES * 2)
{
    open_heap("roots=precise,carrier=caller,poison=1,moving=%d", _i % 2);
    struct ramp_handle *list = ramp_handle_new(self, new_list(self, 50000));
    struct ramp_handle *other = ramp_handle_new(self, NULL);
    ramp_collect_request(heap);
    ramp_collect_slice(self, RAMP_UNLIMITED, 10000);
    struct node *head = ramp_handle_get(self, list);
    struct node *cut = head;
    while (cut->number != 30000)
        cut = cut->left;
    struct node *holder = _i / 2 == IN_MARKED_OBJECT ? head : new_node(self, 0);
    if (_i / 2 != IN_ROOT)
        ramp_store(self, &holder->right, cut->left);
    ramp_handle_set(self, other, _i / 2 == IN_ROOT ? cut->left : holder);
    ramp_store(self, &cut->left, NULL);
    ramp_collect(self, RAMP_MINOR);
    while (ramp_collect_slice(self, RAMP_UNLIMITED, RAMP_UNLIMITED))
        continue;
    holder = ramp_handle_get(self, other);
    check_list(_i / 2 == IN_ROOT ? holder : holder->right, 30000);
    close_heap();
}

TEST(a_remark_that_finds_too_much_gives_up_and_marking_goes_on)
{
    open_heap("roots=precise,carrier=caller,verify=1,allowance=64m");
    size_t length = 3 * MEGABYTE / sizeof(struct node);
    struct ramp_handle *weak = ramp_handle_new(self, ramp_weak_new(self, new_list(self, length)));
    ramp_collect_request(heap);
    ramp_collect_slice(self, RAMP_UNLIMITED, 1);
    void *list = ramp_weak_get(self, ramp_handle_get(self, weak));
    struct ramp_frame frame;
    ramp_frame_push(self, &frame, &list, 1);
    ramp_collect_slice(self, RAMP_UNLIMITED, RAMP_UNLIMITED);
    ck_assert_uint_eq(collector_of(heap)->major.cycle.remarks, 2);
    check_list(list, length);
    ramp_frame_pop(self, &frame);
    close_heap();
}

static void trace_every_word(void *object, size_t size, struct ramp_visitor *visitor, void *data)
{
    (void)data;
    for (size_t word = 0; word < size / sizeof(void *); word++)
        ramp_visit(visitor, (void **)object + word);
}

TEST(one_callback_may_yield_any_number_of_objects)
{
    enum {
        WIDTH = 300000
    };
    open_heap("moving=1");
    ramp_sized_layout layout =
        sized_layout((struct ramp_layout_spec){.kind = RAMP_TRACED, .trace = trace_every_word});
    struct node **wide = ramp_alloc_sized(self, layout, WIDTH * sizeof *wide);
    for (size_t slot = 0; slot < WIDTH; slot++)
        ramp_store(self, &wide[slot], new_list(self, 2));
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_uint_ge(stat_of("live_bytes"), WIDTH * (sizeof *wide + 2 * sizeof(struct node)));
    for (size_t slot = 0; slot < WIDTH; slot++)
        REQUIRE(wide[slot]->number == 1 && !wide[slot]->left->left);
    close_heap();
}

TEST(released_memory_comes_back_zeroed)
{
    open_heap("roots=precise,allowance=0");
    for (int round = 0; round < 3; round++) {
        size_t size = 64 * MEGABYTE;
        char *bytes = ramp_alloc_sized(self, bytes_layout, size);
        for (size_t at = 0; at < size; at += 4096)
            REQUIRE(bytes[at]++ == 0);
        ramp_collect(self, RAMP_MAJOR);
        ck_assert_uint_eq(stat_of("held_bytes"), 0);
        for (uint64_t touched = 1; touched; sched_yield()) {
            lock_acquire(&collector_of(heap)->space->lock);
            touched = collector_of(heap)->space->touched[48 * MEGABYTE / BLOCK_SIZE / 64];
            lock_release(&collector_of(heap)->space->lock);
        }
    }
    close_heap();
}

static struct node *new_tree(int depth)
{
    struct node *left = depth ? new_tree(depth - 1) : NULL;
    struct node *right = depth ? new_tree(depth - 1) : NULL;
    struct node *node = new_node(self, (uint64_t)depth);
    *node = (struct node){left, right, (uint64_t)depth};
    return node;
}

TEST_LOOP(any_number_of_threads_marks_each_object_once, 3)
{
    open_heap("mark_threads=%d,verify=1,census=%s", _i * _i * 2, scratch_path("census"));
    struct ramp_handle *tree = ramp_handle_new(self, new_tree(17));
    for (int cycle = 0; cycle < 3; cycle++) {
        ramp_collect(self, RAMP_MAJOR);
        ck_assert_uint_eq(stat_of("live_bytes"), ((2U << 17) - 1) * sizeof(struct node));
    }
    ramp_handle_free(self, tree);
    close_heap();
    char field[32];
    snprintf(field, sizeof field, "\"mark_threads\":%d,", _i * _i * 2);
    assert_has(read_whole_file(scratch_path("census")), field);
}

/* The roots are marked all at once, and are more than the shared stack holds. */
TEST_LOOP(what_overflows_the_mark_stack_is_scanned_all_the_same, 2)
{
    enum {
        ROOTS = 60000,
        WORDS = 5120,
        ARRAYS = 100
    };
    open_heap("roots=precise,verify=1,nursery=16m,mark_threads=%d", _i * 2);
    for (size_t number = 0; number < ROOTS; number++) {
        if (number % (ROOTS / ARRAYS)) {
            ramp_handle_new(self, new_list(self, 2));
            continue;
        }
        struct ramp_handle *array =
            ramp_handle_new(self, ramp_alloc_sized(self, array_layout, WORDS * sizeof(void *)));
        struct node *last = new_node(self, number);
        ramp_store(self, (void **)ramp_handle_get(self, array) + WORDS - 1, last);
    }
    for (enum ramp_kind kind = RAMP_MAJOR; kind <= RAMP_STW_FULL; kind++) {
        ramp_collect(self, kind);
        ck_assert_uint_eq(stat_of("live_bytes"), (2 * ROOTS - ARRAYS) * sizeof(struct node) +
                                                     ARRAYS * WORDS * sizeof(void *));
    }
    close_heap();
}
