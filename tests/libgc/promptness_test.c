/* How soon finalizers run and links go. libgc is held to the same, where it keeps to it. */
#include "tests/libgc/fixture.h"
#include "tests/support/process.h"

/* With the default options and without tracking, and on libgc. */
#define WITH_AND_WITHOUT_TRACKING(name)                        \
    static void name##_body(void);                             \
    TEST_LOOP(name, 2)                                         \
    {                                                          \
        NEEDS_OWN_PROCESS();                                   \
        setenv("RAMPGC_OPTIONS", _i ? "dirty=off" : "", true); \
        name##_body();                                         \
    }                                                          \
    NOINLINE static void name##_body(void)

static void *volatile ballast;
static void *volatile in_use[1000];
static size_t outstanding;

static void keep_megabytes(size_t megabytes)
{
    for (size_t bytes = 0; bytes < megabytes * MIB; bytes += 64) {
        void **node = GC_malloc(56);
        *node = ballast;
        ballast = node;
    }
}

static void release(void *object, void *data)
{
    (void)object, (void)data;
    outstanding--;
}

static void *wrapper_new(void)
{
    void *wrapper = GC_malloc_atomic(8);
    GC_register_finalizer(wrapper, release, NULL, NULL, NULL);
    outstanding++;
    return wrapper;
}

WITH_AND_WITHOUT_TRACKING(small_wrappers_do_not_pile_up_beside_a_larger_heap)
{
    keep_megabytes(16);
    for (size_t step = 0; step < 200000; step++) {
        in_use[step % COUNT_OF(in_use)] = wrapper_new();
        REQUIRE(outstanding < 16000);
    }
}

/* Each is in use for long enough to get old. */
WITH_AND_WITHOUT_TRACKING(a_server_that_leaves_closing_to_finalizers_has_descriptors_to_spare)
{
    keep_megabytes(2);
    for (size_t step = 0; step < 20000; step++) {
        in_use[step % 200] = wrapper_new();
        REQUIRE(outstanding < 1000);
        GC_malloc_atomic(8 * KIB);
    }
}

OUR_DEFAULT(finalizers_that_piled_up_while_collection_was_disabled_do_not_delay_later_ones)
{
    NEEDS_OWN_PROCESS();
    unsetenv("RAMPGC_OPTIONS");
    keep_megabytes(20);
    GC_gcollect();
    for (size_t bytes = 0; bytes < 50 * MIB; bytes += 256)
        GC_malloc(248);
    GC_gcollect();
    if (!GC_is_incremental_mode())
        SKIP("the kernel does not track writes here");
    GC_disable();
    while (outstanding < 400)
        wrapper_new();
    for (size_t bytes = 0; bytes < 40 * MIB; bytes += 256)
        GC_malloc(248);
    GC_enable();
    GC_gcollect();
    for (size_t step = 0; step < 10000; step++) {
        wrapper_new();
        GC_malloc_atomic(200);
        REQUIRE(outstanding < 1000);
    }
}

WITH_AND_WITHOUT_TRACKING(old_objects_are_finalized_before_as_much_is_allocated_as_is_live)
{
    keep_megabytes(16);
    for (size_t slot = 0; slot < COUNT_OF(in_use); slot++)
        in_use[slot] = wrapper_new();
    GC_gcollect();
    for (size_t slot = 0; slot < COUNT_OF(in_use); slot++)
        in_use[slot] = NULL;
    for (size_t bytes = 0; outstanding > 20; bytes += 64) {
        REQUIRE(bytes < (is_real_libgc() ? 48 : 16) * MIB);
        GC_malloc(56);
    }
}

WITH_AND_WITHOUT_TRACKING(tables_of_links_that_are_dropped_leave_nothing_behind)
{
    keep_megabytes(1);
    size_t before = process_figure("VmHWM:");
    for (size_t round = 0; round < 2000; round++) {
        void **table = GC_malloc_atomic(1000 * sizeof *table);
        for (size_t slot = 0; slot < 1000; slot++) {
            table[slot] = slot % 2 ? ballast : GC_malloc_atomic(8);
            REQUIRE(GC_general_register_disappearing_link(&table[slot], table[slot]) !=
                    GC_NO_MEMORY);
        }
    }
    ck_assert_uint_lt(process_figure("VmHWM:") - before, 8 * KIB);
}
