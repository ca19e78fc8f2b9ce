/* Creating the heap, and fork. */
#include "gc/libgc/allocation.h"
#include "gc/libgc/cycles.h"
#include "gc/libgc/stopping.h"
#include "gc/libgc/tuning.h"
#include "gc/libgc/wrappers.h"
#include "sched/sandbox.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define LIBGC_VERSION 0x080202
#define EXIT_BAD_INPUT 2
#define EXIT_REFUSED 3
#define DISABLED_FOR_GOOD (1 << 30)

struct ramp_heap *the_heap;
void *GC_least_plausible_heap_addr = (void *)UINTPTR_MAX;
void *GC_greatest_plausible_heap_addr;

static bool started;
static int executable;

/* The heap's own handlers run inside these, and take the allocation lock once no pause can need it.
 * The thread is parked, because it holds the heap's locks there; but this frame won't last. */
static void before_fork(void)
{
    struct thread *thread = local.thread;
    local.is_forking = true;
    if (!thread || thread->blocking)
        return;
    __builtin_unwind_init();
    stacks_keep_registers(&thread->stack);
    stopping_park(local.thread, (uintptr_t)__builtin_frame_address(0));
}

static void in_parent(void)
{
    layer_unlock();
    local.is_forking = false;
    if (!local.thread || !local.thread->stack.has_registers)
        return;
    stopping_unpark(local.thread);
    local.thread->stack.has_registers = false;
}

static void in_child(void)
{
    threads_drop_others();
    wrappers_drop_others();
    cycles_forked();
    in_parent();
}

void layer_notice_fork(void)
{
    if (LIKELY(!host_missed_a_fork()))
        return;
    bool can_collect = host_catch_up_with_fork();
    in_child();
    if (can_collect)
        return;
    STORE(GC_dont_gc, DISABLED_FOR_GOOD);
    layer_warn("GC Warning: _Fork or clone cut a collection short, so this child has none\n", 0);
}

/* fork is always handled, so a program that does it by hand has nothing to add. */
void GC_set_handle_fork(int mode)
{
    (void)mode;
}

void GC_atfork_prepare(void)
{
}

void GC_atfork_parent(void) SAME_AS(GC_atfork_prepare);
void GC_atfork_child(void) SAME_AS(GC_atfork_prepare);

static void apply_executable(void)
{
    if (executable && !host_make_executable(the_heap))
        layer_fail("cannot make the heap executable: %s", strerror(errno));
}

void GC_set_pages_executable(int value)
{
    executable = value != 0;
    if (GC_is_init_called())
        apply_executable();
}

int GC_get_pages_executable(void)
{
    return executable;
}

__attribute__((noreturn)) static void refuse_to_start(const char *message, int status)
{
    GC_get_abort_func()(message);
    _exit(status);
}

const char *layer_setting(const char *name)
{
    return getauxval(AT_SECURE) ? NULL : getenv(name);
}

static void read_environment(void)
{
    if (GC_find_leak || layer_setting("GC_FIND_LEAK"))
        refuse_to_start("GC_FIND_LEAK is not supported; run this program on libgc", EXIT_BAD_INPUT);
    if (layer_setting("GC_DONT_GC"))
        GC_dont_gc = 1;
    if (layer_setting("GC_ALL_INTERIOR_POINTERS"))
        GC_all_interior_pointers = 1;
    tuning_read_environment();
}

static void report_fault(const char *message, void *unused)
{
    (void)unused;
    layer_fail("%s", message);
}

/* libgc spells sizes as our options do. */
static const char *options_for_limit(const char *limit)
{
    static char text[64];
    size_t size;
    if (!limit || !*limit)
        return NULL;
    if (!host_parse_size(limit, &size) || size < MIB)
        refuse_to_start("GC_MAXIMUM_HEAP_SIZE must be a size from 1M to 16384G", EXIT_BAD_INPUT);
    snprintf(text, sizeof text, "heap_limit=%zu", size);
    return text;
}

static void create_heap(void)
{
    char message[320];
    struct ramp_heap_config config = {
        .struct_size = sizeof config,
        .options = options_for_limit(layer_setting("GC_MAXIMUM_HEAP_SIZE")),
        .on_fault = report_fault,
    };
    struct ramp_heap *heap = ramp_heap_create(&config, message, sizeof message);
    if (!heap)
        refuse_to_start(message, errno == EINVAL ? EXIT_BAD_INPUT : EXIT_REFUSED);
    /* A filter that the program adds from now on was made without us in mind, and may be fatal to
     * the probing itself. */
    sandbox_stop_probing();
    if (!host_adopt(heap, &cycles_host))
        refuse_to_start("there is no memory for the heap's tables", EXIT_REFUSED);
    struct host_sizes sizes = host_sizes(heap);
    GC_least_plausible_heap_addr = (void *)sizes.start;
    GC_greatest_plausible_heap_addr = (void *)(sizes.start + sizes.capacity);
    STORE_RELEASE(the_heap, heap);
}

static void start(void)
{
    read_environment();
    create_heap();
    threads_init();
    tuning_apply();
    apply_executable();
    allocation_init();
    kinds_init();
    stopping_init();
    if (pthread_atfork(before_fork, in_parent, in_child) != 0)
        refuse_to_start("cannot register the handlers for fork", EXIT_REFUSED);
    __atomic_store_n(&started, true, __ATOMIC_RELEASE);

    struct thread *thread = threads_self();
    thread->registered = true;
    thread->stack.follows_variable = true;
    if (!GC_stackbottom)
        GC_stackbottom = (char *)thread->stack.high;
}

void GC_init(void)
{
    if (GC_is_init_called())
        return;
    int error = errno;
    layer_lock();
    if (!started)
        start();
    layer_unlock();
    errno = error;
}

int GC_is_init_called(void)
{
    return __atomic_load_n(&started, __ATOMIC_ACQUIRE);
}

unsigned GC_get_version(void)
{
    return LIBGC_VERSION;
}
