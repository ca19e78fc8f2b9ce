#include <errno.h>
#include <getopt.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "folders.h"
#include "tools/rampgc/cli/cli.h"

#define LIBRARY "rampgc/libgc.so.1"

static const char usage[] =
    "usage: rampgc run [--record FILE] -- COMMAND...\n"
    "\n"
    "Runs a program that is linked against libgc, and its children, on rampgc's libgc.so.1.\n"
    "The exit status is the command's. RAMPGC_OPTIONS applies.\n"
    "\n"
    "      --record FILE     also trace it, as rampgc record does; that needs root\n"
    "  -h, --help\n";

enum {
    OPTION_RECORD = 256
};

static bool find_in(const char *programs, const char *libraries, char *found)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/" LIBRARY, programs, libraries);
    return access(path, R_OK) == 0 && realpath(dirname(path), found);
}

/* In this process's LD_LIBRARY_PATH. Returns an exit status, having said what went wrong. */
static int put_library_first(void)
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

static int run(int argc, char **argv)
{
    static const struct option known[] = {
        {"record", required_argument, NULL, OPTION_RECORD},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const char *trace = NULL;
    for (int option; (option = getopt_long(argc, argv, "+:h", known, NULL)) != -1;) {
        if (option == 'h') {
            fputs(usage, stdout);
            return CLI_DONE;
        }
        if (option != OPTION_RECORD)
            return cli_bad_option(option, argv);
        trace = optarg;
    }
    char **command = argv + optind;
    if (!*command)
        return cli_fail(CLI_BAD_INPUT, "say what to run: rampgc run -- COMMAND");
    if (trace && (!*trace || strcmp(trace, "-") == 0))
        return cli_fail(CLI_BAD_INPUT, "--record takes a file or a pipe, not '%s'", trace);
    int status = put_library_first();
    if (status != CLI_DONE)
        return status;
    if (trace)
        return cli_record_command(trace, command);
    execvp(*command, command);
    return cli_fail(CLI_BAD_INPUT, "cannot run %s: %s", *command, strerror(errno));
}

CLI_COMMAND("run", "run a program that uses libgc on rampgc instead", run)
