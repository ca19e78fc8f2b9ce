#include "tools/bench/runtimes/job.h"

#include "tools/bench/child.h"
#include "tools/bench/machine.h"
#include "tools/bench/status.h"
#include "tools/rampgc/common/text.h"
#include "tools/workloads/meter.h"

#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    TIMEOUT_SECONDS = 300,
    WARM_BYTES = 768 << 20, /* more than any job takes */
};

struct turn {
    const struct job_settings *settings;
    const char *job;
    enum job_arm arm;
};

static struct child step_start(const struct turn *turn, const char *step)
{
    char *command =
        text_format(RUNTIMES_FOLDER "/step.sh " RUNTIMES_FOLDER "/jobs/%s.sh '%s/%s' %s", turn->job,
                    turn->settings->work, turn->job, step);
    struct child child = child_start(command, TIMEOUT_SECONDS);
    free(command);
    return child;
}

/* What the child printed, for free(). */
static char *step_output(const struct turn *turn, const char *step, struct child child)
{
    if (*child.failure)
        errx(BENCH_RUN_FAILED, "%s on %s: step '%s' %s; its files are in %s/%s", turn->job,
             job_arm_names[turn->arm], step, child.failure, turn->settings->work, turn->job);
    return scratch_close(child.output);
}

static char *step_run(const struct turn *turn, const char *step)
{
    return step_output(turn, step, child_wait(step_start(turn, step), TIMEOUT_SECONDS));
}

static void choose_library(const struct turn *turn)
{
    const char *given = turn->settings->options;
    const char *own = turn->arm == ON_OURS_UNTRACKED ? "dirty=off" : "";
    char *options = text_format("%s%s%s", given, *given && *own ? "," : "", own);
    if (setenv("RAMPGC_OPTIONS", options, true) != 0 ||
        setenv("ARM_LIBRARY", turn->arm == ON_LIBGC ? "" : turn->settings->library, true) != 0)
        err(BENCH_REFUSED, "cannot set the environment");
    free(options);
}

static bool is_same_file(const char *one, const char *other)
{
    struct stat first, second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static void check_library(const struct turn *turn)
{
    char *ours = text_format("%s/libgc.so.1", turn->settings->library);
    char *paths = step_run(turn, "loaded");
    if (!*paths)
        errx(BENCH_RUN_FAILED, "%s on %s loaded no libgc.so.1; is it linked statically?", turn->job,
             job_arm_names[turn->arm]);
    for (char *left = paths; left && *left;) {
        const char *path = strsep(&left, "\n");
        if (is_same_file(path, ours) == (turn->arm == ON_LIBGC))
            errx(BENCH_RUN_FAILED, "%s on %s loaded the wrong library, %s", turn->job,
                 job_arm_names[turn->arm], path);
    }
    free(paths);
    free(ours);
}

/* The load is a child of its own, so that it stays out of the server's figures. */
static void apply_load(const struct turn *turn, struct child server, struct series *p99_ms)
{
    struct child load = child_wait(step_start(turn, "load"), TIMEOUT_SECONDS);
    if (*load.failure) {
        kill(server.pid, SIGTERM);
        server = child_wait(server, TIMEOUT_SECONDS);
        warnx("the server %s", *server.failure ? server.failure : "ended with status 0");
    }
    char *latency = step_output(turn, "load", load);
    series_add(p99_ms, 1000 * strtod(latency, NULL));
    free(latency);
}

static void measure(const struct turn *turn, bool has_load, struct arm_figures *figures)
{
    free(step_run(turn, "clean"));
    choose_library(turn);
    memory_warm(WARM_BYTES);
    int64_t start = now_ns();
    struct child child = step_start(turn, "run");
    if (has_load)
        apply_load(turn, child, &figures->p99_ms);
    child = child_wait(child, TIMEOUT_SECONDS);
    series_add(&figures->wall_s, (double)(now_ns() - start) / 1e9);
    series_add(&figures->cpu_s, child_cpu_seconds(&child));
    series_add(&figures->rss_mib, (double)child.usage.ru_maxrss / 1024);
    free(step_output(turn, "run", child));
    check_library(turn);
    free(step_run(turn, "compare"));
}

void job_measure(const struct job_settings *settings, struct job_figures *job)
{
    struct turn turn = {settings, job->name, ON_LIBGC};
    free(step_run(&turn, "begin"));
    char *has_load = step_run(&turn, "has_load");
    for (int round = 0; round < settings->runs; round++) {
        fprintf(stderr, "%s: round %d of %d\n", job->name, round + 1, settings->runs);
        /* The arms take turns to lead. The first run is on libgc, and sets the output. */
        for (int place = 0; place < JOB_ARM_COUNT; place++) {
            turn.arm = (enum job_arm)((round + place) % JOB_ARM_COUNT);
            measure(&turn, *has_load, &job->arms[turn.arm]);
        }
    }
    free(has_load);
}
