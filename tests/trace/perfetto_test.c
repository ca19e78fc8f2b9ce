#include "tests/trace/wire.h"
#include "tools/rampgc/trace/readers.h"

#include <zlib.h>
#include <zstd.h>

static struct wire span_packet(void)
{
    return MESSAGE(1, MESSAGE(1, print(1, "B|7|a\n"), print(3, "E|7\n")));
}

static struct wire compressed(struct wire packets, bool zstd)
{
    uint8_t packed[900];
    uLongf size = sizeof packed;
    if (zstd)
        size = ZSTD_compress(packed, size, packets.bytes, packets.size, 1);
    else
        compress(packed, &size, packets.bytes, packets.size);
    return MESSAGE(1, blob(zstd ? 133 : 50, packed, size));
}

TEST_LOOP(compressed_packets_nest_up_to_a_limit, 2)
{
    struct wire trace = span_packet();
    for (int layer = 0; layer < TRACE_MAX_LAYERS; layer++) {
        trace = compressed(trace, _i);
        const struct timeline *timeline = read_wire(trace);
        ck_assert_str_eq(spans_of(timeline), "a 1-3");
        ck_assert(!warns(timeline, "cut"));
    }
    trace = compressed(trace, _i);
    write_bytes("deep", trace.bytes, trace.size);
    expect_refusal("deep", NULL, "nested more than 8 deep");
}

TEST_LOOP(a_whole_file_in_zstd_is_read_as_far_as_it_goes, 2)
{
    const struct machine *machine = write_sample("text", SAMPLE_TRACEFS, 900000);
    const char *text = read_whole_file(scratch_path("text"));
    static char packed[900000];
    size_t size = ZSTD_compress(packed, sizeof packed, text, strlen(text), 1);
    write_bytes("packed", packed, _i ? size - 10 : size);
    if (_i)
        ck_assert(warns(read_file("packed"), "cut short"));
    else
        expect_books(read_file("packed"), machine);
}

TEST(bundles_on_another_clock_are_shifted)
{
    const struct timeline *timeline = read_wire(
        MESSAGE(0,
                MESSAGE(1, MESSAGE(1, print(1, "B|7|a"), number(5, 2), number(6, US(50)),
                                   number(7, US(150)))),
                MESSAGE(1, MESSAGE(1, print(2, "B|7|b"), number(5, 2))),
                MESSAGE(1, MESSAGE(1, print(110, "E"), number(6, US(50)), number(7, US(150))))));
    ck_assert_str_eq(spans_of(timeline), "a 101-?, >b 102-110");
}

TEST(processes_cpus_and_polled_frequency)
{
    const struct timeline *timeline = read_wire(MESSAGE(
        0,
        MESSAGE(1, MESSAGE(2, MESSAGE(1, number(1, 5), string(3, "com.game"), string(3, "-x")),
                           MESSAGE(2, number(1, 7), string(2, "Heap"), number(3, 5)))),
        MESSAGE(1, MESSAGE(67, MESSAGE(1, number(2, 900), number(2, 300), number(3, 160)),
                           MESSAGE(1, number(2, 2800), number(3, 1024)))),
        MESSAGE(1, number(8, US(2)), MESSAGE(7, number(11, 300), number(11, 1400))),
        span_packet()));
    const struct timeline_thread *thread = thread_of(timeline, 7);
    ck_assert_int_eq(thread->pid, 5);
    ck_assert_str_eq(thread->name, "Heap");
    ck_assert_str_eq(thread->process_name, "com.game");
    ck_assert(timeline->cpus[0].max_khz == 900 && timeline->cpus[0].capacity == 160);
    ck_assert(timeline->cpus[1].max_khz == 2800 && timeline->cpus[1].capacity == 1024);
    ck_assert_uint_eq(timeline_khz_at(&timeline->cpus[1], US(2) - 1, NULL), 0);
    ck_assert_uint_eq(timeline_khz_at(&timeline->cpus[1], US(2), NULL), 1400);
    ck_assert_int_eq(timeline->clock_source, CLOCK_SOURCE_POLLED);
}

TEST_LOOP(each_kind_of_wakeup_counts, 3)
{
    static const int fields[] = {17, 20, 114};
    struct wire wakeup = MESSAGE(2, number(1, US(4)), MESSAGE(fields[_i], number(2, 7)));
    const struct timeline *timeline = read_wire(
        MESSAGE(1, MESSAGE(1, switch_event(1, 7, 1, 0), wakeup, switch_event(9, 0, 0, 7))));
    ck_assert_str_eq(states_of(timeline, 7, 1, 9), "sleeping 3, runnable 5");
}

TEST(track_events_keep_names_and_clocks_per_sequence)
{
    struct wire begin = MESSAGE(0, number(9, 1), number(10, 1));
    struct wire end = number(9, 2);
    struct wire monotonic = MESSAGE(1, number(1, 3), number(2, US(10)));
    struct wire boot = MESSAGE(1, number(1, 6), number(2, US(110)));
    struct wire own = MESSAGE(1, number(1, 64), number(2, 5000), number(3, 1), number(4, 1000));
    const struct timeline *timeline = read_wire(MESSAGE(
        0, MESSAGE(1, number(10, 1), MESSAGE(6, monotonic, boot)), sequence_start(2, 7, "a", 64),
        MESSAGE(1, number(10, 2), MESSAGE(6, own, monotonic)), sequence_start(3, 8, "b", 3),
        track_event(2, 2, begin), track_event(3, US(13), begin),
        track_event(2, 1, MESSAGE(0, begin, number(11, 999))), track_event(2, 1, number(9, 3)),
        track_event(2, 5, end), track_event(3, US(15), end), sequence_start(4, 7, "c", 6),
        track_event(4, US(130), MESSAGE(0, number(9, 1), string(23, "d"), number(11, 108)))));
    ck_assert_str_eq(spans_of(timeline), "a 112-119, b 113-115, d 130-?");
    ck_assert_int_eq(timeline->threads[timeline_span(timeline, 2).thread].tid, 8);
    ck_assert_int_eq(thread_of(timeline, 7)->pid, 5);
    ck_assert(!warns(timeline, "lost"));
}

static struct wire ftrace_stats(int phase, int overrun, int dropped)
{
    return MESSAGE(
        1, MESSAGE(34, number(1, phase), MESSAGE(2, number(3, overrun), number(8, dropped))));
}

TEST(each_sign_of_loss_warns)
{
    const struct timeline *timeline =
        read_wire(MESSAGE(0, MESSAGE(1, MESSAGE(1, switch_event(1, 0, 0, 7))),
                          MESSAGE(1, MESSAGE(1, number(3, 1), switch_event(9, 7, 1, 0)))));
    ck_assert_str_eq(states_of(timeline, 7, 1, 9), "unknown 8");
    ck_assert(warns(timeline, "events were lost"));

    ck_assert(!warns(read_wire(MESSAGE(0, ftrace_stats(1, 9, 0), ftrace_stats(2, 9, 0))), "lost"));
    ck_assert(warns(read_wire(MESSAGE(0, ftrace_stats(1, 9, 0), ftrace_stats(2, 10, 4))), "(5 by"));
    ck_assert(warns(read_wire(MESSAGE(0, span_packet(), MESSAGE(1, number(42, 1)))), "lost"));
    ck_assert(warns(read_wire(MESSAGE(1, MESSAGE(35, MESSAGE(1, number(18, 2))))), "lost"));
}

TEST(a_damaged_packet_is_skipped)
{
    struct wire short_column = MESSAGE(1, MESSAGE(1, MESSAGE(4, blob(1, "\1\1", 2))));
    const struct timeline *timeline = read_wire(
        MESSAGE(0, ftrace_stats(1, 0, 0), string(1, "\xff\xff"), short_column, span_packet()));
    ck_assert_str_eq(spans_of(timeline), "a 1-3");
    ck_assert_uint_eq(timeline->switch_count, 0);
    ck_assert(warns(timeline, "damaged packets were left out (2)"));
}

TEST(a_cut_at_any_byte_keeps_the_packets_before_it)
{
    struct wire trace = MESSAGE(0, span_packet(), compressed(span_packet(), false));
    for (trace.size--; trace.size > span_packet().size; trace.size--) {
        const struct timeline *timeline = read_wire(trace);
        ck_assert_str_eq(spans_of(timeline), "a 1-3");
        ck_assert(warns(timeline, "cut short"));
    }
}

TEST(a_huge_packet_is_refused)
{
    struct wire trace = span_packet();
    put_bytes(&trace, "\x0a", 1);
    put_number(&trace, PERFETTO_MAX_PACKET_BYTES + 1);
    write_bytes("huge", trace.bytes, trace.size);
    shell("truncate -s 65M huge");
    expect_refusal("huge", NULL, "limit of 64 MiB");
}
