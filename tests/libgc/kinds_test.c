#include "tests/libgc/fixture.h"

#include <sys/mman.h>

/* Each holder's word `strong` must keep a sample, and its word `weak` must not. */
static void check_words(void ***holders, size_t strong, size_t weak)
{
    void **slots = malloc(SAMPLES * sizeof *slots);
    GC_disable();
    samples_fill(slots);
    void **links = watch_all(slots);
    for (size_t number = 0; number < SAMPLES; number++)
        holders[number][weak] = slots[number];
    GC_enable();
    for (size_t number = 0; number < SAMPLES; number++)
        slots[number] = holders[number][strong] = sample_new(number);
    collect_and_reuse();
    samples_check(slots);
    ck_assert_uint_gt(count_dead(links), SAMPLES - 20);
    GC_noop1((GC_word)holders);
    free(slots);
}

static void ***typed_holders(size_t words, GC_word descriptor)
{
    void ***holders = GC_malloc(SAMPLES * sizeof *holders);
    for (size_t number = 0; number < SAMPLES; number++)
        holders[number] = GC_malloc_explicitly_typed(words * sizeof(void *), descriptor);
    return holders;
}

static void ***holders_of_kind(size_t words, GC_word descriptor, int add_size)
{
    GC_init();
    int kind = (int)GC_new_kind(GC_new_free_list(), descriptor, add_size, 1);
    void ***holders = GC_malloc(SAMPLES * sizeof *holders);
    for (size_t number = 0; number < SAMPLES; number++)
        holders[number] = GC_generic_malloc(words * sizeof(void *), kind);
    ck_assert_int_eq(GC_get_kind_and_size(holders[0], NULL), kind);
    return holders;
}

FEATURE(typed_objects_keep_only_what_their_bitmaps_say)
{
    GC_init();
    check_words(typed_holders(4, GC_make_descriptor((GC_word[]){0x3}, 4)), 1, 2);
    check_words(typed_holders(4, GC_make_descriptor((GC_word[]){0xa}, 4)), 3, 2);
    check_words(typed_holders(62, GC_make_descriptor((GC_word[]){1UL << 61}, 62)), 61, 60);
    check_words(typed_holders(63, GC_make_descriptor((GC_word[]){1UL << 62}, 63)), 62, 0);
    check_words(typed_holders(100, GC_make_descriptor((GC_word[]){1, 1UL << 35}, 100)), 99, 64);
}

FEATURE(typed_arrays_repeat_their_descriptor)
{
    GC_init();
    void **array = GC_calloc_explicitly_typed(SAMPLES, 3 * sizeof(void *),
                                              GC_make_descriptor((GC_word[]){0x2}, 3));
    void ***holders = GC_malloc(SAMPLES * sizeof *holders);
    for (size_t number = 0; number < SAMPLES; number++)
        holders[number] = array + 3 * number;
    check_words(holders, 1, 2);
    GC_set_warn_proc(GC_ignore_warn_proc);
    volatile size_t too_many = SIZE_MAX / 8;
    ck_assert_ptr_null(GC_calloc_explicitly_typed(too_many, 24, 8));
}

FEATURE(kinds_have_lengths_and_bitmaps)
{
    check_words(holders_of_kind(4, 2 * sizeof(void *), 0), 1, 2);
    check_words(holders_of_kind(5, -3 * sizeof(void *), 1), 2, 3);
    check_words(holders_of_kind(4, 1UL << 61 | DESCRIPTOR_BITMAP, 0), 2, 1);
}

FEATURE(a_kinds_descriptor_may_lie_in_the_object_or_its_type)
{
    static const GC_word type[] = {0, 1UL << 61 | DESCRIPTOR_BITMAP};
    void ***direct = holders_of_kind(4, sizeof(void *) | DESCRIPTOR_PER_OBJECT, 0);
    void ***indirect =
        holders_of_kind(4, (-sizeof(void *) - INDIRECT_DESCRIPTOR_BIAS) | DESCRIPTOR_PER_OBJECT, 0);
    for (size_t number = 0; number < SAMPLES; number++) {
        direct[number][1] = (void *)type[1];
        indirect[number][0] = (void *)type;
    }
    check_words(direct, 2, 3);
    check_words(indirect, 2, 3);
}

/* The second word leads to `count` slots outside the heap. */
static struct GC_ms_entry *mark_outside(GC_word *object, struct GC_ms_entry *top,
                                        struct GC_ms_entry *limit, GC_word count)
{
    void **slots = (void **)object[1];
    for (size_t slot = 0; slots && slot < count; slot++)
        if (slots[slot] >= GC_least_plausible_heap_addr &&
            slots[slot] <= GC_greatest_plausible_heap_addr)
            top = GC_mark_and_push(slots[slot], top, limit, &slots[slot]);
    return top;
}

/* Nothing tracks these stores, and the owners are old and, for a time, marked. */
FEATURE(mark_procedures_see_stores_outside_the_heap)
{
    GC_init();
    GC_make_descriptor((GC_word[]){1}, 1); /* libgc has no typed objects until then */
    GC_word descriptor = PROCEDURE(GC_new_proc(mark_outside), 1);
    void ***owners = holders_of_kind(2, descriptor, 0);
    void **slots = calloc(SAMPLES, sizeof *slots);
    for (size_t number = 0; number < SAMPLES; number++) {
        if (number % 2)
            owners[number] = GC_malloc_explicitly_typed(number == 1 ? 40 * KIB : 16, descriptor);
        owners[number][1] = &slots[number];
    }
    GC_gcollect();
    samples_fill(slots);
    void **carried = GC_malloc(SAMPLES * sizeof *carried);
    collect_and_reuse();
    /* Each sample moves between a slot and the heap while cycles run. */
    void **recent = GC_malloc(1024 * sizeof *recent);
    for (size_t step = 0, end = GC_get_gc_no() + 3; GC_get_gc_no() < end; step++) {
        size_t number = step * 7 % SAMPLES;
        void *held = carried[number];
        carried[number] = slots[number];
        slots[number] = held;
        recent[step % 1024] = GC_malloc_atomic(4000);
    }
    for (size_t number = 0; number < SAMPLES; number++)
        slots[number] = slots[number] ? slots[number] : carried[number];
    memset(carried, 0, SAMPLES * sizeof *carried);
    collect_and_reuse();
    samples_check(slots);

    void **links = watch_all(slots);
    memset(owners, 0, SAMPLES * sizeof *owners);
    GC_gcollect();
    ck_assert_uint_gt(count_dead(links), SAMPLES - 20);
    GC_noop1((GC_word)owners);
    free(slots);
}

struct view {
    void *unused; /* libgc's free lists run through it */
    struct resource {
        bool closed;
        void *sample;
    } * resource;
};

static size_t calls_on_closed;
static struct view *revived[SAMPLES];
static size_t revived_count;

static struct GC_ms_entry *mark_view(GC_word *object, struct GC_ms_entry *top,
                                     struct GC_ms_entry *limit, GC_word argument)
{
    (void)argument;
    struct resource *resource = ((struct view *)object)->resource;
    calls_on_closed += resource && resource->closed;
    return resource && resource->sample ? GC_mark_and_push(resource->sample, top, limit, NULL)
                                        : top;
}

static void close_view(void *view, void *unused)
{
    (void)unused;
    ((struct view *)view)->resource->closed = true;
}

static void close_owned_view(void *owner, void *unused)
{
    close_view(*(void **)owner, unused);
}

static void revive_view(void *view, void *unused)
{
    (void)unused;
    revived[revived_count++] = view;
}

NOINLINE static void drop_views(finalizer_fn *finalize, bool owned)
{
    struct resource *resources = mmap(NULL, SAMPLES * sizeof *resources, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    static int kind;
    if (!kind)
        kind = (int)GC_new_kind(GC_new_free_list(), PROCEDURE(GC_new_proc(mark_view), 0), 0, 1);
    for (size_t number = 0; number < SAMPLES; number++) {
        struct view *view = GC_generic_malloc(sizeof *view, kind);
        view->resource = &resources[number];
        void **owner = GC_malloc(sizeof *owner);
        *owner = view;
        GC_register_finalizer_no_order(owned ? (void *)owner : view, finalize, NULL, NULL, NULL);
    }
}

/* The second batch waits in the queue through a collection, and has no finalizers of its own. */
FEATURE(no_mark_procedure_runs_on_what_finalizers_have_closed)
{
    GC_init();
    GC_set_finalize_on_demand(1);
    for (int owned = 0; owned < 2; owned++) {
        drop_views(owned ? close_owned_view : close_view, owned);
        GC_gcollect();
        if (owned)
            allocate_until_collection();
        ck_assert_int_gt(GC_invoke_finalizers(), SAMPLES - 20);
        make_garbage();
        allocate_until_collection();
        collect_and_reuse();
    }
    ck_assert_uint_lt(calls_on_closed, SAMPLES / 2);
}

static void collect_and_close_view(void *view, void *unused)
{
    if (!GC_should_invoke_finalizers())
        GC_gcollect();
    close_view(view, unused);
}

/* The last finalizer's object is on a stack during a collection, and so looks alive. */
FEATURE(no_mark_procedure_runs_on_what_was_closed_after_a_collection)
{
    GC_init();
    GC_set_finalize_on_demand(1);
    drop_views(collect_and_close_view, false);
    GC_gcollect();
    ck_assert_int_gt(GC_invoke_finalizers(), SAMPLES - 20);
    GC_clear_stack(NULL);
    calls_on_closed = 0;
    for (size_t bytes = 0; bytes < 6 * MIB; bytes += 256)
        GC_malloc(255);
    ck_assert_uint_eq(calls_on_closed, 0);
}

FEATURE(no_mark_procedure_runs_on_dead_objects_once_all_are_finalized)
{
    GC_disable();
    drop_views(close_view, false);
    GC_enable();
    make_garbage();
    GC_finalize_all();
    make_garbage();
    ck_assert_uint_lt(calls_on_closed, SAMPLES / 2);
}

FEATURE(an_object_that_its_finalizer_revived_keeps_what_it_is_given)
{
    GC_init();
    drop_views(revive_view, false);
    GC_gcollect();
    size_t count = revived_count;
    ck_assert_uint_gt(count, SAMPLES - 20);
    for (int round = 0; round < 2; round++) {
        for (size_t number = 0; number < count; number++)
            revived[number]->resource->sample = sample_new(number);
        make_garbage();
        collect_and_reuse();
        for (size_t number = 0; number < count; number++)
            REQUIRE(sample_is_intact(revived[number]->resource->sample, number));
    }
}

static struct GC_ms_entry *mark_by_allocating(GC_word *object, struct GC_ms_entry *top,
                                              struct GC_ms_entry *limit, GC_word argument)
{
    (void)limit, (void)argument;
    *object = (GC_word)GC_malloc(8);
    return top;
}

static void allocate_in_a_procedure(void)
{
    void *volatile holders = holders_of_kind(2, PROCEDURE(GC_new_proc(mark_by_allocating), 0), 0);
    GC_gcollect();
    (void)holders;
}

static void resize_a_typed_object(void)
{
    GC_realloc(GC_malloc_explicitly_typed(16, 8), 100);
}

OUR_DEFAULT(misused_kinds_fail_loudly)
{
    check_aborts(allocate_in_a_procedure, "tried to allocate");
    check_aborts(resize_a_typed_object, "typed or finalized object");
}
