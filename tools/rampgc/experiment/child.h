/* Runs one command to its end and says what that took. */
#ifndef RAMPGC_TOOLS_EXPERIMENT_CHILD_H
#define RAMPGC_TOOLS_EXPERIMENT_CHILD_H

#include <stdio.h>

#define CHILD_TICK_MS 20000

struct child {
    char *const *argv;
    FILE *out;
    FILE *err; /* NULL for our own */
    /* Optional. It is called once the command has started, and then at every tick. */
    void (*on_tick)(int pid, void *context);
    /* Optional. It starts and awaits the command in another way, and returns `status`. */
    int (*launch)(struct child *child);
    void *context;

    int status; /* the command's, 128 plus its signal, or a negative errno */
    double wall_ns;
    double cpu_ns;  /* its own, and that of the children that it waited for */
    double rss_mib; /* the peak of the largest of those; 0 with `launch` */
};

/* Leaves `out` and `err` ready to be read. */
void child_run(struct child *child);

/* With stop_signal_note, SIGINT, SIGTERM and SIGHUP are noted and passed to a command that is
 * running, and SIGQUIT counts as SIGTERM. SIG_DFL ends that, once no more commands will run. */
void stop_signals_handle(void (*handler)(int number));
void stop_signal_note(int number);
/* The one that came, or 0. */
int stop_signal(void);

/* A value for RAMPGC_OPTIONS from the parts that are neither NULL nor empty, for free(). */
char *options_join(const char *const *parts, size_t count);
#define OPTIONS_JOIN(...)                       \
    options_join((const char *[]){__VA_ARGS__}, \
                 sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))

#endif
