#include "tools/rampgc/boost/escort.h"
#include "tools/rampgc/cli/cli.h"

#include <getopt.h>
#include <limits.h>

static const char usage[] =
    "usage: rampgc boost [--clamp N] (--thread GLOB... | --preset NAME) (-p PID | -- COMMAND...)\n"
    "\n"
    "Keeps a clamp on the collector threads of any program and its children, so that they run\n"
    "at a high clock as soon as they wake. It puts the clamps back when the program ends, or on\n"
    "Ctrl-C.\n"
    "\n"
    "      --clamp N         the threads' uclamp_min, from 1 to 1024 (1024)\n"
    "      --thread GLOB     the threads so named; give it as often as needed\n"
    "      --preset NAME     a runtime's collector threads: " PRESET_NAMES "\n"
    "  -p, --pid PID         a running process\n"
    "  -h, --help\n";

struct boost_arguments {
    struct choice choice;
    long clamp;
    long pid;
    bool help;
};

static int parse_option(struct boost_arguments *arguments, int option, char **argv)
{
    switch (option) {
    case 'c':
        return cli_number("--clamp", 1, RAMP_CLAMP_MAX, &arguments->clamp);
    case 't':
        return choice_add_glob(&arguments->choice, optarg);
    case 'P':
        return choice_set_preset(&arguments->choice, optarg);
    case 'p':
        if (arguments->pid)
            return cli_fail(CLI_BAD_INPUT, "-p is given twice; boost their common parent");
        return cli_number("-p", 1, INT_MAX, &arguments->pid);
    case 'h':
        arguments->help = true;
        return CLI_DONE;
    default:
        return cli_bad_option(option, argv);
    }
}

static int boost(const struct boost_arguments *arguments, char **command)
{
    if (!choice_is_made(&arguments->choice))
        return cli_fail(CLI_BAD_INPUT, "say which threads to clamp: --thread GLOB, or --preset "
                                       "with " PRESET_NAMES);
    if (!arguments->pid == !*command)
        return cli_fail(CLI_BAD_INPUT, "say what to boost: either -p PID or -- COMMAND");
    /* The command shares standard error, so a line must go out in one piece. */
    setvbuf(stderr, NULL, _IOLBF, 0);
    struct keeper_config config = {.choice = &arguments->choice,
                                   .clamp = (int)arguments->clamp,
                                   .pid = (int)arguments->pid,
                                   .root = "",
                                   .out = stderr};
    return config.pid ? escort_process(&config) : escort_command(config, command);
}

static int run_boost(int argc, char **argv)
{
    static const struct option known[] = {
        {"clamp", required_argument, NULL, 'c'},  {"thread", required_argument, NULL, 't'},
        {"preset", required_argument, NULL, 'P'}, {"pid", required_argument, NULL, 'p'},
        {"help", no_argument, NULL, 'h'},         {0},
    };
    struct boost_arguments arguments = {.clamp = RAMP_CLAMP_MAX};
    int status = CLI_DONE;
    for (int option; !status && (option = getopt_long(argc, argv, "+:p:h", known, NULL)) != -1;)
        status = parse_option(&arguments, option, argv);
    if (status == CLI_DONE && arguments.help)
        fputs(usage, stdout);
    else if (status == CLI_DONE)
        status = boost(&arguments, argv + optind);
    choice_free(&arguments.choice);
    return status;
}

CLI_COMMAND("boost", "keep a clamp on the collector threads of any program", run_boost)
