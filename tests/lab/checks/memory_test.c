/* Under a real cgroup limit allocation returns NULL before the kernel kills the process. */
#include "tests/lab/checks/findings.h"

#include "tools/rampgc/common/text.h"

#include <signal.h>

enum {
    FILLS = 6,
    ROOM_TO_COMMIT = 128 << 20
};

static json_t *cgroup_of(const char *name)
{
    return finding("memory", text_format("%s.cgroup.json", name));
}

static void expect_survival(const char *name, int threads)
{
    json_t *cgroup = cgroup_of(name);
    ck_assert_int_eq(number(cgroup, "oom_kills"), 0);
    ck_assert_int_eq(number(cgroup, "status"), 0);
    json_t *run = finding("memory", text_format("%s.json", name));
    ck_assert_int_eq(number(run, "nulls"), FILLS * threads);
    double limit = number(cgroup, "limit");
    EXPECT_WITHIN(number(cgroup, "peak") / limit, 0.5, 0.99, "memory, %s: peak / limit", name);
    EXPECT_WITHIN(number(run, "least_live_bytes") / limit, 0.4, 1,
                  "memory, %s: least live at NULL / limit", name);
}

LAB_TEST(a_process_that_fills_its_cgroup_gets_null_and_goes_on)
{
    expect_survival("one-thread", 1);
    expect_survival("three-threads", 3);
}

LAB_TEST(the_same_process_is_killed_when_its_heap_limit_is_too_high)
{
    ck_assert_int_ge(number(cgroup_of("limit-too-high"), "oom_kills"), 1);
    ck_assert_int_eq(number(cgroup_of("limit-too-high"), "status"), 128 + SIGKILL);
}

LAB_TEST(garbage_does_not_push_a_process_past_memory_high)
{
    json_t *paced = cgroup_of("paced");
    ck_assert_int_eq(number(paced, "status"), 0);
    ck_assert_int_eq(number(paced, "throttles"), 0);
    ck_assert_double_gt(number(cgroup_of("unpaced"), "peak"), number(paced, "limit"));
}

LAB_TEST(what_goes_back_of_a_huge_page_is_no_longer_charged)
{
    json_t *run = finding("memory", "thinned.json");
    EXPECT_WITHIN(number(run, "charged_after") / number(run, "charged_before"), 0.05, 0.25,
                  "memory, %s: charge after release / before", "thinned");
}

LAB_TEST(under_strict_overcommit_a_heap_grows_until_the_kernel_refuses_and_goes_on)
{
    ck_assert_int_eq(number(cgroup_of("strict"), "status"), 0);
    json_t *run = finding("memory", "strict.json");
    ck_assert_int_eq(number(run, "nulls"), FILLS);
    EXPECT_WITHIN(number(run, "least_live_bytes") / ROOM_TO_COMMIT, 0.4, 1,
                  "memory, %s: least live at NULL / room to commit", "strict");
}
