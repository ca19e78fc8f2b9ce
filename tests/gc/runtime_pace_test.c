/* When a runtime's heap collects, and in what slices. */
#include "gc/policy/runtime_pace.h"
#include "tests/support/test.h"

static struct runtime_pace after_major(size_t cells, size_t external)
{
    struct runtime_pace pace = runtime_pace_new(0, SIZE_MAX);
    pace.young.external = external;
    runtime_pace_note_marked(
        &pace, &(struct runtime_outcome){.is_major = true, .work = 2 * cells, .kept_bytes = cells});
    runtime_pace_note_major_swept(&pace, false);
    return pace;
}

static void note_minor(struct runtime_pace *pace, size_t fresh, size_t survivors)
{
    runtime_pace_note_marked(pace,
                             &(struct runtime_outcome){.was_paced = true,
                                                       .work = 2 * survivors,
                                                       .fresh_bytes = fresh,
                                                       .fresh_survivors = survivors,
                                                       .kept_bytes = pace->kept.cells + survivors});
}

TEST(buffers_earn_less_headroom_than_cells_and_a_limit_cuts_it)
{
    ck_assert_uint_eq(after_major(100 * MIB, 0).headroom / MIB, 38);
    ck_assert_uint_eq(after_major(0, 104 * MIB).headroom / MIB, 20);
    struct runtime_pace pace = after_major(100 * MIB, 0);
    pace.soft_limit = 120 * MIB;
    runtime_pace_note_major_swept(&pace, false);
    ck_assert_uint_eq(pace.headroom, 15 * MIB);
}

TEST(the_nursery_follows_the_cost_of_minors_within_the_headroom)
{
    struct runtime_pace pace = after_major(100 * MIB, 0);
    ck_assert_uint_eq(runtime_pace_nursery(&pace), MIB);
    note_minor(&pace, MIB, MIB / 4);
    ck_assert_uint_eq(runtime_pace_nursery(&pace), 8 * MIB);
    note_minor(&pace, 8 * MIB, 4 * MIB);
    ck_assert_uint_eq(runtime_pace_nursery(&pace) / MIB, 27);
}

TEST(external_bytes_alone_earn_a_bounded_headroom)
{
    ck_assert_uint_eq(after_major(0, 8192 * MIB).headroom, 32 * MIB);
}

TEST(marking_that_takes_much_of_the_time_earns_headroom_once_the_heap_has_stopped_growing)
{
    static const size_t percents[][2] = {{10, 38}, {21, 66}, {60, 95}};
    for (int row = 0; row < COUNT_OF(percents); row++) {
        struct runtime_pace pace = after_major(100 * MIB, 0);
        for (int major = 0; major < 2; major++) {
            runtime_pace_note_time(&pace, percents[row][0] * 1000000000, 100000000000);
            runtime_pace_note_major_swept(&pace, false);
            ck_assert_uint_eq(pace.headroom / MIB, major ? percents[row][1] : 38);
        }
    }
}

TEST(a_large_heap_that_keeps_all_it_allocates_has_fewer_majors)
{
    for (size_t percent = 90; percent <= 100; percent += 10) {
        struct runtime_pace pace = after_major(200 * MIB, 0);
        for (int minor = 0; minor < 10; minor++)
            note_minor(&pace, 10 * MIB, MIB / 10 * percent);
        runtime_pace_note_major_swept(&pace, false);
        ck_assert_uint_eq(100 * (pace.headroom + KIB) / pace.live.cells, percent == 90 ? 38 : 95);
    }
}

TEST(a_minor_that_would_leave_no_room_becomes_a_major)
{
    for (size_t survivors = MIB; survivors <= 8 * MIB; survivors *= 8) {
        struct runtime_pace pace = after_major(100 * MIB, 0);
        note_minor(&pace, 8 * MIB, survivors);
        note_minor(&pace, 8 * MIB, survivors);
        pace.young.cells = runtime_pace_nursery(&pace);
        ck_assert_int_eq(runtime_pace_escalation(&pace),
                         survivors == MIB ? RAMP_ESCALATION_NONE : RAMP_ESCALATION_OLD_GROWTH);
    }
}

TEST(dead_unprotected_objects_bring_on_a_major)
{
    struct runtime_pace pace = after_major(10 * MIB, 0);
    size_t minors = 0;
    for (; !runtime_pace_escalation(&pace); minors++)
        runtime_pace_note_marked(
            &pace, &(struct runtime_outcome){.rescan_work = minors * MIB, .kept_bytes = 10 * MIB});
    ck_assert_uint_eq(minors, 10);
}

TEST(one_huge_buffer_hardly_lengthens_a_slice_and_a_run_of_them_ends_the_marking)
{
    struct runtime_pace pace = after_major(200 * MIB, 0);
    runtime_pace_note_begin(&pace, true);
    pace.work = SLICE_WORK;
    ck_assert_uint_eq(runtime_pace_slice(&pace), 0);
    pace.young.external += 64 * MIB;
    runtime_pace_note_poll(&pace, true);
    ck_assert_uint_eq(runtime_pace_slice(&pace), 4 * SLICE_WORK);
    pace.young.external += 64 * MIB;
    runtime_pace_note_poll(&pace, true);
    ck_assert_uint_ge(runtime_pace_slice(&pace), pace.expected_work);
}
