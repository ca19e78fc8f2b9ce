#include <rampgc/bridge.h>

#include "tests/bridge/gate.h"
#include "tests/sched/fake_kernel.h"
#include "tests/support/test.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
int __wrap_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

static bool out_of_threads;

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    return out_of_threads ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
}

static int rounds;
static struct gate gate;

static void count_round(struct ramp_bridge *bridge, void *context)
{
    (void)context;
    ramp_bridge_checkpoint(bridge);
    rounds++;
}

static void gated_round(struct ramp_bridge *bridge, void *context)
{
    gate_pass(&gate);
    count_round(bridge, context);
}

static struct ramp_bridge *create(struct ramp_bridge_config config)
{
    char error[200] = "";
    gate_init(&gate);
    config.struct_size = sizeof config;
    struct ramp_bridge *bridge = ramp_bridge_create(&config, error, sizeof error);
    ck_assert_msg(bridge, "%s", error);
    return bridge;
}

static void run_one(struct ramp_bridge *bridge)
{
    ck_assert_int_eq(ramp_bridge_wait(bridge, ramp_bridge_request(bridge, RAMP_EXPLICIT)), 0);
}

static void inspect_thread(struct ramp_bridge *bridge, void *context)
{
    char name[16];
    sigset_t blocked;
    prctl(PR_GET_NAME, name);
    ck_assert_str_eq(name, "rampgc-bridge");
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    ck_assert(sigismember(&blocked, SIGINT) && sigismember(&blocked, SIGUSR1));
    ck_assert(!sigismember(&blocked, SIGSEGV));
    ck_assert_int_eq(ramp_bridge_wait(bridge, 1), -EDEADLK);
    count_round(bridge, context);
}

TEST(a_round_runs_on_a_named_thread_that_takes_no_signals)
{
    sigset_t blocked;
    struct ramp_bridge *bridge = create((struct ramp_bridge_config){.round = inspect_thread});
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    ck_assert(!sigismember(&blocked, SIGUSR1));
    ck_assert_int_eq(ramp_bridge_wait(bridge, 1), -EINVAL);
    run_one(bridge);
    ck_assert_int_eq(rounds, 1);
    ramp_bridge_destroy(bridge);
}

TEST(requests_that_pile_up_share_one_round)
{
    struct ramp_bridge *bridge = create((struct ramp_bridge_config){.round = gated_round});
    ck_assert_uint_eq(ramp_bridge_request(bridge, RAMP_BACKGROUND), 1);
    gate_await(&gate);
    for (int i = 0; i < 100; i++)
        ck_assert_uint_eq(ramp_bridge_request(bridge, i % 2), 2);
    gate_open(&gate);
    gate_open(&gate);
    ramp_bridge_destroy(bridge);
    ck_assert_int_eq(rounds, 2);
}

static void await_boost(struct ramp_bridge *bridge, void *context)
{
    gate_pass(&gate);
    AWAIT(fake_thread(0).min == 1024);
    count_round(bridge, context);
}

TEST(waiting_boosts_a_background_round_and_the_one_before_it)
{
    fake_kernel_start(0);
    struct ramp_bridge *bridge = create((struct ramp_bridge_config){.round = await_boost});
    for (int queued = 0; queued < 2; queued++) {
        uint64_t round = ramp_bridge_request(bridge, RAMP_BACKGROUND);
        gate_await(&gate);
        ck_assert_int_eq(fake_thread(gate.tid).min, 0);
        if (queued) {
            round = ramp_bridge_request(bridge, RAMP_BACKGROUND);
            gate_open(&gate);
        }
        gate_open(&gate);
        ck_assert_int_eq(ramp_bridge_wait(bridge, round), 0);
        ck_assert_int_eq(fake_thread(gate.tid).min, 0);
    }
    ramp_bridge_destroy(bridge);
    ck_assert_int_eq(rounds, 3);
}

static int asked;
static int answered;

static void answer(struct ramp_bridge *bridge, void *context)
{
    __atomic_store_n(&answered, __atomic_load_n(&asked, __ATOMIC_RELAXED), __ATOMIC_RELAXED);
    count_round(bridge, context);
}

static void *ask_repeatedly(void *bridge)
{
    struct ramp_boost_report report = {.struct_size = sizeof report};
    for (int i = 0; i < 200; i++) {
        int mine = __atomic_add_fetch(&asked, 1, __ATOMIC_RELAXED);
        uint64_t round = ramp_bridge_request(bridge, i % 2);
        ramp_bridge_urge(bridge);
        ramp_bridge_checkpoint(bridge);
        if (ramp_bridge_status(bridge, &report) != 0 || ramp_bridge_wait(bridge, round) != 0 ||
            __atomic_load_n(&answered, __ATOMIC_RELAXED) < mine)
            return "a wait ended without a round that started after its request";
    }
    return NULL;
}

TEST_LOOP(every_request_of_many_threads_is_followed_by_a_round, 2)
{
    pthread_t threads[6];
    fake_kernel_start(0);
    struct ramp_bridge *bridge =
        create((struct ramp_bridge_config){.round = answer, .boost = _i ? "deadline:1" : NULL});
    for (int i = 0; i < COUNT_OF(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, ask_repeatedly, bridge), 0);
    for (int i = 0; i < COUNT_OF(threads); i++) {
        void *complaint;
        pthread_join(threads[i], &complaint);
        ck_assert_pstr_eq(complaint, NULL);
    }
    ramp_bridge_destroy(bridge);
    ck_assert_int_le(rounds, asked);
}

struct hints {
    int begun;
    uint64_t expected_ns;
    uint64_t actual_ns;
};

static void hint_begin(void *context, uint64_t expected_ns)
{
    struct hints *hints = context;
    ck_assert_int_eq(hints->begun++, rounds);
    hints->expected_ns = expected_ns;
}

static void hint_end(void *context, uint64_t expected_ns, uint64_t actual_ns)
{
    struct hints *hints = context;
    ck_assert_int_eq(hints->begun, rounds);
    ck_assert_uint_eq(expected_ns, hints->expected_ns);
    hints->actual_ns = actual_ns;
}

TEST_LOOP(hints_expect_the_deadline_or_else_what_earlier_rounds_took, 2)
{
    struct hints hints = {0};
    struct ramp_bridge *bridge =
        create((struct ramp_bridge_config){.round = count_round,
                                           .context = &hints,
                                           .boost = _i ? "deadline:7" : NULL,
                                           .hint_begin = hint_begin,
                                           .hint_end = hint_end});
    run_one(bridge);
    uint64_t first_ns = hints.actual_ns;
    ck_assert_uint_gt(first_ns, 0);
    ck_assert_uint_eq(hints.expected_ns, _i ? 7000000 : 0);
    run_one(bridge);
    ck_assert_uint_eq(hints.expected_ns, _i ? 7000000 : first_ns);
    ramp_bridge_destroy(bridge);
}

TEST(the_environment_overrides_the_config)
{
    struct ramp_boost_report report = {.struct_size = sizeof report};
    setenv("RAMPGC_OPTIONS", "nursery=4m,boost=100,,boost=300", 1);
    struct ramp_bridge *bridge =
        create((struct ramp_bridge_config){.round = count_round, .boost = "off"});
    ck_assert_int_eq(ramp_bridge_status(bridge, &report), 0);
    ck_assert_int_eq(report.requested, 300);
    ramp_bridge_destroy(bridge);
}

static void expect_failure(struct ramp_bridge_config config, int code, const char *words)
{
    char error[200];
    struct ramp_bridge *bridge = ramp_bridge_create(&config, error, sizeof error);
    ck_assert_int_eq(errno, code);
    ck_assert_ptr_null(bridge);
    ck_assert_msg(strstr(error, words), "%s", error);
    ck_assert_ptr_null(ramp_bridge_create(&config, NULL, 0));
}

TEST(a_failure_to_create_names_its_cause)
{
    struct ramp_bridge_config config = {.round = count_round};
    expect_failure(config, EINVAL, "struct_size");
    config.struct_size = sizeof config;
    config.boost = "2000";
    expect_failure(config, EINVAL,
                   "bad value '2000' for boost: use off, 0 to 1024, or deadline:MS");
    config.boost = NULL;
    setenv("RAMPGC_OPTIONS", "markers", 1);
    expect_failure(config, EINVAL, "for markers");
    setenv("RAMPGC_OPTIONS", "hints=on", 1);
    expect_failure(config, EINVAL, "bad value 'on' for hints: use 0 or 1");
    unsetenv("RAMPGC_OPTIONS");
    out_of_threads = true;
    expect_failure(config, EAGAIN, "can't start the bridge thread");
}
