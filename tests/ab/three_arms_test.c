/* three-arms.sh on whatever machine runs the tests. The lab checks the figures. */
#include "tests/support/command.h"
#include "tests/support/test.h"
#include "tests/support/text.h"

#include <jansson.h>
#include <string.h>
#include <unistd.h>

#define SCRIPT "'" TEST_SOURCE_DIR "/tools/workloads/three-arms.sh'"
#define BRIEFLY "--live 256 --rounds=3 --warmup 1 --sleep 1"

static json_t *parse(const char *text)
{
    json_t *json = json_loads(text, 0, NULL);
    ck_assert_msg(json, "not JSON: %s", text);
    return json;
}

static void expect_arm(json_t *results, const char *name, int requested)
{
    json_t *rounds;
    double median_ms;
    int found;
    ck_assert_int_eq(json_unpack(results, "{s{s{sF so s{si}}}}", "arms", name, "median_ms",
                                 &median_ms, "rounds_ms", &rounds, "boost", "requested", &found),
                     0);
    ck_assert_uint_eq(json_array_size(rounds), 3);
    ck_assert(median_ms > 0);
    ck_assert_int_eq(found, requested);
}

TEST(script_runs_three_arms_whatever_the_environment_says)
{
    struct command_result run =
        run_command("RAMPGC_OPTIONS=boost=7 " SCRIPT " -o '-my $(results)' " BRIEFLY);
    ck_assert_msg(run.status == 0, "%s", run.err);
    ck_assert(strstr(run.out, "\nidle ") && strstr(run.out, "\nboosted ") &&
              strstr(run.out, "\nbusy "));
    ck_assert_ptr_null(strstr(run.out, "EMULATED"));
    json_t *results = parse(read_whole_file(scratch_path("-my $(results)/results.json")));
    expect_arm(results, "idle", 0);
    expect_arm(results, "boosted", 1024);
    expect_arm(results, "busy", 0);
    json_decref(results);
}

TEST(script_reports_on_each_arm_at_the_size_that_it_finds)
{
    if (run_command("rampgc record -o trace -- true").status != 0)
        SKIP("BPF is refused here");
    struct command_result run = run_command(SCRIPT " --rounds 3 --warmup 1 --sleep 1 --peers 8");
    ck_assert_msg(run.status == 0, "%s", run.err);
    json_t *results = parse(read_whole_file(scratch_path("rampgc-results/results.json")));
    int live_kib, peers;
    ck_assert_int_eq(json_unpack(results, "{s{s{si si}}}", "arms", "idle", "live_kib", &live_kib,
                                 "peers", &peers),
                     0);
    ck_assert_int_eq(peers, 8);
    char said[32];
    snprintf(said, sizeof said, "--live %d\n", live_kib);
    assert_has(run.err, said);
    ck_assert_str_eq(run_command("cd rampgc-results && grep -l ^gc.major *.txt").out,
                     "boosted.txt\nbusy.txt\nidle.txt\n");
    json_decref(results);
}

TEST(script_gives_times_where_it_cannot_record)
{
    const char *launcher = geteuid() == 0 ? "setpriv --bounding-set=-all --inh-caps=-all" : "";
    if (run_command("%s true", launcher).status != 0)
        SKIP("root's capabilities cannot be dropped here");
    struct command_result run = run_command(
        "mkdir out && touch out/busy.pftrace out/busy.txt && %s sh " SCRIPT " -o out " BRIEFLY,
        launcher);
    ck_assert_msg(run.status == 0, "%s", run.err);
    assert_has(run.err, "no MHz or attribution without BPF");
    ck_assert_str_eq(run_command("ls out | xargs").out,
                     "boosted.json busy.json idle.json results.json\n");
    json_t *results = parse(read_whole_file(scratch_path("out/results.json")));
    expect_arm(results, "boosted", 1024);
    ck_assert_int_eq(json_unpack(results, "{s{s{sn sn}}}", "arms", "busy", "mhz", "work_ms"), 0);
    json_decref(results);
}

TEST(script_says_why_a_boost_was_not_granted)
{
    struct command_result run = run_command(SCRIPT " -o . " BRIEFLY);
    json_t *line = parse(read_whole_file(scratch_path("boosted.json")));
    const char *message, *remedy;
    ck_assert_int_eq(
        json_unpack(line, "{s{ss ss}}", "boost", "message", &message, "remedy", &remedy), 0);
    if (!*remedy)
        SKIP("the boost is granted here");
    assert_has(run.err, message);
    assert_has(run.err, remedy);
    json_decref(line);
}

static const struct {
    const char *command;
    int status;
    const char *cause;
} refusals[] = {
    {SCRIPT " " BRIEFLY " --rounds 0", 2, "rounds must be a whole number from 1"},
    {SCRIPT " " BRIEFLY " --sleep -1", 2, "not '-1'"},
    {SCRIPT " " BRIEFLY " --warmup x", 2, "--warmup"},
    {SCRIPT " --peers many", 2, "peers must be"},
    {SCRIPT " --fast", 2, "unknown option --fast"},
    {SCRIPT " results", 2, "--help"},
    {SCRIPT " -o", 2, "-o needs a value"},
    {SCRIPT " --live=", 2, "--live needs a value"},
    {"touch file; " SCRIPT " -o file " BRIEFLY, 3, "file"},
};

TEST_LOOP(bad_input_gets_one_line, COUNT_OF(refusals))
{
    struct command_result run = run_command("%s", refusals[_i].command);
    ck_assert_int_eq(run.status, refusals[_i].status);
    ck_assert_msg(strstr(run.err, refusals[_i].cause), "%s", run.err);
    ck_assert_str_eq(strchr(run.err, '\n'), "\n");
}
