/* Awaited work on marking threads and on the program's own. */
#include "tests/lab/checks/findings.h"

#include "tools/rampgc/common/text.h"

#include <math.h>
#include <string.h>

static const char *const scenarios[] = {"awaited", "awaited-big-little"};

static json_t *run_of(const char *scenario, const char *kind, const char *arm)
{
    return finding(scenario, text_format("%s-%s.json", kind, arm));
}

static void check_kind(const char *scenario, const char *kind)
{
    double busy_ms = number(run_of(scenario, kind, "busy"), "median_ms");
    json_t *boosted = run_of(scenario, kind, "boosted");
    EXPECT_WITHIN(busy_ms, 8, 12, "%s: %s, busy, ms", scenario, kind);
    EXPECT_WITHIN(number(run_of(scenario, kind, "idle"), "median_ms") / busy_ms, 1.3, INFINITY,
                  "%s: %s, idle / busy", scenario, kind);
    EXPECT_WITHIN(number(boosted, "median_ms") / busy_ms, 0, 1.15, "%s: %s, boosted / busy",
                  scenario, kind);
    ck_assert_int_gt(number(boosted, "clamp_before"), 0);
    ck_assert_int_eq(number(boosted, "clamp_after"), number(boosted, "clamp_before"));
}

LAB_TEST(awaited_work_after_a_sleep_is_nearly_as_fast_as_when_busy)
{
    static const char *const kinds[] = {"marking", "full", "minor", "libgc", "runtime"};
    for (int scenario = 0; scenario < COUNT_OF(scenarios); scenario++)
        for (int kind = 0; kind < COUNT_OF(kinds); kind++)
            check_kind(scenarios[scenario], kinds[kind]);
}

static json_t *last_span(const char *scenario, const char *kind, const char *name)
{
    json_t *spans = field(finding(scenario, text_format("%s.report.json", kind)), "spans");
    for (size_t i = json_array_size(spans); i-- > 0;)
        if (strcmp(text(json_array_get(spans, i), "name"), name) == 0)
            return json_array_get(spans, i);
    ck_abort_msg("%s: %s has no %s", scenario, kind, name);
}

LAB_TEST(each_thread_that_works_has_the_clamp_and_the_clock)
{
    static const char *const spans[][2] = {{"marking", "gc.mark_thread"},
                                           {"minor", "gc.minor"},
                                           {"libgc", "gc.full"},
                                           {"helped", "gc.mark_thread"}};
    for (int scenario = 0; scenario < COUNT_OF(scenarios); scenario++)
        for (int i = 0; i < COUNT_OF(spans); i++) {
            json_t *span = last_span(scenarios[scenario], spans[i][0], spans[i][1]);
            EXPECT_WITHIN(number(span, "effective_clamp"), 1024, 1024, "%s: %s, clamp of %s",
                          scenarios[scenario], spans[i][0], spans[i][1]);
            EXPECT_WITHIN(number(span, "running_ns") / number(span, "work_ns"), 0.99, 1.15,
                          "%s: %s, running / work of %s", scenarios[scenario], spans[i][0],
                          spans[i][1]);
        }
}
