#include "tests/support/command.h"
#include "tests/support/test.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TREES_4 "590"
#define TREES_18 "34847678"
#define THE_THREE "--peers malloc,libgc,rampgc "

/* A stand-in for a peer. It logs its name and its environment, and reports the next of its wall
 * times, with a tenth of that as its gap. Asked for a census, it writes one of three cycles. */
static void install_stand_in(const char *path, const char *result, const char *wall_times)
{
    struct command_result made = run_command(
        "mkdir -p bench bin && cat >%s <<'END' && chmod +x %s\n"
        "#!/bin/sh\n"
        "wall=1\n"
        "case $RAMPGC_OPTIONS in\n"
        "*census=*) printf "
        "'{\"kind\":\"%%s\",\"pauses\":1,\"max_pause_ns\":%%s,\"pause_cpu_ns\":%%s,\"dropped\":0}"
        "\\n' "
        "minor 200000 100000 stw_full 3000000 2500000 minor 400000 300000 "
        ">${RAMPGC_OPTIONS#*census=};;\n"
        "*) echo ${0##*/} >>log\n"
        "   echo ${0##*/} $BENCH_HEAP_BYTES $GC_MAXIMUM_HEAP_SIZE $RAMPGC_OPTIONS >>environments\n"
        "   wall=$(echo %s | cut -d' ' -f$(grep -cx ${0##*/} log));;\n"
        "esac\n"
        "echo '{\"result\":%s,\"wall_ms\":'$wall',\"max_gap_ms\":'$((wall / 10))}\n"
        "END",
        path, path, wall_times, result);
    ck_assert_int_eq(made.status, 0);
}

static void install_stand_ins(const char *result)
{
    install_stand_in("bench/workload-malloc", result, "100 300 200");
    install_stand_in("bench/workload-libgc", result, "900 400 500");
    install_stand_in("bin/rampgc-workload", result, "50 20 990");
}

/* A copy of the benchmark, which takes the scratch folder for the build folder. */
static struct command_result run_bench(const char *arguments)
{
    return run_command("mkdir -p bench && cp '" BENCH_PROGRAM "' bench/ && " EMULATOR
                       " bench/rampgc-bench %s >out; status=$?; tr -s ' ' <out; exit $status",
                       arguments);
}

static void assert_has(const char *text, const char *part)
{
    ck_assert_msg(strstr(text, part), "no '%s' in:\n%.3000s", part, text);
}

static const char *turns(void)
{
    return run_command("sed 's/-*workload-*//' log | xargs").out;
}

/* With the peers of each pass in the order of their names. */
static const char *passes(int skipped, int peers)
{
    return run_command("sed '1,%dd; s/-*workload-*//' /dev/stdin log <<END | xargs -n%d | "
                       "while read -r pass; do printf '%%s\\n' $pass | sort | xargs; done\n\nEND",
                       skipped + 1, peers)
        .out;
}

TEST(interleaved_runs_give_medians_and_their_ratios)
{
    install_stand_ins(TREES_18);
    struct command_result run = run_bench(THE_THREE "--runs 3 trees");
    ck_assert_int_eq(run.status, 0);
    ck_assert_str_eq(passes(0, 3),
                     "libgc malloc rampgc\nlibgc malloc rampgc\nlibgc malloc rampgc\n");
    assert_has(run.out, "| trees 18 | malloc | 3 | 200 | 100-300 | 1.00 |");
    assert_has(run.out, "| libgc | 3 | 500 | 400-900 | 2.50 |");
    assert_has(run.out, "| rampgc | 3 | 50.0 | 20-990 | 0.25 |");
    assert_has(run.out, "| - | 5.00 | 99.0 | - |");
    assert_has(run.out, "| trees 18: time / malloc's | 0.36 | 0.25 | yes |");
    assert_has(run.out, "| 2.95 | 0.30 | 3.00 | 3.00 | 2.50 | 2.50 | 1 |");
    assert_has(run.out, "worst case: trees 18 (3.00 by the wall clock) | 2 | 2.5 | **no** |");

    json_t *results = json_load_file(scratch_path("bench/results.json"), 0, NULL);
    double median, third;
    const char *name;
    ck_assert_int_eq(json_unpack(results, "{s[{s[{} {ss s{sf s[FFF!]}}]}]}", "cases", "peers",
                                 "name", &name, "wall_ms", "median", &median, "runs", &third,
                                 &third, &third),
                     0);
    ck_assert_str_eq(name, "libgc");
    ck_assert_double_eq(median, 500);
    ck_assert_double_eq(third, 500);
    json_decref(results);
    assert_has(read_whole_file(scratch_path("bench/results.md")), "### Every peer");
    assert_has(read_whole_file(scratch_path("bench/results.svg")), ">trees 18</text>");
}

TEST(an_added_peer_runs_its_workloads_until_patience_ends_and_can_win)
{
    install_stand_ins(TREES_4);
    install_stand_in("other", TREES_4, "10 10 10 10");
    struct command_result run = run_bench("--peers rampgc,other,absent --add other:trees:./other "
                                          "--add absent:churn:false --runs 4 --patience 0 trees:4");
    ck_assert_int_eq(run.status, 0);
    ck_assert_str_eq(passes(0, 2), "other rampgc\nother rampgc\nother rampgc\n");
    assert_has(run.out, "| other | 3 | 10.0 | 10-10 | 1.00 |");
    assert_has(run.out, "| trees 4 | other 0.20 |");
    assert_has(run.err, "absent is left out: it runs none of these workloads");
}

TEST(an_added_peer_runs_even_if_the_choice_of_peers_does_not_name_it)
{
    install_stand_ins(TREES_4);
    install_stand_in("other", TREES_4, "10");
    struct command_result run =
        run_bench("--peers rampgc --add other:trees:./other --runs 1 trees:4");
    ck_assert_int_eq(run.status, 0);
    ck_assert_str_eq(passes(0, 2), "other rampgc\n");
    ck_assert_ptr_null(strstr(run.err, "left out"));
}

TEST(keep_adds_to_the_earlier_results_and_replaces_a_case_that_is_run_again)
{
    install_stand_ins(TREES_4);
    ck_assert_int_eq(run_bench("--keep --peers malloc --runs 1 trees:4").status, 0);
    ck_assert_int_eq(run_bench("--keep --peers libgc --runs 1 trees:4:limited").status, 0);
    ck_assert_int_eq(run_bench("--keep --peers malloc --runs 1 trees:4").status, 0);
    const char *rows =
        run_command("grep '^| trees' bench/results.md | cut -d'|' -f2-5 | xargs").out;
    ck_assert_str_eq(rows, "trees 4 | malloc | 1 | 300 trees 4 limited | libgc | 1 | 900\n");

    setenv("RAMPGC_OPTIONS", "nursery=1m", 1);
    struct command_result run = run_bench("--keep --peers malloc trees:4");
    ck_assert_int_eq(run.status, 2);
    assert_has(run.err, "other RAMPGC_OPTIONS");
    run_command("echo '{\"cases\": [' >bench/results.json");
    assert_has(run_bench("--keep --peers malloc trees:4").err,
               "near end of file; leave out --keep");
    ck_assert_str_eq(read_whole_file(scratch_path("bench/results.json")), "{\"cases\": [\n");
}

TEST(keep_takes_cases_without_labels_and_ends_on_a_list_of_nulls)
{
    install_stand_ins(TREES_4);
    ck_assert_int_eq(run_bench("--peers libgc --runs 1 trees:4:limited").status, 0);
    run_command("sed -i '/\"label\"/d; s/\"peers\": \\[/&null, null,/' bench/results.json");
    ck_assert_int_eq(run_bench("--keep --peers malloc --runs 1 trees:4").status, 0);
    assert_has(read_whole_file(scratch_path("bench/results.md")), "| trees 4 limited |");
}

TEST(a_peers_peak_leaves_out_the_memory_that_the_benchmark_warmed)
{
    if (!TEST_PLAIN_BUILD)
        SKIP("a sanitizer or an emulator holds memory of its own");
    install_stand_ins(TREES_4);
    ck_assert_int_eq(run_bench("--peers malloc --runs 2 trees:4").status, 0);
    json_t *results = json_load_file(scratch_path("bench/results.json"), 0, NULL);
    double mib;
    ck_assert_int_eq(
        json_unpack(results, "{s[{s[{s{sF}}]}]}", "cases", "peers", "rss_mib", "most", &mib), 0);
    ck_assert_double_lt(mib, 16); /* it warms over 128 */
    json_decref(results);
}

TEST(a_limited_case_bounds_each_collector_and_leaves_malloc_out)
{
    install_stand_ins("131071");
    ck_assert_int_eq(run_bench(THE_THREE "--runs 1 gcbench:limited").status, 0);
    const char *environments = read_whole_file(scratch_path("environments"));
    assert_has(environments, "workload-libgc 31457280 31457280 ");
    assert_has(environments, "rampgc-workload 31457280 heap_limit=31457280\n");
    ck_assert_str_eq(passes(0, 2), "libgc rampgc\n");
}

TEST(a_census_without_cpu_times_gives_no_such_figure_or_target)
{
    install_stand_ins(TREES_4);
    run_command("sed -i s/pause_cpu_ns/other/ bin/rampgc-workload");
    struct command_result run = run_bench(THE_THREE "--runs 1 trees:4:pauses");
    ck_assert_int_eq(run.status, 0);
    assert_has(run.out, "| 3.00 | 3.00 | - | - | 1 |");
    ck_assert_ptr_null(strstr(run.out, "longest pause"));
    ck_assert_ptr_null(strstr(read_whole_file(scratch_path("bench/results.json")), "pause_cpu"));
}

TEST(without_arithmetic_the_malloc_build_is_the_reference_even_if_it_is_not_measured)
{
    install_stand_ins("77");
    install_stand_in("bench/workload-libgc", "78", "10");
    struct command_result run = run_bench("--peers libgc,rampgc --runs 1 tiny:limited");
    ck_assert_int_eq(run.status, 1);
    ck_assert_int_eq(strncmp(turns(), "malloc ", 7), 0);
    ck_assert_str_eq(passes(1, 2), "libgc rampgc\n");
    assert_has(run.err, "libgc gave 78, not 77");
    assert_has(run.out, "| rampgc | 1 | 50.0 |");

    ck_assert_int_eq(run_bench("--keep --peers g1 tiny").status, 0);
    assert_has(read_whole_file(scratch_path("bench/results.json")), "\"result\": 77,");
}

TEST(a_case_fails_if_its_reference_does)
{
    install_stand_in("bin/rampgc-workload", "77", "50");
    struct command_result run = run_bench("--peers rampgc --runs 1 tiny");
    ck_assert_int_eq(run.status, 1);
    assert_has(run.out, "| tiny 100 | rampgc | was not run: the malloc build gave no result");
    assert_has(read_whole_file(scratch_path("bench/results.json")), "\"result\": null,");
}

TEST(a_workload_of_rampgc_alone_leaves_the_other_peers_out)
{
    install_stand_ins("53");
    ck_assert_int_eq(run_bench(THE_THREE "--runs 1 handles:10").status, 0);
    ck_assert_str_eq(turns(), "rampgc\n");
}

TEST(recording_costs_its_events_times_the_cost_of_each)
{
    install_stand_ins(TREES_4);
    run_command("cat >bench/record <<'END'\n#!/bin/sh\n"
                "echo \"a span's begin or end 2000 1 1 ns\"\n"
                "echo 'a wake and switch, traced 500 1 1 ns'\n"
                "echo 'the recorder, per scheduling event 100 1 1 ns'\nEND\n"
                "cat >bin/rampgc <<'END'\n#!/bin/sh\nshift 4; \"$@\"\n"
                "echo 'rampgc: wrote /dev/null: 100 spans, 1000 events, 4 KiB' >&2\nEND\n"
                "chmod +x bench/record bin/rampgc");
    struct command_result run = run_bench(THE_THREE "--runs 1 trees:4:record");
    ck_assert_int_eq(run.status, 0);
    assert_has(run.out, "| trees 4 record | rampgc | 1 | 1000 | 0.90 | 50.0 | 1.80 |");
}

static const struct {
    const char *command;
    const char *cause;
} failures[] = {
    {"./wrong", "gave 589, not " TREES_4},
    {"false", "ended with status 1"},
    {"sh -c \"kill -9 \\$\\$\"", "ended with signal 9"},
    {"true", "did not print a workload's line of JSON"},
    {"sh -c \"exec sleep 60\"' --timeout '1", "took over 1 s"},
};

TEST_LOOP(a_peer_that_fails_has_no_figures_and_the_others_go_on, COUNT_OF(failures))
{
    install_stand_in("wrong", "589", "10");
    install_stand_in("bin/rampgc-workload", TREES_4, "50");
    char arguments[256];
    snprintf(arguments, sizeof arguments,
             "--peers bad,rampgc --add 'bad:trees:%s' --runs 1 trees:4", failures[_i].command);
    struct command_result run = run_bench(arguments);
    ck_assert_int_eq(run.status, 1);
    assert_has(run.err, failures[_i].cause);
    assert_has(run.out, "| bad | failed | - |");
    assert_has(run.out, failures[_i].cause);
    if (!strstr(run.err, "rampgc took over"))
        assert_has(run.out, "| rampgc | 1 | 50.0 |");
}

static const struct {
    const char *arguments;
    const char *cause;
} mistakes[] = {
    {"forest:3", "unknown workload 'forest'"},
    {"trees:0", "N must be"},
    {"trees:4:hot", "unknown mode 'hot'"},
    {"--peers malloc,jemalloc", "unknown peer 'jemalloc'"},
    {"--add x:trees", "NAME:WORKLOADS:COMMAND"},
    {"--add x:forest:true", "unknown workload 'forest'"},
    {"--add '<x>:trees:true'", "not '<x>'"},
    {"--jobs ruby --peers libgc", "--jobs takes no --peers"},
    {"--add libgc:trees:true", "named libgc already"},
};

TEST_LOOP(bad_usage_is_named, COUNT_OF(mistakes))
{
    struct command_result run = run_bench(mistakes[_i].arguments);
    ck_assert_int_eq(run.status, 2);
    assert_has(run.err, mistakes[_i].cause);
}

TEST(the_real_peers_give_the_expected_results)
{
    if (!TEST_PLAIN_BUILD)
        SKIP("the peers belong to the plain build");
    struct command_result run =
        run_command("'" TEST_BUILD_DIR "/bench/rampgc-bench' --runs 1 --out . trees:12 churn:2 "
                    "pump:20 retain:1000 queue:1 rewire:1 weak:1001:pauses");
    ck_assert_msg(run.status == 0, "%s", run.err);
    const char *results = read_whole_file(scratch_path("results.json"));
    static const char *const parts[] = {"\"mimalloc\"", "\"rampgc-kernel\"", "\"mmu_16ms\"",
                                        "\"p99_pause_ms\""};
    for (int i = 0; i < COUNT_OF(parts); i++)
        assert_has(results, parts[i]);
}
