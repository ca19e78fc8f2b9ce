#include "tools/bench/shell.h"

#include "tools/rampgc/cli/cli.h"

#include <err.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

#define TIMED_OUT 124

FILE *scratch_open(const char *variable)
{
    int fd = memfd_create("rampgc-bench", 0);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", fd);
    if (!file || setenv(variable, path, true) != 0)
        err(CLI_REFUSED, "cannot make a file in memory");
    return file;
}

struct figure shell_run(struct child *child, const char *line, int timeout_seconds)
{
    char *limited = text_format("exec timeout --foreground -k 5 %d env %s", timeout_seconds, line);
    child->argv = (char *[]){(char *)"/bin/sh", (char *)"-c", limited, NULL};
    child->out = scratch_open("BENCH_OUTPUT");
    child_run(child);
    child->argv = NULL;
    free(limited);
    struct figure failure = {""};
    if (child->status < 0)
        errx(CLI_REFUSED, "cannot start a process: %s", strerror(-child->status));
    if (child->status == TIMED_OUT)
        snprintf(failure.text, sizeof failure.text, "took over %d s", timeout_seconds);
    else if (child->status > 128 && child->status < 128 + NSIG)
        snprintf(failure.text, sizeof failure.text, "ended with signal %d", child->status - 128);
    else if (child->status)
        snprintf(failure.text, sizeof failure.text, "ended with status %d", child->status);
    return failure;
}
