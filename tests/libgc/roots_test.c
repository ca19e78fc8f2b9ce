#include "tests/libgc/fixture.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

#define PLUGIN TEST_BUILD_DIR "/tests/libgc-plugin.so"
#define EMULATED_PLUGIN TEST_BUILD_DIR "/../tests/libgc-plugin.so"

static void *in_data[SAMPLES] = {in_data};
static void *in_bss[SAMPLES];
static void **pushed;

static void *open_plugin(void)
{
    void *plugin = GC_dlopen(TEST_EMULATED ? EMULATED_PLUGIN : PLUGIN, RTLD_NOW);
    REQUIRE(plugin);
    return plugin;
}

static void check_keeps(void **slots)
{
    samples_fill(slots);
    collect_and_reuse();
    samples_check(slots);
}

static void check_keeps_nothing(void **slots)
{
    GC_disable();
    samples_fill(slots);
    void **links = watch_all(slots);
    GC_enable();
    GC_gcollect();
    ck_assert_uint_gt(count_dead(links), SAMPLES - 20);
}

FEATURE(the_stack_and_static_data_are_roots)
{
    void *on_stack[SAMPLES];
    check_keeps(on_stack);
    check_keeps(in_data);
    check_keeps(in_bss);
}

/* Without descriptors glibc cannot read /proc/self/maps, just as in a chroot that has no /proc. */
OUR_DEFAULT(the_first_threads_stack_is_found_without_proc)
{
    struct rlimit before;
    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &before), 0);
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, before.rlim_max}), 0);
    GC_init();
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &before), 0);
    void *on_stack[SAMPLES];
    check_keeps(on_stack);
}

FEATURE(a_librarys_data_is_a_root_while_it_is_loaded)
{
    collect_and_reuse();
    void *plugin = open_plugin();
    void **slots = dlsym(plugin, "plugin_slots");
    check_keeps(slots);
    void **links = watch_all(slots);
    ck_assert_int_eq(dlclose(plugin), 0);
    GC_gcollect();
    ck_assert_uint_gt(count_dead(links), SAMPLES - 20);
}

static bool unloading_is_over;

static void *load_and_unload(void *unused)
{
    while (!__atomic_load_n(&unloading_is_over, __ATOMIC_RELAXED))
        dlclose(open_plugin());
    return unused;
}

OUR_FEATURE(a_thread_that_we_dont_stop_may_unload_libraries)
{
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, load_and_unload, NULL), 0);
    samples_fill(in_bss);
    for (int round = 0; round < 50; round++)
        GC_gcollect();
    __atomic_store_n(&unloading_is_over, true, __ATOMIC_RELAXED);
    pthread_join(thread, NULL);
    samples_check(in_bss);
}

FEATURE(no_dls_leaves_libraries_out)
{
    GC_set_no_dls(1);
    GC_init();
    check_keeps_nothing(dlsym(open_plugin(), "plugin_slots"));
}

static int all_but_the_plugin(const char *library, void *start, size_t size)
{
    (void)start, (void)size;
    return !strstr(library, "libgc-plugin");
}

FEATURE(a_callback_leaves_one_library_out)
{
    GC_register_has_static_roots_callback(all_but_the_plugin);
    GC_init();
    check_keeps_nothing(dlsym(open_plugin(), "plugin_slots"));
    check_keeps(in_bss);
}

FEATURE(ranges_are_added_removed_and_excluded)
{
    GC_init();
    void **slots = calloc(3 * SAMPLES, sizeof *slots);
    check_keeps_nothing(slots);
    memset(slots, 0, SAMPLES * sizeof *slots);
    GC_add_roots(slots, slots + 1);
    GC_add_roots(slots, slots + 3 * SAMPLES);
    GC_exclude_static_roots(slots + SAMPLES, slots + 2 * SAMPLES);
    check_keeps(slots);
    check_keeps(slots + 2 * SAMPLES);
    check_keeps_nothing(slots + SAMPLES);
    GC_remove_roots(slots, slots + 3 * SAMPLES);
    check_keeps_nothing(slots);
    GC_add_roots(slots, slots + SAMPLES);
    GC_clear_roots();
    check_keeps_nothing(slots);
    free(slots);
}

static notice_fn *push_before;

static void push_samples(void)
{
    GC_push_all(pushed, pushed + SAMPLES / 2);
    GC_push_conditional(pushed + SAMPLES / 2, pushed + SAMPLES - 1, 1);
    if (pushed[SAMPLES - 1])
        GC_set_mark_bit(pushed[SAMPLES - 1]);
    push_before();
}

FEATURE(the_program_pushes_roots_of_its_own)
{
    GC_init();
    pushed = calloc(SAMPLES, sizeof *pushed);
    push_before = GC_get_push_other_roots();
    GC_set_push_other_roots(push_samples);
    check_keeps(pushed);
}

static void push_copies(void)
{
    void *copies[SAMPLES];
    memcpy(copies, pushed, sizeof copies);
    GC_push_all_eager(copies, copies + SAMPLES);
    explicit_bzero(copies, sizeof copies);
    push_before();
}

FEATURE(what_is_pushed_eagerly_need_not_stay_there)
{
    GC_init();
    pushed = calloc(SAMPLES, sizeof *pushed);
    push_before = GC_get_push_other_roots();
    GC_set_push_other_roots(push_copies);
    check_keeps(pushed);
    check_keeps(pushed);
    GC_set_push_other_roots(push_before);
    check_keeps_nothing(pushed);
}

static void push_outside_a_collection(void)
{
    GC_push_all(in_bss, in_bss + 1);
}

OUR_DEFAULT(pushing_outside_a_collection_fails_loudly)
{
    check_aborts(push_outside_a_collection, "GC_push_all works only while");
}

static void collect_with_samples_here(void)
{
    void *on_stack[SAMPLES];
    check_keeps(on_stack);
}

static void collect_in_handler(int signal)
{
    (void)signal;
    collect_with_samples_here();
}

OUR_FEATURE(both_stacks_count_in_a_handler_on_the_signal_stack)
{
    void *on_stack[SAMPLES];
    samples_fill(on_stack);
    stack_t alternate = {.ss_size = 512 * KIB};
    alternate.ss_sp =
        mmap(NULL, alternate.ss_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_int_eq(sigaltstack(&alternate, NULL), 0);
    sigaction(SIGUSR1,
              &(struct sigaction){.sa_handler = collect_in_handler, .sa_flags = SA_ONSTACK}, NULL);
    ck_assert_int_eq(raise(SIGUSR1), 0);
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    samples_check(on_stack);
}

static void run_coroutine(char *stack, size_t size)
{
    ucontext_t home;
    ucontext_t coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    coroutine.uc_link = &home;
    makecontext(&coroutine, collect_with_samples_here, 0);
    ck_assert_int_eq(swapcontext(&home, &coroutine), 0);
}

FEATURE(assigning_the_variable_moves_the_first_threads_stack)
{
    GC_init();
    const size_t size = 512 * KIB;
    char *stack = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *own = GC_stackbottom;
    GC_stackbottom = stack + size;
    struct GC_stack_base base;
    GC_get_my_stackbottom(&base);
    run_coroutine(stack, size);
    GC_set_stackbottom(NULL, &(struct GC_stack_base){own});
    ck_assert(base.mem_base == stack + size && GC_stackbottom == own);
}

static char *running_bottom;

static void set_bottom_for_the_scan(void)
{
    char *before = GC_stackbottom;
    GC_stackbottom = running_bottom;
    push_before();
    GC_stackbottom = before;
}

FEATURE(a_stacks_bottom_counts_as_it_is_when_the_former_procedure_is_called)
{
    GC_init();
    const size_t size = 512 * KIB;
    char *stack = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    running_bottom = stack + size;
    push_before = GC_get_push_other_roots();
    GC_set_push_other_roots(set_bottom_for_the_scan);
    run_coroutine(stack, size);
    GC_set_push_other_roots(push_before);
}

OUR_FEATURE(a_coroutines_stack_may_be_a_root_an_object_or_the_threads_own)
{
    const size_t size = 512 * KIB;
    samples_fill(in_bss);
    char *stack = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct GC_stack_base own;
    void *thread = GC_get_my_stackbottom(&own);
    GC_set_stackbottom(thread, &(struct GC_stack_base){stack + size});
    run_coroutine(stack, size);
    GC_set_stackbottom(NULL, &own);

    void *on_stack[SAMPLES];
    samples_fill(on_stack);
    GC_add_roots(stack, stack + size);
    run_coroutine(stack, size);
#ifndef __SANITIZE_ADDRESS__ /* its frames' red zones would lie in the object */
    run_coroutine(GC_malloc(size), size);
#endif
    samples_check(on_stack);
}
