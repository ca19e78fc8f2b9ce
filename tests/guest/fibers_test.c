#include "gc/collect/collector.h"
#include "tests/guest/coroutine.h"
#include "tests/guest/expect_fault.h"

#include <errno.h>
#include <sys/resource.h>

static const char *const root_modes[] = {"conservative", "precise"};

/* With conservative roots the list is in no frame, so only the fiber's stack keeps it. */
static void keep_a_list_across_a_yield(struct coroutine *me, size_t length)
{
    void *list = new_list(me->mutator, length);
    struct ramp_frame frame;
    ramp_frame_push(me->mutator, &frame, &list, ramp_heap_has_precise_roots(heap));
    coroutine_yield(me);
    check_list(list, length);
    ramp_frame_pop(me->mutator, &frame);
}

static void keep_lists_and_collect(struct coroutine *me)
{
    for (size_t round = 0; round < 3; round++) {
        if (me->number % 250 == round)
            ramp_collect(me->mutator, (enum ramp_kind)round);
        keep_a_list_across_a_yield(me, 5 + me->number % 7 + round);
    }
}

TEST_LOOP(a_thousand_fibers_hold_the_only_references_and_collect_from_inside, 2)
{
    static struct coroutine *all[1000];
    open_heap("verify=1,poison=1,roots=%s", root_modes[_i]);
    void *mine = new_list(self, 40);
    struct ramp_frame frame;
    ramp_frame_push(self, &frame, &mine, _i);
    for (int index = 0; index < COUNT_OF(all); index++)
        all[index] = coroutine_new(keep_lists_and_collect, index);
    for (int round = 0; round < 4; round++)
        for (int index = 0; index < COUNT_OF(all); index++)
            REQUIRE(coroutine_resume(self, all[index]) == (round < 3));
    check_list(mine, 40);
    ck_assert_uint_eq(stat_of("kind.major"), 4);
    ck_assert_uint_eq(stat_of("kind.stw_full"), 4);
    ramp_frame_pop(self, &frame);
    for (int index = 0; index < COUNT_OF(all); index++)
        coroutine_free(all[index]);
    close_heap();
}

static void keep_one_list(struct coroutine *me)
{
    keep_a_list_across_a_yield(me, me->number);
}

/* With this many, some are only in callee-saved registers, which swapcontext puts off the stack. */
static void hold_in_registers(struct coroutine *me)
{
    struct node *a = new_list(self, 11), *b = new_list(self, 12), *c = new_list(self, 13);
    struct node *d = new_list(self, 14), *e = new_list(self, 15), *f = new_list(self, 16);
    coroutine_yield(me);
    struct node *lists[] = {a, b, c, d, e, f};
    for (int index = 0; index < COUNT_OF(lists); index++)
        check_list(lists[index], 11 + index);
}

TEST(a_suspended_fiber_keeps_what_is_in_its_registers)
{
    open_heap("poison=1");
    struct coroutine *holder = coroutine_new(hold_in_registers, 0);
    coroutine_resume(self, holder);
    ramp_collect(self, RAMP_MINOR);
    ramp_collect(self, RAMP_MAJOR);
    ck_assert(!coroutine_resume(self, holder));
    coroutine_free(holder);
    close_heap();
}

TEST(a_fiber_that_is_freed_unfinished_keeps_nothing)
{
    open_heap("roots=precise,verify=1");
    struct coroutine *holder = coroutine_new(keep_one_list, 1000);
    coroutine_resume(self, holder);
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_uint_eq(stat_of("live_bytes"), 1000 * sizeof(struct node));
    coroutine_free(holder);
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_uint_eq(stat_of("live_bytes"), 0);
    close_heap();
}

static size_t fibers_for_next_minor(void)
{
    size_t count = 0;
    LIST_FOR_EACH (node, &collector_of(heap)->world->fibers.dirty)
        count += !CONTAINER_OF(node, struct ramp_fiber, for_minor)->mutator;
    return count;
}

TEST(a_minor_visits_only_the_fibers_that_ran_since_the_last)
{
    struct coroutine *all[50];
    open_heap("verify=1");
    for (int index = 0; index < COUNT_OF(all); index++)
        coroutine_resume(self, all[index] = coroutine_new(keep_one_list, 10));
    ck_assert_uint_eq(fibers_for_next_minor(), 50);
    ramp_collect(self, RAMP_MINOR);
    ck_assert_uint_eq(fibers_for_next_minor(), 0);
    coroutine_resume(self, all[7]);
    ck_assert_uint_eq(fibers_for_next_minor(), 1);
    for (int index = 0; index < COUNT_OF(all); index++)
        coroutine_free(all[index]);
    close_heap();
}

static void **mailbox;

static void receive_a_list(struct coroutine *me)
{
    void *received = NULL;
    struct ramp_frame frame;
    ramp_frame_push(me->mutator, &frame, mailbox = &received, ramp_heap_has_precise_roots(heap));
    coroutine_yield(me);
    check_list(received, 25);
    mailbox = NULL;
    ramp_frame_pop(me->mutator, &frame);
}

static void send_a_list(struct coroutine *me)
{
    *mailbox = new_list(me->mutator, 25);
    ramp_fiber_dirty(me->mutator, (struct ramp_fiber *)me->number);
}

TEST_LOOP(a_store_into_a_resting_fiber_is_seen_once_it_is_dirtied, 2)
{
    open_heap("verify=1,poison=1,roots=%s", root_modes[_i]);
    struct coroutine *receiver = coroutine_new(receive_a_list, 0);
    coroutine_resume(self, receiver);
    ramp_collect(self, RAMP_MINOR);
    struct coroutine *sender = coroutine_new(send_a_list, (size_t)receiver->fiber);
    coroutine_resume(self, sender);
    coroutine_free(sender);
    ramp_collect(self, RAMP_MINOR);
    ck_assert(!coroutine_resume(self, receiver));
    coroutine_free(receiver);
    close_heap();
}

enum {
    WORKERS = 4,
    TRAVELLERS = 40,
    JOURNEYS = 40
};

static struct coroutine *travellers[TRAVELLERS];
static pthread_barrier_t next_journey;
static size_t migrations;

static void travel(struct coroutine *me)
{
    for (int journey = 0; journey < JOURNEYS; journey++) {
        struct ramp_mutator *before = me->mutator;
        make_garbage(me->mutator, 4000);
        if (me->number == (size_t)journey)
            ramp_collect_request(heap);
        keep_a_list_across_a_yield(me, 20 + me->number);
        __atomic_fetch_add(&migrations, me->mutator != before, __ATOMIC_RELAXED);
    }
}

static void *wait_for_the_others(void *unused)
{
    pthread_barrier_wait(&next_journey);
    return unused;
}

static void carry_travellers(struct ramp_mutator *mutator, int worker)
{
    for (int journey = 0; journey <= JOURNEYS; journey++) {
        for (int index = (worker + journey) % WORKERS; index < TRAVELLERS; index += WORKERS)
            coroutine_resume(mutator, travellers[index]);
        ramp_run_blocked(mutator, wait_for_the_others, NULL);
    }
}

TEST_LOOP(fibers_move_between_threads_while_cycles_run, 2)
{
    open_heap("verify=1,poison=1,nursery=256k,roots=%s", root_modes[_i]);
    pthread_barrier_init(&next_journey, NULL, WORKERS);
    for (int index = 0; index < TRAVELLERS; index++)
        travellers[index] = coroutine_new(travel, index);
    run_threads(WORKERS, carry_travellers);
    ck_assert_uint_eq(migrations, TRAVELLERS * JOURNEYS);
    ck_assert_uint_gt(stat_of("kind.minor"), 0);
    ck_assert_uint_gt(stat_of("kind.major"), 0);
    for (int index = 0; index < TRAVELLERS; index++)
        coroutine_free(travellers[index]);
    close_heap();
}

static void *collect_around_a_list(void *mutator)
{
    struct node *list = new_list(mutator, 30);
    ramp_collect(mutator, RAMP_MINOR);
    ramp_collect(mutator, RAMP_MAJOR);
    check_list(list, 30);
    return NULL;
}

static void visit_other_heap(struct coroutine *me)
{
    struct ramp_mutator *other = (struct ramp_mutator *)me->number;
    ramp_run_in(other, collect_around_a_list, other);
}

static void *run_visitor(void *other)
{
    struct coroutine *visitor = coroutine_new(visit_other_heap, (size_t)other);
    ck_assert(!coroutine_resume(self, visitor));
    coroutine_free(visitor);
    return NULL;
}

TEST(a_fiber_of_one_heap_can_call_into_another)
{
    open_heap("verify=1,poison=1");
    struct ramp_heap *first_heap = heap;
    struct ramp_mutator *first = self;
    struct node *list = new_list(first, 70);
    open_heap("verify=1");
    ramp_run_in(self, run_visitor, first);
    check_list(list, 70);
    close_heap();
    ramp_detach(first);
    ck_assert_int_eq(ramp_heap_destroy(first_heap), 0);
}

static void collect_now(void)
{
    ramp_collect(self, RAMP_MINOR);
}

TEST_LOOP(a_safepoint_on_an_undeclared_stack_is_a_fault, 4)
{
    static char below[COROUTINE_STACK];
    open_heap_expecting_fault("unknown stack: heap 1: a safepoint at *ramp_fiber_new*",
                              _i % 2 ? "heap_limit=64m,roots=precise" : "heap_limit=64m");
    ucontext_t here, there;
    getcontext(&there);
    there.uc_stack.ss_sp = _i / 2 ? below : memory_map(COROUTINE_STACK);
    there.uc_stack.ss_size = COROUTINE_STACK;
    there.uc_link = &here;
    makecontext(&there, collect_now, 0);
    swapcontext(&here, &there);
    ck_abort_msg("not caught");
}

static void free_itself(struct coroutine *me)
{
    ramp_fiber_free(me->mutator, me->fiber);
}

static void resume_itself(struct coroutine *me)
{
    coroutine_resume(me->mutator, me);
}

static void *yield_now(void *me)
{
    coroutine_yield(me);
    return NULL;
}

static void yield_while_blocked(struct coroutine *me)
{
    ramp_run_blocked(me->mutator, yield_now, me);
}

static void *call_back_and_yield(void *me)
{
    return ramp_run_in(self, yield_now, me);
}

static void yield_in_a_callback(struct coroutine *me)
{
    ramp_run_blocked(me->mutator, call_back_and_yield, me);
}

static void stay(void *unused)
{
    (void)unused;
}

static void fail_to_jump(struct coroutine *me)
{
    ramp_fiber_switch(me->mutator, NULL, stay, NULL);
}

static const struct {
    void (*body)(struct coroutine *me);
    const char *fault;
} misuses[] = {
    {free_itself, "ramp_fiber_free: fiber * is running*"},
    {resume_itself, "ramp_fiber_switch: the fiber to switch to is running"},
    {yield_while_blocked, "ramp_fiber_switch: the mutator is blocked*"},
    {yield_in_a_callback, "ramp_fiber_switch: a fiber can't be suspended inside ramp_run_in"},
    {fail_to_jump, "ramp_fiber_switch: its jump returned*"},
};

TEST_LOOP(a_misused_fiber_is_a_fault, COUNT_OF(misuses))
{
    open_heap_expecting_fault(misuses[_i].fault, "heap_limit=64m");
    coroutine_resume(self, coroutine_new(misuses[_i].body, 0));
    ck_abort_msg("not caught");
}

TEST(a_bad_stack_is_refused_and_fibers_go_with_their_heap)
{
    static char stack[4096];
    open_heap("verify=0");
    ck_assert_ptr_null(ramp_fiber_new(self, NULL, sizeof stack, 0));
    ck_assert_ptr_null(ramp_fiber_new(self, stack, 0, 0));
    ck_assert_ptr_null(ramp_fiber_new(self, stack, SIZE_MAX, 0));
    ck_assert_ptr_null(ramp_fiber_new(self, stack, sizeof stack, 2));
    ck_assert_int_eq(errno, EINVAL);
    ck_assert_ptr_nonnull(ramp_fiber_new(self, stack, sizeof stack, RAMP_FIBER_ANNOTATED));
    close_heap();
}

static void descend_and_collect(size_t bytes)
{
    volatile char ballast[128 << 10];
    ballast[0] = 1;
    struct node *list = new_list(self, 3);
    if (bytes > sizeof ballast)
        descend_and_collect(bytes - sizeof ballast);
    else
        ramp_collect(self, RAMP_MINOR);
    check_list(list, 2 + ballast[0]);
}

TEST(the_main_stack_may_grow_past_what_it_was_at_attach)
{
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    if (TEST_EMULATED || limit.rlim_max < 32 * MEGABYTE)
        SKIP("the main stack can't grow here");
    open_heap("poison=1");
    limit.rlim_cur = 32 * MEGABYTE;
    ck_assert_int_eq(setrlimit(RLIMIT_STACK, &limit), 0);
    descend_and_collect(10 * MEGABYTE);
    ck_assert_uint_eq(stat_of("kind.minor"), 1);
    close_heap();
}
