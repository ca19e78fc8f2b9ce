/* The program's threads: which there are, and what each is doing. */
#ifndef RAMPGC_GC_LIBGC_THREADS_H
#define RAMPGC_GC_LIBGC_THREADS_H

#include "gc/libgc/kinds.h"
#include "gc/libgc/sleeps.h"
#include "gc/libgc/stacks.h"

/* What the bridge thread saw of a thread: see rousing.h. All but `sleep` are atomic. */
struct sleeper {
    struct sleep sleep;
    uint64_t seen_ns; /* 0 once the thread has read it */
    bool is_roused;
    unsigned nesting;
};

struct thread {
    struct thread *next; /* under the allocation lock */
    pid_t id;
    pthread_t handle;
    uint32_t state; /* see stopping.c */
    struct thread_stack stack;
    struct sleeper sleeper;
    struct ramp_mutator *mutator; /* from its first allocation on */
    bool registered;              /* by the program, and not just by allocating */
    bool blocking;                /* in GC_do_blocking */
    bool leaving;          /* in its key destructors, and worth waiting for; under the lock */
    GC_word finalizing_in; /* the collection whose finalizers it is running, or 0 */
    bool in_finalizer;     /* atomic */
    /* Cells that it freed. A pause drops them. */
    void *freed[REUSED_KINDS][HOST_SIZE_CLASSES];
    bool has_freed;
};

/* All that the fast path reads. */
struct thread_local_state {
    /* For KIND_ATOMIC and KIND_NORMAL. Empty ones, while the thread may not use its own. */
    struct ramp_bump *bumps[KIND_NORMAL + 1];
    volatile bool unstoppable;
    volatile bool owes_stop;
    bool exiting;
    bool is_in_pause;
    volatile bool is_forking; /* and so may hold the heap's locks */
    struct thread *thread;
    struct thread *ready; /* the same, while it may use its bump pointers */
};

INTERNAL FAST_THREAD_LOCAL(struct thread_local_state, thread_state);
#define local OWN(thread_state)
INTERNAL struct thread *all_threads;

void threads_init(void);

/* The calling thread, which is registered now if it was not. */
struct thread *threads_self(void);

/* The calling thread, if it may pop its bump pointers, and else NULL. */
static inline struct thread *threads_self_if_ready(void)
{
    return local.ready;
}

/* Calls `function` inside the world, with the thread's mutator. The thread is parked meanwhile, so
 * an object that is to come out must be stored in the caller's frame before `function` returns. */
void threads_call_in_heap(void (*function)(struct ramp_mutator *mutator, void *data), void *data);

/* With the allocation lock: forgets a thread that has ended without being unregistered. */
void threads_forget(struct thread *thread);

/* In the child of a fork. */
void threads_drop_others(void);

#endif
