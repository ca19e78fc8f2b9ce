/* rampgc-arms: the measurements behind three-arms.sh. */
#include "tools/arms/arm.h"
#include "tools/arms/results.h"
#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/text.h"
#include "tools/workloads/number.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: rampgc-arms size [--peers N]       print the --live at which a busy round takes 10 ms\n"
    "       rampgc-arms run ARM [OPTION...]    run one arm, and print its times as JSON\n"
    "       rampgc-arms table FOLDER NAME...   print saved runs side by side, and write\n"
    "                                          FOLDER/results.json\n"
    "\n"
    "ARM is idle, boosted, busy or sliced. RAMPGC_OPTIONS overrides an arm's options.\n"
    "table reads FOLDER/NAME.json, and FOLDER/NAME.pftrace where the run was recorded.\n"
    "\n"
    "  --live KIB     the size of the live heap (what size finds)\n"
    "  --rounds N     rounds to measure (20)\n"
    "  --warmup N     rounds before those, in which a new thread cools down (12)\n"
    "  --sleep MS     how long idle and boosted sleep before each round (1000)\n"
    "  --peers N      peers that each round shares with a stand-in foreign heap (0)\n";

#define JSON_FORMAT JSON_REAL_PRECISION(7)

static size_t parse_count(const char *option, int64_t least, int64_t most)
{
    return (size_t)parse_number(option, optarg, least, most);
}

static struct series parse_options(int argc, char **argv)
{
    static const struct option options[] = {
        {"live", required_argument, NULL, 'l'},
        {"rounds", required_argument, NULL, 'r'},
        {"warmup", required_argument, NULL, 'w'},
        {"sleep", required_argument, NULL, 's'},
        {"peers", required_argument, NULL, 'p'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct series series = {.rounds = 20, .warmups = 12, .sleep_ms = 1000};
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        switch (option) {
        case 'l':
            series.live_kib = parse_count("--live", 4, 4 << 20);
            break;
        case 'r':
            series.rounds = parse_count("--rounds", 1, 10000);
            break;
        case 'w':
            series.warmups = parse_count("--warmup", 0, 10000);
            break;
        case 's':
            series.sleep_ms = parse_count("--sleep", 0, 60000);
            break;
        case 'p':
            series.peers = parse_count("--peers", 0, 100000);
            break;
        case 'h':
            fputs(usage, stdout);
            exit(CLI_DONE);
        default:
            exit(cli_fail(CLI_BAD_INPUT, "%s %s; see rampgc-arms --help",
                          option == ':' ? "no value for" : "unknown option", argv[optind - 1]));
        }
    }
    return series;
}

static int fail_lost_object(void)
{
    return cli_fail(CLI_GATE_FAILED, "the collector lost a live object; run again with "
                                     "RAMPGC_OPTIONS=verify=1 to find out where");
}

static bool settle_size(struct series *series)
{
    if (!series->live_kib)
        series->live_kib = arm_find_live_kib(series->peers);
    return series->live_kib != 0;
}

static int print_size(struct series *series)
{
    if (!settle_size(series))
        return fail_lost_object();
    printf("%zu\n", series->live_kib);
    return CLI_DONE;
}

static int print_run(const char *name, struct series *series)
{
    const struct arm *arm = arm_named(name);
    if (!arm)
        return cli_fail(CLI_BAD_INPUT, "no arm '%s'; use idle, boosted, busy or sliced", name);
    json_t *run = settle_size(series) ? arm_run(arm, series) : NULL;
    if (!run)
        return fail_lost_object();
    json_dumpf(run, stdout, JSON_FORMAT);
    putchar('\n');
    json_decref(run);
    return CLI_DONE;
}

static int print_table(const char *folder, char *const *names, size_t count)
{
    json_t *results = results_gather(folder, names, count);
    if (!results)
        return CLI_BAD_INPUT;
    results_print(stdout, results);
    char *path = text_format("%s/results.json", folder);
    int status = CLI_DONE;
    if (json_dump_file(results, path, JSON_FORMAT | JSON_INDENT(2)) != 0)
        status = cli_fail(CLI_REFUSED, "cannot write %s: %s", path, strerror(errno));
    free(path);
    json_decref(results);
    return status;
}

static int dispatch(char **words, size_t count, struct series *series)
{
    if (count == 1 && strcmp(words[0], "size") == 0)
        return print_size(series);
    if (count == 2 && strcmp(words[0], "run") == 0)
        return print_run(words[1], series);
    if (count > 2 && strcmp(words[0], "table") == 0)
        return print_table(words[1], words + 2, count - 2);
    return cli_fail(CLI_BAD_INPUT, "expected size, run ARM or table FOLDER NAME...; see "
                                   "rampgc-arms --help");
}

int main(int argc, char **argv)
{
    struct series series = parse_options(argc, argv);
    int status = dispatch(argv + optind, (size_t)(argc - optind), &series);
    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_fail(CLI_REFUSED, "cannot write the output: %s", strerror(errno));
    return status;
}
