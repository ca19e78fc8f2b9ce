#include "tests/libgc/fixture.h"

#include <errno.h>
#include <unistd.h>

FEATURE(objects_of_every_size_are_zeroed_aligned_and_found_from_inside)
{
    for (size_t size = 0; size < 300 * KIB; size += size < 600 ? 1 : size / 7) {
        char *object = GC_malloc(size);
        REQUIRE((uintptr_t)object % 16 == 0 && is_all(object, size, 0));
        REQUIRE(GC_size(object) > size && GC_is_heap_ptr(object));
        REQUIRE(GC_base(object + size / 2) == object && GC_base(object + size) == object);
        memset(object, 0xee, size);
    }
    int outside;
    ck_assert(!GC_base(&outside) && !GC_base(NULL) && !GC_is_heap_ptr(&outside));
}

FEATURE(without_interior_pointers_nothing_is_added_to_a_size)
{
    GC_set_all_interior_pointers(0);
    GC_init();
    ck_assert_uint_eq(GC_size(GC_malloc(16)), 16);
    ck_assert_uint_eq(GC_size(GC_malloc_atomic(32)), 32);
    ck_assert_ptr_ne(GC_malloc(0), GC_malloc(0));
}

FEATURE(interior_and_one_past_the_end_pointers_keep_objects)
{
    char **slots = GC_malloc(SAMPLES * sizeof *slots);
    for (size_t number = 0; number < SAMPLES; number++)
        slots[number] = (char *)sample_new(number) + number % (SAMPLE_SIZE + 1);
    char **far = GC_malloc(sizeof *far);
    *far = (char *)memset(GC_malloc_atomic(MIB), 7, MIB) + MIB - 1;
    collect_and_reuse();
    memset(GC_malloc_atomic(MIB), 0, MIB);
    for (size_t number = 0; number < SAMPLES; number++)
        REQUIRE(sample_is_intact(slots[number] - number % (SAMPLE_SIZE + 1), number));
    ck_assert(is_all(*far + 1 - MIB, MIB, 7));
}

FEATURE(an_atomic_object_keeps_nothing)
{
    void **slots = GC_malloc(SAMPLES * sizeof *slots);
    void **atomic = GC_malloc_atomic(SAMPLES * sizeof *atomic);
    samples_fill(slots);
    void **links = watch_all(slots);
    memcpy(atomic, slots, SAMPLES * sizeof *slots);
    memset(slots, 0, SAMPLES * sizeof *slots);
    GC_gcollect();
    ck_assert_uint_gt(count_dead(links), SAMPLES - 20);
    GC_noop1((GC_word)atomic);
}

FEATURE(plain_stores_and_the_kernels_into_old_objects_are_seen)
{
    void **stored = GC_malloc(SAMPLES * sizeof *stored);
    void **piped = GC_malloc(SAMPLES * sizeof *piped);
    collect_and_reuse();
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    samples_fill(stored);
    ck_assert_int_eq(write(ends[1], stored, SAMPLES * sizeof *stored), SAMPLES * sizeof *stored);
    ck_assert_int_eq(read(ends[0], piped, SAMPLES * sizeof *piped), SAMPLES * sizeof *piped);
    samples_fill(stored);
    collect_and_reuse();
    samples_check(stored);
    samples_check(piped);
}

FEATURE(uncollectable_objects_are_roots_until_freed)
{
    void ***holders = malloc(SAMPLES * sizeof *holders);
    void **slots = malloc(SAMPLES * sizeof *slots);
    for (size_t number = 0; number < SAMPLES; number++) {
        holders[number] = GC_malloc_uncollectable(number ? 8 + number % 64 : 100 * KIB);
        slots[number] = *holders[number] = sample_new(number);
    }
    char *volatile *text = malloc(sizeof *text);
    *text = memcpy(GC_malloc_atomic_uncollectable(SAMPLE_SIZE), "still here", sizeof "still here");
    collect_and_reuse();
    for (size_t number = 0; number < SAMPLES; number++)
        REQUIRE(*holders[number] == slots[number]);
    samples_check(slots);
    ck_assert_str_eq(*text, "still here");

    void **links = watch_all(slots);
    for (size_t number = 0; number < SAMPLES; number++)
        GC_free(holders[number]);
    GC_gcollect();
    ck_assert_uint_gt(count_dead(links), SAMPLES - 20);
    free(holders), free(slots), free((void *)text);
}

FEATURE(realloc_keeps_contents_and_kind)
{
    void *(*const allocators[])(size_t) = {GC_malloc_atomic, GC_malloc, GC_malloc_uncollectable};
    for (int kind = 0; kind < COUNT_OF(allocators); kind++) {
        char *object = memset(allocators[kind](10), 1, 10);
        for (size_t size = 10, next; size < 200 * KIB; size = next) {
            next = size + size / 3;
            object = GC_realloc(object, next);
            REQUIRE(is_all(object, size, 1) && GC_get_kind_and_size(object, NULL) == kind);
            REQUIRE(kind == KIND_ATOMIC || is_all(object + size, next - size, 0));
            memset(object, 1, next);
        }
        object = GC_realloc(object, 20);
        ck_assert(is_all(object, 20, 1) && GC_size(object) < 100);
        ck_assert_ptr_null(GC_realloc(object, 0));
    }
    ck_assert_ptr_nonnull(GC_realloc(NULL, 5));
}

FEATURE(alignment_and_strings)
{
    for (size_t alignment = 8; alignment <= 4 * KIB; alignment *= 2) {
        void *object;
        ck_assert_int_eq(GC_posix_memalign(&object, alignment, 100), 0);
        ck_assert((uintptr_t)object % alignment == 0 && is_all(object, 100, 0));
        ck_assert_ptr_eq(GC_base((char *)object + 99), GC_base(object));
    }
    void *unset;
    ck_assert_int_eq(GC_posix_memalign(&unset, 24, 1), EINVAL);
    ck_assert_str_eq(GC_strdup("text"), "text");
    ck_assert_str_eq(GC_strndup("longer text", 4), "long");
    ck_assert_ptr_null(GC_strdup(NULL));
}

FEATURE(free_lists_are_popped_across_collections)
{
    void **slots = GC_malloc(SAMPLES * sizeof *slots);
    void **list = NULL;
    for (size_t number = 0; number < SAMPLES; number++) {
        if (!list && number % 2)
            list = GC_malloc_many(SAMPLE_SIZE);
        else if (!list)
            GC_generic_malloc_many(48, KIND_NORMAL, (void **)&list);
        void **object = list;
        list = *object;
        REQUIRE(GC_size(object) == 48 && is_all(object + 1, 40, 0));
        slots[number] = memcpy(object, sample_new(number), SAMPLE_SIZE);
        if (number % 333 == 0)
            collect_and_reuse();
    }
    samples_check(slots);
    list = GC_malloc_many(100 * KIB);
    ck_assert(GC_size(list) > 100 * KIB && !*list);
    GC_free(memset(GC_malloc_atomic(100 * KIB), 0xee, 100 * KIB));
    GC_generic_malloc_many(100 * KIB, KIND_ATOMIC, (void **)&list);
    ck_assert_ptr_null(*list);
}

static size_t refused_size;

static void *note_refusal(size_t size)
{
    refused_size = size;
    return NULL;
}

NOINLINE static size_t fill_heap(void **slots)
{
    size_t count = 0;
    while ((slots[count] = GC_malloc_atomic(60 * KIB)))
        REQUIRE(++count < SAMPLES);
    return count;
}

FEATURE(at_the_limit_the_programs_procedure_is_called_and_the_heap_recovers)
{
    GC_init();
    GC_set_warn_proc(GC_ignore_warn_proc);
    GC_set_oom_fn(note_refusal);
    GC_set_max_heap_size(16 * MIB);
    ck_assert(!GC_expand_hp(32 * MIB));
    void **slots = GC_malloc(SAMPLES * sizeof *slots);
    for (int round = 0; round < 2; round++) {
        ck_assert_uint_gt(fill_heap(slots), 200);
        ck_assert_uint_eq(refused_size, 60 * KIB);
        ck_assert_uint_le(GC_get_heap_size(), 16 * MIB);
        memset(slots, 0, SAMPLES * sizeof *slots);
        GC_gcollect();
    }
    for (volatile size_t size = SIZE_MAX; size > SIZE_MAX - 8 * KIB; size -= 1021)
        REQUIRE(!GC_malloc(size) && !GC_malloc_uncollectable(size) && !GC_memalign(64, size));
    GC_set_max_heap_size(0);
    ck_assert_ptr_nonnull(GC_malloc_atomic(32 * MIB));
}

static void free_a_local(void)
{
    long local;
    GC_init();
    GC_free(&local);
}

static void allocate_an_unknown_kind(void)
{
    GC_generic_malloc(8, 40);
}

static void find_leaks(void)
{
    GC_set_find_leak(1);
}

static void compare_two_objects(void)
{
    GC_same_obj(GC_malloc(8), GC_malloc(8));
}

OUR_DEFAULT(what_cannot_be_honoured_fails_loudly)
{
    check_aborts(free_a_local, "GC_free was given");
    check_aborts(allocate_an_unknown_kind, "no kind of object numbered 40");
    check_aborts(find_leaks, "finding leaks is not supported");
    check_aborts(compare_two_objects, "not in the same object");
}

OUR_DEFAULT(free_lists_run_through_the_holes_between_live_objects)
{
    void **slots = GC_malloc(SAMPLES * sizeof *slots);
    for (size_t number = 0; number < SAMPLES; number++) {
        slots[number] = sample_new(number);
        sample_new(0);
    }
    GC_gcollect();
    size_t lists = 0;
    for (size_t cells = 0; cells < SAMPLES; lists++) {
        for (void **cell = GC_malloc_many(SAMPLE_SIZE), **next; cell; cell = next, cells++) {
            next = *cell;
            for (size_t word = 1; word < SAMPLE_SIZE / sizeof *cell; word++)
                REQUIRE(!cell[word]);
            memset(cell, 0xee, SAMPLE_SIZE);
        }
    }
    samples_check(slots);
    ck_assert_uint_lt(lists, SAMPLES / 20);
}

static void count_finalized(void *object, void *count)
{
    *(size_t *)count += sample_is_intact(object, 7);
}

FEATURE(the_debugging_allocators_give_objects_like_any_other)
{
    void **slots = GC_debug_malloc_uncollectable(SAMPLES * sizeof *slots, __FILE__, __LINE__);
    char *text = GC_debug_realloc(GC_debug_strdup("kept", __FILE__, __LINE__), 900, __FILE__, 0);
    ck_assert_ptr_eq((char *)GC_base(text) + GC_get_debug_header_size(), text);
    samples_fill(slots);
    static size_t finalized;
    for (size_t count = 0; count < SAMPLES; count++) {
        void *object = (count % 2 ? GC_debug_malloc : GC_debug_malloc_atomic)(SAMPLE_SIZE, "", 0);
        memcpy(object, slots[7], SAMPLE_SIZE);
        GC_debug_register_finalizer_ignore_self(object, count_finalized, &finalized, NULL, NULL);
    }
    collect_and_reuse();
    samples_check(slots);
    ck_assert_str_eq(text, "kept");
    ck_assert_uint_gt(finalized, SAMPLES - 20);
    GC_debug_free(slots);
}
