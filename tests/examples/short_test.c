#include "tests/examples/census.h"
#include "tests/support/command.h"
#include "tests/support/test.h"
#include "tests/support/text.h"

#define EXAMPLES "'" TEST_BUILD_DIR "/examples'"

TEST(the_first_example_keeps_its_last_pair)
{
    struct command_result result =
        run_command("RAMPGC_OPTIONS=verify=1,heap_limit=64m,census=c " EXAMPLES "/first");
    ck_assert_msg(result.status == 0, "%s", result.err);
    ck_assert_str_eq(result.out, "1000000\n");
    ck_assert_int_eq(cycles_in_census("major"), 1);
    ck_assert_int_ge(cycles_in_census("minor"), 3);
}

TEST(the_first_example_names_a_bad_option)
{
    struct command_result result = run_command("RAMPGC_OPTIONS=nursry=1m " EXAMPLES "/first");
    ck_assert_int_eq(result.status, 1);
    assert_has(result.err, "nursry");
}

TEST(the_runtime_example_frees_every_table)
{
    struct command_result result =
        run_command("RAMPGC_OPTIONS=verify=1,census=c " EXAMPLES "/runtime");
    ck_assert_msg(result.status == 0, "%s", result.err);
    ck_assert_str_eq(result.out, "freed 1000001\n");
    ck_assert_int_ge(cycles_in_census("minor"), 3);
}

TEST(the_boosted_thread_says_what_it_was_granted)
{
    struct command_result asked = run_command(EXAMPLES "/boosted_thread");
    struct command_result off = run_command("RAMPGC_OPTIONS=boost=off " EXAMPLES "/boosted_thread");
    ck_assert_msg(asked.status == 0 && off.status == 0, "%s%s", asked.err, off.err);
    assert_has(asked.out, "boost: ");
    assert_has(off.out, "boost: off");
    ck_assert_str_ne(asked.out, off.out);
}

TEST(the_fiber_keeps_its_list)
{
#ifndef __GLIBC__
    SKIP("this C library has no swapcontext");
#endif
    struct command_result result =
        run_command("RAMPGC_OPTIONS=verify=1,poison=1,heap_limit=64m " EXAMPLES "/fiber");
    ck_assert_msg(result.status == 0, "%s", result.err);
    ck_assert_str_eq(result.out, "5050\n");
}

TEST(the_shrinking_example_measures_what_it_says)
{
    struct command_result result =
        run_command("RAMPGC_OPTIONS=verify=1,heap_limit=64m " EXAMPLES "/shrink 8 4 together 0");
    ck_assert_msg(result.status == 0, "%s", result.err);
    assert_has(result.out, " MiB resident\n2.0 MiB live\n");
    ck_assert_int_eq(run_command(EXAMPLES "/shrink 8 0 scattered").status, 2);
}
