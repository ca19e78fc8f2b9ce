/* The installed man pages, against the programs' --help and the docs that they are made from. */
#include "tests/make/stage.h"
#include "tests/support/command.h"
#include "tests/support/text.h"

#define MAN PREFIX "/share/man"
/* Shell functions: a page as plain text on one line, and the distinct words of a text. */
#define HELPERS                                                                              \
    "show() { mandoc -Tutf8 -Owidth=1000 \"$1\" | sed 's/.\\x08//g' | tr -s ' \\n' ' '; }; " \
    "words() { grep -oE '[A-Za-z0-9_]+' | sort -u; }; "

TEST(every_page_is_well_formed)
{
    ONLY_IN_THE_PLAIN_BUILD;
    struct command_result run = run_command("mandoc -Tlint -Wwarning '" MAN "'/man*/*");
    ck_assert_msg(run.status == 0, "%.2000s%.1000s", run.out, run.err);
}

TEST(every_command_has_a_page_with_each_line_of_its_help)
{
    ONLY_IN_THE_PLAIN_BUILD;
    struct command_result run = run_command(
        HELPERS "check() { show '" MAN "/man1/'$1.1 >page; shift; echo \"$*\"; \"$@\" --help | "
                "sed 's/^usage://' | tr -s ' ' | while read -r line; do "
                "grep -qF -e \"$line\" page || echo \"$*: $line\" >&2; done; }; "
                "check rampgc rampgc; check rampgc-workload rampgc-workload; "
                "for name in $(rampgc --help | awk '/^  [a-z]/ { print $1 }'); do "
                "check rampgc-$name rampgc $name; done");
    ck_assert_msg(!*run.err, "not in the page: %.2000s", run.err);
    assert_has(run.out, "rampgc record\nrampgc report\n");
}

TEST(no_word_of_the_docs_is_lost)
{
    ONLY_IN_THE_PLAIN_BUILD;
    struct command_result run = run_command(
        HELPERS "find '" TEST_SOURCE_DIR "/docs' -name '*.md' ! -name README.md | "
                "while read -r doc; do name=$(basename \"$doc\" .md); "
                "echo $name; man='" MAN "'/man7/rampgc-$name.7; "
                "[ -f \"$man\" ] || man='" MAN "'/man1/rampgc-${name%%-command}.1; "
                "show \"$man\" | tr A-Z a-z | words >page; "
                /* Less the title, link targets, the fences' languages and the tables' heads. */
                "tac \"$doc\" | sed '$d; /^|[-:| ]*$/ { N; d; }; s/\\]([^)]*)//g; /^```/d' | "
                "tr A-Z a-z | words | comm -23 - page | sed \"s/^/$name: /\" >&2; done");
    ck_assert_msg(!*run.err, "not in the page: %.2000s", run.err);
    assert_has(run.out, "options\n");
}

TEST(a_table_becomes_a_list_and_a_link_names_its_page)
{
    struct command_result run = run_command(
        "printf '%%s\\n' '# T' '## The `keys`' '| key | values | meaning |' '|---|---|---|' "
        "'| `a` | x \\| y | see [it](../boost/boost.md#part), [this](#here) |' '' '    | [as](is) "
        "|' | "
        "awk -v pages=man7/rampgc-boost.7 -v section=7 "
        "-f '" TEST_SOURCE_DIR "/tools/make/package/docs_for_man.awk'");
    ck_assert_str_eq(run.out, "# DESCRIPTION\n# THE KEYS\nBy key:\n\n`a`\n: *values:* x | y  \n"
                              "    *meaning:* see it (**rampgc-boost**(7)), this\n\n\n"
                              "    | [as](is) |\n");
}

TEST(a_command_and_a_topic_of_one_name_each_have_their_page)
{
    ONLY_IN_THE_PLAIN_BUILD;
    ck_assert_int_eq(run_command("'" TEST_SOURCE_DIR
                                 "/tools/make/package/manual.sh' '" TEST_BUILD_DIR
                                 "/bin' . 1 man1/rampgc-boost.1 man7/rampgc-boost.7")
                         .status,
                     0);
    const char *command = run_command(HELPERS "show man1/rampgc-boost.1").out;
    assert_has(command, "PRESETS");
    assert_has(command, "(rampgc-boost(7))");
    assert_has(run_command(HELPERS "show man7/rampgc-boost.7").out, "DEADLINES");
}
