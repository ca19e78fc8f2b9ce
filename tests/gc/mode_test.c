/* Choosing by cost whether to track writes: the policy alone, and then in a heap. */
#include "gc/collect/collector.h"
#include "tests/gc/fixture.h"

#include <stdlib.h>

#define MAJOR_COST (64 * MIB)

static const struct young_outcome fruitful = {
    .fresh_bytes = 4 * MIB, .freed_bytes = 4 * MIB, .faults = 50, .cards = 800};
static const struct young_outcome faulting = {
    .fresh_bytes = 4 * MIB, .freed_bytes = MIB, .faults = 4000, .cards = 64000};

static void note(struct mode_policy *policy, const struct young_outcome *outcome, bool is_marking)
{
    struct young_outcome rested = {.fresh_bytes = outcome->fresh_bytes};
    mode_note_minor(policy, policy->rests && !is_marking ? &rested : outcome,
                    (struct mode_terms){.major_cost = MAJOR_COST,
                                        .majors_spared = share(outcome->freed_bytes, MAJOR_COST),
                                        .is_marking = is_marking});
}

static size_t count_tracked(struct mode_policy *policy, const struct young_outcome *outcome,
                            size_t minors)
{
    size_t tracked = 0;
    for (; minors; minors--) {
        tracked += !policy->rests;
        note(policy, outcome, false);
    }
    return tracked;
}

TEST(minors_that_pay_go_on_and_one_bad_one_is_forgiven)
{
    struct mode_policy policy = {.adapts = true};
    ck_assert_uint_eq(count_tracked(&policy, &fruitful, 100), 100);
    ck_assert_uint_eq(count_tracked(&policy, &faulting, 1), 1);
    ck_assert_uint_eq(count_tracked(&policy, &fruitful, 100), 100);
}

TEST(minors_that_lose_are_tried_ever_less_often_and_come_back_when_they_pay)
{
    struct mode_policy policy = {.adapts = true};
    ck_assert_uint_le(count_tracked(&policy, &faulting, 1000), 8);
    ck_assert_uint_le(count_tracked(&policy, &faulting, 10000), 32);
    ck_assert_uint_gt(count_tracked(&policy, &fruitful, 2000), 1200);
    ck_assert_uint_eq(policy.failures, 0);
}

TEST(a_minor_that_was_asked_for_brings_tracking_back)
{
    struct mode_policy policy = {.adapts = true};
    count_tracked(&policy, &faulting, 2);
    ck_assert(policy.rests);
    note(&policy, &(struct young_outcome){.was_asked_for = true}, true);
    ck_assert_int_eq(mode_chosen(&policy, MAJOR_COST), MODE_GENERATIONAL);
}

TEST(the_world_is_stopped_only_where_that_is_short_or_concurrency_has_proved_dear)
{
    struct mode_policy policy = {.adapts = true, .largest_paused = MAJOR_COST};
    count_tracked(&policy, &faulting, 2);
    ck_assert_int_eq(mode_chosen(&policy, MIB), MODE_PAUSED);
    note(&policy, &fruitful, true);
    mode_note_concurrent_major(&policy, MAJOR_COST, false);
    ck_assert_int_eq(mode_chosen(&policy, MAJOR_COST), MODE_CONCURRENT);
    note(&policy, &faulting, true);
    note(&policy, &faulting, true);
    mode_note_concurrent_major(&policy, MAJOR_COST, false);
    ck_assert_int_eq(mode_chosen(&policy, MAJOR_COST), MODE_PAUSED);
    ck_assert_int_eq(mode_chosen(&policy, MAJOR_COST + 1), MODE_CONCURRENT);
}

enum {
    SLOTS = 64 * 1024
};

static bool is_tracking(void)
{
    return collector_of(heap)->space->pages.is_watching;
}

/* Returns in how many of a thousand stretches writes were tracked. */
static size_t run_phase(struct node **table, size_t stores_a_stretch, size_t garbage_a_stretch)
{
    size_t tracked = 0;
    for (int stretch = 0; stretch < 1000; stretch++) {
        for (size_t store = 0; store < stores_a_stretch; store++) {
            size_t slot = (size_t)random() % SLOTS;
            __atomic_store_n(&table[slot], new_node(self, slot), __ATOMIC_RELAXED);
        }
        make_garbage(self, garbage_a_stretch);
        tracked += is_tracking();
    }
    for (size_t slot = 0; slot < SLOTS; slot++)
        REQUIRE(!table[slot] || table[slot]->number == slot);
    return tracked;
}

TEST(a_heap_stops_tracking_while_it_is_rewired_and_starts_again_afterwards)
{
    if (!open_kernel_heap("moving=0"))
        SKIP(KERNEL_REFUSES);
    struct node **table = ramp_handle_get(
        self, ramp_pin(self, ramp_alloc_sized(self, array_layout, SLOTS * sizeof(void *))));
    ck_assert_uint_lt(run_phase(table, 2000, 0), 250);
    ck_assert_uint_gt(stat_of("kind.stw_full"), 0);
    for (size_t slot = 0; slot < SLOTS; slot++)
        table[slot] = NULL;
    ramp_collect(self, RAMP_MAJOR);
    struct ramp_handle *ballast = ramp_handle_new(self, new_list(self, 100000));
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_uint_gt(run_phase(table, 0, MEGABYTE / 2), 250);
    check_list(ramp_handle_get(self, ballast), 100000);
    close_heap();
}
