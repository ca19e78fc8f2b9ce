/* Clock, energy and threads: on made-up machines and timelines, and on this one. */
#include "tests/support/command.h"
#include "tests/support/test.h"
#include "tests/support/text.h"
#include "tools/rampgc/ab/energy.h"
#include "tools/rampgc/ab/measure.h"
#include "tools/rampgc/ab/show.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/experiment/child.h"
#include "tools/rampgc/record/record.h"
#include "tools/rampgc/trace/builder.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define MS INT64_C(1000000)

static void make_rapl(void)
{
    ck_assert_int_eq(
        run_command(
            "zone() { d=sys/class/powercap/$1; mkdir -p $d; echo $2 >$d/name; "
            "echo 9000000 >$d/energy_uj; echo 10000000 >$d/max_energy_range_uj; }; "
            "zone intel-rapl:0 package-0; zone intel-rapl:1 package-1; "
            "zone intel-rapl:0:0 core; zone intel-rapl:2 psys; zone intel-rapl-mmio:0 package-0")
            .status,
        0);
}

/* 0.1 W at 600 MHz and 1 W at 2400 MHz. */
static void make_energy_model(const char *flags)
{
    ck_assert_int_eq(
        run_command("d=sys/kernel/debug/energy_model/cpu0; mkdir -p $d; cd $d; echo 0-1023 >cpus; "
                    "echo %s >flags; state() { mkdir -p ps:$1; echo $1 >ps:$1/frequency; "
                    "echo $2 >ps:$1/power; }; state 600000 100000; state 2400000 1000000",
                    flags)
            .status,
        0);
}

/* For free(). */
static char *shown(void (*write)(FILE *, const void *), const struct experiment *experiment)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    write(out, experiment);
    fclose(out);
    return text;
}

static void run_two_arms(struct experiment *experiment, const char *script)
{
    static char subject[] = TEST_SOURCE_DIR "/tests/ab/subject.sh";
    static char *command[] = {"sh", "-c", NULL, subject, NULL};
    command[2] = (char *)script;
    experiment->command = command;
    experiment->base_options = "";
    experiment->root = scratch_path(".");
    experiment->runs = 2;
    ck_assert_int_eq(chdir(experiment->root), 0);
    ck_assert_int_eq(experiment_add_arm(experiment, "a:ms=10,boost=off"), 0);
    ck_assert_int_eq(experiment_add_arm(experiment, "b:ms=30,boost=512"), 0);
    ck_assert_int_eq(experiment_run(experiment), 0);
}

TEST(rapl_sums_the_packages_across_a_wrap)
{
    make_rapl();
    struct energy energy;
    ck_assert_int_eq(energy_open(&energy, scratch_path("."), false), 0);
    double joules = 0;
    for (int i = 0; i < 4; i++) {
        run_command("for f in sys/class/powercap/*/energy_uj; do "
                    "echo $((($(cat $f) + 4000000) %% 10000000)) >$f; done");
        joules += energy_read_rapl(&energy);
    }
    ck_assert_double_eq_tol(joules, 2 * 4 * 4.0, 1e-9);
    run_command("rm sys/class/powercap/intel-rapl:1/energy_uj");
    ck_assert(isnan(energy_read_rapl(&energy)));
    energy_close(&energy);
    ck_assert_int_eq(energy_open(&energy, scratch_path("."), false), -EACCES);
    energy_close(&energy);
}

TEST(each_run_gets_its_own_rapl_energy)
{
    make_rapl();
    struct experiment experiment = {.span_glob = "gc.major"};
    run_two_arms(&experiment, "\"$0\"; f=sys/class/powercap/intel-rapl:0/energy_uj; "
                              "case $RAMPGC_OPTIONS in ms=10*) n=3;; *) n=1;; esac; "
                              "echo $((($(cat $f) + n * 1000000) % 10000000)) >$f");
    char *text = shown(results_to_text, &experiment);
    assert_has(text, "J/run (RAPL)");
    assert_has(text, " 3.000\nb ");
    assert_has(text, " 1.000\n\n");
    free(text);
    experiment_free(&experiment);
}

/* Three rounds of 10 ms of work at 2400 MHz, run at `khz`; 0 is an unknown clock. */
static struct timeline *three_rounds(uint32_t khz, const char *boost)
{
    struct builder *builder = builder_new();
    builder_cpu_limits(builder, 0, 2400000, 1024);
    builder_thread_name(builder, 7, text_of("marker"));
    if (khz)
        builder_frequency(builder, 0, 0, khz, CLOCK_SOURCE_EVENTS);
    for (int64_t start = 100 * MS; start <= 300 * MS; start += 100 * MS) {
        int64_t end = start + 10 * MS * 2400000 / (khz ? khz : 2400000);
        builder_wakeup(builder, start, 7);
        builder_switch(builder, start, 0, 0, THREAD_RUNNABLE, 7);
        builder_marker(builder, start, 7, text_of("B|7|gc.major"));
        builder_marker(builder, start, 7, text_of(boost));
        builder_marker(builder, end, 7, text_of("E|7"));
        builder_switch(builder, end, 0, 7, THREAD_SLEEPING, 0);
    }
    struct trace_error error;
    return must(builder_finish(builder, &error));
}

#define UNBOOSTED "I|7|rampgc.boost status=off requested=0 granted=0"
#define BOOSTED "I|7|rampgc.boost status=applied requested=1024 granted=1024"

static double model_joules(uint32_t khz)
{
    struct energy energy;
    struct cost cost = {.joules = NAN};
    struct timeline *timeline = three_rounds(khz, UNBOOSTED);
    energy_open(&energy, scratch_path("."), true);
    cost_add_timeline(&cost, timeline, &energy);
    timeline_free(timeline);
    energy_close(&energy);
    free(cost.clocks);
    return cost.joules;
}

TEST(the_energy_model_gives_joules_only_for_microwatts_and_a_known_clock)
{
    ck_assert(isnan(model_joules(600000)));
    make_energy_model("0x3");
    ck_assert_double_eq_tol(model_joules(600000), 0.120 * 0.1, 1e-9);
    ck_assert_double_eq_tol(model_joules(2400000), 0.030 * 1.0, 1e-9);
    ck_assert(isnan(model_joules(0)));
    make_energy_model("0x4");
    ck_assert(isnan(model_joules(600000)));
}

TEST(traced_arms_get_mhz_and_the_attribution)
{
    struct experiment experiment = {.base_options = "",
                                    .span_glob = "gc.major",
                                    .warmup = 1,
                                    .traced = true,
                                    .command = (char *[]){"frames", NULL}};
    make_energy_model("0x1");
    energy_open(&experiment.energy, scratch_path("."), true);
    ck_assert_int_eq(experiment_add_sweep(&experiment, "0,1024"), 0);
    for (int i = 0; i < 4; i++) {
        struct arm *arm = &experiment.arms[i % 2];
        struct timeline *timeline =
            i % 2 ? three_rounds(2400000, BOOSTED) : three_rounds(600000, UNBOOSTED);
        struct run run = {.cost.late_frames = NAN};
        ck_assert_int_eq(measure_timeline(&experiment, arm, timeline, &run), 0);
        ck_assert_uint_eq(run.round_count, 2);
        arm_add_run(arm, run);
        timeline_free(timeline);
    }
    char *text = shown(results_to_text, &experiment);
    assert_has(text, "applied 1024");
    assert_has(text, "J/run (estimate)");
    assert_has(text, "clamp-0 takes 4.00 times as long as clamp-1024 (4.00 to 4.00); "
                     "100% of the difference is clock.");
    char *json = shown(results_to_json, &experiment);
    assert_has(json,
               "\"mhz\":600.0,\"mean_ns\":{\"wall\":40000000,\"work\":10000000,\"clock\":30000000");
    char *page = shown(results_to_html, &experiment);
    assert_has(page, "Where the time went");
    assert_has(page, "Wall time against clock");
    char *kept = shown(results_by_arm, &experiment);
    json_t *arms = json_loads(kept, 0, NULL);
    double median_ms, mhz, work_ms, clock_ms;
    ck_assert_int_eq(json_unpack(arms, "{s{s{sF sF sF sF}}}", "arms", "clamp-0", "median_ms",
                                 &median_ms, "mhz", &mhz, "work_ms", &work_ms, "clock_ms",
                                 &clock_ms),
                     0);
    ck_assert(median_ms == 40 && mhz == 600 && work_ms == 10 && clock_ms == 30);
    json_decref(arms);
    free(kept);
    free(page);
    free(json);
    free(text);
    experiment_free(&experiment);
}

TEST(a_win_from_outside_shows_its_cost_and_ends_with_the_line_that_applies_it)
{
    struct experiment experiment = {.base_options = "",
                                    .traced = true,
                                    .command = (char *[]){"java", "-Dx=$(id)", "it's", NULL}};
    ck_assert_int_eq(choice_set_preset(&experiment.choice, "hotspot"), 0);
    ck_assert_int_eq(choice_add_glob(&experiment.choice, "my gc*"), 0);
    ck_assert_int_eq(choice_add_glob(&experiment.choice, "marker"), 0);
    ck_assert_int_eq(experiment_add_sweep(&experiment, "0,1024"), 0);
    for (int i = 0; i < 4; i++) {
        struct arm *arm = &experiment.arms[i % 2];
        struct timeline *timeline =
            i % 2 ? three_rounds(2400000, BOOSTED) : three_rounds(600000, UNBOOSTED);
        struct run run = {.cost = {.late_frames = NAN, .joules = NAN, .cpu_ns = (i + 1) * 10e6}};
        run.boost = (struct boost_seen){true, i % 2 ? RAMP_BOOST_APPLIED : RAMP_BOOST_OFF, 0, 0};
        ck_assert_int_eq(measure_timeline(&experiment, arm, timeline, &run), 0);
        arm_add_run(arm, run);
        timeline_free(timeline);
    }
    char *text = shown(results_to_text, &experiment);
    ck_assert_str_eq(strstr(text, "To apply it:"),
                     "To apply it:\nrampgc boost --clamp 1024 --preset hotspot --thread 'my gc*' "
                     "--thread marker -- java '-Dx=$(id)' 'it'\\''s'\n");
    assert_has(text, "whole run ");
    assert_has(text, "\n600 MHz ");
    char *json = shown(results_to_json, &experiment);
    assert_has(json, "\"apply\":\"rampgc boost --clamp 1024 ");
    assert_has(json,
               "\"wall_ms\":340.0,\"cpu_ms\":20.0,\"time_at_clock\":[{\"mhz\":600,\"ms\":120.0}]");
    assert_has(json,
               "\"wall_ms\":310.0,\"cpu_ms\":30.0,\"time_at_clock\":[{\"mhz\":2400,\"ms\":30.0}]");
    free(json);
    free(text);
    experiment_free(&experiment);
}

TEST(without_bpf_the_time_at_each_clock_is_the_machines)
{
    run_command("d=sys/devices/system/cpu/cpufreq/policy0/stats; mkdir -p $d; "
                "printf '600000 500\\n2400000 70\\n' >$d/time_in_state");
    struct experiment experiment = {.span_glob = "gc.major"};
    run_two_arms(&experiment,
                 "\"$0\"; f=sys/devices/system/cpu/cpufreq/policy0/stats/time_in_state; "
                 "awk 'NR == 2 { $2 += 3 } 1' $f >new; mv new $f");
    char *json = shown(results_to_json, &experiment);
    assert_has(json, "\"time_at_clock\":[{\"mhz\":2400,\"ms\":30.0}]");
    ck_assert_double_gt(experiment.arms[0].runs[0].cost.cpu_ns, 0);
    free(json);
    experiment_free(&experiment);
}

TEST(any_programs_bursts_are_recorded_and_priced_by_the_energy_model)
{
    struct record_error error;
    if (!record_is_possible(&error))
        SKIP("BPF is refused here");
    make_energy_model("0x1");
    run_command("for cpu in /sys/devices/system/cpu/cpu[0-9]*; do d=.$cpu/cpufreq; mkdir -p $d; "
                "echo 600000 >$d/scaling_cur_freq; echo 2400000 >$d/cpuinfo_max_freq; "
                "echo schedutil >$d/scaling_governor; echo made-up >$d/scaling_driver; done; "
                "cp /sys/devices/system/cpu/online /sys/devices/system/cpu/possible "
                "sys/devices/system/cpu");
    struct experiment experiment = {.traced = true};
    ck_assert_int_eq(choice_add_glob(&experiment.choice, "sh"), 0);
    run_two_arms(&experiment, "for i in 1 2 3 4; do sleep 0.05; done");
    ck_assert_int_eq(experiment.energy.source, ENERGY_MODEL);
    const struct run *run = &experiment.arms[1].runs[0];
    ck_assert_uint_ge(run->round_count, 1);
    ck_assert_int_eq(run->boost.requested, 512);
    ck_assert_double_gt(run->cost.joules, 0);
    experiment_free(&experiment);
}

TEST_LOOP(the_real_collector_is_measured_with_and_without_bpf, 2)
{
    struct record_error error;
    if (_i && !record_is_possible(&error))
        SKIP("BPF is refused here");
    struct command_result result =
        run_command("RAMPGC_OPTIONS=heap_limit=64m rampgc ab %s --json --runs 2 --warmup 1 --arm "
                    "idle:boost=off --arm sliced:carrier=caller --arm boosted:boost=1024 -- "
                    "rampgc-workload frames 4 --period 1 --live 256",
                    _i ? "" : "--no-bpf");
    ck_assert_msg(result.status == 0, "%s", result.err);
    assert_has(result.out, _i ? "\"source\":\"bpf\"" : "\"source\":\"census\"");
    json_t *document = json_loads(result.out, 0, NULL);
    const char *boost = "";
    for (size_t i = 0; i < 3; i++) {
        int rounds;
        double late_frames;
        ck_assert_int_eq(json_unpack(json_array_get(json_object_get(document, "arms"), i),
                                     "{ss sF s[{si}{}!]}", "boost", &boost, "late_frames",
                                     &late_frames, "runs", "rounds", &rounds),
                         0);
        ck_assert_int_eq(rounds, 3);
        ck_assert(i > 0 || strcmp(boost, "off") == 0);
    }
    struct ramp_boost_report report = {.struct_size = sizeof report};
    ck_assert_int_eq(ramp_boost_set(0, RAMP_CLAMP_MAX, &report), 0);
    ck_assert_str_eq(boost, ramp_boost_status_name(report.status));
    json_decref(document);
}

/* It comes just after the first run's command has ended, while the probes are being detached. */
TEST(a_signal_between_recordings_is_not_lost)
{
    struct record_error error;
    if (!record_is_possible(&error))
        SKIP("BPF is refused here");
    struct command_result result =
        run_command("RAMPGC_OPTIONS=heap_limit=64m rampgc ab --sweep 0,1024 --runs 20 -- sh -c '"
                    "rampgc-workload frames 1 --period 1 --live 64; "
                    "if mkdir sent; then (sleep 0.02; kill $PPID) & fi'; exit $?");
    ck_assert_int_eq(result.status, 128 + SIGTERM);
}

/* As one does that comes while the probes are being loaded. */
TEST_LOOP(a_signal_from_before_the_command_started_still_ends_it, 2)
{
    struct record_error error;
    if (_i && !record_is_possible(&error))
        SKIP("BPF is refused here");
    struct experiment experiment = {.span_glob = "gc.major", .traced = _i};
    stop_signal_note(SIGTERM);
    run_two_arms(&experiment, "sleep 10 && touch finished");
    ck_assert(experiment.stopped_early);
    ck_assert_int_ne(access("finished", F_OK), 0);
    experiment_free(&experiment);
}
