#include "tests/report/fixture.h"
#include "tools/rampgc/report/select.h"

#include <stdlib.h>

static const struct actor app = {"com.example.app", 20, 20, 0};
static const struct actor daemon_thread = {"HeapTaskDaemon", 21, 20, 1};
static const struct actor server = {"system_server", 30, 30, 0};

TEST(collections_are_known_by_name)
{
    static const char *const yes[] = {"gc.minor",
                                      "gc.major.mark",
                                      "gc.hotspot",
                                      "bridge.round",
                                      "Background young concurrent copying GC",
                                      "Explicit concurrent mark compact GC",
                                      "Alloc partial concurrent mark sweep GC",
                                      "CollectorTransition semispace GC"};
    static const char *const no[] = {"Lock contention on GC barrier lock",
                                     "GC",
                                     "gcc",
                                     "",
                                     "GC: Wait For Completion Alloc",
                                     "waiting for GC"};
    for (int i = 0; i < COUNT_OF(yes); i++)
        ck_assert_msg(is_collection(yes[i]), "%s", yes[i]);
    for (int i = 0; i < COUNT_OF(no); i++)
        ck_assert_msg(!is_collection(no[i]), "%s", no[i]);
}

static void write_phone_trace(void)
{
    trace_open("t");
    burst(&app, "draw[0]", 3, 1000);
    burst(&app, "Lock contention on GC barrier lock", 1, 1000);
    wake(&daemon_thread);
    pass(1);
    switch_in(&daemon_thread);
    begin(&daemon_thread, "task");
    begin(&daemon_thread, "Background young concurrent copying GC");
    begin(&daemon_thread, "CopyingPhase");
    span_for(&daemon_thread, "ScanCards", 2);
    end(&daemon_thread);
    switch_out(&daemon_thread, "R");
    pass(1);
    switch_in(&daemon_thread);
    span_for(&daemon_thread, "ReclaimPhase", 1);
    end(&daemon_thread);
    end(&daemon_thread);
    switch_out(&daemon_thread, "S");
    pass(10);
    burst(&server, "Explicit concurrent copying GC", 4, 1000);
    burst(&daemon_thread, "trim", 6, 1000);
    trace_close();
}

static const char *const selections[][2] = {
    {"", "Background young concurrent copying GC,CopyingPhase,ScanCards,ReclaimPhase,"
         "Explicit concurrent copying GC,"},
    {"--span '*Phase'", "CopyingPhase,ReclaimPhase,"},
    {"--span 'Copy*' --phases", "CopyingPhase,ScanCards,"},
    {"--span trim --span 'draw[0]'", "draw[0],trim,"},
    {"--span '*GC' --thread 'Heap*'", "Background young concurrent copying GC,"},
    {"--process 30", "Explicit concurrent copying GC,"},
    {"--process 'com.example*' --span '*GC'", "Background young concurrent copying GC,"},
    {"--thread '*' --process system_server", "system_server,"},
    {"--thread 'Heap*'", "HeapTaskDaemon,HeapTaskDaemon,"},
};

TEST_LOOP(options_select_spans, COUNT_OF(selections))
{
    write_phone_trace();
    json_t *spans =
        at(parse_output(run_command("rampgc report t --json %s", selections[_i][0])), "spans");
    char names[512] = "";
    for (size_t i = 0, used = 0; i < json_array_size(spans); i++)
        used += snprintf(names + used, sizeof names - used, "%s,",
                         string_at(json_array_get(spans, i), "name"));
    ck_assert_str_eq(names, selections[_i][1]);
}

TEST(a_burst_lasts_from_the_wake_to_the_sleep)
{
    write_phone_trace();
    json_t *report = parse_output(run_command("rampgc report t --json --thread HeapTaskDaemon"));
    ck_assert_double_eq(number_at(report, "spans/0/start_ns"), 1004 * MS);
    ck_assert_double_eq(number_at(report, "spans/0/wall_ns"), 5 * MS);
    ck_assert_double_eq(number_at(report, "spans/0/runnable_ns"), 2 * MS);
    ck_assert_double_eq(number_at(report, "spans/1/wall_ns"), 6 * MS);
    ck_assert_double_eq(number_at(report, "kinds/0/count"), 2);
    ck_assert_double_eq_tol(number_at(report, "threads/0/duty"), 9.0 / 29, 1e-6);
    ck_assert_double_eq(number_at(report, "threads/0/cpus/0/cpu"), 1);
}

TEST(a_burst_that_the_trace_cuts_is_not_counted)
{
    trace_open("t");
    switch_in(&app);
    pass(1);
    switch_out(&app, "S");
    pass(1);
    burst(&app, "draw", 2, 1000);
    pass(1);
    wake(&app);
    switch_in(&app);
    span_for(&app, "draw", 7);
    trace_close();
    json_t *report = parse_output(run_command("rampgc report t --json --thread 'com.*'"));
    ck_assert_double_eq(number_at(report, "kinds/0/count"), 1);
    ck_assert_double_eq(number_at(report, "kinds/0/unclosed"), 2);
    ck_assert_double_eq(number_at(report, "kinds/0/max_ns"), 2 * MS);
}

TEST_LOOP(a_thread_that_ran_from_the_start_is_not_taken_for_idle, 2)
{
    trace_open("t");
    set_mhz(0, 1000);
    if (_i)
        span_for(&app, "gc.major", 1);
    pass(100);
    switch_out(&app, _i ? "R" : "S");
    pass(1);
    burst(&app, "gc.major", 9, 1000);
    trace_close();
    json_t *report = parse_output(run_command("rampgc report t --json"));
    ck_assert_double_eq_tol(number_at(report, "threads/0/duty"), 0.9, 1e-6);
}

TEST_LOOP(a_recording_says_what_it_was_made_for, 2)
{
    trace_open("t");
    instant(&app, _i ? "rampgc.default thread=Heap*" : "rampgc.default span=dra?");
    burst(&app, "draw", 2, 1000);
    burst(&daemon_thread, "trim", 3, 1000);
    trace_close();
    json_t *report = parse_output(run_command("rampgc report t --json"));
    ck_assert_int_eq(json_array_size(at(report, "spans")), 1);
    ck_assert_str_eq(string_at(report, "spans/0/name"), _i ? "HeapTaskDaemon" : "draw");
}

static const char *const misses[][2] = {
    {"--span reclaimphase", "no span matches 'reclaimphase'. Likeliest for --span: 'ReclaimPhase'"},
    {"--span zzz", "Likeliest for --span: 'Background young concurrent copying GC'"},
    {"--thread system", "named 'system'. Likeliest for --thread: 'system_server'"},
    {"--process example", "no process matches 'example'. Likeliest for --process: 'com.example"},
    {"--process 99", "no process matches '99'"},
};

TEST_LOOP(a_miss_lists_the_likeliest_names, COUNT_OF(misses))
{
    write_phone_trace();
    struct command_result result = run_command("rampgc report t %s", misses[_i][0]);
    ck_assert_int_eq(result.status, 0);
    assert_has(result.err, misses[_i][1]);
}
