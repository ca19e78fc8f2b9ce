#include "sched/cpus.h"

#include "tests/sched/fake_kernel.h"
#include "tests/support/test.h"

#include <sys/prctl.h>

#define CPUS "/sys/devices/system/cpu"

static unsigned mask_of(const cpu_set_t *cpus)
{
    unsigned mask = 0;
    for (int cpu = 0; cpu < 32; cpu++)
        mask |= CPU_ISSET(cpu, cpus) ? 1u << cpu : 0;
    return mask;
}

TEST(the_online_list_has_ranges_and_gaps)
{
    cpu_set_t cpus;
    fake_file("0-2,5,7-8,100000-100001", CPUS "/online");
    cpus_online(fake_root(), &cpus);
    ck_assert_uint_eq(mask_of(&cpus), 0x1a7);
    ck_assert_int_eq(CPU_COUNT(&cpus), 6);
}

TEST(a_cpu_is_read_whole_or_left_unknown)
{
    struct cpu_info info;
    fake_file("740", CPUS "/cpu5/cpu_capacity");
    fake_file("4 5 6", CPUS "/cpu5/cpufreq/related_cpus");
    fake_file("2208000", CPUS "/cpu5/cpufreq/cpuinfo_max_freq");
    fake_file("scmi", CPUS "/cpu5/cpufreq/scaling_driver");
    fake_file("schedutil", CPUS "/cpu5/cpufreq/scaling_governor");
    fake_file("2000", CPUS "/cpufreq/schedutil/rate_limit_us");
    cpu_info_read(fake_root(), 5, &info);
    ck_assert_int_eq(info.capacity, 740);
    ck_assert_int_eq(info.policy, 4);
    ck_assert_int_eq(info.max_khz, 2208000);
    ck_assert_int_eq(info.rate_limit_us, 2000);
    ck_assert_str_eq(info.driver, "scmi");
    ck_assert(cpu_follows_clamp(&info));

    fake_file("500", CPUS "/cpu5/cpufreq/schedutil/rate_limit_us");
    cpu_info_read(fake_root(), 5, &info);
    ck_assert_int_eq(info.rate_limit_us, 500);

    cpu_info_read(fake_root(), 6, &info);
    ck_assert_int_eq(info.capacity + info.max_khz, 0);
    ck_assert_int_eq(info.policy, -1);
    ck_assert_int_eq(info.rate_limit_us, -1);
    ck_assert(!cpu_follows_clamp(&info));
}

static const struct {
    const char *capacities[4];
    const char *allowed;
    unsigned big;
} machines[] = {
    {{"385", "385", "1024", "1024"}, "0-3", 0xc}, {{"260", "870", "870", "1024"}, "0-3", 0xe},
    {{"260", "870", "870", "1024"}, "0-1", 0x2},  {{"385", "385", "1024", "1024"}, "0-1", 0},
    {{"1024", "980", "980", "1002"}, "0-3", 0},   {{"", "", "", ""}, "0-3", 0},
};

TEST_LOOP(big_cores_are_all_but_the_smallest_kind, COUNT_OF(machines))
{
    cpu_set_t allowed;
    cpu_set_t big;
    for (int cpu = 0; cpu < 4; cpu++)
        fake_file(machines[_i].capacities[cpu], CPUS "/cpu%d/cpu_capacity", cpu);
    fake_file(machines[_i].allowed, CPUS "/online");
    cpus_online(fake_root(), &allowed);
    ck_assert_int_eq(cpus_big(fake_root(), &allowed, &big) != 0, machines[_i].big != 0);
    ck_assert_uint_eq(mask_of(&big), machines[_i].big);
}

TEST(speed_is_the_clock_times_the_capacity_and_never_a_guess)
{
    struct cpu_gauge gauge = {0};
    ck_assert_int_eq(cpu_speed_now(fake_root(), &gauge), 0);
    cpu_gauge_close(&gauge);

    fake_cpufreq("scmi", "schedutil");
    fake_each_cpu("512", "cpu_capacity");
    fake_each_cpu("600000", "cpufreq/scaling_cur_freq");
    ck_assert_int_eq(cpu_speed_now(fake_root(), &gauge), 128);
    fake_each_cpu("3000000", "cpufreq/scaling_cur_freq");
    ck_assert_int_eq(cpu_speed_now(fake_root(), &gauge), 512);
    cpu_gauge_close(&gauge);
}

/* With this slack, the sleep could outlast the test's time limit. */
TEST(a_thread_that_wakes_afresh_does_not_wait_for_its_timer_slack_and_keeps_it)
{
    const long slack_ns = 2000000000;
    ck_assert_int_eq(prctl(PR_SET_TIMERSLACK, slack_ns), 0);
    cpu_set_t all;
    ck_assert_int_eq(sched_getaffinity(0, sizeof all, &all), 0);
    for (int i = 0; i < 10000; i++)
        cpus_wake_afresh(&all);
    ck_assert_int_eq(prctl(PR_GET_TIMERSLACK), slack_ns);
}
