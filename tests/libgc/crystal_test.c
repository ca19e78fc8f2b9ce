/* Crystal switches stacks itself, forks, and holds a lock from one callback to another. */
#include "tests/libgc/job.h"

#include <stdio.h>

static long runs_wanted(void)
{
    const char *runs = getenv("RAMPGC_TEST_CRYSTAL_RUNS");
    return runs ? strtol(runs, NULL, 10) : 0;
}

#define NEEDS_CRYSTAL()  \
    NEEDS_PLAIN_BUILD(); \
    if (!runs_wanted())  \
    SKIP("make test-crystal installs and runs it")

/* The compiler is a libgc program too. If it goes wrong it may spawn without end, and timeout kills
 * its whole group. */
static void build_on_ours(const char *job, const char *flags)
{
    struct command_result result =
        run_command("CRYSTAL_CACHE_DIR=$PWD/cache RAMPGC_OPTIONS=census=compiler-%%p rampgc run -- "
                    "timeout -s KILL 300 crystal build %s " JOBS "%s -o program && "
                    "rampgc census \"$(ls -S compiler-* | head -n 1)\" --expect 'cycles>=3'",
                    flags, job);
    ck_assert_msg(!result.status, "status %d: %.2000s%.1000s", result.status, result.err,
                  result.out);
}

/* Each of threads and stress, off and on. */
TEST_LOOP(thousands_of_fibers_lose_nothing_in_any_run, 4)
{
    NEEDS_CRYSTAL();
    build_on_ours("fibers.cr", _i % 2 ? "-Dpreview_mt" : "");
    if (_i < 2)
        job_compare(&(struct job){"./program 6", "3000 fibers, 0 wrong", 10007});
    const char *expected = run_command("./program 3").out;
    for (long run = runs_wanted(); run > 0; run--) {
        struct command_result ours = run_command("RAMPGC_OPTIONS=%s rampgc run -- ./program 3",
                                                 _i < 2 ? "" : "stress=10007,poison=1");
        ck_assert_msg(!ours.status && strcmp(ours.out, expected) == 0, "status %d: %.500s%.2000s",
                      ours.status, ours.out, ours.err);
    }
}

TEST(forked_children_have_working_event_loops)
{
    NEEDS_CRYSTAL();
    build_on_ours("forks.cr", "");
    job_compare(&(struct job){"./program", "children: [0, 1, 2, 3, 4], spawned", 2003});
}
