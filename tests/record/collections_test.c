/* Made-up points in, spans and their identities out. */
#include "tests/record/traces.h"
#include "tools/rampgc/record/places.h"
#include "tools/rampgc/record/writer.h"

enum {
    PID = 10
};

static struct writer *writer;
static uint64_t now_ns;
static int tid = 11;
static uint32_t lost;

static void start(void)
{
    static const struct machine machine = {.cpu_count = 1};
    static const struct span_source source = {.name = "call"};
    writer = start_trace(
        &(struct writer_config){&machine, .sources = &source, .source_count = 1, .start_ns = 1});
}

/* Each event is 10 ns after the last. */
static void send(enum probe_event_kind kind, union probe_tag tag, uint64_t depth, uint64_t value)
{
    struct probe_event event = {.time_ns = now_ns += 10, .kind = kind, .lost_so_far = lost};
    event.thread = (struct probe_thread){.tid = tid, .pid = PID, .comm = "thread"};
    event.point.tag = tag;
    event.point.depth = depth;
    event.point.value = value;
    event.point.clamp = PROBE_NO_CLAMP;
    writer_event(writer, &event);
}

static union probe_tag tag_of(const char *name, const char *part, enum probe_edge edge)
{
    const struct runtime *runtime = runtime_find(name);
    for (size_t i = 0; i < runtime->rule_count; i++) {
        const struct rule *rule = &runtime->rules[i];
        if (strstr(rule->begin.symbol ? rule->begin.symbol : rule->begin.usdt, part))
            return (union probe_tag){.group = runtime - runtimes,
                                     .index = i,
                                     .edge = rule->activity ? edge : PROBE_NO_EDGE};
    }
    ck_abort_msg("no rule for %s", part);
    return (union probe_tag){0};
}

static void pass(const char *runtime, const char *part, uint64_t value)
{
    send(PROBE_POINT, tag_of(runtime, part, PROBE_ENTERS), 100, value);
}

static void leave(const char *runtime, const char *part)
{
    send(PROBE_POINT, tag_of(runtime, part, PROBE_LEAVES), 100, 0);
}

static void call(enum probe_edge edge, uint64_t goroutine, uint64_t depth)
{
    send(PROBE_POINT, (union probe_tag){.group = GROUP_OF_CALLS, .index = 1, .edge = edge}, depth,
         goroutine);
}

static void assert_span(const struct timeline *timeline, uint32_t index, int64_t start_ns,
                        int64_t end_ns, uint64_t cycle)
{
    struct timeline_span span = timeline_span(timeline, index);
    ck_assert(span.closed);
    ck_assert_int_eq(span.start_ns, start_ns);
    ck_assert_int_eq(span.end_ns, end_ns);
    ck_assert_uint_eq(span.cycle, cycle);
}

TEST(a_pause_within_a_cycle_has_the_cycles_identity_only_if_it_is_given_it)
{
    start();
    pass("hotspot", "GCIdMarkC2Ev", 4);
    pass("hotspot", "7GCTimer17register_gc_start", 0);
    tid = 12;
    pass("hotspot", "STWGCTimer", 0);
    pass("hotspot", "GCIdMarkC2Ev", 4); /* read before the other thread advanced it */
    leave("hotspot", "STWGCTimer");
    pass("hotspot", "GCIdMarkC2Ej", 4);
    pass("hotspot", "register_gc_pause_start", 0);
    leave("hotspot", "register_gc_pause_start");
    pass("hotspot", "STWGCTimer", 0);
    pass("hotspot", "GCIdMarkC2Ev", 6);
    leave("hotspot", "STWGCTimer");
    tid = 11;
    leave("hotspot", "7GCTimer17register_gc_start");
    const struct timeline *timeline = finish_trace(writer, lost);
    ck_assert_uint_eq(timeline->span_count, 4);
    assert_span(timeline, 0, 20, 120, 5);
    assert_span(timeline, 1, 30, 50, 6);
    assert_span(timeline, 2, 70, 80, 5);
    assert_span(timeline, 3, 90, 110, 7);
}

TEST(a_stop_for_two_collections_is_a_span_for_each_and_one_for_none_is_left_out)
{
    start();
    pass("mono", "stop_world", 0);
    pass("mono", "collect_nursery", 0);
    pass("mono", "major_start", 0);
    leave("mono", "stop_world");
    pass("mono", "stop_world", 0);
    leave("mono", "stop_world");
    pass("mono", "stop_world", 0);
    pass("mono", "major_finish", 0);
    leave("mono", "stop_world");
    const struct timeline *timeline = finish_trace(writer, lost);
    ck_assert_uint_eq(timeline->span_count, 3);
    assert_span(timeline, 0, 10, 30, 1);
    assert_span(timeline, 1, 30, 40, 1);
    assert_span(timeline, 2, 70, 90, 1);
    ck_assert_uint_eq(count_collections(timeline, "mono"), 2);
}

TEST_LOOP(an_unfinished_go_cycle_is_kept_unless_exit_cut_it_short, 2)
{
    start();
    pass("go", "stopTheWorld", 0);
    pass("go", "finishsweep_m", 0);
    leave("go", "stopTheWorld");
    if (_i)
        send(PROBE_EXIT, (union probe_tag){0}, 0, 0);
    ck_assert_uint_eq(count_collections(finish_trace(writer, lost), "go"), !_i);
}

TEST(a_go_call_that_returns_while_its_first_thread_marks_is_kept)
{
    start();
    call(PROBE_ENTERS, 700, 100);
    pass("go", "stopTheWorld", 0);
    pass("go", "finishsweep_m", 0);
    leave("go", "stopTheWorld");
    pass("go", "gcDrain", 0);
    tid = 12;
    call(PROBE_LEAVES, 700, 100);
    tid = 11;
    leave("go", "gcDrain");
    const struct timeline *timeline = finish_trace(writer, lost);
    ck_assert_uint_eq(timeline->span_count, 4);
    assert_span(timeline, 0, 10, 60, 0);
    assert_span(timeline, 1, 20, 40, 1);
    assert_span(timeline, 2, 50, 60, 1);
    assert_span(timeline, 3, 60, 70, 1);
}

TEST(sweeping_for_a_collection_from_before_the_recording_is_left_out)
{
    start();
    for (int step = 0; step < 3; step++) {
        pass("ruby", "mjit_gc_start_hook", 0);
        pass("ruby", step == 1 ? "rb_vm_mark" : "gc_sweep_step", 0);
        leave("ruby", "mjit_gc_start_hook");
    }
    const struct timeline *timeline = finish_trace(writer, lost);
    ck_assert_uint_eq(timeline->span_count, 2);
    assert_span(timeline, 0, 40, 60, 1);
    assert_span(timeline, 1, 70, 90, 1);
}

TEST(a_span_whose_end_may_be_lost_gets_no_length)
{
    start();
    pass("cpython", "gc__start", 0);
    lost = 2;
    leave("cpython", "gc__start");
    ck_assert_uint_eq(finish_trace(writer, lost)->span_count, 0);
}

TEST(a_call_begins_at_its_last_prologue_and_ends_at_its_own_depth)
{
    start();
    call(PROBE_ENTERS, 1, 100);
    call(PROBE_ENTERS, 1, 100);
    call(PROBE_ENTERS, 1, 200); /* a panic leaves this one */
    call(PROBE_LEAVES, 1, 150); /* a jump within the function */
    call(PROBE_LEAVES, 1, 100);
    const struct timeline *timeline = finish_trace(writer, lost);
    ck_assert_uint_eq(timeline->span_count, 1);
    assert_span(timeline, 0, 20, 50, 0);
}

TEST(goroutines_that_share_or_change_threads_get_their_own_lengths_or_none)
{
    start();
    call(PROBE_ENTERS, 1, 100);
    call(PROBE_ENTERS, 2, 100);
    call(PROBE_LEAVES, 1, 100);
    tid = 12;
    call(PROBE_LEAVES, 2, 100);
    ck_assert_uint_eq(writer_counts(writer).crossed_calls, 1);
    ck_assert_uint_eq(writer_counts(writer).moved_calls, 1);
    const struct timeline *timeline = finish_trace(writer, lost);
    ck_assert_uint_eq(timeline->span_count, 1);
    assert_span(timeline, 0, 20, 40, 0);
}

TEST_LOOP(calls_below_an_open_one_stand_alone_only_if_that_never_returns, 3)
{
    start();
    send(PROBE_POINT, tag_of("cpython", "gc_collect_main", PROBE_ENTERS), 100, 0);
    for (int i = 0; i < 3; i++) {
        send(PROBE_POINT, tag_of("cpython", "gc_collect_main", PROBE_ENTERS), 200, 0);
        send(PROBE_POINT, tag_of("cpython", "gc_collect_main", PROBE_LEAVES), 200, 0);
    }
    if (_i == 2)
        pass("cpython", "gc_collect_main", 0);
    if (_i != 1)
        leave("cpython", "gc_collect_main");
    send(PROBE_EXIT, (union probe_tag){0}, 0, 0);
    ck_assert_uint_eq(writer_counts(writer).unwound_spans, _i > 0);
    const struct timeline *timeline = finish_trace(writer, lost);
    ck_assert_uint_eq(timeline->span_count, ((unsigned[]){1, 3, 4})[_i]);
    assert_span(timeline, 0, _i ? 20 : 10, _i ? 30 : 80, 0);
}

TEST_LOOP(programs_that_have_one_pid_in_turn_share_no_collection, 2)
{
    start();
    for (int program = 0; program < 3; program++) {
        pass("hotspot", "STWGCTimer", 0);
        pass("hotspot", "GCIdMarkC2Ev", 0);
        leave("hotspot", "STWGCTimer");
        send(_i ? PROBE_EXEC : PROBE_EXIT, (union probe_tag){0}, 0, 0);
    }
    const struct timeline *timeline = finish_trace(writer, lost);
    ck_assert_uint_eq(count_collections(timeline, "hotspot"), 3);
    ck_assert_uint_eq(timeline_span(timeline, 2).cycle, 1);
}
