/*
 * A thread's sleep in a system call: seeing it from outside, and going on with it after our signal,
 * so that the program never knows. SA_RESTART does that for read and its kin, but not for the calls
 * with which a program idles.
 */
#ifndef RAMPGC_GC_LIBGC_SLEEPS_H
#define RAMPGC_GC_LIBGC_SLEEPS_H

#include "gc/libgc/layer.h"

#include <sys/types.h>
#include <ucontext.h>

#define SYSTEM_CALL_ARGUMENTS 6

struct sleep {
    long call;
    uintptr_t arguments[SYSTEM_CALL_ARGUMENTS];
    uintptr_t stack_pointer;
    uintptr_t return_address;
    uint64_t number; /* of the thread's sleeps so far */
};

/* False if the thread is not blocked in a system call, or the kernel won't say. */
bool sleep_find(pid_t thread, struct sleep *sleep);

/* A seccomp filter that the caller does not have was made without the handler's calls in mind. */
bool sleep_has_own_filter(pid_t thread);

/* Whether that signal would reach the thread now, find room on its stack, and cut no transfer
 * short. */
bool sleep_may_be_broken(pid_t thread, const struct sleep *sleep, int signal, bool is_on_own_stack);

/* The last look before the signal is sent. It sets `number`. */
bool sleep_still_lasts(pid_t thread, struct sleep *sleep);

struct sleep_terms {
    bool is_the_same; /* so the register that the result has overwritten is known */
    bool may_nest;    /* it may sleep on inside the handler */
};

/* The rest are for the signal's handler. */
bool sleep_was_broken(const struct sleep *sleep, const ucontext_t *context);
/* Before the handler has slept, for a sleep that was seen to last. */
bool sleep_is_surely_the_same(const struct sleep *sleep);
void sleep_go_on(const struct sleep *sleep, ucontext_t *context, struct sleep_terms terms);

#endif
