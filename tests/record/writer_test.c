/* Events in, timeline out, with no kernel involved. */
#include <stdio.h>

#include <rampgc/sched.h>

#include "tests/record/traces.h"
#include "tools/rampgc/record/writer.h"

static const struct probe_thread worker = {.tid = 11, .pid = 10, .priority = 120, .comm = "worker"};
static const struct probe_thread other;

static struct machine machine = {.cpu_count = 1, .max_khz = {3000000}, .driver = "test"};
static struct writer *writer;
static uint32_t lost;
static uint64_t counter;
static uint64_t cpu_time_ns;

static void start(enum writer_clock clock)
{
    writer = start_trace(&(struct writer_config){&machine, clock, .start_ns = 1});
}

static void send(uint64_t time_ns, enum probe_event_kind kind, struct probe_event event)
{
    event.time_ns = time_ns;
    event.kind = (uint16_t)kind;
    event.lost_so_far = lost;
    event.counter = counter;
    writer_event(writer, &event);
}

static void switch_in(uint64_t time_ns)
{
    send(time_ns, PROBE_SWITCH, (struct probe_event){.switched = {worker, PROBE_SLEEPING}});
}

static void switch_out(uint64_t time_ns, enum probe_state state)
{
    send(time_ns, PROBE_SWITCH,
         (struct probe_event){.thread = worker, .switched = {other, state, cpu_time_ns}});
}

static void begin(uint64_t time_ns, const char *name, uint64_t cycle, int clamp)
{
    struct probe_event event = {.thread = worker, .span = {1, cycle, .clamp = clamp}};
    snprintf(event.span.name, sizeof event.span.name, "%s", name);
    send(time_ns, PROBE_SPAN_BEGIN, event);
}

static void end(uint64_t time_ns, int clamp)
{
    send(time_ns, PROBE_SPAN_END, (struct probe_event){.thread = worker, .span.clamp = clamp});
}

TEST(a_span_is_split_into_running_runnable_and_sleeping)
{
    start(WRITER_CLOCK_CPUFREQ);
    begin(100, "gc.major", 1, PROBE_NO_CLAMP); /* on its CPU since before the recording */
    switch_out(110, PROBE_PREEMPTED);
    switch_in(130);
    switch_out(170, PROBE_SLEEPING);
    send(250, PROBE_WAKING, (struct probe_event){.waking.woken = worker});
    switch_in(410);
    end(730, PROBE_NO_CLAMP);
    switch_out(800, PROBE_SLEEPING);
    const struct timeline *timeline = finish_trace(writer, lost);
    struct timeline_span span = nth_span(timeline, "gc.major", 0);
    ck_assert_int_eq(time_in_state(timeline, span, THREAD_RUNNING), 10 + 40 + 320);
    ck_assert_int_eq(time_in_state(timeline, span, THREAD_RUNNABLE), 20 + 160);
    ck_assert_int_eq(time_in_state(timeline, span, THREAD_SLEEPING), 80);
    ck_assert_int_eq(span.effective_clamp, -1);
    ck_assert_int_eq(timeline->threads[span.thread].pid, 10);
    ck_assert(!has_warning(timeline, "lost"));
}

TEST(a_switch_that_the_kernel_skipped_is_placed_by_the_threads_cpu_time)
{
    start(WRITER_CLOCK_CPUFREQ);
    switch_in(50);
    begin(100, "gc.major", 1, PROBE_NO_CLAMP);
    cpu_time_ns = 7000, switch_out(200, PROBE_PREEMPTED);
    cpu_time_ns = 7030, switch_out(500, PROBE_PREEMPTED);
    end(900, PROBE_NO_CLAMP);
    cpu_time_ns = 7330, switch_out(1000, PROBE_SLEEPING);
    const struct timeline *timeline = finish_trace(writer, lost);
    struct timeline_span span = nth_span(timeline, "gc.major", 0);
    ck_assert_int_eq(time_in_state(timeline, span, THREAD_RUNNING), 100 + 30 + 200);
    ck_assert_int_eq(time_in_state(timeline, span, THREAD_RUNNABLE), 270 + 200);
    ck_assert(!has_warning(timeline, "lost"));
}

TEST(identity_boost_and_clamp_reach_each_span)
{
    start(WRITER_CLOCK_CPUFREQ);
    end(90, 0); /* of a span that began before the recording */
    begin(100, "gc.major", 5, 512);
    send(101, PROBE_BOOST,
         (struct probe_event){.thread = worker, .boost = {RAMP_BOOST_CAPPED, 1024, 512}});
    begin(110, "gc.major.mark", 5, 512);
    begin(120, "gc.minor", 6, 512);
    end(130, 700);
    end(140, 512);
    end(150, 512);
    const struct timeline *timeline = finish_trace(writer, lost);
    ck_assert_uint_eq(timeline->span_count, 3);
    struct timeline_span mark = nth_span(timeline, "gc.major.mark", 0);
    ck_assert_uint_eq(mark.cycle, 5);
    ck_assert_str_eq(mark.boost_status, "capped");
    ck_assert_int_eq(mark.boost_requested, 1024);
    ck_assert_int_eq(mark.boost_granted, 512);
    ck_assert_int_eq(mark.effective_clamp, 512);
    ck_assert_uint_eq(nth_span(timeline, "gc.minor", 0).cycle, 6);
    ck_assert_int_eq(nth_span(timeline, "gc.minor", 0).effective_clamp, 700);
}

TEST(deep_nesting_keeps_each_identity)
{
    start(WRITER_CLOCK_CPUFREQ);
    for (unsigned depth = 0; depth < 20; depth++)
        begin(100 + depth, "nested", depth / 3, PROBE_NO_CLAMP);
    for (unsigned depth = 0; depth < 20; depth++)
        end(200 + depth, PROBE_NO_CLAMP);
    const struct timeline *timeline = finish_trace(writer, lost);
    ck_assert_uint_eq(count_spans(timeline, "nested"), 20);
    for (unsigned depth = 0; depth < 20; depth++)
        ck_assert_uint_eq(nth_span(timeline, "nested", depth).cycle, depth / 3);
}

TEST(a_span_is_not_closed_by_the_end_of_a_later_one_after_a_loss)
{
    start(WRITER_CLOCK_CPUFREQ);
    switch_in(50);
    begin(100, "gc.major", 1, PROBE_NO_CLAMP);
    lost = 2; /* its end, and the next one's beginning */
    end(900, PROBE_NO_CLAMP);
    begin(1000, "gc.major", 3, PROBE_NO_CLAMP);
    end(1100, PROBE_NO_CLAMP);
    switch_out(1200, PROBE_SLEEPING);
    const struct timeline *timeline = finish_trace(writer, lost);
    ck_assert(!nth_span(timeline, "gc.major", 0).closed);
    struct timeline_span later = nth_span(timeline, "gc.major", 1);
    ck_assert_uint_eq(later.depth, 0);
    ck_assert_int_eq(time_in_state(timeline, later, THREAD_RUNNING), 100);
    ck_assert(has_warning(timeline, "lost"));
}

static uint32_t khz_at(const struct timeline *timeline, int64_t time_ns)
{
    int64_t until_ns;
    return timeline_khz_at(&timeline->cpus[0], time_ns, &until_ns);
}

TEST(cycles_give_the_clock_of_each_stretch_and_of_nothing_else)
{
    start(WRITER_CLOCK_CYCLES);
    send(500, PROBE_FREQUENCY, (struct probe_event){.frequency.khz = 777000});
    counter = 5000, switch_in(1000);
    counter = 5800, begin(2000, "gc.major", 1, PROBE_NO_CLAMP);
    counter = 0, begin(2500, "gc.major.mark", 1, PROBE_NO_CLAMP); /* a failed reading */
    counter = 8800, end(3000, PROBE_NO_CLAMP);
    counter = 10800, switch_out(4000, PROBE_SLEEPING);
    counter = 10900, switch_in(5000);
    lost = 1;
    counter = 11000, switch_in(6000);
    counter = 12500, end(7000, PROBE_NO_CLAMP);
    const struct timeline *timeline = finish_trace(writer, lost);
    ck_assert_int_eq(timeline->clock_source, CLOCK_SOURCE_CYCLES);
    const uint32_t expected[] = {0, 800000, 3000000, 2000000, 0, 0, 1500000, 0};
    for (int i = 0; i < COUNT_OF(expected); i++)
        ck_assert_uint_eq(khz_at(timeline, i * 1000 + 600), expected[i]);
}

TEST(a_frequency_belongs_to_the_cpu_that_it_names)
{
    start(WRITER_CLOCK_CPUFREQ);
    send(500, PROBE_FREQUENCY, (struct probe_event){.cpu = 1, .frequency = {777000, 0}});
    ck_assert_uint_eq(khz_at(finish_trace(writer, lost), 600), 777000);
}

static const struct {
    const char *driver;
    bool has_preference;
    bool hardware_sets_clock;
} drivers[] = {
    {"intel_pstate", true, true}, {"intel_cpufreq", true, true},  {"intel_cpufreq", false, false},
    {"amd-pstate", false, true},  {"amd-pstate-epp", true, true}, {"acpi-cpufreq", false, false},
};

TEST_LOOP(drivers_whose_events_miss_the_clock_are_known, COUNT_OF(drivers))
{
    run_command("mkdir -p sys/devices/system/cpu/cpu2/cpufreq && cd sys/devices/system/cpu && "
                "echo 2 >online && cd cpu2/cpufreq && echo %s >scaling_driver && echo power >%s",
                drivers[_i].driver,
                drivers[_i].has_preference ? "energy_performance_preference" : "/dev/null");
    machine_read(&machine, scratch_path(""));
    ck_assert_int_eq(machine.cpu_count, 3);
    ck_assert_str_eq(machine.driver, drivers[_i].driver);
    ck_assert_int_eq(machine.hardware_sets_clock, drivers[_i].hardware_sets_clock);
}

TEST(a_frequency_limit_is_written_for_every_cpu_of_its_policy)
{
    run_command(
        "mkdir -p sys/devices/system/cpu && cd sys/devices/system/cpu && echo 0-3 >online &&"
        "for n in 0 1 2 3; do mkdir -p cpu$n/cpufreq && "
        "echo $((n / 2 * 2)) $((n / 2 * 2 + 1)) >cpu$n/cpufreq/related_cpus; done");
    machine_read(&machine, scratch_path(""));
    start(WRITER_CLOCK_CPUFREQ);
    switch_in(50);
    send(100, PROBE_LIMITS, (struct probe_event){.limits = {300000, 1200000, .cpu = 3}});
    send(200, PROBE_LIMITS, (struct probe_event){.limits = {300000, 900000, .cpu = 0}});
    const struct timeline *timeline = finish_trace(writer, lost);
    ck_assert_uint_eq(timeline->cpu_count, 4);
    for (uint32_t cpu = 0; cpu < 4; cpu++) {
        ck_assert_uint_eq(timeline->cpus[cpu].limit_count, 1);
        ck_assert_uint_eq(timeline->cpus[cpu].limits[0].khz, cpu < 2 ? 900000 : 1200000);
    }
}

static const char *const bad_usdt[] = {"",       "p",       "p:b",   "p:b,",      ":b,e",
                                       "=p:b,e", "p:b,e,f", "p:b,b", "a=b=p:b,e", "a\nb=p:b,e"};

TEST(span_sources_are_parsed)
{
    struct span_source source;
    ck_assert(span_source_from_usdt(&source, "ruby:gc__mark__begin,gc__mark__end"));
    ck_assert_str_eq(source.name, "gc__mark__begin");
    ck_assert_str_eq(source.provider, "ruby");
    ck_assert_str_eq(source.end, "gc__mark__end");
    ck_assert(span_source_from_function(&source, "full gc=GC_gcollect"));
    ck_assert_str_eq(source.name, "full gc");
    ck_assert_str_eq(source.provider, "");
    ck_assert_str_eq(source.begin, "GC_gcollect");
    for (int i = 0; i < COUNT_OF(bad_usdt); i++)
        ck_assert_msg(!span_source_from_usdt(&source, bad_usdt[i]), "'%s'", bad_usdt[i]);
    char too_long[sizeof source.begin + 1] = {0};
    memset(too_long, 'x', sizeof source.begin);
    ck_assert(!span_source_from_function(&source, too_long));
}
