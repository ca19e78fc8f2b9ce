/* What every subcommand of `rampgc` shares: its registration, exit statuses and error lines. */
#ifndef RAMPGC_TOOLS_CLI_CLI_H
#define RAMPGC_TOOLS_CLI_CLI_H

enum cli_status {
    CLI_DONE = 0,
    CLI_GATE_FAILED = 1,
    CLI_BAD_INPUT = 2,
    CLI_REFUSED = 3,
};

struct cli_command {
    const char *name;
    const char *summary;
    /* argv[0] is the subcommand's name. Returns the exit status. */
    int (*run)(int argc, char **argv);
    struct cli_command *next;
};

void cli_register(struct cli_command *command);

/* The registered commands, in the order of their names. */
const struct cli_command *cli_commands(void);

#define CLI_COMMAND(name, summary, run)                              \
    __attribute__((constructor)) static void register_command(void)  \
    {                                                                \
        static struct cli_command command = {name, summary, run, 0}; \
        cli_register(&command);                                      \
    }

/* Prints "rampgc: MESSAGE" as one line on standard error, and returns `status`. */
__attribute__((format(printf, 2, 3))) int cli_fail(enum cli_status status, const char *format, ...);

/* For getopt_long's '?' and ':', with an option string that starts with ':' or "+:". */
int cli_bad_option(int result, char **argv);

/* Reads `optarg` as the value of `option`. Returns an exit status. */
int cli_number(const char *option, long least, long most, long *number);

/* Records a command as `rampgc record` does by default. Once that has worked, the exit status is
 * the command's own. */
int cli_record_command(const char *output, char **command);

#endif
