#include "gc/collect/collector.h"
#include "tests/inspect/loaded.h"
#include "tests/support/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* The test's thread, which runs its own pauses. An emulated __thread would call malloc. */
static int watched_tid;
static int requests_until_failure;
static int mallocs_in_pauses;

static bool is_watched(void)
{
    return LOAD(watched_tid) == gettid();
}

static void count_if_in_pause(void)
{
    if (is_watched())
        mallocs_in_pauses += LOAD(collector_of(heap)->world->stopping) != 0;
}

static bool fails(void)
{
    return is_watched() && requests_until_failure && !--requests_until_failure;
}

void *__real_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset);
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);

void *__wrap_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    return fails() ? MAP_FAILED : __real_mmap(address, size, protection, flags, fd, offset);
}

void *__wrap_malloc(size_t size)
{
    count_if_in_pause();
    return fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    count_if_in_pause();
    return fails() ? NULL : __real_calloc(count, size);
}

static void count_step(const struct ramp_path_step *step, void *count)
{
    (void)step;
    ++*(size_t *)count;
}

TEST_LOOP(each_request_for_memory_may_fail_and_none_in_the_pause_is_a_malloc, 2)
{
    open_heap("roots=precise,moving=0");
    struct node *last = new_list(self, 10000);
    struct ramp_handle *list = ramp_handle_new(self, last);
    while (last->left)
        last = last->left;
    int fd = open("/dev/null", O_WRONLY);
    STORE(watched_tid, gettid());
    int failing = 0;
    for (bool failed = true; failed;) {
        size_t steps = 0;
        requests_until_failure = ++failing;
        int result =
            _i ? ramp_snapshot_write(self, fd) : ramp_path_find(self, last, count_step, &steps);
        failed = !requests_until_failure;
        requests_until_failure = 0;
        ck_assert_int_eq(result, failed ? -ENOMEM : 0);
        ck_assert_uint_eq(steps, failed || _i ? 0 : 10000);
    }
    STORE(watched_tid, 0);
    ck_assert_int_gt(failing, 6);
    ck_assert_int_eq(mallocs_in_pauses, 0);
    ramp_collect(self, RAMP_MAJOR);
    check_list(ramp_handle_get(self, list), 10000);
    close_heap();
}

TEST(a_write_error_is_reported)
{
    open_heap("roots=precise");
    ck_assert_int_eq(ramp_snapshot_write(self, open("/dev/full", O_WRONLY)), -ENOSPC);
    ramp_handle_new(self, new_list(self, 20000));
    ck_assert_int_eq(ramp_snapshot_write(self, -1), -EBADF);

    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    close(ends[0]);
    signal(SIGPIPE, SIG_IGN);
    ck_assert_int_eq(ramp_snapshot_write(self, ends[1]), -EPIPE);

    /* Part of the way through, after a short write. */
    int fd = open(scratch_path("cut"), O_WRONLY | O_CREAT, 0600);
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, 100000}), 0);
    ck_assert_int_eq(ramp_snapshot_write(self, fd), -EFBIG);
    close_heap();
}

static int ends[2];

/* The reader collects before each read, which a writer that held up pauses would deadlock with. */
static void write_or_read(struct ramp_mutator *mutator, int index)
{
    if (index == 0) {
        REQUIRE(ramp_snapshot_write(mutator, ends[1]) == 0);
        close(ends[1]);
        return;
    }
    char buffer[32768];
    size_t total = 0;
    for (ssize_t got = -1; got; total += got > 0 ? got : 0) {
        ramp_collect(mutator, RAMP_MINOR);
        got = read(ends[0], buffer, sizeof buffer);
    }
    REQUIRE(total > 400000);
}

TEST(a_slow_reader_holds_up_no_collection)
{
    open_heap("roots=precise");
    ramp_handle_new(self, new_list(self, 20000));
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_eq(fcntl(ends[0], F_SETFL, O_NONBLOCK), 0);
    run_threads(2, write_or_read);
    close_heap();
}
