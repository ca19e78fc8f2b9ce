/* The runtimes that run a job as it is. */
#include "tests/libgc/job.h"

#include <stdio.h>

/* A compiled job in the user's cache would allocate far less. */
#define GUILE "XDG_CACHE_HOME=$PWD guile-3.0 --no-auto-compile " JOBS

static void write_page(const char *path)
{
    FILE *page = fopen(path, "w");
    ck_assert_ptr_nonnull(page);
    for (unsigned section = 0; section < 300; section++) {
        fprintf(page, "<h2 id=s%u>Section %u &amp; its &lt;parts&gt;</h2><p>", section, section);
        for (unsigned word = 0; word < 120; word++)
            fprintf(page, word % 9 ? "w%x " : "<a href='#s%u'><b>caf&eacute;</b></a> ",
                    word * section % 300);
        fputs("<table border=1>", page);
        for (unsigned cell = 0; cell < 40; cell++)
            fprintf(page, "%s<td colspan=%u>%u%s", cell % 5 ? "" : "<tr>", 1 + (cell % 13 == 0),
                    cell * section,
                    cell == 7 ? "<table><tr><td>in<td><ul><li>a<li>b</ul></table>" : "");
        fputs("</table>\n", page);
    }
    ck_assert_int_eq(fclose(page), 0);
}

TEST(w3m_dumps_a_large_page)
{
    NEEDS_PLAIN_BUILD();
    write_page(scratch_path("page.html"));
    job_compare(
        &(struct job){"HOME=$PWD w3m -dump -cols 100 page.html", "Section 299 & its", 10007});
}

static const struct job guile_jobs[] = {
    {GUILE "allocation.scm 2", "(deep 4885)", 20011},
    {GUILE "threads.scm 2", "(short-lived 78000)", 3001},
    {GUILE "weak.scm 2", "(guarded #t #t)\n(keys #t)\n(values #t)\n(slots #t)\n(kept #t)", 5003},
    {GUILE "continuations.scm 2", "(queens (40 40))", 7001},
    {GUILE "compiler.scm ice-9/q.scm", "(\"ice-9/q.scm\" ", 15013},
};

TEST_LOOP(guile, COUNT_OF(guile_jobs))
{
    NEEDS_PLAIN_BUILD();
    job_compare(&guile_jobs[_i]);
}

static const struct job other_jobs[] = {
    {"cp " JOBS "words.neko . && nekoc words.neko && neko words.n", "3001 ", 15013},
    {"ecl --norc --shell " JOBS "records.lisp", "(T T T)", 20011},
    {"HOME=$PWD asy -noV -f eps -o out " JOBS "contours.asy && grep -v CreationDate out.eps",
     "curveto", 10007},
    {"nix-instantiate --store dummy:// --eval --strict " JOBS "packages.nix", "edges = 44470",
     15013},
};

TEST_LOOP(neko_ecl_asymptote_and_nix, COUNT_OF(other_jobs))
{
    NEEDS_PLAIN_BUILD();
    if (!getenv("RAMPGC_TEST_ALL_RUNTIMES"))
        SKIP("make test-runtimes installs and runs these");
    job_compare(&other_jobs[_i]);
}

static void write_drawing(const char *path)
{
    FILE *drawing = fopen(path, "w");
    ck_assert_ptr_nonnull(drawing);
    fputs("<svg xmlns='http://www.w3.org/2000/svg' width='400' height='400'>", drawing);
    for (unsigned shape = 0; shape < 6000; shape++)
        fprintf(drawing,
                "<g id='g%u' transform='rotate(%u 200 200)'><path d='M%u %uq9 %u 20 0z' "
                "style='fill:#%06x;opacity:0.%u'/></g>\n",
                shape, shape % 360, shape * 7 % 380, shape * 13 % 380, shape % 40,
                shape * 2654435761U >> 8, 1 + shape % 9);
    fputs("</svg>", drawing);
    ck_assert_int_eq(fclose(drawing), 0);
}

/* In its debugging mode it calls the GC_debug functions, which it always imports. */
TEST_LOOP(inkscape_exports_the_same_png, 2)
{
    NEEDS_PLAIN_BUILD();
    if (!getenv("RAMPGC_TEST_ALL_RUNTIMES"))
        SKIP("make test-runtimes installs and runs it");
    write_drawing(scratch_path("in.svg"));
    setenv("_INKSCAPE_GC", _i ? "debug" : "enable", true);
    job_compare(&(struct job){"rm -f out.png; HOME=$PWD inkscape in.svg -o out.png 2>log && "
                              "sha256sum out.png",
                              "  out.png", 1009});
}
