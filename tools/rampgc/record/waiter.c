#include "tools/rampgc/record/waiter.h"

#include <errno.h>
#include <sched.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "tools/rampgc/record/lease.h"

static void choose_signals(sigset_t *signals)
{
    sigemptyset(signals);
    sigaddset(signals, SIGINT);
    sigaddset(signals, SIGTERM);
    sigaddset(signals, SIGCHLD);
    sigaddset(signals, LEASE_SIGNAL);
    /* Taken, these two become errors of the write that raised them. */
    sigaddset(signals, SIGPIPE);
    sigaddset(signals, SIGXFSZ);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(signals, SIGHUP);
}

int waiter_open(struct waiter *waiter)
{
    sigset_t signals;
    choose_signals(&signals);
    *waiter = (struct waiter){.epoll = -1, .signals = -1};
    sigprocmask(SIG_BLOCK, &signals, &waiter->former_mask);
    /* Whoever started us may have ignored it, and then the kernel would not send it. */
    signal(SIGCHLD, SIG_DFL);
    if ((waiter->epoll = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
        (waiter->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)) < 0)
        return -errno;
    return waiter_add(waiter, waiter->signals, WAIT_FOR_SIGNALS);
}

int waiter_add(struct waiter *waiter, int descriptor, enum waited what)
{
    struct epoll_event event = {.events = EPOLLIN | EPOLLET, .data.u32 = what};
    return epoll_ctl(waiter->epoll, EPOLL_CTL_ADD, descriptor, &event) == 0 ? 0 : -errno;
}

static void read_signals(const struct waiter *waiter, struct wake *wake)
{
    struct signalfd_siginfo info;
    while (read(waiter->signals, &info, sizeof info) == sizeof info) {
        int signal = (int)info.ssi_signo;
        wake->child |= signal == SIGCHLD;
        wake->lease |= signal == LEASE_SIGNAL;
        if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP) {
            wake->interrupt = signal;
            wake->from_terminal = info.ssi_code == SI_KERNEL;
        }
    }
}

struct wake waiter_wait(struct waiter *waiter, int timeout_ms)
{
    struct wake wake = {0};
    struct epoll_event ready[3];
    int count = epoll_wait(waiter->epoll, ready, 3, timeout_ms);
    for (int i = 0; i < count; i++) {
        wake.events |= ready[i].data.u32 == WAIT_FOR_EVENTS;
        wake.process_ended |= ready[i].data.u32 == WAIT_FOR_PROCESS;
        if (ready[i].data.u32 == WAIT_FOR_SIGNALS)
            read_signals(waiter, &wake);
    }
    return wake;
}

void waiter_yield(struct waiter *waiter, bool yields)
{
    static const struct sched_param no_priority;
    if (yields == waiter->is_yielding || (yields && sched_getscheduler(0) != SCHED_OTHER))
        return;
    if (sched_setscheduler(0, yields ? SCHED_BATCH : SCHED_OTHER, &no_priority) == 0)
        waiter->is_yielding = yields;
}

int waiter_close(struct waiter *waiter)
{
    struct wake last = {0};
    waiter_yield(waiter, false);
    if (waiter->signals >= 0) {
        read_signals(waiter, &last);
        close(waiter->signals);
    }
    if (waiter->epoll >= 0)
        close(waiter->epoll);
    sigprocmask(SIG_SETMASK, &waiter->former_mask, NULL);
    return last.interrupt;
}
