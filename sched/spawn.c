#include "sched/spawn.h"

#include "sched/daemon.h"
#include "sched/futex.h"
#include "sched/loan.h"
#include "sched/sandbox.h"
#include "sched/thread_list.h"
#include "sched/thread_local.h"
#include "sched/uclamp.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A round may call into a foreign runtime, and musl's default is 128 KiB. */
#define SMALLEST_STACK ((size_t)1 << 20)
#define STACKS_IN_A_QUOTA 64

/* The kernel kills a process whose thread faults with the signal blocked, handler or not. */
static void fill_all_but_faults(sigset_t *signals)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    sigfillset(signals);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(signals, faults[i]);
}

struct launch {
    struct thread_spec spec;
    bool inherits_loan;
    int error;
    uint32_t settled;
};

static int settle(const struct launch *launch)
{
    struct thread_spec spec = launch->spec;
    int error = thread_locals_prepare();
    if (error)
        return error;
    daemons_enrol_self();
    if (launch->inherits_loan)
        uclamp_set_min(0, UCLAMP_DEFAULT);
    if (sandbox_permits(CALL_NAME_THREAD))
        prctl(PR_SET_NAME, spec.name);
    if (!spec.shares_folders && sandbox_permits(CALL_UNSHARE_FOLDERS))
        unshare(CLONE_FS);
    return 0;
}

static void *settle_and_run(void *argument)
{
    struct launch *launch = argument;
    struct thread_spec spec = launch->spec;
    int error = launch->error = settle(launch);
    __atomic_store_n(&launch->settled, 1, __ATOMIC_RELEASE);
    futex_wake_one(&launch->settled);
    if (!error)
        spec.run(spec.argument);
    thread_list_leave();
    return NULL;
}

int spawn_thread(pthread_t *thread, struct thread_spec spec)
{
    if (!sandbox_permits(CALL_START_THREAD) && sandbox_kills_for(CALL_START_THREAD))
        return -EPERM;
    if (daemons_may_be_in_exit())
        return -EAGAIN;
    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (error)
        return -error;
    size_t stack_size = 0;
    pthread_attr_getstacksize(&attributes, &stack_size);
    struct rlimit addresses;
    if (getrlimit(RLIMIT_AS, &addresses) == 0 &&
        stack_size > addresses.rlim_cur / STACKS_IN_A_QUOTA)
        stack_size = addresses.rlim_cur / STACKS_IN_A_QUOTA / SMALLEST_STACK * SMALLEST_STACK;
    pthread_attr_setstacksize(&attributes,
                              stack_size < SMALLEST_STACK ? SMALLEST_STACK : stack_size);

    /* The mask is inherited, so there is no moment at which the new thread could take a signal. */
    sigset_t blocked;
    sigset_t before;
    fill_all_but_faults(&blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    struct launch launch = {.spec = spec, .inherits_loan = loans_exist()};
    error = thread_list_add(thread, &attributes, settle_and_run, &launch);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    while (!error && !__atomic_load_n(&launch.settled, __ATOMIC_ACQUIRE))
        futex_wait(&launch.settled, 0);
    if (launch.error)
        spawn_join(*thread);
    return error ? -error : launch.error;
}

void spawn_join(pthread_t thread)
{
    thread_list_join(thread);
}

int spawn_own_id(void)
{
    return (int)syscall(SYS_gettid);
}
