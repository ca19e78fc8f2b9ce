/* How fast trace_read is and how much memory it takes, at two sizes a factor of ten apart.
 * Usage: read-bench [MEGABYTES [KIND]]. The traces go in unnamed files under $TMPDIR. */
#include "tests/trace/sample.h"
#include "tools/rampgc/trace/read.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define RUNS 3

static const struct kind {
    const char *name;
    enum sample_format format;
    unsigned marker_percent;
} kinds[] = {
    {"text", SAMPLE_TRACEFS, 50},
    {"perfetto-plain", SAMPLE_PERFETTO, 50},
    {"perfetto-compact", SAMPLE_PERFETTO_COMPACT, 50},
    {"perfetto-track-events", SAMPLE_PERFETTO_TRACK_EVENTS, 90},
    {"perfetto-sched-only", SAMPLE_PERFETTO_COMPACT, 0},
    {"json", SAMPLE_JSON, 95},
    {"trace.dat", SAMPLE_TRACE_DAT, 50},
};

struct result {
    double megabytes;
    double seconds;
    double peak_megabytes;
};

static double now_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void read_and_check(int descriptor, const struct machine *machine)
{
    struct trace_error error;
    if (dup2(descriptor, STDIN_FILENO) < 0 || lseek(STDIN_FILENO, 0, SEEK_SET) < 0)
        err(1, "cannot rewind the trace");
    struct timeline *timeline = trace_read("-", NULL, &error);
    if (!timeline)
        errx(1, "%s", error.message);
    if (timeline->switch_count != machine->counts[HAPPENING_SWITCH] ||
        timeline->span_count != machine->counts[HAPPENING_BEGIN] || timeline->warning_count)
        errx(1, "the trace was misread");
    _exit(0);
}

/* In a process of its own, so that the peak is that read's alone. */
static struct result time_read(int descriptor, const struct machine *machine)
{
    double start = now_seconds();
    pid_t child = fork();
    if (child == 0)
        read_and_check(descriptor, machine);
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0 || status != 0)
        errx(1, "the read failed");
    return (struct result){(double)lseek(descriptor, 0, SEEK_END) / 1e6, now_seconds() - start,
                           (double)usage.ru_maxrss * 1024 / 1e6};
}

static int by_seconds(const void *left, const void *right)
{
    const struct result *a = left;
    const struct result *b = right;
    return (a->seconds > b->seconds) - (a->seconds < b->seconds);
}

static struct result measure(const struct kind *kind, size_t bytes)
{
    const char *folder = getenv("TMPDIR");
    int descriptor = open(folder ? folder : "/var/tmp", O_TMPFILE | O_RDWR, 0600);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    static struct machine machine;
    machine_start(&machine, 1, kind->marker_percent);
    if (file)
        sample_write(file, &machine, kind->format, bytes);
    if (!file || fflush(file) != 0 || ferror(file))
        err(1, "cannot write a trace (set TMPDIR to a folder with room)");

    struct result results[RUNS];
    for (int run = 0; run < RUNS; run++)
        results[run] = time_read(descriptor, &machine);
    fclose(file);
    qsort(results, RUNS, sizeof *results, by_seconds);
    return results[RUNS / 2];
}

int main(int argc, char **argv)
{
    size_t megabytes = argc > 1 ? strtoul(argv[1], NULL, 10) : 1000;
    if (!megabytes)
        errx(2, "usage: read-bench [MEGABYTES [KIND]]");
    setbuf(stdout, NULL);
    printf("Reading a trace, median of %d runs\n%-22s %8s %8s %10s %18s\n", RUNS, "kind", "MB",
           "MB/s", "peak MB", "time / a tenth's");
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (argc > 2 && strcmp(argv[2], kinds[i].name) != 0)
            continue;
        struct result tenth = measure(&kinds[i], megabytes * 100000);
        struct result full = measure(&kinds[i], megabytes * 1000000);
        printf("%-22s %8.0f %8.0f %10.0f %18.1f\n", kinds[i].name, full.megabytes,
               full.megabytes / full.seconds, full.peak_megabytes, full.seconds / tenth.seconds);
    }
    return 0;
}
