/* Getting into the collector, and stopping Ruby for it and for a fork. */
#include "gc/ruby/objspace.h"

#include <signal.h>

/* More than a call into the collector takes, mark and free functions aside. */
#define STACK_FOR_COLLECTOR (16 * KIB)
#define STACK_PROBE_STEP (2 * KIB)

/* Under the VM's lock, which Ruby lets go of while it waits for the other Ractors. */
static bool is_stopping;
static unsigned lock_level_of_fork;

/* They stay stopped until the VM's lock is let go. */
static void wait_for_ractors(void)
{
    is_stopping = true;
    rb_gc_vm_barrier();
    is_stopping = false;
}

void stop_ractors(void *unused)
{
    (void)unused;
    wait_for_ractors();
    attend(ATTEND_IN_COLLECTION, true);
    tell_tracers(RUBY_INTERNAL_EVENT_GC_ENTER);
}

void resume_ractors(void *unused)
{
    (void)unused;
    tell_tracers(RUBY_INTERNAL_EVENT_GC_EXIT);
    attend(ATTEND_IN_COLLECTION, false);
}

/* Ruby handles a stack overflow there, and allocates the exception before it jumps out. */
bool is_on_signal_stack(void)
{
    stack_t stack;
    return ruby_stack_check() && sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_ONSTACK);
}

/* That jump has to happen before the collector has taken a lock or changed anything. */
/* NOLINTNEXTLINE(misc-no-recursion): Ruby knows an overflow by a fault near the stack pointer */
NEVER_INLINE static void probe_stack(size_t bytes)
{
    volatile char frame[STACK_PROBE_STEP];
    frame[0] = 0;
    if (bytes > sizeof frame)
        probe_stack(bytes - sizeof frame);
    (void)frame[0];
}

/* Some of Ruby's code takes the lock in a way that passes a stop by, and allocates with it. Taking
 * it afresh joins the stop, and so waits for the call that is under way. */
static unsigned lock_after_any_stop(void)
{
    unsigned lock_level = rb_gc_vm_lock();
    if (LIKELY(!is_stopping))
        return lock_level;
    for (unsigned level = lock_level; level; level--)
        rb_gc_vm_unlock(level);
    for (unsigned level = lock_level; level; level--)
        rb_gc_vm_lock();
    return lock_level;
}

unsigned enter_collector(void)
{
    if (!is_attending(ATTEND_IN_COLLECTION) && ruby_stack_check() && !is_on_signal_stack())
        probe_stack(STACK_FOR_COLLECTOR);
    ramp_runtime_unblock(objspace.runtime);
    return lock_after_any_stop();
}

void leave_collector(unsigned lock_level)
{
    rb_gc_vm_unlock(lock_level);
    watch_while_marking();
}

/* No other Ractor may be left in the middle of a call. The heap sees to its own threads. */
void rb_gc_impl_before_fork(void *unused)
{
    (void)unused;
    stop_watching_for_fork();
    unsigned lock_level = enter_collector();
    wait_for_ractors();
    lock_level_of_fork = lock_level;
}

void rb_gc_impl_after_fork(void *unused, rb_pid_t pid)
{
    (void)unused;
    rb_gc_vm_unlock(lock_level_of_fork);
    if (pid)
        return;
    finalizers_forked();
    watching_forked();
}
