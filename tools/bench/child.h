/* Running a command, with files in memory for what it writes. */
#ifndef RAMPGC_TOOLS_BENCH_CHILD_H
#define RAMPGC_TOOLS_BENCH_CHILD_H

#include <stdio.h>
#include <sys/resource.h>
#include <sys/types.h>

/* Children inherit it, and can open it by `path`. */
struct scratch {
    FILE *file;
    char path[32];
};

struct scratch scratch_open(void);
/* Returns what is left to read of it, for free(). */
char *scratch_close(struct scratch scratch);

struct child {
    pid_t pid;
    struct scratch output;
    struct rusage usage; /* of all its threads */
    char failure[64];    /* empty if it ended with status 0 */
};

/* `command` is for the shell, and may begin with variables. The caller closes the output. */
struct child child_run(const char *command, int timeout_seconds);
/* The same in two halves. SIGTERM to `pid` reaches the command. */
struct child child_start(const char *command, int timeout_seconds);
struct child child_wait(struct child child, int timeout_seconds);

double child_cpu_seconds(const struct child *child);

#endif
