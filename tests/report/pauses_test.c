/* The pauses of rampgc's own collector, which its `gc.stw` spans mark. */
#include "tests/report/fixture.h"

static const struct actor app = {"app", 10, 10, 0};
static const struct actor bridge = {"rampgc-bridge", 11, 10, 1};

/* With a pause of `paused_ms` at its start, if that is not 0. */
static void span_with_pause(const struct actor *actor, const char *name, int cycle, double ms,
                            double paused_ms)
{
    wake(actor);
    switch_in(actor);
    begin_cycle(actor, name, 1, cycle);
    if (paused_ms)
        span_for(actor, "gc.stw", paused_ms);
    pass(ms - paused_ms);
    finish_span(actor);
}

static json_t *process_in(const char *options)
{
    return at(parse_output(run_command("rampgc report t --json %s", options)), "processes/0");
}

/* A runtime's minor, which the bridge thread sweeps, and then its major in three slices. */
static void write_slices(void)
{
    trace_open("t");
    span_with_pause(&app, "gc.minor", 1, 20, 20);
    span_with_pause(&bridge, "gc.minor", 1, 30, 0);
    for (int slice = 1; slice <= 3; slice++) {
        pass(10);
        span_with_pause(&app, "gc.major", 2, slice, slice);
    }
    span_with_pause(&bridge, "gc.major", 2, 1, 0);
    trace_close();
}

TEST(a_runtimes_slices_are_pauses_and_its_bridge_threads_work_is_not)
{
    write_slices();
    json_t *process = process_in("");
    ASSERT_NUMBERS(process, {"collections", 2}, {"pauses", 4}, {"pause_ns", 26 * MS},
                   {"longest_pause_ns", 20 * MS}, {"blocked_ns", 26 * MS});
    assert_has(string_at(process, "verdict"), "Mostly in pauses: gc.major took 7.00 ms");
}

TEST(only_the_selected_collections_pauses_count)
{
    write_slices();
    ASSERT_NUMBERS(process_in("--span gc.major"), {"pauses", 3}, {"pause_ns", 6 * MS});
}

TEST(pauses_get_rows_only_when_they_are_asked_for)
{
    write_slices();
    assert_lacks(run_command("rampgc report t --phases --json").out, "gc.stw");
    ASSERT_NUMBERS(parse_output(run_command("rampgc report t --json --span gc.stw")),
                   {"kinds/0/spans", 4}, {"kinds/0/count", 2});
    ASSERT_NUMBERS(process_in("--span 'gc.*'"), {"collections", 2}, {"pauses", 4});
}

TEST(a_slice_on_the_caller_blocks_it_and_is_a_pause_only_in_part)
{
    trace_open("t");
    span_with_pause(&app, "gc.minor", 1, 20, 15);
    span_with_pause(&app, "gc.major", 2, 5, 1);
    span_with_pause(&app, "gc.major", 2, 5, 0);
    span_with_pause(&app, "gc.major", 2, 5, 2);
    trace_close();
    json_t *report = parse_output(run_command("rampgc report t --json"));
    ASSERT_NUMBERS(at(report, "processes/0"), {"pauses", 3}, {"pause_ns", 18 * MS},
                   {"blocked_ns", 35 * MS});
    ASSERT_NUMBERS(report, {"spans/0/blocked_ns", 0}, {"spans/1/blocked_ns", 0});
    assert_has(string_at(report, "verdict"), "Concurrent: gc.major");
}

TEST(a_mutator_that_runs_a_majors_pause_works_for_it_and_is_blocked_once)
{
    trace_open("t");
    wake(&bridge);
    switch_in(&bridge);
    begin_cycle(&bridge, "gc.major", 1, 1);
    pass(10);
    switch_out(&bridge, "S");
    span_with_pause(&app, "gc.pause", 1, 3, 2);
    wake(&bridge);
    switch_in(&bridge);
    finish_span(&bridge);
    trace_close();
    json_t *report = parse_output(run_command("rampgc report t --json"));
    ASSERT_NUMBERS(at(report, "processes/0"), {"collections", 1}, {"concurrent_cycles", 1},
                   {"pauses", 1}, {"pause_ns", 2 * MS}, {"blocked_ns", 3 * MS});
    ASSERT_NUMBERS(report, {"spans/0/blocked_ns", 3 * MS}, {"spans/0/workers_running_ns", 2 * MS});
}
