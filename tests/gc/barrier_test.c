/* Which stores dirty their card. */
#include "gc/collect/collector.h"
#include "tests/gc/fixture.h"

enum {
    CARDS = 6400,
    SLOTS_A_CARD = CARD_SIZE / WORD_SIZE
};

static void **array;

static struct node *open_with_old_array_and_node(void)
{
    open_heap("roots=precise,carrier=caller");
    array = ramp_alloc_sized(self, array_layout, CARDS * CARD_SIZE);
    ramp_pin(self, array);
    struct ramp_handle *node = ramp_handle_new(self, new_node(self, 1));
    ramp_collect(self, RAMP_MAJOR);
    return ramp_handle_get(self, node);
}

static size_t dirty_cards(void)
{
    const struct space *space = collector_of(heap)->space;
    size_t count = 0;
    for (size_t card = 0; card < CARDS; card++)
        count += space->cards[((uintptr_t)array - space->map.start) / CARD_SIZE + card];
    return count;
}

TEST_LOOP(scattered_stores_dirty_every_card_for_a_young_value_and_few_for_an_old_one, 2)
{
    struct node *old = open_with_old_array_and_node();
    struct node *value = _i ? new_node(self, 2) : old;
    for (size_t card = 0; card < CARDS; card++)
        ramp_store(self, &array[card * SLOTS_A_CARD], value);
    ck_assert_uint_eq(dirty_cards(), _i ? CARDS : CARDS / 64);
    close_heap();
}

TEST(stores_that_need_no_card_leave_a_minor_few_however_many_they_are)
{
    struct node *old = open_with_old_array_and_node();
    for (int minor = 0; minor < 2; minor++) {
        for (size_t store = 0; store < 100 * CARDS; store++)
            ramp_store(self, &array[store * 7919 % CARDS * SLOTS_A_CARD], old);
        ck_assert_uint_eq(dirty_cards(), 256);
        ramp_collect(self, RAMP_MINOR);
    }
    close_heap();
}

TEST(cards_that_old_values_keep_being_stored_to_all_return_to_the_fast_path)
{
    struct node *old = open_with_old_array_and_node();
    for (size_t store = 0; store < 8 * 8 * 64; store++)
        ramp_store(self, &array[store % 8 * SLOTS_A_CARD], old);
    ck_assert_uint_eq(dirty_cards(), 8);
    close_heap();
}
