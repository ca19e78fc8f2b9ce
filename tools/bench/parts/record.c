/* What recording costs per event: to the traced thread, to a bystander, and to the recorder.
 * The program runs itself as the load, recorded and not by turns, and compares CPU times. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <rampgc/sched.h>

#include "sched/clock.h"
#include "tools/rampgc/common/sample.h"
#include "tools/rampgc/record/record.h"

enum {
    RUNS = 7,
    OPERATIONS = 200000,
};

static _Noreturn void fail(const char *cause, const char *remedy)
{
    fprintf(stderr, "record benchmark: %s; %s\n", cause, remedy);
    exit(1);
}

/* The loads. Each returns its CPU time in nanoseconds per operation. */

static double span_edges(void)
{
    uint64_t start_ns = clock_thread_cpu_ns();
    for (uint64_t i = 0; i < OPERATIONS / 2; i++) {
        ramp_span_begin("gc.minor", 1, i);
        ramp_span_end("gc.minor", 1, i);
    }
    return (double)(clock_thread_cpu_ns() - start_ns) / OPERATIONS;
}

/* Two processes on one CPU hand a byte to and fro. Each does half the work. */
static double wakes_and_switches(void)
{
    cpu_set_t all, one;
    sched_getaffinity(0, sizeof all, &all);
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    int there[2], back[2];
    if (sched_setaffinity(0, sizeof one, &one) != 0 || pipe(there) != 0 || pipe(back) != 0)
        fail("cannot set up the load", "try again");
    char byte = 0;
    int child = fork();
    if (child == 0) {
        close(there[1]);
        while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
            continue;
        _exit(0);
    }
    close(back[1]);
    uint64_t start_ns = clock_thread_cpu_ns();
    for (int i = 0; i < OPERATIONS / 2; i++)
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
            fail("the load's other process is gone", "try again");
    uint64_t taken_ns = clock_thread_cpu_ns() - start_ns;
    close(there[1]);
    close(there[0]);
    close(back[0]);
    waitpid(child, NULL, 0);
    sched_setaffinity(0, sizeof all, &all);
    return 2.0 * (double)taken_ns / OPERATIONS;
}

/* Recording them */

struct cost {
    double load_ns;
    double recorder_ns; /* per event, start-up included */
    double bytes;
};

static struct record_result record(struct record_options options)
{
    char path[] = "/tmp/rampgc-bench-XXXXXX";
    close(mkstemp(path));
    options.output = path;
    struct record_result result;
    enum record_status status = record_run(&options, &result);
    unlink(path);
    if (status != RECORD_DONE)
        fail(result.error.cause, result.error.remedy);
    if (result.lost_events)
        fail("events were lost", "run it on a quieter machine");
    return result;
}

static struct cost record_load(const char *load)
{
    FILE *answer = tmpfile();
    if (!answer)
        fail("cannot make a temporary file", "check /tmp");
    uint64_t start_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    struct record_result result = record(
        (struct record_options){.argv = (char *[]){(char *)"/proc/self/exe", (char *)load, NULL},
                                .stdout_fd = fileno(answer)});
    uint64_t taken_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - start_ns;
    struct cost cost = {.recorder_ns = (double)taken_ns / (double)result.events,
                        .bytes = (double)result.bytes / (double)result.events};
    if (pread(fileno(answer), &cost.load_ns, sizeof cost.load_ns, 0) != sizeof cost.load_ns)
        fail("the load gave no answer", "try again");
    fclose(answer);
    return cost;
}

static void run_as_bystander(int pid, void *answer)
{
    (void)pid;
    *(double *)answer = wakes_and_switches();
}

static double cost_to_bystander(void)
{
    double load_ns = 0;
    record((struct record_options){.argv = (char *[]){(char *)"true", NULL},
                                   .on_tick = run_as_bystander,
                                   .context = &load_ns});
    return load_ns;
}

static void print_row(const char *name, struct sample values, const char *unit)
{
    printf("%-36s %7.0f %7.0f %7.0f  %s\n", name, sample_median(values), sample_quantile(values, 0),
           sample_quantile(values, 1), unit);
    free(values.sorted);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        double answer = strcmp(argv[1], "spans") == 0 ? span_edges() : wakes_and_switches();
        return write(STDOUT_FILENO, &answer, sizeof answer) != sizeof answer;
    }
    struct record_error refusal;
    if (!record_is_possible(&refusal)) {
        printf("record benchmark skipped: %s; %s\n", refusal.cause, refusal.remedy);
        return 0;
    }
    struct sample edge = {0}, traced = {0}, bystander = {0}, recorder = {0}, bytes = {0};
    for (int run = 0; run < RUNS; run++) {
        sample_add(&edge, record_load("spans").load_ns - span_edges());
        struct cost cost = record_load("switches");
        double plain_ns = wakes_and_switches();
        sample_add(&traced, cost.load_ns - plain_ns);
        sample_add(&bystander, cost_to_bystander() - plain_ns);
        sample_add(&recorder, cost.recorder_ns);
        sample_add(&bytes, cost.bytes);
    }
    printf("%-36s %7s %7s %7s\n", "cost of recording", "median", "least", "most");
    print_row("a span's begin or end", edge, "ns");
    print_row("a wake and switch, traced", traced, "ns");
    print_row("a wake and switch, not traced", bystander, "ns");
    print_row("the recorder, per scheduling event", recorder, "ns");
    print_row("the file, per scheduling event", bytes, "bytes");
    return 0;
}
