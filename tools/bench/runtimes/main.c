/* rampgc-bench-runtimes: programs that are linked against libgc, on libgc and on our library. */
#include "tools/bench/machine.h"
#include "tools/bench/runtimes/job.h"
#include "tools/bench/status.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/text.h"
#include "tools/workloads/number.h"

#include <err.h>
#include <getopt.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "usage: rampgc-bench-runtimes [OPTION...] [JOB...]\n"
    "\n"
    "Runs each job on the system's libgc, on ours, and on ours with dirty=off, in turn.\n"
    "Start it at the top of the source tree. RAMPGC_OPTIONS applies to both of our arms.\n"
    "\n"
    "  --runs N          runs of each arm (5)\n"
    "  --library FOLDER  where our libgc.so.1 is (build/lib/rampgc)\n"
    "  --work FOLDER     for the jobs' inputs and outputs (build/bench/runtimes)\n"
    "\n"
    "Exit status: 0 done, 1 a run failed or was wrong, 2 bad usage, 3 the system refused.\n"
    "\n"
    "Jobs:";

/* Their names last until the program ends, and NULL follows the last. */
static char **find_jobs(void)
{
    static glob_t found;
    if (glob(RUNTIMES_FOLDER "/jobs/*.sh", 0, NULL, &found) != 0)
        errx(BENCH_BAD_INPUT,
             "no jobs in " RUNTIMES_FOLDER "; start at the top of the source tree");
    for (char **path = found.gl_pathv; *path; path++) {
        *strrchr(*path, '.') = '\0';
        const char *name = strrchr(*path, '/') + 1;
        memmove(*path, name, strlen(name) + 1);
    }
    return found.gl_pathv;
}

static void check_job(const char *name, char **known)
{
    while (*known && strcmp(*known, name) != 0)
        known++;
    if (!*known)
        errx(BENCH_BAD_INPUT, "unknown job '%s'; --help lists them", name);
}

static const char *find_library(const char *folder)
{
    static char absolute[PATH_MAX];
    char *path = text_format("%s/libgc.so.1", folder);
    if (access(path, R_OK) != 0 || !realpath(folder, absolute))
        err(BENCH_BAD_INPUT, "cannot read %s", path);
    free(path);
    return absolute;
}

static struct job_settings parse_options(int argc, char **argv, char **known)
{
    static const struct option options[] = {{"runs", required_argument, NULL, 'r'},
                                            {"library", required_argument, NULL, 'l'},
                                            {"work", required_argument, NULL, 'w'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    struct job_settings settings = {
        .library = "build/lib/rampgc", .work = "build/bench/runtimes", .runs = 5};
    for (int found; (found = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (found) {
        case 'r':
            settings.runs = (int)parse_number("--runs", optarg, 1, MOST_RUNS);
            break;
        case 'l':
            settings.library = optarg;
            break;
        case 'w':
            if (!*optarg || strchr(optarg, '\''))
                errx(BENCH_BAD_INPUT, "--work needs a folder with no ' in its path");
            settings.work = optarg;
            break;
        case 'h':
            fputs(usage, stdout);
            for (; *known; known++)
                printf(" %s", *known);
            putchar('\n');
            exit(EXIT_SUCCESS);
        default:
            exit(BENCH_BAD_INPUT); /* getopt_long has said why */
        }
    }
    settings.library = find_library(settings.library);
    return settings;
}

int main(int argc, char **argv)
{
    char **known = find_jobs();
    struct job_settings settings = parse_options(argc, argv, known);
    const char *given = getenv("RAMPGC_OPTIONS");
    char *options = must(strdup(given ? given : ""));
    settings.options = options;

    struct job_figures *jobs = NULL;
    size_t count = 0;
    for (char **name = optind < argc ? argv + optind : known; *name; name++) {
        check_job(*name, known);
        APPEND(jobs, count) = (struct job_figures){.name = *name};
    }
    for (size_t i = 0; i < count; i++)
        job_measure(&settings, &jobs[i]);

    job_figures_print(stdout, jobs, count);
    printf("Medians of %d run%s on %s%s%s.\n", settings.runs, settings.runs > 1 ? "s" : "",
           machine_description(), *options ? ", with RAMPGC_OPTIONS=" : "", options);
    free(jobs);
    free(options);
    if (fflush(stdout) != 0)
        err(BENCH_REFUSED, "cannot write the output");
    return EXIT_SUCCESS;
}
