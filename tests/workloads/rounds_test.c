/* The rounds workload on whatever machine runs the tests. The lab checks its times. */
#include "tests/workloads/workload.h"

#include <jansson.h>

#define BRIEFLY "rounds 3 --live 256 --warmup 1"

static json_t *run_rounds(const char *options, const char *arguments)
{
    struct command_result run =
        run_command("RAMPGC_OPTIONS=heap_limit=256m,%s rampgc-workload %s", options, arguments);
    ck_assert_msg(run.status == 0, "%s", run.err);
    json_t *line = json_loads(run.out, 0, NULL);
    ck_assert_msg(line, "not JSON: %s", run.out);
    return line;
}

static json_int_t integer(json_t *line, const char *key)
{
    ck_assert_msg(json_is_integer(json_object_get(line, key)), "no %s", key);
    return json_integer_value(json_object_get(line, key));
}

/* An arm that slept a minute before each round would run out of time. */
static const struct {
    const char *options;
    const char *arguments;
    int requested;
    bool by_caller;
} arms[] = {
    {"boost=off", "--sleep 1", 0, false},
    {"boost=1024", "--sleep 1", 1024, false},
    {"boost=off,roots=precise,stress=499", "--sleep 1", 0, false},
    {"boost=off,carrier=caller", "--sleep 60000", 0, true},
    {"boost=700,carrier=caller", "--sleep 60000 --slice 20", 700, true},
};

TEST_LOOP(each_arm_gives_its_rounds_and_its_boost, COUNT_OF(arms))
{
    json_t *line = run_rounds(arms[_i].options, text(BRIEFLY " %s", arms[_i].arguments));
    ck_assert_int_eq(integer(line, "result"), 64 * 127);
    ck_assert_int_eq(integer(line, "live_kib"), 256);
    ck_assert_int_eq(integer(line, "warmups"), 1);
    ck_assert_int_ge(integer(line, "major"), 1 + 3);
    double ms[3];
    int requested, by_caller;
    ck_assert_int_eq(json_unpack(line, "{s[FFF!] s{si sb}}", "rounds_ms", &ms[0], &ms[1], &ms[2],
                                 "boost", "requested", &requested, "by_caller", &by_caller),
                     0);
    ck_assert_int_eq(requested, arms[_i].requested);
    ck_assert_int_eq(by_caller, arms[_i].by_caller);
    json_decref(line);
}

TEST_LOOP(dead_cycles_through_the_stand_in_heap_are_freed, COUNT_OF(arms))
{
    json_t *line = run_rounds(text("%s,verify=1", arms[_i].options),
                              text(BRIEFLY " --peers 80 %s", arms[_i].arguments));
    ck_assert_int_eq(integer(line, "peers"), 80);
    /* The foreign side roots 20 of the last round's 80, and stale stack words may hold a few. */
    ck_assert_int_le(integer(line, "peers_freed"), 4 * 80 - 20);
    ck_assert_int_ge(integer(line, "peers_freed"), 4 * 80 - 40);
    json_decref(line);
}

TEST(a_large_heap_has_no_major_cycle_but_the_rounds)
{
    json_t *line = run_rounds("", "rounds 2 --warmup 1 --sleep 0 --live 32768");
    ck_assert_int_eq(integer(line, "major"), 1 + 2);
    json_decref(line);
}

TEST(the_size_that_fits_is_one_that_rounds_takes)
{
    if (!TEST_PLAIN_BUILD)
        SKIP("full sizes run in the plain build");
    long long live_kib = run_workload("", "rounds-fit 1").result;
    json_t *line = run_rounds("", text("rounds 1 --sleep 0 --live %lld", live_kib));
    ck_assert_int_eq(integer(line, "result"), live_kib / 4 * 127);
    json_decref(line);
}
