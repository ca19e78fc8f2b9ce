/* dirty=off, in a program that has no barriers. */
#include "gc/collect/collector.h"
#include "tests/gc/fixture.h"

enum {
    KEPT = 1000,
    SPREAD = 20
};

static void open_untracked_heap(void)
{
    struct ramp_heap_config config =
        fixture_config("heap_limit=128m,nursery=16m,dirty=off,roots=precise,carrier=caller");
    config.abilities &= ~RAMP_HAS_BARRIERS;
    open_heap_with(config);
}

TEST(a_plain_store_during_a_compaction_is_seen)
{
    open_untracked_heap();
    struct ramp_handle *from = ramp_pin(self, ramp_alloc_sized(self, array_layout, KEPT * 8));
    struct ramp_handle *to = ramp_pin(self, ramp_alloc_sized(self, array_layout, KEPT * 8));
    struct node **nodes = ramp_handle_get(self, from);
    struct node **copies = ramp_handle_get(self, to);
    for (size_t index = 0; index < (size_t)KEPT * SPREAD; index++)
        nodes[index / SPREAD] = new_node(self, index / SPREAD);

    request_compaction();
    bool stored = false;
    while (ramp_collect_slice(self, RAMP_UNLIMITED, 1)) {
        bool all_scanned = collector_of(heap)->space->recording &&
                           !collector_of(heap)->major.cursor &&
                           !collector_of(heap)->space->dirty.first[FOR_MAJOR];
        if (!stored && (stored = all_scanned))
            for (size_t index = 0; index < KEPT; index++)
                copies[index] = nodes[index];
    }
    ck_assert(stored && stat_of("evacuated_bytes"));
    for (size_t index = 0; index < KEPT; index++)
        REQUIRE(copies[index] == nodes[index] && nodes[index]->number == index);
    close_heap();
}

TEST(one_pause_moves_everything)
{
    const size_t length = 200000;
    open_untracked_heap();
    struct ramp_handle *list = ramp_handle_new(self, new_list(self, 10 * length));
    thin_list(self, ramp_handle_get(self, list));
    size_t number = length;
    for (struct node *node = ramp_handle_get(self, list); node; node = node->left)
        node->number = --number;
    while (ramp_collect_slice(self, RAMP_UNLIMITED, RAMP_UNLIMITED))
        continue;
    uint64_t pauses = stat_of("pauses.count");
    ramp_collect_wait(self, request_compaction());
    ck_assert_uint_gt(stat_of("evacuated_bytes"), length / 4 * sizeof(struct node));
    /* The others are `roots` and the start of recording. */
    ck_assert_uint_eq(stat_of("pauses.count") - pauses, 3);
    check_list(ramp_handle_get(self, list), length);
    close_heap();
}
