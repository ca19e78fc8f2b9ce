#include "tests/gc/fixture.h"

#include "gc/collect/collector.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

struct ramp_heap *heap;
struct ramp_mutator *self;
ramp_layout node_layout;
ramp_sized_layout array_layout;
ramp_sized_layout bytes_layout;

static void fail_test(const char *message, void *data)
{
    (void)data;
    ck_abort_msg("%s", message);
}

struct ramp_heap_config fixture_config(const char *options)
{
    return (struct ramp_heap_config){
        .struct_size = sizeof(struct ramp_heap_config),
        .abilities = ALL_ABILITIES,
        .options = options,
        .value_tag_mask = 1,
        .value_tag = 1,
        .value_strip_mask = 7,
        .on_fault = fail_test,
    };
}

ramp_sized_layout sized_layout(struct ramp_layout_spec spec)
{
    ramp_sized_layout layout;
    spec.struct_size = sizeof spec;
    ck_assert_int_eq(ramp_sized_layout_register(heap, &spec, &layout), 0);
    return layout;
}

void open_heap_with(struct ramp_heap_config config)
{
    char error[256];
    heap = ramp_heap_create(&config, error, sizeof error);
    ck_assert_msg(heap, "%s", error);
    struct ramp_layout_spec node = {
        .struct_size = sizeof node,
        .name = "node",
        .kind = RAMP_BITMAP,
        .references = RAMP_WORD(struct node, left) | RAMP_WORD(struct node, right),
    };
    ck_assert_int_eq(ramp_layout_register(heap, &node, sizeof(struct node), &node_layout), 0);
    array_layout = sized_layout((struct ramp_layout_spec){.name = "array", .kind = RAMP_ARRAY});
    bytes_layout = sized_layout((struct ramp_layout_spec){.name = "bytes", .kind = RAMP_LEAF});
    self = ramp_attach(heap);
    ck_assert_ptr_nonnull(self);
}

__attribute__((format(printf, 2, 0))) static void open_able(unsigned abilities, const char *format,
                                                            va_list arguments)
{
    /* An emulator pays for every page of the default reservation. */
    char options[512] = "heap_limit=512m,";
    size_t length = strlen(options);
    vsnprintf(options + length, sizeof options - length, format, arguments);
    struct ramp_heap_config config = fixture_config(options);
    config.abilities = abilities;
    open_heap_with(config);
}

void open_heap(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    open_able(ALL_ABILITIES, format, arguments);
    va_end(arguments);
}

bool open_kernel_heap(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    open_able(ALL_ABILITIES & ~RAMP_HAS_BARRIERS, format, arguments);
    va_end(arguments);
    bool granted = stat_of("tracking") == RAMP_TRACKING_KERNEL;
    if (!granted)
        close_heap();
    return granted;
}

void close_heap(void)
{
    ramp_detach(self);
    ck_assert_int_eq(ramp_heap_destroy(heap), 0);
}

struct node *new_node(struct ramp_mutator *mutator, uint64_t number)
{
    struct node *node = ramp_alloc(mutator, node_layout);
    REQUIRE(node && !node->left && !node->right && !node->number);
    node->number = number;
    return node;
}

struct node *new_list(struct ramp_mutator *mutator, size_t length)
{
    void *list = NULL;
    struct ramp_frame frame;
    ramp_frame_push(mutator, &frame, &list, 1);
    for (size_t number = 0; number < length; number++) {
        struct node *node = new_node(mutator, number);
        node->left = list;
        list = node;
    }
    ramp_frame_pop(mutator, &frame);
    return list;
}

void make_garbage(struct ramp_mutator *mutator, size_t bytes)
{
    for (size_t made = 0; made < bytes; made += sizeof(struct node))
        new_node(mutator, UINT64_MAX);
}

void check_list(const struct node *list, size_t length)
{
    for (; length--; list = list->left)
        REQUIRE(list && list->number == length);
    ck_assert_ptr_null(list);
}

uint64_t request_compaction(void)
{
    return major_request(collector_of(heap),
                         (struct cycle_identity){.kind = RAMP_MAJOR, .trigger = RAMP_TRIGGER_IDLE});
}

void thin_list(struct ramp_mutator *mutator, struct node *list)
{
    for (; list; list = list->left)
        for (int dropped = 0; dropped < 9 && list->left; dropped++)
            ramp_store(mutator, &list->left, list->left->left);
}

uint64_t stat_of(const char *name)
{
    uint64_t value = 0;
    REQUIRE(ramp_stats_get(heap, name, &value) == 0);
    return value;
}

struct team {
    void (*body)(struct ramp_mutator *mutator, int index);
    int count;
    int started;
};

static void *run_member(void *argument)
{
    struct team *team = argument;
    struct ramp_mutator *mutator = ramp_attach(heap);
    REQUIRE(mutator);
    team->body(mutator, __atomic_fetch_add(&team->started, 1, __ATOMIC_RELAXED));
    ramp_detach(mutator);
    return NULL;
}

static void *run_team(void *argument)
{
    struct team *team = argument;
    pthread_t threads[64];
    int count = team->count;
    for (int index = 0; index < count; index++)
        REQUIRE(pthread_create(&threads[index], NULL, run_member, team) == 0);
    for (int index = 0; index < count; index++)
        pthread_join(threads[index], NULL);
    return NULL;
}

void run_threads(int count, void (*body)(struct ramp_mutator *mutator, int index))
{
    ramp_run_blocked(self, run_team, &(struct team){body, count, 0});
}

#ifdef __GLIBC__
bool forks_blocked = false;
#else
bool forks_blocked = true;
#endif

static void *fork_into(void *child)
{
    *(pid_t *)child = fork();
    return NULL;
}

pid_t fork_test(void)
{
    pid_t child = -1;
    if (forks_blocked && mutator_running())
        ramp_run_blocked(mutator_running(), fork_into, &child);
    else
        fork_into(&child);
    REQUIRE(child >= 0);
    return child;
}

static void *wait_for_exit(void *child)
{
    int status = -1;
    waitpid(*(pid_t *)child, &status, 0);
    return (void *)(intptr_t)status;
}

void await_child(struct ramp_mutator *mutator, pid_t child)
{
    intptr_t status = (intptr_t)ramp_run_blocked(mutator, wait_for_exit, &child);
    if (status)
        ck_abort_msg("the child ended with wait status %#lx", status);
}
