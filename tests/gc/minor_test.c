#include "gc/os/stack.h"
#include "tests/gc/fixture.h"

TEST_LOOP(survivors_move_only_with_moving_on, 2)
{
    open_heap("roots=precise,verify=1,moving=%d", _i);
    struct node *before = new_list(self, 1000);
    struct ramp_handle *list = ramp_handle_new(self, before);
    make_garbage(self, 100000);
    ramp_collect(self, RAMP_MINOR);
    ck_assert_int_eq(ramp_handle_get(self, list) != before, _i);
    check_list(ramp_handle_get(self, list), 1000);
    ck_assert_uint_eq(stat_of("copied_objects"), _i * 1000);
    ck_assert_uint_eq(stat_of("old_bytes"), 1000 * sizeof(struct node));
    close_heap();
}

TEST(a_pin_holds_its_object_and_not_its_neighbours_or_its_block)
{
    open_heap("roots=precise,verify=1");
    for (int round = 0; round < 200; round++) {
        struct node *pinned = new_list(self, 2);
        struct node *neighbour = pinned->left;
        struct ramp_handle *pin = ramp_pin(self, pinned);
        make_garbage(self, 20000);
        ramp_collect(self, RAMP_MINOR);
        REQUIRE(ramp_handle_get(self, pin) == pinned && pinned->left != neighbour);
        check_list(pinned, 2);
    }
    ck_assert_uint_le(stat_of("held_bytes"), 128 * 1024);
    close_heap();
}

TEST(dense_blocks_are_promoted_in_place_and_then_untraced_within_a_budget)
{
    open_heap("roots=precise,nursery=512k");
    size_t length = 16 * MEGABYTE / sizeof(struct node);
    struct ramp_handle *list = ramp_handle_new(self, new_list(self, length));
    ck_assert_uint_le(stat_of("promoted_bytes.copied"), 512 * 1024);
    ck_assert_uint_gt(stat_of("promoted_bytes.in_place"), MEGABYTE);
    ck_assert_uint_gt(stat_of("promoted_bytes.untraced"), 8 * MEGABYTE);
    make_garbage(self, 48 * MEGABYTE);
    ck_assert_uint_lt(stat_of("promoted_bytes.untraced"), 32 * MEGABYTE);
    ramp_collect(self, RAMP_MAJOR);
    check_list(ramp_handle_get(self, list), length);
    ck_assert_uint_eq(stat_of("old_bytes"), length * sizeof(struct node));
    close_heap();
}

TEST(without_moving_allocation_reuses_holes)
{
    open_heap("roots=precise,moving=0");
    /* The layout first earns its class, since the holes of shared blocks are then left to others.
     */
    make_garbage(self, MEGABYTE);
    struct ramp_handle *list = ramp_handle_new(self, NULL);
    for (int round = 0; round < 100; round++) {
        for (int kept = 0; kept < 200; kept++) {
            make_garbage(self, 9 * sizeof(struct node));
            struct node *node = new_node(self, round * 200 + kept);
            node->left = ramp_handle_get(self, list);
            ramp_handle_set(self, list, node);
        }
        ramp_collect(self, RAMP_MINOR);
    }
    check_list(ramp_handle_get(self, list), 20000);
    ck_assert_uint_lt(stat_of("held_bytes"), stat_of("old_bytes") / 4 * 5);
    close_heap();
}

/* Fault D: every place that can hold the only reference to a young object is updated. */
static const size_t array_lengths[] = {1, 33, 1000, 1025, 100000};

TEST_LOOP(a_store_into_any_slot_of_an_old_array_is_seen, COUNT_OF(array_lengths))
{
    open_heap("roots=precise,poison=1");
    size_t length = array_lengths[_i];
    struct ramp_handle *handle =
        ramp_handle_new(self, ramp_alloc_sized(self, array_layout, length * sizeof(void *)));
    ramp_collect(self, RAMP_MINOR);
    struct node **array = ramp_handle_get(self, handle);
    for (size_t end = length; end; end -= 1 + (end > 200 ? end / 9 : 0)) {
        struct node *young = new_node(self, end);
        ramp_store(self, &array[end - 1], young);
        ramp_collect(self, RAMP_MINOR);
        REQUIRE(array[end - 1] != young && array[end - 1]->number == end);
    }
    close_heap();
}

TEST(moved_slots_keep_their_barrier)
{
    open_heap("roots=precise,verify=1");
    struct ramp_handle *handle = ramp_handle_new(self, ramp_alloc_sized(self, array_layout, 8000));
    ramp_collect(self, RAMP_MINOR);
    struct node **array = ramp_handle_get(self, handle);
    for (size_t slot = 0; slot < 100; slot++)
        ramp_store(self, &array[slot], new_node(self, slot));
    ramp_move_slots(self, array + 71, array, 100);
    ramp_move_slots(self, array + 70, array + 71, 100);
    ramp_collect(self, RAMP_MINOR);
    for (size_t slot = 0; slot < 100; slot++)
        REQUIRE(array[70 + slot]->number == slot);
    close_heap();
}

#define NAN_BOX ((uintptr_t)0xfffc << 48)

TEST(nan_boxed_references_move_and_doubles_are_left_alone)
{
    struct ramp_heap_config config = fixture_config("heap_limit=64m,roots=precise,verify=1");
    config.value_tag_mask = config.value_strip_mask = (uintptr_t)0xffff << 48;
    config.value_tag = NAN_BOX;
    open_heap_with(config);
    ramp_sized_layout layout = sized_layout(
        (struct ramp_layout_spec){.kind = RAMP_VALUE_ARRAY, .header_words = 2, .references = 1});
    uintptr_t *words = ramp_alloc_sized(self, layout, 32);
    uintptr_t young = (uintptr_t)new_node(self, 7);
    uintptr_t lookalike = young | (uintptr_t)0x4009 << 48;
    memcpy(words, (uintptr_t[]){young, young, young | NAN_BOX, lookalike}, 32);
    struct ramp_handle *handle = ramp_handle_new(self, words);
    ramp_collect(self, RAMP_MINOR);
    words = ramp_handle_get(self, handle);
    ck_assert(words[0] != young && ((struct node *)words[0])->number == 7);
    ck_assert(words[1] == young && words[2] == (words[0] | NAN_BOX) && words[3] == lookalike);
    close_heap();
}

/* Leaves only the disguised address, so that the test's own copies can't be what pins it. */
__attribute__((noinline)) static uintptr_t disguised_node(uintptr_t disguise)
{
    make_garbage(self, 1000);
    uintptr_t word = (uintptr_t)new_node(self, 7) + disguise;
    make_garbage(self, 1000);
    return word;
}

__attribute__((noinline, no_sanitize("address"))) static void wipe_stack(void)
{
    volatile char below[16384];
    for (size_t at = 0; at < sizeof below; at++)
        below[at] = 0;
}

static const uintptr_t disguises[] = {0, 5, 16, sizeof(struct node), NAN_BOX, NAN_BOX + 1};

TEST_LOOP(an_interior_past_the_end_tagged_or_boxed_local_pins, COUNT_OF(disguises))
{
    open_heap("poison=1");
    volatile uintptr_t word = disguised_node(disguises[_i]);
    wipe_stack();
    ramp_collect(self, RAMP_MINOR);
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_uint_eq(((struct node *)(word - disguises[_i]))->number, 7);
    close_heap();
}

__attribute__((noinline)) static void escape(void *address)
{
    __asm__ volatile("" : : "r"(address) : "memory");
}

/* Under AddressSanitizer the array is in a fake frame, off the real stack. */
static __attribute__((noinline)) struct ramp_handle *make_neighbours(void **second)
{
    struct node *first = new_node(self, 0);
    *second = new_node(self, 1);
    REQUIRE(*second == first + 1);
    return ramp_handle_new(self, ramp_weak_new(self, first));
}

TEST(a_frames_slot_is_not_taken_for_the_end_of_the_object_before)
{
    if (!TEST_PLAIN_BUILD)
        SKIP("only a plain build is known to leave no other copy of the address on the stack");
    open_heap("verify=1");
    void *second = NULL;
    struct ramp_frame frame;
    ramp_frame_push(self, &frame, &second, 1);
    struct ramp_handle *weak = make_neighbours(&second);
    stack_scrub();
    ramp_collect(self, RAMP_STW_FULL);
    ck_assert_ptr_null(ramp_weak_get(self, ramp_handle_get(self, weak)));
    ck_assert_uint_eq(((struct node *)second)->number, 1);
    close_heap();
}

TEST(a_local_whose_address_is_taken_pins)
{
    open_heap("poison=1");
    struct node *nodes[40];
    for (int index = 0; index < COUNT_OF(nodes); index++)
        nodes[index] = (struct node *)disguised_node(0);
    escape(nodes);
    wipe_stack();
    ramp_collect(self, RAMP_MAJOR);
    for (int index = 0; index < COUNT_OF(nodes); index++)
        ck_assert_uint_eq(nodes[index]->number, 7);
    close_heap();
}

const char *__asan_default_options(void)
{
    return "detect_stack_use_after_return=1";
}
