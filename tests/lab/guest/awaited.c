/* Usage: awaited KIND sleepy|busy
 * Times one kind of collection that the program waits for, after a second's sleep or on a thread
 * that never sleeps. Prints, as JSON, the median and the thread's clamp afterwards. */
#include "tests/lab/guest/embedder.h"

#include "gc/libgc/api.h"
#include "sched/clock.h"
#include "sched/uclamp.h"

#include <rampgc/runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    WARMUPS = 9,
    ROUNDS = 5,
    OWN_CLAMP = 20
};

struct node {
    uintptr_t header;
    struct node *left;
    struct node *right;
};

static struct embedder embedder;
static struct ramp_mutator *mutator;
static ramp_layout node_layout;
static struct ramp_runtime *runtime;
static struct ramp_allocator *allocator;
static struct node *volatile root;
static struct ramp_handle *handle;

/* Parents come first and are linked at once, so that a cycle meanwhile finds everything. */
static void grow(struct node *node, size_t count,
                 struct node *(*add)(struct node *, struct node **))
{
    if (count / 2)
        grow(add(node, &node->left), count / 2, add);
    if ((count - 1) / 2)
        grow(add(node, &node->right), (count - 1) / 2, add);
}

static struct node *add_to_heap(struct node *parent, struct node **slot)
{
    struct node *node = ramp_alloc(mutator, node_layout);
    require(node, "allocating");
    if (parent)
        ramp_store(mutator, slot, node);
    return node;
}

static void plant_in_heap(size_t count)
{
    struct node *top = add_to_heap(NULL, NULL);
    ramp_handle_set(mutator, handle, top);
    grow(top, count, add_to_heap);
}

static void start_heap(const char *options, size_t count)
{
    embedder = embedder_start(options, NULL);
    struct ramp_layout_spec spec = {
        .struct_size = sizeof spec,
        .name = "node",
        .kind = RAMP_BITMAP,
        .references = RAMP_WORD(struct node, left) | RAMP_WORD(struct node, right),
    };
    require(ramp_layout_register(embedder.heap, &spec, sizeof(struct node), &node_layout) == 0,
            "the layout");
    mutator = ramp_attach(embedder.heap);
    require(mutator && (handle = ramp_handle_new(mutator, NULL)), "attaching");
    plant_in_heap(count);
}

static void start_for_major(size_t count)
{
    start_heap("moving=0,idle=off,mark_threads=1", count);
}

static void start_for_minor(size_t count)
{
    start_heap("moving=0,idle=off,nursery=64m", count);
}

static void collect_major(void)
{
    ramp_collect(mutator, RAMP_MAJOR);
}

static void collect_full(void)
{
    ramp_collect(mutator, RAMP_STW_FULL);
}

static void collect_minor(void)
{
    ramp_collect(mutator, RAMP_MINOR);
}

static void renew_young(size_t count)
{
    ramp_handle_set(mutator, handle, NULL);
    collect_major();
    plant_in_heap(count);
}

static struct node *add_to_libgc(struct node *parent, struct node **slot)
{
    (void)parent;
    require((*slot = GC_malloc(sizeof **slot)), "allocating");
    return *slot;
}

static void start_libgc(size_t count)
{
    GC_init();
    grow(add_to_libgc(NULL, (struct node **)&root), count, add_to_libgc);
}

static struct node *add_to_runtime(struct node *parent, struct node **slot)
{
    struct node *node;
    while (!(node = ramp_allocator_take(allocator, 0)))
        require(ramp_allocator_refill(runtime, allocator, 0) == 0, "allocating");
    *node = (struct node){.header = 1};
    *slot = node;
    if (parent)
        ramp_runtime_written(runtime, parent, node);
    return node;
}

static void visit_root(struct ramp_visitor *visitor, void *unused)
{
    (void)unused;
    ramp_visit_reference(visitor, root);
}

static bool trace_anywhere(void *object, struct ramp_visitor *visitor, void *unused)
{
    (void)unused;
    ramp_visit_reference(visitor, ((struct node *)object)->left);
    ramp_visit_reference(visitor, ((struct node *)object)->right);
    return true;
}

static void trace(void *object, struct ramp_visitor *visitor, void *unused)
{
    trace_anywhere(object, visitor, unused);
}

static void start_runtime_with(size_t count, bool has_helpers)
{
    static const size_t sizes[] = {32};
    struct ramp_heap_config heap = {.struct_size = sizeof heap, .options = "idle=off"};
    struct ramp_runtime_config config = {.struct_size = sizeof config,
                                         .sizes = sizes,
                                         .size_count = 1,
                                         .roots = visit_root,
                                         .trace = trace,
                                         .trace_anywhere = has_helpers ? trace_anywhere : NULL};
    require((runtime = ramp_runtime_create(&heap, &config, NULL, 0)), "creating the runtime");
    require((allocator = ramp_allocator_new(runtime)), "making an allocator");
    grow(add_to_runtime(NULL, (struct node **)&root), count, add_to_runtime);
}

static void start_runtime(size_t count)
{
    start_runtime_with(count, false);
}

static void start_helped_runtime(size_t count)
{
    start_runtime_with(count, true);
}

static void collect_runtime(void)
{
    ramp_runtime_collect(runtime, RAMP_MAJOR, RAMP_TRIGGER_EXPLICIT, 0);
}

/* The counts make each take about 10 ms at the full clock. */
static const struct kind {
    const char *name;
    size_t count;
    void (*start)(size_t count);
    void (*collect)(void);
    void (*prepare)(size_t count);
} kinds[] = {
    {"marking", 170000, start_for_major, collect_major, NULL},
    {"full", 170000, start_for_major, collect_full, NULL},
    {"minor", 150000, start_for_minor, collect_minor, renew_young},
    {"libgc", 100000, start_libgc, GC_gcollect, NULL},
    {"runtime", 60000, start_runtime, collect_runtime, NULL},
    {"helped", 60000, start_helped_runtime, collect_runtime, NULL},
};

static void *sleep_a_second(void *unused)
{
    for (uint64_t end = clock_now_ns() + NS_PER_SECOND; clock_now_ns() < end;)
        usleep((unsigned)((end - clock_now_ns()) / NS_PER_US % 1000000));
    return unused;
}

/* Mostly nops, which an emulator counts as time but need not run. */
static void spin(void)
{
    for (uint64_t end = clock_now_ns() + 20 * NS_PER_MS; clock_now_ns() < end;)
        for (int i = 0; i < 64; i++)
            __asm__ volatile(".rept 500\n nop\n .endr");
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double time_round(const struct kind *kind, bool is_busy)
{
    if (kind->prepare)
        kind->prepare(kind->count);
    if (is_busy)
        spin();
    else if (mutator)
        ramp_run_blocked(mutator, sleep_a_second, NULL);
    else
        sleep_a_second(NULL);
    uint64_t start = clock_now_ns();
    kind->collect();
    return (double)(clock_now_ns() - start) / NS_PER_MS;
}

int main(int argc, char **argv)
{
    const struct kind *kind = NULL;
    for (size_t i = 0; argc == 3 && i < sizeof kinds / sizeof *kinds; i++)
        if (strcmp(argv[1], kinds[i].name) == 0)
            kind = &kinds[i];
    if (!kind)
        errx(2, "usage: awaited marking|full|minor|libgc|runtime|helped sleepy|busy");
    kind->start(kind->count);
    require(uclamp_set_min(0, OWN_CLAMP) == 0, "setting a clamp");
    double ms[WARMUPS + ROUNDS];
    for (int round = 0; round < WARMUPS + ROUNDS; round++)
        ms[round] = time_round(kind, strcmp(argv[2], "busy") == 0);
    qsort(ms + WARMUPS, ROUNDS, sizeof *ms, by_value);
    struct uclamp_state state;
    require(uclamp_get(0, &state) == 0, "reading the clamp");
    printf("{\"median_ms\":%.3f,\"longest_ms\":%.3f,\"clamp_before\":%d,\"clamp_after\":%d}\n",
           ms[WARMUPS + ROUNDS / 2], ms[WARMUPS + ROUNDS - 1], OWN_CLAMP, state.min);
}
