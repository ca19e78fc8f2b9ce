/* Our threads and descriptors come when there is work, keep out of the way, and go in the end. */
#include "gc/collect/collector.h"
#include "sched/daemon.h"
#include "tests/guest/calls.h"
#include "tests/guest/process.h"
#include "tests/support/command.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define EVERYTHING "dirty=kernel,psi=1,markers=1,mark_threads=2,census=/dev/null"

static void make_up_files(void)
{
    machine_file("/proc/thread-self/cgroup", "0::/");
    machine_file("/sys/fs/cgroup/memory.pressure", "");
    machine_file("/sys/kernel/tracing/trace_marker", "");
}

static void use_every_thread(void)
{
    check_list(new_list(self, 2000000), 2000000);
    ramp_heap_notify(heap, RAMP_NOTICE_BACKGROUND);
    ramp_collect(self, RAMP_MAJOR);
}

TEST(there_is_no_thread_or_descriptor_before_there_is_work_for_it)
{
    NEEDS_OWN_PROCESS();
    size_t descriptors = process_descriptors();
    open_heap("dirty=kernel");
    new_list(self, 1000);
    ck_assert_uint_eq(process_descriptors(), descriptors);
    make_garbage(self, 32 * MEGABYTE);
    ck_assert_uint_eq(process_figure("Threads:"), 1);
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_int_ne(process_thread_named("rampgc-bridge"), 0);
    close_heap();
}

TEST_LOOP(every_descriptor_is_high_and_closed_on_exec, 2)
{
    make_up_files();
    struct rlimit limit;
    REQUIRE(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    int most = _i ? 256 : (int)min_size(limit.rlim_cur, 2048);
    process_limit(RLIMIT_NOFILE, most);
    bool was_open[2048];
    for (int descriptor = 0; descriptor < most; descriptor++)
        was_open[descriptor] = fcntl(descriptor, F_GETFD) >= 0;
    open_heap(EVERYTHING);
    use_every_thread();
    int ours = 0;
    for (int descriptor = 0; descriptor < most; descriptor++) {
        int flags = fcntl(descriptor, F_GETFD);
        if (flags >= 0 && !was_open[descriptor]) {
            ck_assert_msg(descriptor >= most / 2 && flags & FD_CLOEXEC, "number %d", descriptor);
            ours++;
        }
    }
    ck_assert_int_ge(ours, 4);
    close_heap();
}

static void exit_with_seven_here(void)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    _exit(sigismember(&blocked, SIGTERM) ? 1 : 7);
}

static void no_round(struct ramp_bridge *bridge, void *context)
{
    (void)bridge, (void)context;
}

static void *linger_and_collect(void *first)
{
    pthread_join(*(pthread_t *)first, NULL);
    self = ramp_attach(heap);
    use_every_thread();
    return NULL;
}

enum ending {
    ATTACHED,
    DETACHED,
    IN_A_CYCLE,
    BEFORE_ANOTHER_THREAD,
    WITH_A_BRIDGE_ALONE,
    ENDINGS
};

static void leave_by_pthread_exit(int ending)
{
    static pthread_t threads[2];
    atexit(exit_with_seven_here);
    if (ending == WITH_A_BRIDGE_ALONE) {
        struct ramp_bridge_config config = {sizeof config, .round = no_round};
        ramp_bridge_request(ramp_bridge_create(&config, NULL, 0), RAMP_BACKGROUND);
        pthread_exit(NULL);
    }
    open_heap(EVERYTHING);
    use_every_thread();
    if (ending == DETACHED)
        ramp_detach(self);
    if (ending == IN_A_CYCLE)
        ramp_collect_request(heap);
    threads[0] = pthread_self();
    if (ending == BEFORE_ANOTHER_THREAD)
        REQUIRE(pthread_create(&threads[1], NULL, linger_and_collect, threads) == 0);
    pthread_exit(NULL);
}

TEST_LOOP(the_process_ends_with_the_programs_last_thread_and_on_it, ENDINGS)
{
    NEEDS_OWN_PROCESS();
    make_up_files();
    ck_assert_int_eq(process_status_of(leave_by_pthread_exit, _i), STATUS_AT_LAST_THREAD(7));
}

static void collect_and_destroy(void)
{
    self = ramp_attach(heap);
    use_every_thread();
    close_heap();
    _exit(7);
}

static void leave_the_heap_to_an_exit_handler(int unused)
{
    (void)unused;
    open_heap("census=/dev/null");
    atexit(collect_and_destroy);
    pthread_exit(NULL);
}

TEST(an_exit_handler_on_the_last_thread_may_use_the_heap_to_its_end)
{
    if (ON_ANDROID)
        SKIP("Bionic runs no exit handlers as the last thread ends");
    NEEDS_OWN_PROCESS();
    ck_assert_int_eq(process_status_of(leave_the_heap_to_an_exit_handler, 0), 7 << 8);
}

static struct ramp_handle *list;

static void *fill_and_go(void *unused)
{
    open_heap("idle=20,roots=precise");
    list = ramp_handle_new(self, new_list(self, 2000000));
    return unused;
}

TEST(the_idle_timer_comes_back_for_the_next_user_of_a_large_heap)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, fill_and_go, NULL) == 0);
    pthread_join(thread, NULL);
    while (process_thread_named("rampgc-bridge"))
        usleep(1000);
    self = ramp_attach(heap);
    ramp_handle_set(self, list, NULL);
    REST_UNTIL(stat_of("held_bytes") < 8 * MEGABYTE);
    close_heap();
}

static void *create_and_go(void *unused)
{
    open_heap(EVERYTHING ",nursery=64k");
    list = ramp_handle_new(self, new_list(self, 1000));
    return unused;
}

static void *visit_briefly(void *number)
{
    if ((uintptr_t)number % 3 == 0) {
        ramp_collect_request(heap);
        return NULL;
    }
    struct ramp_mutator *mutator = ramp_attach(heap);
    make_garbage(mutator, MEGABYTE / 4);
    if ((uintptr_t)number % 3 == 1)
        ramp_collect(mutator, RAMP_MAJOR);
    check_list(ramp_handle_get(mutator, list), 1000);
    return NULL;
}

static int dismissals;

static void *use_and_go(void *unused)
{
    REQUIRE(daemons_enrol_user() == 0);
    return unused;
}

/* The first time, another user comes and goes while this one is waiting for the daemon. */
static void dismiss_slowly(void *context)
{
    pthread_t *other = context;
    if (dismissals++)
        return;
    REQUIRE(pthread_create(other, NULL, use_and_go, NULL) == 0);
    for (int stale = 0; stale < 10; stale = daemons_dismissal_stands() ? 0 : stale + 1)
        usleep(1000);
}

TEST(a_dismissal_gives_way_to_a_later_one)
{
    pthread_t threads[2];
    struct daemon daemon = {.dismiss = dismiss_slowly, .context = &threads[1]};
    daemon_add(&daemon);
    REQUIRE(pthread_create(&threads[0], NULL, use_and_go, NULL) == 0);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    ck_assert_int_eq(dismissals, 2);
}

/* This thread is no user until the end, so the others dismiss ours and start them over and over. */
TEST(users_may_come_while_the_last_one_goes)
{
    make_up_files();
    pthread_t threads[2];
    REQUIRE(pthread_create(&threads[0], NULL, create_and_go, NULL) == 0);
    pthread_join(threads[0], NULL);
    for (uintptr_t round = 0; round < 150; round++) {
        for (int each = 0; each < COUNT_OF(threads); each++) {
            REQUIRE(pthread_create(&threads[each], NULL, visit_briefly, (void *)(round + each)) ==
                    0);
            usleep(round * 10);
        }
        for (int each = 0; each < COUNT_OF(threads); each++)
            pthread_join(threads[each], NULL);
    }
    while (process_thread_named("rampgc-bridge") || process_thread_named("rampgc-census") ||
           process_thread_named("rampgc-psi"))
        usleep(1000);
    ck_assert_uint_ge(stat_of("kind.major"), 100);
    ck_assert_uint_eq(stat_of("census_dropped"), 0);
    ck_assert_int_eq(ramp_heap_destroy(heap), 0);
}

TEST(a_program_with_no_thread_of_its_own_may_change_its_mount_namespace)
{
    NEEDS_OWN_PROCESS();
    make_up_files();
    int first = openat(AT_FDCWD, "/proc/self/ns/mnt", O_RDONLY);
    char *folder = getcwd(NULL, 0);
    if (unshare(CLONE_NEWNS) != 0)
        SKIP("it needs the right to make a mount namespace");
    open_heap(EVERYTHING);
    use_every_thread();
    ck_assert_int_eq(setns(first, CLONE_NEWNS), 0);
    ck_assert_int_eq(chdir(folder), 0);
    use_every_thread();
    close_heap();
}

TEST(the_bridge_thread_is_scheduled_as_its_creator_was_and_not_as_its_starter)
{
    NEEDS_OWN_PROCESS();
    cpu_set_t all;
    cpu_set_t one;
    REQUIRE(sched_getaffinity(0, sizeof all, &all) == 0);
    open_heap("cores=any");
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
    int policy = sched_getscheduler(0);
    REQUIRE(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}) == 0);
    ramp_collect(self, RAMP_MAJOR);
    pid_t bridge = process_thread_named("rampgc-bridge");
    REQUIRE(bridge && sched_getaffinity(bridge, sizeof one, &one) == 0);
    ck_assert(CPU_EQUAL(&one, &all));
    ck_assert_int_eq(sched_getscheduler(bridge), policy);
    close_heap();
}

TEST(while_no_thread_can_be_started_the_mutators_collect_and_release)
{
    open_heap("roots=precise,allowance=0");
    calls_refuse("pthread_create");
    check_list(new_list(self, 4000000), 4000000);
    ramp_collect(self, RAMP_MAJOR);
    ck_assert_uint_lt(heap_resident_bytes(), 48 * MEGABYTE);
    calls_refuse(NULL);
    uint64_t majors = stat_of("kind.major");
    ramp_collect_request(heap);
    REST_UNTIL(stat_of("kind.major") > majors);
    close_heap();
}

static void *fork_for_ever(void *unused)
{
    while (process_status_of(_exit, 0) == 0)
        continue;
    return unused;
}

static void create_the_first_heap_among_forks(int delay)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, fork_for_ever, NULL) == 0);
    usleep((unsigned)delay * 10);
    REQUIRE(ramp_heap_create(
        &(struct ramp_heap_config){.struct_size = sizeof(struct ramp_heap_config)}, NULL, 0));
}

/* musl holds a lock of its own while the handlers run. */
TEST(the_first_heap_may_be_created_while_another_thread_forks)
{
    NEEDS_OWN_PROCESS();
    for (int delay = 0; delay < 100; delay++)
        ck_assert_int_eq(process_status_of(create_the_first_heap_among_forks, delay), 0);
}

TEST(a_child_that_ran_no_fork_handlers_gets_threads_of_its_own)
{
    NEEDS_OWN_PROCESS();
    open_heap("idle=off");
    struct node *volatile kept = new_list(self, 1000);
    ramp_collect(self, RAMP_MAJOR);
    REST_UNTIL(process_others_sleep());
    pid_t child = _Fork();
    if (!child) {
        ramp_collect(self, RAMP_MAJOR);
        check_list(kept, 1000);
        _exit(stat_of("kind.major") != 2);
    }
    int status;
    ck_assert(waitpid(child, &status, 0) == child && !status);
    close_heap();
}
