#include "gc/collect/collector.h"
#include "gc/space/cells.h"
#include "tests/gc/fixture.h"

#include <errno.h>

TEST(every_size_is_zeroed_aligned_and_big_enough)
{
    open_heap("nursery=256k");
    for (size_t size = 0; size < 70000; size += 1 + size / 50) {
        for (int round = 0; round < 3; round++) {
            unsigned char *bytes = ramp_alloc_sized(self, bytes_layout, size);
            size_t usable = ramp_object_size(self, bytes);
            REQUIRE((uintptr_t)bytes % 16 == 0 && usable >= size && usable <= size / 2 * 3 + 16);
            for (size_t at = 0; at < usable; at++)
                REQUIRE(bytes[at] == 0);
            memset(bytes, 0xff, usable);
        }
    }
    ck_assert_uint_gt(stat_of("kind.minor"), 10);
    close_heap();
}

TEST(every_interior_address_leads_to_its_object)
{
    open_heap("moving=0");
    struct ramp_layout_spec leaf = {.struct_size = sizeof leaf};
    for (size_t size = 16; size <= 3 * BLOCK_SIZE; size += size < 600 ? 8 : 1208) {
        ramp_layout layout;
        ck_assert_int_eq(ramp_layout_register(heap, &leaf, size, &layout), 0);
        for (size_t made = 0; made < BLOCK_SIZE; made += size) {
            size_t object =
                (uintptr_t)ramp_alloc(self, layout) - collector_of(heap)->space->map.start;
            REQUIRE(cells_find(collector_of(heap)->space, object) == object);
            REQUIRE(cells_find(collector_of(heap)->space, object + size - 1) == object);
        }
    }
    close_heap();
}

TEST(an_inconsistent_layout_is_refused)
{
    open_heap("verify=0");
    const struct ramp_layout_spec bad[] = {
        {sizeof *bad, .kind = RAMP_LEAF, .references = 1},
        {sizeof *bad, .kind = RAMP_BITMAP, .references = 1 << 3},
        {sizeof *bad, .kind = RAMP_BITMAP, .references = 1, .values = 1},
        {sizeof *bad, .kind = RAMP_ARRAY, .references = 2, .header_words = 1},
        {sizeof *bad, .kind = RAMP_TRACED},
        {sizeof *bad, .kind = RAMP_ARRAY, .flags = RAMP_OUTSIDE_SLOTS},
        {sizeof *bad, .kind = 99},
        {0},
    };
    ramp_layout layout = {0};
    for (int index = 0; index < COUNT_OF(bad); index++)
        ck_assert_msg(ramp_layout_register(heap, &bad[index], 24, &layout) == -EINVAL, "%d", index);
    ck_assert_ptr_null(ramp_alloc(self, layout));
    ck_assert_int_eq(errno, EINVAL);
    close_heap();
}

TEST(a_huge_size_fails_without_a_collection)
{
    open_heap("heap_limit=16m");
    size_t sizes[] = {17 * MEGABYTE, SIZE_MAX / 2, SIZE_MAX - 7, SIZE_MAX};
    for (int index = 0; index < COUNT_OF(sizes); index++) {
        ck_assert_ptr_null(ramp_alloc_sized(self, bytes_layout, sizes[index]));
        ck_assert_int_eq(errno, ENOMEM);
    }
    ck_assert_uint_eq(stat_of("kind.stw_full"), 0);
    close_heap();
}

TEST_LOOP(at_the_limit_allocation_fails_and_the_heap_stays_usable, 4)
{
    open_heap("heap_limit=8m,roots=precise,moving=%d,carrier=%s", _i % 2,
              _i / 2 ? "caller" : "bridge");
    struct ramp_handle *list = ramp_handle_new(self, NULL);
    for (int round = 0; round < 3; round++) {
        size_t length = 0;
        for (struct node *node; (node = ramp_alloc(self, node_layout)); length++) {
            *node = (struct node){.left = ramp_handle_get(self, list), .number = length};
            ramp_handle_set(self, list, node);
        }
        ck_assert_int_eq(errno, ENOMEM);
        ck_assert_uint_gt(length * sizeof(struct node), 7 * MEGABYTE);
        ck_assert_uint_le(stat_of("held_bytes"), 8 * MEGABYTE);
        ck_assert_uint_gt(stat_of("kind.stw_full"), round);
        check_list(ramp_handle_get(self, list), length);
        ramp_handle_set(self, list, NULL);
    }
    close_heap();
}

TEST(without_tracking_every_major_stops_the_world_and_plain_stores_are_safe)
{
    struct ramp_heap_config config = fixture_config("heap_limit=64m,verify=1,nursery=4m,dirty=off");
    config.abilities = 0;
    open_heap_with(config);
    struct node *old = new_node(self, 0);
    for (int round = 0; round < 8; round++) {
        ramp_collect(self, round % 4 ? RAMP_MINOR : RAMP_MAJOR);
        old->left = new_list(self, 100);
        make_garbage(self, 8 * MEGABYTE);
        check_list(old->left, 100);
    }
    ck_assert_uint_eq(stat_of("kind.major"), 0);
    ck_assert_uint_gt(stat_of("kind.stw_full"), 2);
    ck_assert_uint_gt(stat_of("freed_bytes"), 10 * MEGABYTE);
    close_heap();
}
