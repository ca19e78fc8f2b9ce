/* Inspection in the middle of the collector's work. */
#include "tests/inspect/loaded.h"

#define LENGTH 300

struct walk {
    struct node *previous;
    size_t steps;
};

static void check_step(const struct ramp_path_step *step, void *data)
{
    struct walk *walk = data;
    struct node *node = step->object;
    REQUIRE(!walk->previous || walk->previous->left == node);
    REQUIRE(node->number == LENGTH - ++walk->steps);
    walk->previous = node;
}

static void check_path_to_end(struct ramp_mutator *mutator, struct ramp_handle *list)
{
    struct node *last = ramp_handle_get(mutator, list);
    while (last->left)
        last = last->left;
    struct walk walk = {0};
    REQUIRE(ramp_path_find(mutator, last, check_step, &walk) == 0);
    REQUIRE(walk.steps == LENGTH);
}

/* Every step of the cycle is tried as the place to stop at, peers' rounds included. */
TEST(the_answers_are_the_same_at_every_step_of_a_major_cycle)
{
    open_heap("roots=precise,carrier=caller,verify=1");
    add_foreign_side();
    struct ramp_handle *list = ramp_handle_new(self, new_list(self, LENGTH));
    ramp_peer_add(self, new_list(self, 10), "twin", 0);
    int stop = 0;
    for (bool more = true; more; stop++) {
        struct ramp_handle *doomed = ramp_handle_new(self, new_list(self, 2000));
        ramp_collect(self, RAMP_MAJOR);
        ramp_handle_free(self, doomed);
        uint64_t ticket = ramp_collect_request(heap);
        for (int step = 0; step < stop; step++)
            more = ramp_collect_slice(self, RAMP_UNLIMITED, 4096);
        load_snapshot();
        ck_assert_int_eq(count_named("node"), LENGTH + 10);
        check_path_to_end(self, list);
        ramp_collect_wait(self, ticket);
    }
    ck_assert_int_gt(stop, 5);
    close_heap();
}

TEST(the_answers_are_the_same_while_the_old_generation_is_compacted)
{
    open_heap("roots=precise,carrier=caller,verify=1");
    struct ramp_handle *list = ramp_handle_new(self, new_list(self, LENGTH));
    struct ramp_handle *thinned = ramp_handle_new(self, new_list(self, 20000));
    ramp_collect(self, RAMP_MAJOR);
    thin_list(self, ramp_handle_get(self, thinned));
    uint64_t moved_before = stat_of("evacuated_bytes");
    request_compaction();
    while (ramp_collect_slice(self, RAMP_UNLIMITED, 8192)) {
        load_snapshot();
        ck_assert_int_eq(count_named("node"), LENGTH + 2000);
        check_path_to_end(self, list);
    }
    ck_assert_uint_gt(stat_of("evacuated_bytes"), moved_before);
    close_heap();
}

static void build_and_ask(struct ramp_mutator *mutator, int index)
{
    for (int round = 0; round < 40; round++) {
        struct ramp_handle *list = ramp_handle_new(mutator, new_list(mutator, LENGTH));
        if (round % 4 == index)
            ramp_collect_request(heap);
        check_path_to_end(mutator, list);
        make_garbage(mutator, 50000);
        check_list(ramp_handle_get(mutator, list), LENGTH);
        ramp_handle_free(mutator, list);
    }
}

TEST_LOOP(paths_are_right_while_other_threads_move_and_collect, 2)
{
    open_heap("nursery=64k,poison=1,verify=1,roots=%s", _i ? "precise" : "conservative");
    run_threads(4, build_and_ask);
    ck_assert_uint_gt(stat_of("copied_objects"), 0);
    ck_assert_uint_gt(stat_of("kind.major"), 0);
    close_heap();
}
