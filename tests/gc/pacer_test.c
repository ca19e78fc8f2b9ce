/* Replays whole runs against the pacer alone. */
#include "gc/policy/pacer.h"
#include "tests/support/test.h"

#define GIB (1024 * MIB)
#define ALLOWANCE (256 * MIB)

struct replay {
    struct pacer pacer;
    int path;
    size_t most_live; /* older data dies */
    size_t allocated;
    int majors;
    size_t marked;
};

static struct replay replay_new(size_t nursery, size_t allowance, size_t most_live)
{
    return (struct replay){.pacer = pacer_new(nursery, 64 * GIB, allowance),
                           .most_live = most_live};
}

static void run_major(struct replay *replay)
{
    struct pacer *pacer = &replay->pacer;
    size_t live = min_size(replay->allocated, replay->most_live);
    pacer_note_roots(pacer);
    struct major_outcome outcome = {
        .was_paced = true, .marked_bytes = live, .freed_bytes = pacer->old_bytes - live};
    pacer->old_bytes = live;
    pacer_note_major(pacer, &outcome);
    replay->majors++;
    replay->marked += live;
}

/* Everything survives the nursery. */
static void allocate(struct replay *replay, size_t total)
{
    struct pacer *pacer = &replay->pacer;
    for (size_t step = 16 * KIB; total >= step; total -= step) {
        if (!pacer_admits(pacer, step, false)) {
            bool major = pacer_escalation(pacer, RAMP_TRIGGER_NURSERY, step);
            struct young_outcome outcome = {.fresh_bytes = pacer->young_bytes, .traced = true};
            outcome.promoted[replay->path] = pacer->young_bytes;
            outcome.small_bytes = replay->path <= RAMP_PROMOTION_IN_PLACE ? pacer->young_bytes : 0;
            outcome.small_survivors = outcome.small_bytes;
            pacer_note_young(pacer, &outcome);
            if (major)
                run_major(replay);
        }
        pacer->young_bytes += step;
        replay->allocated += step;
    }
}

/* Fault A: the same majors by every path into the old generation, and in steps of any size. */
TEST_LOOP(majors_depend_on_neither_the_path_nor_the_step, RAMP_PROMOTION_LARGE + 1)
{
    for (size_t nursery = MIB; nursery <= 64 * MIB; nursery *= 2) {
        struct replay replay = replay_new(nursery, 0, SIZE_MAX);
        replay.path = _i;
        allocate(&replay, GIB);
        ck_assert_int_eq(replay.majors, 6);
    }
}

TEST_LOOP(wherever_all_stays_live_majors_mark_at_most_one_and_a_half_times_it, 2)
{
    struct replay replay = replay_new(0, _i ? ALLOWANCE : 0, SIZE_MAX);
    allocate(&replay, _i ? ALLOWANCE - MIB : MIB);
    ck_assert_int_eq(replay.majors, 0);
    while (replay.allocated < 8 * GIB) {
        allocate(&replay, 256 * KIB);
        REQUIRE(replay.marked <= replay.allocated / 2 * 3);
    }
    ck_assert_int_ge(replay.majors, 3);
}

TEST(young_garbage_ends_the_back_off)
{
    struct replay replay = replay_new(0, 0, SIZE_MAX);
    while (replay.majors < 4)
        allocate(&replay, 256 * KIB);
    size_t live = replay.pacer.live_bytes;
    ck_assert_uint_gt(pacer_thresholds(&replay.pacer).start_bytes, live / 2 * 5);
    pacer_note_young(&replay.pacer, &(struct young_outcome){
                                        .traced = true, .fresh_bytes = MIB, .small_bytes = MIB});
    ck_assert_uint_lt(pacer_thresholds(&replay.pacer).goal_bytes, 2 * live);
}

TEST_LOOP(a_queue_of_any_size_settles_in_proportion_to_it, 6)
{
    size_t live = MIB << 2 * _i;
    struct replay replay = replay_new(0, _i % 2 ? ALLOWANCE : 0, live);
    allocate(&replay, 2 * ALLOWANCE + 4 * live);
    for (int majors = replay.majors; replay.majors < majors + 40;)
        allocate(&replay, live / 4);
    ck_assert_uint_eq(replay.pacer.allowance, 0);
    ck_assert_uint_le(pacer_thresholds(&replay.pacer).goal_bytes, 2 * live + 5 * MIB);
}

TEST(the_first_traced_minor_under_ninety_percent_ends_the_allowance)
{
    struct pacer pacer = pacer_new(0, 64 * GIB, ALLOWANCE);
    struct young_outcome outcome = {.fresh_bytes = 1000 * KIB,
                                    .traced = true,
                                    .small_bytes = 1000 * KIB,
                                    .small_survivors = 901 * KIB,
                                    .promoted = {901 * KIB}};
    pacer_note_young(&pacer, &outcome);
    ck_assert_uint_eq(pacer_thresholds(&pacer).start_bytes, ALLOWANCE);
    outcome.small_survivors = outcome.promoted[RAMP_PROMOTION_COPIED] = 899 * KIB;
    pacer_note_young(&pacer, &outcome);
    ck_assert_uint_lt(pacer_thresholds(&pacer).goal_bytes, 32 * MIB);
}

TEST(the_allowance_and_the_goal_respect_the_limit)
{
    struct pacer pacer = pacer_new(0, 64 * MIB, ALLOWANCE);
    ck_assert_uint_eq(pacer.allowance, 16 * MIB);
    pacer.live_bytes = 50 * MIB;
    ck_assert_uint_le(pacer_thresholds(&pacer).goal_bytes + pacer_nursery(&pacer), 64 * MIB);
}

static struct pacer steady_pacer(double growth_per_mark)
{
    struct pacer pacer = pacer_new(0, 64 * GIB, 0);
    pacer.live_bytes = GIB;
    pacer.growth_survival = 0;
    pacer.growth_per_mark = growth_per_mark;
    pacer.old_bytes = pacer_thresholds(&pacer).start_bytes;
    pacer_note_roots(&pacer);
    return pacer;
}

TEST(a_cycle_starts_early_enough_for_a_quarter_of_the_clock)
{
    struct pacer pacer = steady_pacer(1.0 / 16);
    for (size_t work = 0; work < GIB; work += MIB) {
        pacer.plan.promoted = work / 4;
        REQUIRE(pacer_debt(&pacer, work, 0) == 0);
    }
    ck_assert_uint_le(pacer.old_bytes + GIB / 4, pacer_thresholds(&pacer).goal_bytes);
}

TEST(where_no_start_is_early_enough_assists_finish_by_the_goal)
{
    struct pacer pacer = steady_pacer(1);
    size_t work = 0;
    for (; work < GIB; pacer.plan.promoted += 64 * KIB)
        work += min_size(pacer_debt(&pacer, work, 0), 2 * MIB);
    ck_assert_uint_le(pacer.old_bytes + pacer.plan.promoted,
                      pacer_thresholds(&pacer).goal_bytes + 128 * KIB);
}

TEST(overruns_count_whole_runways_past_the_goal)
{
    struct pacer pacer = steady_pacer(1);
    pacer.plan.promoted = 2 * pacer.plan.runway - 1;
    ck_assert_uint_eq(pacer_overruns(&pacer), 0);
    pacer.plan.promoted = 4 * pacer.plan.runway;
    ck_assert_uint_eq(pacer_overruns(&pacer), 3);
    pacer.planned = false;
    ck_assert_uint_eq(pacer_overruns(&pacer), 0);
}

/* `middle` is the share of the survivors that was allocated in the nursery's middle half. */
static size_t settled_nursery(double survival, size_t constant_survivors, double middle)
{
    struct pacer pacer = pacer_new(0, 64 * GIB, 0);
    pacer.live_bytes = GIB;
    for (int minor = 0; minor < 100; minor++) {
        size_t young = pacer_nursery(&pacer);
        size_t survivors = (size_t)((double)young * survival) + constant_survivors;
        pacer_note_young(&pacer, &(struct young_outcome){
                                     .fresh_bytes = young,
                                     .traced = true,
                                     .small_bytes = young,
                                     .middle_survivors = (size_t)((double)survivors * middle),
                                     .small_survivors = survivors,
                                     .promoted = {survivors},
                                 });
    }
    return pacer_nursery(&pacer);
}

TEST(the_nursery_is_large_only_where_that_lets_objects_die)
{
    ck_assert_uint_eq(settled_nursery(0, 300 * KIB, 0), 4 * MIB);
    ck_assert_uint_eq(settled_nursery(0, 100, 0), 512 * KIB);
    ck_assert_uint_eq(settled_nursery(0.9, 0, 0.5), 512 * KIB);
    size_t steady = settled_nursery(0.2, 0, 0.5);
    ck_assert(steady > 700 * KIB && steady < 1600 * KIB);
}

/* An explicit cycle now and then takes a part of a nursery, and so has few survivors. */
TEST(a_nursery_with_survivors_all_through_it_never_outgrows_a_short_pause)
{
    struct pacer pacer = pacer_new(0, 64 * GIB, 0);
    pacer.live_bytes = GIB;
    for (size_t cycle = 0; cycle < 200; cycle++) {
        size_t young = pacer_nursery(&pacer) / (cycle % 2 ? 4 : 1);
        ck_assert_uint_le(young / 10, 192 * KIB);
        pacer_note_young(&pacer, &(struct young_outcome){.fresh_bytes = young,
                                                         .traced = true,
                                                         .small_bytes = young,
                                                         .middle_survivors = young / 20,
                                                         .small_survivors = young / 10,
                                                         .promoted = {young / 10}});
    }
    ck_assert_uint_gt(pacer_nursery(&pacer), 3 * MIB / 2);
}

/* A minor of a mebibyte, which would scan `work` bytes to find that share alive. */
static bool skips_tracing_of(struct pacer *pacer, double survival, size_t work)
{
    pacer->young_bytes = MIB;
    bool skips = pacer_skips_tracing(pacer);
    size_t kept = skips ? MIB : scaled(MIB, survival);
    pacer_note_young(pacer, &(struct young_outcome){.fresh_bytes = MIB,
                                                    .traced = !skips,
                                                    .work = skips ? 0 : work,
                                                    .small_bytes = MIB,
                                                    .small_survivors = kept,
                                                    .promoted = {kept}});
    return skips;
}

static int untraced_of_a_hundred(struct pacer *pacer, double survival, size_t work)
{
    int untraced = 0;
    for (int minor = 0; minor < 100; minor++)
        untraced += skips_tracing_of(pacer, survival, work);
    return untraced;
}

TEST(minors_are_traced_only_while_that_costs_less_than_it_saves)
{
    struct pacer pacer = pacer_new(MIB, 64 * GIB, 0);
    pacer.live_bytes = 100 * MIB;
    ck_assert_int_eq(untraced_of_a_hundred(&pacer, 0.6, MIB), 0);
    ck_assert_int_eq(untraced_of_a_hundred(&pacer, 0.3, 8 * MIB), 0);
    ck_assert_int_gt(untraced_of_a_hundred(&pacer, 0.6, 3 * MIB), 80);
    ck_assert_int_gt(untraced_of_a_hundred(&pacer, 1, 0), 90);
    ck_assert_int_le(untraced_of_a_hundred(&pacer, 0.1, 0), 16);
}

TEST(roots_that_every_minor_rescans_enlarge_the_nursery)
{
    struct pacer pacer = pacer_new(0, 64 * GIB, 0);
    pacer_note_young(&pacer, &(struct young_outcome){.traced = true, .rescanned_bytes = 50 * MIB});
    ck_assert_uint_ge(pacer_nursery(&pacer), 100 * MIB);
    for (int minor = 0; minor < 30; minor++)
        pacer_note_young(&pacer, &(struct young_outcome){.traced = true});
    ck_assert_uint_le(pacer_nursery(&pacer), MIB);
}

TEST(dirty_cards_end_the_nursery_later_where_every_minor_rescans_much)
{
    struct pacer pacer = pacer_new(0, 64 * GIB, 0);
    pacer.young_bytes = 256 * KIB;
    pacer.young_cards = 5000;
    ck_assert(!pacer_admits(&pacer, KIB, true));
    pacer.minors.rescanned_bytes = 4 * MIB;
    ck_assert(pacer_admits(&pacer, KIB, true));
}

TEST(a_minor_that_only_probes_whether_all_still_survives_takes_fewer_cards)
{
    struct pacer pacer = pacer_new(0, 64 * GIB, 0);
    int untraced = 0;
    for (int minor = 0; minor < 100; minor++) {
        pacer.young_bytes = 256 * KIB;
        pacer.young_cards = 2000;
        bool admits = pacer_admits(&pacer, KIB, true);
        bool would_skip = pacer_skips_tracing(&pacer);
        ck_assert_int_eq(admits, would_skip || minor < 2);
        untraced += skips_tracing_of(&pacer, 1, 0);
    }
    ck_assert_int_gt(untraced, 50);
}

TEST(threads_past_the_cores_pay_for_the_room_that_they_leave_in_their_blocks)
{
    struct pacer pacer = pacer_new(0, 64 * GIB, 0);
    size_t nursery = pacer_nursery(&pacer);
    pacer.young_bytes = nursery / 2;
    for (int thread = 0; thread < 2; thread++)
        pacer_note_thread(&pacer, nursery, 2);
    ck_assert(pacer_admits(&pacer, KIB, true));
    pacer_note_thread(&pacer, nursery / 2, 2);
    ck_assert(!pacer_admits(&pacer, KIB, true));
    /* A quarter of the nursery is always left. */
    pacer_note_thread(&pacer, 100 * nursery, 2);
    pacer.young_bytes = nursery / 4 - KIB;
    ck_assert(pacer_admits(&pacer, KIB, true));
    pacer_note_young(&pacer, &(struct young_outcome){.traced = true});
    pacer.young_bytes = nursery / 2;
    ck_assert(pacer_admits(&pacer, KIB, true));
}

TEST(the_aged_use_up_at_most_half_of_the_nursery)
{
    struct pacer pacer = pacer_new(0, 64 * GIB, 0);
    size_t nursery = pacer_nursery(&pacer);
    pacer.aged_bytes = nursery;
    pacer.young_bytes = nursery / 2 - KIB;
    ck_assert(pacer_admits(&pacer, KIB, true));
    ck_assert(!pacer_admits(&pacer, 2 * KIB, true));
    pacer.aged_bytes = nursery / 4;
    ck_assert(pacer_admits(&pacer, nursery / 4, true));
}

TEST(the_heap_may_grow_only_a_little_ahead_of_the_sweep)
{
    struct pacer pacer = pacer_new(0, 64 * GIB, 0);
    pacer.old_bytes = pacer.live_bytes = 32 * MIB;
    pacer_note_roots(&pacer);
    ck_assert(!pacer_has_outrun_sweep(&pacer, 3 * MIB));
    pacer_note_remark(&pacer);
    ck_assert(pacer_has_outrun_sweep(&pacer, 3 * MIB));
    /* Garbage that dies young in the same blocks is no reason to wait. */
    pacer_note_young(&pacer, &(struct young_outcome){.traced = true, .fresh_bytes = GIB});
    ck_assert(!pacer_has_outrun_sweep(&pacer, 2 * MIB));
    ck_assert_uint_eq(pacer_debt(&pacer, 32 * MIB, 0), 0);
    pacer_note_swept(&pacer);
    ck_assert(!pacer_has_outrun_sweep(&pacer, 3 * MIB));
}
