/* Choosing the tests that make runs. */
#include "tests/make/stage.h"
#include "tests/support/command.h"
#include "tests/support/text.h"

#include <stdio.h>

/* The project's makefiles around two tiny suites, with nothing else to build or to install. */
static void make_project(void)
{
    struct command_result made = run_command(
        "top='" TEST_SOURCE_DIR "' && mkdir -p tools tests/one tests/two && "
        "ln -s \"$top/Makefile\" . && ln -s \"$top/tools/make\" tools && mkdir tests/support && "
        "ln -s \"$top\"/tests/support/main.c \"$top\"/tests/support/test.h tests/support && "
        "echo 'char ramp_fault_message[8];' >tests/support/fault.c && "
        "for part in sched bridge gc; do mkdir $part && ln -s \"$top/$part/include\" $part; done "
        "&& "
        "for file in one/a one/b one/c two/a; do "
        "printf '#include \"tests/support/test.h\"\\n#include <stdlib.h>\\n"
        "TEST(runs) { ck_assert(!system(\"echo %%s >>ran; test ! -e %%s\")); }\\n' "
        "$file tests/$file.fails >tests/${file}_test.c; done");
    ck_assert_msg(made.status == 0, "%.2000s", made.err);
}

#define MAKE "env -u MAKEFLAGS -u MAKELEVEL -u SUITES -u FILES -u CK_RUN_CASE make "

static struct command_result make(const char *arguments)
{
    return run_command("rm -f ran; " MAKE "ALL= LIBCHECKED= PACKAGES='echo installs' %s",
                       arguments);
}

static void expect_to_run(const char *arguments, const char *files, int count)
{
    struct command_result run = make(arguments);
    ck_assert_msg(run.status == 0, "%s: %.2000s", arguments, run.err);
    ck_assert_str_eq(run_command("sort ran | xargs printf '%%s '").out, files);
    char total[64];
    snprintf(total, sizeof total, ": %d passed, 0 failed, 0 skipped\n", count);
    ck_assert_str_eq(strrchr(run.out, ':'), total);
}

TEST(the_chosen_suites_and_files_run_and_no_others)
{
    ONLY_IN_THE_PLAIN_BUILD;
    make_project();
    expect_to_run("test", "one/a one/b one/c two/a ", 4);
    expect_to_run("test SUITES=two", "two/a ", 1);
    expect_to_run("test SUITES='two one'", "one/a one/b one/c two/a ", 4);
    expect_to_run("test FILES=tests/one/a_test.c", "one/a ", 1);
    expect_to_run("test FILES='./tests/one/c_test.c tests/one/a_test.c'", "one/a one/c ", 2);
    expect_to_run("test SUITES=two FILES=tests/one/b_test.c", "one/b two/a ", 2);
    expect_to_run("test SUITES=one FILES=tests/one/b_test.c", "one/a one/b one/c ", 3);
    expect_to_run("check-one", "one/a one/b one/c ", 3);
    expect_to_run("test-quick QUICK_SUITES=two QUICK_FILES=tests/one/c_test.c", "one/c two/a ", 2);
    assert_has(make("test SUITES=two").out, "installs build test\n");

    run_command("touch tests/one/b.fails");
    ck_assert_int_ne(make("test FILES=tests/one/b_test.c").status, 0);
    ck_assert_int_ne(make("test-quick QUICK_SUITES=one QUICK_FILES=").status, 0);
    struct command_result direct = run_command("build/tests/one a_test d_test");
    ck_assert_int_ne(direct.status, 0);
    assert_has(direct.err, "no file of tests named 'd_test'");
}

static const char *const mistakes[][2] = {
    {"test SUITES='one tow'", "there is no suite 'tow'; the suites are: one two"},
    {"check-tow", "there is no suite 'tow'; the suites are: one two"},
    {"test FILES=tests/one/d_test.c", "'tests/one/d_test.c' is not a file of tests"},
    {"test FILES=a_test", "'a_test' is not a file of tests"},
    {"test-quick SUITES=one", "give SUITES and FILES to `make test`"},
};

TEST_LOOP(a_wrong_choice_is_named_before_anything_is_installed, COUNT_OF(mistakes))
{
    ONLY_IN_THE_PLAIN_BUILD;
    make_project();
    struct command_result run = make(mistakes[_i][0]);
    ck_assert_int_ne(run.status, 0);
    assert_has(run.err, mistakes[_i][1]);
    ck_assert_str_eq(run.out, "");
}

/* With -n, make only prints the commands. */
TEST(every_quick_suite_and_file_exists)
{
    ONLY_IN_THE_PLAIN_BUILD;
    struct command_result run =
        run_command(MAKE "-n -C '" TEST_SOURCE_DIR
                         "' good-choice 'SUITES=$(QUICK_SUITES)' 'FILES=$(QUICK_FILES)'");
    ck_assert_msg(run.status == 0, "%.2000s", run.err);
}
