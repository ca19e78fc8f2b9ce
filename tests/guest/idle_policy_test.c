#include "gc/policy/idle.h"
#include "tests/support/test.h"

#define PERIOD UINT64_C(1000)

static struct idle idle;
static struct idle_view view;

static struct idle_decision look_after(uint64_t ns)
{
    view.now_ns += ns;
    struct idle_decision decision = idle_decide(&idle, &view);
    view.notices = 0;
    view.ran &= !decision.collect;
    return decision;
}

static void begin_with(size_t held)
{
    idle = idle_new(PERIOD);
    view = (struct idle_view){.allocated = held,
                              .ran = true,
                              .may_collect = true,
                              .may_compact = true,
                              .held_bytes = held,
                              .old_bytes = held};
    ck_assert_uint_eq(look_after(0).wait_ns, PERIOD);
}

static struct idle_decision end_cycle_with(size_t held, size_t old)
{
    view.progress++;
    view.held_bytes = held;
    view.old_bytes = old;
    return look_after(1);
}

TEST(allocation_and_other_cycles_put_idleness_off_and_a_trickle_does_not)
{
    begin_with(100 * MIB);
    view.allocated += 2 * MIB;
    ck_assert_uint_eq(look_after(PERIOD).wait_ns, PERIOD);
    view.progress++;
    ck_assert_uint_eq(look_after(PERIOD).wait_ns, PERIOD);
    view.allocated += 3 * MIB / 2;
    ck_assert_uint_eq(look_after(PERIOD / 4).wait_ns, PERIOD / 4 * 3);
    ck_assert(look_after(PERIOD / 4 * 3).collect);
}

TEST(a_cycle_that_is_put_off_is_tried_ever_less_often_until_the_program_allocates_again)
{
    begin_with(100 * MIB);
    for (uint64_t wait = PERIOD; wait <= 8 * PERIOD; wait *= 2)
        ck_assert_uint_eq(idle_put_off(&idle).wait_ns, wait);
    view.allocated += 2 * MIB;
    look_after(PERIOD);
    ck_assert_uint_eq(idle_put_off(&idle).wait_ns, PERIOD);
}

TEST(by_default_a_heap_begins_to_shrink_within_four_seconds_of_its_last_allocation)
{
    begin_with(500 * MIB);
    idle = idle_new(DEFAULT_IDLE_MS * UINT64_C(1000000));
    struct idle_decision decision = look_after(0);
    view.allocated += 100 * MIB;
    while (!decision.collect)
        decision = look_after(decision.wait_ns);
    ck_assert_uint_le(view.now_ns, UINT64_C(4000000000));
}

TEST(no_timer_follows_the_cycle_that_shrank_the_heap)
{
    begin_with(500 * MIB);
    ck_assert(look_after(PERIOD).collect);
    struct idle_decision decision = end_cycle_with(10 * MIB, 10 * MIB);
    ck_assert(decision.release && !decision.collect && decision.wait_ns == IDLE_NEVER);
}

TEST_LOOP(a_small_heap_and_a_hosted_one_are_released_without_a_cycle, 2)
{
    begin_with(_i ? 100 * MIB : 7 * MIB);
    view.may_collect = !_i;
    struct idle_decision decision = look_after(PERIOD);
    ck_assert(decision.release && !decision.collect && decision.wait_ns == IDLE_NEVER);
}

TEST(futile_cycles_come_ever_further_apart_until_one_pays)
{
    begin_with(100 * MIB);
    ck_assert(look_after(PERIOD).collect);
    for (int futile = 1; futile <= 10; futile++) {
        view.ran = true;
        uint64_t wait_ns = end_cycle_with(100 * MIB, 100 * MIB).wait_ns;
        ck_assert_uint_eq(wait_ns, PERIOD << (futile < 8 ? futile : 8));
        ck_assert(look_after(wait_ns).collect);
    }
    view.ran = true;
    ck_assert_uint_eq(end_cycle_with(50 * MIB, 50 * MIB).wait_ns, PERIOD);
}

TEST(cycles_go_on_while_compaction_gains_and_no_longer)
{
    begin_with(1000 * MIB);
    view.notices = 1 << RAMP_NOTICE_PRESSURE;
    ck_assert_int_eq(look_after(1).trigger, RAMP_TRIGGER_PRESSURE);
    struct idle_decision decision = end_cycle_with(300 * MIB, 50 * MIB);
    ck_assert(decision.collect && decision.trigger == RAMP_TRIGGER_PRESSURE);
    ck_assert(!end_cycle_with(299 * MIB, 50 * MIB).collect);
}

TEST(being_told_of_idleness_again_and_again_starts_one_cycle)
{
    begin_with(100 * MIB);
    int cycles = 0;
    for (int frame = 0; frame < 100; frame++) {
        view.notices = 1 << RAMP_NOTICE_IDLE;
        view.ran = true;
        cycles += look_after(PERIOD / 100).collect;
    }
    ck_assert_int_eq(cycles, 1);
}
