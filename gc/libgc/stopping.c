/*
 * A thread's state is one futex word:
 *
 *   RUNNING -leader-> ASKED -its handler-> STOPPED -leader-> RUNNING
 *   RUNNING <-itself-> PARKED <-leader-> HELD
 *
 * Every step releases, and whoever sees it acquires. So what a thread did before it stopped or
 * parked comes before the pause, and the pause before what it does next.
 */
#include "gc/libgc/stopping.h"

#include "gc/libgc/descriptors.h"
#include "gc/libgc/rousing.h"
#include "sched/clock.h"
#include "sched/futex.h"
#include "sched/priority.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* A thread on another core answers within microseconds. */
#define SPINS_FOR_ANSWER 500
#define WAIT_BETWEEN_LOOKS_NS (10 * NS_PER_MS)
#define LONGEST_WAIT_FOR_EXITS_NS (100 * NS_PER_MS)
#define WAIT_FOR_EXIT_NS (20 * NS_PER_US)

enum thread_state {
    RUNNING,
    ASKED,
    STOPPED,
    PARKED,
    HELD
};

static int suspend_signal = SIGPWR;
/* Never sent, since a futex wakes the threads. Programs ask for it, to leave it unblocked. */
static int restart_signal = SIGXCPU;

static thread_event_fn *on_thread_event;

DEFINE_ACCESSORS(thread_event_fn *, on_thread_event, on_thread_event)

static void announce(GC_EventType event, const struct thread *thread)
{
    thread_event_fn *notify = LOAD(on_thread_event);
    if (notify)
        notify(event, (void *)thread->handle);
}

static bool change_state(struct thread *thread, uint32_t from, uint32_t to)
{
    return __atomic_compare_exchange_n(&thread->state, &from, to, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE);
}

static uint32_t state_of(const struct thread *thread)
{
    return __atomic_load_n(&thread->state, __ATOMIC_ACQUIRE);
}

static void wait_while(struct thread *thread, uint32_t state)
{
    while (state_of(thread) == state)
        futex_wait(&thread->state, state);
}

static void stop_if_asked(struct thread *thread, uintptr_t top)
{
    if (state_of(thread) != ASKED)
        return;
    stacks_publish(&thread->stack, top);
    if (!change_state(thread, ASKED, STOPPED))
        return;
    futex_wake_all(&thread->state);
    wait_while(thread, STOPPED);
}

/* The kernel has saved the registers above this frame. It must reach no cancellation point. */
static void on_suspend_signal(int signal, siginfo_t *details, void *context)
{
    (void)signal, (void)details;
    if (local.unstoppable) {
        local.owes_stop = true;
    } else if (local.thread) {
        int error = errno;
        struct rousing rousing = rousing_read(local.thread, context);
        stop_if_asked(local.thread, (uintptr_t)__builtin_frame_address(0));
        rousing_answer(local.thread, &rousing, context);
        errno = error;
    }
}

__attribute__((noinline, cold)) void *stopping_pay(void *object)
{
    local.owes_stop = false;
    pthread_kill(pthread_self(), suspend_signal);
    return object;
}

void stopping_init(void)
{
    /* No handler may run on a stopped thread. That includes the C library's own for asynchronous
     * cancelling, which sigfillset leaves out. Disabling cancellation instead would end the thread
     * inside our handler, with signals blocked and, in glibc, without PTHREAD_CANCELED. */
    struct sigaction action = {.sa_sigaction = on_suspend_signal,
                               .sa_flags = SA_RESTART | SA_SIGINFO};
    memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
    if (sigaction(suspend_signal, &action, NULL) != 0)
        layer_fail("cannot handle signal %d: %s", suspend_signal, strerror(errno));
}

bool stopping_has_its_handler(void)
{
    struct sigaction action;
    return sigaction(suspend_signal, NULL, &action) == 0 &&
           action.sa_sigaction == on_suspend_signal;
}

bool stopping_is_parked(const struct thread *thread)
{
    return state_of(thread) >= PARKED;
}

void stopping_unblock_signal(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, suspend_signal);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

void stopping_park(struct thread *thread, uintptr_t top)
{
    thread->stack.parked_at = top;
    stacks_publish(&thread->stack, top);
    while (!change_state(thread, RUNNING, PARKED)) {
        /* The signal is on its way. Let it arrive here, and not in a blocking call later. */
        priority_yield();
        stop_if_asked(thread, top);
        stacks_publish(&thread->stack, top);
    }
}

void stopping_unpark(struct thread *thread)
{
    while (!change_state(thread, PARKED, RUNNING))
        futex_wait(&thread->state, HELD);
}

__attribute__((noinline)) static uintptr_t below_caller(void)
{
    return (uintptr_t)__builtin_frame_address(0);
}

__attribute__((noinline)) void *stopping_call_parked(struct thread *thread, call_fn *function,
                                                     void *data)
{
    __builtin_unwind_init();
    stopping_park(thread, below_caller());
    void *volatile result = function(data);
    stopping_unpark(thread);
    return result;
}

static void ask(struct thread *thread)
{
    while (!change_state(thread, RUNNING, ASKED))
        if (change_state(thread, PARKED, HELD))
            return;
    if (tgkill(getpid(), thread->id, suspend_signal) != 0 && errno != ESRCH)
        layer_fail("cannot signal a thread to stop: %s", strerror(errno));
    announce(GC_EVENT_THREAD_SUSPENDED, thread);
}

/* A thread that allocates in its last round of key destructors ends while it is registered. */
static bool answers(struct thread *thread)
{
    while (state_of(thread) == ASKED) {
        futex_wait_for(&thread->state, ASKED, WAIT_BETWEEN_LOOKS_NS);
        if (state_of(thread) == ASKED && tgkill(getpid(), thread->id, 0) != 0)
            return false;
    }
    return true;
}

static bool is_any_leaving(void)
{
    for (const struct thread *thread = all_threads; thread; thread = thread->next)
        if (thread->leaving && state_of(thread) == RUNNING)
            return true;
    return false;
}

/* A key destructor may be taking apart what a mark procedure reads: Guile's unmaps a stack, and
 * only then forgets it. But it may also be waiting for this thread, so patience has an end. */
void stopping_await_exits(void)
{
    if (!descriptors_has_procedures() || !is_any_leaving())
        return;
    uint64_t deadline = clock_now_ns() + LONGEST_WAIT_FOR_EXITS_NS;
    while (clock_now_ns() < deadline) {
        layer_unlock();
        futex_wait_for(&(uint32_t){0}, 0, WAIT_FOR_EXIT_NS);
        layer_lock();
        if (!is_any_leaving())
            return;
    }
    for (struct thread *thread = all_threads; thread; thread = thread->next)
        thread->leaving = false;
}

void stopping_stop_others(void)
{
    for (struct thread *thread = all_threads; thread; thread = thread->next)
        if (thread != local.thread)
            ask(thread);
    int spins = SPINS_FOR_ANSWER;
    for (struct thread *thread = all_threads, *next; thread; thread = next) {
        next = thread->next;
        for (; spins && state_of(thread) == ASKED; spins--)
            spin_hint();
        if (!answers(thread))
            threads_forget(thread);
    }
}

void stopping_resume_others(void)
{
    for (struct thread *thread = all_threads; thread; thread = thread->next) {
        bool was_signalled = change_state(thread, STOPPED, RUNNING);
        if (was_signalled || change_state(thread, HELD, PARKED))
            futex_wake_all(&thread->state);
        if (was_signalled)
            announce(GC_EVENT_THREAD_UNSUSPENDED, thread);
    }
}

void GC_stop_world_external(void)
{
    layer_lock();
    stopping_stop_others();
}

void GC_start_world_external(void)
{
    stopping_resume_others();
    layer_unlock();
}

/* As in libgc, these two take effect only before GC_init. */
void GC_set_suspend_signal(int value)
{
    if (!GC_is_init_called())
        suspend_signal = value == -1 ? SIGPWR : value;
}

void GC_set_thr_restart_signal(int value)
{
    if (!GC_is_init_called())
        restart_signal = value == -1 ? SIGXCPU : value;
}

int GC_get_suspend_signal(void)
{
    return suspend_signal;
}

int GC_get_thr_restart_signal(void)
{
    return restart_signal;
}
