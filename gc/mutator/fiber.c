#include "gc/mutator/fiber.h"

#include "gc/mutator/mutator.h"
#include "gc/os/check.h"
#include "gc/os/sanitizer.h"

#include <errno.h>
#include <stdlib.h>

/* Scanning this much, in as many places, takes under a millisecond. */
#define MOST_DIRTY_BYTES (768 * KIB)
#define BYTES_FOR_A_FIBER 256

void fibers_init(struct fibers *fibers)
{
    *fibers = (struct fibers){0};
    lock_init(&fibers->lock);
    list_init(&fibers->dirty);
    list_init(&fibers->unscanned);
    list_init(&fibers->scanned);
}

void fibers_destroy(struct fibers *fibers)
{
    list_append_all(&fibers->scanned, &fibers->unscanned);
    LIST_FOR_EACH (node, &fibers->scanned) {
        struct ramp_fiber *fiber = CONTAINER_OF(node, struct ramp_fiber, for_major);
        fiber_notes_close(&fiber->notes);
        free(fiber);
    }
}

static size_t check_list(const struct list *list)
{
    size_t count = 0;
    LIST_FOR_EACH (node, list) {
        const struct ramp_fiber *fiber = CONTAINER_OF(node, struct ramp_fiber, for_major);
        ASSERT(BARRIER, fiber->is_dirty == list_is_linked(&fiber->for_minor));
        count++;
    }
    return count;
}

void fibers_check(const struct fibers *fibers)
{
    ASSERT(BARRIER, check_list(&fibers->scanned) + check_list(&fibers->unscanned) == fibers->count);
}

/* With the lock. */
static void enlist(struct fibers *fibers, struct ramp_fiber *fiber)
{
    if (list_is_linked(&fiber->for_major))
        return;
    list_append(&fibers->scanned, &fiber->for_major);
    STORE(fibers->count, fibers->count + 1);
}

void fiber_unlist(struct fibers *fibers, struct ramp_fiber *fiber)
{
    lock_acquire(&fibers->lock);
    STORE(fibers->count, fibers->count - list_is_linked(&fiber->for_major));
    list_unlink(&fiber->for_minor);
    list_unlink(&fiber->for_major);
    STORE(fiber->is_dirty, false);
    lock_release(&fibers->lock);
}

struct ramp_fiber *ramp_fiber_new(struct ramp_mutator *mutator, void *stack, size_t size,
                                  unsigned flags)
{
    uintptr_t bottom = (uintptr_t)stack;
    if (!stack || size < 2 * WORD_SIZE || size > UINTPTR_MAX - bottom ||
        (flags & ~(unsigned)RAMP_FIBER_ANNOTATED)) {
        errno = EINVAL;
        return NULL;
    }
    struct ramp_fiber *fiber = calloc(1, sizeof *fiber);
    if (!fiber)
        return NULL;
    uintptr_t high = (bottom + size) / WORD_SIZE * WORD_SIZE;
    fiber->stack = (struct stack){.bottom = bottom, .low = high, .high = high};
    fiber_notes_open(&fiber->notes, stack, size, flags & RAMP_FIBER_ANNOTATED);

    struct fibers *fibers = &mutator->world->fibers;
    lock_acquire(&fibers->lock);
    enlist(fibers, fiber);
    lock_release(&fibers->lock);
    return fiber;
}

void ramp_fiber_free(struct ramp_mutator *mutator, struct ramp_fiber *fiber)
{
    if (!fiber)
        return;
    if (fiber->mutator)
        fault_raise(&mutator->world->faults,
                    "ramp_fiber_free: fiber %p is running; switch away first", (void *)fiber);
    fiber_unlist(&mutator->world->fibers, fiber);
    fiber_notes_close(&fiber->notes);
    /* Frames that never returned leave their red zones behind. */
    unpoison((void *)fiber->stack.bottom, fiber->stack.high - fiber->stack.bottom);
    free(fiber);
}

void ramp_fiber_dirty(struct ramp_mutator *mutator, struct ramp_fiber *fiber)
{
    struct fibers *fibers = &mutator->world->fibers;
    fiber = fiber ? fiber : &mutator->home;
    /* Only a pause clears the flag, and none can come before this thread's next safepoint. */
    if (LOAD(fiber->is_dirty))
        return;
    lock_acquire(&fibers->lock);
    enlist(fibers, fiber);
    list_append(&fibers->dirty, &fiber->for_minor);
    STORE(fiber->is_dirty, true);
    size_t depth = fiber->stack.high - fiber->stack.low;
    if (depth <= LONGEST_SHORT_STACK)
        STORE(fibers->dirty_bytes, fibers->dirty_bytes + BYTES_FOR_A_FIBER + depth);
    lock_release(&fibers->lock);
}

void fiber_hand_over(struct ramp_mutator *mutator, struct ramp_fiber *to)
{
    struct ramp_fiber *from = mutator->fiber;
    from->stack = mutator->stack;
    from->frames = mutator->prefix.frames;
    from->mutator = NULL;
    ramp_fiber_dirty(mutator, from);

    to->mutator = mutator;
    mutator->fiber = to;
    mutator->stack = to->stack;
    mutator->prefix.frames = to->frames;
}

void fiber_abandon(struct ramp_mutator *mutator)
{
    mutator->prefix.frames = NULL;
    mutator->stack.low = mutator->stack.high;
    struct ramp_fiber *left = mutator->fiber;
    if (left != &mutator->home) {
        fiber_hand_over(mutator, &mutator->home);
        if (left->borrowed)
            fiber_unlist(&mutator->world->fibers, left);
        mutator->prefix.frames = NULL;
        mutator->stack.low = mutator->stack.high;
    }
    fiber_unlist(&mutator->world->fibers, &mutator->home);
}

struct ramp_mutator *ramp_fiber_begin(struct ramp_fiber *fiber)
{
    struct ramp_mutator *mutator = fiber->mutator;
    fiber_notes_arrive(&fiber->notes, &mutator->home.notes);
    return mutator;
}

struct jump {
    struct ramp_fiber *to;
    void (*function)(void *data);
    void *data;
};

/* No safepoint comes between the handing over and the jump, so no pause sees them disagree. The
 * jump may return on another thread: nothing thread-local may be used after it. */
static void *suspend_and_jump(struct ramp_mutator *mutator, void *argument)
{
    const struct jump jump = *(const struct jump *)argument;
    const struct fault_sink *faults = &mutator->world->faults;
    struct ramp_fiber *from = mutator->fiber;
    fiber_hand_over(mutator, jump.to);
    fiber_notes_depart(&from->notes, &jump.to->notes);
    jump.function(jump.data);
    if (!from->mutator)
        fault_raise(faults,
                    "ramp_fiber_switch: its jump returned, but nothing switched back to this "
                    "fiber through ramp_fiber_switch");
    return ramp_fiber_begin(from);
}

static const char *obstacle_to_switch(const struct ramp_mutator *mutator,
                                      const struct ramp_fiber *to)
{
    if (mutator_running() != mutator)
        return "the mutator is blocked, or is another thread's";
    if (to->mutator)
        return "the fiber to switch to is running";
    /* The C library keeps one list of cleanup handlers for a thread, and these calls are in it. */
    if (mutator->fiber != &mutator->home && mutator->fiber->calls_in)
        return "a fiber can't be suspended inside ramp_run_in";
    return NULL;
}

struct ramp_mutator *ramp_fiber_switch(struct ramp_mutator *mutator, struct ramp_fiber *to,
                                       void (*jump)(void *data), void *data)
{
    to = to ? to : &mutator->home;
    const char *obstacle = obstacle_to_switch(mutator, to);
    if (obstacle)
        fault_raise(&mutator->world->faults, "ramp_fiber_switch: %s", obstacle);
    ramp_safepoint(mutator);
    if (UNLIKELY(LOAD(mutator->world->fibers.dirty_bytes) > MOST_DIRTY_BYTES))
        mutator_ask(mutator, NEED_MINOR, 0);
    return mutator_publish_and_call(mutator, suspend_and_jump, &(struct jump){to, jump, data});
}
