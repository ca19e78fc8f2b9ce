#include "tools/bench/child.h"

#include "tools/bench/status.h"
#include "tools/rampgc/common/text.h"

#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TIMED_OUT = 124
};

struct scratch scratch_open(void)
{
    int fd = memfd_create("rampgc-bench", 0);
    struct scratch scratch = {.file = fd < 0 ? NULL : fdopen(fd, "r")};
    if (!scratch.file)
        err(BENCH_REFUSED, "cannot make a file in memory");
    snprintf(scratch.path, sizeof scratch.path, "/dev/fd/%d", fd);
    return scratch;
}

struct child child_start(const char *command, int timeout_seconds)
{
    struct child child = {.output = scratch_open()};
    char *line = text_format("exec timeout --foreground -k 5 %d env %s", timeout_seconds, command);
    /* Not posix_spawn, whose child would report our own peak RSS if that was the larger. */
    child.pid = fork();
    if (child.pid == 0) {
        dup2(fileno(child.output.file), STDOUT_FILENO);
        execl("/bin/sh", "sh", "-c", line, NULL);
        _exit(127);
    }
    free(line);
    if (child.pid < 0)
        err(BENCH_REFUSED, "cannot start a process");
    return child;
}

struct child child_wait(struct child child, int timeout_seconds)
{
    int status;
    if (wait4(child.pid, &status, 0, &child.usage) != child.pid)
        err(BENCH_REFUSED, "cannot wait for a process");
    rewind(child.output.file);
    if (WIFSIGNALED(status))
        snprintf(child.failure, sizeof child.failure, "ended with signal %d", WTERMSIG(status));
    else if (WEXITSTATUS(status) == TIMED_OUT)
        snprintf(child.failure, sizeof child.failure, "took over %d s", timeout_seconds);
    else if (status)
        snprintf(child.failure, sizeof child.failure, "ended with status %d", WEXITSTATUS(status));
    return child;
}

struct child child_run(const char *command, int timeout_seconds)
{
    return child_wait(child_start(command, timeout_seconds), timeout_seconds);
}

char *scratch_close(struct scratch scratch)
{
    struct text_stream text;
    FILE *out = text_start(&text);
    for (int byte; (byte = getc(scratch.file)) != EOF;)
        putc(byte, out);
    fclose(scratch.file);
    return text_finish(&text);
}

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

double child_cpu_seconds(const struct child *child)
{
    return seconds(child->usage.ru_utime) + seconds(child->usage.ru_stime);
}
