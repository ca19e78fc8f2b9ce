/* What may still be believed where a Perfetto trace lacks something, or has too much. */
#include "tests/trace/wire.h"

static struct wire waking(int us, int tid)
{
    return MESSAGE(2, number(1, US(us)), MESSAGE(20, number(2, tid)));
}

/* Thread 7 sleeps at 12, is woken at 20 and runs at 60. */
static struct wire first_cpu(void)
{
    return MESSAGE(1,
                   MESSAGE(1, switch_event(12, 7, 1, 0), waking(20, 7), switch_event(60, 0, 0, 7)));
}

#define SECOND_CPU(...) MESSAGE(1, number(1, 1), __VA_ARGS__)

static const char *wait_after(struct wire more)
{
    return states_of(read_wire(MESSAGE(0, first_cpu(), more)), 7, 12, 60);
}

TEST_LOOP(a_bundle_says_that_its_cpu_starts_late, 2)
{
    ck_assert_str_eq(wait_after(MESSAGE(1, SECOND_CPU(waking(50, 8), number(9 + _i, US(40))))),
                     "unknown 8, unknown 20, runnable 20");
    ck_assert(warns(read_file("trace"), "events were lost"));
    ck_assert_str_eq(wait_after(MESSAGE(1, SECOND_CPU(waking(50, 8), number(9 + _i, 0)))),
                     "sleeping 8, runnable 40");
    ck_assert(!warns(read_file("trace"), "lost"));
}

TEST(without_that_a_late_cpu_is_doubted_only_if_the_buffer_wrapped)
{
    struct wire late = MESSAGE(1, SECOND_CPU(waking(50, 8)));
    ck_assert_str_eq(wait_after(late), "sleeping 8, runnable 40");
    ck_assert_str_eq(
        wait_after(MESSAGE(0, late, MESSAGE(1, MESSAGE(35, MESSAGE(1, number(3, 2)))))),
        "unknown 8, unknown 30, runnable 10");
}

TEST(each_sign_of_a_hole_makes_waits_unknown)
{
    struct wire early = MESSAGE(1, SECOND_CPU(waking(30, 8)));
    struct wire signs[] = {
        MESSAGE(1, SECOND_CPU(waking(50, 8), number(3, 1))),
        MESSAGE(1, SECOND_CPU(waking(50, 8), number(3, 1), number(10, US(30)))),
        MESSAGE(1, SECOND_CPU(waking(55, 8), number(10, US(50)))),
        MESSAGE(1, SECOND_CPU(waking(50, 8)), number(42, 1)),
        MESSAGE(0, string(1, "\xff\xff"), MESSAGE(1, SECOND_CPU(waking(50, 8)))),
    };
    for (int i = 0; i < COUNT_OF(signs); i++)
        ck_assert_str_eq(wait_after(MESSAGE(0, early, signs[i])),
                         "sleeping 8, runnable 10, unknown 20, runnable 10");
    struct wire joined = MESSAGE(1, SECOND_CPU(waking(50, 8), number(10, US(30))), number(42, 1));
    ck_assert_str_eq(wait_after(MESSAGE(0, early, joined)), "sleeping 8, runnable 40");
}

TEST(a_compact_hole_lasts_until_the_first_switch)
{
    struct wire compact = MESSAGE(4, number(1, US(55)), number(2, 1), number(3, 0));
    ck_assert_str_eq(wait_after(MESSAGE(1, SECOND_CPU(compact, number(10, US(40))))),
                     "unknown 8, unknown 35, runnable 5");
}

TEST(a_cut_file_ends_where_its_first_cpu_does)
{
    struct wire more = MESSAGE(1, SECOND_CPU(switch_event(25, 0, 0, 8), waking(30, 9)));
    put_bytes(&more, "\x0a\x09", 2);
    ck_assert_str_eq(wait_after(more), "sleeping 8, runnable 10, unknown 30");
    ck_assert_str_eq(states_of(read_file("trace"), 8, 25, 60), "cpu1 5, unknown 30");
}

TEST(in_a_recording_a_quiet_cpu_is_no_hole)
{
    struct wire trace = MESSAGE(
        0,
        MESSAGE(1, MESSAGE(1, print(1, "I|1|rampgc.clock source=none"), switch_event(12, 7, 1, 0))),
        MESSAGE(1, SECOND_CPU(waking(11, 8))), MESSAGE(1, MESSAGE(1, waking(20, 7), waking(45, 8))),
        MESSAGE(1, SECOND_CPU(waking(50, 8), number(3, 1))),
        MESSAGE(1, MESSAGE(1, switch_event(60, 0, 0, 7))));
    put_bytes(&trace, "\x0a\x09", 2);
    ck_assert_str_eq(states_of(read_wire(trace), 7, 12, 60),
                     "sleeping 8, runnable 25, unknown 5, runnable 10");
}

static struct wire fresh_start(int us)
{
    return MESSAGE(0, sequence_start(2, 7, "a", 64),
                   MESSAGE(1, number(10, 2),
                           MESSAGE(6, MESSAGE(1, number(1, 6), number(2, US(us))),
                                   MESSAGE(1, number(1, 64), number(2, 0), number(3, 1)))));
}

TEST_LOOP(a_writers_state_is_void_from_a_loss_until_it_starts_afresh, 2)
{
    struct wire begin = MESSAGE(0, number(9, 1), number(10, 1));
    struct wire end = number(9, 2);
    struct wire loss = _i ? string(1, "\xff\xff") : MESSAGE(1, number(10, 2), number(42, 65));
    const struct timeline *timeline = read_wire(MESSAGE(
        0, fresh_start(10), track_event(2, US(1), begin), track_event(2, US(2), end),
        track_event(2, US(1), begin), loss, track_event(2, US(1), end),
        track_event(2, US(1), begin), track_event(2, US(1), end), fresh_start(50),
        track_event(2, US(1), end), track_event(2, US(1), begin), track_event(2, US(3), end)));
    ck_assert_str_eq(spans_of(timeline), "a 11-13, a 14-?, a 52-55");
    ck_assert(!warns(timeline, "impossible"));
}

static struct wire guest_packets(void)
{
    struct wire guest = number(98, 7);
    return MESSAGE(0, MESSAGE(1, guest, MESSAGE(1, print(2, "B|7|guest"), print(4, "E"))),
                   MESSAGE(1, guest, MESSAGE(2, MESSAGE(1, number(1, 7), string(3, "vm")))),
                   MESSAGE(1, guest, MESSAGE(67, MESSAGE(1, number(2, 900)))),
                   MESSAGE(1, guest, MESSAGE(7, number(11, 300))),
                   MESSAGE(1, guest, MESSAGE(76, MESSAGE(4, number(2, 1)))),
                   MESSAGE(1, guest, MESSAGE(35, MESSAGE(1, number(3, 2)))));
}

TEST_LOOP(of_several_machines_the_host_is_read, 2)
{
    struct wire host = MESSAGE(1, MESSAGE(1, print(1, "B|7|host"), print(3, "E")));
    const struct timeline *timeline =
        read_wire(_i ? MESSAGE(0, host, guest_packets()) : MESSAGE(0, guest_packets(), host));
    ck_assert_str_eq(spans_of(timeline), "host 1-3");
    ck_assert_str_eq(timeline_process_name(timeline, 7), "");
    ck_assert(!timeline->cpu_count && !timeline->frame_count && !warns(timeline, "lost"));
    ck_assert(warns(timeline, "only the host"));
}

TEST(a_guest_is_read_if_the_host_has_no_events)
{
    const struct timeline *timeline =
        read_wire(MESSAGE(0, MESSAGE(1, number(8, 1)), guest_packets()));
    ck_assert_str_eq(spans_of(timeline), "guest 2-4");
    ck_assert_str_eq(timeline_process_name(timeline, 7), "vm");
    ck_assert(!warns(timeline, "machines"));
}
