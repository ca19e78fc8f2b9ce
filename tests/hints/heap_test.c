/* A heap on a phone that refuses the clamp: its hints, and its spans in ATrace. */
#include "tests/bridge/gate.h"
#include "tests/gc/fixture.h"
#include "tests/hints/libandroid.h"
#include "tests/sched/fake_kernel.h"
#include "tests/support/process.h"
#include "tests/support/text.h"

#include <errno.h>
#include <rampgc/sched.h>

enum {
    NODES = 30000
};

static void (*on_trace)(void);
static int traced;

static void trace(void *object, size_t size, struct ramp_visitor *visitor, void *data)
{
    (void)size;
    (void)data;
    void (*observe)(void) = __atomic_load_n(&on_trace, __ATOMIC_ACQUIRE);
    if (observe)
        observe();
    ramp_visit(visitor, &((struct node *)object)->left);
}

static void open_on(struct phone phone, const char *options)
{
    phone_be(phone);
    fake_kernel_start(EPERM);
    open_heap("roots=precise,idle=off,nursery=16m,%s", options);
    struct ramp_layout_spec spec = {
        .struct_size = sizeof spec, .name = "watched", .kind = RAMP_TRACED, .trace = trace};
    ck_assert_int_eq(ramp_layout_register(heap, &spec, sizeof(struct node), &node_layout), 0);
    ramp_handle_new(self, new_list(self, NODES));
}

static struct ramp_boost_report status(void)
{
    struct ramp_boost_report report = {.struct_size = sizeof report};
    ck_assert_int_eq(ramp_heap_boost_status(heap, &report), 0);
    return report;
}

static void collect_watching(enum ramp_kind kind, void (*observe)(void))
{
    traced = 0;
    __atomic_store_n(&on_trace, observe, __ATOMIC_RELEASE);
    ramp_collect(self, kind);
    __atomic_store_n(&on_trace, NULL, __ATOMIC_RELEASE);
    ck_assert_int_ge(traced, NODES);
}

static void dawdle(void)
{
    if (traced++ == 0)
        usleep(3000);
}

static void dawdle_then_await_own_hint(void)
{
    dawdle();
    if (traced == NODES)
        AWAIT(phone_hints_thread(gettid()) && phone_log().reports_over_target);
}

static void await_hints_of_both(void)
{
    if (__atomic_add_fetch(&traced, 1, __ATOMIC_RELAXED) == NODES)
        AWAIT(phone_hints_thread(process_thread_named("rampgc-mark")) &&
              phone_hints_thread(process_thread_named("rampgc-bridge")));
}

static struct phone_log close_on_phone(void)
{
    close_heap();
    struct phone_log log = phone_log();
    ck_assert_int_eq(log.closed, log.opened);
    ck_assert_int_eq(log.open_sections, 0);
    return log;
}

TEST_LOOP(a_long_pause_brings_its_thread_into_the_session, 2)
{
    open_on((struct phone){.api = 33 + _i}, "mark_threads=0");
    ck_assert(status().in_force & RAMP_BY_HINTS);
    ck_assert(!phone_hints_thread(gettid()));
    collect_watching(RAMP_MINOR, dawdle_then_await_own_hint);
    struct phone_log log = close_on_phone();
    ck_assert_int_eq(log.opened, _i ? 1 : 2);
    ck_assert_int_eq(log.threads_set, _i);
}

TEST_LOOP(markers_join_the_session_of_a_major, 2)
{
    open_on((struct phone){.api = 33 + _i}, "mark_threads=1");
    ramp_collect(self, RAMP_STW_FULL);
    for (int i = 0; i < 3; i++)
        collect_watching(RAMP_MAJOR, await_hints_of_both);
    ck_assert_int_gt(close_on_phone().reports, 0);
}

TEST_LOOP(a_long_pause_starts_the_bridge_thread_only_if_hints_are_on, 2)
{
    open_on((struct phone){.api = 36}, _i ? "mark_threads=0" : "mark_threads=0,hints=0");
    ck_assert_int_eq(process_thread_named("rampgc-bridge"), 0);
    collect_watching(RAMP_MINOR, dawdle);
    ramp_collect(self, RAMP_MINOR);
    ck_assert_int_eq(process_thread_named("rampgc-hint") != 0, _i);
    ck_assert_int_eq(close_on_phone().opened > 0, _i);
}

static struct gate in_service;

static void stall(void)
{
    gate_pass(&in_service);
}

TEST(the_heap_works_while_the_system_has_yet_to_give_a_session)
{
    gate_init(&in_service);
    open_on((struct phone){.api = 36, .on_open = stall}, "");
    ck_assert_uint_eq(stat_of("boost_status"), RAMP_BOOST_DENIED);
    gate_await(&in_service);
    ramp_collect(self, RAMP_MAJOR);
    ck_assert(!(status().in_force & RAMP_BY_HINTS));
    phone_be((struct phone){.api = 36});
    gate_open(&in_service);
    AWAIT(status().in_force & RAMP_BY_HINTS);
    close_on_phone();
}

TEST(the_child_of_a_fork_collects_without_hints)
{
    SKIP_UNLESS_FORK_WORKS();
    open_on((struct phone){.api = 36}, "");
    ck_assert(status().in_force & RAMP_BY_HINTS);
    pid_t child = fork_test();
    if (!child) {
        ramp_collect(self, RAMP_MAJOR);
        _exit(status().in_force & RAMP_BY_HINTS);
    }
    await_child(self, child);
    close_on_phone();
}

TEST(collections_show_in_an_apps_trace_with_no_option)
{
    open_on((struct phone){.api = 26}, "");
    ramp_collect(self, RAMP_MINOR);
    ck_assert_str_eq(phone_trace(), "");

    phone_be((struct phone){.api = 26, .is_tracing = true});
    ramp_collect(self, RAMP_MINOR);
    ramp_collect(self, RAMP_MAJOR);
    close_on_phone();
    assert_has(phone_trace(), "gc.minor(rampgc.cycle heap=1 cycle=2()");
    assert_has(phone_trace(), "gc.major.mark(");
    assert_has(phone_trace(), "rampgc.boost status=denied requested=1024 granted=0()");
}

TEST(sections_pair_up_when_tracing_starts_or_stops_inside_one)
{
    open_on((struct phone){.api = 26}, "");
    ramp_span_begin("before", 0, 0);
    phone_be((struct phone){.api = 26, .is_tracing = true});
    ramp_span_begin("a|b", 0, 0);
    phone_be((struct phone){.api = 26});
    ramp_span_end("a|b", 0, 0);
    ramp_span_end("before", 0, 0);
    ck_assert_str_eq(phone_trace(), "a_b(rampgc.cycle heap=0 cycle=0())");
    close_on_phone();
}
