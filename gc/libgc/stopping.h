/* Stopping the program's threads, by signal where they are running its code. */
#ifndef RAMPGC_GC_LIBGC_STOPPING_H
#define RAMPGC_GC_LIBGC_STOPPING_H

#include "gc/libgc/threads.h"

void stopping_init(void);
void stopping_unblock_signal(void);
/* A program with one thread may have taken the signal for itself. */
bool stopping_has_its_handler(void);

/* With the allocation lock, which it lets go of while threads that are exiting finish. */
void stopping_await_exits(void);

/* With the allocation lock. */
void stopping_stop_others(void);
void stopping_resume_others(void);

/* A parked thread gets no signal, and its stack counts from `top` up. Unparking waits out a pause.
 */
void stopping_park(struct thread *thread, uintptr_t top);
void stopping_unpark(struct thread *thread);
bool stopping_is_parked(const struct thread *thread);

/* Spills the registers, and calls `function` parked. */
void *stopping_call_parked(struct thread *thread, call_fn *function, void *data);

/* Between these two a signal only leaves a note, so that a pause never finds a bump pointer or a
 * free list half changed. The fences are for the compiler: the handler runs on this thread. */
ALWAYS_INLINE void stopping_defer(void)
{
    local.unstoppable = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* Returns `object`, which is safe in a register or on the stack meanwhile. */
void *stopping_pay(void *object);

ALWAYS_INLINE void *stopping_allow(void *object)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    local.unstoppable = false;
    return UNLIKELY(local.owes_stop) ? stopping_pay(object) : object;
}

#endif
