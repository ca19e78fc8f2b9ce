#include "tools/rampgc/ab/launch.h"

#include "sched/clock.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
enum {
    STOP_SIGNAL_COUNT = sizeof stop_signals / sizeof *stop_signals
};
static struct sigaction actions_before[STOP_SIGNAL_COUNT];
static volatile sig_atomic_t caught;

/* A JVM outlives SIGQUIT, and the recorder does not stop for it. */
static void note_signal(int number)
{
    if (number == SIGQUIT)
        raise(SIGTERM);
    else
        caught = number;
}

void stop_signals_catch(void)
{
    caught = 0;
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < STOP_SIGNAL_COUNT; i++) {
        sigaction(stop_signals[i], NULL, &actions_before[i]);
        if (actions_before[i].sa_handler != SIG_IGN) /* as under nohup */
            sigaction(stop_signals[i], &action, NULL);
    }
}

void stop_signals_release(void)
{
    for (size_t i = 0; i < STOP_SIGNAL_COUNT; i++)
        sigaction(stop_signals[i], &actions_before[i], NULL);
}

int stop_signal(void)
{
    return caught;
}

static int spawn(const struct record_options *options, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, options->stdout_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, options->stderr_fd, STDERR_FILENO);
    int error = posix_spawnp(pid, options->argv[0], &actions, NULL, options->argv, options->envp);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* Sleeps between ticks, so as not to warm the CPU that is being measured. */
static int wait_for(pid_t pid, const struct record_options *options)
{
    sigset_t awaited, before;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < STOP_SIGNAL_COUNT; i++)
        if (actions_before[i].sa_handler != SIG_IGN && stop_signals[i] != SIGQUIT)
            sigaddset(&awaited, stop_signals[i]);
    sigprocmask(SIG_BLOCK, &awaited, &before);
    if (caught)
        kill(pid, caught);

    struct timespec tick = clock_timespec(options->tick_ms * NS_PER_MS);
    int status = 0;
    options->on_tick(pid, options->context);
    while (waitpid(pid, &status, WNOHANG) == 0) {
        int number = sigtimedwait(&awaited, NULL, options->tick_ms ? &tick : NULL);
        if (number < 0) {
            options->on_tick(pid, options->context);
        } else if (number != SIGCHLD) {
            kill(pid, caught ? SIGKILL : number);
            caught = number;
        }
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

enum record_status run_untraced(const struct record_options *options, struct record_result *result)
{
    *result = (struct record_result){0};
    /* If our parent left it ignored, the command's exit status would be lost. */
    signal(SIGCHLD, SIG_DFL);
    pid_t pid;
    int error = spawn(options, &pid);
    if (error) {
        snprintf(result->error.cause, sizeof result->error.cause, "cannot run %s: %s",
                 options->argv[0], strerror(error));
        return error == EAGAIN || error == ENOMEM ? RECORD_REFUSED : RECORD_BAD_INPUT;
    }
    result->exit_status = wait_for(pid, options);
    result->interrupted = caught;
    return RECORD_DONE;
}
