/* Which frames were late, and what the trace shows of why. */
#include "tests/report/fixture.h"
#include "tools/rampgc/report/analysis.h"
#include "tools/rampgc/trace/builder.h"

static const struct actor ui = {"shop", 100, 100, 0};
static const struct actor daemon_thread = {"HeapTaskDaemon", 101, 100, 1};
static const struct actor other_daemon = {"HeapTaskDaemon", 201, 200, 2};

#define ART_CYCLE "Background concurrent copying GC"
#define REPORT "rampgc report t --max-mhz 2000,2000,2000"

static void open_phone(double collector_mhz)
{
    trace_open("t");
    set_mhz(0, 2000);
    set_mhz(1, collector_mhz);
    set_mhz(2, 2000);
}

static void frame(double ms)
{
    burst(&ui, "Choreographer#doFrame 7", ms, 0);
    pass(1);
}

/* A collection runs for `lead_ms`; then a frame draws for `own_ms`, and waits for the rest. */
static void frame_that_waits(double lead_ms, double own_ms, double wait_ms)
{
    start_span(&daemon_thread, ART_CYCLE);
    pass(lead_ms);
    start_span(&ui, "Choreographer#doFrame 8");
    pass(own_ms);
    begin(&ui, "GC: Wait For Completion Alloc");
    switch_out(&ui, "S");
    pass(wait_ms);
    finish_span(&daemon_thread);
    wake(&ui);
    switch_in(&ui);
    end(&ui);
    finish_span(&ui);
    pass(1);
}

static json_t *worst_process(const char *options)
{
    return at(parse_output(run_command(REPORT " --json %s", options)), "processes/0");
}

static void write_two_apps(void)
{
    open_phone(500);
    start_span(&ui, "Choreographer#doFrame 6");
    burst(&other_daemon, ART_CYCLE, 50, 0);
    finish_span(&ui);
    frame(5);
    frame_that_waits(17, 9, 23);
    frame(16.7);
    trace_close();
}

TEST(each_process_has_its_own_collections_and_frames)
{
    write_two_apps();
    json_t *report = parse_output(run_command(REPORT " --json"));
    ck_assert_int_eq(json_array_size(at(report, "processes")), 2);
    json_t *shop = at(report, "processes/0");
    ck_assert_str_eq(string_at(shop, "name"), "shop");
    ASSERT_NUMBERS(shop, {"pid", 100}, {"collections", 1}, {"frames", 4}, {"late_frames", 2},
                   {"late_frames_in_gc", 1}, {"late_frames_from_gc", 1}, {"blocked_ns", 23 * MS},
                   {"kinds/0/mean_ns/wall", 49 * MS});
    ASSERT_NUMBERS(at(report, "processes/1"), {"pid", 200}, {"collections", 1}, {"frames", 0},
                   {"blocked_ns", 0}, {"kinds/0/mean_ns/wall", 50 * MS});
    ASSERT_NUMBERS(report, {"spans/0/frames", 0}, {"spans/0/blocked_ns", 0}, {"spans/1/frames", 1},
                   {"spans/1/blocked_ns", 23 * MS}, {"kinds/0/count", 2});
    ck_assert_str_eq(string_at(shop, "late/0/gc"), "none");
    ck_assert_str_eq(string_at(report, "verdict"), string_at(shop, "verdict"));
    assert_has(string_at(shop, "verdict"), "took 49.0 ms: 75% lost to a low clock");
}

TEST(the_answer_comes_first_and_the_worst_process_leads)
{
    write_two_apps();
    ck_assert_str_eq(
        run_command(REPORT " | sed -n 3,7p").out,
        "shop (100): GC made 1 of 4 frames late\n"
        "  collections  1 collection, under way for 40% of the trace. Its threads were blocked for "
        "23.0 ms in all.\n"
        "  frames       2 of 4 frames were late, 1 during a collection. GC is the cause for 1, "
        "which a wait for it pushed past the deadline. It was blocked for 23.0 ms. A collector at "
        "full clock would have removed all 15.3 ms of lateness, and saved 1 frame.\n"
        "  cause        " ART_CYCLE
        " took 49.0 ms: 75% lost to a low clock (500 MHz) and 25% work.\n"
        "  remedy       The thread is idle 60% of the time; try raising its uclamp_min, as rampgc "
        "boost does, or moving the work to a thread that is already busy.\n");
}

static const struct {
    double mhz, lead_ms, own_ms, wait_ms;
    const char *blame;
    double removed_ms;
} waits[] = {
    {2000, 0, 10, 20, "cause", 0},
    {1800, 0, 10, 20, "cause", 3},   /* a tenth of the 30 ms before the wait ended */
    {1800, 60, 10, 20, "cause", 9},  /* and of the 60 before the frame */
    {500, 60, 30, 5, "part", 5},     /* never more than the wait */
    {500, 60, 10, 20, "cause", 13.3} /* nor than the lateness */
};

TEST_LOOP(a_full_clock_removes_what_the_collector_lost_to_it, COUNT_OF(waits))
{
    open_phone(waits[_i].mhz);
    frame_that_waits(waits[_i].lead_ms, waits[_i].own_ms, waits[_i].wait_ms);
    trace_close();
    json_t *late = at(worst_process(""), "late/0");
    ck_assert_str_eq(string_at(late, "gc"), waits[_i].blame);
    ASSERT_NUMBERS(late, {"blocked_ns", waits[_i].wait_ms * MS},
                   {"clock_ns", waits[_i].removed_ms * MS}, {"capped_ns", 0});
}

TEST(without_a_clock_no_saving_is_claimed)
{
    trace_open("t");
    frame_that_waits(0, 10, 20);
    trace_close();
    json_t *process = worst_process("");
    ck_assert(json_is_null(at(process, "late/0/clock_ns")));
    assert_has(string_at(process, "verdict"), "lacks the collector's clock");
}

TEST(overlap_is_not_called_cause)
{
    open_phone(500);
    start_span(&daemon_thread, ART_CYCLE);
    frame(30);
    finish_span(&daemon_thread);
    frame(30);
    trace_close();
    json_t *process = worst_process("");
    ASSERT_NUMBERS(process, {"late_frames", 2}, {"late_frames_in_gc", 1},
                   {"late_frames_blocked", 0}, {"blocked_ns", 0});
    assert_has(string_at(process, "verdict"), "shows only overlap");
    assert_lacks(string_at(process, "verdict"), "is the cause");
}

TEST(a_collection_on_the_frames_own_thread_blocks_it)
{
    open_phone(2000);
    set_mhz(0, 1000);
    start_span(&ui, "frame");
    pass(10);
    span_for(&ui, "Explicit concurrent copying GC", 12);
    finish_span(&ui);
    trace_close();
    json_t *report = parse_output(run_command(REPORT " --json"));
    ASSERT_NUMBERS(report, {"processes/0/late_frames_from_gc", 1}, {"spans/0/blocked_ns", 0},
                   {"processes/0/blocked_ns", 12 * MS}, {"processes/0/late/0/clock_ns", 5.3 * MS});
}

TEST(a_wait_is_shared_among_the_collections_that_it_spans)
{
    open_phone(500);
    start_span(&ui, "GC: Wait For Completion Alloc");
    pass(1);
    burst(&daemon_thread, ART_CYCLE, 10, 0);
    burst(&daemon_thread, ART_CYCLE, 20, 0);
    pass(1);
    finish_span(&ui);
    /* Neither the collector's own wait nor a suspension for something else is the app's loss. */
    burst(&daemon_thread, "GC: Wait For Completion Background", 5, 0);
    burst(&ui, "FullSuspendCheck", 5, 0);
    trace_close();
    ASSERT_NUMBERS(parse_output(run_command(REPORT " --json")), {"spans/0/blocked_ns", 10 * MS},
                   {"spans/1/blocked_ns", 20 * MS}, {"processes/0/blocked_ns", 32 * MS});
}

TEST(the_cause_is_that_of_the_collections_that_held_up_frames)
{
    open_phone(2000);
    for (int i = 0; i < 9; i++)
        burst(&daemon_thread, ART_CYCLE, 40, 0);
    set_mhz(1, 500);
    frame_that_waits(0, 10, 20);
    trace_close();
    const char *verdict = string_at(worst_process(""), "verdict");
    assert_has(verdict, "took 30.0 ms where it held up a frame: 75% lost to a low clock");
    assert_lacks(verdict, "little to give");
}

static const char *const drawings[][2] = {
    {"frame", ""}, {"draw", "--frame draw"}, {"draw", "--frame draw --span '*'"}};

TEST_LOOP(a_recorded_frame_is_not_taken_for_the_collection_inside_it, COUNT_OF(drawings))
{
    open_phone(2000);
    instant(&ui, "rampgc.default span=*");
    burst(&ui, "gc.libgc", 100, 0);
    start_span(&ui, drawings[_i][0]);
    pass(10);
    span_for(&ui, "gc.libgc", 20);
    finish_span(&ui);
    trace_close();
    json_t *process = worst_process(drawings[_i][1]);
    ASSERT_NUMBERS(process, {"collections", 2}, {"late_frames_from_gc", 1});
    assert_has(string_at(process, "verdict"), "gc.libgc took 20.0 ms where it held up a frame");
}

TEST(a_long_wait_for_a_cpu_after_the_collection_is_not_its_fault)
{
    open_phone(2000);
    start_span(&daemon_thread, ART_CYCLE);
    start_span(&ui, "frame");
    begin(&ui, "GC: Wait For Completion Alloc");
    switch_out(&ui, "S");
    pass(1);
    wake(&ui);
    finish_span(&daemon_thread);
    pass(29);
    switch_in(&ui);
    end(&ui);
    finish_span(&ui);
    trace_close();
    json_t *process = worst_process("");
    ck_assert_str_eq(string_at(process, "late/0/gc"), "part");
    ASSERT_NUMBERS(process, {"blocked_ns", 1 * MS});
}

TEST_LOOP(a_frame_that_still_waits_when_the_trace_ends_is_late, 2)
{
    open_phone(2000);
    start_span(&daemon_thread, ART_CYCLE);
    start_span(&ui, "frame");
    begin(&ui, "GC: Wait For Completion Alloc");
    switch_out(&ui, "S");
    pass(400);
    if (_i) {
        /* It ran on, so it is only the markers that stopped. */
        switch_in(&ui);
        switch_out(&ui, "S");
    }
    pass(400);
    set_mhz(2, 1000);
    trace_close();
    ASSERT_NUMBERS(worst_process(""), {"late_frames_from_gc", !_i},
                   {"blocked_ns", _i ? 0 : 800 * MS});
}

TEST(a_stall_between_frames_is_not_waved_away)
{
    open_phone(2000);
    frame(5);
    burst(&ui, "Explicit concurrent copying GC", 198, 0);
    frame(5);
    trace_close();
    const char *text = run_command(REPORT).out;
    assert_has(text, "GC met no late frame, but blocked a thread for 198 ms");
    assert_lacks(text, "needs one");
}

TEST(a_span_whose_end_was_lost_overlaps_no_later_frame)
{
    open_phone(500);
    start_span(&daemon_thread, ART_CYCLE);
    instant(&daemon_thread, "rampgc.abandon");
    frame(30);
    span_for(&daemon_thread, "trim", 1);
    begin(&daemon_thread, ART_CYCLE);
    frame(30);
    trace_close();
    ASSERT_NUMBERS(worst_process(""), {"late_frames", 2}, {"late_frames_in_gc", 1});
}

static const struct {
    const char *options;
    double frames, late;
} choices[] = {
    {"", 2, 1},
    {"--frame-ms 8.3", 2, 2},
    {"--frame-ms 20", 2, 0},
    {"--frame 'tick*'", 1, 0},
    {"--frame 'tick*' --frame 'Chor*' --frame-ms 2", 3, 3},
};

TEST_LOOP(options_say_what_a_frame_is_and_when_it_is_late, COUNT_OF(choices))
{
    open_phone(500);
    frame(10);
    start_span(&ui, "Choreographer#doFrame 9");
    span_for(&ui, "Choreographer#doFrame - resynced to 10 in 1.0ms", 20);
    finish_span(&ui);
    burst(&ui, "tick 1", 3, 0);
    begin(&ui, "Choreographer#doFrame 11");
    trace_close();
    ASSERT_NUMBERS(worst_process(choices[_i].options), {"collections", 0},
                   {"frames", choices[_i].frames}, {"late_frames", choices[_i].late});
}

TEST(spans_of_no_known_collector_are_said_to_stand_in)
{
    write_two_apps();
    assert_lacks(run_command(REPORT " --span '*'").out, "taking the selected");
    open_phone(500);
    burst(&daemon_thread, "trim", 1, 0);
    trace_close();
    assert_has(run_command(REPORT " --span trim").out, "(taking the selected spans for GC)");
}

TEST(a_frame_glob_that_misses_lists_the_likeliest)
{
    write_two_apps();
    assert_has(run_command(REPORT " --frame doframe").err,
               "no frame matches 'doframe'. Likeliest for --frame: 'Choreographer#doFrame");
}

TEST_LOOP(frame_timeline_has_the_last_word, 2)
{
    struct builder *builder = builder_new();
    for (int64_t i = 0; i < 3; i++) {
        char marker[64];
        snprintf(marker, sizeof marker, "B|100|Choreographer#doFrame %d", (int)i + 1);
        builder_marker(builder, i * 100 * MS, 100, text_of(marker));
        builder_end(builder, (i * 100 + (i == 1 ? 5 : 30)) * MS, 100);
    }
    builder_frame(builder, (struct timeline_frame){1, 31LL * MS, 40LL * MS, 1, 100, 1, false});
    builder_frame(builder,
                  (struct timeline_frame){100LL * MS, 110LL * MS, 108LL * MS, 2, 100, 64, true});
    const struct timeline *timeline = builder_finish(builder, &(struct trace_error){0});
    struct reference reference = reference_make(NULL, &timeline, 1);
    struct analysis analysis = analyze(
        timeline, &reference,
        &(struct selection){.frame_globs = (const char *[]){"Chor*"}, .frame_glob_count = _i},
        GROUP_BY_PROCESS);
    ck_assert_uint_eq(analysis.impact.frame_count, 3);
    ck_assert(!analysis.impact.frames[0].late);
    ck_assert_int_eq(analysis.impact.frames[1].lateness_ns, 2LL * MS);
    ck_assert_int_eq(analysis.impact.frames[2].lateness_ns, 13300000);
    analysis_free(&analysis);
    reference_free(&reference);
    timeline_free((struct timeline *)timeline);
}

static const struct {
    const char *options;
    int status;
    const char *said;
} gates[] = {
    {"--expect 'late_frames_in_gc==0'", 1, "but late_frames_in_gc is 1"},
    {"--expect 'late_frames_in_gc==0' --frame-ms 40", 0, ""},
    {"--expect 'late_frames_in_gc==0' --process 200", 0, "no frames found"},
    {"--expect 'collections==2' --expect 'blocked_ns <= 23000000'", 0, ""},
    {"--expect 'collections==2' --expect 'frames>4' --csv", 1,
     "expected frames>4, but frames is 4"},
    {"--expect 'late_frames==0' --process shoop", 1, "but --process matches nothing"},
    {"--expect 'late_frames==0' --frame draw", 1, "but --frame matches nothing"},
    {"--expect 'pauses==0' --span gc", 1, "but --span matches nothing"},
    {"--expect 'late==0'", 2, "no count has that name; use one of collections, frames"},
    {"--expect 'frames=0'", 2, "write NAME"},
    {"--frame-ms 0", 2, "is not milliseconds"},
    {"--frame-ms 16ms", 2, "is not milliseconds"},
};

TEST_LOOP(expectations_gate_a_job, COUNT_OF(gates))
{
    write_two_apps();
    struct command_result result = run_command(REPORT " %s", gates[_i].options);
    ck_assert_int_eq(result.status, gates[_i].status);
    assert_has(result.err, gates[_i].said);
    ck_assert_int_eq(*result.err != 0, *gates[_i].said != 0);
}

static const char *const losses[] = {"echo 'CPU:1 [LOST 9 EVENTS]' >>t", "truncate -s -60 t"};

TEST_LOOP(a_trace_with_gaps_confirms_only_what_more_events_could_not_break, COUNT_OF(losses))
{
    write_two_apps();
    struct command_result result =
        run_command("%s; " REPORT " --frame-ms 40 --expect 'late_frames_in_gc==0'", losses[_i]);
    ck_assert_int_eq(result.status, 1);
    assert_has(result.err, "cannot confirm late_frames_in_gc==0");
    ck_assert_int_eq(run_command(REPORT " --expect 'frames>0'").status, 0);
}

TEST(json_lists_the_expectations)
{
    write_two_apps();
    json_t *report = parse_output(run_command(REPORT " --json --expect 'frames<4'; test $? = 1"));
    ck_assert(json_is_false(at(report, "expectations/0/met")));
    ASSERT_NUMBERS(report, {"expectations/0/value", 4});
}
