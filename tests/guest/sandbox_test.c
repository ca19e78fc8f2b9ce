/* Under seccomp filters that kill. */
#include "gc/collect/collector.h"
#include "tests/guest/calls.h"
#include "tests/guest/process.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void use_everything(const char *options)
{
    open_heap("dirty=kernel,mark_threads=1,census=/dev/null,roots=precise,%s", options);
    check_list(new_list(self, 2000000), 2000000);
    ramp_heap_notify(heap, RAMP_NOTICE_PRESSURE);
    REST_UNTIL(stat_of("released_bytes") > 20 * MEGABYTE);
    REQUIRE(ramp_boost_set(0, 100, NULL) == 0);
}

static enum ramp_boost_status boost_status(void)
{
    struct ramp_boost_report report = {.struct_size = sizeof report};
    REQUIRE(ramp_heap_boost_status(heap, &report) == 0);
    return report.status;
}

static int signals_taken;

static void take_signal(int signal)
{
    (void)signal;
    signals_taken++;
}

static const int optional_calls[] = {OPTIONAL_CALLS};

/* Every other filter traps, as Android's does. */
static void live_without(int index)
{
    int call = optional_calls[index];
    bool tracks = open_kernel_heap("heap_limit=16m");
    if (tracks)
        close_heap();
    signal(SIGCHLD, take_signal);
    signal(SIGSYS, take_signal);
    process_forbid_call(call, index % 2 ? SECCOMP_RET_TRAP : SECCOMP_RET_KILL_PROCESS);
    use_everything("");
    REQUIRE(!signals_taken && waitpid(-1, NULL, __WALL | WNOHANG) < 0 && errno == ECHILD);
    tracks &= call != SYS_userfaultfd && call != SYS_ioctl;
    REQUIRE((stat_of("tracking") == RAMP_TRACKING_KERNEL) == tracks);
    bool clamps = call != SYS_sched_setattr && call != SYS_sched_getattr;
    REQUIRE(clamps || boost_status() == RAMP_BOOST_DENIED);
    bool rings = RAMP_URING && call != SYS_io_uring_setup && call != SYS_io_uring_enter;
    REQUIRE(!calls_made("io_uring_queue_init") == !rings);
    close_heap();
}

TEST_LOOP(no_optional_call_is_fatal_and_the_others_are_still_made, COUNT_OF(optional_calls))
{
    NEEDS_LIBC_WITHOUT(optional_calls[_i]);
    NEEDS_OWN_PROCESS();
    ck_assert_int_eq(process_status_of(live_without, _i), 0);
}

static void forbid_after_creating(int unused)
{
    (void)unused;
    open_heap("dirty=kernel");
    process_forbid_call(SYS_userfaultfd, SECCOMP_RET_KILL_PROCESS);
    process_forbid_call(SYS_sched_setattr, SECCOMP_RET_KILL_PROCESS);
    struct node *volatile list = new_list(self, 1000);
    ramp_collect(self, RAMP_MAJOR);
    check_list(list, 1000);
    REQUIRE(stat_of("tracking") == RAMP_TRACKING_BARRIER && boost_status() == RAMP_BOOST_DENIED);
}

TEST(a_filter_that_comes_before_the_first_cycle_is_probed_too)
{
    NEEDS_OWN_PROCESS();
    ck_assert_int_eq(process_status_of(forbid_after_creating, 0), 0);
}

static void forbid_probing(int probes)
{
    process_forbid_call(SYS_clone, SECCOMP_RET_KILL_PROCESS);
    process_forbid_call(SYS_userfaultfd, SECCOMP_RET_KILL_PROCESS);
    use_everything(probes ? "probe=1" : "probe=0");
    REQUIRE(stat_of("tracking_refusal") == EPERM);
}

TEST(without_probing_a_filter_is_taken_to_forbid_all_that_is_optional)
{
    NEEDS_LIBC_WITHOUT(SYS_clone);
    NEEDS_OWN_PROCESS();
    ck_assert_int_eq(process_status_of(forbid_probing, false), 0);
    ck_assert_int_eq(WTERMSIG(process_status_of(forbid_probing, true)), SIGSYS);
}

static void forbid_threads_and_then_probing(int unused)
{
    (void)unused;
    process_forbid_call(SYS_clone3, SECCOMP_RET_KILL_PROCESS);
    open_heap("probe=1");
    process_forbid_call(SYS_clone, SECCOMP_RET_ERRNO | EAGAIN);
    ramp_collect(self, RAMP_MAJOR);
    REQUIRE(stat_of("kind.major") == 1);
}

static void forbid_asking_and_run_out_of_descriptors(int unused)
{
    (void)unused;
    process_forbid_call(SYS_prctl, SECCOMP_RET_KILL_PROCESS);
    process_limit(RLIMIT_NOFILE, 0);
    open_heap("probe=1");
    ramp_collect(self, RAMP_MAJOR);
    REQUIRE(stat_of("kind.major") == 1);
}

TEST(a_fatal_call_is_not_made_when_a_survey_goes_wrong)
{
    NEEDS_OWN_PROCESS();
    ck_assert_int_eq(process_status_of(forbid_threads_and_then_probing, 0), 0);
    NEEDS_LIBC_WITHOUT(SYS_prctl);
    ck_assert_int_eq(process_status_of(forbid_asking_and_run_out_of_descriptors, 0), 0);
}
