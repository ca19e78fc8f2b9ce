#include "tools/rampgc/boost/escort.h"

#include "tools/rampgc/boost/claim.h"
#include "tools/rampgc/cli/cli.h"
#include "tools/rampgc/record/launch.h"
#include "tools/rampgc/record/procfs.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* Signals */

static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

/* Not SIGQUIT, on which a JVM prints its threads, nor SIGHUP, on which a daemon reloads. */
static bool is_interrupt(int number)
{
    return number == SIGINT || number == SIGTERM || number == SIGXCPU;
}

/* Blocks all but faults that could end us with the clamps still on. A closed pipe or a full file
 * then only fails the write. `awaited` gets those to act on. */
static void block_signals(sigset_t *awaited, sigset_t *before)
{
    static const int others[] = {SIGSEGV, SIGBUS,  SIGILL,  SIGFPE, SIGTRAP,  SIGSYS,  SIGTSTP,
                                 SIGTTIN, SIGTTOU, SIGCONT, SIGURG, SIGWINCH, SIGPIPE, SIGXFSZ};
    sigfillset(awaited);
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        sigdelset(awaited, others[i]);
    if (is_ignored(SIGHUP)) /* as under nohup */
        sigdelset(awaited, SIGHUP);
    sigset_t blocked = *awaited;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &blocked, before);
}

static bool is_from_keyboard(const siginfo_t *signal)
{
    return signal->si_code == SI_KERNEL &&
           (signal->si_signo == SIGINT || signal->si_signo == SIGQUIT);
}

/* A script's background job ignores the keyboard, yet its `kill -INT` is meant. */
static bool is_for_us(const siginfo_t *signal)
{
    return signal->si_signo != SIGCHLD &&
           !(is_from_keyboard(signal) && is_ignored(signal->si_signo));
}

/* Beginning and ending */

static int refuse(const struct keeper_config *config, int error)
{
    struct tally tally = {.out = config->out};
    tally_refusal(&tally, error);
    tally_free(&tally);
    return CLI_REFUSED;
}

static int check_kernel(const struct keeper_config *config)
{
    int error = clamps_probe(0);
    return error ? refuse(config, error) : keeper_check_proc();
}

static int start(struct keeper *keeper)
{
    const struct preset *preset = keeper->clamps.choice->preset;
    if (preset && preset->limit)
        cli_fail(CLI_DONE, "note: %s", preset->limit);
    int error = keeper_start(keeper);
    return error ? cli_fail(CLI_REFUSED, "cannot start a thread: %s", strerror(-error)) : CLI_DONE;
}

static int finish(struct keeper *keeper)
{
    keeper_close(keeper);
    const struct tally *tally = &keeper->tally;
    size_t clamped = tally->chosen - tally->refused;
    char *options = choice_as_options(keeper->clamps.choice);
    if (!tally->chosen)
        cli_fail(CLI_DONE,
                 "warning: no thread matched %s, so nothing was clamped; ps -T shows the "
                 "names, which the kernel cuts to %d bytes",
                 options, THREAD_NAME_BYTES);
    else
        cli_fail(CLI_DONE, "clamped %zu of %zu matching thread%s, and left %s behind", clamped,
                 tally->chosen, tally->chosen == 1 ? "" : "s",
                 tally->stuck ? "some clamps" : "no clamp");
    free(options);
    return tally->stuck || (tally->chosen && !clamped) ? CLI_REFUSED : CLI_DONE;
}

/* A running process */

static int wait_for_process(int process, const sigset_t *awaited)
{
    struct pollfd polled[] = {{process, POLLIN, 0},
                              {signalfd(-1, awaited, SFD_CLOEXEC), POLLIN, 0}};
    if (polled[1].fd < 0)
        return cli_fail(CLI_REFUSED, "cannot wait for signals: %s", strerror(errno));
    siginfo_t signal;
    do
        poll(polled, 2, -1);
    while (!polled[0].revents &&
           !(sigtimedwait(awaited, &signal, &(struct timespec){0}) > 0 && is_for_us(&signal)));
    close(polled[1].fd);
    return CLI_DONE;
}

static int follow_process(const struct keeper_config *config, int process)
{
    sigset_t awaited;
    block_signals(&awaited, NULL);
    int error = clamps_probe(config->pid);
    struct keeper keeper;
    keeper_open(&keeper, config);
    /* A launcher may be another user's, and the collector in its child our own. */
    if (error && error != -ESRCH && keeper.tally.chosen == keeper.tally.refused) {
        keeper_close(&keeper);
        return keeper.tally.refused ? CLI_REFUSED : refuse(config, error);
    }
    cli_fail(CLI_DONE, "following process %d; Ctrl-C stops", config->pid);
    int status = start(&keeper);
    if (status == CLI_DONE)
        status = wait_for_process(process, &awaited);
    int last_status = finish(&keeper);
    return status ? status : last_status;
}

int escort_process(const struct keeper_config *config)
{
    int process = config->pid == getpid() ? -ESRCH : procfs_open_process(config->pid);
    /* Which of these a thread's ID gives depends on the kernel's version. */
    if (process == -ESRCH || process == -EINVAL || process == -ENOENT)
        return cli_fail(CLI_BAD_INPUT, "no process has PID %d; give one as ps shows it here",
                        config->pid);
    int status = check_kernel(config);
    if (status == CLI_DONE && process < 0)
        status =
            cli_fail(CLI_REFUSED, "cannot watch process %d: %s", config->pid, strerror(-process));
    struct claim claim = {0};
    if (status == CLI_DONE)
        status = claim_take(&claim, config->pid);
    if (status == CLI_DONE)
        status = follow_process(config, process);
    claim_release(&claim);
    if (process >= 0)
        close(process);
    return status;
}

/* A command */

/* Also buries the orphans that come to us. Returns -1 while the command runs. */
static int exit_status_of(int pid)
{
    int status;
    for (int ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
        if (ended == pid)
            return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return -1;
}

/* The clamps go back before an interrupt is passed on, since SIGKILL may follow for us both. */
static int follow_command(const struct keeper_config *config, const sigset_t *awaited)
{
    struct keeper keeper;
    keeper_open(&keeper, config);
    int status = start(&keeper);
    bool keeps = true;
    int exit_status;
    while ((exit_status = exit_status_of(config->pid)) < 0) {
        siginfo_t signal;
        if (sigwaitinfo(awaited, &signal) < 0 || !is_for_us(&signal))
            continue;
        if (keeps && is_interrupt(signal.si_signo)) {
            status |= finish(&keeper);
            keeps = false;
        }
        bool has_it_too = is_from_keyboard(&signal) && getpgid(config->pid) == getpgrp();
        if (!has_it_too && signal.si_signo != SIGXCPU) /* that is about our own CPU time */
            kill(config->pid, signal.si_signo);
    }
    if (keeps)
        status |= finish(&keeper);
    return exit_status ? exit_status : status;
}

static int launch_and_follow(struct keeper_config config, char *const *command)
{
    sigset_t awaited, before;
    block_signals(&awaited, &before);
    /* If our parent left it ignored, the command's exit status would be lost. */
    signal(SIGCHLD, SIG_DFL);
    config.takes_orphans = prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;

    struct launch launch;
    int error =
        -launch_fork(&launch, &(struct launch_config){.argv = command, .signal_mask = &before});
    if (error || (error = -launch_exec(&launch)))
        return cli_fail(error == EAGAIN || error == ENOMEM || error == EMFILE ? CLI_REFUSED
                                                                              : CLI_BAD_INPUT,
                        "cannot run %s: %s", *command, strerror(error));
    if (launch.ended)
        return launch.exit_status;
    config.pid = launch.pid;
    return follow_command(&config, &awaited);
}

int escort_command(struct keeper_config config, char *const *command)
{
    struct claim claim = {0};
    int status = check_kernel(&config);
    if (status == CLI_DONE)
        status = claim_take(&claim, getpid());
    if (status == CLI_DONE)
        status = launch_and_follow(config, command);
    claim_release(&claim);
    return status;
}
