#include "tools/bench/plan.h"

#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/text.h"
#include "tools/rampgc/experiment/child.h"
#include "tools/workloads/number.h"

#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define MOST_RUNS 99
#define A_DAY (24 * 60 * 60)

static const char usage[] =
    "usage: rampgc-bench [OPTION...] [WORKLOAD[:N][:MODE]...]\n"
    "       rampgc-bench --jobs runtimes|ruby [OPTION...] [JOB...]\n"
    "\n"
    "Runs each case on rampgc and on its peers in turn, and checks every result. With --jobs it\n"
    "runs real programs on their own collector and on ours, from the top of the source tree.\n"
    "\n"
    "  --peers NAME,...    only these of the peers below\n"
    "  --add NAME:WORKLOAD,...:COMMAND\n"
    "                      another peer; see docs/internals/benchmarks.md\n"
    "  --runs N            runs of each peer (5)\n"
    "  --cold-runs N       the same in cold cases, where each follows a wait (3)\n"
    "  --patience SECONDS  a peer gets no more than three runs of a case once they have\n"
    "                      taken this long, unless a target needs them (3)\n"
    "  --timeout SECONDS   a run that takes longer fails (300)\n"
    "  --out FOLDER        for results.md, results.json and results.svg, or for the jobs' files\n"
    "                      (build/bench)\n"
    "  --keep              keep the cases there that are not run again\n"
    "  --library FOLDER    with --jobs: where our libgc.so.1 is, or the Ruby of make own-ruby\n"
    "\n"
    "Modes: warm (the default), limited (heaps of 2.5 times the live size), cold,\n"
    "pauses (rampgc's own alone), record (the cost of rampgc record).\n"
    "Exit status: 0 done, 1 a run failed or was wrong, 2 bad usage, 3 the system refused.\n";

static _Noreturn void print_usage(void)
{
    printf("%s\nWorkloads:", usage);
    for (const struct bench_workload *workload = bench_workloads; workload->name; workload++)
        printf(" %s:%" PRId64, workload->name, workload->default_n);
    fputs("\nPeers:", stdout);
    for (const struct peer *peer = built_in_peers; peer->name; peer++)
        printf(" %s", peer->name);
    printf("\nDefault cases: %s\n", default_cases);
    exit(CLI_DONE);
}

static void add_peer(struct plan *plan, struct peer peer)
{
    if (peer_named(plan->peers, peer.name))
        errx(CLI_BAD_INPUT, "there is a peer named %s already", peer.name);
    if (plan->peer_count == MOST_ARMS)
        errx(CLI_BAD_INPUT, "too many peers; the limit is %d", MOST_ARMS);
    plan->peers[plan->peer_count++] = peer;
}

/* Says why not, if the user may expect the peer. */
static bool will_run(const struct plan *plan, const struct peer *peer, bool is_asked_for)
{
    char *path = text_format("%s/%s", plan->build, peer->needs ? peer->needs : "");
    bool is_built = access(path, F_OK) == 0, has_case = false;
    for (size_t i = 0; i < plan->case_count; i++)
        has_case |= peer_takes_part(peer, &plan->cases[i]);
    if (!is_built)
        warnx("%s is left out: there is no %s", peer->name, path);
    else if (!has_case && is_asked_for)
        warnx("%s is left out: it runs none of these workloads in these modes", peer->name);
    free(path);
    return is_built && has_case;
}

/* An added peer was asked for, whatever `chosen` says. */
static void choose_peers(struct plan *plan, const char *chosen)
{
    for (char *left = chosen ? strdupa(chosen) : NULL, *name; (name = strsep(&left, ","));)
        if (!peer_named(plan->peers, name))
            errx(CLI_BAD_INPUT, "unknown peer '%s'; see rampgc-bench --help", name);
    size_t kept = 0;
    for (const struct peer *peer = plan->peers; peer->name; peer++) {
        bool is_asked_for =
            !peer_named(built_in_peers, peer->name) || (chosen && list_has(chosen, peer->name));
        if ((is_asked_for || !chosen) && will_run(plan, peer, is_asked_for))
            plan->peers[kept++] = *peer;
    }
    plan->peer_count = kept;
    plan->peers[kept].name = NULL;
}

/* Returns the list of --peers, or NULL. */
static const char *parse_options(struct plan *plan, int argc, char **argv)
{
    static const struct option options[] = {
        {"peers", required_argument, NULL, 'p'},    {"add", required_argument, NULL, 'a'},
        {"runs", required_argument, NULL, 'r'},     {"cold-runs", required_argument, NULL, 'c'},
        {"patience", required_argument, NULL, 'w'}, {"timeout", required_argument, NULL, 't'},
        {"out", required_argument, NULL, 'o'},      {"keep", no_argument, NULL, 'k'},
        {"jobs", required_argument, NULL, 'j'},     {"library", required_argument, NULL, 'l'},
        {"help", no_argument, NULL, 'h'},           {0}};
    const char *chosen = NULL;
    for (int found; (found = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (found == 'p')
            chosen = optarg;
        else if (found == 'a')
            add_peer(plan, peer_parse(optarg));
        else if (found == 'r')
            plan->runs = (size_t)parse_number("--runs", optarg, 1, MOST_RUNS);
        else if (found == 'c')
            plan->cold_runs = (size_t)parse_number("--cold-runs", optarg, 1, MOST_RUNS);
        else if (found == 'w')
            plan->patience_seconds = (int)parse_number("--patience", optarg, 0, A_DAY);
        else if (found == 't')
            plan->timeout_seconds = (int)parse_number("--timeout", optarg, 1, A_DAY);
        else if (found == 'o')
            plan->out = optarg;
        else if (found == 'k')
            plan->keeps = true;
        else if (found == 'j')
            plan->suite = optarg;
        else if (found == 'l')
            setenv("BENCH_LIBRARY", optarg, true);
        else if (found == 'h')
            print_usage();
        else
            exit(CLI_BAD_INPUT); /* getopt_long has said why */
    }
    return chosen;
}

const struct plan *plan_parse(int argc, char **argv)
{
    static struct plan plan = {
        .runs = 5, .cold_runs = 3, .patience_seconds = 3, .timeout_seconds = 300};
    static char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        err(CLI_REFUSED, "cannot find the program's own folder");
    plan.out = dirname(program);
    plan.build = dirname(must(strdup(plan.out)));
    plan.options = OPTIONS_JOIN(getenv("RAMPGC_OPTIONS"));
    for (const struct peer *peer = built_in_peers; peer->name; peer++)
        add_peer(&plan, *peer);
    const char *chosen = parse_options(&plan, argc, argv);
    setenv("BENCH_BUILD", plan.build, true);
    plan.jobs = argv + optind;
    if (plan.suite &&
        (chosen || plan.keeps || !peer_named(built_in_peers, plan.peers[plan.peer_count - 1].name)))
        errx(CLI_BAD_INPUT, "--jobs takes no --peers, --add or --keep");
    if (plan.suite)
        return &plan;
    for (int i = optind; i < argc; i++)
        APPEND(plan.cases, plan.case_count) = case_parse(argv[i]);
    for (char *left = optind < argc ? NULL : strdupa(default_cases); left;)
        APPEND(plan.cases, plan.case_count) = case_parse(strsep(&left, " "));
    choose_peers(&plan, chosen);
    return &plan;
}
