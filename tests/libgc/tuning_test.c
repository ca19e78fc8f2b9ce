/* The settings by which a program trades memory for time. */
#include "tests/libgc/fixture.h"
#include "tests/support/process.h"

#include <sys/wait.h>

#define NEEDS_SIGNALS()                       \
    const char *obstacle = choose_options(0); \
    if (obstacle)                             \
    SKIP(obstacle)

/* Half of it stays live for a while, so that minors can't do the majors' work. */
static GC_word collections_in(size_t megabytes)
{
    static void *volatile recent[32 * KIB];
    GC_word before = GC_get_gc_no();
    for (size_t step = 0; step < megabytes * MIB / 256; step++)
        recent[step % COUNT_OF(recent)] = GC_malloc(255);
    return GC_get_gc_no() - before;
}

TEST_LOOP(no_collection_comes_before_the_heap_that_was_asked_for_is_full, 2)
{
    NEEDS_SIGNALS();
    unsetenv("RAMPGC_OPTIONS");
    if (_i)
        setenv("GC_INITIAL_HEAP_SIZE", "128M", true);
    GC_init();
    ck_assert(_i || GC_expand_hp(128 * MIB));
    ck_assert_uint_ge(GC_get_heap_size(), 128 * MIB);
    ck_assert_uint_eq(collections_in(100), 0);
    ck_assert_uint_le(collections_in(400), 5);
    ck_assert_uint_gt(collections_in(400), 0);
}

enum way {
    BY_SETTER,
    BY_VARIABLE,
    BY_ENVIRONMENT,
    WAYS
};

static enum way way;

static void exit_with_collections(int divisor)
{
    if (way == BY_ENVIRONMENT)
        setenv("GC_FREE_SPACE_DIVISOR", divisor == 1 ? "1" : "9", true);
    GC_init();
    if (way == BY_SETTER)
        GC_set_free_space_divisor((GC_word)divisor);
    if (way == BY_VARIABLE)
        GC_free_space_divisor = (GC_word)divisor;
    REQUIRE(GC_get_free_space_divisor() == (GC_word)divisor);
    _Exit((int)collections_in(200));
}

TEST_LOOP(a_larger_divisor_collects_more_often, WAYS)
{
    NEEDS_OWN_PROCESS();
    way = (enum way)_i;
    int seldom = process_status_of(exit_with_collections, 1);
    int often = process_status_of(exit_with_collections, 9);
    ck_assert(WIFEXITED(seldom) && WIFEXITED(often) && WEXITSTATUS(seldom) > 2);
    ck_assert_int_gt(WEXITSTATUS(often), 2 * WEXITSTATUS(seldom));
}

TEST_LOOP(the_number_of_markers_is_the_one_asked_for, 2)
{
    NEEDS_OWN_PROCESS();
    GC_set_markers_count(2);
    if (_i)
        setenv("GC_MARKERS", "4", true);
    GC_init();
    GC_start_mark_threads();
    ck_assert_int_eq(GC_get_parallel(), _i ? 3 : 1);
}

TEST(a_smaller_divisor_costs_memory_in_proportion)
{
    NEEDS_OWN_PROCESS();
    setenv("RAMPGC_OPTIONS", "dirty=off", true);
    GC_set_free_space_divisor(2);
    collections_in(400);
    ck_assert_uint_lt(process_figure("VmHWM:"), 32 * KIB);
}
