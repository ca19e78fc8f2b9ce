#include "gc/libgc/freeing.h"

#include "gc/libgc/allocation.h"
#include "gc/libgc/cycles.h"
#include "gc/libgc/stopping.h"

#include <string.h>

/* By kind and size. They change under the allocation lock. */
static void *(*shared)[HOST_SIZE_CLASSES];
static bool has_shared; /* atomic; releases `shared` */

size_t freeing_counted_bytes[TALLIES];
FAST_THREAD_LOCAL(size_t[TALLIES], freeing_uncounted_bytes);

size_t freeing_total_bytes(void)
{
    return LOAD(freeing_counted_bytes[FREED]) + OWN(freeing_uncounted_bytes)[FREED];
}

size_t freeing_reused_bytes(void)
{
    return LOAD(freeing_counted_bytes[REUSED]) + OWN(freeing_uncounted_bytes)[REUSED];
}

static inline void clear_small(struct host_object object)
{
    memset(object.base, 0, GRANULE);
    memset(object.base + object.size - GRANULE, 0, GRANULE);
}

/* A word at a time, since the marker may be reading a typed object's descriptor. */
static inline void clear(struct host_object object)
{
    enum ramp_layout_kind layout_kind = kinds[kind_of(object)].layout_kind;
    if (layout_kind == RAMP_TRACED)
        for (size_t word = 0; word < object.size / WORD_SIZE; word++)
            STORE(((ramp_word *)object.base)[word], 0);
    else if (layout_kind == RAMP_CONSERVATIVE && object.size <= 2 * GRANULE)
        clear_small(object);
    else if (layout_kind != RAMP_LEAF || kind_of(object) >= FIRST_PROGRAM_KIND)
        memset(object.base, 0, object.size);
}

static inline void push(void **list, struct host_object object)
{
    clear(object);
    *(uintptr_t *)object.base = -(uintptr_t)*list;
    STORE(*list, object.base);
}

static inline void keep_for_this_thread(struct host_object object, int kind, uint32_t step)
{
    struct thread *thread = threads_self_if_ready();
    if (!thread || kind >= REUSED_KINDS)
        return;
    stopping_defer();
    push(&thread->freed[kind][step], object);
    thread->has_freed = true;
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

void *freeing_take_shared(int kind, uint32_t step)
{
    if (LIKELY(!__atomic_load_n(&has_shared, __ATOMIC_ACQUIRE)) || !LOAD(shared[kind][step]) ||
        !threads_self_if_ready())
        return NULL;
    layer_lock();
    void *cell = freeing_pop(&shared[kind][step], host_class_size(step));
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
    freeing_count(FREED, object.size);
    uint32_t step = allocation_step_for(object.size);
    if (UNLIKELY(cycles_is_in_pause())) {
        /* The pause may hand the cell out too. */
        allocation_release(object);
    } else if (UNLIKELY(step == HOST_LARGE_CLASS) && !layer_is_locked() &&
               (threads_self_if_ready() || cycles_are_held())) {
        threads_call_in_heap(free_blocks, address);
    } else if (UNLIKELY(cycles_are_held()) && step != HOST_LARGE_CLASS) {
        share_with_others(object);
    } else {
        if (UNLIKELY(LOAD(kinds[kind].has_held)))
            allocation_release(object);
        if (step != HOST_LARGE_CLASS)
            keep_for_this_thread(object, kind, step);
    }
    /* Its address must stay visible to a pause until here, or the cell could have a new owner. */
    __asm__ volatile("" : : "r"(address) : "memory");
}

/* An old cell is traced until the next major, and a link is no type for a descriptor to follow. */
static void drop_shared(void)
{
    for (unsigned kind = 0; kind < kind_count; kind++) {
        for (uint32_t step = 0; step < HOST_SIZE_CLASSES; step++) {
            while (freeing_pop(&shared[kind][step], 0))
                continue;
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
