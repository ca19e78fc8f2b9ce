#include "tools/bench/plan.h"

#include "tools/bench/results.h"
#include "tools/bench/status.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/text.h"
#include "tools/workloads/number.h"

#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    A_DAY = 24 * 60 * 60
};

static const char usage[] =
    "usage: rampgc-bench [OPTION...] [WORKLOAD[:N][:MODE]...]\n"
    "\n"
    "Runs each case on rampgc and on its peers in turn, and checks every result.\n"
    "\n"
    "  --peers NAME,...    only these\n"
    "  --add NAME:WORKLOAD,...:COMMAND\n"
    "                      another peer; see docs/internals/benchmarks.md\n"
    "  --runs N            runs of each peer (5)\n"
    "  --cold-runs N       the same in cold cases, where each follows a wait (3)\n"
    "  --patience SECONDS  a peer gets no more than three runs of a case once they have\n"
    "                      taken this long, unless a target needs them (3)\n"
    "  --timeout SECONDS   a run that takes longer fails (300)\n"
    "  --out FOLDER        for results.md, results.json and results.svg (build/bench)\n"
    "  --keep              keep the cases there that are not run again\n"
    "\n"
    "Modes: warm (the default), limited (heaps of 2.5 times the live size), cold,\n"
    "pauses (rampgc's own alone), record (the cost of rampgc record).\n"
    "Exit status: 0 done, 1 a run failed or was wrong, 2 bad usage, 3 the system refused.\n";

static void print_usage(void)
{
    printf("%s\nWorkloads:", usage);
    for (const struct bench_workload *workload = bench_workloads; workload->name; workload++)
        printf(" %s:%" PRId64, workload->name, workload->default_n);
    fputs("\nPeers:", stdout);
    for (const struct peer *peer = built_in_peers; peer->name; peer++)
        printf(" %s", peer->name);
    fputs("\nDefault cases:", stdout);
    for (const char *const *text = default_cases; *text; text++)
        printf(" %s", *text);
    putchar('\n');
}

static bool has_peer(const struct plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->peer_count; i++)
        if (strcmp(plan->peers[i].name, name) == 0)
            return true;
    return false;
}

static void add_peer(struct plan *plan, struct peer peer)
{
    if (has_peer(plan, peer.name))
        errx(BENCH_BAD_INPUT, "there is a peer named %s already", peer.name);
    APPEND(plan->peers, plan->peer_count) = peer;
}

static bool is_built(const struct plan *plan, const struct peer *peer)
{
    char *path = text_format("%s/%s", plan->build, peer->needs ? peer->needs : "");
    bool built = access(path, F_OK) == 0;
    if (!built)
        warnx("%s is left out: there is no %s", peer->name, path);
    free(path);
    return built;
}

static void choose_peers(struct plan *plan, const char *chosen)
{
    char *names = chosen ? must(strdup(chosen)) : NULL;
    for (char *left = names; left;) {
        const char *name = strsep(&left, ",");
        if (!has_peer(plan, name))
            errx(BENCH_BAD_INPUT, "unknown peer '%s'; see rampgc-bench --help", name);
    }
    free(names);
    size_t kept = 0;
    for (size_t i = 0; i < plan->peer_count; i++)
        if ((!chosen || list_has(chosen, plan->peers[i].name)) && is_built(plan, &plan->peers[i]))
            plan->peers[kept++] = plan->peers[i];
    plan->peer_count = kept;
}

static void parse_options(struct plan *plan, int argc, char **argv)
{
    static const struct option options[] = {
        {"peers", required_argument, NULL, 'p'},    {"add", required_argument, NULL, 'a'},
        {"runs", required_argument, NULL, 'r'},     {"cold-runs", required_argument, NULL, 'c'},
        {"patience", required_argument, NULL, 'w'}, {"timeout", required_argument, NULL, 't'},
        {"out", required_argument, NULL, 'o'},      {"keep", no_argument, NULL, 'k'},
        {"help", no_argument, NULL, 'h'},           {0}};
    const char *chosen = NULL;
    for (int found; (found = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (found) {
        case 'p':
            chosen = optarg;
            break;
        case 'a':
            add_peer(plan, peer_parse(optarg));
            break;
        case 'r':
            plan->runs = (int)parse_number("--runs", optarg, 1, MOST_RUNS);
            break;
        case 'c':
            plan->cold_runs = (int)parse_number("--cold-runs", optarg, 1, MOST_RUNS);
            break;
        case 'w':
            plan->patience_seconds = (int)parse_number("--patience", optarg, 0, A_DAY);
            break;
        case 't':
            plan->timeout_seconds = (int)parse_number("--timeout", optarg, 1, A_DAY);
            break;
        case 'o':
            plan->out = optarg;
            break;
        case 'k':
            plan->keeps = true;
            break;
        case 'h':
            print_usage();
            exit(EXIT_SUCCESS);
        default:
            exit(BENCH_BAD_INPUT); /* getopt_long has said why */
        }
    }
    for (int i = optind; i < argc; i++)
        APPEND(plan->cases, plan->case_count) = case_parse(argv[i]);
    choose_peers(plan, chosen);
}

const struct plan *plan_parse(int argc, char **argv)
{
    static struct plan plan = {
        .runs = 5, .cold_runs = 3, .patience_seconds = 3, .timeout_seconds = 300};
    static char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        err(BENCH_REFUSED, "cannot find the program's own folder");
    plan.out = dirname(program);
    plan.build = dirname(must(strdup(plan.out)));
    const char *options = getenv("RAMPGC_OPTIONS");
    plan.options = must(strdup(options ? options : ""));
    for (const struct peer *peer = built_in_peers; peer->name; peer++)
        add_peer(&plan, *peer);
    parse_options(&plan, argc, argv);
    if (!plan.case_count)
        for (const char *const *text = default_cases; *text; text++)
            APPEND(plan.cases, plan.case_count) = case_parse(*text);
    return &plan;
}
