/* rampgc-bench-ruby: one Ruby, on its default collector and on ours. */
#include "tools/bench/child.h"
#include "tools/bench/machine.h"
#include "tools/bench/markdown_table.h"
#include "tools/bench/results.h"
#include "tools/bench/status.h"
#include "tools/workloads/meter.h"
#include "tools/workloads/number.h"

#include <err.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TIMEOUT_SECONDS 600
#define WARM_BYTES ((size_t)1536 << 20) /* more than any job takes */

static const char usage[] =
    "usage: rampgc-bench-ruby [--runs N] FOLDER SCRIPT...\n"
    "\n"
    "Runs each script on Ruby's default collector and on ours in turn, 5 times by default.\n"
    "FOLDER is where `make bench-ruby` built Ruby. Start it at the top of the source tree.\n"
    "\n"
    "Exit status: 0 done, 1 a run failed or was wrong, 2 bad usage, 3 the system refused.\n";

enum arm {
    ON_DEFAULT,
    ON_OURS,
    ARMS
};

static const char *const arm_names[] = {"default", "rampgc"};

enum column {
    WALL_S,
    CPU_S,
    PAUSE_MS,
    PEAK_MIB,
    SHARED_MIB,
    COLUMNS
};

struct job {
    const char *script;
    char *output; /* of its first run */
    struct series of[ARMS][COLUMNS];
};

/* The longest pause and the largest peak of any process, and the least that a worker shared. The
 * parent's line is the last. */
static void add_meters(struct job *job, enum arm arm, char *lines)
{
    double pause_ns = 0, peak_kib = 0, shared_kib = NAN;
    if (!*lines)
        errx(BENCH_RUN_FAILED, "%s ended without its at_exit handlers", job->script);
    while (*lines) {
        char *line = strsep(&lines, "\n");
        if (strcmp(strsep(&line, " "), arm_names[arm]) != 0 || !line || !lines)
            errx(BENCH_RUN_FAILED, "%s did not run on %s", job->script, arm_names[arm]);
        pause_ns = fmax(pause_ns, strtod(line, &line));
        peak_kib = fmax(peak_kib, strtod(line, &line));
        shared_kib = *lines ? fmin(shared_kib, strtod(line, NULL)) : shared_kib;
    }
    series_add(&job->of[arm][PAUSE_MS], pause_ns / 1e6);
    series_add(&job->of[arm][PEAK_MIB], peak_kib / 1024);
    if (!isnan(shared_kib))
        series_add(&job->of[arm][SHARED_MIB], shared_kib / 1024);
}

static void run(const char *folder, struct job *job, enum arm arm)
{
    struct scratch meters = scratch_open();
    if (setenv("METER_FILE", meters.path, true) != 0 || setenv("FOLDER", folder, true) != 0 ||
        setenv("SCRIPT", job->script, true) != 0 ||
        (arm == ON_OURS ? setenv("RUBY_GC_LIBRARY", "rampgc", true) : unsetenv("RUBY_GC_LIBRARY")))
        err(BENCH_REFUSED, "cannot set the environment");
    memory_warm(WARM_BYTES);
    int64_t start = now_ns();
    struct child child = child_run("\"$FOLDER/install/bin/ruby\" -I\"$FOLDER/extensions\" "
                                   "-Itools/bench/ruby -rmeter -- \"$SCRIPT\"",
                                   TIMEOUT_SECONDS);
    series_add(&job->of[arm][WALL_S], (double)(now_ns() - start) / 1e9);
    series_add(&job->of[arm][CPU_S], child_cpu_seconds(&child));
    if (*child.failure)
        errx(BENCH_RUN_FAILED, "%s on %s %s", job->script, arm_names[arm], child.failure);
    char *output = scratch_close(child.output);
    if (job->output && strcmp(output, job->output) != 0)
        errx(BENCH_RUN_FAILED, "%s on %s printed another result", job->script, arm_names[arm]);
    free(job->output);
    job->output = output;
    char *lines = scratch_close(meters);
    add_meters(job, arm, lines);
    free(lines);
}

/* Returns the ratio of the wall times. */
static double add_row(struct table *table, const struct job *job)
{
    const char *name = strrchr(job->script, '/') ? strrchr(job->script, '/') + 1 : job->script;
    table_cell(table, "%.*s", (int)strcspn(name, "."), name);
    for (size_t index = 0; index < COLUMNS; index++) {
        double theirs = series_median(&job->of[ON_DEFAULT][index]);
        double ours = series_median(&job->of[ON_OURS][index]);
        if (isnan(ours))
            table_cell(table, "-");
        else
            table_cell(table, "%s / %s (%.2f)", figure_rounded(ours).text,
                       figure_rounded(theirs).text, ours / theirs);
    }
    return series_median(&job->of[ON_OURS][WALL_S]) / series_median(&job->of[ON_DEFAULT][WALL_S]);
}

static int parse_runs(int argc, char **argv)
{
    static const struct option options[] = {
        {"runs", required_argument, NULL, 'r'}, {"help", no_argument, NULL, 'h'}, {0}};
    int runs = 5;
    int found;
    while ((found = getopt_long(argc, argv, "h", options, NULL)) == 'r')
        runs = (int)parse_number("--runs", optarg, 1, MOST_RUNS);
    if (found == -1 && argc - optind >= 2)
        return runs;
    fputs(usage, found == 'h' ? stdout : stderr);
    exit(found == 'h' ? EXIT_SUCCESS : BENCH_BAD_INPUT);
}

int main(int argc, char **argv)
{
    int runs = parse_runs(argc, argv);
    struct table table = table_start(
        "job|wall time, s|CPU time, s|longest pause, ms|peak RSS, MiB|a worker shares, MiB", 1);
    double logarithms = 0;
    for (int index = optind + 1; index < argc; index++) {
        struct job job = {.script = argv[index]};
        for (int round = 0; round < runs; round++) {
            fprintf(stderr, "%s: round %d of %d\n", job.script, round + 1, runs);
            for (int place = 0; place < ARMS; place++)
                run(argv[optind], &job, (enum arm)((round + place) % ARMS));
        }
        logarithms += log(add_row(&table, &job));
        free(job.output);
    }
    table_finish(stdout, NULL, &table);
    printf("Ours / the default's (ratio). The geometric mean of the wall times' ratios is %.2f.\n"
           "Medians of %d run%s on %s.\n",
           exp(logarithms / (argc - optind - 1)), runs, runs > 1 ? "s" : "", machine_description());
    if (fflush(stdout) != 0)
        err(BENCH_REFUSED, "cannot write the output");
    return EXIT_SUCCESS;
}
