/* The kernel tracks the writes of a program that has no barrier, also across fork. */
#include "tests/lab/checks/findings.h"
#include "tests/support/command.h"
#include "tests/support/text.h"

#include "tools/rampgc/common/text.h"

#include <string.h>

#define CHECKSUM_OF_PUMP_10 120168799

/* Those tests skip where the kernel refuses to track writes. */
LAB_TEST(the_collectors_tests_of_tracking_and_fork_all_run_and_pass)
{
    static const char *const files[] = {"kernel_test.txt", "fork_test.txt"};
    for (int i = 0; i < COUNT_OF(files); i++) {
        const char *output = read_whole_file(finding_path("writes", files[i]));
        assert_has(output, " passed, 0 failed, 0 skipped\n");
        ck_assert_ptr_null(strstr(output, ": 0 passed"));
    }
}

static void expect_pump(const char *name, bool moves)
{
    json_t *run = finding("writes", text_format("%s.json", name));
    ck_assert_int_eq(number(run, "result"), CHECKSUM_OF_PUMP_10);
    ck_assert_int_gt(number(run, "minor"), 0);
    ck_assert_int_gt(number(run, "major"), 0);
    ck_assert_int_eq(number(run, "stw_full"), 0);
    ck_assert_int_eq(number(run, "copied_objects") > 0, moves);

    char *census = text_format(
        "%s", read_whole_file(finding_path("writes", text_format("%s.census.jsonl", name))));
    ck_assert_str_ne(census, "");
    for (const char *line; *(line = strsep(&census, "\n"));)
        ck_assert_str_eq(text(json_loads(line, 0, NULL), "dirty"), "kernel");
}

LAB_TEST(pump_needs_no_barrier)
{
    expect_pump("moving", true);
    expect_pump("in-place", false);
    expect_pump("threads", true);
}
