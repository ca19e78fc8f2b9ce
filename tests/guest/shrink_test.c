#include "gc/collect/collector.h"
#include "tests/guest/calls.h"
#include "tests/guest/process.h"
#include "tests/support/command.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define NODES_IN(megabytes) ((megabytes)*MEGABYTE / sizeof(struct node))

static void rest_until_majors_end(void)
{
    REST_UNTIL(!major_is_pending(&collector_of(heap)->major));
}

static struct ramp_handle *hold_megabytes(size_t megabytes)
{
    struct ramp_handle *handle = ramp_handle_new(self, NULL);
    for (size_t count = 0; count < megabytes * 16; count++) {
        void **array = ramp_alloc_sized(self, array_layout, MEGABYTE / 16);
        REQUIRE(array);
        for (size_t word = 1; word < MEGABYTE / 16 / sizeof *array; word += 512)
            array[word] = &heap;
        array[0] = ramp_handle_get(self, handle);
        ramp_handle_set(self, handle, array);
    }
    /* A major that the growth asked for may begin late, and would find what is dropped next. */
    rest_until_majors_end();
    return handle;
}

static void rest_until_resident_is_under(size_t megabytes)
{
    REST_UNTIL(heap_resident_bytes() < megabytes * MEGABYTE);
}

/* How long it waits to begin is the policy's to say, and is tested there. */
TEST(after_a_spike_to_500_mib_and_a_drop_to_10_an_idle_process_is_under_40)
{
    if (!TEST_PLAIN_BUILD)
        SKIP("it takes seconds, and RSS is the heap's only in a plain build");
    open_heap_with(fixture_config("roots=precise,idle=100"));
    struct ramp_handle *kept = ramp_handle_new(self, new_list(self, NODES_IN(10)));
    struct ramp_handle *spike = ramp_handle_new(self, new_list(self, NODES_IN(490)));
    ck_assert_uint_gt(process_figure("VmRSS:"), 500 * 1024);
    ramp_handle_free(self, spike);
    REST_UNTIL(process_figure("VmRSS:") < 40 * 1024);
    check_list(ramp_handle_get(self, kept), NODES_IN(10));
    close_heap();
}

TEST(with_one_in_twenty_of_a_gibibyte_left_an_idle_process_is_under_twice_the_live_size)
{
    if (!TEST_PLAIN_BUILD)
        SKIP("it takes seconds, and RSS is the heap's only in a plain build");
    open_heap_with(fixture_config("roots=precise,idle=100"));
    struct ramp_handle *list = ramp_handle_new(self, new_list(self, NODES_IN(1024)));
    ramp_collect(self, RAMP_MINOR);
    ck_assert_uint_gt(process_figure("VmRSS:"), 1024 * 1024);
    size_t left = 1;
    unsigned seed = 1;
    struct node *kept = ramp_handle_get(self, list);
    for (struct node *node = kept->left; node; node = node->left) {
        if (rand_r(&seed) % 20 == 0) {
            ramp_store(self, &kept->left, node);
            kept = node;
            left++;
        }
    }
    ramp_store(self, &kept->left, NULL);
    REST_UNTIL(process_figure("VmRSS:") * 1024 < 2 * left * sizeof *kept);
    for (kept = ramp_handle_get(self, list); kept; kept = kept->left)
        left--;
    ck_assert_uint_eq(left, 0);
    close_heap();
}

static const char *const ways[] = {"carrier=bridge", "carrier=caller", "dirty=kernel", "dirty=off"};

TEST_LOOP(an_idle_heap_finds_its_garbage_and_then_makes_no_wakeups, COUNT_OF(ways))
{
    open_heap("roots=precise,idle=20,%s", ways[_i]);
    struct ramp_handle *kept = ramp_handle_new(self, new_list(self, NODES_IN(1)));
    for (int round = 0; round < 2; round++) {
        struct ramp_handle *spike = hold_megabytes(60);
        uint64_t idle_cycles = stat_of("trigger.idle");
        ramp_handle_free(self, spike);
        rest_until_resident_is_under(2);
        /* The release thread may give back what a cycle frees before that cycle is counted. */
        rest_until_majors_end();
        ck_assert_uint_gt(stat_of("trigger.idle"), idle_cycles);
    }
    REST_UNTIL(stat_of("released_bytes") >= 100 * MEGABYTE);
    check_list(ramp_handle_get(self, kept), NODES_IN(1));
    /* Any timer, or a worker of io_uring's, would keep this from ending. */
    REST_UNTIL(!PROCESS_IS_OURS ||
               process_figure("Threads:") == 2U + !!process_thread_named("rampgc-nudge"));
    for (size_t before = 0; PROCESS_IS_OURS && before != process_wakeups();) {
        before = process_wakeups();
        for (int nap = 0; nap < 10; nap++)
            rest_ms(30);
    }
    close_heap();
}

TEST(garbage_that_is_made_after_the_heap_went_idle_is_found_too)
{
    open_heap("roots=precise,idle=20");
    struct ramp_handle *spike = hold_megabytes(60);
    REST_UNTIL(stat_of("trigger.idle") && stat_of("live_bytes") == 60 * MEGABYTE);
    ramp_handle_free(self, spike);
    rest_until_resident_is_under(1);
    close_heap();
}

TEST(with_idle_off_a_heap_waits_to_be_told)
{
    open_heap("roots=precise,idle=off");
    ramp_handle_free(self, hold_megabytes(40));
    rest_ms(50);
    ck_assert_uint_eq(stat_of("released_bytes"), 0);
    ck_assert_int_eq(ramp_heap_notify(heap, RAMP_NOTICE_PRESSURE + 1), -EINVAL);
    close_heap();
}

TEST_LOOP(each_notice_shrinks_the_heap_with_either_carrier, 6)
{
    enum ramp_notice notice = _i / 2;
    open_heap("roots=precise,idle=off,allowance=64m,%s", ways[_i % 2]);
    ramp_handle_free(self, hold_megabytes(40));
    ck_assert_int_eq(ramp_heap_notify(heap, notice), 0);
    rest_until_resident_is_under(1);
    REST_UNTIL(stat_of(notice == RAMP_NOTICE_PRESSURE ? "trigger.pressure" : "trigger.idle"));
    ck_assert_uint_eq(stat_of("kind.major"), 1);
    close_heap();
}

TEST(a_shrunk_heap_gives_up_huge_pages_until_it_grows_again)
{
    open_heap("roots=precise,idle=off");
    ramp_handle_free(self, hold_megabytes(20));
    ramp_heap_notify(heap, RAMP_NOTICE_BACKGROUND);
    REST_UNTIL(stat_of("trigger.idle") && heap_resident_bytes() < MEGABYTE);
    ck_assert(!LOAD(collector_of(heap)->space->eager));
    while (!LOAD(collector_of(heap)->space->eager)) {
        hold_megabytes(1);
        rest_ms(2);
    }
    close_heap();
}

static bool has_io_uring(void)
{
    return RAMP_URING && !TEST_EMULATED;
}

static const char *const refusals[] = {"nothing", "io_uring_queue_init", "io_uring_submit_and_wait",
                                       "pthread_create"};

TEST_LOOP(release_is_batched_through_io_uring_and_works_without, COUNT_OF(refusals))
{
    open_heap("roots=precise,idle=off");
    ramp_handle_free(self, hold_megabytes(64));
    calls_refuse(refusals[_i]);
    size_t advised = calls_made("madvise");
    ramp_heap_notify(heap, RAMP_NOTICE_BACKGROUND);
    rest_until_resident_is_under(1);
    advised = calls_made("madvise") - advised;
    size_t batches = calls_made("io_uring_submit_and_wait");
    if (!_i && has_io_uring() && batches) {
        ck_assert_uint_le(batches, 4);
        ck_assert_uint_lt(advised, 16);
    } else {
        /* Sixteen runs at least, each with its parts of three side tables. */
        ck_assert_uint_ge(advised, 16);
        ck_assert_uint_lt(advised, 120);
    }
    close_heap();
}

TEST(locked_pages_stay_and_are_not_taken_for_zeros)
{
    open_heap("roots=precise,idle=off");
    char *bytes = ramp_alloc_sized(self, bytes_layout, MEGABYTE);
    memset(bytes, 1, MEGABYTE);
    if (!PROCESS_IS_OURS || mlock(bytes + MEGABYTE / 2, 1) != 0)
        SKIP("no page can be locked here");
    ramp_heap_notify(heap, RAMP_NOTICE_BACKGROUND);
    REST_UNTIL(stat_of("trigger.idle") && calls_made("pthread_create") > 1 &&
               !process_thread_named("rampgc-release"));
    rest_ms(20);
    bytes = ramp_alloc_sized(self, bytes_layout, MEGABYTE);
    ck_assert_ptr_null(memchr(bytes, 1, MEGABYTE));
    close_heap();
}

static void fill_and_check_while_notified(struct ramp_mutator *mutator, int index)
{
    for (size_t round = 0; round < 150; round++) {
        size_t size = 20000 + (round * 7919 + index * 104729) % 900000;
        unsigned char *bytes = ramp_alloc_sized(mutator, bytes_layout, size);
        REQUIRE(bytes);
        for (size_t at = 0; at < size; at += 1024)
            REQUIRE(bytes[at]++ == 0);
        struct node *list = new_list(mutator, 2000);
        ramp_heap_notify(heap, RAMP_NOTICE_PRESSURE);
        if (round % 8 == 0)
            ramp_collect(mutator, RAMP_MAJOR);
        check_list(list, 2000);
        for (size_t at = 0; at < size; at += 1024)
            REQUIRE(bytes[at] == 1);
    }
}

TEST(memory_that_is_being_released_is_never_handed_out)
{
    open_heap("heap_limit=16m,verify=1");
    run_threads(3, fill_and_check_while_notified);
    ck_assert_uint_gt(stat_of("released_bytes"), 0);
    close_heap();
}

TEST(the_child_of_a_fork_shrinks_too_even_in_the_middle_of_a_release)
{
    SKIP_UNLESS_FORK_WORKS();
    open_heap("roots=precise,idle=off");
    for (uint64_t round = 1; round <= 5; round++) {
        ramp_handle_free(self, hold_megabytes(100));
        uint64_t released = stat_of("released_bytes");
        ramp_heap_notify(heap, RAMP_NOTICE_BACKGROUND);
        while (LOAD(collector_of(heap)->space->released_blocks) * BLOCK_SIZE <
               released + 20 * MEGABYTE)
            ramp_safepoint(self);
        pid_t child = fork_test();
        ramp_heap_notify(heap, RAMP_NOTICE_BACKGROUND);
        rest_until_resident_is_under(1);
        if (!child) {
            close_heap();
            _exit(0);
        }
        await_child(self, child);
    }
    close_heap();
}

TEST(psi_feeds_the_same_call)
{
    machine_file("/proc/thread-self/cgroup", "0::/app");
    machine_file("/sys/fs/cgroup/app/memory.pressure", "");
    machine_report_pressure();
    open_heap("idle=off,psi=1");
    REST_UNTIL(stat_of("trigger.pressure") == 1);
    close_heap();
    ck_assert_str_eq(read_whole_file(scratch_path("machine/sys/fs/cgroup/app/memory.pressure")),
                     "some 150000 2000000");
}

TEST(psi_that_is_not_there_is_an_error_that_says_so)
{
    char error[256];
    machine_file("/proc/thread-self/cgroup", "0::/app");
    struct ramp_heap_config config = fixture_config("heap_limit=8m,psi=1");
    ck_assert_ptr_null(ramp_heap_create(&config, error, sizeof error));
    ck_assert_int_eq(errno, ENOENT);
    ck_assert_ptr_nonnull(strstr(error, "psi=1: cannot watch /proc/pressure/memory: No such file"));
}

TEST(the_kernel_takes_our_pressure_trigger)
{
    char error[256];
    struct ramp_heap_config config = fixture_config("heap_limit=8m,psi=1");
    heap = ramp_heap_create(&config, error, sizeof error);
    if (!heap && errno != EINVAL)
        SKIP(error);
    ck_assert_msg(heap, "%s", error);
    ck_assert_int_eq(ramp_heap_destroy(heap), 0);
}
