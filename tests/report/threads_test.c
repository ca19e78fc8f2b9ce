/* Collections that several threads work for, or wait for. */
#include "tests/report/fixture.h"

static const struct actor java = {"java", 11, 10, 3};
static const struct actor vm = {"VM Thread", 12, 10, 0};
static const struct actor workers[] = {{"GC Thread#0", 13, 10, 1}, {"GC Thread#1", 14, 10, 2}};
static const struct actor driver = {"ZDriver", 15, 10, 1};
static const struct actor z_worker = {"ZWorker#0", 16, 10, 2};

#define REPORT "rampgc report t --max-mhz 2000 --capacity 1,1,1,1"

static void open_machine(void)
{
    trace_open("t");
    for (int cpu = 0; cpu < 4; cpu++)
        set_mhz(cpu, 1000);
}

static void run(const struct actor *actor)
{
    wake(actor);
    switch_in(actor);
}

/* A thread's first burst counts only if the trace shows it asleep before. */
static void put_to_sleep(const struct actor *actor)
{
    switch_in(actor);
    switch_out(actor, "S");
    pass(1);
}

/* 1 ms on the VM thread, 4 with one worker running and the other waiting for a CPU, 4 with both
 * running, and 1 with all asleep. */
static void parallel_pause(const struct actor *first, const struct actor *second)
{
    start_span(&vm, "gc.hotspot");
    pass(1);
    begin(&vm, "evacuate");
    run(first);
    wake(second);
    switch_out(&vm, "S");
    pass(4);
    switch_in(second);
    pass(4);
    switch_out(first, "S");
    switch_out(second, "S");
    end(&vm);
    pass(1);
    run(&vm);
    finish_span(&vm);
}

TEST(a_pause_is_not_asleep_while_its_workers_run)
{
    open_machine();
    parallel_pause(&workers[0], &workers[1]);
    trace_close();
    json_t *report = parse_output(run_command(REPORT " --json"));
    ASSERT_NUMBERS(report, {"spans/0/sleeping_ns", 9 * MS}, {"spans/0/workers_running_ns", 12 * MS},
                   {"spans/1/workers_running_ns", 12 * MS}, {"kinds/0/mean_ns/sleeping", 9 * MS});
    ASSERT_NUMBERS(at(report, "kinds/0/across_threads_ns"), {"wall", 10 * MS}, {"work", 3.5 * MS},
                   {"clock", 3.5 * MS}, {"runnable", 2 * MS}, {"sleeping", 1 * MS});
    ASSERT_NUMBERS(at(report, "kinds/1/across_threads_ns"), {"wall", 8 * MS}, {"sleeping", 0});
    assert_has(string_at(report, "verdict"), "20% waiting for a CPU and 10% asleep");
    json_t *same = at(parse_output(run_command("rampgc compare t t --json")), "by_name/gc.hotspot");
    ASSERT_NUMBERS(same, {"a/mean_ns/sleeping", 9 * MS});
}

TEST_LOOP(a_worker_of_an_unknown_name_is_known_by_when_it_runs, 3)
{
    const struct actor pool = {"pool", 16, 10, 1};
    const struct actor foreign = {"GC Thread#0", 21, 20, 2};
    open_machine();
    for (int i = 0; i < (_i == 1 ? 2 : 3); i++) {
        parallel_pause(&pool, &foreign);
        pass(20);
        burst(&pool, "compile", _i == 2 ? 5 : 0.1, 0);
        pass(20);
    }
    trace_close();
    ASSERT_NUMBERS(parse_output(run_command(REPORT " --json")),
                   {"spans/0/workers_running_ns", _i ? 0 : 8 * MS});
}

TEST(a_pause_blocks_the_threads_that_it_found_awake)
{
    const struct actor idle = {"Timer-0", 17, 10, 3};
    const struct actor compiler = {"C2 CompilerThre", 18, 10, 3};
    open_machine();
    burst(&idle, "tick", 1, 0);
    pass(30);
    start_span(&java, "frame");
    pass(10);
    switch_out(&java, "S");
    burst(&compiler, "compile", 0, 0);
    parallel_pause(&workers[0], &workers[1]);
    pass(0.1);
    burst(&idle, "tick", 0, 0);
    burst(&compiler, "compile", 0, 0);
    run(&java);
    finish_span(&java);
    trace_close();
    ASSERT_NUMBERS(parse_output(run_command(REPORT " --json")), {"spans/0/blocked_ns", 10 * MS},
                   {"processes/0/blocked_ns", 10 * MS}, {"processes/0/late_frames_from_gc", 1},
                   {"processes/0/late/0/clock_ns", 3.4 * MS});
}

static void z_pause(int cycle)
{
    run(&vm);
    begin_cycle(&vm, "gc.hotspot", cycle != 0, cycle);
    pass(0.025);
    finish_span(&vm);
}

/* A program asks for a cycle of 100 ms and waits. With no number, only its pauses have spans. */
static void z_cycle(int cycle)
{
    burst(&java, "work", 1, 0);
    run(&driver);
    if (cycle)
        begin_cycle(&driver, "gc.hotspot.cycle", 1, cycle);
    z_pause(cycle);
    switch_out(&driver, "S");
    burst(&z_worker, "mark", 99.95, 0);
    run(&driver);
    z_pause(cycle);
    if (cycle)
        end(&driver);
    switch_out(&driver, "S");
    burst(&java, "work", 50, 0);
    burst(&driver, "poll", 0.1, 0);
    pass(10);
}

TEST_LOOP(a_concurrent_cycle_is_one_collection_apart_from_its_pauses, 2)
{
    open_machine();
    put_to_sleep(&driver);
    put_to_sleep(&vm);
    put_to_sleep(&z_worker);
    z_cycle(_i);
    z_cycle(2 * _i);
    trace_close();
    json_t *report = parse_output(run_command(REPORT " --json"));
    ASSERT_NUMBERS(at(report, "processes/0"), {"collections", 2}, {"concurrent_cycles", 2},
                   {"pauses", 4}, {"pause_ns", 0.1 * MS}, {"longest_pause_ns", 0.025 * MS},
                   {"blocked_ns", 200 * MS}, {"kinds/0/across_threads_ns/sleeping", 0});
    assert_has(string_at(report, "verdict"), "gc.hotspot.cycle took 100 ms");
    assert_has(string_at(report, "verdict"), "Pauses: gc.hotspot took");
    ck_assert_int_eq(has_warning(report, "inferred"), !_i);
}

TEST(a_young_pause_during_a_cycle_is_a_collection_of_its_own)
{
    const struct actor marker = {"G1 Main Marker", 15, 10, 3};
    open_machine();
    run(&marker);
    begin_cycle(&marker, "gc.hotspot.cycle", 2, 1);
    pass(10);
    switch_out(&marker, "S");
    parallel_pause(&workers[0], &workers[1]);
    run(&marker);
    finish_span(&marker);
    trace_close();
    json_t *report = parse_output(run_command(REPORT " --json"));
    ASSERT_NUMBERS(report, {"processes/0/collections", 2}, {"spans/0/workers_running_ns", 0});
    assert_has(string_at(report, "verdict"), "50% held up by pauses");
    assert_has(run_command(REPORT).out, "under way for 100% of the trace");
}

TEST(workers_between_two_pauses_make_a_concurrent_cycle)
{
    const struct actor second = {"java", 13, 10, 1};
    open_machine();
    for (int i = 0; i < 3; i++) {
        const struct actor *actor = i == 1 ? &second : &java;
        run(actor);
        begin_cycle(actor, i == 1 ? "gc.go.worker" : "gc.go", 1, 1);
        switch_out(actor, "S");
        pass(1);
        run(actor);
        finish_span(actor);
        pass(1);
    }
    trace_close();
    json_t *process = at(parse_output(run_command(REPORT " --json")), "processes/0");
    ASSERT_NUMBERS(process, {"collections", 1}, {"concurrent_cycles", 1}, {"pause_ns", 2 * MS});
    assert_lacks(string_at(process, "verdict"), "held up");
}

TEST(pauses_assists_and_marker_threads_go_with_their_cycle)
{
    const struct actor bridge = {"rampgc-bridge", 12, 10, 0};
    const struct actor marker = {"rampgc-mark", 13, 10, 1};
    const struct actor second = {"app", 14, 10, 2};
    open_machine();
    run(&bridge);
    begin_cycle(&bridge, "gc.major", 1, 5);
    run(&marker);
    begin_cycle(&marker, "gc.mark_thread", 1, 5);
    run(&java);
    begin_cycle(&java, "gc.assist", 1, 5);
    pass(2);
    finish_span(&marker);
    end(&java);
    begin_cycle(&java, "gc.minor", 1, 6);
    run(&second);
    begin_cycle(&second, "gc.pause", 1, 6);
    pass(1);
    finish_span(&second);
    end(&java);
    begin_cycle(&java, "gc.pause", 1, 5);
    pass(4);
    finish_span(&java);
    finish_span(&bridge);
    trace_close();
    ASSERT_NUMBERS(parse_output(run_command(REPORT " --json")), {"processes/0/collections", 2},
                   {"processes/0/blocked_ns", 8 * MS}, {"spans/0/blocked_ns", 6 * MS},
                   {"spans/0/workers_running_ns", 4 * MS}, {"spans/3/blocked_ns", 1 * MS});
}

TEST(a_thread_that_collects_while_it_waits_is_counted_once)
{
    open_machine();
    start_span(&java, "gc.wait");
    pass(1);
    begin_cycle(&java, "gc.major", 1, 1);
    pass(5);
    end(&java);
    finish_span(&java);
    trace_close();
    ASSERT_NUMBERS(parse_output(run_command(REPORT " --json")), {"processes/0/blocked_ns", 6 * MS},
                   {"spans/1/blocked_ns", 0});
}

TEST_LOOP(recorded_threads_hide_no_pause_and_stand_in_for_missing_ones, 2)
{
    open_machine();
    instant(&vm, "rampgc.default thread=GC Thread*");
    put_to_sleep(&workers[0]);
    put_to_sleep(&workers[1]);
    for (int i = 0; i < 3; i++) {
        if (_i) {
            parallel_pause(&workers[0], &workers[1]);
        } else {
            burst(&workers[0], "a", 3, 0);
            burst(&workers[1], "b", 3, 0);
        }
        pass(10);
        burst(&workers[0], "handshake", 0.01, 0);
        pass(10);
    }
    trace_close();
    json_t *report = parse_output(run_command(REPORT " --json"));
    ASSERT_NUMBERS(report, {"processes/0/collections", 3}, {"processes/0/pauses", 3 * _i});
    ck_assert_int_eq(json_array_size(at(report, "spans")), _i ? 15 : 9);
}

TEST(v8s_nested_names_are_one_collection)
{
    const struct actor renderer = {"CrRendererMain", 10, 10, 0};
    const struct actor pool = {"ThreadPoolForeg", 13, 10, 1};
    open_machine();
    burst(&renderer, "V8.GCIncrementalMarking", 0.5, 0);
    burst(&pool, "V8.GC_MC_BACKGROUND_MARKING", 30, 0);
    start_span(&renderer, "MajorGC");
    begin(&renderer, "V8.GCFinalizeMC");
    begin(&renderer, "V8.GC_MARK_COMPACTOR");
    burst(&pool, "V8.GC_MC_BACKGROUND_EVACUATE_COPY", 4, 0);
    end(&renderer);
    end(&renderer);
    finish_span(&renderer);
    burst(&renderer, "V8.GCScavenger", 2, 0);
    burst(&renderer, "MajorGC (weak processing)", 0.5, 0);
    trace_close();
    json_t *report = parse_output(run_command(REPORT " --json"));
    ASSERT_NUMBERS(report, {"processes/0/collections", 2}, {"processes/0/pause_ns", 6 * MS},
                   {"processes/0/blocked_ns", 7 * MS}, {"spans/2/workers_running_ns", 4 * MS});
    assert_has(string_at(report, "verdict"), "MajorGC took 4.00 ms");
}
