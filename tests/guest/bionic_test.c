/* Where Bionic differs from other C libraries. Most of it must hold on those too. */
#include "sched/sandbox.h"
#include "sched/thread_local.h"
#include "tests/guest/calls.h"
#include "tests/guest/process.h"

#include <errno.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void run_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, body, argument) == 0 && pthread_join(thread, NULL) == 0);
}

static void *attach_and_collect(void *unused)
{
    self = ramp_attach(heap);
    REQUIRE(self);
    struct node *volatile list = new_list(self, 1000);
    ramp_collect(self, RAMP_MINOR);
    make_garbage(self, MEGABYTE);
    check_list(list, 1000);
    ramp_detach(self);
    return unused;
}

static void attach_with_no_descriptor(int on_main_thread)
{
    open_heap("poison=1");
    ramp_detach(self);
    process_limit(RLIMIT_NOFILE, 0);
    if (on_main_thread)
        attach_and_collect(NULL);
    else
        run_thread(attach_and_collect, NULL);
}

TEST_LOOP(a_thread_attaches_with_no_free_descriptor, 2)
{
    NEEDS_OWN_PROCESS();
    ck_assert_int_eq(process_status_of(attach_with_no_descriptor, _i), 0);
}

static void attach_in_child(int has_descriptors)
{
    if (!has_descriptors)
        process_limit(RLIMIT_NOFILE, 0);
    if (has_descriptors || !ON_ANDROID)
        attach_and_collect(NULL);
    else
        REQUIRE(!ramp_attach(heap) && errno == EMFILE);
}

static void *fork_and_attach(void *has_descriptors)
{
    REQUIRE(process_status_of(attach_in_child, *(int *)has_descriptors) == 0);
    return NULL;
}

TEST_LOOP(the_child_of_a_second_thread_finds_its_stack_or_says_why_not, 2)
{
    NEEDS_OWN_PROCESS();
    open_heap("poison=1");
    ramp_detach(self);
    run_thread(fork_and_attach, &_i);
}

static void *sleep_for_ever(void *unused)
{
    while (pause())
        continue;
    return unused;
}

static void collect_in_child(int expects_thread)
{
    uint64_t majors = stat_of("kind.major");
    ramp_collect(self, RAMP_MAJOR);
    REQUIRE(stat_of("kind.major") == majors + 1);
    REQUIRE(!process_thread_named("rampgc-bridge") == !expects_thread);
}

TEST_LOOP(on_android_a_child_starts_threads_only_if_the_program_had_no_others, 2)
{
    NEEDS_OWN_PROCESS();
    open_heap("idle=off");
    ramp_collect(self, RAMP_MAJOR);
    REST_UNTIL(process_figure("Threads:") == 2 && process_others_sleep());
    if (_i)
        REQUIRE(pthread_create(&(pthread_t){0}, NULL, sleep_for_ever, NULL) == 0);
    ck_assert_int_eq(process_status_of(collect_in_child, !(ON_ANDROID && _i)), 0);
    close_heap();
}

static const struct {
    const char *api;
    bool has_userfaultfd;
} releases[] = {{"26", false}, {"30", false}, {"", false}, {"31", true}, {"36", true}};

TEST_LOOP(what_android_kills_an_app_for_is_ruled_out_without_a_try, COUNT_OF(releases))
{
#if ON_ANDROID
    test_android_api = releases[_i].api;
    ck_assert(sandbox_permits(CALL_TRACK_WRITES) == releases[_i].has_userfaultfd);
    ck_assert(!sandbox_permits(CALL_NUMA) && !sandbox_permits(CALL_IO_URING));
    ck_assert(!sandbox_permits(CALL_UNSHARE_DESCRIPTORS) && sandbox_permits(CALL_SET_CLAMP));
    open_heap("dirty=kernel");
    ramp_collect(self, RAMP_MAJOR);
    ck_assert(releases[_i].has_userfaultfd || stat_of("tracking_refusal") == EPERM);
    close_heap();
#else
    SKIP("this is not a build for Android");
#endif
}

#define FIRST_VALUE 7
#define DESTRUCTOR_ROUNDS 3 /* ThreadSanitizer takes the fourth for itself */

static THREAD_LOCAL(int, counter) = FIRST_VALUE;
static pthread_key_t last_key;
static int value_at_exit;

static void count_in_each_round(void *unused)
{
    (void)unused;
    value_at_exit = ++OWN(counter);
    if (value_at_exit < FIRST_VALUE + DESTRUCTOR_ROUNDS)
        pthread_setspecific(last_key, &last_key);
}

static void *count_while_exiting(void *unused)
{
    size_t allocations = calls_made("malloc") + calls_made("calloc");
    REQUIRE(OWN(counter) == FIRST_VALUE);
    REQUIRE(calls_made("malloc") + calls_made("calloc") == allocations);
    pthread_setspecific(last_key, &last_key);
    return unused;
}

TEST(a_thread_local_starts_afresh_lasts_through_the_destructors_and_is_used_again)
{
    OWN(counter) = 0;
    REQUIRE(pthread_key_create(&last_key, count_in_each_round) == 0);
    size_t mappings = calls_made("mmap");
    for (int thread = 0; thread < 300; thread++) {
        value_at_exit = 0;
        run_thread(count_while_exiting, NULL);
        REQUIRE(value_at_exit == FIRST_VALUE + DESTRUCTOR_ROUNDS);
    }
    ck_assert_int_eq(OWN(counter), 0);
    ck_assert_uint_eq(calls_made("mmap"), mappings);
}

#define CROWD 200

static pthread_barrier_t all_have_written;

static void *keep_own_number(void *number)
{
    OWN(counter) = (int)(intptr_t)number;
    pthread_barrier_wait(&all_have_written);
    REQUIRE(OWN(counter) == (intptr_t)number);
    return NULL;
}

TEST(each_of_many_threads_has_its_own_thread_locals)
{
    pthread_t threads[CROWD];
    pthread_barrier_init(&all_have_written, NULL, CROWD);
    for (intptr_t each = 0; each < CROWD; each++)
        REQUIRE(pthread_create(&threads[each], NULL, keep_own_number, (void *)each) == 0);
    for (int each = 0; each < CROWD; each++)
        pthread_join(threads[each], NULL);
}
