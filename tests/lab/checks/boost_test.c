/* rampgc boost, where the kernel has uclamp and the clock follows it. */
#include "tests/lab/checks/findings.h"
#include "tests/support/command.h"
#include "tests/support/text.h"

#include <math.h>
#include <sched.h>

static double burst_ms(const char *file)
{
    return number(finding("boost", file), "median_ms");
}

static const char *said(const char *file)
{
    return read_whole_file(finding_path("boost", file));
}

LAB_TEST(a_sleepy_worker_of_any_program_is_as_fast_as_a_busy_one)
{
    double busy_ms = burst_ms("busy.json");
    EXPECT_WITHIN(busy_ms, 8, 12, "rampgc boost: a busy burst, in ms");
    EXPECT_WITHIN(burst_ms("idle.json") / busy_ms, 2, INFINITY, "rampgc boost: idle / busy");
    EXPECT_WITHIN(burst_ms("asked.json") / busy_ms, 0.95, 1.15,
                  "rampgc boost: woken by a thread / busy");
    EXPECT_WITHIN(burst_ms("timer.json") / busy_ms, 0.95, 1.15,
                  "rampgc boost: woken by a timer / busy");
    assert_has(said("asked.txt"), "applied: clamp 1024 of 1024 under schedutil");
}

static void expect_family(const char *file)
{
    static const struct {
        const char *role;
        int during, after, util_max;
        bool has_own_attributes;
    } expected[] = {
        {"plain", 800, 0, 1024, false},
        {"own-low", 800, 200, 1024, true},
        {"own-high", 900, 900, 1024, true},
        {"own-cap", 500, 0, 500, true},
        {"bystander", 300, 300, 1024, true},
        {"equal-bystander", 800, 800, 1024, true},
        {"started-later", 800, 0, 1024, false},
        {"named-later", 800, 0, 1024, false},
        {"renamed-away", 0, 0, 1024, false},
        {"changed-meanwhile", 800, 100, 1024, true},
        {"heir", 0, 0, 1024, false},
        {"heir-of-own-low", 200, 200, 1024, true},
        {"chosen-heir", 800, 0, 1024, false},
        {"heir-process", 0, 0, 1024, false},
        {"heir-daemon", 0, 0, 1024, false},
        {"chosen-process", 800, 0, 1024, false},
        {"last-heir", 0, 0, 1024, false},
    };
    json_t *family = finding("boost", file);
    ck_assert_double_eq(number(family, "status"), 0);
    for (int i = 0; i < COUNT_OF(expected); i++) {
        bool is_own = expected[i].has_own_attributes;
        json_t *wanted =
            json_pack("{si si si si si si}", "during", expected[i].during, "after",
                      expected[i].after, "util_max", expected[i].util_max, "nice", is_own ? 5 : 0,
                      "policy", is_own ? SCHED_BATCH : SCHED_OTHER, "flags", 0);
        ck_assert_msg(json_equal(field(family, expected[i].role), wanted), "%s is wrong in %s",
                      expected[i].role, finding_path("boost", file));
        json_decref(wanted);
    }
}

LAB_TEST(every_clamp_is_as_before_afterwards_with_and_without_privilege)
{
    expect_family("family-root.json");
    expect_family("family-user.json");
}

LAB_TEST(a_refusal_has_a_remedy_and_a_cap_is_told)
{
    ck_assert_int_eq(json_integer_value(finding("boost", "sandbox.json")), 3);
    assert_has(said("sandbox.txt"), "where no sandbox forbids sched_setattr");
    ck_assert_ptr_null(strstr(said("sandbox.txt"), "ran\n"));
    ck_assert_int_eq(json_integer_value(finding("boost", "not-ours.json")), 3);
    assert_has(said("not-ours.txt"), "run it as the program's user");
    ck_assert_int_eq(json_integer_value(finding("boost", "second.json")), 3);
    assert_has(said("second.txt"), "another rampgc boost or ab already tends process");
    ck_assert_str_eq(said("capped.json"), "0\n");
    assert_has(said("capped.txt"), "capped at 512 of 1024");
}

static double ms_at_top_clock(json_t *arm)
{
    json_t *times = field(arm, "time_at_clock");
    json_t *highest = json_array_get(times, json_array_size(times) - 1);
    return number(highest, "mhz") == 2400 ? number(highest, "ms") : 0;
}

LAB_TEST(ab_times_the_bursts_shows_their_cost_and_says_how_to_apply_the_win)
{
    json_t *ab = finding("boost", "ab.json");
    json_t *idle = json_array_get(field(ab, "arms"), 0);
    json_t *boosted = json_array_get(field(ab, "arms"), 1);
    ck_assert_str_eq(text(ab, "apply"),
                     "rampgc boost --clamp 1024 --thread gc-worker -- sleepy asked 10 300 6");
    EXPECT_WITHIN(number(boosted, "median_ms") / burst_ms("asked.json"), 0.9, 1.1,
                  "ab's boosted burst / the program's own figure");
    EXPECT_WITHIN(ms_at_top_clock(boosted) / number(boosted, "cpu_ms"), 0.8, 1.05,
                  "ab, boosted: CPU time at 2400 MHz / all");
    ck_assert_double_lt(ms_at_top_clock(idle), ms_at_top_clock(boosted));
    ck_assert_double_gt(number(idle, "cpu_ms"), number(boosted, "cpu_ms"));
    ck_assert_double_gt(number(idle, "wall_ms"), number(boosted, "wall_ms"));
}
