#include "tools/bench/machine.h"

#include "tools/rampgc/cli/cli.h"
#include "tools/workloads/meter.h"

#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#define FLOOR_NS 250000000

void memory_warm(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        err(CLI_REFUSED, "cannot warm %zu MiB of memory; choose a smaller N", bytes >> 20);
    /* Whole huge pages come back first to the next process, whichever page size it uses. */
    madvise(memory, bytes, MADV_HUGEPAGE);
    memset(memory, 1, bytes);
    munmap(memory, bytes);
}

static void *watch_clock(void *data)
{
    struct meter *meter = data;
    meter_start(meter);
    while (meter->step_start_ns - meter->start_ns < FLOOR_NS)
        meter_step(meter);
    return NULL;
}

double noise_floor_ms(void)
{
    struct meter ours = {0}, theirs = {0};
    pthread_t other;
    int error = pthread_create(&other, NULL, watch_clock, &theirs);
    if (error)
        errx(CLI_REFUSED, "cannot start a thread: %s", strerror(error));
    watch_clock(&ours);
    pthread_join(other, NULL);
    return (double)ours.longest_step_ns / 1e6;
}

const char *machine_description(void)
{
    struct utsname system;
    uname(&system);
    char model[128] = "";
    FILE *cpus = fopen("/proc/cpuinfo", "re");
    for (char line[256]; cpus && !*model && fgets(line, sizeof line, cpus);)
        sscanf(line, "model name : %127[ -~]", model);
    if (cpus)
        fclose(cpus);
    static char description[320];
    snprintf(description, sizeof description, "%ld CPUs (%s), Linux %.*s",
             sysconf(_SC_NPROCESSORS_ONLN), *model ? model : system.machine,
             (int)strspn(system.release, "0123456789."), system.release);
    return description;
}
