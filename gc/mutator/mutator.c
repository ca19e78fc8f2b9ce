#include "gc/mutator/mutator.h"

#include "gc/mutator/runs.h"
#include "gc/space/space.h"
#include "sched/daemon.h"
#include "sched/thread_local.h"

#include <errno.h>

static THREAD_LOCAL(struct ramp_mutator *, running);

/* Holds the list of this thread's mutators. */
static pthread_key_t thread_key;
static int thread_key_error;

/* Inlined, it could use the address of `running` from before a fiber changed threads. */
__attribute__((noinline)) struct ramp_mutator *mutator_running(void)
{
    return OWN(running);
}

NEVER_INLINE void *
mutator_publish_and_call(struct ramp_mutator *mutator,
                         void *(*function)(struct ramp_mutator *mutator, void *data), void *data)
{
    __builtin_unwind_init();
    uintptr_t low = stack_below_caller();
    const struct world *world = mutator->world;
    if (UNLIKELY(mutator_running() != mutator))
        fault_raise(&world->faults,
                    "not running: heap %llu: a safepoint of a mutator that is blocked, or is "
                    "another thread's; a blocked one is used through ramp_run_in",
                    (unsigned long long)world->heap_id);
    if (UNLIKELY(!stack_publish(&mutator->stack, low)))
        fault_raise(&world->faults,
                    "unknown stack: heap %llu: a safepoint at %p, outside the stack from %p to %p; "
                    "declare other stacks with ramp_fiber_new, and reach them by ramp_fiber_switch",
                    (unsigned long long)world->heap_id, (void *)low, (void *)mutator->stack.bottom,
                    (void *)mutator->stack.high);
    void *result = function(mutator, data);
    /* A tail call would pop the spilled registers. */
    __asm__ volatile("" : : "r"(result) : "memory");
    return result;
}

static void detach_at_exit(void *first)
{
    pthread_setspecific(thread_key, first);
    /* First the running one, before a pause can follow its frames, which have been unwound. */
    if (OWN(running))
        ramp_detach(OWN(running));
    for (struct ramp_mutator *mutator; (mutator = pthread_getspecific(thread_key));)
        ramp_detach(mutator);
}

static void create_thread_key(void)
{
    thread_key_error = pthread_key_create(&thread_key, detach_at_exit);
}

static void enter(struct ramp_mutator *mutator)
{
    world_enter(mutator->world, mutator);
    OWN(running) = mutator;
}

static void leave(struct ramp_mutator *mutator)
{
    OWN(running) = NULL;
    mutator_ask(mutator, NEED_TO_BLOCK, 0);
    world_leave(mutator->world, mutator);
}

static int join_thread(struct ramp_mutator *mutator)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_thread_key);
    if (thread_key_error)
        return -thread_key_error;
    int error = daemons_enrol_user();
    if (error)
        return error;
    mutator->next_on_thread = pthread_getspecific(thread_key);
    for (struct ramp_mutator *other = mutator->next_on_thread; other; other = other->next_on_thread)
        if (other->world == mutator->world)
            return -EEXIST;
    /* A host finds its threads' stacks itself, so any will do. */
    mutator->stack = (struct stack){.low = UINTPTR_MAX, .high = UINTPTR_MAX};
    error = mutator->world->host ? 0 : stack_init(&mutator->stack);
    return error ? error : -pthread_setspecific(thread_key, mutator);
}

static void quit_thread(const struct ramp_mutator *mutator)
{
    struct ramp_mutator *first = pthread_getspecific(thread_key);
    struct ramp_mutator **link = &first;
    while (*link != mutator)
        link = &(*link)->next_on_thread;
    *link = mutator->next_on_thread;
    pthread_setspecific(thread_key, first);
}

static void *join_world(void *argument)
{
    struct ramp_mutator *mutator = argument;
    return world_add(mutator->world, mutator) ? mutator : NULL;
}

static struct ramp_mutator *map_mutator(void)
{
    struct window window;
    if (!window_open_small(&window, SMALL_WINDOW))
        return NULL;
    struct region region = window_carve(&window, SMALL_WINDOW);
    if (!region_resize_table(&window, &region, mutator_size_with(2 * FIRST_EMBEDDER_ID - 2))) {
        window_close(&window);
        return NULL;
    }
    struct ramp_mutator *mutator = (struct ramp_mutator *)region.base;
    mutator->window = window;
    mutator->region = region;
    return mutator;
}

static void unmap_mutator(struct ramp_mutator *mutator)
{
    struct window window = mutator->window;
    struct region region = mutator->region;
    region_resize(&window, &region, 0);
    window_close(&window);
}

static struct ramp_mutator *refuse(struct ramp_mutator *mutator, int error)
{
    if (mutator)
        unmap_mutator(mutator);
    errno = error;
    return NULL;
}

struct ramp_mutator *mutator_attach(struct world *world, struct refs *refs,
                                    struct collector *collector)
{
    struct ramp_mutator *mutator = map_mutator();
    if (!mutator)
        return refuse(NULL, ENOMEM);
    struct space *space = world->space;
    mutator->space = space;
    mutator->world = world;
    mutator->refs = refs;
    mutator->collector = collector;
    mutator->fiber = &mutator->home;
    mutator->home.mutator = mutator;
    mutator->prefix = (struct ramp_mutator_prefix){.heap_start = space->map.start,
                                                   .heap_size = space->capacity,
                                                   .cards = space->cards,
                                                   .summaries = space->summaries};
    int error = join_thread(mutator);
    if (error)
        return refuse(mutator, -error);
    /* Dismissing our threads waits for their pauses, so it has to come after detaching. */
    daemons_retain();
    /* It may wait for a pause, which may wait for a thread that needs the other heap to go on. */
    if (!mutator_run_blocked(join_world, mutator)) {
        quit_thread(mutator);
        daemons_release();
        return refuse(mutator, ENOMEM);
    }
    if (!OWN(running) && !world->host)
        enter(mutator);
    return mutator;
}

static void give_up_all(struct ramp_mutator *mutator)
{
    fiber_abandon(mutator);
    runs_give_back(mutator);
    mutator_ask(mutator, NEED_TO_QUIT, 0);
}

static void *quit_world(void *argument)
{
    struct ramp_mutator *mutator = argument;
    if (OWN(running) != mutator)
        enter(mutator);
    give_up_all(mutator);
    leave(mutator);
    world_remove(mutator->world, mutator);
    return NULL;
}

void ramp_detach(struct ramp_mutator *mutator)
{
    if (OWN(running) == mutator)
        quit_world(mutator);
    else
        mutator_run_blocked(quit_world, mutator);
    quit_thread(mutator);
    unmap_mutator(mutator);
    daemons_release();
}

struct call {
    struct ramp_mutator *mutator;
    void *(*function)(void *);
    void *data;
};

/* The thread exits or was cancelled, and its stack is about to be unwound. It goes on running, as
 * the cleanup handlers further out expect, so no pause looks at the stack meanwhile. */
static void unwind_into_world(void *argument)
{
    struct ramp_mutator *mutator = argument;
    enter(mutator);
    mutator->prefix.frames = NULL;
}

static void *call_outside(struct ramp_mutator *mutator, void *argument)
{
    const struct call *call = argument;
    void *result;
    pthread_cleanup_push(unwind_into_world, mutator);
    leave(mutator);
    result = call->function(call->data);
    pthread_cleanup_pop(false);
    int error = errno;
    enter(mutator);
    errno = error;
    return result;
}

void *mutator_run_blocked(void *(*function)(void *), void *data)
{
    struct ramp_mutator *mutator = OWN(running);
    if (!mutator)
        return function(data);
    void *result =
        mutator_publish_and_call(mutator, call_outside, &(struct call){mutator, function, data});
    /* A thread that only ever blocks would otherwise never take up a posted pause. */
    int error = errno;
    ramp_safepoint(mutator);
    errno = error;
    return result;
}

void *ramp_run_blocked(struct ramp_mutator *mutator, void *(*function)(void *), void *data)
{
    (void)mutator;
    return mutator_run_blocked(function, data);
}

/* A ramp_run_in that has not returned. */
struct visit {
    struct ramp_mutator *mutator;
    struct ramp_fiber *blocked_on;
    struct stack blocked_at;
    struct ramp_fiber borrowed; /* another heap's fiber, when the call comes from one */
};

static void borrow_current_stack(struct visit *visit)
{
    for (struct ramp_mutator *other = pthread_getspecific(thread_key); other;
         other = other->next_on_thread) {
        struct stack stack = other->stack;
        if (stack_is_current(&stack)) {
            visit->borrowed = (struct ramp_fiber){.stack = stack, .borrowed = true};
            fiber_hand_over(visit->mutator, &visit->borrowed);
            return;
        }
    }
}

static void begin_visit(struct visit *visit, struct ramp_mutator *mutator)
{
    *visit = (struct visit){mutator, mutator->fiber, mutator->stack, .borrowed = {0}};
    if (!stack_is_current(&mutator->stack))
        borrow_current_stack(visit);
    mutator->fiber->calls_in++;
}

static void end_visit(struct visit *visit)
{
    struct ramp_mutator *mutator = visit->mutator;
    struct ramp_fiber *left = mutator->fiber;
    if (left != visit->blocked_on)
        fiber_hand_over(mutator, visit->blocked_on);
    if (left == &visit->borrowed)
        fiber_unlist(&mutator->world->fibers, left);
    else
        visit->blocked_on->calls_in--;
    mutator->stack = visit->blocked_at;
}

static void unwind_out_of_world(void *argument)
{
    struct visit *visit = argument;
    visit->mutator->prefix.frames = NULL;
    end_visit(visit);
    visit->mutator->prefix.frames = NULL;
    leave(visit->mutator);
}

static void *call_inside(void *argument)
{
    const struct call *call = argument;
    struct visit visit;
    void *result;
    enter(call->mutator);
    begin_visit(&visit, call->mutator);
    pthread_cleanup_push(unwind_out_of_world, &visit);
    result = call->function(call->data);
    pthread_cleanup_pop(false);
    end_visit(&visit);
    leave(visit.mutator);
    return result;
}

void *ramp_run_in(struct ramp_mutator *mutator, void *(*function)(void *), void *data)
{
    if (OWN(running) != mutator)
        return mutator_run_blocked(call_inside, &(struct call){mutator, function, data});
    ramp_safepoint(mutator);
    return function(data);
}

void mutators_drop_other_threads(struct world *world)
{
    struct ramp_mutator *own = world->mutators ? pthread_getspecific(thread_key) : NULL;
    while (own && own->world != world)
        own = own->next_on_thread;
    for (struct ramp_mutator *each = world->mutators, *next; each; each = next) {
        next = each->next;
        if (each == own)
            continue;
        give_up_all(each);
        if (each->zeroing_count)
            space_free_blocks(world->space, each->zeroing_first, each->zeroing_count);
        unmap_mutator(each);
    }
    if (own)
        own->next = NULL;
    world->mutators = own;
    world->mutator_count = own != NULL;
}
