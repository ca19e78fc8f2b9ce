/* The installed completions, in real shells on a terminal. */
#include "tests/make/stage.h"
#include "tests/support/command.h"

static const struct {
    const char *typed;
    const char *completed;
} lines[] = {
    {"rampgc doc", "rampgc doctor"},
    {"rampgc record --no-h", "rampgc record --no-hold"},
    {"rampgc record --preset hot", "rampgc record --preset hotspot"},
    {"rampgc boost --preset c", "rampgc boost --preset coreclr"},
    {"rampgc record --clock cy", "rampgc record --clock cycles"},
    {"rampgc record -o x -- rampgc-work", "rampgc record -o x -- rampgc-workload"},
    {"rampgc report --max", "rampgc report --max-mhz"},
    {"rampgc report --no-h", "rampgc report --no-h"},
    {"rampgc report app", "rampgc report app.pftrace"},
    {"rampgc-workload deep", "rampgc-workload deeplist"},
    {"rampgc-workload frames --bu", "rampgc-workload frames --busy"},
};

TEST_LOOP(a_tab_completes_the_word, 2 * COUNT_OF(lines))
{
    ONLY_IN_THE_PLAIN_BUILD;
    struct command_result run =
        run_command("touch app.pftrace && timeout 60 zsh -f '" TEST_SOURCE_DIR
                    "/tests/make/press_tab.zsh' %s '" PREFIX "/share' '%s' && xargs <line",
                    _i % 2 ? "zsh" : "bash", lines[_i / 2].typed);
    ck_assert_msg(run.status == 0, "%.2000s", run.err);
    ck_assert_str_eq(run.out, run_command("echo '%s'", lines[_i / 2].completed).out);
}

TEST(the_values_that_are_offered_are_those_that_the_commands_take)
{
    ck_assert_str_eq(
        run_command("for use in 'record --preset' 'record --clock' 'boost --preset'; do "
                    "option=${use#* }; taken=$(rampgc $use x 2>&1 | "
                    "sed -E 's/.* takes (.*), not .*/\\1/; s/,| or//g'); "
                    "grep -cE -e \"$option.* \\\"?$taken\\\"? ;;\" -h '" TEST_SOURCE_DIR
                    "'/tools/make/package/completion.*; done | xargs")
            .out,
        "1 1 1 1 1 1\n");
}
