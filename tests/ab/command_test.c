#include "tests/support/command.h"
#include "tests/support/test.h"
#include "tests/support/text.h"

#include <jansson.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>

#define SUBJECT "'" TEST_SOURCE_DIR "/tests/ab/subject.sh'"
#define AB "rampgc ab --no-bpf --arm slow:boost=off,ms=30 --arm fast:boost=off,ms=10 "

TEST(the_table_and_the_verdict_are_printed_with_progress)
{
    struct command_result result = run_command(AB "--runs 3 -- " SUBJECT " | tr -s ' '");
    assert_has(result.out, "gc.major; the collector's own times\n");
    assert_has(result.out, "\nslow off 3 12 30.0 30.0 to 30.0 30.0 3.0");
    assert_has(result.out, "\nfast off 3 12 10.0 10.0 to 10.0 10.0 1.0");
    assert_has(result.out, "Winner: fast, with a median of 10.0 ms.\n"
                           "slow takes 3.00 times as long as fast (3.00 to 3.00).\n");
    assert_has(result.out, "\nwhole run wall ms CPU ms\n");
    assert_has(result.out, "To apply it:\nRAMPGC_OPTIONS=boost=off,ms=10 ");
    assert_has(result.err, "run 6 of 6: ");
    assert_has(result.err, "fewer than 6 runs");
}

TEST(json_has_the_fixed_fields)
{
    struct command_result result = run_command(AB "--runs 2 --warmup 3 --json -- " SUBJECT);
    ck_assert_int_eq(result.status, 0);
    json_t *document = json_loads(result.out, 0, NULL);
    const char *winner, *source, *name, *boost;
    int schema;
    double median, low, high, p99, late_frames;
    ck_assert_int_eq(json_unpack(document, "{si ss ss s[{ss ss sF s[FF!] sF sF sn}{}!]}", "schema",
                                 &schema, "winner", &winner, "source", &source, "arms", "name",
                                 &name, "boost", &boost, "median_ms", &median, "ci_ms", &low, &high,
                                 "p99_ms", &p99, "late_frames", &late_frames, "mhz"),
                     0);
    ck_assert_int_eq(schema, 1);
    ck_assert_str_eq(winner, "fast");
    ck_assert_str_eq(source, "census");
    ck_assert_str_eq(name, "slow");
    ck_assert_str_eq(boost, "off");
    ck_assert(median == 30 && low == 30 && high == 30 && late_frames == 3);
    ck_assert_double_eq(p99, 90); /* the fourth slow round was kept */
    json_decref(document);
}

TEST(an_unapplied_boost_and_a_single_run_name_no_winner)
{
    struct command_result result = run_command(
        "RAMPGC_OPTIONS=status=denied rampgc ab --no-bpf --sweep 0,1024 --runs 2 --json -- "
        "sh -c 'case $RAMPGC_OPTIONS in *=1024*) t=10;; *) t=30;; esac; "
        "RAMPGC_OPTIONS=ms=$t,$RAMPGC_OPTIONS \"$0\"' " SUBJECT);
    assert_has(result.out, "\"winner\":null");
    assert_has(result.out,
               "\"name\":\"clamp-1024\",\"options\":\"boost=1024\",\"boost\":\"denied\"");
    assert_has(result.out, "\"median_ms\":10.0");
    assert_has(result.err, "not applied (denied)");

    result = run_command(AB "--runs 1 --json -- " SUBJECT);
    assert_has(result.out, "\"winner\":null");
    assert_has(result.out, "\"ci_ms\":null");
}

TEST(every_pass_has_each_arm_once_in_a_random_order)
{
    ck_assert_int_eq(run_command("RAMPGC_OPTIONS=ms=5 rampgc ab --no-bpf --runs 14 --arm a:x=1 "
                                 "--arm b:x=2 --arm c:x=3 -- " SUBJECT)
                         .status,
                     0);
    const char *passes = run_command("sed 's/^ms=5,x=//' log | tr -d '\\n'").out;
    ck_assert_uint_eq(strlen(passes), 42);
    bool varies = false; /* all alike by chance: once in 13 billion */
    for (const char *pass = passes; *pass; pass += 3) {
        ck_assert(memchr(pass, '1', 3) && memchr(pass, '2', 3) && memchr(pass, '3', 3));
        varies |= memcmp(pass, passes, 3) != 0;
    }
    ck_assert(varies);
}

TEST(another_span_can_be_measured)
{
    assert_has(run_command(AB "--runs 1 --span gc.major.mark --json " SUBJECT).out,
               "\"median_ms\":29.0");
    assert_has(run_command(AB "--runs 1 --span 'gc.maj*' --json " SUBJECT).out,
               "\"span\":\"gc.major\"");
}

TEST(names_stay_text_in_csv_html_and_the_terminal)
{
    struct command_result result =
        run_command("rampgc ab --no-bpf --runs 2 --arm \"$(printf '<i>\\033\"')\":ms=10 "
                    "--arm +1,2:ms=30 --csv --html page.html -- " SUBJECT " '<script>'");
    ck_assert_int_eq(result.status, 0);
    assert_has(result.out, "arm,run,order,round,boost,wall_ns,work_ns,");
    assert_has(result.out, "\n\"'+1,2\",2,");
    assert_has(result.out, ",4,\"off\",30000000,0,0,0,0,0,0,30000000,,false\n");
    const char *page = read_whole_file(scratch_path("page.html"));
    assert_has(page, "&lt;i&gt;");
    assert_has(page, "<svg");
    assert_has(page, "Winner");
    ck_assert(!strstr(page, "<i>") && !strstr(page, "<script"));
    ck_assert(!strchr(result.err, '\033'));
}

TEST(a_folder_keeps_each_arms_latest_run_and_what_the_command_said_of_it)
{
    struct command_result result = run_command(
        "mkdir 'o[1]' 't[1]' && echo stale >'o[1]/slow.pftrace' && TMPDIR=\"$PWD/t[1]\" " AB
        "--runs 2 --out 'o[1]' -- sh -c '\"$0\"; "
        "case $RAMPGC_OPTIONS in *ms=10*) echo \"$1\";; esac' " SUBJECT
        " '{\"rounds_ms\":[9,1,2],\"boost\":{\"message\":\"capped\",\"remedy\":\"raise it\"}}'");
    ck_assert_msg(result.status == 0, "%s", result.err);
    assert_has(result.err, "arm fast: capped; raise it\n");
    assert_has(result.out, " 2       6 "); /* the last three rounds of each run */
    ck_assert_str_eq(run_command("ls 'o[1]' | xargs").out, "fast.json results.json slow.json\n");
    assert_has(read_whole_file(scratch_path("o[1]/slow.json")), "some other output\n");
    json_t *document = json_load_file(scratch_path("o[1]/results.json"), 0, NULL);
    double slow_ms, fast_ms, late_frames;
    const char *status;
    ck_assert_int_eq(json_unpack(document, "{s{s{sF sF s{ss} sn sn} s{sF}}}", "arms", "slow",
                                 "median_ms", &slow_ms, "late_frames", &late_frames, "boost",
                                 "status", &status, "mhz", "work_ms", "fast", "median_ms",
                                 &fast_ms),
                     0);
    ck_assert(slow_ms == 30 && late_frames == 3 && fast_ms == 2);
    ck_assert_str_eq(status, "off");
    json_decref(document);
}

/* Arm fast's results, when each run of the first pass prints `first` and of the second `second`. */
static json_t *kept_after(const char *first, const char *second)
{
    run_command(AB
                "--runs 2 --out . -- sh -c '\"$0\" >/dev/null; [ $(wc -l <log) -le 2 ] || shift; "
                "echo \"$1\"' " SUBJECT " '%s' '%s'",
                first, second);
    json_t *document = json_load_file(scratch_path("results.json"), 0, NULL);
    json_t *arm = json_incref(json_object_get(json_object_get(document, "arms"), "fast"));
    json_decref(document);
    return arm;
}

TEST(what_an_earlier_run_printed_is_not_taken_for_the_latest)
{
    json_t *arm = kept_after("{\"rounds_ms\":[7]}", "nothing");
    ck_assert_uint_eq(json_array_size(json_object_get(arm, "rounds_ms")), 4);
    ck_assert_double_eq(json_number_value(json_object_get(arm, "median_ms")), 10);
    json_decref(arm);
}

TEST(printed_times_that_are_no_numbers_have_no_median)
{
    json_t *arm = kept_after("", "{\"rounds_ms\":[\"7\"]}");
    ck_assert(json_is_null(json_object_get(arm, "median_ms")));
    json_decref(arm);
}

#define FROM_THE_FIFTH_RUN(action) \
    "-- sh -c '\"$0\"; if [ $(wc -l <log) -ge 5 ]; then " action "; fi' " SUBJECT

TEST(a_late_failure_keeps_the_finished_runs_but_names_no_winner)
{
    struct command_result result = run_command(AB FROM_THE_FIFTH_RUN("echo broke >&2; exit 7"));
    ck_assert_int_eq(result.status, 2);
    assert_has(result.err, "sh ended with status 7: broke\n");
    assert_has(result.out, "30.0 to 30.0");
    assert_has(result.out, "No winner: the experiment stopped early.");
}

TEST(a_signal_ends_the_command_and_leaves_nothing_behind)
{
    struct command_result result = run_command("mkdir tmp; TMPDIR=$PWD/tmp " AB FROM_THE_FIFTH_RUN(
        "kill $PPID; exec sleep 1000") "; exit $?");
    ck_assert_int_eq(result.status, 128 + SIGTERM);
    assert_has(result.out, "No winner: the experiment stopped early.");
    ck_assert_int_eq(run_command("rmdir tmp").status, 0);
}

TEST(a_signal_in_the_first_pass_keeps_the_one_finished_run)
{
    struct command_result result = run_command(
        AB "--json --html page.html -- sh -c '\"$0\"; if [ $(wc -l <log) -ge 2 ]; then kill $PPID; "
           "exec sleep 1000; fi' " SUBJECT "; exit $?");
    ck_assert_int_eq(result.status, 128 + SIGTERM);
    assert_has(result.err, " finished no run, and is left out");
    json_t *document = json_loads(result.out, 0, NULL);
    ck_assert_int_eq(json_unpack(document, "{sn s[{s[{}!]}!]}", "winner", "arms", "runs"), 0);
    json_decref(document);
    assert_has(run_command("cat page.html").out, "the experiment stopped early");
}

/* Nobody reads the page, and the warning comes after the last run. */
TEST(a_signal_ends_ab_while_it_waits_to_write)
{
    struct command_result result =
        run_command("mkfifo page; : >err; timeout -k 20 600 " AB "--runs 2 --html page " SUBJECT
                    " 2>err & until grep -q warning err; do sleep 0.01; done; kill $!; wait $!");
    ck_assert_int_eq(result.status, 128 + SIGTERM);
}

TEST(clamping_from_outside_is_refused_under_another_boost)
{
    struct command_result result =
        run_command("flock /proc/self " AB "--thread x --span gc.major -- touch ran");
    ck_assert_int_eq(result.status, 3);
    assert_has(result.err, "another rampgc boost or ab already tends process");
    ck_assert_int_ne(run_command("ls ran").status, 0);
}

static const struct {
    const char *command;
    const char *cause;
} bad_inputs[] = {
    {"rampgc ab --arm a:boost=1 -- true", "two arms or more"},
    {AB, "no command to run"},
    {AB "--arm boost=off true", "has no name"},
    {AB "--arm slow: true", "two arms are named slow"},
    {AB "--arm c:boost=2000 true", "arm c: boost=2000; write off"},
    {AB "--arm c:verify true", "'verify' is not key=value"},
    {AB "--sweep 0,,5 true", "write clamps of 0 to 1024"},
    {AB "--sweep $(seq -s, 40) true", "the limit is 32"},
    {AB "--runs 0 true", "--runs '0'"},
    {AB "--warmup -1 true", "--warmup '-1'"},
    {AB "--json --csv true", "choose one"},
    {AB "--out absent/runs true", "cannot write absent/runs"},
    {AB "--html absent/page.html true", "cannot write absent/page.html"},
    {AB "--arm ../c: --out . true", "cannot name files after the arm ../c"},
    {AB "--arm c:boost=deadline:5 --thread x true", "--thread sets a fixed clamp"},
    {AB "--thread x true", "needs BPF"},
    {AB "--preset hotspot true", "needs BPF"},
    {AB "--preset jvm true", "--preset takes hotspot, art, mono, coreclr or v8, not 'jvm'"},
    {AB "-- ./absent", "./absent"},
    {AB "-- true", "gave no gc.major span"},
    {AB "--warmup 8 -- " SUBJECT, "--warmup 8 leaves none of its 8 rounds"},
    {AB "--span 'gc.*' -- " SUBJECT, "matches both gc.minor and gc.major"},
};

TEST_LOOP(bad_input_gets_one_line, COUNT_OF(bad_inputs))
{
    struct command_result result = run_command("%s", bad_inputs[_i].command);
    ck_assert_int_eq(result.status, 2);
    ck_assert_str_eq(result.out, "");
    assert_has(result.err, bad_inputs[_i].cause);
    ck_assert_str_eq(strchr(result.err, '\n'), "\n");
}

/* The report's probe lists what overlaps, overflows or has too little contrast. */
TEST_LOOP(the_page_is_readable_in_chromium_light_and_dark, 2)
{
    if (run_command("command -v chromium").status != 0)
        SKIP("chromium is not installed");
    struct command_result result = run_command(
        AB "--runs 2 --html - " SUBJECT " | grep -v Content-Security-Policy >page.html && "
           "printf '<script>%%s</script>' \"$(cat '%s/tests/report/probe.js')\" >>page.html && "
           "HOME=$PWD chromium --headless --no-sandbox --disable-gpu --disable-dev-shm-usage "
           "--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' "
           "--blink-settings=preferredColorScheme=%d --dump-dom \"file://$PWD/page.html\" | "
           "grep -o '<body>{.*'",
        TEST_SOURCE_DIR, _i);
    assert_has(result.out, "\"faults\":[]");
    assert_has(result.out, _i ? "\"dark\":false" : "\"dark\":true");
}
