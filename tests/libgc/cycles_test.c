#include "tests/libgc/fixture.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    START_CALLBACK = GC_EVENT_THREAD_UNSUSPENDED + 1,
    PUSH_CALLBACK
};

static const int collection[] = {
    GC_EVENT_START,           START_CALLBACK,           GC_EVENT_PRE_STOP_WORLD,
    GC_EVENT_POST_STOP_WORLD, GC_EVENT_MARK_START,      PUSH_CALLBACK,
    GC_EVENT_MARK_END,        GC_EVENT_PRE_START_WORLD, GC_EVENT_POST_START_WORLD,
    GC_EVENT_RECLAIM_START,   GC_EVENT_RECLAIM_END,     GC_EVENT_END};

static size_t steps;
static pthread_t only_thread;
static notice_fn *push_before;

static void expect(int step)
{
    REQUIRE(pthread_equal(pthread_self(), only_thread) && !GC_is_disabled());
    REQUIRE(step == collection[steps++ % COUNT_OF(collection)]);
}

static void expect_start(void)
{
    expect(START_CALLBACK);
}

static void expect_push(void)
{
    expect(PUSH_CALLBACK);
    push_before();
}

static void expect_event(GC_EventType event)
{
    expect((int)event);
}

static void follow_collections(void)
{
    only_thread = pthread_self();
    push_before = GC_get_push_other_roots();
    GC_set_push_other_roots(expect_push);
    GC_set_start_callback(expect_start);
    GC_set_on_collection_event(expect_event);
}

/* Runtimes take a lock in one callback and drop it in a later one. */
FEATURE(every_pause_is_a_whole_collection_to_the_callbacks)
{
    GC_init();
    GC_word before = GC_gc_no;
    follow_collections();
    for (int round = 0; round < 2; round++) {
        allocate_until_collection();
        ck_assert_uint_eq(steps % COUNT_OF(collection), 0);
        collect_and_reuse();
    }
    size_t collections = GC_get_gc_no() - before;
    ck_assert(collections >= 4 && GC_gc_no == GC_get_gc_no());
    ck_assert_uint_ge(steps, collections * COUNT_OF(collection));
}

static bool toggling_is_over;

static void *toggle_collection(void *unused)
{
    while (!__atomic_load_n(&toggling_is_over, __ATOMIC_RELAXED)) {
        GC_disable();
        sched_yield();
        GC_enable();
        sched_yield();
    }
    return unused;
}

OUR_FEATURE(no_callback_runs_once_another_thread_has_disabled_collection)
{
    GC_init();
    follow_collections();
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, toggle_collection, NULL), 0);
    void *slots[SAMPLES];
    samples_fill(slots);
    for (int round = 0; round < 200; round++) {
        GC_start_incremental_collection();
        GC_collect_a_little();
        if (round % 10)
            GC_gcollect();
        else
            make_garbage();
    }
    __atomic_store_n(&toggling_is_over, true, __ATOMIC_RELAXED);
    pthread_join(thread, NULL);
    GC_word before = GC_get_gc_no();
    collect_and_reuse();
    ck_assert_uint_gt(GC_get_gc_no(), before);
    samples_check(slots);
}

static void check_roots_are_scanned_seldom(size_t size)
{
    unsetenv("RAMPGC_OPTIONS");
    char *roots = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    GC_add_roots(roots, roots + size);
    make_garbage();
    if (!GC_is_incremental_mode())
        SKIP("the kernel does not track writes here");
    follow_collections();
    /* Too little for a major, whose pauses may or may not take the place of a minor. */
    GC_word majors = GC_get_gc_no();
    for (int round = 0; round < 18; round++)
        make_garbage();
    ck_assert_uint_eq(GC_get_gc_no(), majors);
    ck_assert_uint_le(steps / COUNT_OF(collection), 4);
}

OUR_DEFAULT(large_roots_are_scanned_seldom)
{
    check_roots_are_scanned_seldom(4 * MIB);
}

/* The first minor comes before the nursery is fitted to them, and so costs more than it saves. */
OUR_DEFAULT(huge_roots_do_not_turn_minors_off)
{
    check_roots_are_scanned_seldom(32 * MIB);
}

/* More than a minor could trace, so that the first one after it has to cope. */
FEATURE(nothing_is_collected_while_disabled)
{
    GC_init();
    void **hidden = malloc(SAMPLES * sizeof *hidden);
    GC_disable();
    GC_disable();
    GC_enable();
    GC_word before = GC_get_gc_no();
    samples_fill(hidden);
    void **list = NULL;
    for (size_t bytes = 0; bytes < 80 * MIB; bytes += 256) {
        void **cell = GC_malloc(248);
        *cell = list;
        list = cell;
    }
    collect_and_reuse();
    ck_assert(GC_is_disabled() && GC_dont_gc == 1 && GC_get_gc_no() == before);
    samples_check(hidden);
    GC_enable();
    GC_gcollect();
    size_t length = 0;
    for (; list; list = *list)
        length++;
    ck_assert(length == 80 * MIB / 256 && GC_get_gc_no() > before);
    free(hidden);
}

FEATURE(without_automatic_collection_only_a_request_collects)
{
    GC_init();
    GC_set_disable_automatic_collection(1);
    GC_word before = GC_get_gc_no();
    for (int step = 0; step < 100; step++)
        GC_malloc_atomic(MIB);
    ck_assert_uint_eq(GC_get_gc_no(), before);
    GC_gcollect();
    ck_assert_uint_eq(GC_get_gc_no(), before + 1);
}

/* A program with one thread reads its links with no lock, and expects its sleeps to be whole. */
OUR_DEFAULT(a_cycle_ends_only_inside_a_call_unless_the_program_idles)
{
    make_garbage();
    if (!GC_is_incremental_mode())
        SKIP("the kernel does not track writes here");
    GC_word before = GC_get_gc_no();
    GC_start_incremental_collection();
    while (GC_get_gc_no() == before) {
        ck_assert_int_eq(usleep(20000), 0);
        ck_assert_uint_eq(GC_get_gc_no(), before);
        GC_collect_a_little();
    }
    while (GC_collect_a_little())
        usleep(100);
}

static int say_stop(void)
{
    return 1;
}

static int say_go_on(void)
{
    return 0;
}

FEATURE(sizes_follow_allocation_and_collection)
{
    GC_init();
    void **slots = GC_malloc(64 * sizeof *slots);
    size_t total = GC_get_total_bytes();
    for (size_t slot = 0; slot < 64; slot++)
        slots[slot] = GC_malloc_atomic(256 * KIB - 16);
    size_t growth = GC_get_total_bytes() - total;
    ck_assert(growth >= 16 * MIB - 16 * KIB && growth < 17 * MIB);
    ck_assert(GC_get_heap_size() - GC_get_free_bytes() >= 16 * MIB);
    explicit_bzero(slots, 64 * sizeof *slots);
    ck_assert(!GC_try_to_collect(say_stop) && GC_try_to_collect(say_go_on));
    GC_word size, free_bytes, since;
    GC_get_heap_usage_safe(&size, &free_bytes, NULL, &since, NULL);
    ck_assert(size - free_bytes < 4 * MIB && since < 64 * KIB && GC_get_memory_use() < 4 * MIB);
    struct GC_prof_stats_s stats;
    ck_assert_uint_gt(GC_get_prof_stats(&stats, sizeof stats),
                      offsetof(struct GC_prof_stats_s, gc_no));
    ck_assert(stats.gc_no == GC_get_gc_no() && stats.allocd_bytes_before_gc >= growth);
    ck_assert_uint_eq(GC_get_version() >> 8, 0x0802);
}

FEATURE(the_usual_stop_function_can_refuse_a_requested_collection)
{
    GC_init();
    GC_word before = GC_get_gc_no();
    GC_set_stop_func(say_stop);
    GC_gcollect();
    ck_assert_uint_eq(GC_get_gc_no(), before);
    GC_gcollect_and_unmap();
    ck_assert_uint_eq(GC_get_gc_no(), before + 1);
}

FEATURE(allocating_nothing_but_garbage_leads_to_collections)
{
    GC_gcollect();
    GC_word before = GC_get_gc_no();
    for (size_t bytes = 0; bytes < 4096 * MIB && GC_get_gc_no() < before + 2; bytes += KIB)
        GC_malloc_atomic(KIB);
    ck_assert_uint_ge(GC_get_gc_no(), before + 2);
}

FEATURE(the_profile_has_every_figure)
{
    GC_init();
    collect_and_reuse();
    GC_gcollect();
    /* libgc doesn't count the first of a size. */
    GC_malloc_uncollectable(KIB);
    void *freed = GC_malloc_uncollectable(KIB);
    GC_word held = GC_non_gc_bytes;
    ck_assert_uint_ge(held, KIB);
    GC_gcollect();
    GC_free(freed);
    struct GC_prof_stats_s stats;
    ck_assert_uint_eq(GC_get_prof_stats(&stats, sizeof stats), sizeof stats);
    ck_assert_uint_eq(stats.non_gc_bytes, held - KIB);
    ck_assert_uint_eq(stats.expl_freed_bytes_since_gc, KIB);
    ck_assert_uint_eq(GC_get_expl_freed_bytes_since_gc(), KIB);
    size_t reclaimed = stats.reclaimed_bytes_before_gc + stats.bytes_reclaimed_since_gc;
    ck_assert(reclaimed > MIB && reclaimed < 2 * GC_get_total_bytes());
    ck_assert(stats.obtained_from_os_bytes > 64 * KIB && stats.obtained_from_os_bytes < 64 * MIB);
}

/* Daemons close them. The kernel's tracking has two, which are the only high ones. */
OUR_FEATURE(taking_over_our_descriptors_loses_nothing)
{
    void **slots = GC_malloc(SAMPLES * sizeof *slots);
    collect_and_reuse();
    samples_fill(slots);
    int taken = 0;
    for (int descriptor = 100; descriptor < 2048; descriptor++)
        taken += fcntl(descriptor, F_GETFD) == FD_CLOEXEC &&
                 dup2(STDIN_FILENO, descriptor) == descriptor;
    ck_assert_int_eq(taken, GC_is_incremental_mode() ? 2 : 0);
    collect_and_reuse();
    samples_check(slots);
}

FEATURE(objects_can_hold_code)
{
#if defined(__x86_64__)
    static const unsigned char returns_seven[] = {0xb8, 7, 0, 0, 0, 0xc3};
#else
    static const uint32_t returns_seven[] = {0x528000e0, 0xd65f03c0};
#endif
    GC_set_pages_executable(1);
    char *code =
        memcpy(GC_malloc_atomic(sizeof returns_seven), returns_seven, sizeof returns_seven);
    __builtin___clear_cache(code, code + sizeof returns_seven);
    ck_assert_int_eq(((int (*)(void))code)(), 7);
}
