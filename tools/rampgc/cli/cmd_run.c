#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/run/library.h"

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
    int status = library_put_first();
    if (status != CLI_DONE)
        return status;
    if (trace)
        return cli_record_command(trace, command);
    execvp(*command, command);
    return cli_fail(CLI_BAD_INPUT, "cannot run %s: %s", *command, strerror(errno));
}

CLI_COMMAND("run", "run a program that uses libgc on rampgc instead", run)
