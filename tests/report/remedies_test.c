/* What the report says of a clock that is held down, and of a core whose size it doesn't know. */
#include "tests/report/fixture.h"

static const struct actor daemon_thread = {"HeapTaskDaemon", 101, 100, 0};

#define ART_CYCLE "Background concurrent copying GC"

static const struct {
    double mhz, limit_mhz, capped_ms;
    bool offers_boost;
} limits[] = {
    {1000, 1000, 10, false}, {500, 1000, 10, true}, {500, 2000, 0, true}, {1500, 1000, 5, false}};

TEST_LOOP(a_limit_is_named_and_no_boost_is_offered_for_it, COUNT_OF(limits))
{
    trace_open("t");
    set_limit(0, limits[_i].limit_mhz);
    pass(100);
    burst(&daemon_thread, ART_CYCLE, 20, limits[_i].mhz);
    trace_close();
    json_t *report = parse_output(run_command("rampgc report t --json --max-mhz 2000"));
    ASSERT_NUMBERS(report, {"spans/0/capped_ns", limits[_i].capped_ms * MS},
                   {"spans/0/clock_ns", (1 - limits[_i].mhz / 2000) * 20 * MS});
    const char *verdict = string_at(report, "verdict");
    ck_assert_int_eq(strstr(verdict, "frequency limit of 1000 MHz") != NULL,
                     limits[_i].capped_ms > 0);
    ck_assert_int_eq(strstr(verdict, "uclamp_min") != NULL, limits[_i].offers_boost);
}

TEST(an_earlier_limit_shows_the_clock_that_a_cap_hides)
{
    trace_open("t");
    set_limit(0, 2000);
    pass(1);
    set_limit(0, 1000);
    burst(&daemon_thread, ART_CYCLE, 20, 1000);
    trace_close();
    ASSERT_NUMBERS(parse_output(run_command("rampgc report t --json")),
                   {"spans/0/capped_ns", 10 * MS});
}

static const struct {
    double other_mhz;
    const char *options, *said, *unsaid;
} cores[] = {
    {2800, "", "what looks like a little core, since another reaches 2800 MHz", "% work"},
    {2800, "--max-mhz 1800,2800", "running on a CPU of unknown capacity (1800 MHz)", "% work"},
    {0, "", "no clock for the other CPUs", "% work"},
    {2800, "--capacity 256,1024", "75% lost to a small core", "unknown"},
    {1200, "", "100% work", "little core"},
};

TEST_LOOP(time_on_a_core_that_may_be_little_is_not_called_work, COUNT_OF(cores))
{
    trace_open("t");
    burst(&(struct actor){"app", 100, 100, 1}, "draw", 100, cores[_i].other_mhz);
    burst(&daemon_thread, ART_CYCLE, 20, 1800);
    trace_close();
    const char *verdict = string_at(
        parse_output(run_command("rampgc report t --json %s", cores[_i].options)), "verdict");
    assert_has(verdict, cores[_i].said);
    assert_lacks(verdict, cores[_i].unsaid);
}

TEST(small_phases_fold_away_unless_asked_for)
{
    trace_open("t");
    start_span(&daemon_thread, ART_CYCLE);
    span_for(&daemon_thread, "MarkingPhase", 98.1);
    span_for(&daemon_thread, "ReclaimPhase", 1);
    span_for(&daemon_thread, "SwapBitmaps", 0.9);
    finish_span(&daemon_thread);
    trace_close();
    const char *folded = run_command("rampgc report t").out;
    assert_has(folded, "ReclaimPhase");
    assert_lacks(folded, "SwapBitmaps");
    assert_has(folded, "1 phase under 1% not shown; --phases shows all");
    assert_has(run_command("rampgc report t --phases").out, "SwapBitmaps");
    assert_has(run_command("rampgc report t --span '*'").out, "SwapBitmaps");
    assert_has(run_command("rampgc report t --json").out, "SwapBitmaps");
}
