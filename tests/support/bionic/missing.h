/* What the tests call and Bionic lacks. Each test file of an Android build begins with this. */
#ifndef RAMPGC_TESTS_SUPPORT_BIONIC_MISSING_H
#define RAMPGC_TESTS_SUPPORT_BIONIC_MISSING_H

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __BIONIC__
#define program_invocation_short_name test_program_name()
#define _Fork test_fork_without_handlers
/* The low bit of Bionic's own merely alternates, so a random walk may never end. */
#define rand_r test_random

/* Only so that the tests which skip themselves compile. */
#define PTHREAD_CANCELED ((void *)-1)
#define pthread_cancel(thread) (abort(), (void)(thread))
#define pthread_setcanceltype(type, before) abort()
#define pthread_testcancel() ((void)0)

int getcontext(ucontext_t *context);
void makecontext(ucontext_t *context, void (*function)(void), int count, ...);
int swapcontext(ucontext_t *from, const ucontext_t *to);

void explicit_bzero(void *start, size_t size);
int sigisemptyset(const sigset_t *signals);
#endif

const char *test_program_name(void);
int test_random(unsigned *seed);
pid_t test_fork_without_handlers(void);

/* What the libraries read as the device's API level. */
extern const char *test_android_api;

#endif
