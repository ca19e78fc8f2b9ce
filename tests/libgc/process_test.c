/* What the library does to the process that it is loaded into. */
#include "tests/libgc/fixture.h"
#include "tests/support/process.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

/* With the default options, and on libgc. */
#define BY_DEFAULT(name)           \
    static void name##_body(void); \
    TEST(name)                     \
    {                              \
        NEEDS_OWN_PROCESS();       \
        name##_body();             \
    }                              \
    NOINLINE static void name##_body(void)

static void *volatile kept;

static size_t keep_megabytes(size_t most)
{
    size_t pieces = 0;
    for (void **piece; pieces < most * 16 && (piece = GC_malloc(64 * KIB - 16)); pieces++) {
        *piece = kept;
        kept = piece;
    }
    return pieces / 16;
}

static void drop_what_is_kept(void)
{
    for (void **piece = kept, **next; piece; piece = next) {
        next = *piece;
        *piece = NULL;
    }
    kept = NULL;
}

/* Enough for every thread, descriptor and kind of cycle. */
static void use_everything(void)
{
    void *slots[SAMPLES];
    samples_fill(slots);
    keep_megabytes(60);
    drop_what_is_kept();
    allocate_until_collection();
    GC_gcollect_and_unmap();
    collect_and_reuse();
    samples_check(slots);
}

BY_DEFAULT(a_small_program_stays_single_threaded_and_its_core_file_small)
{
    size_t descriptors = process_descriptors();
    size_t dumped = process_dumped_bytes();
    GC_init();
#if ON_ANDROID
    /* The nursery follows the roots, and the suite's with Bionic's are no small program's. */
    extern char __bss_start[], _end[];
    GC_exclude_static_roots(__bss_start, _end);
#endif
    sample_new(0);
    ck_assert_uint_eq(process_descriptors(), descriptors);
    for (int round = 0; round < 10; round++)
        collect_and_reuse();
    ck_assert_uint_eq(process_figure("Threads:"), 1);
    ck_assert_uint_lt(process_dumped_bytes(), dumped + 8 * MIB);
}

static void check_lowest_descriptor(int lowest)
{
    use_everything();
    REQUIRE(process_lowest_free_descriptor() == lowest);
}

BY_DEFAULT(no_low_descriptor_is_taken_in_a_parent_or_a_child)
{
    GC_set_handle_fork(1);
    int lowest = process_lowest_free_descriptor();
    check_lowest_descriptor(lowest);
    ck_assert_int_eq(process_status_of(check_lowest_descriptor, lowest), 0);
}

static void exit_with_seven_here(void)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    _exit(sigismember(&blocked, SIGTERM) ? 1 : 7);
}

static void leave_by_pthread_exit(int in_a_cycle)
{
    atexit(exit_with_seven_here);
    use_everything();
    if (in_a_cycle)
        GC_start_incremental_collection();
    pthread_exit(NULL);
}

BY_DEFAULT(the_process_ends_with_the_programs_last_thread_and_on_it)
{
    for (int in_a_cycle = 0; in_a_cycle < 2; in_a_cycle++)
        ck_assert_int_eq(process_status_of(leave_by_pthread_exit, in_a_cycle),
                         STATUS_AT_LAST_THREAD(7));
}

static void *start_a_cycle_and_go(void *unused)
{
    use_everything();
    samples_fill(kept = GC_malloc(SAMPLES * sizeof(void *)));
    GC_start_incremental_collection();
    return unused;
}

OUR_DEFAULT(a_cycle_that_the_last_user_left_is_finished_by_the_next)
{
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, start_a_cycle_and_go, NULL), 0);
    pthread_join(thread, NULL);
    allocate_until_collection();
    make_garbage();
    samples_check(kept);
}

BY_DEFAULT(a_program_with_no_thread_of_its_own_may_change_its_mount_namespace)
{
    int first = open("/proc/self/ns/mnt", O_RDONLY);
    if (unshare(CLONE_NEWNS) != 0)
        SKIP("it needs the right to make a mount namespace");
    use_everything();
    ck_assert_int_eq(setns(first, CLONE_NEWNS), 0);
}

BY_DEFAULT(a_quota_that_is_set_later_is_shared_with_malloc)
{
    GC_init();
    GC_set_warn_proc(GC_ignore_warn_proc);
    process_limit(RLIMIT_AS, 512 * MIB);
    keep_megabytes(20);
    for (int round = 0; round < 4; round++)
        allocate_until_collection();
    process_give_back(process_take(256 * MIB), 256 * MIB);
    ck_assert_uint_gt(keep_megabytes(512), 300);
    drop_what_is_kept();
    GC_gcollect();
    ck_assert_uint_eq(keep_megabytes(200), 200);
}

BY_DEFAULT(locking_all_memory_later_keeps_a_small_program_small)
{
    GC_init();
    size_t before = process_figure("VmSize:");
    if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0)
        SKIP("the limit on locked memory is too low for the test itself");
    collect_and_reuse();
    ck_assert_uint_lt(process_figure("VmLck:"), before + 4 * KIB);
    ck_assert_uint_lt(before, 64 * KIB);
}

static void run_on_another_stack(void (*act)(void))
{
    static char stack[256 * KIB];
    ucontext_t home;
    ucontext_t coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &home;
    makecontext(&coroutine, act, 0);
    swapcontext(&home, &coroutine);
}

static void exit_at_once(void)
{
    _exit(0);
}

static void live_without(int call)
{
    process_forbid_call(call, SECCOMP_RET_KILL_PROCESS);
    run_on_another_stack(use_everything);
    /* The C library makes calls of its own as each of our threads ends. */
    atexit(exit_at_once);
    pthread_exit(NULL);
}

static const int optional_calls[] = {OPTIONAL_CALLS,  SYS_clone3, SYS_wait4,
                                     SYS_sched_yield, SYS_fcntl,  SYS_madvise};

TEST_LOOP(no_optional_call_is_fatal_under_a_filter, COUNT_OF(optional_calls))
{
    NEEDS_LIBC_WITHOUT(optional_calls[_i]);
    NEEDS_OWN_PROCESS();
    if (!is_real_libgc())
        ck_assert_int_eq(process_status_of(live_without, optional_calls[_i]), 0);
}

NOINLINE static void hold_deep_and_switch(void)
{
    void *slots[SAMPLES * 8];
    samples_fill(slots);
    run_on_another_stack(collect_and_reuse);
    samples_check(slots);
}

enum obstacle {
    UNPROBED_FILTER,
    CALLS_THAT_FAIL,
    CALLS_THAT_KILL,
    OBSTACLES
};

static void switch_stacks_despite(int obstacle)
{
    unsigned action =
        obstacle == CALLS_THAT_FAIL ? SECCOMP_RET_ERRNO | EPERM : SECCOMP_RET_KILL_PROCESS;
    if (obstacle == UNPROBED_FILTER) {
        GC_init();
        process_forbid_call(SYS_reboot, action);
    } else {
        process_forbid_call(SYS_msync, action);
        process_forbid_call(SYS_madvise, action);
    }
    hold_deep_and_switch();
}

TEST_LOOP(no_filter_hides_a_part_of_the_stack, OBSTACLES)
{
    NEEDS_OWN_PROCESS();
    if (!is_real_libgc())
        ck_assert_int_eq(process_status_of(switch_stacks_despite, _i), 0);
}

static void store_and_check(void **slots)
{
    samples_fill(slots);
    for (int round = 0; round < 4; round++)
        make_garbage();
    samples_check(slots);
}

/* The parent's writes come before the child's pauses, which must not use them up. */
BY_DEFAULT(a_child_that_ran_no_fork_handlers_harms_neither_heap)
{
    setenv("RAMPGC_OPTIONS", "idle=off", true);
    void **slots = GC_malloc(SAMPLES * sizeof *slots);
    use_everything();
    samples_fill(slots);
    GC_gcollect();
    while (!process_others_sleep())
        usleep(1000);
    int go[2];
    ck_assert_int_eq(pipe(go), 0);
    pid_t child = _Fork();
    if (!child) {
        REQUIRE(read(go[0], &(char){0}, 1) == 1);
        store_and_check(slots);
        allocate_until_collection();
        samples_check(slots);
        _exit(0);
    }
    samples_fill(slots);
    int status;
    ck_assert(write(go[1], "", 1) == 1 && waitpid(child, &status, 0) == child && !status);
    for (int round = 0; round < 4; round++)
        make_garbage();
    samples_check(slots);
}

BY_DEFAULT(garbage_leaves_most_of_a_small_quota_to_malloc)
{
    process_limit(RLIMIT_AS, process_figure("VmSize:") * KIB + 56 * MIB);
    void **recent = GC_malloc(8 * KIB * sizeof *recent);
    for (size_t step = 0; step < 4 * MIB; step++)
        recent[step / 8 % (8 * KIB)] = GC_malloc(40);
    void *volatile own = malloc(28 * MIB);
    ck_assert_ptr_nonnull(own);
    free(own);
}

static void start_a_program_without(int call)
{
    process_forbid_call(call, SECCOMP_RET_KILL_PROCESS);
    setenv("LD_PRELOAD", TEST_BUILD_DIR "/lib/rampgc/libgc.so.1", true);
    execl("/bin/true", "true", NULL);
    abort();
}

/* What a library that we link does as it is loaded counts too. */
TEST(loading_the_library_makes_no_optional_call)
{
    if (ON_ANDROID)
        SKIP("the system's programs can't load a library for Android");
    NEEDS_OWN_PROCESS();
    ck_assert_int_eq(process_status_of(start_a_program_without, SYS_set_mempolicy), 0);
    for (int call = 0; call < COUNT_OF(optional_calls); call++)
        ck_assert_int_eq(process_status_of(start_a_program_without, optional_calls[call]), 0);
}

static void sandbox_itself_after_starting(int unused)
{
    (void)unused;
    GC_init();
    const int calls[] = {OPTIONAL_CALLS, SYS_clone, SYS_clone3, SYS_wait4, SYS_madvise};
    for (int call = 0; call < COUNT_OF(calls); call++)
        if (calls[call] != SYS_prctl)
            process_forbid_call(calls[call], SECCOMP_RET_KILL_PROCESS);
    use_everything();
}

TEST(a_program_may_forbid_even_threads_once_it_has_started)
{
    NEEDS_OWN_PROCESS();
    if (!is_real_libgc())
        ck_assert_int_eq(process_status_of(sandbox_itself_after_starting, 0), 0);
}
