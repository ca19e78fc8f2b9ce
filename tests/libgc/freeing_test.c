/* GC_free, above all while collection is disabled. */
#include "tests/libgc/threading.h"

#include <unistd.h>

#define MOST_HEAP (16 * MIB)

static int own_kind;
static int cleared_atomic_kind;

static void *allocate_of_own_kind(size_t size)
{
    return GC_generic_malloc(size, own_kind);
}

static void *allocate_cleared_atomic(size_t size)
{
    return GC_generic_malloc(size, cleared_atomic_kind);
}

static void *allocate_typed(size_t size)
{
    return GC_malloc_explicitly_typed(size, GC_make_descriptor((GC_word[]){2}, 2));
}

FEATURE(what_is_freed_is_used_again_without_a_collection)
{
    void *(*const allocators[])(size_t) = {GC_malloc, GC_malloc_uncollectable, allocate_of_own_kind,
                                           allocate_cleared_atomic, allocate_typed};
    const size_t sizes[] = {200, 5000, 16000, 300 * KIB};
    GC_init();
    own_kind = (int)GC_new_kind(GC_new_free_list(), DESCRIPTOR_LENGTH, 1, 1);
    cleared_atomic_kind = (int)GC_new_kind(GC_new_free_list(), DESCRIPTOR_LENGTH, 0, 1);
    GC_disable();
    for (int each = 0; each < COUNT_OF(allocators) * COUNT_OF(sizes); each++) {
        size_t size = sizes[each % COUNT_OF(sizes)];
        void *queue[5] = {0};
        for (size_t step = 0; step < 2 * MOST_HEAP / size; step++) {
            size_t place = step * step % COUNT_OF(queue);
            GC_free(queue[place]);
            queue[place] = allocators[each / COUNT_OF(sizes)](size);
            REQUIRE(is_all(queue[place], size, 0));
            memset(queue[place], 0xee, size);
        }
    }
    ck_assert_uint_lt(GC_get_heap_size(), MOST_HEAP);
    GC_enable();
    collect_and_reuse();
}

FEATURE(a_buffer_that_grows_without_collections_leaves_little_behind)
{
    GC_init();
    GC_disable();
    char *buffer = NULL;
    for (size_t size = 4 * KIB; size <= MIB; size += 4 * KIB) {
        buffer = GC_realloc(buffer, size);
        REQUIRE(is_all(buffer, size - 4 * KIB, 1));
        memset(buffer + size - 4 * KIB, 1, 4 * KIB);
    }
    ck_assert_uint_lt(GC_get_heap_size(), MOST_HEAP);
}

/* What is stored in a cell that was old has to survive the next minor too. */
FEATURE(old_objects_are_used_again_too)
{
    void **holders[SAMPLES];
    size_t before = 0;
    for (int round = 0; round < 2; round++) {
        for (size_t number = 0; number < SAMPLES; number++) {
            holders[number] = GC_malloc(number % 4 ? 4000 : 60000);
            holders[number][1] = sample_new(number);
        }
        if (round) {
            ck_assert_uint_lt(GC_get_heap_size(), before + 4 * MIB);
            GC_enable();
            break;
        }
        GC_gcollect();
        while (GC_collect_a_little())
            continue;
        GC_disable();
        before = GC_get_heap_size();
        for (size_t number = 0; number < SAMPLES; number++)
            GC_free(holders[number]);
    }
    collect_and_reuse();
    for (size_t number = 0; number < SAMPLES; number++)
        REQUIRE(sample_is_intact(holders[number][1], number));
}

static void *passed[SAMPLES];

static void *free_what_is_passed(void *unused)
{
    for (await(&go); !LOAD(over); await(&go)) {
        for (size_t number = 0; number < SAMPLES; number++)
            GC_free(passed[number]);
        sem_post(&ready);
    }
    return unused;
}

FEATURE(one_thread_uses_again_what_another_frees)
{
    begin();
    GC_disable();
    pthread_t thread = start(free_what_is_passed, NULL);
    for (size_t bytes = 0; bytes < 2 * MOST_HEAP; bytes += SAMPLES * 200) {
        for (size_t number = 0; number < SAMPLES; number++)
            passed[number] = GC_malloc(200);
        sem_post(&go);
        await(&ready);
    }
    STORE(over, true);
    sem_post(&go);
    join(thread);
    ck_assert_uint_lt(GC_get_heap_size(), MOST_HEAP);
}

static void *free_hidden(void *inverted)
{
    GC_free((void *)~(uintptr_t)inverted);
    return NULL;
}

NOINLINE static void *new_hidden(void)
{
    return (void *)~(uintptr_t)GC_malloc_uncollectable(64);
}

/* No pause sees that thread's stack. It is kept waiting inside GC_free for a whole collection. */
OUR_DEFAULT(what_an_unregistered_thread_frees_gets_one_new_owner)
{
    GC_disable();
    void *hidden = new_hidden();
    GC_alloc_lock();
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, free_hidden, hidden) == 0);
    usleep(100000);
    GC_enable();
    GC_gcollect();
    GC_alloc_unlock();
    pthread_join(thread, NULL);
    size_t *objects[SAMPLES];
    for (size_t number = 0; number < SAMPLES; number++)
        *(objects[number] = GC_malloc_uncollectable(64)) = number;
    for (size_t number = 0; number < SAMPLES; number++)
        ck_assert_uint_eq(*objects[number], number);
}

FEATURE(what_is_used_again_counts_as_allocated)
{
    GC_init();
    for (int disabled = 0; disabled < 2; disabled++) {
        if (disabled)
            GC_disable();
        size_t before = GC_get_total_bytes();
        for (size_t step = 0; step < 16 * KIB; step++)
            GC_free(GC_malloc(KIB - 1));
        size_t growth = GC_get_total_bytes() - before;
        ck_assert(growth > 15 * MIB && growth < 17 * MIB);
    }
}

/* Half of the frees are made with collection disabled, in whichever phase the cycle is. */
FEATURE(freeing_during_a_cycle_harms_no_other_object)
{
    void **slots = GC_malloc(SAMPLES * sizeof *slots);
    void ***large = GC_malloc(64 * sizeof *large);
    samples_fill(slots);
    for (size_t step = 0; step < 6000; step++) {
        size_t number = step * 7 % SAMPLES;
        bool disabled = step / 64 % 2;
        if (disabled)
            GC_disable();
        REQUIRE(sample_is_intact(slots[number], number));
        GC_free(slots[number]);
        slots[number] = sample_new(number);
        REQUIRE(step < 64 || sample_is_intact(large[step % 64][2000], step - 64));
        if (step % 3)
            GC_free(large[step % 64]);
        large[step % 64] = GC_malloc(20 * KIB);
        large[step % 64][2000] = sample_new(step);
        if (disabled)
            GC_enable();
        if (step % 100 == 0)
            GC_start_incremental_collection();
    }
    samples_check(slots);
}

static uintptr_t hidden_object;
static void (*former_push)(void);

static void free_while_pushing(void)
{
    if (former_push)
        former_push();
    if (hidden_object)
        GC_free((void *)~hidden_object);
    hidden_object = 0;
}

NOINLINE static void hide_an_object(void)
{
    hidden_object = ~(uintptr_t)GC_malloc(1000);
}

TEST(what_a_callback_frees_in_a_pause_is_handed_out_once)
{
    GC_init();
    former_push = GC_get_push_other_roots();
    GC_set_push_other_roots(free_while_pushing);
    hide_an_object();
    GC_gcollect();
    static size_t *objects[500];
    for (int each = 0; each < COUNT_OF(objects); each++)
        *(objects[each] = GC_malloc(1000)) = (size_t)each;
    for (int each = 0; each < COUNT_OF(objects); each++)
        ck_assert_uint_eq(*objects[each], each);
}
