#include "gc/libgc/rousing.h"

#include "gc/libgc/cycles.h"
#include "gc/libgc/stopping.h"
#include "sched/cancellation.h"
#include "sched/clock.h"
#include "sched/sandbox.h"

#include <sys/syscall.h>
#include <unistd.h>

/* By then the thread may be in another call from the same place. */
#define SLEEP_IS_KNOWN_FOR_NS (200 * NS_PER_MS)
/* A restarted sleep goes on inside the handler, so each takes more of the stack. */
#define MOST_NESTED_SLEEPS 12

static bool can_be_roused(const struct thread *thread, const struct sleep *sleep)
{
    return LOAD(thread->mutator) &&
           (sleep->call != SYS_restart_syscall ||
            LOAD(thread->sleeper.nesting) < MOST_NESTED_SLEEPS) &&
           sleep_may_be_broken(thread->id, sleep, GC_get_suspend_signal(),
                               stacks_is_own(&thread->stack, sleep->stack_pointer));
}

/* Release, for the handler. One that is reading the last note just now finds that it fits no more,
 * or is the same. */
static void leave_note(struct thread *thread, const struct sleep *sleep)
{
    struct sleeper *sleeper = &thread->sleeper;
    STORE(sleeper->seen_ns, 0);
    sleeper->sleep = *sleep;
    STORE_RELEASE(sleeper->seen_ns, clock_now_ns());
}

/* With the allocation lock. The others are going to be stopped, so they get their notes too. */
static struct thread *choose_sleeper(bool leaves_notes, struct sleep *chosen_sleep)
{
    struct thread *chosen = NULL;
    for (struct thread *thread = all_threads; thread; thread = thread->next) {
        struct sleep sleep = {0};
        bool is_blocking = LOAD(thread->blocking);
        if (!sleep_find(thread->id, &sleep) ||
            (!is_blocking && (stopping_is_parked(thread) || sleep_has_own_filter(thread->id))))
            return NULL;
        if ((!chosen || LOAD(chosen->blocking)) && can_be_roused(thread, &sleep)) {
            chosen = thread;
            *chosen_sleep = sleep;
        }
        if (leaves_notes && !is_blocking)
            leave_note(thread, &sleep);
    }
    return chosen;
}

static bool rouse(bool in_earnest)
{
    sandbox_survey();
    if (cycles_are_held() || !sandbox_permits(CALL_ROUSE_THREAD) || !stopping_has_its_handler() ||
        !layer_try_lock())
        return false;
    struct sleep sleep;
    struct thread *thread = choose_sleeper(in_earnest, &sleep);
    if (thread && in_earnest && sleep_still_lasts(thread->id, &sleep)) {
        leave_note(thread, &sleep);
        STORE_RELEASE(thread->sleeper.is_roused, true);
        tgkill(getpid(), thread->id, GC_get_suspend_signal());
    }
    layer_unlock();
    return thread;
}

bool rousing_is_possible(void)
{
    return rouse(false);
}

void rousing_send(void)
{
    rouse(true);
}

static void take_up_pause(struct ramp_mutator *mutator, void *unused)
{
    (void)unused;
    ramp_safepoint(mutator);
}

/* The C library lets a thread be cancelled at any instruction while it is in a blocking call. */
static void collect_in_handler(void)
{
    int type = cancellation_defer();
    threads_call_in_heap(take_up_pause, NULL);
    cancellation_restore_type(type);
}

struct rousing rousing_read(struct thread *thread, const ucontext_t *context)
{
    struct sleeper *sleeper = &thread->sleeper;
    struct rousing rousing = {
        .is_roused = __atomic_exchange_n(&sleeper->is_roused, false, __ATOMIC_ACQUIRE)};
    uint64_t seen_ns = __atomic_exchange_n(&sleeper->seen_ns, 0, __ATOMIC_ACQUIRE);
    if (LIKELY(!seen_ns) ||
        (!rousing.is_roused && clock_now_ns() - seen_ns > SLEEP_IS_KNOWN_FOR_NS))
        return rousing;
    rousing.sleep = sleeper->sleep;
    rousing.was_asleep = sleep_was_broken(&rousing.sleep, context);
    rousing.is_the_same = rousing.is_roused && sleep_is_surely_the_same(&rousing.sleep);
    return rousing;
}

static bool is_on_signal_stack(const ucontext_t *context)
{
    return (uintptr_t)context - (uintptr_t)context->uc_stack.ss_sp < context->uc_stack.ss_size;
}

void rousing_answer(struct thread *thread, const struct rousing *rousing, ucontext_t *context)
{
    struct sleeper *sleeper = &thread->sleeper;
    if (LIKELY(!rousing->was_asleep))
        return;
    /* A signal stack may have no room for a pause, nor for another sleep within this one. */
    bool has_room = !is_on_signal_stack(context);
    if (rousing->is_roused && has_room && !layer_is_locked() && !local.is_forking &&
        (thread->blocking || !stopping_is_parked(thread)))
        collect_in_handler();
    unsigned at_first = has_room ? 0 : MOST_NESTED_SLEEPS;
    STORE(sleeper->nesting,
          rousing->sleep.call == SYS_restart_syscall ? sleeper->nesting + 1 : at_first);
    sleep_go_on(&rousing->sleep, context,
                (struct sleep_terms){rousing->is_the_same, sleeper->nesting <= MOST_NESTED_SLEEPS});
}
