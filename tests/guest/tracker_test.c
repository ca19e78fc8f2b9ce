/* The two descriptors of dirty=kernel. */
#include "gc/collect/collector.h"
#include "tests/guest/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

TEST(a_failed_scan_of_the_pages_costs_neither_descriptors_nor_tracking)
{
    if (!open_kernel_heap("roots=precise,idle=off,carrier=caller"))
        SKIP(KERNEL_REFUSES);
    ramp_collect(self, RAMP_MINOR);
    size_t descriptors = process_descriptors();
    close(collector_of(heap)->space->pages.tracker.pagemap);
    ramp_collect(self, RAMP_MINOR);
    ck_assert_uint_eq(stat_of("tracking"), RAMP_TRACKING_KERNEL);
    ck_assert_uint_eq(process_descriptors(), descriptors);
    close_heap();
}

TEST_LOOP(a_number_that_the_program_has_taken_over_is_not_closed, 2)
{
    if (!open_kernel_heap("roots=precise,idle=off,carrier=caller"))
        SKIP(KERNEL_REFUSES);
    ramp_collect(self, RAMP_MINOR);
    int numbers[] = {collector_of(heap)->space->pages.tracker.faults,
                     collector_of(heap)->space->pages.tracker.pagemap};
    int own = open("/dev/null", O_RDONLY);
    REQUIRE(dup2(own, numbers[0]) >= 0 && dup2(own, numbers[1]) >= 0);
    if (_i)
        ramp_collect(self, RAMP_MINOR);
    close_heap();
    REQUIRE(fcntl(numbers[0], F_GETFD) >= 0 && fcntl(numbers[1], F_GETFD) >= 0);
}

TEST(a_first_pause_with_no_descriptor_to_spare_loses_neither_objects_nor_tracking)
{
    if (!open_kernel_heap("roots=precise,idle=off,verify=1,poison=1"))
        SKIP(KERNEL_REFUSES);
    struct rlimit before;
    REQUIRE(getrlimit(RLIMIT_NOFILE, &before) == 0);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, before.rlim_max}) == 0);
    struct ramp_handle *holder = ramp_handle_new(self, new_node(self, 0));
    ramp_collect(self, RAMP_MINOR);
    struct node *list = new_list(self, 100);
    ((struct node *)ramp_handle_get(self, holder))->left = list;
    ramp_collect(self, RAMP_MINOR);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &before) == 0);
    ck_assert(!collector_of(heap)->space->pages.tracker.open);
    ramp_collect(self, RAMP_MINOR);
    ck_assert(collector_of(heap)->space->pages.tracker.open);
    check_list(((struct node *)ramp_handle_get(self, holder))->left, 100);
    close_heap();
}

#define NOBODY 65534

TEST(the_workers_of_a_server_that_dropped_root_track_writes_and_stay_undumpable)
{
    SKIP_UNLESS_FORK_WORKS();
    if (geteuid() != 0)
        SKIP("it needs root to drop");
    if (!open_kernel_heap("idle=off"))
        SKIP(KERNEL_REFUSES);
    REQUIRE(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    REQUIRE(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    pid_t child = fork_test();
    if (!child) {
        ramp_collect(self, RAMP_MINOR);
        _exit(stat_of("tracking") != RAMP_TRACKING_KERNEL || prctl(PR_GET_DUMPABLE) == 1);
    }
    await_child(self, child);
    close_heap();
}
