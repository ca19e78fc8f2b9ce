/*
 * Collecting a program that has gone to sleep. Its callbacks may count on running on one of its
 * threads, and only a signal shows a thread's registers. So one is *roused*: its handler runs the
 * pause that is waiting, as if it had allocated just before its system call, and it sleeps on.
 */
#ifndef RAMPGC_GC_LIBGC_ROUSING_H
#define RAMPGC_GC_LIBGC_ROUSING_H

#include "gc/libgc/threads.h"

/* On the bridge thread. Nothing is sent unless every thread is asleep. */
bool rousing_is_possible(void);
void rousing_send(void);

struct rousing {
    bool is_roused;
    bool is_the_same;
    bool was_asleep; /* in `sleep`, until this signal */
    struct sleep sleep;
};

/* First and last thing in the suspend signal's handler. */
struct rousing rousing_read(struct thread *thread, const ucontext_t *context);
void rousing_answer(struct thread *thread, const struct rousing *rousing, ucontext_t *context);

#endif
