/* The man pages and the completions are made from --help, so it must tell the truth. */
#include "tests/support/command.h"
#include "tests/support/test.h"
#include "tests/support/text.h"

#define COMMANDS "$(rampgc --help | awk '/^  [a-z]/ { print $1 }')"

TEST(every_option_that_a_command_lists_is_one_that_it_takes)
{
    struct command_result run = run_command(
        "for name in " COMMANDS "; do for option in $(rampgc $name --help | "
        "sed -nE '/^usage:|^  +-/ { s/^ +//; s/  .*//; p; }' | grep -oE -e '--[a-z][a-z-]*'); do "
        "echo $name $option; rampgc $name $option 1 --no-such-option 2>&1 | "
        "grep -e \"unknown option $option\" >&2; done; done");
    ck_assert_str_eq(run.err, "");
    assert_has(run.out, "record --no-hold\n");
}

TEST(every_option_that_a_command_takes_is_listed)
{
    struct command_result run = run_command(
        "for name in " COMMANDS
        "; do rampgc $name --help; done >help; rampgc-workload --help >>help; "
        "cd '" TEST_SOURCE_DIR
        "/tools/rampgc' && sed -nE 's/.*\\{\"([a-z-]+)\", [a-z]+_argument.*/--\\1/p' "
        "cli/*.c report/*.c ../workloads/*.c | sort -u | while read -r option; do echo $option; "
        "[ $option = --help ] || grep -qwe $option \"$OLDPWD/help\" || echo $option >&2; done");
    ck_assert_str_eq(run.err, "");
    assert_has(run.out, "--max-mhz\n");
}
