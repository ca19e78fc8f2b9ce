#include "tests/support/command.h"
#include "tests/support/test.h"
#include "tests/support/text.h"
#include "tools/rampgc/doctor/findings.h"

#include <errno.h>
#include <string.h>

/* Reads a made-up phone, on which all is well until the shell command `change` has run. */
static struct facts phone_after(const char *change)
{
    struct command_result result = run_command(
        "k=proc/sys/kernel; c=sys/devices/system/cpu; g=sys/fs/cgroup; "
        "mkdir -p $k $c $g/app/ui proc/thread-self; echo 0::/app/ui >proc/thread-self/cgroup; "
        "echo 1024 >$k/sched_util_clamp_min; echo 1024 >$k/sched_util_clamp_max; echo 0-3 "
        ">$c/online; "
        "cpu() { d=$c/cpu$1/cpufreq; mkdir -p $d/schedutil; echo $2 >$d/../cpu_capacity; "
        "echo $3 >$d/cpuinfo_max_freq; echo $3 >$d/scaling_max_freq; echo qcom >$d/scaling_driver; "
        "echo schedutil >$d/scaling_governor; echo 500 >$d/schedutil/rate_limit_us; }; "
        "all() { for d in $c/cpu?/cpufreq; do echo $2 >$d/$1; done; }; "
        "cpu 0 400 1800000; cpu 1 400 1800000; cpu 2 400 1800000; cpu 3 1024 2400000; %s",
        change);
    ck_assert_msg(result.status == 0, "%s", result.err);
    struct facts facts = {.bpf_works = true};
    facts_read(scratch_path("."), &facts);
    return facts;
}

static struct diagnosis diagnosis_of(const struct facts *facts, double idle_ms, double boosted_ms)
{
    struct bursts bursts;
    for (int i = 0; i < BURST_COUNT; i++) {
        double spread = 1e6 + (i - 4) * 1e4;
        bursts.idle_ns[i] = idle_ms * spread;
        bursts.boosted_ns[i] = boosted_ms * spread;
        bursts.busy_ns[i] = 4 * spread;
    }
    struct diagnosis diagnosis;
    diagnose(facts, &bursts, &diagnosis);
    return diagnosis;
}

static void assert_finding(const struct facts *facts, enum check check, enum level level,
                           const char *text, const char *remedy)
{
    struct diagnosis diagnosis = diagnosis_of(facts, 4, 4);
    ck_assert_str_eq(level_name(diagnosis.findings[check].level), level_name(level));
    assert_has(diagnosis.findings[check].text, text);
    assert_has(diagnosis.findings[check].remedy, remedy);
    for (enum check other = 0; other < CHECK_COUNT; other++)
        ck_assert_msg(other == check || diagnosis.findings[other].level != LEVEL_PROBLEM,
                      "also: %s", diagnosis.findings[other].text);
}

TEST(a_healthy_phone_has_nothing_to_fix)
{
    struct facts facts = phone_after("");
    struct diagnosis diagnosis = diagnosis_of(&facts, 14, 4);
    ck_assert_int_eq(diagnosis.boost.status, RAMP_BOOST_APPLIED);
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        ck_assert_int_eq(diagnosis.findings[check].level, LEVEL_OK);
        ck_assert_str_eq(diagnosis.findings[check].remedy, "");
    }
    ck_assert_str_eq(
        diagnosis.findings[CHECK_TOPOLOGY].text,
        "3 CPUs of capacity 400 up to 1800 MHz, 1 CPU of capacity 1024 up to 2400 MHz");
    ck_assert_str_eq(diagnosis.findings[CHECK_BURST].text,
                     "14.0 ms idle, 4.00 ms with the clamp, 4.00 ms on a busy thread: "
                     "the clamp makes it 3.5 times as fast");
}

static const struct {
    const char *change;
    int clamp_error;
    const char *boost;
    enum check check;
    enum level level;
    const char *text;
    const char *remedy;
} faults[] = {
    {"rm $k/*", -EOPNOTSUPP, "unsupported", CHECK_KERNEL, LEVEL_PROBLEM, "no uclamp",
     "CONFIG_UCLAMP_TASK"},
    {"", -EPERM, "denied", CHECK_PRIVILEGE, LEVEL_PROBLEM, "not permitted", "CAP_SYS_NICE"},
    {"echo 300 >$k/sched_util_clamp_min", 0, "capped", CHECK_SYSCTL, LEVEL_PROBLEM,
     "at 300 of 1024", "sysctl kernel.sched_util_clamp_min=1024"},
    {"echo 300 | tee $k/*", 0, "capped", CHECK_SYSCTL, LEVEL_PROBLEM, "at 300", "clamp_max=1024"},
    {"echo 50.00 >$g/app/cpu.uclamp.max", 0, "capped", CHECK_CGROUP, LEVEL_PROBLEM,
     "cgroup /app caps the clamp at 512", "write max"},
    {"all scaling_governor ondemand", 0, "no_effect", CHECK_GOVERNOR, LEVEL_PROBLEM, "ondemand",
     "schedutil"},
    {"all scaling_governor powersave; all scaling_driver intel_pstate", 0, "no_effect",
     CHECK_GOVERNOR, LEVEL_PROBLEM, "intel_pstate in active mode", "passive"},
    {"all scaling_governor performance", 0, "no_effect", CHECK_GOVERNOR, LEVEL_NOTE,
     "highest clock", ""},
    {"rm -r $c/cpu?/cpufreq", 0, "no_effect", CHECK_GOVERNOR, LEVEL_PROBLEM, "no cpufreq driver",
     "virtual machine"},
    {"echo powersave >$c/cpu3/cpufreq/scaling_governor", 0, "applied", CHECK_GOVERNOR,
     LEVEL_PROBLEM, "others powersave", "every CPU"},
    {"echo 1200000 >$c/cpu3/cpufreq/scaling_max_freq", 0, "applied", CHECK_GOVERNOR, LEVEL_NOTE,
     "1200 of 2400 MHz", "scaling_max_freq"},
    {"echo 10000 >$c/cpu3/cpufreq/schedutil/rate_limit_us", 0, "applied", CHECK_RATE_LIMIT,
     LEVEL_PROBLEM, "every 10000 us", "rate_limit_us"},
    {"all scaling_driver labclock", 0, "applied", CHECK_BURST, LEVEL_NOTE, "(emulated clock)", ""},
};

TEST_LOOP(each_fault_is_named_once_with_its_remedy, COUNT_OF(faults))
{
    struct facts facts = phone_after(faults[_i].change);
    facts.clamp_error = faults[_i].clamp_error;
    ck_assert_str_eq(ramp_boost_status_name(diagnosis_of(&facts, 4, 4).boost.status),
                     faults[_i].boost);
    assert_finding(&facts, faults[_i].check, faults[_i].level, faults[_i].text, faults[_i].remedy);
}

TEST(limits_on_this_process_are_named)
{
    const struct facts healthy = phone_after("");
    struct facts facts = healthy;
    facts.groups[1].allowed = 0;
    assert_finding(&facts, CHECK_TOPOLOGY, LEVEL_PROBLEM, "none above capacity 400", "affinity");
    facts = healthy;
    facts.limits.thread_max = 200;
    assert_finding(&facts, CHECK_PRIVILEGE, LEVEL_PROBLEM, "util_max of 200", "uclampset");
    facts = healthy;
    facts.bpf_works = false;
    facts.bpf_error = (struct record_error){"no right to load BPF", "run as root"};
    assert_finding(&facts, CHECK_BPF, LEVEL_NOTE, "no right to load BPF", "run as root");
    facts.pagemap_scan_error = -ENOTTY;
    assert_finding(&facts, CHECK_DIRTY_TRACKING, LEVEL_NOTE, "no PAGEMAP_SCAN", "Linux 6.7");
    facts.userfaultfd_error = -EPERM;
    assert_finding(&facts, CHECK_DIRTY_TRACKING, LEVEL_NOTE, "userfaultfd: Op", "sandbox");
}

TEST(the_burst_credits_the_clamp_only_when_it_is_in_force_and_helps)
{
    struct facts facts = phone_after("");
    assert_has(diagnosis_of(&facts, 14, 13.5).findings[CHECK_BURST].text, "did not clearly help");
    assert_has(diagnosis_of(&facts, 4.2, 4).findings[CHECK_BURST].text, "little to gain");
    facts.clamp_error = -EPERM;
    struct finding burst = diagnosis_of(&facts, 14, 4).findings[CHECK_BURST];
    ck_assert_int_eq(burst.level, LEVEL_PROBLEM);
    assert_has(burst.text, "is not in force");
    assert_has(burst.text, "4.00 ms asking in vain for the clamp");
    assert_has(burst.remedy, "carrier=caller");
}
