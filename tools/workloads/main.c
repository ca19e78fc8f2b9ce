/* rampgc-workload: runs one workload and prints one line of JSON. */
#include "tools/workloads/number.h"
#include "tools/workloads/workload.h"

#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __ANDROID__
#define PROGRAM ((char *)basename(getprogname()))
#else
#define PROGRAM program_invocation_short_name
#endif

static const struct setting_spec {
    const char *name;
    const char *value; /* NULL for a switch */
    const char *help;
    int64_t initial, least, most;
} settings[SETTING_COUNT] = {
    [SETTING_THREADS] = {"threads", "COUNT", "pump: threads that serve the requests", 1, 1, 1024},
    [SETTING_LIVE] = {"live", "KIB", "frames, rounds: 32 live nodes of 24 bytes for each", 8192, 4,
                      1 << 30},
    [SETTING_PERIOD] = {"period", "FRAMES", "frames: frames from one round to the next", 60, 1,
                        INT32_MAX},
    [SETTING_WARMUP] = {"warmup", "ROUNDS",
                        "frames, rounds: earlier rounds, which are not measured", 0, 0, INT32_MAX},
    [SETTING_SLICE] =
        {"slice", "MICROS",
         "frames, rounds: never wait, and with carrier=caller collect this long at a time", 0, 0,
         INT32_MAX},
    [SETTING_BUSY] = {"busy", NULL, "frames: spin between frames, like a render thread", 0, 0, 1},
    [SETTING_SLEEP] = {"sleep", "MS", "rounds: sleep before each; carrier=caller spins instead",
                       1000, 0, 60000},
    [SETTING_PEERS] = {"peers", "COUNT",
                       "rounds, rounds-fit: new peers of a stand-in foreign heap in each round", 0,
                       0, 100000},
    [SETTING_WORK] = {"work", "PERCENT", "where N does not set the work: how much of it to do", 100,
                      1, 10000},
    [SETTING_STEPS] = {"steps", "FILE", "write the length of every step there", 0, 0, 0},
};

static struct workload *workloads;
static const char *steps_path;

void workload_register(struct workload *workload)
{
    struct workload **link = &workloads;
    while (*link && strcmp((*link)->name, workload->name) < 0)
        link = &(*link)->next;
    workload->next = *link;
    *link = workload;
}

void wrong_data(const char *what, int64_t found, int64_t expected)
{
    errx(WORKLOAD_WRONG_DATA, "%s holds %" PRId64 ", not %" PRId64 "; run again with verify=1",
         what, found, expected);
}

void out_of_memory(void)
{
    errx(WORKLOAD_REFUSED, "out of memory; choose a smaller N or raise heap_limit");
}

static _Noreturn void finish(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        err(WORKLOAD_REFUSED, "cannot write the output");
    exit(EXIT_SUCCESS);
}

static void print_usage(void)
{
    printf("usage: %s NAME [N] [OPTIONS]\n\n", PROGRAM);
    for (const struct workload *workload = workloads; workload; workload = workload->next)
        printf("  %-12s %s; N is %s (%" PRId64 ")\n", workload->name, workload->summary,
               workload->n_is, workload->default_n);
    putchar('\n');
    for (const struct setting_spec *spec = settings; spec < settings + SETTING_COUNT; spec++) {
        printf("  --%-7s %-7s %s", spec->name, spec->value ? spec->value : "", spec->help);
        printf(spec->initial ? " (%" PRId64 ")\n" : "\n", spec->initial);
    }
    puts("\nRAMPGC_OPTIONS sets the collector's options.\n"
         "Exit status: 0 done, 1 the heap's data was wrong, 2 bad usage, 3 the system refused.");
}

/* Returns a bit for each setting that was given. */
static unsigned parse_settings(int argc, char **argv, struct run *run)
{
    struct option options[SETTING_COUNT + 2] = {[SETTING_COUNT] = {"help", no_argument, NULL, 'h'}};
    for (int i = 0; i < SETTING_COUNT; i++) {
        options[i] = (struct option){settings[i].name, settings[i].value != NULL, NULL, i};
        run->settings[i] = settings[i].initial;
    }
    unsigned given = 0;
    for (int found; (found = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (found == 'h') {
            print_usage();
            finish();
        }
        if (found >= SETTING_COUNT)
            exit(WORKLOAD_BAD_INPUT); /* getopt_long has said why */
        if (found == SETTING_STEPS) {
            steps_path = optarg;
            continue;
        }
        const struct setting_spec *spec = &settings[found];
        run->settings[found] =
            spec->value ? parse_number(spec->name, optarg, spec->least, spec->most) : 1;
        given |= 1U << found;
    }
    return given;
}

static const struct workload *parse_arguments(int argc, char **argv, struct run *run)
{
    argv[0] = PROGRAM;
    unsigned given = parse_settings(argc, argv, run);
    if (optind == argc)
        errx(WORKLOAD_BAD_INPUT, "no workload given; see %s --help", PROGRAM);
    const struct workload *workload = workloads;
    while (workload && strcmp(workload->name, argv[optind]) != 0)
        workload = workload->next;
    if (!workload)
        errx(WORKLOAD_BAD_INPUT, "unknown workload '%s'; see %s --help", argv[optind], PROGRAM);
    if (argc - optind > 2)
        errx(WORKLOAD_BAD_INPUT, "unexpected argument '%s'; see %s --help", argv[optind + 2],
             PROGRAM);
    if (given & ~workload->settings)
        errx(WORKLOAD_BAD_INPUT, "%s takes no --%s; see %s --help", workload->name,
             settings[__builtin_ctz(given & ~workload->settings)].name, PROGRAM);
    run->n = optind + 1 < argc
                 ? parse_number(workload->n_is, argv[optind + 1], 1, workload->largest_n)
                 : workload->default_n;
    return workload;
}

static double milliseconds(int64_t ns)
{
    int64_t microseconds = (ns + 500) / 1000;
    return (double)microseconds / 1000;
}

static void print_line(const char *name, int64_t result, const struct run *run,
                       const struct heap_counts *counts)
{
    json_t *line = allocated(
        json_pack("{ss sI sf sf sI sI sI sI}", "workload", name, "result", (json_int_t)result,
                  "wall_ms", milliseconds(run->meter.stop_ns - run->meter.start_ns), "max_gap_ms",
                  milliseconds(run->meter.longest_step_ns), "minor", (json_int_t)counts->minor,
                  "major", (json_int_t)counts->major, "stw_full", (json_int_t)counts->stw_full,
                  "copied_objects", (json_int_t)counts->copied_objects));
    json_object_set_new(
        line, "sharing",
        allocated(json_pack("{sI sI sI sI}", "allocated_bytes", (json_int_t)counts->allocated_bytes,
                            "locks_taken", (json_int_t)counts->locks_taken, "locks_contended",
                            (json_int_t)counts->locks_contended, "shared_atomics",
                            (json_int_t)counts->shared_atomics)));
    json_object_update(line, run->fields);
    json_decref(run->fields);
    json_dumpf(line, stdout, JSON_COMPACT | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(line);
}

int main(int argc, char **argv)
{
    struct run run = {0};
    const struct workload *workload = parse_arguments(argc, argv, &run);
    if (steps_path)
        step_log_open(steps_path);
    run.heap = runtime_open(workload->heap_options, workload->values);
    run.mutator = runtime_attach(run.heap);
    meter_start(&run.meter);
    int64_t result = workload->run(&run);
    meter_stop(&run.meter);
    struct heap_counts counts = runtime_close(run.heap, run.mutator);
    step_log_save(&run.meter.log);
    print_line(workload->name, result, &run, &counts);
    finish();
}
