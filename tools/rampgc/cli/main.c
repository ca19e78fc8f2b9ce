#include "tools/rampgc/cli/cli.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "version.h"

static int print_usage(void)
{
    puts("usage: rampgc COMMAND [OPTIONS]\n");
    for (const struct cli_command *command = cli_commands(); command; command = command->next)
        printf("  %-9s %s\n", command->name, command->summary);
    puts("\nrampgc COMMAND --help describes a command, and rampgc --version prints the version.\n"
         "Exit status: 0 done, 1 a gate failed, 2 bad usage or input, 3 the system refused.");
    return CLI_DONE;
}

static int print_version(void)
{
    puts("rampgc " RAMPGC_VERSION);
    return CLI_DONE;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2)
        return cli_fail(CLI_BAD_INPUT, "no command given; see rampgc --help");
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
        return print_usage();
    if (strcmp(argv[1], "--version") == 0)
        return print_version();
    for (const struct cli_command *command = cli_commands(); command; command = command->next)
        if (strcmp(argv[1], command->name) == 0)
            return command->run(argc - 1, argv + 1);
    return cli_fail(CLI_BAD_INPUT, "unknown command '%s'; see rampgc --help", argv[1]);
}

int main(int argc, char **argv)
{
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_fail(CLI_REFUSED, "cannot write the output: %s", strerror(errno));
    return status;
}
