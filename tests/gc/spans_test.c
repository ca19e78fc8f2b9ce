/* Medium and large objects. */
#include "gc/collect/collector.h"
#include "tests/gc/fixture.h"

#include <stdlib.h>

TEST(buffers_of_8_to_68_kb_waste_little)
{
    open_heap("roots=precise");
    size_t asked = 0;
    for (size_t size = 8200; size < 68000; size += 97) {
        ramp_handle_new(self, ramp_alloc_sized(self, bytes_layout, size));
        asked += size;
    }
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_uint_lt(stat_of("held_bytes"), asked / 6 * 7);
    close_heap();
}

TEST_LOOP(one_buffer_at_a_time_dies_young, 2)
{
    open_heap("roots=precise");
    struct ramp_handle *current = ramp_handle_new(self, NULL);
    for (int round = 0; round < 2000; round++) {
        ramp_handle_set(self, current, ramp_alloc_sized(self, bytes_layout, _i ? 100000 : 10000));
        REQUIRE(stat_of("held_bytes") < 3 * MEGABYTE);
    }
    ck_assert_uint_eq(stat_of("kind.major"), 0);
    close_heap();
}

static size_t first_fit(const struct space *space, size_t count)
{
    size_t run = 0;
    size_t block = 0;
    for (; run < count; block++)
        run =
            block < space_extent(space) && space->taken[block / 64] >> block % 64 & 1 ? 0 : run + 1;
    return block - count;
}

TEST(the_index_of_free_runs_agrees_with_a_linear_search)
{
    struct {
        block_index first;
        size_t count;
    } held[300] = {0};
    open_heap("idle=off");
    struct space *space = collector_of(heap)->space;
    unsigned seed = 1;
    lock_acquire(&space->lock);
    for (int step = 0; step < 5000; step++) {
        __typeof__(&held[0]) run = &held[rand_r(&seed) % COUNT_OF(held)];
        if (run->count)
            space_free_blocks(space, run->first, run->count);
        run->count = 1 + rand_r(&seed) % (step % 50 ? 9 : 300);
        size_t expected = first_fit(space, run->count);
        run->first = space_take_blocks(space, run->count);
        REQUIRE(run->first == expected);
    }
    lock_release(&space->lock);
    close_heap();
}

TEST_LOOP(a_huge_young_array_is_promoted_unscanned_with_all_that_it_holds, 2)
{
    const size_t words = 8 * MEGABYTE / sizeof(void *);
    open_heap("roots=precise,verify=1,nursery=1m,allowance=64m");
    ramp_sized_layout layout =
        sized_layout((struct ramp_layout_spec){.kind = _i ? RAMP_CONSERVATIVE : RAMP_ARRAY});
    struct ramp_handle *list = ramp_handle_new(self, new_list(self, 100));
    void **array = ramp_alloc_sized(self, layout, words * sizeof *array);
    array[words - 1] = ramp_handle_get(self, list);
    ramp_handle_set(self, list, array);
    make_garbage(self, 4 * MEGABYTE);
    ck_assert_uint_eq(stat_of("promoted_bytes.large"), words * sizeof *array);
    ramp_collect(self, RAMP_MAJOR);
    check_list(array[words - 1], 100);
    ck_assert_uint_eq(stat_of("live_bytes"), words * sizeof *array + 100 * sizeof(struct node));
    close_heap();
}
