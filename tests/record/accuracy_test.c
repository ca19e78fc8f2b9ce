/* A recording against the thread's own CPU clock, against Perfetto, and against a known counter. */
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/record/traces.h"

#define PERFETTO_QUERY TEST_SOURCE_DIR "/../shared/tools/perfetto-query"

TEST(running_time_is_within_two_percent_of_the_threads_cpu_clock)
{
    NEED_BPF();
    enum {
        SPANS = 100
    };
    struct command_result result =
        run_command("rampgc record -o trace -- " SUBJECT " spans %d 10000", SPANS);
    const struct timeline *timeline = recorded(result);
    ck_assert_uint_eq(count_spans(timeline, "gc.major"), SPANS);
    int compared = 0;
    int within = 0;
    char *line = (char *)result.out;
    for (unsigned i = 0; i < SPANS; i++) {
        struct timeline_span span = nth_span(timeline, "gc.major", i);
        double running = (double)time_in_state(timeline, span, THREAD_RUNNING);
        double cpu = strtod(line, &line);
        double wall = strtod(line, &line);
        double queued = strtod(line, &line);
        ck_assert_int_eq(time_in_state(timeline, span, THREAD_UNKNOWN), 0);
        /* The CPU clock leaves out what a hypervisor steals, and a trace can't. */
        if (wall - queued > 1.01 * cpu)
            continue;
        if (wall <= 1.01 * cpu)
            ck_assert_double_eq_tol(running / cpu, 1, 0.02);
        compared++;
        within += fabs(running / cpu - 1) <= 0.02;
    }
    if (!compared)
        SKIP("time was stolen from every span");
    /* Most, not all: the time in the queue can hide what was stolen from a preempted span. */
    ck_assert_int_gt(within, compared / 2);
}

static const char running_times_sql[] =
    "select s.name, t.tid, s.ts, s.dur, (select sum(min(c.ts + c.dur, s.ts + s.dur) - "
    "max(c.ts, s.ts)) from sched c where c.utid = t.utid and c.ts < s.ts + s.dur and "
    "c.ts + c.dur > s.ts) running from slice s join thread_track k on k.id = s.track_id "
    "join thread t using (utid) where s.name glob 'gc.*' order by s.ts, t.tid";

static long long integer(const json_t *span, const char *key)
{
    return json_integer_value(json_object_get(span, key));
}

TEST(perfetto_sees_the_same_spans_and_running_times_as_the_report)
{
    NEED_BPF();
    if (access(PERFETTO_QUERY, X_OK) != 0)
        SKIP("Perfetto's trace processor is not here");
    /* Three at once, so that they preempt one another and the placeholder is on several CPUs. */
    recorded(run_command("rampgc record -o trace -- sh -c 'for i in 1 2 3; do " SUBJECT
                         " thread spans 10 5000 & done; wait'"));
    struct command_result answer = run_command(
        PERFETTO_QUERY " trace \"%s\" \"select count(*) complaints from stats where value > 0 and "
                       "severity != 'info'\"",
        running_times_sql);
    ck_assert_msg(answer.status == 0, "%s", answer.err);
    assert_has(answer.out, "complaints\n0\n");
    ck_assert_uint_eq(count_lines(answer.out), 1 + 60 + 2);

    json_t *report = json_loads(run_command("rampgc report --json trace").out, 0, NULL);
    const json_t *spans = json_object_get(report, "spans");
    ck_assert_uint_eq(json_array_size(spans), 60);
    for (size_t i = 0; i < 60; i++) {
        const json_t *span = json_array_get(spans, i);
        char row[160];
        snprintf(row, sizeof row, "\n%s\t%lld\t%lld\t%lld\t%lld\n",
                 json_string_value(json_object_get(span, "name")), integer(span, "tid"),
                 integer(span, "start_ns"), integer(span, "wall_ns"), integer(span, "running_ns"));
        ck_assert_msg(strstr(answer.out, row), "Perfetto lacks %s", row);
    }
    json_decref(report);
}

static double mean_mhz(const struct timeline *timeline, struct timeline_span span)
{
    double cycles = 0;
    struct state_cursor cursor = timeline_states(timeline, span.thread, span.start_ns, span.end_ns);
    for (struct state_interval run; timeline_next_state(&cursor, &run);)
        for (int64_t at = run.start_ns, until; run.state == THREAD_RUNNING && at < run.end_ns;
             at = until) {
            uint32_t khz = timeline_khz_at(&timeline->cpus[run.cpu], at, &until);
            cycles += khz / 1e3 * (double)((until < run.end_ns ? until : run.end_ns) - at);
        }
    return cycles / (double)time_in_state(timeline, span, THREAD_RUNNING);
}

TEST(a_counter_of_nanoseconds_reads_as_1000_mhz)
{
    NEED_BPF();
    const struct timeline *timeline = recorded(
        run_command("rampgc record -o trace --clock cpu-clock -- " SUBJECT " spans 9 5000"));
    ck_assert_int_eq(timeline->clock_source, CLOCK_SOURCE_SOFTWARE);
    /* Most, not all: a reading that was interrupted is dropped, and leaves a stretch unknown. */
    int within = 0;
    for (unsigned i = 0; i < 9; i++)
        within += fabs(mean_mhz(timeline, nth_span(timeline, "gc.major", i)) - 1000) <= 5;
    ck_assert_int_ge(within, 5);
    assert_has(run_command("rampgc report trace").out, "software");
}

static const struct timeline *record_on_machine_with(const char *driver)
{
    run_command("cpus=root/sys/devices/system/cpu && mkdir -p $cpus/cpu0/cpufreq && "
                "cd $cpus && echo 0 >online && echo 512 >cpu0/cpu_capacity && cd cpu0/cpufreq && "
                "echo %s >scaling_driver && echo 2400000 >cpuinfo_max_freq && "
                "echo 777000 >scaling_cur_freq && echo 1500000 >scaling_max_freq",
                driver);
    struct record_options options = {.output = scratch_path("trace"),
                                     .argv = (char *[]){"true", NULL},
                                     .sysfs_root = scratch_path("root")};
    struct record_result result;
    ck_assert_msg(record_run(&options, &result) == RECORD_DONE, "%s", result.error.cause);
    return read_trace("trace");
}

TEST(the_starting_frequency_maximum_capacity_and_driver_are_recorded)
{
    NEED_BPF();
    const struct timeline *timeline = record_on_machine_with("cpufreq-dt");
    ck_assert_int_eq(timeline->clock_source, CLOCK_SOURCE_EVENTS);
    ck_assert_str_eq(timeline->clock_driver, "cpufreq-dt");
    ck_assert_uint_eq(timeline->cpus[0].steps[0].khz, 777000);
    ck_assert_uint_eq(timeline->cpus[0].max_khz, 2400000);
    ck_assert_uint_eq(timeline->cpus[0].capacity, 512);
    ck_assert_uint_eq(timeline->cpus[0].limit_count, 1);
    ck_assert_uint_eq(timeline->cpus[0].limits[0].khz, 1500000);
}

TEST(a_driver_that_does_not_know_the_clock_is_not_believed)
{
    NEED_BPF();
    const struct timeline *timeline = record_on_machine_with("amd-pstate-epp");
    ck_assert_uint_ne(timeline->cpus[0].highest_seen_khz, 777000);
    if (has_warning(timeline, "cycle counter"))
        ck_assert_int_eq(timeline->clock_source, CLOCK_SOURCE_NONE);
    else
        ck_assert_int_eq(timeline->clock_source, CLOCK_SOURCE_CYCLES);
}

static void count_tick(int pid, void *context)
{
    int *ticks = context;
    if (++*ticks == 3)
        run_command("echo %d >go", pid);
}

TEST(a_caller_chooses_the_environment_and_output_and_hears_of_the_process)
{
    NEED_BPF();
    FILE *out = fopen(scratch_path("out"), "we");
    int ticks = 0;
    struct record_options options = {
        .output = scratch_path("trace"),
        .argv = (char *[]){"sh", "-c", "until [ -s $0 ]; do sleep 0.02; done; echo $$ $A; exit 5",
                           (char *)scratch_path("go"), NULL},
        .envp = (char *[]){"A=b", "PATH=/usr/bin:/bin", NULL},
        .stdout_fd = fileno(out),
        .on_tick = count_tick,
        .tick_ms = 5,
        .context = &ticks,
    };
    struct record_result result;
    ck_assert_int_eq(record_run(&options, &result), RECORD_DONE);
    fclose(out);
    ck_assert_int_eq(result.exit_status, 5);
    ck_assert_str_eq(read_whole_file(scratch_path("out")), run_command("echo $(cat go) b").out);
}

/* A parent hears of its child's end before the child's last switch. */
TEST(every_thread_that_exits_is_seen_to_leave_its_cpu)
{
    NEED_BPF();
    for (int run = 0; run < 10; run++) {
        const struct timeline *timeline = recorded(
            run_command("rampgc record -o trace --thread '*' -- " SUBJECT " fork thread naps 1"));
        ck_assert_uint_ge(timeline->thread_count, 4);
        for (uint32_t thread = 0; thread < timeline->thread_count; thread++) {
            struct state_interval last = {0};
            struct state_cursor cursor =
                timeline_states(timeline, thread, timeline->start_ns, timeline->end_ns + 1);
            for (struct state_interval next; timeline_next_state(&cursor, &next);)
                last = next;
            ck_assert(last.state != THREAD_RUNNING && last.state != THREAD_RUNNABLE);
        }
    }
}

TEST(a_command_that_never_sleeps_is_one_whole_burst)
{
    NEED_BPF();
    for (int run = 0; run < 10; run++) {
        struct command_result result =
            run_command("rampgc record -o trace --thread true -- true && rampgc report trace 2>&1");
        ck_assert_int_eq(result.status, 0);
        assert_has(result.out, "true");
        ck_assert_msg(!strstr(result.out, "unclosed"), "%s", result.out);
    }
}
