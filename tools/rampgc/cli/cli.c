#include "tools/rampgc/cli/cli.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct cli_command *commands;

void cli_register(struct cli_command *command)
{
    struct cli_command **link = &commands;
    while (*link && strcmp((*link)->name, command->name) < 0)
        link = &(*link)->next;
    command->next = *link;
    *link = command;
}

const struct cli_command *cli_commands(void)
{
    return commands;
}

int cli_fail(enum cli_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("rampgc: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return (int)status;
}

int cli_bad_option(int result, char **argv)
{
    const char *option = argv[optind - 1];
    if (result == ':')
        return cli_fail(CLI_BAD_INPUT, "%s needs a value; see rampgc %s --help", option, argv[0]);
    /* Inside a cluster such as -xy, optind has not moved past the option yet. */
    char letter[] = {'-', (char)optopt, '\0'};
    if (optopt && strncmp(option, "--", 2) != 0)
        option = letter;
    return cli_fail(CLI_BAD_INPUT, "unknown option %s; see rampgc %s --help", option, argv[0]);
}

int cli_number(const char *option, long least, long most, long *number)
{
    char *end;
    *number = strtol(optarg, &end, 10);
    if (end != optarg && !*end && *number >= least && *number <= most)
        return CLI_DONE;
    return cli_fail(CLI_BAD_INPUT, "%s '%s': write a whole number from %ld to %ld", option, optarg,
                    least, most);
}
