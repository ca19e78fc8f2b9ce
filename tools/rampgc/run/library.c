#include "tools/rampgc/run/library.h"

#include "folders.h"
#include "tools/rampgc/cli/cli.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY "rampgc/libgc.so.1"

static bool find_in(const char *programs, const char *libraries, char *found)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/" LIBRARY, programs, libraries);
    return access(path, R_OK) == 0 && realpath(dirname(path), found);
}

int library_put_first(void)
{
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return cli_fail(CLI_REFUSED, "cannot tell where rampgc is: %s", strerror(errno));
    const char *programs = dirname(program);
    char folder[PATH_MAX];
    bool installed = find_in(programs, LIBDIR_FROM_BINDIR, folder);
    if (!installed && !find_in(programs, "../lib", folder))
        return cli_fail(CLI_REFUSED, "cannot read %s/%s/" LIBRARY "; install it with rampgc",
                        programs, LIBDIR_FROM_BINDIR);
    /* The loader would take these as syntax, and quietly go on to the system's libgc. */
    if (strpbrk(folder, ":;$"))
        return cli_fail(CLI_REFUSED,
                        "LD_LIBRARY_PATH can't name %s; move it to a path without "
                        "':', ';' or '$'",
                        folder);

    /* An empty element would stand for the current folder. */
    const char *rest = getenv("LD_LIBRARY_PATH");
    char *path;
    if (asprintf(&path, "%s%s%s", folder, rest && *rest ? ":" : "", rest ? rest : "") < 0)
        return cli_fail(CLI_REFUSED, "out of memory");
    int failed = setenv("LD_LIBRARY_PATH", path, true);
    free(path);
    return failed ? cli_fail(CLI_REFUSED, "out of memory") : CLI_DONE;
}
