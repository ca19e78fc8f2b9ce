/* The manual's relative links and anchors lead somewhere, and its index leads to every page. */
#include "tests/support/command.h"
#include "tests/support/test.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_PAGES 128

struct page {
    char *name; /* from the top of the tree */
    char *path; /* canonical */
    char *text; /* without its code blocks */
    bool listed;
};

struct manual {
    struct page pages[MOST_PAGES];
    int count;
    FILE *faults;
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static char *next_line(char *line)
{
    line += strcspn(line, "\n");
    return *line ? line + 1 : line;
}

static void blank_code_blocks(char *text)
{
    bool fenced = false;
    bool in_paragraph = false;
    for (char *line = text; *line; line = next_line(line)) {
        bool fence = starts_with(line, "```");
        bool code = fence || fenced || (!in_paragraph && starts_with(line, "    "));
        fenced ^= fence;
        in_paragraph = !code && *line != '\n';
        if (code)
            memset(line, ' ', strcspn(line, "\n"));
    }
}

/* Whether GitHub would make `anchor` of this heading. */
static bool heading_is(const char *heading, const char *anchor)
{
    for (heading += strspn(heading, "# "); *heading && *heading != '\n'; heading++) {
        int letter = *heading == ' ' ? '-' : tolower((unsigned char)*heading);
        if ((isalnum(letter) || letter == '-' || letter == '_') && letter != *anchor++)
            return false;
    }
    return !*anchor;
}

static bool has_anchor(const struct page *page, const char *anchor)
{
    for (char *line = page->text; *line; line = next_line(line))
        if (*line == '#' && heading_is(line, anchor))
            return true;
    return false;
}

static struct page *page_at(struct manual *manual, const char *path)
{
    for (int i = 0; i < manual->count; i++)
        if (strcmp(manual->pages[i].path, path) == 0)
            return &manual->pages[i];
    return NULL;
}

static void check_link(struct manual *manual, const struct page *from, const char *link)
{
    int folder_length = (int)(strrchr(from->path, '/') - from->path);
    int file_length = (int)strcspn(link, "#");
    char joined[PATH_MAX];
    char path[PATH_MAX];
    snprintf(joined, sizeof joined, "%.*s/%.*s", folder_length, from->path, file_length, link);
    if (!realpath(file_length ? joined : from->path, path)) {
        fprintf(manual->faults, "%s: no file for %s\n", from->name, link);
        return;
    }
    struct page *to = page_at(manual, path);
    if (link[file_length] && !(to && has_anchor(to, link + file_length + 1)))
        fprintf(manual->faults, "%s: no heading for %s\n", from->name, link);
    if (to && strcmp(from->name, "docs/README.md") == 0)
        to->listed = true;
}

static void check_links(struct manual *manual, const struct page *page)
{
    bool in_code = false;
    for (const char *at = page->text; *at; at++) {
        in_code = (in_code ^ (*at == '`')) && !starts_with(at, "\n\n");
        if (in_code || !starts_with(at, "]("))
            continue;
        char *link = strndup(at + 2, strcspn(at + 2, ")"));
        if (!strstr(link, "://"))
            check_link(manual, page, link);
        free(link);
    }
}

static void read_pages(struct manual *manual, const char *top)
{
    struct command_result found =
        run_command("cd '%s' && ls README.md CHANGELOG.md && find docs -name '*.md' | sort", top);
    ck_assert_msg(found.status == 0 && !*found.err, "%s", found.err);
    for (const char *name = found.out; *name; name = strchr(name, '\n') + 1) {
        ck_assert_int_lt(manual->count, MOST_PAGES);
        struct page *page = &manual->pages[manual->count++];
        char path[PATH_MAX];
        page->name = strndup(name, strcspn(name, "\n"));
        snprintf(path, sizeof path, "%s/%s", top, page->name);
        page->path = realpath(path, NULL);
        page->text = strdup(read_whole_file(path));
        page->listed = !starts_with(name, "docs/") || strcmp(page->name, "docs/README.md") == 0;
        blank_code_blocks(page->text);
    }
}

/* A line for each fault of the manual under `top`. The caller frees it. */
static char *faults_of(const char *top)
{
    char *faults;
    size_t length;
    struct manual manual = {.faults = open_memstream(&faults, &length)};
    read_pages(&manual, top);
    for (int i = 0; i < manual.count; i++)
        check_links(&manual, &manual.pages[i]);
    for (int i = 0; i < manual.count; i++) {
        struct page *page = &manual.pages[i];
        if (!page->listed)
            fprintf(manual.faults, "%s: not in docs/README.md\n", page->name);
        free(page->name);
        free(page->path);
        free(page->text);
    }
    fclose(manual.faults);
    return faults;
}

TEST(every_link_resolves_and_the_index_lists_every_page)
{
    char *faults = faults_of(TEST_SOURCE_DIR);
    ck_assert_msg(!*faults, "\n%.3000s", faults);
    free(faults);
}

TEST(broken_links_and_unlisted_pages_are_found)
{
    struct command_result made = run_command(
        "mkdir -p top/docs/part && cd top && lines() { printf '%%s\\n' \"$@\"; } && "
        "lines '[a](docs/part/a.md#the-stw_full-cycle) [b](docs/part/a.md#the) ![c](c.png)' "
        ">README.md && "
        "lines '# Top' '[a](#top) [b](https://example.invalid/#b) `f[0](x)`' '- item' "
        "'    [c](#gone)' '' '    g[0](y)' >CHANGELOG.md && "
        "lines '[`a`](part/a.md) [b](part/a.md#comment)' >docs/README.md && "
        "lines '## The `stw_full` cycle?' '```sh' '# comment' 'h[0](z)' '```' >docs/part/a.md && "
        "lines '[up](../../README.md)' >docs/part/b.md");
    ck_assert_msg(made.status == 0, "%s", made.err);
    char *faults = faults_of(scratch_path("top"));
    ck_assert_str_eq(faults, "CHANGELOG.md: no heading for #gone\n"
                             "README.md: no heading for docs/part/a.md#the\n"
                             "README.md: no file for c.png\n"
                             "docs/README.md: no heading for part/a.md#comment\n"
                             "docs/part/b.md: not in docs/README.md\n");
    free(faults);
}
