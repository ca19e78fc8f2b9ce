#include "gc/libgc/sleeps.h"

#include "sched/sandbox.h"
#include "sched/sysfile.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#ifdef __x86_64__
#define CALL_INSTRUCTION_SIZE 2
#define PROGRAM_COUNTER(context) (context)->uc_mcontext.gregs[REG_RIP]
#define STACK_POINTER(context) (context)->uc_mcontext.gregs[REG_RSP]
#define RESULT(context) (context)->uc_mcontext.gregs[REG_RAX]
#define OVERWRITTEN_BY_RESULT(sleep) (sleep)->call

static bool has_same_registers(const struct sleep *sleep, const ucontext_t *context)
{
    static const int places[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9};
    for (size_t index = 0; index < SYSTEM_CALL_ARGUMENTS; index++)
        if ((uintptr_t)context->uc_mcontext.gregs[places[index]] != sleep->arguments[index])
            return false;
    return true;
}

/* The result took the place of the call's number, which goes with the instruction. */
bool sleep_is_surely_the_same(const struct sleep *sleep)
{
    (void)sleep;
    return true;
}
#else
#define CALL_INSTRUCTION_SIZE 4
#define PROGRAM_COUNTER(context) (context)->uc_mcontext.pc
#define STACK_POINTER(context) (context)->uc_mcontext.sp
#define RESULT(context) (context)->uc_mcontext.regs[0]
#define OVERWRITTEN_BY_RESULT(sleep) (sleep)->arguments[0]
#define CALL_REGISTER 8

static bool has_same_registers(const struct sleep *sleep, const ucontext_t *context)
{
    for (size_t index = 1; index < SYSTEM_CALL_ARGUMENTS; index++)
        if (context->uc_mcontext.regs[index] != sleep->arguments[index])
            return false;
    return sleep->call == SYS_restart_syscall ||
           (long)context->uc_mcontext.regs[CALL_REGISTER] == sleep->call;
}

/* The result took the place of the first argument, in which a later call may have differed. */
bool sleep_is_surely_the_same(const struct sleep *sleep)
{
    struct rusage usage;
    return getrusage(RUSAGE_THREAD, &usage) == 0 && (uint64_t)usage.ru_nvcsw == sleep->number;
}
#endif

enum resumption {
    NOT_TO_BE_BROKEN,
    CALL_AGAIN, /* it has no timeout, or an absolute one, or one that the kernel counts down */
    RESTART,    /* the kernel keeps the deadline, until the handler returns */
    /* Nobody knows what is left of the timeout. The call also fails so after SIGSTOP. */
    LEAVE_INTERRUPTED,
};

static enum resumption resumption_of(const struct sleep *sleep)
{
    const uintptr_t *arguments = sleep->arguments;
    switch (sleep->call) {
#ifdef SYS_poll
    case SYS_poll:
#endif
    case SYS_nanosleep:
    case SYS_restart_syscall:
        return RESTART;
    /* The C library takes any other failure to lock a priority-inheriting mutex for success. */
    case SYS_futex:
        return ((int)arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT ||
                       ((int)arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET
                   ? RESTART
                   : NOT_TO_BE_BROKEN;
    case SYS_clock_nanosleep:
        return arguments[1] & TIMER_ABSTIME ? CALL_AGAIN : RESTART;
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
        return (int)arguments[3] < 0 ? CALL_AGAIN : LEAVE_INTERRUPTED;
#ifdef SYS_epoll_pwait2
    case SYS_epoll_pwait2:
        return arguments[3] ? LEAVE_INTERRUPTED : CALL_AGAIN;
#endif
    case SYS_recvfrom:
        return arguments[3] & MSG_WAITALL ? NOT_TO_BE_BROKEN : CALL_AGAIN;
    case SYS_recvmsg:
        return arguments[2] & MSG_WAITALL ? NOT_TO_BE_BROKEN : CALL_AGAIN;
#ifdef SYS_select
    case SYS_select:
    case SYS_pause:
#endif
    case SYS_pselect6:
    case SYS_ppoll:
    case SYS_read:
    case SYS_readv:
    case SYS_accept:
    case SYS_accept4:
    case SYS_wait4:
    case SYS_waitid:
        return CALL_AGAIN;
    default:
        return NOT_TO_BE_BROKEN;
    }
}

/* The file has the call's number, then its arguments and the two registers; or "running". */
bool sleep_find(pid_t thread, struct sleep *sleep)
{
    char text[256];
    char *rest;
    sysfile_text(text, sizeof text, "", "/proc/self/task/%d/syscall", thread);
    sleep->call = strtol(text, &rest, 10);
    if (rest == text || sleep->call < 0)
        return false;
    for (size_t index = 0; index < SYSTEM_CALL_ARGUMENTS; index++)
        sleep->arguments[index] = strtoul(rest, &rest, 16);
    sleep->stack_pointer = strtoul(rest, &rest, 16);
    sleep->return_address = strtoul(rest, &rest, 16);
    return sleep->return_address;
}

struct thread_status {
    uint64_t blocked_signals;
    uint64_t filters;
    uint64_t sleeps;
};

static uint64_t field(const char *text, const char *name, int base, uint64_t fallback)
{
    const char *line = strstr(text, name);
    return line ? strtoull(line + strlen(name), NULL, base) : fallback;
}

static struct thread_status status_of(pid_t thread)
{
    char text[4 * KIB];
    sysfile_text(text, sizeof text, "", "/proc/self/task/%d/status", thread);
    return (struct thread_status){
        field(text, "\nSigBlk:", 16, UINT64_MAX),
        field(text, "\nSeccomp_filters:", 10, field(text, "\nSeccomp:", 10, 0)),
        field(text, "\nvoluntary_ctxt_switches:", 10, 0)};
}

static bool is_reading(const struct sleep *sleep)
{
    static const long calls[] = {SYS_read,    SYS_readv,  SYS_recvfrom,
                                 SYS_recvmsg, SYS_accept, SYS_accept4};
    for (size_t index = 0; index < sizeof calls / sizeof *calls; index++)
        if (sleep->call == calls[index])
            return true;
    return false;
}

/* To ask any other file for a terminal's modes could mean waiting for its file system. */
static bool may_be_device(int descriptor)
{
    char link[48];
    char start[sizeof "/dev/"] = "";
    snprintf(link, sizeof link, "/proc/thread-self/fd/%d", descriptor);
    return readlinkat(AT_FDCWD, link, start, sizeof start - 1) < 0 || strcmp(start, "/dev/") == 0;
}

/* A signal would begin a timeout anew, and end a read that waits for more than it has. */
static bool reads_plainly(int descriptor)
{
    struct termios modes;
    struct timeval timeout = {0};
    int least = 1;
    if (!sandbox_permits(CALL_ASK_FOR_READ_TERMS))
        return false;
    if (may_be_device(descriptor) && tcgetattr(descriptor, &modes) == 0)
        return (modes.c_lflag & ICANON) || (modes.c_cc[VMIN] <= 1 && !modes.c_cc[VTIME]);
    getsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &timeout, &(socklen_t){sizeof timeout});
    getsockopt(descriptor, SOL_SOCKET, SO_RCVLOWAT, &least, &(socklen_t){sizeof least});
    return !timeout.tv_sec && !timeout.tv_usec && least <= 1;
}

/* Such a stack may have no room for one more signal. While a handler runs its own signal is
 * blocked, unless it asked otherwise. */
static bool may_be_on_signal_stack(uint64_t blocked, bool is_on_own_stack)
{
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction action;
        if (sigaction(signal, NULL, &action) == 0 && (action.sa_flags & SA_ONSTACK) &&
            ((blocked >> (signal - 1) & 1) || (!is_on_own_stack && (action.sa_flags & SA_NODEFER))))
            return true;
    }
    return false;
}

bool sleep_has_own_filter(pid_t thread)
{
    return status_of(thread).filters != status_of(gettid()).filters;
}

bool sleep_may_be_broken(pid_t thread, const struct sleep *sleep, int signal, bool is_on_own_stack)
{
    if (resumption_of(sleep) == NOT_TO_BE_BROKEN ||
        (is_reading(sleep) && !reads_plainly((int)sleep->arguments[0])))
        return false;
    struct thread_status status = status_of(thread);
    return status.sleeps && !(status.blocked_signals >> (signal - 1) & 1) &&
           !may_be_on_signal_stack(status.blocked_signals, is_on_own_stack) &&
           !sleep_has_own_filter(thread);
}

bool sleep_still_lasts(pid_t thread, struct sleep *sleep)
{
    sleep->number = status_of(thread).sleeps;
    struct sleep now = *sleep;
    return sleep_find(thread, &now) && memcmp(&now, sleep, sizeof now) == 0;
}

static bool has_failed(const struct sleep *sleep, const ucontext_t *context)
{
    return (uintptr_t)PROGRAM_COUNTER(context) == sleep->return_address &&
           (long)RESULT(context) == -EINTR;
}

bool sleep_was_broken(const struct sleep *sleep, const ucontext_t *context)
{
    bool restarts =
        (uintptr_t)PROGRAM_COUNTER(context) == sleep->return_address - CALL_INSTRUCTION_SIZE;
    return (uintptr_t)STACK_POINTER(context) == sleep->stack_pointer &&
           has_same_registers(sleep, context) && (restarts || has_failed(sleep, context));
}

/* One that unblocks signals may have been interrupted for one of those, which was handled just
 * before ours. Its caller expects that. */
static bool unblocks_signals(const struct sleep *sleep)
{
    const uintptr_t *arguments = sleep->arguments;
    switch (sleep->call) {
    case SYS_ppoll:
        return arguments[3];
    case SYS_pselect6:
        return arguments[5] && *(const uintptr_t *)arguments[5];
#ifdef SYS_epoll_pwait2
    case SYS_epoll_pwait2:
#endif
    case SYS_epoll_pwait:
        return arguments[4];
    default:
        return false;
    }
}

/* Whether a signal came meanwhile whose handler would have made the call fail. The C library won't
 * say for its own, such as that for cancelling. */
static bool is_interrupted_by_another(uint64_t blocked, bool is_restartable)
{
    uint64_t pending = 0;
    syscall(SYS_rt_sigpending, &pending, sizeof pending);
    for (pending &= ~blocked; pending; pending &= pending - 1) {
        struct sigaction action;
        if (sigaction(__builtin_ctzll(pending) + 1, NULL, &action) != 0)
            return !is_restartable;
        if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN &&
            !(is_restartable && (action.sa_flags & SA_RESTART)))
            return true;
    }
    return false;
}

static void set_result(ucontext_t *context, long result)
{
    RESULT(context) = (__typeof__(RESULT(context)))result;
}

/* A handler that ran just before ours, and kept ours waiting, can't be seen. To the program that is
 * as if its signal had come just before the call. */
void sleep_go_on(const struct sleep *sleep, ucontext_t *context, struct sleep_terms terms)
{
    if (resumption_of(sleep) == NOT_TO_BE_BROKEN)
        return;
    uint64_t blocked;
    memcpy(&blocked, &context->uc_sigmask, sizeof blocked);
    bool restarts = !has_failed(sleep, context);
    if (is_interrupted_by_another(blocked, restarts)) {
        PROGRAM_COUNTER(context) += restarts ? CALL_INSTRUCTION_SIZE : 0;
        set_result(context, -EINTR);
    } else if (restarts || unblocks_signals(sleep)) {
        return;
    } else if (resumption_of(sleep) == CALL_AGAIN && terms.is_the_same) {
        set_result(context, (long)OVERWRITTEN_BY_RESULT(sleep));
        PROGRAM_COUNTER(context) -= CALL_INSTRUCTION_SIZE;
    } else if (resumption_of(sleep) == RESTART && terms.may_nest) {
        syscall(SYS_rt_sigprocmask, SIG_SETMASK, &blocked, NULL, sizeof blocked);
        long result = syscall(SYS_restart_syscall);
        set_result(context, result < 0 ? -errno : result);
    }
}
