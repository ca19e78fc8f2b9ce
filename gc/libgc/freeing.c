#include "gc/libgc/freeing.h"

#include "gc/libgc/allocation.h"
#include "gc/libgc/cycles.h"
#include "gc/libgc/stopping.h"

#include <string.h>

#define COUNTED_AT_ONCE (4 * KIB)

/* By kind and size, and linked through the cells' first words. They change under the allocation
 * lock. An old cell stays old, which is safe because every write to it is tracked. */
static void *(*shared)[HOST_SIZE_CLASSES];
static bool has_shared; /* atomic; releases `shared` */

enum tally {
    FREED,
    REUSED,
    TALLIES
};

static size_t counted_bytes[TALLIES]; /* atomic */
static FAST_TLS size_t uncounted_bytes[TALLIES];

static void count(enum tally tally, size_t bytes)
{
    uncounted_bytes[tally] += bytes;
    if (uncounted_bytes[tally] < COUNTED_AT_ONCE)
        return;
    __atomic_fetch_add(&counted_bytes[tally], uncounted_bytes[tally], __ATOMIC_RELAXED);
    uncounted_bytes[tally] = 0;
}

size_t freeing_total_bytes(void)
{
    return LOAD(counted_bytes[FREED]) + uncounted_bytes[FREED];
}

size_t freeing_reused_bytes(void)
{
    return LOAD(counted_bytes[REUSED]) + uncounted_bytes[REUSED];
}

/* A word at a time, since the marker may be reading a typed object's descriptor. */
static void clear(struct host_object object)
{
    enum ramp_layout_kind layout_kind = kinds[kind_of(object)].layout_kind;
    if (layout_kind == RAMP_TRACED)
        for (size_t word = 0; word < object.size / WORD_SIZE; word++)
            STORE(((ramp_word *)object.base)[word], 0);
    else if (layout_kind != RAMP_LEAF || kind_of(object) >= FIRST_PROGRAM_KIND)
        memset(object.base, 0, object.size);
}

static void push(void **list, struct host_object object)
{
    void **cell = (void **)object.base;
    clear(object);
    *cell = *list;
    STORE(*list, cell);
}

/* The marker never looks at a young cell, so one can be used again at any time. */
static void keep_if_young(struct host_object object)
{
    struct thread *thread = threads_self_if_ready();
    int kind = kind_of(object);
    if (!thread || kind >= REUSED_KINDS)
        return;
    stopping_defer();
    if (host_is_young(the_heap, object.base)) {
        push(&thread->freed[kind][allocation_step_for(object.size)], object);
        thread->has_freed = true;
    }
    stopping_allow(NULL);
}

/* No pause may come between the release and the push: it might not see this thread's stack. */
static void share_with_others(struct host_object object)
{
    layer_lock();
    allocation_release(object);
    if (!shared)
        shared = allocate_for_ever(MOST_KINDS * sizeof *shared);
    if (shared) {
        push(&shared[kind_of(object)][allocation_step_for(object.size)], object);
        __atomic_store_n(&has_shared, true, __ATOMIC_RELEASE);
    }
    layer_unlock();
}

static void *pop(void **list, uint32_t step)
{
    void **cell = *list;
    if (!cell)
        return NULL;
    STORE(*list, *cell);
    *cell = NULL;
    count(REUSED, host_class_size(step));
    return cell;
}

void *freeing_take_own(struct thread *thread, int kind, uint32_t step)
{
    return pop(&thread->freed[kind][step], step);
}

void *freeing_take_shared(int kind, uint32_t step)
{
    if (LIKELY(!__atomic_load_n(&has_shared, __ATOMIC_ACQUIRE)) || !LOAD(shared[kind][step]) ||
        !threads_self_if_ready())
        return NULL;
    layer_lock();
    void *cell = pop(&shared[kind][step], step);
    layer_unlock();
    return cell;
}

static void free_blocks(struct ramp_mutator *mutator, void *address)
{
    struct host_object object = object_around(address);
    allocation_release(object);
    cycles_note_young_freed(host_free_large(mutator, object.base));
}

void GC_free(void *address)
{
    struct host_object object = object_around(address);
    if (!object.base) {
        if (address)
            layer_fail("GC_free was given %p, which is not an object", address);
        return;
    }
    int kind = kind_of(object);
    /* A mark procedure must not follow what the program has let go of, or find half of it. */
    if (kinds[kind].retraced) {
        stopping_defer();
        clear(object);
        stopping_allow(NULL);
    }
    if (kind == KIND_FINALIZED)
        GC_register_finalizer(GC_base(address), NULL, NULL, NULL, NULL);
    count(FREED, object.size);
    bool held = cycles_are_held();
    bool is_cell = allocation_step_for(object.size) != HOST_LARGE_CLASS;
    if (held && is_cell) {
        share_with_others(object);
    } else if (held && !layer_is_locked()) {
        threads_call_in_heap(free_blocks, address);
    } else {
        allocation_release(object);
        if (is_cell)
            keep_if_young(object);
    }
    /* Its address must stay visible to a pause until here, or the cell could have a new owner. */
    __asm__ volatile("" : : "r"(address) : "memory");
}

/* An old cell is traced until the next major, and a link is no type for a descriptor to follow. */
static void drop_shared(void)
{
    for (unsigned kind = 0; kind < kind_count; kind++) {
        for (uint32_t step = 0; step < HOST_SIZE_CLASSES; step++) {
            for (void **cell; (cell = shared[kind][step]); *cell = NULL)
                STORE(shared[kind][step], *cell);
        }
    }
    STORE(has_shared, false);
}

void freeing_drop_lists(void)
{
    for (struct thread *thread = all_threads; thread; thread = thread->next) {
        if (thread->has_freed)
            memset(thread->freed, 0, sizeof thread->freed);
        thread->has_freed = false;
    }
    if (has_shared)
        drop_shared();
}
