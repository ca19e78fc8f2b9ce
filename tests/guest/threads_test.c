#include "gc/collect/collector.h"
#include "tests/guest/coroutine.h"
#include "tests/guest/expect_fault.h"
#include "tests/support/process.h"

#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <unistd.h>

static sem_t ready;
static sem_t go_on;

static void open_semaphores(void)
{
    sem_init(&ready, 0, 0);
    sem_init(&go_on, 0, 0);
}

static void *wait_for(void *semaphore)
{
    REQUIRE(sem_wait(semaphore) == 0);
    return NULL;
}

static pthread_t start(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, run, argument) == 0);
    return thread;
}

static void *join_plainly(void *thread)
{
    void *result;
    REQUIRE(pthread_join(*(pthread_t *)thread, &result) == 0);
    return result;
}

static void *join(pthread_t thread)
{
    return ramp_run_blocked(self, join_plainly, &thread);
}

static uint64_t majors_of(struct ramp_heap *which)
{
    uint64_t majors = 0;
    ramp_stats_get(which, "kind.major", &majors);
    return majors;
}

static struct ramp_heap *first_heap;

/* Holds up the second heap's pause until the first heap has been through a cycle. */
static void wait_for_first_heap(struct ramp_visitor *visitor, void *once)
{
    (void)visitor;
    if (__atomic_exchange_n((bool *)once, true, __ATOMIC_RELAXED))
        return;
    sem_post(&ready);
    ramp_collect_request(first_heap);
    while (!majors_of(first_heap))
        usleep(1000);
    sem_post(&go_on);
}

TEST_LOOP(a_thread_that_waits_for_one_heap_is_blocked_in_the_other, 3)
{
    static bool once;
    open_semaphores();
    open_heap("verify=1");
    struct ramp_heap *second_heap = heap;
    struct ramp_mutator *second = self;
    ramp_roots_add(second, wait_for_first_heap, &once);
    ramp_detach(second);
    open_heap("verify=1");
    first_heap = heap;
    second = _i == 1 ? ramp_attach(second_heap) : NULL;

    ramp_collect_request(second_heap);
    wait_for(&ready);
    if (_i == 0)
        second = ramp_attach(second_heap);
    else if (_i == 1)
        ramp_run_blocked(second, wait_for, &go_on);
    if (second)
        ramp_detach(second);
    ck_assert_int_eq(ramp_heap_destroy(second_heap), 0);
    ck_assert_uint_eq(majors_of(first_heap), 1);
    close_heap();
}

static void *do_nothing(void *argument)
{
    return argument;
}

TEST(running_in_the_heap_that_one_runs_in_is_a_safepoint)
{
    open_heap("verify=0");
    ramp_collect_request(heap);
    while (!majors_of(heap))
        ramp_run_in(self, do_nothing, NULL);
    close_heap();
}

static void *collect_without_running(void *unused)
{
    ramp_collect(self, RAMP_MINOR);
    return unused;
}

TEST(a_safepoint_in_a_blocking_region_is_a_fault)
{
    open_heap_expecting_fault("not running: heap 1: *ramp_run_in", "heap_limit=64m");
    ramp_run_blocked(self, collect_without_running, NULL);
    ck_abort_msg("not caught");
}

static int pipe_ends[2];

static void *sleep_in_poll(void *unused)
{
    (void)unused;
    sem_post(&ready);
    /* Unlike read, poll is never restarted after a signal. */
    return (void *)(intptr_t)poll(&(struct pollfd){.fd = pipe_ends[0], .events = POLLIN}, 1, -1);
}

static void *sleep_attached(void *unused)
{
    struct ramp_mutator *mutator = ramp_attach(heap);
    struct node *list = new_list(mutator, 10);
    REQUIRE(ramp_run_blocked(mutator, sleep_in_poll, NULL) == (void *)1);
    check_list(list, 10);
    ramp_detach(mutator);
    return unused;
}

/* It is woken only after the last cycle, so a pause that waited for it would never end. */
TEST(a_sleeper_gets_no_eintr_and_delays_none_of_a_hundred_cycles)
{
    open_semaphores();
    open_heap("poison=1,verify=1");
    ck_assert_int_eq(pipe(pipe_ends), 0);
    pthread_t sleeper = start(sleep_attached, NULL);
    ramp_run_blocked(self, wait_for, &ready);
    for (int cycle = 0; cycle < 100; cycle++)
        ramp_collect(self, (enum ramp_kind)(cycle % 3));
    ck_assert_uint_eq(stat_of("trigger.explicit"), 100);
    ck_assert_int_eq(write(pipe_ends[1], "", 1), 1);
    join(sleeper);
    close_heap();
}

enum ending {
    EXITS_BLOCKED,
    IS_CANCELLED,
    EXITS_IN_A_CALLBACK,
    EXITS_IN_A_NESTED_REGION,
    ENDINGS
};

static enum ending ending;
static __thread struct ramp_mutator *doomed;

static void *exit_now(void *unused)
{
    pthread_exit(unused);
}

static void *block_and_exit(void *unused)
{
    return ramp_run_blocked(doomed, exit_now, unused);
}

static void *end_the_thread(void *unused)
{
    if (ending == IS_CANCELLED)
        pthread_cancel(pthread_self());
    pthread_testcancel();
    if (ending == EXITS_BLOCKED)
        exit_now(NULL);
    return ramp_run_in(doomed, ending == EXITS_IN_A_CALLBACK ? exit_now : block_and_exit, unused);
}

__attribute__((noinline)) static void end_with_a_frame_pushed(void)
{
    void *list = new_list(doomed, 100);
    struct ramp_frame frame;
    ramp_frame_push(doomed, &frame, &list, 1);
    ramp_run_blocked(doomed, end_the_thread, NULL);
    ramp_frame_pop(doomed, &frame);
}

/* The frame is gone by now, and the thread is still attached. */
static void linger(void *unused)
{
    (void)unused;
    REQUIRE(mutator_running() == doomed && !ramp_prefix(doomed)->frames);
    sem_post(&ready);
    ramp_run_blocked(doomed, wait_for, &go_on);
}

static void *live_and_end(void *unused)
{
    doomed = ramp_attach(heap);
    pthread_cleanup_push(linger, NULL);
    end_with_a_frame_pushed();
    pthread_cleanup_pop(false);
    return unused;
}

TEST_LOOP(a_thread_that_ends_in_a_blocking_region_leaves_no_frames, ENDINGS)
{
    if (_i == IS_CANCELLED)
        NEEDS_CANCELLATION();
    open_semaphores();
    open_heap("roots=precise,verify=1");
    ending = _i;
    pthread_t thread = start(live_and_end, NULL);
    ramp_run_blocked(self, wait_for, &ready);
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_uint_eq(stat_of("live_bytes"), 0);
    sem_post(&go_on);
    ck_assert_ptr_eq(join(thread), ending == IS_CANCELLED ? PTHREAD_CANCELED : NULL);
    close_heap();
}

static void *use_a_heap_with_a_cancellation_pending(void *finished)
{
    pthread_cancel(pthread_self());
    struct ramp_heap_config config = fixture_config("heap_limit=16m,census=/dev/null");
    struct ramp_heap *own = ramp_heap_create(&config, NULL, 0);
    struct ramp_mutator *mutator = ramp_attach(own);
    ramp_collect(mutator, RAMP_MINOR);
    ramp_collect(mutator, RAMP_MAJOR);
    bool counted = majors_of(own) == 1;
    ramp_detach(mutator);
    *(bool *)finished = counted && ramp_heap_destroy(own) == 0;
    pthread_testcancel();
    return NULL;
}

TEST(no_call_is_a_cancellation_point)
{
    NEEDS_CANCELLATION();
    bool finished = false;
    pthread_t thread = start(use_a_heap_with_a_cancellation_pending, &finished);
    ck_assert_ptr_eq(join_plainly(&thread), PTHREAD_CANCELED);
    ck_assert(finished);
}

static void *come_and_go(void *argument)
{
    uintptr_t number = (uintptr_t)argument;
    struct ramp_mutator *mutator = ramp_attach(heap);
    if (number % 2) {
        make_garbage(mutator, 20000);
        ramp_detach(mutator);
        mutator = ramp_attach(heap);
    }
    struct ramp_handle *handle = ramp_handle_new(mutator, new_list(mutator, 300));
    if (number % 16 == 0)
        ramp_collect_request(heap);
    if (number % 5 == 0)
        ramp_detach(mutator);
    else if (number % 5 == 1)
        pthread_exit(handle);
    else if (number % 5 == 2)
        ramp_run_blocked(mutator, exit_now, handle);
    return handle;
}

TEST_LOOP(threads_attach_detach_and_exit_while_cycles_run, 2)
{
    open_heap("verify=1,poison=1,nursery=128k,carrier=%s", _i ? "caller" : "bridge");
    for (uintptr_t wave = 0; wave < 30; wave++) {
        pthread_t threads[8];
        for (int index = 0; index < COUNT_OF(threads); index++)
            threads[index] = start(come_and_go, (void *)(wave * 8 + index));
        for (int index = 0; index < COUNT_OF(threads); index++) {
            ramp_collect_slice(self, RAMP_UNLIMITED, RAMP_UNLIMITED);
            struct ramp_handle *handle = join(threads[index]);
            check_list(ramp_handle_get(self, handle), 300);
            ramp_handle_free(self, handle);
        }
    }
    ck_assert_uint_gt(stat_of("kind.major"), 0);
    close_heap();
}

static void exit_on_the_fiber(struct coroutine *me)
{
    doomed = me->mutator;
    end_with_a_frame_pushed();
}

static void *resume_with_a_frame_pushed(void *coroutine)
{
    struct ramp_mutator *mutator = ramp_attach(heap);
    void *list = new_list(mutator, 100);
    struct ramp_frame frame;
    ramp_frame_push(mutator, &frame, &list, 1);
    coroutine_resume(mutator, coroutine);
    ramp_frame_pop(mutator, &frame);
    return NULL;
}

TEST(a_thread_may_exit_on_a_fiber)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    SKIP("the sanitizers can't follow the C library's jump back to the thread's own stack");
#endif
    open_heap("roots=precise,verify=1");
    struct coroutine *coroutine = coroutine_new(exit_on_the_fiber, 0);
    join(start(resume_with_a_frame_pushed, coroutine));
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_uint_eq(stat_of("live_bytes"), 0);
    coroutine_free(coroutine);
    close_heap();
}
