/* Real threads and a real /proc under the fake kernel, one scan at a time. The lab's `boost`
 * scenario does the same with a kernel that has uclamp. */
#include "tests/boost/puppet.h"
#include "tests/sched/fake_kernel.h"
#include "tests/support/process.h"
#include "tests/support/test.h"
#include "tests/support/text.h"
#include "tools/rampgc/boost/keeper.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static struct keeper keeper;
static char said[8192];

static void keep(int pid, int clamp)
{
    static const char *globs[] = {"gc-*", "marker"};
    static const struct choice choice = {.globs = globs, .glob_count = 2};
    FILE *out = fmemopen(said, sizeof said, "w");
    setbuf(out, NULL);
    keeper_open(
        &keeper,
        &(struct keeper_config){
            .choice = &choice, .clamp = clamp, .pid = pid, .root = fake_root(), .out = out});
}

static void start_machine(void)
{
    fake_kernel_start(0);
    fake_cpufreq("made-up", "schedutil");
}

static void scan(void)
{
    family_scan(&keeper.family);
    clamps_update(&keeper.clamps, &keeper.family);
}

static const struct {
    const char *name;
    int min, max;
    int boosted;
    const char *message;
} threads[] = {
    {"gc-1", 0, 1024, 800, "applied: clamp 800 of 1024 under schedutil\n"},
    {"marker", 200, 1024, 800, "applied: clamp 800"},
    {"gc-) 1 (", 0, 1024, 800, "'gc-) 1 (' of process"},
    {"gc-\033[2J", 0, 1024, 800, "$'gc-\\033[2J' of process"},
    {"gc-high", 900, 1024, 900, "it keeps its own clamp of 900"},
    {"gc-capped", 0, 500, 500, "capped at 500 of 800 by the thread's own util_max"},
    {"markers", 300, 1024, 300, NULL},
};

TEST_LOOP(a_thread_gets_the_clamp_and_then_its_own_back, COUNT_OF(threads))
{
    start_machine();
    struct puppet thread;
    puppet_start(&thread, threads[_i].name);
    struct uclamp_state before = {
        .min = threads[_i].min, .max = threads[_i].max, .policy = SCHED_BATCH, .nice = 5};
    fake_thread_set(thread.tid, before);
    keep(getpid(), 800);
    ck_assert_int_eq(clamp_of(thread.tid), threads[_i].boosted);
    ck_assert_int_eq(clamp_of(getpid()), 0);
    if (threads[_i].message)
        assert_has(said, threads[_i].message);
    else
        ck_assert_str_eq(said, "");
    keeper_close(&keeper);
    struct uclamp_state after = fake_thread(thread.tid);
    ck_assert(after.min == before.min && after.max == before.max && after.nice == before.nice &&
              after.policy == before.policy && !after.reset_on_fork);
    puppet_end(&thread);
}

TEST(the_clamp_follows_the_name)
{
    start_machine();
    keep(getpid(), 800);
    struct puppet thread;
    puppet_start(&thread, "nameless");
    scan();
    ck_assert_int_eq(clamp_of(thread.tid), 0);
    puppet_rename(&thread, "gc-late");
    scan();
    ck_assert_int_eq(clamp_of(thread.tid), 800);
    int calls = fake_setattr_calls();
    scan();
    ck_assert_int_eq(fake_setattr_calls(), calls);
    puppet_rename(&thread, "retired");
    scan();
    ck_assert_int_eq(clamp_of(thread.tid), 0);
    keeper_close(&keeper);
    puppet_end(&thread);
}

TEST(a_clamp_that_the_program_sets_meanwhile_is_the_one_to_go_back)
{
    start_machine();
    struct puppet thread;
    puppet_start(&thread, "gc-1");
    keep(getpid(), 800);
    set_clamps(thread.tid, 100, 1024);
    scan();
    ck_assert_int_eq(clamp_of(thread.tid), 800);
    keeper_close(&keeper);
    ck_assert_int_eq(clamp_of(thread.tid), 100);
    puppet_end(&thread);
}

TEST(heirs_get_what_they_would_have_inherited)
{
    start_machine();
    struct puppet parent, helper, worker, last;
    puppet_start(&parent, "gc-1");
    set_clamps(parent.tid, 200, 1024);
    keep(getpid(), 800);
    puppet_spawn(&parent, &helper, "helper");
    puppet_spawn(&parent, &worker, "gc-2");
    ck_assert_int_eq(clamp_of(helper.tid), 800);
    scan();
    ck_assert_int_eq(clamp_of(helper.tid), 200);
    ck_assert_int_eq(clamp_of(worker.tid), 800);
    puppet_spawn(&worker, &last, "unseen");
    keeper_close(&keeper);
    struct puppet *all[] = {&parent, &helper, &worker, &last};
    for (int i = 0; i < COUNT_OF(all); i++) {
        ck_assert_int_eq(clamp_of(all[i]->tid), 200);
        puppet_end(all[i]);
    }
}

TEST(heirs_that_start_together_are_told_apart)
{
    start_machine();
    struct puppet parents[2], heirs[2];
    for (int i = 0; i < 2; i++) {
        puppet_start(&parents[i], "gc-parent");
        set_clamps(parents[i].tid, 100 * i, 1024);
    }
    keep(getpid(), 800);
    for (int i = 0; i < 2; i++)
        puppet_spawn(&parents[i], &heirs[i], "helper");
    keeper_close(&keeper);
    for (int i = 0; i < 2; i++) {
        puppet_end(&heirs[i]);
        puppet_end(&parents[i]);
    }
    if (keeper.tally.watch_error)
        SKIP("perf_event_open is refused, so no heir's parent is known");
    ck_assert_int_eq(clamp_of(heirs[0].tid), 0);
    ck_assert_int_eq(clamp_of(heirs[1].tid), 100);
}

TEST(an_equal_clamp_that_no_boosted_thread_handed_down_is_left_alone)
{
    start_machine();
    struct puppet boosted, other;
    puppet_start(&boosted, "gc-1");
    keep(getpid(), 800);
    bool is_watched = !keeper.tally.watch_error;
    puppet_rename(&boosted, "retired");
    puppet_start(&other, "render");
    set_clamps(other.tid, 800, 1024);
    scan();
    scan();
    keeper_close(&keeper);
    puppet_end(&boosted);
    puppet_end(&other);
    if (!is_watched)
        SKIP("perf_event_open is refused, so such a thread is taken for an heir");
    ck_assert_int_eq(clamp_of(other.tid), 800);
}

TEST(only_the_processes_family_is_clamped)
{
    start_machine();
    int top;
    int stranger = start_process("gc-stranger", 0, &top);
    int grandchild = start_process("gc-grandchild", 2, &top);
    keep(top, 512);
    scan();
    ck_assert_int_eq(clamp_of(grandchild), 512);
    ck_assert_int_eq(clamp_of(stranger), 0);
    ck_assert_uint_eq(keeper.tally.chosen, 1);
    keeper_close(&keeper);
    ck_assert_int_eq(clamp_of(grandchild), 0);
    end_processes();
}

TEST(a_clamp_that_will_not_come_off_is_named)
{
    start_machine();
    struct puppet thread;
    puppet_start(&thread, "gc-1");
    keep(getpid(), 800);
    fake_kernel_start(EPERM);
    keeper_close(&keeper);
    ck_assert_uint_eq(keeper.tally.stuck, 1);
    assert_has(said, "cannot take the clamp of 800 off thread");
    puppet_end(&thread);
}

TEST(a_silent_cap_is_told_with_a_remedy_for_any_program)
{
    start_machine();
    fake_file("600", "/proc/sys/kernel/sched_util_clamp_min");
    struct puppet thread;
    puppet_start(&thread, "gc-1");
    keep(getpid(), 1024);
    keeper_close(&keeper);
    assert_has(said, "capped at 600 of 1024 by the sysctl kernel.sched_util_clamp_min\n"
                     "rampgc:   raise that limit\n");
    puppet_end(&thread);
}

TEST(threads_that_come_and_go_leave_nothing_behind)
{
    NEEDS_OWN_PROCESS();
    start_machine();
    keep(getpid(), 800);
    size_t descriptors = process_descriptors();
    for (int i = 0; i < 100; i++) {
        struct puppet thread;
        puppet_start(&thread, "gc-brief");
        scan();
        puppet_end(&thread);
    }
    while (process_thread_named("gc-brief"))
        sched_yield();
    scan();
    ck_assert_uint_eq(keeper.tally.chosen, 100);
    ck_assert_uint_eq(process_descriptors(), descriptors);
    keeper_close(&keeper);
}

TEST(our_clamp_is_still_ours_after_the_program_saved_and_restored_it)
{
    start_machine();
    struct puppet thread;
    puppet_start(&thread, "gc-1");
    set_clamps(thread.tid, 30, 1024);
    keep(getpid(), 512);
    set_clamps(thread.tid, 1024, 1024);
    scan();
    set_clamps(thread.tid, 512, 1024);
    scan();
    keeper_close(&keeper);
    ck_assert_int_eq(clamp_of(thread.tid), 30);
    puppet_end(&thread);
}

TEST_LOOP(an_heir_that_turns_real_time_gets_what_it_would_have_had, 2)
{
    bool parent_asked_for_0 = _i;
    start_machine();
    struct puppet parent, heir;
    puppet_start(&parent, "gc-1");
    fake_thread_set(parent.tid,
                    (struct uclamp_state){.max = 1024, .real_time = parent_asked_for_0});
    keep(getpid(), 800);
    puppet_spawn(&parent, &heir, "audio");
    fake_thread_set(heir.tid, (struct uclamp_state){.min = 800, .max = 1024, .real_time = 10});
    scan();
    keeper_close(&keeper);
    ck_assert_int_eq(clamp_of(heir.tid), parent_asked_for_0 ? 0 : 1024);
    puppet_end(&heir);
    puppet_end(&parent);
}

TEST(a_thread_may_be_amid_a_fork_until_it_is_seen_at_rest)
{
    start_machine();
    struct puppet sleeper;
    puppet_start(&sleeper, "gc-1");
    keep(getpid(), 800);
    puppet_rename(&sleeper, "retired");
    scan();
    ck_assert(clamps_may_spread(&keeper.clamps));
    while (clamps_may_spread(&keeper.clamps))
        scan();

    prctl(PR_SET_NAME, "gc-running");
    scan();
    prctl(PR_SET_NAME, "running");
    for (int i = 0; i < 5; i++)
        scan();
    ck_assert_int_eq(clamp_of(getpid()), 0);
    ck_assert(clamps_may_spread(&keeper.clamps));
    keeper_close(&keeper);
    puppet_end(&sleeper);
}
