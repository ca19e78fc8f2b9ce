#include "tools/rampgc/experiment/child.h"

#include "sched/clock.h"
#include "tools/rampgc/common/text.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t awaited; /* zeros are the empty set */
static volatile sig_atomic_t caught;

/* A JVM outlives SIGQUIT, and the recorder does not stop for it. */
void stop_signal_note(int number)
{
    if (number == SIGQUIT)
        raise(SIGTERM);
    else
        caught = number;
}

void stop_signals_handle(void (*handler)(int number))
{
    struct sigaction before, action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    for (const int *number = (const int[]){SIGINT, SIGTERM, SIGHUP, SIGQUIT, 0}; *number;
         number++) {
        sigaction(*number, NULL, &before);
        if (before.sa_handler == SIG_IGN) /* as under nohup */
            continue;
        sigaction(*number, &action, NULL);
        if (*number != SIGQUIT)
            sigaddset(&awaited, *number);
    }
}

int stop_signal(void)
{
    return caught;
}

/* Sleeps between ticks, so as not to warm the CPU that is being measured. */
static int wait_for(pid_t pid, struct child *child)
{
    struct timespec tick = clock_timespec(CHILD_TICK_MS * NS_PER_MS);
    struct rusage usage = {0};
    int status = 0;
    for (int number = -1;; number = sigtimedwait(&awaited, NULL, &tick)) {
        if (number < 0 && child->on_tick)
            child->on_tick(pid, child->context);
        if (number > 0 && number != SIGCHLD) {
            kill(pid, caught ? SIGKILL : number);
            caught = number;
        }
        if (wait4(pid, &status, WNOHANG, &usage) != 0)
            break;
    }
    child->rss_mib = (double)usage.ru_maxrss / 1024;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static int fork_and_wait(struct child *child)
{
    /* If our parent left it ignored, the command's exit status would be lost. */
    signal(SIGCHLD, SIG_DFL);
    sigset_t before;
    sigaddset(&awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &awaited, &before);
    /* What we hold counts in the child's peak RSS. With posix_spawn our own peak would. */
    malloc_trim(0);
    pid_t pid = fork();
    if (pid == 0) {
        stop_signals_handle(SIG_DFL);
        sigprocmask(SIG_SETMASK, &before, NULL);
        dup2(fileno(child->out), STDOUT_FILENO);
        dup2(fileno(child->err ? child->err : stderr), STDERR_FILENO);
        execvp(child->argv[0], child->argv);
        dprintf(STDERR_FILENO, "cannot run it: %s\n", strerror(errno));
        _exit(127);
    }
    int status = pid < 0 ? -errno : wait_for(pid, child);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}

static double children_cpu_ns(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return 1e9 * (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e3 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

void child_run(struct child *child)
{
    double cpu_before_ns = children_cpu_ns();
    uint64_t start_ns = clock_now_ns();
    child->status = (child->launch ? child->launch : fork_and_wait)(child);
    child->wall_ns = (double)(clock_now_ns() - start_ns);
    child->cpu_ns = children_cpu_ns() - cpu_before_ns;
    rewind(child->out);
    if (child->err)
        rewind(child->err);
}

char *options_join(const char *const *parts, size_t count)
{
    struct text_stream stream;
    FILE *out = text_start(&stream);
    for (size_t i = 0; i < count; i++)
        if (parts[i] && *parts[i])
            fprintf(out, "%s%s", ftell(out) ? "," : "", parts[i]);
    return text_finish(&stream);
}
