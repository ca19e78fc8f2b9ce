#include "gc/libgc/threads.h"

#include "gc/libgc/cycles.h"
#include "gc/libgc/stopping.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct ramp_bump no_bumps[RAMP_INLINE_SIZE / GRANULE];
static pthread_key_t first_key;
static pthread_key_t exit_key;
static struct thread *forgotten; /* by pauses, which can't free them */

FAST_THREAD_LOCAL(struct thread_local_state, thread_state) = {.bumps = {no_bumps, no_bumps}};
struct thread *all_threads;

static void choose_bumps(const struct thread *thread)
{
    bool ready = thread->mutator && !thread->blocking;
    local.ready = ready ? local.thread : NULL;
    for (int kind = KIND_ATOMIC; kind <= KIND_NORMAL; kind++)
        local.bumps[kind] = ready ? ramp_bump_of(thread->mutator, kinds[kind].layout.id) : no_bumps;
}

struct thread *threads_self(void)
{
    if (LIKELY(local.thread))
        return local.thread;
    GC_init();
    if (local.thread)
        return local.thread;
    struct thread *thread = calloc(1, sizeof *thread);
    int error = thread ? stacks_init(&thread->stack) : ENOMEM;
    if (!error)
        error = pthread_setspecific(first_key, thread);
    if (!error)
        error = pthread_setspecific(exit_key, thread);
    if (error)
        layer_fail("cannot register a thread: %s", strerror(error));
    thread->id = gettid();
    thread->handle = pthread_self();
    stopping_unblock_signal();
    layer_lock();
    for (struct thread *next; forgotten; forgotten = next) {
        next = forgotten->next;
        free(forgotten);
    }
    thread->next = all_threads;
    all_threads = local.thread = thread;
    layer_unlock();
    return thread;
}

static struct ramp_mutator *attach(void)
{
    struct ramp_mutator *mutator = ramp_attach(the_heap);
    if (!mutator)
        layer_fail("cannot attach a thread to the heap: %s", strerror(errno));
    return mutator;
}

static void *detach(void *mutator)
{
    ramp_detach(mutator);
    return NULL;
}

static void drop_mutator(struct thread *thread)
{
    struct ramp_mutator *mutator = thread->mutator;
    thread->mutator = NULL;
    choose_bumps(thread);
    if (mutator)
        stopping_call_parked(thread, detach, mutator);
}

static void unlist(const struct thread *thread)
{
    struct thread **link = &all_threads;
    while (*link != thread)
        link = &(*link)->next;
    *link = thread->next;
}

void threads_forget(struct thread *thread)
{
    unlist(thread);
    thread->next = forgotten;
    forgotten = thread;
}

static void unregister(struct thread *thread)
{
    drop_mutator(thread);
    layer_lock();
    unlist(thread);
    local.thread = NULL;
    layer_unlock();
    pthread_setspecific(exit_key, NULL);
    free(thread);
}

/* The program's own destructors may still use the heap, so the thread stays for one more round.
 * Its mutator goes now, since the heap's own destructor comes next and would take it. */
static void at_thread_exit(void *record)
{
    struct thread *thread = record;
    if (thread->blocking) {
        thread->blocking = false;
        stopping_unpark(thread);
    }
    if (local.exiting) {
        unregister(thread);
        return;
    }
    local.exiting = true;
    drop_mutator(thread);
    pthread_setspecific(exit_key, thread);
}

static void before_destructors(void *unused)
{
    (void)unused;
    layer_lock();
    if (local.thread)
        local.thread->leaving = true;
    layer_unlock();
}

static void create_key(pthread_key_t *key, void (*destructor)(void *))
{
    int error = pthread_key_create(key, destructor);
    if (error)
        layer_fail("cannot create a thread key: %s", strerror(error));
}

/* Destructors run in the order of their keys' creation, and this one is to precede the program's.
 */
__attribute__((constructor)) static void create_first_key(void)
{
    static bool created;
    if (!created)
        create_key(&first_key, before_destructors);
    created = true;
}

/* The heap makes its key at the first attach. No destructor of the program's may come between ours
 * and that one, or a mutator that it attached would be taken from under us. */
void threads_init(void)
{
    create_first_key();
    create_key(&exit_key, at_thread_exit);
    ramp_detach(attach());
}

void threads_drop_others(void)
{
    for (struct thread *thread = all_threads, *next; thread; thread = next) {
        next = thread->next;
        if (thread != local.thread)
            free(thread);
    }
    all_threads = local.thread;
    if (all_threads) {
        all_threads->next = NULL;
        all_threads->id = gettid();
    }
}

struct heap_call {
    struct thread *thread;
    void (*function)(struct ramp_mutator *mutator, void *data);
    void *data;
};

static void *call_inside(void *argument)
{
    const struct heap_call *call = argument;
    call->function(call->thread->mutator, call->data);
    return NULL;
}

static void *enter_heap(void *argument)
{
    struct thread *thread = ((struct heap_call *)argument)->thread;
    if (!thread->mutator) {
        thread->mutator = attach();
        choose_bumps(thread);
    }
    return ramp_run_in(thread->mutator, call_inside, argument);
}

static void *park_and_enter(void *argument)
{
    return stopping_call_parked(((struct heap_call *)argument)->thread, enter_heap, argument);
}

void threads_call_in_heap(void (*function)(struct ramp_mutator *mutator, void *data), void *data)
{
    if (cycles_is_in_pause())
        layer_fail("a callback of the collector tried to allocate or collect");
    int error = errno;
    layer_notice_fork();
    GC_call_with_gc_active(park_and_enter, &(struct heap_call){threads_self(), function, data});
    errno = error;
}

static void set_blocking(struct thread *thread, bool blocking)
{
    STORE(thread->blocking, blocking);
    choose_bumps(thread);
}

void *GC_do_blocking(call_fn *function, void *data)
{
    struct thread *thread = local.thread;
    if (!thread || thread->blocking)
        return function(data);
    set_blocking(thread, true);
    void *result = stopping_call_parked(thread, function, data);
    set_blocking(thread, false);
    return result;
}

void *GC_call_with_gc_active(call_fn *function, void *data)
{
    struct thread *thread = local.thread;
    if (!thread || !thread->blocking)
        return function(data);
    stopping_unpark(thread);
    uintptr_t parked_at = thread->stack.parked_at;
    set_blocking(thread, false);
    void *result = function(data);
    set_blocking(thread, true);
    stopping_park(thread, parked_at);
    return result;
}

void GC_allow_register_threads(void)
{
    GC_init();
}

int GC_register_my_thread(const struct GC_stack_base *base)
{
    struct thread *thread = threads_self();
    if (thread->registered)
        return GC_DUPLICATE;
    thread->registered = true;
    GC_set_stackbottom(thread, base);
    return GC_SUCCESS;
}

int GC_unregister_my_thread(void)
{
    if (local.thread && local.thread->blocking)
        layer_fail("GC_unregister_my_thread was called inside GC_do_blocking");
    if (local.thread)
        unregister(local.thread);
    return GC_SUCCESS;
}

int GC_thread_is_registered(void)
{
    return local.thread && local.thread->registered;
}
