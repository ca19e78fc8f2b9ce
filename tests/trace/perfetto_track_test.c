/* Chromium's ways with track events, and Android's frames. */
#include "tests/trace/wire.h"

static struct wire thread_track(int uuid, int pid, int tid, bool sandboxed)
{
    return MESSAGE(1, MESSAGE(60, number(1, uuid), MESSAGE(4, number(1, pid), number(2, tid)),
                              MESSAGE(7, number(3, sandboxed))));
}

static struct wire child_track(int uuid, int parent)
{
    return MESSAGE(1, MESSAGE(60, number(1, uuid), number(5, parent)));
}

static struct wire slice(int uuid, const char *name, int from_us, int to_us)
{
    return MESSAGE(
        0,
        track_event(0, US(from_us), MESSAGE(0, number(9, 1), number(11, uuid), string(23, name))),
        track_event(0, US(to_us), MESSAGE(0, number(9, 2), number(11, uuid))));
}

static const struct timeline_thread *thread_of_span(const struct timeline *timeline, uint32_t span)
{
    return &timeline->threads[timeline_span(timeline, span).thread];
}

TEST_LOOP(child_tracks_nest_apart_whenever_they_are_described, 2)
{
    struct wire tracks =
        MESSAGE(0, child_track(3, 2), child_track(2, 1), thread_track(1, 5, 7, false),
                MESSAGE(1, MESSAGE(60, number(1, 9), MESSAGE(3, number(1, 5)))), child_track(4, 9),
                child_track(6, 6));
    struct wire slices =
        MESSAGE(0, slice(1, "own", 1, 5), slice(3, "aside", 2, 9), slice(3, "in", 3, 4),
                slice(4, "process", 1, 2), slice(6, "loop", 1, 2));
    const struct timeline *timeline =
        read_wire(_i ? MESSAGE(0, slices, tracks) : MESSAGE(0, tracks, slices));
    ck_assert_str_eq(spans_of(timeline), "own 1-5, aside 2-9, >in 3-4");
    for (uint32_t i = 0; i < 3; i++) {
        ck_assert_int_eq(thread_of_span(timeline, i)->tid, 7);
        ck_assert_int_eq(timeline_span(timeline, i).on_child_track, i > 0);
    }
}

TEST_LOOP(sandboxed_threads_of_one_number_stay_apart, 2)
{
    const struct timeline *timeline =
        read_wire(MESSAGE(0, thread_track(1, 50, 1, _i), thread_track(2, 60, 1, _i),
                          slice(1, "a", 1, 5), slice(2, "b", 2, 9)));
    ck_assert_str_eq(spans_of(timeline), "a 1-5, b 2-9");
    ck_assert(thread_of_span(timeline, 0)->pid == 50 && thread_of_span(timeline, 1)->pid == 60);
}

TEST(the_process_list_gives_a_sandboxed_thread_its_kernel_id)
{
    const struct timeline *timeline = read_wire(
        MESSAGE(0, thread_track(1, 50, 1, true), thread_track(2, 50, 4, true), slice(1, "a", 1, 5),
                slice(2, "b", 2, 9),
                MESSAGE(1, MESSAGE(2, MESSAGE(1, number(1, 50), number(6, 9), number(6, 1)),
                                   MESSAGE(2, number(1, 53), number(3, 50), number(4, 4))))));
    ck_assert_uint_eq(timeline_span(timeline, 0).thread, timeline_find_thread(timeline, 50));
    ck_assert_uint_eq(timeline_span(timeline, 1).thread, timeline_find_thread(timeline, 53));
}

static struct wire legacy(int delta_us, char phase, const char *name, struct wire more)
{
    return MESSAGE(
        1, MESSAGE(11, number(1, delta_us), string(23, name), MESSAGE(6, number(2, phase), more)));
}

TEST(legacy_events_count_microseconds_on_their_writers_thread)
{
    struct wire nothing = {0};
    const struct timeline *timeline = read_wire(MESSAGE(
        0, MESSAGE(1, MESSAGE(44, number(1, 5), number(2, 7), string(5, "Main"), number(6, 100))),
        legacy(1, 'X', "inner", number(3, 2)), legacy(0, 'X', "outer", number(3, 9)),
        legacy(2, 'B', "next", nothing), legacy(1, 'I', "instant", nothing),
        legacy(1, 'E', "", nothing),
        legacy(1, 'X', "other", MESSAGE(0, number(3, 1), number(19, 8)))));
    ck_assert_str_eq(spans_of(timeline),
                     "outer 101-110, >inner 101-103, >next 103-105, other 106-107");
    ck_assert_str_eq(thread_of_span(timeline, 0)->name, "Main");
    ck_assert(thread_of_span(timeline, 3)->tid == 8 && thread_of_span(timeline, 3)->pid == 5);
}

TEST(times_are_on_the_clock_that_the_trace_calls_its_own)
{
    const struct timeline *timeline = read_wire(
        MESSAGE(0,
                MESSAGE(1, MESSAGE(6, number(2, 3), MESSAGE(1, number(1, 6), number(2, US(110))),
                                   MESSAGE(1, number(1, 3), number(2, US(10))))),
                sequence_start(2, 8, "a", 3),
                track_event(2, US(12), MESSAGE(0, number(9, 1), number(10, 1))),
                MESSAGE(1, MESSAGE(1, print(115, "B|7|kernel")))));
    ck_assert_str_eq(spans_of(timeline), "a 12-?, kernel 15-?");
}

static struct wire frame_event(int us, struct wire event)
{
    return MESSAGE(1, number(8, US(us)), MESSAGE(76, event));
}

static struct wire surface(int field, int cookie, int from_us, int to_us, int present, int jank)
{
    return MESSAGE(0,
                   frame_event(from_us, MESSAGE(field, number(1, cookie), number(2, 40),
                                                number(4, 5), number(6, present), number(9, jank))),
                   frame_event(to_us, MESSAGE(5, number(1, cookie))));
}

TEST(a_frames_layers_are_one_frame)
{
    const struct timeline *timeline = read_wire(MESSAGE(
        0, surface(4, 1, 12, 20, 1, 1), surface(4, 2, 11, 30, 2, 64), surface(3, 3, 10, 26, 0, 0),
        frame_event(5, MESSAGE(2, number(1, 4), number(2, 40), number(3, 6), number(4, 1)))));
    ck_assert_uint_eq(timeline->frame_count, 2);
    struct timeline_frame display = timeline->frames[0], app = timeline->frames[1];
    ck_assert(display.pid == 6 && display.end_ns == US(5) && !display.deadline_ns && !display.late);
    ck_assert(app.pid == 5 && app.token == 40 && app.late && app.jank & 64);
    ck_assert(app.start_ns == US(11) && app.end_ns == US(30) && app.deadline_ns == US(26));
}

TEST(a_frame_is_late_if_a_user_would_feel_it)
{
    /* The present type, the jank bits, and whether that is late. */
    static const int verdicts[][3] = {{1, 1, 0}, {2, 64, 1}, {2, 16, 1}, {2, 128, 0}, {2, 192, 1},
                                      {4, 1, 1}, {3, 4, 0},  {5, 64, 1}, {2, 0, 1},   {2, 2048, 0}};
    for (int i = 0; i < COUNT_OF(verdicts); i++) {
        const struct timeline *timeline =
            read_wire(surface(4, 1, 1, 2, verdicts[i][0], verdicts[i][1]));
        ck_assert_msg(timeline->frames[0].late == verdicts[i][2], "verdict %d", i);
    }
}

TEST(frequency_limits_are_read)
{
    struct wire limit = MESSAGE(12, number(1, 300), number(2, 900), number(3, 2));
    const struct timeline *timeline =
        read_wire(MESSAGE(1, MESSAGE(1, MESSAGE(2, number(1, 5), limit))));
    ck_assert_uint_eq(timeline_limit_at(&timeline->cpus[2], 5, NULL), 900);
}
