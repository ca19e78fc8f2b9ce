#include "tests/libgc/threading.h"
#include "tests/support/process.h"

#include <errno.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS 3

/* Stops are certain to land in the middle of allocations, frees and free lists. */
static void *replace_samples(void *unused)
{
    void *slots[SAMPLES];
    samples_fill(slots);
    sem_post(&ready);
    for (size_t step = 0; !LOAD(over); step++) {
        size_t number = step * 7 % SAMPLES;
        REQUIRE(sample_is_intact(slots[number], number));
        if (step % 5 == 0)
            GC_free(slots[number]);
        if (step % 10007 == 0)
            sched_yield();
        if (step % 1001 == 0)
            free(calloc(1, 2000)), GC_malloc_many(SAMPLE_SIZE);
        slots[number] = sample_new(number);
    }
    samples_check(slots);
    return unused;
}

static void beside_busy_threads(void (*act)(void))
{
    pthread_t threads[THREADS];
    begin();
    for (int each = 0; each < THREADS; each++) {
        threads[each] = start(replace_samples, NULL);
        await(&ready);
    }
    act();
    STORE(over, true);
    for (int each = 0; each < THREADS; each++)
        join(threads[each]);
}

static void collect_often(void)
{
    for (int round = 0; round < 3; round++)
        collect_and_reuse();
    allocate_until_collection();
}

FEATURE(threads_allocate_and_free_while_others_collect)
{
    beside_busy_threads(collect_often);
}

static void *register_and_spin(struct GC_stack_base *base, void *unused)
{
    REQUIRE(!GC_thread_is_registered() && GC_register_my_thread(base) == GC_SUCCESS);
    REQUIRE(GC_thread_is_registered() && GC_register_my_thread(base) == GC_DUPLICATE);
    hold_and_spin(NULL);
    REQUIRE(GC_unregister_my_thread() == GC_SUCCESS && !GC_thread_is_registered());
    return unused;
}

static void *start_unwrapped(void *unused)
{
    return GC_call_with_stack_base(register_and_spin, unused);
}

FEATURE(threads_that_never_call_the_collector_are_stopped_and_scanned)
{
    begin();
    GC_allow_register_threads();
    pthread_t wrapped = start(hold_and_spin, &over);
    pthread_t unwrapped;
    ck_assert_int_eq(pthread_create(&unwrapped, NULL, start_unwrapped, NULL), 0);
    await(&ready), await(&ready);
    collect_and_reuse();
    STORE(over, true);
    join(wrapped);
    pthread_join(unwrapped, NULL);
}

OUR_FEATURE(a_thread_is_registered_by_allocating_and_forgotten_at_its_exit)
{
    begin();
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, hold_and_spin, NULL), 0);
    await(&ready);
    collect_and_reuse();
    STORE(over, true);
    pthread_join(thread, NULL);
    collect_and_reuse();
}

static void *pass_on(void *sample)
{
    REQUIRE(sample_is_intact(sample, 1));
    void *result = sample_new(2);
    sem_post(&ready);
    /* libgc keeps only a result that is returned. */
    static unsigned calls;
    if (__atomic_fetch_add(&calls, 1, __ATOMIC_RELAXED) % 3 == 0 && !is_real_libgc())
        GC_pthread_exit(result);
    return result;
}

static void *sleep_until_cancelled(void *blocking)
{
    sem_post(&ready);
    return blocking ? GC_do_blocking(await, &go) : await(&go);
}

FEATURE(arguments_and_results_live_until_they_are_taken)
{
    pthread_t threads[40];
    begin();
    for (int each = 0; each < COUNT_OF(threads); each++) {
        threads[each] = start(pass_on, sample_new(1));
        REQUIRE(GC_pthread_detach(start(pass_on, sample_new(1))) == 0);
    }
    for (int each = 0; each < 2 * COUNT_OF(threads); each++)
        await(&ready);
    collect_and_reuse();
    collect_and_reuse();
    for (int each = 0; each < COUNT_OF(threads); each++)
        REQUIRE(sample_is_intact(join(threads[each]), 2));
}

OUR_FEATURE(a_cancelled_thread_is_forgotten)
{
    NEEDS_CANCELLATION();
    begin();
    for (uintptr_t blocking = 0; blocking < 2; blocking++) {
        pthread_t thread = start(sleep_until_cancelled, (void *)blocking);
        await(&ready);
        GC_gcollect();
        ck_assert_int_eq(GC_pthread_cancel(thread), 0);
        ck_assert_ptr_eq(join(thread), PTHREAD_CANCELED);
        collect_and_reuse();
    }
}

static void note_cancellation(void *unused)
{
    (void)unused;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    REQUIRE(!sigismember(&blocked, GC_get_suspend_signal()));
    STORE(over, true);
}

/* Cancelling is asynchronous here, as it is inside any cancellation point. */
static void *spin_until_cancelled(void *unused)
{
    pthread_cleanup_push(note_cancellation, NULL);
    /* NOLINTNEXTLINE(cert-pos47-c,concurrency-thread-canceltype-asynchronous) */
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    sem_post(&ready);
    while (!LOAD(over))
        continue;
    pthread_cleanup_pop(false);
    return unused;
}

OUR_FEATURE(a_thread_that_is_cancelled_in_a_pause_ends_after_it_and_can_still_be_stopped)
{
    NEEDS_CANCELLATION();
    begin();
    pthread_t thread = start(spin_until_cancelled, NULL);
    await(&ready);
    GC_stop_world_external();
    REQUIRE(GC_pthread_cancel(thread) == 0);
    poll(NULL, 0, 20);
    REQUIRE(!LOAD(over));
    GC_start_world_external();
    ck_assert_ptr_eq(join(thread), PTHREAD_CANCELED);
    ck_assert(LOAD(over));
}

static int wake_pipe[2];

static void *allocate_again(void *unused)
{
    void *slots[SAMPLES];
    samples_fill(slots);
    collect_and_reuse();
    samples_check(slots);
    return unused;
}

/* poll is never restarted, so a signal would show. */
static void *wait_undisturbed(void *result)
{
    GC_call_with_gc_active(allocate_again, NULL);
    sem_post(&ready);
    REQUIRE(poll(&(struct pollfd){.fd = wake_pipe[0], .events = POLLIN}, 1, -1) == 1);
    return result;
}

static void *hold_and_block(void *unused)
{
    void *slots[SAMPLES];
    samples_fill(slots);
    REQUIRE(GC_do_blocking(wait_undisturbed, slots) == slots);
    samples_check(slots);
    return unused;
}

FEATURE(a_blocking_thread_is_scanned_and_gets_no_signal)
{
    begin();
    ck_assert_int_eq(pipe(wake_pipe), 0);
    pthread_t thread = start(hold_and_block, NULL);
    await(&ready);
    collect_often();
    ck_assert_int_eq(write(wake_pipe[1], "", 1), 1);
    join(thread);
}

static void *watch_for_collections(void *unused)
{
    GC_word before = GC_gc_no;
    usleep(500);
    REQUIRE(GC_gc_no == before);
    return unused;
}

static void *collect_until_over(void *unused)
{
    while (!LOAD(over))
        GC_gcollect(), usleep(100);
    return unused;
}

FEATURE(no_collection_ends_under_the_allocation_lock)
{
    begin();
    pthread_t thread = start(collect_until_over, NULL);
    for (GC_word end = GC_get_gc_no() + 20; GC_get_gc_no() < end; usleep(200))
        GC_call_with_alloc_lock(watch_for_collections, NULL);
    STORE(over, true);
    join(thread);
}

static void disable_and_hide(void)
{
    void **hidden = malloc(SAMPLES * sizeof *hidden);
    for (int round = 0; round < 20; round++) {
        GC_disable();
        samples_fill(hidden);
        usleep(300);
        samples_fill(GC_malloc(SAMPLES * sizeof *hidden));
        samples_check(hidden);
        GC_enable();
        usleep(300);
    }
    free(hidden);
}

FEATURE(disabling_holds_against_threads_that_were_about_to_collect)
{
    beside_busy_threads(disable_and_hide);
}

static unsigned long turns;

static void *count_turns(void *unused)
{
    while (!LOAD(over))
        STORE(turns, turns + 1);
    return unused;
}

FEATURE(the_program_stops_the_world_itself)
{
    begin();
    pthread_t thread = start(count_turns, NULL);
    while (!LOAD(turns))
        sched_yield();
    GC_stop_world_external();
    unsigned long stopped_at = LOAD(turns);
    usleep(20000);
    bool stood_still = LOAD(turns) == stopped_at;
    GC_start_world_external();
    while (LOAD(turns) == stopped_at)
        sched_yield();
    STORE(over, true);
    join(thread);
    ck_assert(stood_still);
}

static int status_of(pid_t child)
{
    int status;
    while (waitpid(child, &status, 0) < 0)
        REQUIRE(errno == EINTR);
    return status;
}

static void fork_often(void)
{
    void *slots[SAMPLES];
    samples_fill(slots);
    for (int round = 0; round < 3; round++) {
        GC_start_incremental_collection();
        pid_t child = fork();
        make_garbage();
        samples_check(slots);
        if (!child) {
            collect_and_reuse();
            /* AddressSanitizer can't start one after such a fork. */
            if (TEST_PLAIN_BUILD)
                join(start(allocate_again, NULL));
            samples_check(slots);
            _exit(0);
        }
        REQUIRE(status_of(child) == 0);
    }
}

OUR_FEATURE(both_sides_of_a_fork_go_on_collecting)
{
    if (TEST_EMULATED)
        SKIP("qemu-user aborts on a new thread after a fork of several");
    beside_busy_threads(fork_often);
}

OUR_DEFAULT(a_child_does_not_inherit_another_threads_request_to_collect)
{
    if (!TEST_PLAIN_BUILD)
        SKIP("qemu-user and the sanitizers can't start a thread after a fork of several");
    begin();
    GC_set_disable_automatic_collection(1);
    pthread_t thread = start(collect_until_over, NULL);
    for (int round = 0; round < 20; round++) {
        usleep(300);
        pid_t child = fork();
        if (!child) {
            GC_word before = GC_get_gc_no();
            make_garbage();
            while (GC_collect_a_little())
                sched_yield();
            _exit(GC_get_gc_no() != before);
        }
        REQUIRE(status_of(child) == 0);
    }
    STORE(over, true);
    join(thread);
}

static pthread_t watched_thread;
static int suspensions;
static int resumptions;

static void count_thread_event(GC_EventType event, void *thread)
{
    REQUIRE(pthread_equal((pthread_t)thread, watched_thread));
    suspensions += event == GC_EVENT_THREAD_SUSPENDED;
    resumptions += event == GC_EVENT_THREAD_UNSUSPENDED;
}

FEATURE(each_thread_that_is_stopped_is_announced)
{
    begin();
    watched_thread = start(hold_and_spin, NULL);
    await(&ready);
    GC_set_on_thread_event(count_thread_event);
    GC_gcollect();
    GC_set_on_thread_event(NULL);
    STORE(over, true);
    join(watched_thread);
    ck_assert(suspensions >= 1 && resumptions == suspensions);
}

static unsigned long spins;
static size_t announced;

static void *spin(void *unused)
{
    while (!LOAD(over))
        STORE(spins, spins + 1);
    return unused;
}

/* It would never return if the other thread were stopped, as a callback that mallocs might not. */
static void await_a_spin(void *object)
{
    (void)object;
    for (unsigned long before = LOAD(spins); !announced && LOAD(spins) == before;)
        sched_yield();
    announced++;
}

static void do_nothing(void *object, void *data)
{
    (void)object, (void)data;
}

FEATURE(due_finalizers_are_announced_while_the_threads_run)
{
    begin();
    pthread_t thread = start(spin, NULL);
    while (!LOAD(spins))
        sched_yield();
    GC_set_await_finalize_proc(await_a_spin);
    for (size_t number = 0; number < SAMPLES; number++)
        GC_register_finalizer(sample_new(number), do_nothing, NULL, NULL, NULL);
    GC_gcollect();
    STORE(over, true);
    join(thread);
    ck_assert(announced > SAMPLES - 20 && announced <= SAMPLES);
}
