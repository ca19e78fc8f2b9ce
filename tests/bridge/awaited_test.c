/* The clamp of whichever thread traces a heap's objects, as their trace function sees it. */
#include "gc/collect/collector.h"
#include "tests/bridge/gate.h"
#include "tests/sched/fake_kernel.h"
#include "tests/support/command.h"
#include "tests/support/process.h"
#include "tests/support/test.h"
#include "tests/support/text.h"

#include <stdio.h>

enum {
    CLAMP = 768,
    OWN_CLAMP = 20,
    NODES = 30000,
    LONGER_THAN_A_SHORT_PAUSE_US = 1000
};

struct node {
    struct node *next;
};

static struct ramp_heap *heap;
static struct ramp_mutator *self;
static struct ramp_handle *list;
static void (*on_trace)(void);
static int traced;
static int last_clamp;

static void trace(void *object, size_t size, struct ramp_visitor *visitor, void *data)
{
    (void)size;
    (void)data;
    void (*observe)(void) = __atomic_load_n(&on_trace, __ATOMIC_ACQUIRE);
    if (observe)
        observe();
    ramp_visit(visitor, &((struct node *)object)->next);
}

static void open_heap(const char *more_options)
{
    char options[512];
    snprintf(options, sizeof options, "boost=%d,idle=off,nursery=16m,census=%s,%s", CLAMP,
             scratch_path("census.jsonl"), more_options);
    fake_kernel_start(0);
    fake_thread_set(0, (struct uclamp_state){.min = OWN_CLAMP, .max = 1024});
    struct ramp_heap_config config = {.struct_size = sizeof config,
                                      .abilities = RAMP_HAS_BARRIERS | RAMP_TOLERATES_MOVING |
                                                   RAMP_HAS_PRECISE_ROOTS,
                                      .options = options};
    ck_assert_ptr_nonnull(heap = ramp_heap_create(&config, NULL, 0));
    struct ramp_boost_report report = {.struct_size = sizeof report};
    ck_assert_int_eq(ramp_heap_boost_status(heap, &report), 0);

    struct ramp_layout_spec spec = {
        .struct_size = sizeof spec, .name = "node", .kind = RAMP_TRACED, .trace = trace};
    ramp_layout layout;
    ck_assert_int_eq(ramp_layout_register(heap, &spec, sizeof(struct node), &layout), 0);
    self = ramp_attach(heap);
    list = ramp_handle_new(self, NULL);
    for (int i = 0; i < NODES; i++) {
        struct node *node = ramp_alloc(self, layout);
        REQUIRE(node);
        node->next = ramp_handle_get(self, list);
        ramp_handle_set(self, list, node);
    }
}

static void close_heap(void)
{
    ramp_detach(self);
    ramp_heap_destroy(heap);
}

static void dawdle_then_watch(void)
{
    if (traced++ == 0)
        usleep(LONGER_THAN_A_SHORT_PAUSE_US);
    last_clamp = fake_thread(0).min;
}

TEST_LOOP(a_long_pause_is_boosted_on_the_thread_that_does_it, 4)
{
    bool is_boosted = _i < 2;
    open_heap(is_boosted ? "mark_threads=0" : "mark_threads=0,carrier=caller");
    __atomic_store_n(&on_trace, dawdle_then_watch, __ATOMIC_RELEASE);
    ramp_collect(self, _i % 2 ? RAMP_STW_FULL : RAMP_MINOR);
    ck_assert_int_ge(traced, NODES);
    ck_assert_int_eq(last_clamp, is_boosted ? CLAMP : OWN_CLAMP);
    ck_assert_int_eq(fake_thread(0).min, OWN_CLAMP);
    close_heap();
    assert_has(read_whole_file(scratch_path("census.jsonl")),
               is_boosted ? "\"granted\":768" : "\"granted\":0");
}

static struct gate at_first_node;
static int marker;

static void watch_marker(void)
{
    int count = __atomic_add_fetch(&traced, 1, __ATOMIC_RELAXED);
    if (count == 1)
        gate_pass(&at_first_node);
    if (count == NODES)
        AWAIT((last_clamp = fake_thread(marker).min));
}

static void *await_first_node(void *unused)
{
    gate_await(&at_first_node);
    AWAIT((marker = process_thread_named("rampgc-mark")));
    usleep(10 * LONGER_THAN_A_SHORT_PAUSE_US);
    return unused;
}

TEST(a_marker_is_boosted_from_the_moment_that_somebody_waits)
{
    open_heap("mark_threads=1");
    ramp_collect(self, RAMP_STW_FULL);
    gate_init(&at_first_node);
    __atomic_store_n(&on_trace, watch_marker, __ATOMIC_RELEASE);
    uint64_t ticket =
        major_request(collector_of(heap),
                      (struct cycle_identity){.kind = RAMP_MAJOR, .trigger = RAMP_TRIGGER_IDLE});
    ramp_run_blocked(self, await_first_node, NULL);
    ck_assert_int_eq(fake_thread(marker).min, 0);

    bridge_urge(collector_of(heap)->bridge);
    gate_open(&at_first_node);
    ramp_collect_wait(self, ticket);
    ck_assert_int_eq(last_clamp, CLAMP);
    close_heap();
}
