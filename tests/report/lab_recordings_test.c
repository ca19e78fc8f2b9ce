/* The lab recordings that `make run` shows on a machine without frequency scaling. */
#include "tests/support/command.h"
#include "tests/support/test.h"

#include <jansson.h>
#include <string.h>

#define RECORDINGS "'" TEST_SOURCE_DIR "/tests/lab/recordings'"

TEST_LOOP(each_is_labelled_as_emulated, 2)
{
    struct command_result report =
        run_command("rampgc report " RECORDINGS "/%s.pftrace", _i ? "boosted" : "idle");
    ck_assert_int_eq(report.status, 0);
    ck_assert_ptr_nonnull(strstr(report.out, "emulated clock"));
    ck_assert_ptr_nonnull(strstr(report.out, _i ? "boost: applied" : "boost: off"));
}

TEST(they_differ_by_their_clock)
{
    struct command_result compare = run_command("rampgc compare --json " RECORDINGS
                                                "/idle.pftrace " RECORDINGS "/boosted.pftrace");
    json_t *json = json_loads(compare.out, 0, NULL);
    double wall_ns, clock_ns;
    ck_assert_int_eq(json_unpack(json, "{s{s{s{sF sF}}}}", "by_name", "gc.major", "delta_ns",
                                 "wall", &wall_ns, "clock", &clock_ns),
                     0);
    ck_assert_double_gt(wall_ns, 20e6);
    ck_assert_double_gt(clock_ns, 0.9 * wall_ns);
    json_decref(json);
}
