/* The one place where the recorder sleeps: on the probes, on signals and on a process's end. */
#ifndef RAMPGC_TOOLS_RECORD_WAITER_H
#define RAMPGC_TOOLS_RECORD_WAITER_H

#include <signal.h>
#include <stdbool.h>

struct waiter {
    int epoll;
    int signals;
    sigset_t former_mask;
    bool is_yielding;
};

struct wake {
    bool events;
    bool child;
    bool lease; /* one may be breaking */
    bool process_ended;
    int interrupt;      /* SIGINT, SIGTERM, SIGHUP or 0 */
    bool from_terminal; /* so the command has had that signal too */
};

enum waited {
    WAIT_FOR_SIGNALS,
    WAIT_FOR_EVENTS,
    WAIT_FOR_PROCESS,
};

/* Blocks the signals until waiter_close. Each returns 0 or a negative errno. */
int waiter_open(struct waiter *waiter);
int waiter_add(struct waiter *waiter, int descriptor, enum waited what);
/* Returns the interrupt that came since the last wait, or 0. */
int waiter_close(struct waiter *waiter);

/* A negative timeout is none. */
struct wake waiter_wait(struct waiter *waiter, int timeout_ms);

/* While it yields, waking this thread doesn't take the CPU from one that is being measured. */
void waiter_yield(struct waiter *waiter, bool yields);

#endif
