/* What minors do with survivors, alone and on several threads. */
#include "gc/collect/collector.h"
#include "tests/gc/fixture.h"

static void allocate_through_a_minor(void)
{
    for (uint64_t minors = stat_of("kind.minor"); stat_of("kind.minor") == minors;)
        make_garbage(self, 1000);
}

TEST_LOOP(a_survivor_is_promoted_by_its_second_minor_and_may_die_before, 2)
{
    open_heap("roots=precise,verify=1,moving=%d", _i);
    struct ramp_handle *holder = ramp_handle_new(self, new_node(self, 0));
    ramp_collect(self, RAMP_MINOR);
    struct ramp_handle *passing = ramp_handle_new(self, new_list(self, 500));
    struct node *lasting = new_list(self, 100);
    ramp_store(self, &((struct node *)ramp_handle_get(self, holder))->left, lasting);
    allocate_through_a_minor();
    ck_assert_uint_eq(stat_of("old_bytes"), sizeof(struct node));
    ramp_handle_free(self, passing);
    allocate_through_a_minor();
    ck_assert_uint_eq(stat_of("old_bytes"), 101 * sizeof(struct node));
    check_list(((struct node *)ramp_handle_get(self, holder))->left, 100);
    close_heap();
}

/* Had one node been promoted, it would keep all later ones alive after its death. */
TEST(a_short_linked_queue_never_reaches_the_old_generation)
{
    open_heap("roots=precise");
    struct ramp_handle *head = ramp_handle_new(self, new_node(self, 0));
    struct ramp_handle *tail = ramp_handle_new(self, ramp_handle_get(self, head));
    for (uint64_t number = 1; number < 1000000; number++) {
        struct node *node = new_node(self, number);
        ramp_store(self, &((struct node *)ramp_handle_get(self, tail))->left, node);
        ramp_handle_set(self, tail, node);
        node = ramp_handle_get(self, head);
        if (number > 1000) {
            REQUIRE(node->number == number - 1001);
            ramp_handle_set(self, head, node->left);
        }
    }
    ck_assert_uint_gt(stat_of("kind.minor"), 10);
    ck_assert_uint_eq(stat_of("old_bytes"), 0);
    close_heap();
}

static void promote_a_little(uint64_t promoted[2], const char *options)
{
    open_heap("roots=precise,%s", options);
    for (int round = 0; round < 8; round++) {
        ramp_handle_new(self, new_list(self, 3000));
        make_garbage(self, round < 4 ? 0 : 200000);
        ramp_collect(self, RAMP_MINOR);
    }
    promoted[0] = stat_of("promoted_bytes.copied");
    promoted[1] = stat_of("promoted_bytes.in_place");
    close_heap();
}

TEST(stress_and_poison_change_no_path_into_the_old_generation)
{
    uint64_t usual[2];
    promote_a_little(usual, "poison=0");
    ck_assert(usual[0] && usual[1]);
    for (int variant = 0; variant < 2; variant++) {
        uint64_t promoted[2];
        promote_a_little(promoted, variant ? "poison=1" : "stress=100000000");
        for (int path = 0; path < 2; path++)
            ck_assert(promoted[path] > usual[path] / 2 && promoted[path] < usual[path] * 2);
    }
}

enum {
    TABLE_SLOTS = 40000,
    THREADS = 4
};

static struct node **table;

/* Neighbouring slots share their lists, so that a minor's threads meet on them. */
static void replace_lists(struct ramp_mutator *mutator, int index)
{
    for (size_t round = 0; round < 10000; round++) {
        size_t slot = (round * 7 * THREADS + index) % (TABLE_SLOTS / 2);
        if (table[slot]) {
            REQUIRE(table[slot] == table[TABLE_SLOTS - 1 - slot]);
            check_list(table[slot], 1 + slot % 16);
        }
        struct node *list = new_list(mutator, 1 + slot % 16);
        ramp_store(mutator, &table[slot], list);
        ramp_store(mutator, &table[TABLE_SLOTS - 1 - slot], list);
        make_garbage(mutator, 200);
    }
}

static unsigned shared_minors;

static void count_shared(struct collector *collector, enum cycle_point point,
                         const struct cycle *cycle)
{
    (void)collector;
    shared_minors += point == AFTER_MINOR && cycle->pause_helpers;
}

/* Whether a stopped thread gets a core in time is up to the scheduler, so it goes on until some do.
 */
TEST_LOOP(stopped_threads_share_a_minor_and_copy_each_object_once, 2)
{
    open_heap("roots=precise,nursery=2m,moving=%d", _i);
    collector_of(heap)->world->cores = THREADS;
    collector_of(heap)->reached = count_shared;
    table = ramp_alloc_sized(self, array_layout, TABLE_SLOTS * sizeof(struct node *));
    ramp_pin(self, table);
    for (int round = 0; round < 3 || shared_minors < 5; round++)
        run_threads(THREADS, replace_lists);
    close_heap();
}
