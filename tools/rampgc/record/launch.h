/* Starts the command, and holds its processes still while new code is probed.
 *
 * A program may collect within a millisecond of starting, and which file has the probes is known
 * only once it is mapped. So processes are held with ptrace, which unlike SIGSTOP their parents
 * can't see: at each exec, and at each executable mapping among the system calls that follow.
 * A process that has its probes is let go. Debuggers and LeakSanitizer can't work on a held one. */
#ifndef RAMPGC_TOOLS_RECORD_LAUNCH_H
#define RAMPGC_TOOLS_RECORD_LAUNCH_H

#include <signal.h>
#include <stdbool.h>

enum launch_need {
    LAUNCH_NEEDS_PROBES,
    LAUNCH_MAY_NEED_MORE, /* stay with it, but soon stop slowing its system calls */
    LAUNCH_MAY_LOAD_MORE, /* let it go once it seems to have loaded its libraries */
    LAUNCH_NEEDS_NOTHING,
};

struct launch_config {
    char *const *argv;
    char *const *envp;
    int stdout_fd; /* 0 for our own */
    int stderr_fd;
    const sigset_t *signal_mask;
    bool holds;
    bool holds_forks; /* even of a process that has its probes */
    /* Called while the process is held. */
    enum launch_need (*on_code)(int pid, void *context);
    void *context;
};

struct launch {
    struct launch_config config;
    int pid;
    bool ended;
    int exit_status; /* or 128 plus the signal */
    int go;          /* pipes to and from the child, until its exec */
    int answer;
    bool releasing;
    struct held *held;
};

/* Forks a child that waits for launch_exec. Each returns 0 or a negative errno; after an error
 * there is no child. The caller must block SIGCHLD. */
int launch_fork(struct launch *launch, const struct launch_config *config);
int launch_exec(struct launch *launch);

/* To be called after SIGCHLD. It never waits, and a zeroed launch has nothing to serve. */
void launch_service(struct launch *launch);

enum {
    LAUNCH_ANY = -1
};

/* Whether this process stops at its execs; and whether at each system call too. */
bool launch_holds(const struct launch *launch, int pid);
bool launch_steps(const struct launch *launch, int pid);

/* Lets go of every process. */
void launch_release(struct launch *launch);

/* For a command that must not run after all. */
void launch_kill(struct launch *launch);

#endif
