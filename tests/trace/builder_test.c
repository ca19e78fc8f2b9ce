#include "tests/trace/fixture.h"

#define SLEEPS THREAD_SLEEPING
#define PREEMPTED THREAD_RUNNABLE

static void marker(struct builder *builder, int us, int32_t tid, const char *text)
{
    builder_marker(builder, US(us), tid, text_of(text));
}

static void expect_failure(struct builder *builder, const char *cause)
{
    struct trace_error error;
    ck_assert_ptr_null(builder_finish(builder, &error));
    ck_assert_msg(strstr(error.message, cause), "%s", error.message);
    ck_assert(!error.system);
}

TEST(states_follow_switches_and_the_first_wakeup)
{
    struct builder *b = builder_new();
    builder_switch(b, US(10), 1, 0, PREEMPTED, 7);
    builder_wakeup(b, US(12), 7);
    builder_switch(b, US(20), 1, 7, SLEEPS, 0);
    builder_wakeup(b, US(25), 7);
    builder_wakeup(b, US(27), 7);
    builder_switch(b, US(31), 0, 0, PREEMPTED, 7);
    builder_switch(b, US(34), 0, 7, PREEMPTED, 8);
    builder_wakeup(b, US(38), 9);
    const struct timeline *timeline = finish(b);
    ck_assert_str_eq(
        states_of(timeline, 7, 0, 40),
        "unknown 10, cpu1 10, sleeping 5, runnable 6, cpu0 3, runnable 4.001, unknown 1.999");
    ck_assert_str_eq(states_of(timeline, 7, 15, 26), "cpu1 5, sleeping 5, runnable 1");
    ck_assert_str_eq(states_of(timeline, 7, 20, 20), "");
    ck_assert_str_eq(states_of(timeline, 9, 0, 38), "unknown 38");
    ck_assert_int_eq(timeline->start_ns, US(10));
    ck_assert(!warns(timeline, "lost"));
}

TEST(a_broken_chain_makes_that_stretch_unknown_for_both_threads)
{
    struct builder *b = builder_new();
    builder_switch(b, US(0), 0, 0, PREEMPTED, 8);
    builder_switch(b, US(5), 0, 8, SLEEPS, 0);
    builder_switch(b, US(10), 0, 0, PREEMPTED, 7);
    builder_switch(b, US(30), 0, 8, SLEEPS, 0);
    builder_switch(b, US(40), 0, 0, PREEMPTED, 7);
    builder_switch(b, US(42), 0, 7, SLEEPS, 0);
    const struct timeline *timeline = finish(b);
    ck_assert_str_eq(states_of(timeline, 7, 10, 42), "unknown 30, cpu0 2");
    ck_assert_str_eq(states_of(timeline, 8, 0, 42), "cpu0 5, sleeping 5, unknown 20, sleeping 12");
    ck_assert(warns(timeline, "events were lost (the switches don't join up in 1 place)"));
    ck_assert(warns(timeline, "larger buffer"));
}

TEST(a_thread_is_never_on_two_cpus)
{
    struct builder *b = builder_new();
    builder_switch(b, US(0), 0, BUILDER_LAST_TID, SLEEPS, 7);
    builder_switch(b, US(10), 1, BUILDER_LAST_TID, SLEEPS, 7);
    builder_switch(b, US(15), 0, BUILDER_LAST_TID, SLEEPS, 0);
    builder_switch(b, US(20), 1, BUILDER_LAST_TID, SLEEPS, 0);
    const struct timeline *timeline = finish(b);
    ck_assert_str_eq(states_of(timeline, 7, 0, 20), "unknown 10, cpu1 10");
    ck_assert(warns(timeline, "lost"));
}

TEST(threads_swap_cpus_at_one_instant)
{
    struct builder *b = builder_new();
    for (int cpu = 0; cpu < 2; cpu++) {
        builder_switch(b, US(0), cpu, BUILDER_LAST_TID, SLEEPS, 7 + cpu);
        builder_switch(b, US(10), cpu, BUILDER_LAST_TID, PREEMPTED, 8 - cpu);
        builder_switch(b, US(30), cpu, BUILDER_LAST_TID, SLEEPS, 0);
    }
    const struct timeline *timeline = finish(b);
    ck_assert_str_eq(states_of(timeline, 7, 0, 30), "cpu0 10, cpu1 20");
    ck_assert_str_eq(states_of(timeline, 8, 0, 30), "cpu1 10, cpu0 20");
    ck_assert(!warns(timeline, "lost"));
}

TEST(the_placeholder_runs_everywhere_and_is_no_loss)
{
    struct builder *b = builder_new();
    builder_switch(b, US(0), 0, TIMELINE_OTHERS_TID, PREEMPTED, 7);
    builder_switch(b, US(1), 0, 7, PREEMPTED, TIMELINE_OTHERS_TID);
    builder_switch(b, US(3), 1, 0, PREEMPTED, 7);
    builder_switch(b, US(6), 1, 7, SLEEPS, TIMELINE_OTHERS_TID);
    builder_switch(b, US(10), 0, 0, PREEMPTED, 7);
    const struct timeline *timeline = finish(b);
    ck_assert_str_eq(states_of(timeline, 7, 0, 10), "cpu0 1, runnable 2, cpu1 3, sleeping 4");
    ck_assert_uint_eq(timeline->thread_count, 1);
    ck_assert(!warns(timeline, "lost"));
}

TEST(many_events_are_sorted_stably)
{
    enum {
        SPANS = 60000
    };
    struct builder *b = builder_new();
    /* 7919 is coprime to SPANS, so this visits every moment once, far out of order. */
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t i = 0; i < SPANS; i++)
            builder_marker(b, (i * 7919 % SPANS) << 44, 7, text_of(pass ? "E" : "B|7|a"));
    }
    const struct timeline *timeline = finish(b);
    ck_assert_uint_eq(timeline->span_count, SPANS);
    unsigned wrong = 0;
    for (uint32_t i = 0; i < SPANS; i++) {
        struct timeline_span span = timeline_span(timeline, i);
        wrong += span.start_ns != (int64_t)i << 44 || span.end_ns != span.start_ns || !span.closed;
    }
    ck_assert_uint_eq(wrong, 0);
}

TEST(seeking_finds_every_interval_of_a_long_thread)
{
    enum {
        ROUNDS = 2000
    };
    struct builder *b = builder_new();
    for (int i = 0; i <= ROUNDS; i++) {
        builder_switch(b, US(10 * i), i % 300, 0, PREEMPTED, 7);
        builder_switch(b, US(10 * i + 4), i % 300, 7, SLEEPS, 0);
    }
    const struct timeline *timeline = finish(b);
    for (int i = 1; i <= ROUNDS; i++) {
        char expected[64];
        snprintf(expected, sizeof expected, "sleeping 6, cpu%d 1", i % 300);
        ck_assert_str_eq(states_of(timeline, 7, 10 * i - 6, 10 * i + 1), expected);
    }
}

TEST(a_frequency_is_never_filled_backwards)
{
    struct builder *b = builder_new();
    builder_frequency(b, 100, 2, 500000, CLOCK_SOURCE_POLLED);
    builder_frequency(b, 200, 2, 700000, CLOCK_SOURCE_EVENTS);
    builder_frequency(b, 200, 2, 900000, CLOCK_SOURCE_EVENTS);
    builder_frequency(b, 210, 2, 500000, CLOCK_SOURCE_POLLED);
    builder_frequency(b, 300, 2, 0, CLOCK_SOURCE_EVENTS);
    const struct timeline *timeline = finish(b);
    const int64_t expected[][3] = {
        {99, 0, 100}, {100, 500000, 200}, {250, 900000, 300}, {300, 0, INT64_MAX}};
    for (int i = 0; i < COUNT_OF(expected); i++) {
        int64_t until;
        ck_assert_uint_eq(timeline_khz_at(&timeline->cpus[2], expected[i][0], &until),
                          expected[i][1]);
        ck_assert_int_eq(until, expected[i][2]);
    }
    ck_assert_uint_eq(timeline_khz_at(&timeline->cpus[0], 250, NULL), 0);
    ck_assert_uint_eq(timeline->cpus[2].highest_seen_khz, 900000);
    ck_assert_uint_eq(timeline->cpus[2].max_khz, 0);
    ck_assert_int_eq(timeline->clock_source, CLOCK_SOURCE_EVENTS);
}

TEST(spans_nest_per_thread_and_orphan_ends_are_dropped)
{
    struct builder *b = builder_new();
    marker(b, 0, 7, "E|7");
    marker(b, 1, 7, "B|7|a|b\n");
    marker(b, 2, 8, "B|7|other");
    marker(b, 3, 7, "B|7|inner");
    marker(b, 4, 7, "Error: not an end");
    marker(b, 4, 7, "C|7|counter|1");
    marker(b, 5, 7, "E");
    marker(b, 6, 7, "E|7|a");
    const struct timeline *timeline = finish(b);
    ck_assert_str_eq(spans_of(timeline), "a|b 1-6, other 2-?, >inner 3-5");
    ck_assert_uint_eq(timeline_span(timeline, 2).parent, 0);
    ck_assert_int_eq(timeline_span(timeline, 1).end_ns, US(6));
    ck_assert_int_eq(thread_of(timeline, 8)->pid, 7);
}

TEST(notes_are_inherited_unless_a_child_has_its_own)
{
    struct builder *b = builder_new();
    const char *markers[] = {
        "B|7|gc.major",
        "I|7|rampgc.cycle heap=1 cycle=18446744073709551615",
        "I|7|rampgc.clamp effective=100",
        "B|7|gc.major.mark",
        "B|7|gc.minor",
        "I|7|rampgc.cycle heap=2 cycle=5",
        "E|7",
        "E|7",
        "I|7|rampgc.boost status=capped requested=1024 granted=512",
        "I|7|rampgc.clamp effective=0",
        "E|7",
        "B|7|plain",
    };
    for (int i = 0; i < COUNT_OF(markers); i++)
        marker(b, i, 7, markers[i]);
    const struct timeline *timeline = finish(b);
    for (uint32_t i = 0; i < 3; i++) {
        struct timeline_span span = timeline_span(timeline, i);
        ck_assert_uint_eq(span.heap, i == 2 ? 2 : 1);
        ck_assert_uint_eq(span.cycle, i == 2 ? 5 : UINT64_MAX);
        ck_assert_str_eq(span.boost_status, "capped");
        ck_assert_int_eq(span.boost_requested, 1024);
        ck_assert_int_eq(span.boost_granted, 512);
        ck_assert_int_eq(span.effective_clamp, 0);
    }
    struct timeline_span plain = timeline_span(timeline, 3);
    ck_assert(!plain.cycle && !plain.boost_status && plain.effective_clamp == -1);
}

TEST(an_empty_section_of_ours_is_a_note_and_no_span)
{
    struct builder *b = builder_new();
    const char *markers[] = {
        "B|7|gc.major", "B|7|rampgc.cycle heap=1 cycle=9",
        "E|7",          "B|7|rampgc.anything else",
        "E|7",          "B|7|rampgc.boost status=denied requested=1024 granted=0",
        "E|7",          "E|7",
    };
    for (int i = 0; i < COUNT_OF(markers); i++)
        marker(b, i, 7, markers[i]);
    const struct timeline *timeline = finish(b);
    ck_assert_str_eq(spans_of(timeline), "gc.major 0-7, >rampgc.anything else 3-4");
    ck_assert_uint_eq(timeline_span(timeline, 0).cycle, 9);
    ck_assert_str_eq(timeline_span(timeline, 0).boost_status, "denied");
}

TEST(the_recorder_describes_the_whole_trace)
{
    struct builder *b = builder_new();
    marker(b, 0, TIMELINE_OTHERS_TID, "I|7|rampgc.clock source=cycles driver=intel_pstate");
    marker(b, 0, TIMELINE_OTHERS_TID, "I|7|rampgc.default span=my span*");
    marker(b, 0, TIMELINE_OTHERS_TID, "I|7|rampgc.default thread=GC*");
    marker(b, 0, TIMELINE_OTHERS_TID, "I|7|rampgc.warning one line\nand another");
    builder_frequency(b, 0, 0, 1000000, CLOCK_SOURCE_EVENTS);
    marker(b, 1, 7, "B|7|lost");
    marker(b, 2, 7, "I|7|rampgc.abandon");
    marker(b, 3, 7, "B|7|next");
    marker(b, 4, 7, "E|7");
    const struct timeline *timeline = finish(b);
    ck_assert_int_eq(timeline->clock_source, CLOCK_SOURCE_CYCLES);
    ck_assert_str_eq(timeline->clock_driver, "intel_pstate");
    ck_assert(timeline->default_span_count == 1 && timeline->default_thread_count == 1);
    ck_assert_str_eq(timeline->default_spans[0], "my span*");
    ck_assert_str_eq(timeline->default_threads[0], "GC*");
    ck_assert_str_eq(timeline->warnings[0], "one line");
    ck_assert_str_eq(spans_of(timeline), "lost 1-?, next 3-4");
}

TEST(names_become_valid_utf8_and_the_latest_wins)
{
    struct builder *b = builder_new();
    builder_thread_name_at(b, 20, 7, text_of("回收\xe7\xba"));
    builder_thread_name_at(b, 10, 7, text_of("parent"));
    builder_begin(b, 0, 7, (struct text){"a\0\xc0\x80\xed\xa0\x80😀", 11});
    builder_begin(b, 1, 7, text_of("x\xff"));
    builder_begin(b, 2, 7, text_of("x\xfe"));
    const struct timeline *timeline = finish(b);
    ck_assert_str_eq(thread_of(timeline, 7)->name, "回收\ufffd\ufffd");
    ck_assert_str_eq(timeline_span(timeline, 0).name, "a\ufffd\ufffd\ufffd\ufffd\ufffd\ufffd😀");
    ck_assert_ptr_eq(timeline_span(timeline, 1).name, timeline_span(timeline, 2).name);
}

TEST_LOOP(each_missing_kind_of_event_says_what_to_record, 4)
{
    static const char *const advice[] = {"record sched/sched_switch", "record sched/sched_waking",
                                         "record power/cpu_frequency", "only polled"};
    struct builder *b = builder_new();
    if (_i != 0)
        builder_switch(b, 0, 0, 0, PREEMPTED, 7);
    if (_i != 1)
        builder_wakeup(b, 1, 8);
    if (_i != 2)
        builder_frequency(b, 2, 0, 1000, _i == 3 ? CLOCK_SOURCE_POLLED : CLOCK_SOURCE_EVENTS);
    const struct timeline *timeline = finish(b);
    ck_assert_uint_eq(timeline->warning_count, 1);
    ck_assert(warns(timeline, advice[_i]));
}

TEST(a_recording_without_a_clock_blames_the_machine)
{
    struct builder *b = builder_new();
    marker(b, 0, TIMELINE_OTHERS_TID, "I|7|rampgc.clock source=none driver=none");
    const struct timeline *timeline = finish(b);
    ck_assert(warns(timeline, "cpufreq or a cycle counter") && !warns(timeline, "category freq"));
    ck_assert_ptr_null(timeline->clock_driver);
}

TEST(impossible_times_are_left_out)
{
    struct builder *b = builder_new();
    builder_begin(b, -1, 7, text_of("a"));
    builder_begin(b, INT64_MAX, 7, text_of("b"));
    const struct timeline *timeline = finish(b);
    ck_assert_uint_eq(timeline->span_count, 0);
    ck_assert(warns(timeline, "2 events with impossible times"));
}

TEST_LOOP(limits_hold_exactly, 2)
{
    int over = _i;
    struct builder *deep = builder_new();
    for (int depth = 0; depth < TRACE_MAX_SPAN_DEPTH + over; depth++)
        builder_begin(deep, depth, 7, text_of("a"));
    struct builder *wide = builder_new();
    builder_switch(wide, 0, TRACE_MAX_CPUS - 1 + over, 0, PREEMPTED, 7);
    if (over) {
        expect_failure(deep, "nest more than 1024 deep");
        expect_failure(wide, "limit of 4096 CPUs");
    } else {
        ck_assert_uint_eq(timeline_span(finish(deep), TRACE_MAX_SPAN_DEPTH - 1).depth, 1023);
        ck_assert_uint_eq(finish(wide)->cpu_count, TRACE_MAX_CPUS);
    }
}

TEST(too_many_threads_are_refused)
{
    struct builder *b = builder_new();
    for (int32_t tid = 1; tid <= TRACE_MAX_THREADS + 1; tid++)
        builder_thread_process(b, tid, 1);
    expect_failure(b, "more than 1048576 threads");
}

TEST(a_limit_holds_for_the_cpus_that_share_the_clock)
{
    struct builder *b = builder_new();
    for (uint32_t cpu = 0; cpu < 6; cpu++) {
        builder_frequency(b, US(cpu), cpu, 300, CLOCK_SOURCE_EVENTS);
        builder_frequency(b, US(10000 + cpu), cpu, 1000 * (1 + cpu / 2), CLOCK_SOURCE_EVENTS);
    }
    builder_frequency_limit(b, US(5000), 0, 1000);
    builder_frequency_limit(b, US(6000), 2, 2000);
    builder_frequency_limit(b, US(20000), 2, 2500);
    builder_cpu_limits(b, 6, 0, 0);
    const struct timeline *timeline = finish(b);
    const uint32_t limits[] = {1000, 1000, 2000, 2000, 0, 0, 0};
    for (uint32_t cpu = 0; cpu < 7; cpu++) {
        ck_assert_uint_eq(timeline_limit_at(&timeline->cpus[cpu], US(4999), NULL), 0);
        ck_assert_uint_eq(timeline_limit_at(&timeline->cpus[cpu], US(6000), NULL), limits[cpu]);
    }
    int64_t until_ns;
    timeline_limit_at(&timeline->cpus[3], US(6000), &until_ns);
    ck_assert_int_eq(until_ns, US(20000));
}

TEST(notes_reach_the_deepest_span_even_if_they_come_after_it)
{
    struct builder *b = builder_new();
    for (int depth = 0; depth < 1000; depth++) {
        builder_marker(b, depth, 7, text_of("B|7|a"));
        if (depth == 500)
            builder_marker(b, depth, 7, text_of("I|7|rampgc.clamp effective=9"));
    }
    for (int depth = 1; depth < 1000; depth++)
        builder_marker(b, 2000, 7, text_of("E"));
    builder_marker(b, 2001, 7, text_of("I|7|rampgc.cycle heap=1 cycle=2"));
    const struct timeline *timeline = finish(b);
    for (uint32_t i = 0; i < 1000; i++) {
        struct timeline_span span = timeline_span(timeline, i);
        ck_assert(span.cycle == 2 && span.effective_clamp == (i < 500 ? -1 : 9));
    }
}

TEST_LOOP(a_busy_cpu_that_falls_silent_has_filled_its_buffer, 2)
{
    struct builder *b = builder_new();
    for (int i = 0; i < 1001; i++)
        builder_switch(b, US(i), 1, i % 2 ? 8 : 0, SLEEPS, i % 2 ? 0 : 8);
    builder_switch(b, US(990), 0, 7, SLEEPS, 0);
    builder_switch(b, US(1010), 0, 0, PREEMPTED, 8);
    builder_wakeup(b, US(1020), 7);
    builder_switch(b, US(1090), 0, 8, SLEEPS, 7);
    if (_i)
        builder_switch(b, US(1100), 1, 0, SLEEPS, 9);
    ck_assert_str_eq(states_of(finish(b), 7, 990, 1090),
                     _i ? "sleeping 30, runnable 70" : "sleeping 10, unknown 20, unknown 70");
}
