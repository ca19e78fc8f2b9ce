#include "tests/support/command.h"
#include "tests/support/test.h"
#include "tests/support/text.h"
#include "tools/rampgc/boost/clamps.h"
#include "tools/rampgc/boost/shell.h"

#include <stdlib.h>

static const char *const bad_inputs[][2] = {
    {"-- true", "say which threads to clamp"},
    {"--thread x", "either -p PID or -- COMMAND"},
    {"--thread x -p 1 -- true", "either -p PID or -- COMMAND"},
    {"--thread '' -- true", "can't be empty"},
    {"--thread", "--thread"},
    {"--preset jvm -- true", "takes hotspot, art, mono, coreclr or v8, not 'jvm'"},
    {"--preset art --preset v8 -- true", "--preset is given twice"},
    {"--clamp 0 --thread x -- true", "--clamp '0'"},
    {"--clamp 1025 --thread x -- true", "--clamp '1025'"},
    {"--thread x -p x", "-p 'x'"},
    {"--thread x -p 1 -p 2", "-p is given twice"},
    {"--thread x -p 2147483647", "no process has PID 2147483647"},
};

TEST_LOOP(bad_input_gets_one_line, COUNT_OF(bad_inputs))
{
    struct command_result result = run_command("rampgc boost %s", bad_inputs[_i][0]);
    ck_assert_int_eq(result.status, 2);
    ck_assert_str_eq(result.out, "");
    assert_has(result.err, bad_inputs[_i][1]);
    ck_assert_str_eq(strchr(result.err, '\n'), "\n");
}

TEST(the_command_runs_only_if_this_kernel_takes_a_clamp)
{
    struct command_result result = run_command("rampgc boost --preset hotspot -- echo ran");
    bool is_refused = clamps_probe(0) != 0;
    ck_assert_int_eq(result.status, is_refused ? 3 : 0);
    ck_assert_str_eq(result.out, is_refused ? "" : "ran\n");
}

TEST(a_shell_reads_the_words_back_as_they_were)
{
    char *words[] = {"printf", "<%s>",   "",
                     "a b",    "it's",   "$(touch x)`y`;|&",
                     "*?[a]~", "\\\"!#", "two\nlines\033'\\",
                     "\377é",  "=ls",    "-Da=b",
                     NULL};
    char *line = shell_join(words);
    ck_assert(!strpbrk(line, "\n\033\377"));
    setenv("LINE", line, 1);
    ck_assert_str_eq(
        run_command("bash -c \"$LINE\"").out,
        "<><a b><it's><$(touch x)`y`;|&><*?[a]~><\\\"!#><two\nlines\033'\\><\377é><=ls>"
        "<-Da=b>");
    free(line);
    line = shell_join((char *[]){"a=b", "c=d", NULL});
    ck_assert_str_eq(line, "'a=b' c=d");
    free(line);
}
