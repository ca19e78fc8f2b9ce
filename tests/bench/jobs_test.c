/* rampgc-bench --jobs: its table on made-up figures, and its runs on a stand-in for Ruby. */
#include "tests/support/command.h"
#include "tests/support/test.h"
#include "tests/support/text.h"
#include "tools/bench/report.h"

static json_t *results;

static json_t *row(const char *name)
{
    if (!results)
        results = json_loads("{\"bounded\": true, \"arms\": [{\"name\": \"libgc\"}, {\"name\": "
                             "\"ours\"}], \"cases\": "
                             "[{\"label\": \"shop\", \"peers\": [{\"name\": \"libgc\"}, {\"name\": "
                             "\"ours\"}, {\"name\": \"off\"}]}]}",
                             0, NULL);
    return row_of(outcome_of(results, "shop"), name);
}

static void add_run(const char *name, double cpu_s, double wall_s, double rss_mib)
{
    figure_add(row(name), "cpu_s", cpu_s);
    figure_add(row(name), "wall_s", wall_s);
    figure_add(row(name), "rss_mib", rss_mib);
}

/* Without the padding. */
static const char *printed(void)
{
    static struct text_stream stream;
    markdown_of_jobs(text_start(&stream), results);
    char *text = text_finish(&stream);
    size_t kept = 0;
    for (const char *next = text; *next; next++)
        if (next[0] != ' ' || next[1] != ' ')
            text[kept++] = *next;
    text[kept] = '\0';
    return text;
}

TEST(cells_hold_medians_and_ours_their_ratios_to_libgcs)
{
    add_run("libgc", 4, 3, 100);
    add_run("libgc", 40, 1, 90);
    add_run("libgc", 3, 2, 500);
    add_run("ours", 3, 1, 110);
    add_run("off", 2, 2, 50);
    const char *table = printed();
    assert_has(table, "| shop | libgc | 3 | 4.00 | 2.00 | 100 |\n"
                      "| | ours | 1 | 3.00 (0.75) | 1.00 (0.50) | 110 (1.10) |\n"
                      "| | off | 1 | 2.00 (0.50) | 2.00 (1.00) | 50.0 (0.50) |\n");
    assert_has(table, "ours: the ratios' geometric mean is 0.75 for CPU time and 0.50 for wall");
}

TEST(a_figure_is_marked_only_past_its_bound)
{
    add_run("libgc", 4, 4, 40);
    add_run("ours", 4.4, 4, 56.1);
    add_run("off", 4.41, 4, 56);
    const char *table = printed();
    assert_has(table, "| ours | 1 | 4.40 (1.10) | 4.00 (1.00) | **56.1 (1.40)** |");
    assert_has(table, "| off | 1 | **4.41 (1.10)** | 4.00 (1.00) | 56.0 (1.40) |");
}

TEST(wall_time_and_latency_have_no_bound)
{
    add_run("libgc", 1, 1, 10);
    add_run("ours", 1, 3, 10);
    figure_add(row("libgc"), "p99_ms", 10);
    figure_add(row("ours"), "p99_ms", 50);
    const char *table = printed();
    assert_has(table, "| 3.00 (3.00) | 10.0 (1.00) | 50.0 (5.00) |\n");
    ck_assert_ptr_null(strstr(table, "**"));
}

/* The stand-in takes the script for shell, where `meter` writes a process's line as meter.rb does.
 */
static struct command_result run_job(const char *script, const char *arguments)
{
    return run_command(
        "mkdir -p ruby/install/bin && cat >ruby/install/bin/ruby <<'END' && chmod +x "
        "ruby/install/bin/ruby\n"
        "#!/bin/sh\non=${RUBY_GC_LIBRARY:-default}\nmeter() { echo \"$*\" >>\"$METER_FILE\"; }\n. "
        "\"$5\"\nEND\n"
        "cat >'a $job.rb' <<'END'\n%s\nEND\nhere=$PWD; cd '" TEST_SOURCE_DIR "' && " EMULATOR
        " '" BENCH_PROGRAM
        "' --runs 1 --library \"$here/ruby\" --out \"$here\" %s \"$here\"/*.rb >\"$here/out\"; "
        "status=$?; tr -s ' ' <\"$here/out\"; exit $status",
        script, arguments);
}

TEST(a_job_has_the_figures_of_all_its_processes)
{
    struct command_result run =
        run_job("[ $on = default ] && n=8 || n=2; echo same; meter $on ${n}000000 1024 4096; "
                "meter $on 1000000 $((n * 1024)) 2048; meter $on 5 1024 1",
                "--jobs ruby");
    ck_assert_msg(run.status == 0, "%s", run.err);
    assert_has(run.out, "| a $job.rb | default | 1 |");
    assert_has(run.out, "| 8.00 | 8.00 | 2.00 |\n");
    assert_has(run.out, "| 2.00 (0.25) | 2.00 (0.25) | 2.00 (1.00) |\n");
}

static const struct {
    const char *script, *arguments;
    int status;
    const char *cause;
} refusals[] = {
    {"echo $on; meter $on 1 1 1", "--jobs ruby", 1, "gave other output than the first run"},
    {"meter default 1 1 1", "--jobs ruby", 1, "on rampgc had another collector"},
    {"", "--jobs ruby", 1, "ended without its at_exit handlers"},
    {"exit 2", "--jobs ruby", 1, "ended with status 2"},
    {"", "--jobs perl", 2, "unknown suite 'perl'"},
    {"", "--jobs runtimes", 2, "ruby/libgc.so.1"},
};

TEST_LOOP(a_wrong_run_gives_no_figures, COUNT_OF(refusals))
{
    struct command_result run = run_job(refusals[_i].script, refusals[_i].arguments);
    ck_assert_int_eq(run.status, refusals[_i].status);
    assert_has(run.err, refusals[_i].cause);
    ck_assert_str_eq(run.out, "");
}

static struct command_result run_suite(const char *arguments)
{
    return run_command(
        "mkdir -p install/bin && touch libgc.so.1 && ln -s /bin/true install/bin/ruby"
        " && here=$PWD && cd '" TEST_SOURCE_DIR "' && " EMULATOR " '" BENCH_PROGRAM
        "' --library \"$here\" --out \"$here\" --jobs %s",
        arguments);
}

TEST(an_unknown_job_is_refused_before_any_other_runs)
{
    struct command_result run = run_suite("runtimes guile gulie");
    ck_assert_int_eq(run.status, 2);
    assert_has(run.err, "unknown job 'gulie'");
    ck_assert_int_ne(run_command("ls runtimes/guile/printed.out").status, 0);
}

TEST(a_suite_without_jobs_is_refused)
{
    struct command_result run = run_suite("ruby");
    ck_assert_int_eq(run.status, 2);
    assert_has(run.err, "--jobs ruby has no jobs");
}

static struct command_result take_servers_step(const char *step)
{
    return run_command("BENCH_OUT=. BENCH_SUITE=runtimes BENCH_JOB=server BENCH_ARM=libgc "
                       "BENCH_LIBRARY=. BENCH_STEP=%s '" TEST_SOURCE_DIR "/tools/bench/step.sh' "
                       "2>&1 | timeout 20 cat",
                       step);
}

/* The pipe ends only once the load has. */
TEST(the_load_ends_with_a_server_that_never_listened_and_the_run_fails)
{
    run_command("mkdir -p runtimes/server && cd runtimes/server && ln -s /bin/pwd shop");
    ck_assert_int_eq(take_servers_step("run").status, 0);
    run_command("echo 'calling init: /lib/libgc.so.1' >runtimes/server/loader.out.1");
    assert_has(take_servers_step("check").out, "ended before its load did");
}
