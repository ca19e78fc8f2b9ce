/* A heap's whole life, over and over, with another of its calls failing each time. */
#include "gc/collect/collector.h"
#include "tests/guest/calls.h"
#include "tests/guest/process.h"

#include <errno.h>
#include <fcntl.h>
#include <rampgc/graph.h>
#include <rampgc/inspect.h>
#include <stdio.h>
#include <unistd.h>

/* The C library keeps some threads' stacks and arenas for the next. */
#define MAPPINGS_KEPT 16

struct holdings {
    long blocks;
    long pages;
    size_t descriptors;
    size_t mappings;
};

static struct holdings holdings(void)
{
    return (struct holdings){calls_blocks_held(), calls_pages_held(), process_descriptors(),
                             process_mappings()};
}

static void check_holdings(struct holdings before, const char *after)
{
    struct holdings now = holdings();
    if (now.blocks != before.blocks || now.pages != before.pages ||
        now.descriptors != before.descriptors ||
        (PROCESS_IS_OURS && now.mappings > before.mappings + MAPPINGS_KEPT))
        ck_abort_msg("after %s: %ld blocks, %ld pages, %zd descriptors and %zd mappings more",
                     after, now.blocks - before.blocks, now.pages - before.pages,
                     now.descriptors - before.descriptors, now.mappings - before.mappings);
}

/* A joined thread leaves /proc a moment later. One that was left behind ends the test's time. */
static void wait_to_be_the_only_thread(void)
{
    while (PROCESS_IS_OURS && process_figure("Threads:") > 1)
        usleep(1000);
}

static void no_roots(struct ramp_visitor *visitor, void *data)
{
    (void)visitor, (void)data;
}

static void no_finalizing(struct ramp_mutator *mutator, void *object, void *data)
{
    (void)mutator, (void)object, (void)data;
}

static void no_step(const struct ramp_path_step *step, void *data)
{
    (void)step, (void)data;
}

static int keep_nothing(void *context, struct ramp_foreign_round *round)
{
    (void)context, (void)round;
    return 0;
}

/* Each of these may fail, and then says why. */
#define TRY(call) (errno = 0, (call) ? (void)0 : require_errno(#call))

static void require_errno(const char *call)
{
    if (!errno)
        ck_abort_msg("%s failed and set no errno", call);
}

static void use_every_kind_of_root(struct node *node)
{
    static char stack[4096];
    TRY(ramp_handle_new(self, node));
    TRY(ramp_pin(self, node));
    TRY(ramp_value_handle_new(self, (uintptr_t)node | 1));
    TRY(ramp_fiber_new(self, stack, sizeof stack, RAMP_FIBER_ANNOTATED));
    TRY(ramp_finalizer_add(self, node, no_finalizing, NULL));
    TRY(ramp_external_declare(self, node, 100));
    TRY(ramp_ephemeron_new(self, new_node(self, 0), NULL));
    int error = ramp_roots_add(self, no_roots, NULL);
    REQUIRE(!error || error == -ENOMEM);
}

static void add_a_graph_of_peers(void)
{
    struct ramp_foreign foreign = {.struct_size = sizeof foreign, .collect = keep_nothing};
    REQUIRE(ramp_heap_set_foreign(heap, &foreign, 0) == 0);
    void *list = new_list(self, 6);
    struct ramp_frame frame;
    ramp_frame_push(self, &frame, &list, 1);
    for (int count = 0; count < 3; count++, list = ((struct node *)list)->left) {
        ramp_store(self, &((struct node *)list)->right, ((struct node *)list)->left->left);
        TRY(ramp_peer_add(self, list, &heap, 0));
    }
    ramp_frame_pop(self, &frame);
}

static void inspect(void *const *object)
{
    static int sink;
    if (!sink)
        sink = openat(AT_FDCWD, "/dev/null", O_WRONLY);
    int error = ramp_snapshot_write(self, sink);
    REQUIRE(!error || error == -ENOMEM || error == -EIO);
    error = ramp_path_find(self, *object, no_step, NULL);
    REQUIRE(!error || error == -ENOMEM || error == -ENOENT);
}

enum {
    KEPT = 600,
    SPREAD = 20
};

/* The survivors are scattered, so that the major cycle compacts. */
static void use_the_heap(void)
{
    void *list = new_list(self, KEPT * SPREAD);
    struct ramp_frame frame;
    ramp_frame_push(self, &frame, &list, 1);
    ramp_collect(self, RAMP_MINOR);
    for (struct node *node = list; node; node = node->left) {
        struct node *next = node;
        for (int skipped = 0; skipped < SPREAD; skipped++)
            next = next->left;
        node->number /= SPREAD;
        ramp_store(self, &node->left, next);
    }
    use_every_kind_of_root(list);
    add_a_graph_of_peers();
    memset(ramp_alloc_sized(self, bytes_layout, 100000), 1, 100000);
    ramp_heap_notify(heap, RAMP_NOTICE_PRESSURE);
    REST_UNTIL(stat_of("trigger.pressure"));
    inspect(&list);
    ramp_collect(self, RAMP_MAJOR);
    const char *bytes = ramp_alloc_sized(self, bytes_layout, 100000);
    REQUIRE(bytes && !memchr(bytes, 1, 100000));
    size_t number = KEPT;
    for (const struct node *node = list; node; node = node->left)
        REQUIRE(node->number == --number);
    REQUIRE(number == 0);
    ramp_frame_pop(self, &frame);
}

/* Only one call fails in a life, so a second try works. */
#define WITH_MEMORY(call) ((call) != -ENOMEM ? true : (call) == 0)

static bool register_layouts(void)
{
    struct ramp_layout_spec node = {sizeof node, .kind = RAMP_BITMAP, .references = 3};
    struct ramp_layout_spec bytes = {sizeof bytes, .kind = RAMP_LEAF};
    return WITH_MEMORY(ramp_layout_register(heap, &node, sizeof(struct node), &node_layout)) &&
           WITH_MEMORY(ramp_sized_layout_register(heap, &bytes, &bytes_layout));
}

static void live_once(const char *options, void (*use)(void))
{
    char error[256] = "";
    struct ramp_heap_config config = fixture_config(options);
    TRY(heap = ramp_heap_create(&config, error, sizeof error));
    if (!heap) {
        REQUIRE(error[0]);
        return;
    }
    REQUIRE(register_layouts());
    TRY(self = ramp_attach(heap));
    if (self) {
        use();
        ramp_detach(self);
    }
    REQUIRE(ramp_heap_destroy(heap) == 0);
}

static const struct {
    const char *options;
    bool made_up_machine;
    const char *must_fail; /* among the rest */
} lives[] = {
    {"heap_limit=16m,roots=precise,verify=1,poison=1", false,
     "memalign calloc madvise malloc mmap mprotect open pthread_attr_init pthread_create "
     "pthread_getattr_np pthread_setspecific realloc strdup write "},
    {"heap_limit=16m,roots=precise,dirty=kernel,carrier=caller,census=/dev/null", false,
     "fstat syscall "},
    {"roots=precise,psi=1,markers=1,boost=deadline:5,cores=big", true,
     "eventfd poll read sched_getaffinity "},
};

static void make_up_a_machine(void)
{
    machine_with_two_nodes(0);
    machine_file("/proc/thread-self/cgroup", "0::/");
    machine_file("/sys/fs/cgroup/memory.max", "33554432");
    machine_file("/sys/fs/cgroup/memory.pressure", "");
    machine_file("/sys/kernel/tracing/trace_marker", "");
    machine_file("/sys/devices/system/cpu/cpu0/cpu_capacity", "400");
    machine_file("/sys/devices/system/cpu/cpu1/cpu_capacity", "1024");
    for (int cpu = 0; cpu < 2; cpu++) {
        char path[128];
        snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/cpufreq/cpuinfo_max_freq", cpu);
        machine_file(path, "2000000");
        snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/cpufreq/scaling_cur_freq", cpu);
        machine_file(path, "1000000");
    }
}

static bool is_called_here(const char *word)
{
    if (strcmp(word, " pthread_getattr_np ") == 0)
        return !ON_ANDROID; /* for the main thread */
    return strcmp(word, " mprotect ") != 0 || (size_t)getpagesize() <= BLOCK_SIZE;
}

TEST_LOOP(each_call_that_can_fail_does_once_and_nothing_is_lost_or_leaked, COUNT_OF(lives))
{
    static char names[16384];
    if (lives[_i].made_up_machine && !PROCESS_IS_OURS)
        SKIP("without its cgroup the heap reserves the machine's size, which is slow here");
    if (lives[_i].made_up_machine)
        make_up_a_machine();
    live_once(lives[_i].options, use_the_heap);
    struct holdings before = holdings();
    size_t length = 0;
    for (int clean_lives = 0; clean_lives < 3;) {
        calls_fail_the_next_new_one();
        live_once(lives[_i].options, use_the_heap);
        const char *failed = calls_stop_failing();
        check_holdings(before, failed ? failed : "no failure");
        clean_lives = failed ? 0 : clean_lives + 1;
        if (failed)
            length += snprintf(names + length, sizeof names - length, " %s ", failed);
        REQUIRE(length < sizeof names);
    }
    wait_to_be_the_only_thread();
    for (const char *name = lives[_i].must_fail; *name; name += strcspn(name, " ") + 1) {
        char word[64];
        snprintf(word, sizeof word, " %.*s ", (int)strcspn(name, " "), name);
        if (is_called_here(word))
            ck_assert_msg(strstr(names, word), "%s never failed", word);
    }
}

static const char *const made_once[] = {"pthread_atfork", "pthread_key_create"};

TEST_LOOP(so_does_each_call_that_a_process_makes_once, COUNT_OF(made_once))
{
    size_t by_constructors = calls_made(made_once[_i]);
    calls_refuse(made_once[_i]);
    live_once("heap_limit=16m", use_the_heap);
    ck_assert_uint_eq(calls_made(made_once[_i]) - by_constructors, 1);
    ck_assert_ptr_null(self);
}

static unsigned heaps_made;

static void use_briefly(void)
{
    use_every_kind_of_root(new_list(self, 100));
    if (heaps_made % 16 == 1)
        ramp_collect_request(heap);
    if (heaps_made % 16 == 2)
        ramp_heap_notify(heap, RAMP_NOTICE_PRESSURE);
    if (heaps_made % 100 == 3) {
        use_the_heap();
        ramp_heap_notify(heap, RAMP_NOTICE_BACKGROUND);
    }
}

static void make_heaps(unsigned count)
{
    static const char *const options[] = {"heap_limit=16m,roots=precise,dirty=kernel",
                                          "heap_limit=16m,roots=precise,census=/dev/null",
                                          "heap_limit=16m,roots=precise,psi=1"};
    for (unsigned end = heaps_made + count; heaps_made < end; heaps_made++) {
        unsigned kind = heaps_made % 37;
        live_once(kind < COUNT_OF(options) ? options[kind] : "heap_limit=16m,roots=precise",
                  use_briefly);
        REQUIRE(kind == 2 || (heap && self));
    }
}

TEST(ten_thousand_heaps_leave_no_thread_descriptor_mapping_or_block)
{
    machine_file("/proc/thread-self/cgroup", "0::/");
    machine_file("/sys/fs/cgroup/memory.pressure", "");
    make_heaps(4);
    struct holdings before = holdings();
    make_heaps(TEST_PLAIN_BUILD ? 10000 : 200);
    check_holdings(before, "them all");
    wait_to_be_the_only_thread();
}
