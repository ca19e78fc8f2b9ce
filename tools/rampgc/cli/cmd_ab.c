#include "tools/rampgc/ab/show.h"
#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/output.h"
#include "tools/rampgc/experiment/child.h"
#include "tools/rampgc/report/request.h"

#include <errno.h>
#include <getopt.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char usage[] =
    "usage: rampgc ab --arm NAME:OPTIONS --arm NAME:OPTIONS... [OPTIONS] -- COMMAND...\n"
    "       rampgc ab --sweep CLAMPS [OPTIONS] -- COMMAND...\n"
    "\n"
    "Runs the command under each arm's RAMPGC_OPTIONS, interleaved in random order, and says\n"
    "whether one arm's collections are faster than all the others', and what its runs cost.\n"
    "\n"
    "  --arm NAME:OPTIONS  such as idle:boost=off or boosted:boost=1024,nursery=4m\n"
    "  --sweep CLAMPS      an arm for each clamp, as in 0,256,512,1024\n"
    "  --runs N            runs of each arm (10)\n"
    "  --warmup ROUNDS     rounds to drop from the start of each run (8, but at most half; none\n"
    "                      with --preset)\n"
    "  --span GLOB         the span to measure (gc.major)\n"
    "  --preset NAME       set each arm's boost=N from outside, as rampgc boost does, and time\n"
    "                      the collections of " PRESET_NAMES "\n"
    "  --thread GLOB       the same for these threads of any program; give it as often as needed\n"
    "  --no-bpf            use the collector's own times, as where BPF is refused\n"
    "  --max-mhz LIST, --capacity LIST  as for rampgc report\n"
    "  --json              print JSON\n"
    "  --csv               print CSV, a row for each round\n"
    "  --html OUT          also write a page with charts to OUT\n"
    "  --out FOLDER        keep each arm's latest recording and output there, and results.json\n";

struct arguments {
    struct experiment experiment;
    struct arm_argument {
        int (*add)(struct experiment *experiment, const char *text);
        const char *text;
    } * arms;
    size_t arm_count;
    void (*print)(FILE *out, const void *results); /* NULL for text */
    const char *html_path;
    bool help;
};

static int parse_text(const char *option, const char **text)
{
    if (*text || !*optarg)
        return cli_fail(CLI_BAD_INPUT, "%s takes one value, which can't be empty", option);
    *text = optarg;
    return CLI_DONE;
}

static int choose_format(struct arguments *arguments, void (*print)(FILE *, const void *))
{
    if (arguments->print && arguments->print != print)
        return cli_fail(CLI_BAD_INPUT,
                        "--json, --csv and --html - all print to standard output; choose one");
    arguments->print = print;
    return CLI_DONE;
}

static int parse_option(struct arguments *arguments, int option, char **argv)
{
    struct experiment *experiment = &arguments->experiment;
    switch (option) {
    case 'a':
    case 'S':
        APPEND(arguments->arms, arguments->arm_count) = (struct arm_argument){
            option == 'a' ? experiment_add_arm : experiment_add_sweep, optarg};
        return CLI_DONE;
    case 'r':
        return cli_number("--runs", 1, AB_MAX_RUNS, &experiment->runs);
    case 'w':
        return cli_number("--warmup", 0, 1000000, &experiment->warmup);
    case 's':
        return parse_text("--span", &experiment->span_glob);
    case 't':
        return choice_add_glob(&experiment->choice, optarg);
    case 'P':
        return choice_set_preset(&experiment->choice, optarg);
    case 'n':
        experiment->traced = false;
        return CLI_DONE;
    case 'm':
        return parse_max_mhz(&experiment->reference, optarg);
    case 'k':
        return parse_capacities(&experiment->reference, optarg);
    case 'j':
        return choose_format(arguments, results_to_json);
    case 'c':
        return choose_format(arguments, results_to_csv);
    case 'H':
        return strcmp(optarg, "-") == 0 ? choose_format(arguments, results_to_html)
                                        : parse_text("--html", &arguments->html_path);
    case 'o':
        return parse_text("--out", &experiment->out);
    case 'h':
        arguments->help = true;
        return CLI_DONE;
    default:
        return cli_bad_option(option, argv);
    }
}

static int refuse_path(const char *path, int error)
{
    return cli_fail(error == ENOENT || error == ENOTDIR ? CLI_BAD_INPUT : CLI_REFUSED,
                    "cannot write %s: %s; choose another place", path, strerror(error));
}

/* Finds a mistyped path before the runs, which can take long. */
static int check_folder_of(const char *path)
{
    char *copy = must(strdup(path));
    int error = access(path, W_OK) == 0 || access(dirname(copy), W_OK) == 0 ? 0 : errno;
    free(copy);
    return error ? refuse_path(path, error) : CLI_DONE;
}

static int parse(struct arguments *arguments, int argc, char **argv)
{
    static const struct option options[] = {
        {"arm", required_argument, NULL, 'a'},     {"sweep", required_argument, NULL, 'S'},
        {"runs", required_argument, NULL, 'r'},    {"warmup", required_argument, NULL, 'w'},
        {"span", required_argument, NULL, 's'},    {"thread", required_argument, NULL, 't'},
        {"preset", required_argument, NULL, 'P'},  {"no-bpf", no_argument, NULL, 'n'},
        {"max-mhz", required_argument, NULL, 'm'}, {"capacity", required_argument, NULL, 'k'},
        {"json", no_argument, NULL, 'j'},          {"csv", no_argument, NULL, 'c'},
        {"html", required_argument, NULL, 'H'},    {"out", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},          {0},
    };
    struct experiment *experiment = &arguments->experiment;
    int status = CLI_DONE;
    for (int option; !status && (option = getopt_long(argc, argv, "+:h", options, NULL)) != -1;)
        status = parse_option(arguments, option, argv);
    for (size_t i = 0; i < arguments->arm_count && !status; i++)
        status = arguments->arms[i].add(experiment, arguments->arms[i].text);
    if (status || arguments->help)
        return status;
    if (experiment->arm_count < 2)
        return cli_fail(CLI_BAD_INPUT, "give two arms or more, as in --arm idle:boost=off "
                                       "--arm boosted:boost=1024, or --sweep 0,512,1024");
    if (optind == argc)
        return cli_fail(CLI_BAD_INPUT, "no command to run; put it after --");
    experiment->command = argv + optind;
    /* Such a runtime's early pauses differ as its heap grows, and its own log counts them all. */
    if (experiment->choice.preset && experiment->warmup == AB_WARMUP_AUTO)
        experiment->warmup = 0;
    if (!experiment->span_glob && !choice_is_made(&experiment->choice))
        experiment->span_glob = "gc.major";
    if (experiment->out && mkdir(experiment->out, 0777) != 0 && errno != EEXIST)
        return refuse_path(experiment->out, errno);
    return arguments->html_path ? check_folder_of(arguments->html_path) : CLI_DONE;
}

/* Shows what there is, even after a failure or a signal. */
static int show(struct arguments *arguments, const char *results_path)
{
    struct experiment *experiment = &arguments->experiment;
    verdict_warn(experiment);
    print_warnings(&experiment->warnings);
    (arguments->print ? arguments->print : results_to_text)(stdout, experiment);
    int status = results_path ? output_write(results_path, results_by_arm, experiment) : CLI_DONE;
    const char *page = arguments->html_path;
    int page_status = page ? output_write(page, results_to_html, experiment) : CLI_DONE;
    return status ? status : page_status;
}

static int run_and_show(struct arguments *arguments)
{
    struct experiment *experiment = &arguments->experiment;
    /* Or the first run would use up the input that the others get none of. */
    if (!freopen("/dev/null", "r", stdin))
        return cli_fail(CLI_REFUSED, "cannot open /dev/null: %s", strerror(errno));
    char *results_path = experiment->out ? text_format("%s/results.json", experiment->out) : NULL;
    if (results_path)
        unlink(results_path);
    int status = experiment_run(experiment);
    int show_status = experiment->arm_count ? show(arguments, results_path) : CLI_DONE;
    free(results_path);
    if (stop_signal()) {
        fflush(stdout);
        signal(stop_signal(), SIG_DFL);
        raise(stop_signal());
    }
    return status ? status : show_status;
}

static int run_ab(int argc, char **argv)
{
    char *base_options = OPTIONS_JOIN(getenv("RAMPGC_OPTIONS"));
    struct arguments arguments = {.experiment = {.base_options = base_options,
                                                 .root = "",
                                                 .runs = 10,
                                                 .warmup = AB_WARMUP_AUTO,
                                                 .traced = true}};
    int status = parse(&arguments, argc, argv);
    if (status == CLI_DONE && arguments.help)
        fputs(usage, stdout);
    else if (status == CLI_DONE)
        status = run_and_show(&arguments);
    experiment_free(&arguments.experiment);
    free(arguments.arms);
    free(base_options);
    return status;
}

CLI_COMMAND("ab", "run a command under two or more sets of options, and name the faster", run_ab)
