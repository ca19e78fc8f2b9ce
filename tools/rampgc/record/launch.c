#include "tools/rampgc/record/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* Enough for an interpreter to start and load its extensions. */
    STEPPED_CALLS = 4000,
    /* Once its collections are timed, a stop at each system call would lengthen them. */
    STEPPED_CALLS_OF_HOST = 300,
    /* More than the loader makes from one library to the next. */
    STEPPED_CALLS_OF_LOADER = 100,
    SYSCALL_STOP = SIGTRAP | 0x80,
    RELEASE_TRIES = 2000,
    EXEC_FAILED = 127,
};

struct held {
    struct held *next;
    int pid;
    int calls_left; /* to stop at */
    bool is_mapping_code;
    bool is_new;
    bool is_only_loading;
};

static struct held *hold(struct launch *launch, int pid)
{
    struct held *held = calloc(1, sizeof *held);
    if (held) {
        *held = (struct held){.next = launch->held, .pid = pid};
        launch->held = held;
    }
    return held;
}

static void forget(struct launch *launch, struct held *held)
{
    struct held **link = &launch->held;
    while (*link != held)
        link = &(*link)->next;
    *link = held->next;
    free(held);
}

static long request(enum __ptrace_request what, int pid, long data)
{
    return ptrace(what, pid, NULL, (void *)data);
}

/* Starting */

static _Noreturn void become_command(const struct launch_config *config, int go, int answer)
{
    char byte;
    if (read(go, &byte, 1) != 1)
        _exit(EXEC_FAILED);
    if ((!config->stdout_fd || dup2(config->stdout_fd, STDOUT_FILENO) >= 0) &&
        (!config->stderr_fd || dup2(config->stderr_fd, STDERR_FILENO) >= 0)) {
        sigprocmask(SIG_SETMASK, config->signal_mask, NULL);
        execvpe(config->argv[0], config->argv, config->envp ? config->envp : environ);
    }
    int error = errno;
    /* Should even this fail, the parent sees a command that exited at once. */
    (void)!write(answer, &error, sizeof error);
    _exit(EXEC_FAILED);
}

static void close_pipes(struct launch *launch)
{
    close(launch->go);
    close(launch->answer);
    launch->go = launch->answer = -1;
}

int launch_fork(struct launch *launch, const struct launch_config *config)
{
    int go[2] = {-1, -1}, answer[2] = {-1, -1};
    int pid = pipe2(go, O_CLOEXEC) == 0 && pipe2(answer, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0) {
        close(go[1]);
        become_command(config, go[0], answer[1]);
    }
    int error = pid < 0 ? -errno : 0;
    *launch = (struct launch){.config = *config, .pid = pid, .go = go[1], .answer = answer[0]};
    close(go[0]);
    close(answer[1]);
    if (error)
        close_pipes(launch);
    return error;
}

int launch_exec(struct launch *launch)
{
    long options =
        PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
    /* Where ptrace is refused, the command runs unheld and its probes are attached late. */
    if (launch->config.holds && hold(launch, launch->pid) &&
        request(PTRACE_SEIZE, launch->pid, options) != 0)
        forget(launch, launch->held);

    int error = write(launch->go, "", 1) == 1 ? 0 : errno;
    /* A signal would stop a held child short of its exec. */
    struct pollfd answer = {.fd = launch->answer, .events = POLLIN};
    while (poll(&answer, 1, 100) <= 0)
        launch_service(launch);
    if (error || read(launch->answer, &error, sizeof error) == sizeof error)
        launch_kill(launch);
    close_pipes(launch);
    return -error;
}

/* Stops */

enum verdict {
    GO_ON,
    LET_GO,
};

static enum verdict probe_code(struct launch *launch, struct held *held)
{
    enum launch_need need = launch->config.on_code(held->pid, launch->config.context);
    if (need == LAUNCH_MAY_NEED_MORE && held->calls_left > STEPPED_CALLS_OF_HOST)
        held->calls_left = STEPPED_CALLS_OF_HOST;
    held->is_only_loading = need == LAUNCH_MAY_LOAD_MORE;
    if (held->is_only_loading && held->calls_left > 0)
        held->calls_left = STEPPED_CALLS_OF_LOADER;
    if (need != LAUNCH_NEEDS_NOTHING)
        return GO_ON;
    held->calls_left = 0;
    return launch->config.holds_forks ? GO_ON : LET_GO;
}

static enum verdict at_system_call(struct launch *launch, struct held *held)
{
    struct __ptrace_syscall_info call = {0};
    ptrace(PTRACE_GET_SYSCALL_INFO, held->pid, (void *)sizeof call, &call);
    if (call.op == PTRACE_SYSCALL_INFO_ENTRY) {
        held->is_mapping_code = call.entry.nr == SYS_mmap && (call.entry.args[2] & PROT_EXEC) &&
                                !(call.entry.args[3] & MAP_ANONYMOUS);
        return GO_ON;
    }
    held->calls_left--;
    bool mapped_code = held->is_mapping_code;
    held->is_mapping_code = false;
    if (mapped_code)
        return probe_code(launch, held);
    bool has_loaded = held->is_only_loading && held->calls_left <= 0;
    return has_loaded && !launch->config.holds_forks ? LET_GO : GO_ON;
}

static void at_fork(struct launch *launch, const struct held *parent)
{
    unsigned long pid = 0;
    if (ptrace(PTRACE_GETEVENTMSG, parent->pid, NULL, &pid) != 0)
        return;
    struct held *child = hold(launch, (int)pid);
    if (child)
        child->is_new = true;
}

static bool is_job_stop(int status)
{
    return status >> 16 == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
}

static enum verdict judge_stop(struct launch *launch, struct held *held, int status)
{
    int event = status >> 16;
    bool is_new = held->is_new;
    held->is_new = false;
    if (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK)
        at_fork(launch, held);
    if (launch->releasing)
        return LET_GO;
    if (event == PTRACE_EVENT_EXEC) {
        held->calls_left = STEPPED_CALLS;
        return probe_code(launch, held);
    }
    if (is_new && launch->config.holds_forks)
        return probe_code(launch, held);
    return WSTOPSIG(status) == SYSCALL_STOP ? at_system_call(launch, held) : GO_ON;
}

static void resume(struct launch *launch, struct held *held, int status)
{
    int signal = status >> 16 == 0 && WSTOPSIG(status) != SYSCALL_STOP ? WSTOPSIG(status) : 0;
    if (judge_stop(launch, held, status) == LET_GO) {
        /* It fails for a process that was just killed, which is still ours to wait for. */
        if (request(PTRACE_DETACH, held->pid, signal) == 0)
            forget(launch, held);
    } else if (is_job_stop(status)) {
        request(PTRACE_LISTEN, held->pid, 0);
    } else {
        request(held->calls_left > 0 ? PTRACE_SYSCALL : PTRACE_CONT, held->pid, signal);
    }
}

static void note_end(struct launch *launch, int pid, int status)
{
    if (pid != launch->pid)
        return;
    launch->ended = true;
    launch->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* Waits by PID, to leave the caller's other children alone. Returns whether it met a fork. */
static bool service_each(struct launch *launch)
{
    bool met_fork = false;
    int status;
    for (struct held *held = launch->held, *next; held; held = next) {
        next = held->next;
        /* With __WCLONE this fails for a process that is no longer traced, even our own child. */
        int result = waitpid(held->pid, &status, WNOHANG | (int)__WCLONE);
        if (result > 0 && WIFSTOPPED(status)) {
            met_fork |= status >> 16 == PTRACE_EVENT_FORK || status >> 16 == PTRACE_EVENT_VFORK;
            resume(launch, held, status);
        } else if (result != 0) {
            if (result > 0)
                note_end(launch, result, status);
            forget(launch, held);
        }
    }
    if (!launch_holds(launch, launch->pid) && !launch->ended &&
        waitpid(launch->pid, &status, WNOHANG) > 0)
        note_end(launch, launch->pid, status);
    return met_fork;
}

void launch_service(struct launch *launch)
{
    /* A new child may have stopped, and its SIGCHLD been read, before we knew of it. */
    while (launch->pid > 0 && service_each(launch))
        continue;
}

bool launch_holds(const struct launch *launch, int pid)
{
    for (const struct held *held = launch->held; held; held = held->next)
        if (held->pid == pid)
            return true;
    return false;
}

bool launch_steps(const struct launch *launch, int pid)
{
    for (const struct held *held = launch->held; held; held = held->next)
        if (held->calls_left > 0 && (pid == LAUNCH_ANY || held->pid == pid))
            return true;
    return false;
}

/* Ending */

void launch_release(struct launch *launch)
{
    launch->releasing = true;
    for (const struct held *held = launch->held; held; held = held->next)
        request(PTRACE_INTERRUPT, held->pid, 0);
    /* One that can't stop, being stuck in the kernel, is let go when we exit. */
    for (int tries = 0; launch->held && tries < RELEASE_TRIES; tries++) {
        launch_service(launch);
        if (launch->held)
            poll(NULL, 0, 1);
    }
    while (launch->held)
        forget(launch, launch->held);
}

void launch_kill(struct launch *launch)
{
    int status = 0;
    if (!launch->ended) {
        kill(launch->pid, SIGKILL);
        while (waitpid(launch->pid, &status, __WALL) > 0 && WIFSTOPPED(status))
            continue;
        note_end(launch, launch->pid, status);
    }
    launch_release(launch);
    close_pipes(launch);
}
