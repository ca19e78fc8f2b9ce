#include "tests/report/fixture.h"

static const struct actor mutator = {"app", 10, 10, 0};
static const struct actor bridge = {"rampgc-bridge", 11, 10, 1};

static void write_majors(const char *boost, double mhz)
{
    trace_open("t");
    if (mhz > 0)
        set_mhz(1, mhz);
    for (int cycle = 1; cycle <= 3; cycle++) {
        pass(1000 - 10 * cycle);
        wake(&bridge);
        switch_in(&bridge);
        begin_cycle(&bridge, "gc.major", 1, cycle);
        instant(&bridge, boost);
        span_for(&bridge, "gc.major.mark", 8 * cycle);
        span_for(&bridge, "gc.major.sweep", 2 * cycle);
        end(&bridge);
        switch_out(&bridge, "S");
    }
    trace_close();
}

TEST(the_report_reads_as_documented)
{
    write_majors("rampgc.boost status=off requested=0 granted=0", 600);
    struct command_result result = run_command("rampgc report - --max-mhz 2400 <t");
    ck_assert_str_eq(result.err, "");
    ck_assert_str_eq(
        result.out,
        "standard input: ftrace text, 3.00 s, 2 CPUs; clock from cpu_frequency events\n\n"
        "process 10: the trace shows no thread blocked by GC\n"
        "  collections  3 collections, under way for 2% of the trace.\n"
        "  cause        gc.major took 20.0 ms on average: 75% lost to a low clock (600 MHz) and "
        "25% "
        "work.\n"
        "  remedy       The thread is idle 98% of the time; try boost=1024, or carrier=caller.\n\n"
        "span (times in ms)  count   p50   p99   max  MHz  mean  work  clock  core  runnable  "
        "sleeping\n"
        "gc.major                3  20.0  29.8  30.0  600  20.0  5.00   15.0     0         0  "
        "       0\n"
        "  gc.major.mark         3  16.0  23.8  24.0  600  16.0  4.00   12.0     0         0  "
        "       0\n"
        "  gc.major.sweep        3  4.00  5.96  6.00  600  4.00  1.00   3.00     0         0  "
        "       0\n\n"
        "boost: off (3 gc.major spans)\n\n"
        "thread         tid  process  spans  duty cycle  CPUs\n"
        "rampgc-bridge   11  (10)         3          2%  1 (100%)\n");
}

TEST(without_uclamp_or_cpufreq_no_frequency_is_invented)
{
    write_majors("rampgc.boost status=unsupported requested=1024 granted=0", 0);
    struct command_result result = run_command("rampgc report t --max-mhz 2400");
    assert_has(result.out, "boost: unsupported");
    assert_has(result.out, "100% running (clock unknown)");
    assert_has(result.out, "running  runnable  sleeping");
    assert_lacks(result.out, "2400");
    assert_lacks(result.out, "work");
    json_t *report = parse_output(run_command("rampgc report t --max-mhz 2400 --json"));
    ck_assert(json_is_null(at(report, "spans/0/mhz")));
    ck_assert_double_eq(number_at(report, "spans/0/unknown_clock_ns"), 10 * MS);
    ck_assert_double_eq(number_at(report, "spans/0/work_ns"), 0);
    ck_assert_str_eq(string_at(report, "spans/0/boost"), "unsupported");
    ck_assert_str_eq(string_at(report, "clock/source"), "unknown");
}

TEST(a_cap_is_shown_with_its_value)
{
    write_majors("rampgc.boost status=capped requested=1024 granted=512", 1200);
    struct command_result result = run_command("rampgc report t --max-mhz 2400");
    assert_has(result.out, "boost: capped, requested 1024, granted 512");
    assert_has(result.out, "the boost status is capped, so try carrier=caller");
}

static const char *const clocks[][3] = {
    {"rampgc.clock source=cpufreq driver=labclock", "on average (emulated clock)", "cpu_frequency"},
    {"rampgc.clock source=cpufreq driver=qcom", "events (driver qcom)", "cpu_frequency"},
    {"rampgc.clock source=cycles driver=intel_pstate", "from the cycles counter", "cycles"},
    {"rampgc.clock source=cpu-clock driver=none", "not the CPU's clock", "cpu-clock"},
};

TEST_LOOP(the_source_of_the_clock_is_named, COUNT_OF(clocks))
{
    write_majors(clocks[_i][0], 1000);
    assert_has(run_command("rampgc report t").out, clocks[_i][1]);
    json_t *report = parse_output(run_command("rampgc report t --json"));
    ck_assert_str_eq(string_at(report, "clock/source"), clocks[_i][2]);
    ck_assert_int_eq(json_is_true(at(report, "clock/emulated")), _i == 0);
}

static void slice(const struct actor *actor, int heap, int cycle, double ms)
{
    begin_cycle(actor, "gc.major", heap, cycle);
    span_for(actor, "gc.major.mark", ms);
    end(actor);
    pass(5);
}

TEST(slices_are_summed_by_process_heap_and_cycle)
{
    const struct actor other_process = {"other", 40, 40, 2};
    trace_open("t");
    slice(&mutator, 1, 1, 1);
    slice(&mutator, 2, 1, 20);
    slice(&other_process, 1, 1, 30);
    slice(&bridge, 1, 1, 2);
    slice(&mutator, 1, 1, 4);
    slice(&mutator, 1, 2, 100);
    begin_cycle(&mutator, "gc.major", 1, 2);
    pass(1);
    set_mhz(0, 1000);
    trace_close();
    json_t *report = parse_output(run_command("rampgc report t --json"));
    ck_assert_int_eq(json_array_size(at(report, "spans")), 13);
    ck_assert(json_is_false(at(report, "spans/12/closed")));
    ck_assert_double_eq(number_at(report, "spans/3/parent"), 2);
    ck_assert_double_eq(number_at(report, "spans/3/heap"), 2);
    ck_assert_double_eq(number_at(report, "kinds/0/count"), 3);
    ck_assert_double_eq(number_at(report, "kinds/0/mean_ns/wall"), (7 + 20 + 30) / 3.0 * MS);
    ck_assert_double_eq(number_at(report, "kinds/0/max_ns"), 30 * MS);
    ck_assert(has_warning(report, "1 unclosed span is left out"));
    assert_has(run_command("rampgc report t").out, "4 spans, summed into 2 cycles");
}

TEST(the_verdict_is_about_the_thread_that_has_most_of_the_time)
{
    trace_open("t");
    for (int i = 0; i < 3; i++)
        burst(&mutator, "gc.major", 1, 600);
    burst(&bridge, "gc.major", 20, 600);
    burst(&mutator, "frame", 177, 600);
    trace_close();
    assert_has(run_command("rampgc report t --max-mhz 2400").out, "thread is idle 90% of");
}

TEST(a_child_is_never_added_to_its_parent)
{
    trace_open("t");
    begin_cycle(&mutator, "gc.major", 1, 1);
    pass(1);
    span_for(&mutator, "gc.major", 2);
    end(&mutator);
    trace_close();
    json_t *report = parse_output(run_command("rampgc report t --json"));
    ck_assert_double_eq(number_at(report, "kinds/0/max_ns"), 3 * MS);
    ck_assert_double_eq(number_at(report, "kinds/1/max_ns"), 2 * MS);
    json_t *comparison = parse_output(run_command("rampgc compare t t --json"));
    ck_assert_double_eq(number_at(comparison, "by_name/gc.major/a/max_ns"), 3 * MS);
}

TEST(a_phase_is_counted_under_each_of_its_parents)
{
    trace_open("t");
    for (int i = 0; i < 3; i++) {
        begin(&mutator, i == 1 ? "gc.full" : "gc.major");
        span_for(&mutator, "mark", i == 1 ? 50 : 2);
        end(&mutator);
    }
    trace_close();
    json_t *kinds = at(parse_output(run_command("rampgc report t --json")), "kinds");
    ck_assert_str_eq(string_at(kinds, "0/name"), "gc.full");
    ck_assert_double_eq(number_at(kinds, "1/p50_ns"), 50 * MS);
    ck_assert_double_eq(number_at(kinds, "3/p50_ns"), 2 * MS);
    ck_assert_double_eq(number_at(kinds, "3/parent"), 2);
}

TEST(the_csv_has_a_row_for_each_span)
{
    write_majors("rampgc.boost status=applied requested=1024 granted=1024", 600);
    struct command_result result = run_command("rampgc report t --csv --max-mhz 2400 | head -3");
    ck_assert_str_eq(
        result.out,
        "name,tid,thread,start_ns,closed,wall_ns,running_ns,runnable_ns,sleeping_ns,"
        "unknown_state_ns,unknown_clock_ns,work_ns,clock_ns,core_ns,mhz,pid,parent,heap,cycle,"
        "boost,boost_requested,boost_granted,effective_clamp,emulated,frames,blocked_ns,workers_"
        "running_ns,capped_ns\n"
        "\"gc.major\",11,\"rampgc-bridge\",1990000000,true,10000000,10000000,0,0,0,0,2500000,"
        "7500000,0,600.0,10,,1,1,\"applied\",1024,1024,,false,0,0,0,0\n"
        "\"gc.major.mark\",11,\"rampgc-bridge\",1990000000,true,8000000,8000000,0,0,0,0,2000000,"
        "6000000,0,600.0,10,0,1,1,\"applied\",1024,1024,,false,0,0,0,0\n");
    ck_assert_str_eq(run_command("rampgc report t --csv | wc -l").out, "10\n");
}

static const struct {
    const char *arguments;
    int status;
    const char *cause;
} refusals[] = {
    {"report", 2, "takes one trace"},
    {"report t t", 2, "takes one trace"},
    {"compare t", 2, "takes two traces"},
    {"compare - -", 2, "standard input holds one trace"},
    {"report t --frob", 2, "unknown option --frob"},
    {"report t --span", 2, "--span needs a value"},
    {"report missing", 2, "missing: "},
    {"report 'two\nlines'", 2, "two\\x0alines: "},
    {"report words", 2, "words: "},
    {"report t --max-mhz fast", 2, "--max-mhz 'fast'"},
    {"report t --max-mhz nan", 2, "--max-mhz 'nan'"},
    {"report t --max-mhz 2.4", 2, "is not MHz"},
    {"report t --max-mhz 2400000", 2, "is not MHz"},
    {"report t --max-mhz 2400,", 2, "is not MHz"},
    {"report t --capacity 0,1", 2, "--capacity '0,1'"},
    {"report t --capacity 1024", 2, "lists 1 of the 2 CPUs"},
    {"report t --json --csv", 2, "choose one"},
    {"report t --thread a --thread b", 2, "given twice"},
    {"report t --html ./t", 2, "would overwrite the trace"},
    {"report t --html - --json", 2, "name a file"},
    {"report t --html nowhere/page.html", 2, "cannot write nowhere/page.html"},
    {"report t --html /dev/full", 3, "No space left"},
    {"report t --json >/dev/full", 3, "No space left"},
};

TEST_LOOP(bad_input_gets_one_line, COUNT_OF(refusals))
{
    write_majors("", 600);
    struct command_result result =
        run_command("echo just some words >words; rampgc %s", refusals[_i].arguments);
    ck_assert_int_eq(result.status, refusals[_i].status);
    ck_assert_str_eq(result.out, "");
    assert_has(result.err, refusals[_i].cause);
    ck_assert_str_eq(strchr(result.err, '\n'), "\n");
}

TEST(a_page_that_cannot_be_written_leaves_the_old_one)
{
    write_majors("", 600);
    struct command_result result =
        run_command("mkdir d; echo old >d/page; (trap '' XFSZ; ulimit -f 4; "
                    "rampgc report t --html d/page); echo $?; cat d/*");
    ck_assert_str_eq(result.out, "3\nold\n");
}
