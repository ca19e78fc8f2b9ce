/* Chores, sleep and fork: what only a collector sees of the thread. */
#include "bridge/thread.h"

#include "sched/clock.h"
#include "tests/bridge/gate.h"
#include "tests/support/command.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <sys/wait.h>

static int serves;
static int chores;
static int chore_tid;
static int timeouts_left;

static int load(const int *counter)
{
    return __atomic_load_n(counter, __ATOMIC_ACQUIRE);
}

static void serve(void *context)
{
    (void)context;
    __atomic_fetch_add(&serves, 1, __ATOMIC_RELEASE);
}

static uint64_t chore(void *context)
{
    (void)context;
    __atomic_store_n(&chore_tid, gettid(), __ATOMIC_RELAXED);
    __atomic_fetch_add(&chores, 1, __ATOMIC_RELEASE);
    return timeouts_left-- > 0 ? NS_PER_MS : BRIDGE_NO_TIMEOUT;
}

static struct bridge *start(uint64_t (*run_chore)(void *), void *context)
{
    struct bridge *bridge;
    struct bridge_config config = {
        .serve = serve, .chore = run_chore, .context = context, .boost = BOOST_POLICY_DEFAULT};
    ck_assert_int_eq(bridge_create(&config, &bridge), 0);
    ck_assert_int_eq(bridge_start(bridge), 0);
    return bridge;
}

static long sleeps_of(int tid)
{
    return atol(run_command("sed -n 's/^voluntary_ctxt_switches://p' /proc/%d/status", tid).out);
}

TEST(a_chore_follows_its_timeouts_and_then_the_thread_sleeps_for_good)
{
    timeouts_left = 3;
    struct bridge *bridge = start(chore, NULL);
    usleep(10 * 1000);
    ck_assert_int_eq(load(&chores) + load(&serves), 0);
    bridge_poke(bridge);
    AWAIT(load(&chores) == 4);

    long sleeps;
    do {
        sleeps = sleeps_of(load(&chore_tid));
        usleep(300 * 1000);
    } while (sleeps_of(load(&chore_tid)) != sleeps);
    ck_assert_int_gt(sleeps, 0);
    ck_assert_int_eq(load(&chores), 4);
    ck_assert_int_eq(load(&serves), 0);
    bridge_destroy(bridge);
}

static uint64_t gated_chore(void *gate)
{
    gate_pass(gate);
    return chore(NULL);
}

TEST(pokes_merge_and_a_request_goes_first)
{
    struct gate gate;
    gate_init(&gate);
    struct bridge *bridge = start(gated_chore, &gate);
    bridge_poke(bridge);
    gate_await(&gate);
    for (int i = 0; i < 100; i++)
        bridge_poke(bridge);
    ck_assert(!bridge_has_request(bridge));
    bridge_request(bridge, RAMP_BACKGROUND);
    ck_assert(bridge_has_request(bridge));

    gate_open(&gate);
    gate_await(&gate);
    ck_assert_int_eq(load(&serves), 1);
    gate_open(&gate);
    bridge_destroy(bridge);
    ck_assert_int_eq(chores, 2);
}

TEST(no_wake_up_is_lost)
{
    struct bridge *bridge = start(chore, NULL);
    for (int i = 1; i <= 500; i++) {
        int before = load(&chores);
        bridge_poke(bridge);
        AWAIT(load(&chores) > before);
        bridge_request(bridge, i % 2 ? RAMP_EXPLICIT : RAMP_BACKGROUND);
        AWAIT(load(&serves) >= i);
    }
    bridge_destroy(bridge);
    ck_assert_int_eq(serves, 500);
}

TEST(a_forked_child_starts_its_own_thread_when_it_needs_one)
{
#ifdef __SANITIZE_THREAD__
    SKIP("ThreadSanitizer can't start a thread after a fork of several");
#endif
    if (TEST_EMULATED)
        SKIP("qemu-user aborts on a new thread after a fork of several");
    struct bridge *bridge = start(NULL, NULL);
    pid_t child = fork();
    if (child == 0) {
        bridge_forked(bridge);
        bridge_request(bridge, RAMP_EXPLICIT);
        int error = 0;
        for (int i = 0; i < 2; i++)
            error |= bridge_start(bridge);
        bridge_destroy(bridge);
        _exit(error == 0 && serves == 1 ? 0 : 1);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    bridge_destroy(bridge);
    ck_assert_int_eq(serves, 0);
}
