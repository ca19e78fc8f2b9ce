/* The deadline policy, and the status under each refusal and cap. */
#include "tests/lab/checks/findings.h"

#include "tools/rampgc/common/stats.h"
#include "tools/rampgc/common/text.h"

#include <math.h>
#include <sched.h>
#include <string.h>

static json_t *arm(const char *name)
{
    return finding("policies", text_format("%s.json", name));
}

static json_t *cycles(const char *name)
{
    return field(finding("policies", text_format("%s.report.json", name)), "spans");
}

static double median_ms(const char *name)
{
    json_t *rounds = field(arm(name), "rounds_ms");
    size_t count = json_array_size(rounds);
    double ms[ROUNDS];
    ck_assert_uint_le(count, ROUNDS);
    for (size_t i = 0; i < count; i++)
        ms[i] = json_number_value(json_array_get(rounds, i));
    stats_sort(ms, count);
    return stats_quantile(ms, count, 0.5);
}

static double times_busy(const char *name)
{
    return median_ms(name) / median_ms("busy");
}

/* Over the running time of the rounds after the warm-ups. */
static double mean_mhz(const char *name)
{
    json_t *spans = cycles(name);
    size_t rounds = json_array_size(field(arm(name), "rounds_ms"));
    double ran_ns = 0;
    double mhz_ns = 0;
    for (size_t i = 1; i <= rounds; i++) {
        json_t *span = json_array_get(spans, json_array_size(spans) - i);
        ck_assert_str_eq(text(span, "name"), "gc.major");
        ck_assert_double_eq(number(span, "unknown_clock_ns"), 0);
        double ns = number(span, "work_ns") + number(span, "clock_ns") + number(span, "core_ns");
        ran_ns += ns;
        mhz_ns += ns * number(span, "mhz");
    }
    return mhz_ns / ran_ns;
}

static void expect_status(const char *name, const char *status)
{
    ck_assert_str_eq(text(arm(name), "boost.status"), status);
    ck_assert_str_eq(text(finding("policies", text_format("%s.doctor.json", name)), "boost"),
                     status);
}

/* What the recorder read from the kernel's own task, in the last round. */
static int effective_clamp(const char *name)
{
    json_t *spans = cycles(name);
    return (int)number(json_array_get(spans, json_array_size(spans) - 1), "effective_clamp");
}

LAB_TEST(a_boost_that_nothing_limits_is_applied)
{
    expect_status("boosted", "applied");
    ck_assert_int_eq(effective_clamp("boosted"), 1024);
}

LAB_TEST(deadline_is_met_at_a_lower_clock)
{
    double deadline_ms = json_number_value(finding("policies", "deadline-ms.json"));
    ck_assert_double_eq_tol(deadline_ms, 2 * median_ms("busy"), 0.01);
    json_t *rounds = field(arm("deadline"), "rounds_ms");
    double met = 0;
    for (size_t i = 0; i < json_array_size(rounds); i++)
        met += json_number_value(json_array_get(rounds, i)) <= deadline_ms;
    EXPECT_WITHIN(met / ROUNDS, 0.95, 1, "deadline: share of rounds in time");
    EXPECT_WITHIN(mean_mhz("deadline") / mean_mhz("boosted"), 0, 0.75,
                  "deadline: MHz / clamp 1024's");
}

LAB_TEST(a_refusal_is_reported_as_denied)
{
    expect_status("denied", "denied");
    EXPECT_WITHIN(times_busy("denied"), 2, INFINITY, "denied: bridge thread / busy");
}

LAB_TEST(slices_on_the_caller_need_no_clamp)
{
    ck_assert_str_eq(text(arm("denied-sliced"), "boost.status"), "denied");
    ck_assert(json_is_true(field(arm("denied-sliced"), "boost.by_caller")));
    EXPECT_WITHIN(times_busy("denied-sliced"), 0.95, 1.1, "denied: summed slices / busy");
}

/* The governor picks the lowest step that is at least granted / 1024 of 2400 MHz. */
static void expect_cap(const char *name, const char *cause, int granted, double step_mhz)
{
    expect_status(name, "capped");
    ck_assert_int_eq(number(arm(name), "boost.requested"), 1024);
    ck_assert_int_eq(number(arm(name), "boost.granted"), granted);
    ck_assert_int_eq(effective_clamp(name), granted);
    ck_assert_ptr_nonnull(strstr(text(arm(name), "boost.message"), cause));
    EXPECT_WITHIN(mean_mhz(name), 0.85 * step_mhz, step_mhz + 1, "%s at %d: MHz", name, granted);
}

LAB_TEST(a_cgroup_cap_is_reported_with_its_value)
{
    expect_cap("cgroup-cap", "cpu.uclamp.max", 512, 1478.4);
}

LAB_TEST(a_sysctl_cap_is_reported_with_its_value)
{
    expect_cap("sysctl-cap", "sched_util_clamp_min", 700, 1728);
}

LAB_TEST(a_governor_that_ignores_the_clamp_is_reported)
{
    expect_status("performance", "no_effect");
}

LAB_TEST(a_boost_changes_only_util_min_of_the_bridge_thread)
{
    static const char *const moments[] = {"before", "during", "requester", "after"};
    json_t *threads = finding("policies", "attributes.json");
    for (int i = 0; i < COUNT_OF(moments); i++) {
        json_t *thread = field(threads, moments[i]);
        bool boosted = strcmp(moments[i], "during") == 0;
        ck_assert_int_eq(number(thread, "util_min"), boosted ? number(threads, "asked") : 0);
        ck_assert_int_eq(number(thread, "util_max"), 900);
        ck_assert_int_eq(number(thread, "nice"), 5);
        ck_assert_int_eq(number(thread, "policy"), SCHED_BATCH);
    }
    ck_assert_int_eq(number(threads, "child.util_min"), 0);
}
