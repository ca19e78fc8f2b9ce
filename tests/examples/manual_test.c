/* In the manual, a comment such as <!-- from FILE --> or <!-- all of FILE --> says where the code
 * block after it comes from. */
#include "tests/support/command.h"
#include "tests/support/test.h"
#include "tests/support/text.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *source_file(const char *name)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", TEST_SOURCE_DIR, name);
    return read_whole_file(path);
}

/* An excerpt may have lost its indentation. */
static char *unindented(const char *text, size_t length)
{
    char *copy = calloc(1, length + 1);
    for (size_t from = 0, to = 0; from < length; from++)
        if (text[from] != ' ' || (to && copy[to - 1] != '\n'))
            copy[to++] = text[from];
    return copy;
}

static void check_block(const char *comment, const char *name, bool whole)
{
    const char *block = strchr(strstr(comment, "```"), '\n') + 1;
    size_t length = (size_t)(strstr(block, "```") - block);
    const char *file = source_file(name);
    ck_assert_uint_gt(length, 0);
    if (whole)
        ck_assert_msg(strlen(file) == length && !memcmp(file, block, length), "not all of %s",
                      name);
    char *shown = unindented(block, length);
    char *real = unindented(file, strlen(file));
    ck_assert_msg(strstr(real, shown), "%s does not have: %.1000s", name, shown);
    free(shown);
    free(real);
}

static const struct {
    const char *page;
    int whole_files;
    int least_excerpts;
} pages[] = {
    {"docs/embed/embedding.md", 1, 0}, {"docs/boost/boost.md", 1, 0},
    {"docs/embed/guide.md", 0, 10},    {"docs/embed/inspect.md", 0, 2},
    {"docs/embed/threads.md", 0, 1},   {"docs/embed/runtimes.md", 1, 0},
};

TEST_LOOP(the_manual_shows_the_code_that_is_tested, COUNT_OF(pages))
{
    int counts[2] = {0};
    for (const char *at = source_file(pages[_i].page); (at = strstr(at, "<!-- ")); at++) {
        char name[256];
        bool whole = sscanf(at, "<!-- all of %255s", name) == 1;
        ck_assert(whole || sscanf(at, "<!-- from %255s", name) == 1);
        check_block(at, name, whole);
        counts[whole]++;
    }
    ck_assert_int_eq(counts[true], pages[_i].whole_files);
    ck_assert_int_ge(counts[false], pages[_i].least_excerpts);
}

/* Prints the names that `listing` finds, and to stderr those that `files` leave out. */
static const char *names_in_the_manual(const char *listing, const char *files)
{
    struct command_result run =
        run_command("cd '" TEST_SOURCE_DIR "' && for name in $(%s); do echo $name; "
                    "grep -qw $name %s || echo $name >&2; done",
                    listing, files);
    ck_assert_msg(!*run.err, "not in %s: %.2000s", files, run.err);
    return run.out;
}

TEST(the_manual_names_every_public_function_of_the_collector)
{
    assert_has(names_in_the_manual("grep -ohE 'ramp_[a-z_]+[(]' gc/include/rampgc/*.h | "
                                   "tr -d '(' | grep -v '_fn$'",
                                   "docs/*/*.md"),
               "ramp_hash\n");
}

TEST(the_manual_names_every_option)
{
    assert_has(
        names_in_the_manual("grep -o 'OPTION(\"[a-z_]*' gc/policy/options.c | cut -d'\"' -f2",
                            "docs/embed/options.md"),
        "psi\n");
}
