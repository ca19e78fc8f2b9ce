#include "gc/libgc/freeing.h"

#include "gc/collect/freeing.h"
#include "gc/libgc/allocation.h"
#include "gc/libgc/cycles.h"
#include "gc/libgc/lasting.h"
#include "gc/libgc/stopping.h"
#include "gc/trace/scan.h"

#include <string.h>

#define COUNTED_AT_ONCE (4 * KIB)

/* By kind and size, and linked through the cells' first words. They change under the allocation
 * lock. An old cell stays old, which is safe because every write to it is tracked. */
static void *(*shared)[SIZE_STEPS];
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
static void clear(struct piece object)
{
    ramp_word *words = (ramp_word *)space_address(&the_space->map, object.object);
    if (object.shape->kind == CELL_TRACED)
        for (size_t word = 0; word < object.to / WORD_SIZE; word++)
            STORE(words[word], 0);
    else if (object.shape->kind != CELL_LEAF || kind_of(object.object) >= FIRST_PROGRAM_KIND)
        memset(words, 0, object.to);
}

static void push(void **list, struct piece object)
{
    void **cell = (void **)space_address(&the_space->map, object.object);
    clear(object);
    *cell = *list;
    STORE(*list, cell);
}

/* The marker never looks at a young cell, so one can be used again at any time. */
static void keep_if_young(struct piece object)
{
    struct thread *thread = threads_self_if_ready();
    int kind = kind_of(object.object);
    if (!thread || kind >= REUSED_KINDS)
        return;
    stopping_defer();
    if (is_young(&the_space->map, object.object)) {
        push(&thread->freed[kind][allocation_step_for(object.to)], object);
        thread->has_freed = true;
    }
    stopping_allow(NULL);
}

/* No pause may come between the release and the push: it might not see this thread's stack. */
static void share_with_others(struct piece object)
{
    layer_lock();
    lasting_release(object.object);
    if (!shared)
        shared = allocate_for_ever(MOST_KINDS * sizeof *shared);
    if (shared) {
        push(&shared[kind_of(object.object)][allocation_step_for(object.to)], object);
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
    count(REUSED, size_of_step(step));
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
    size_t object = object_around(address);
    lasting_release(object);
    if (is_young(&the_space->map, object))
        cycles_note_young_freed(round_up(whole_object(the_space, object).to, BLOCK_SIZE));
    freeing_free_large(mutator, object);
}

void GC_free(void *address)
{
    size_t cell = object_around(address);
    if (!cell) {
        if (address)
            layer_fail("GC_free was given %p, which is not an object", address);
        return;
    }
    struct piece object = whole_object(the_space, cell);
    int kind = kind_of(object.object);
    /* A mark procedure must not follow what the program has let go of, or find half of it. */
    if (kinds[kind].retraced) {
        stopping_defer();
        clear(object);
        stopping_allow(NULL);
    }
    if (kind == KIND_FINALIZED)
        GC_register_finalizer(GC_base(address), NULL, NULL, NULL, NULL);
    count(FREED, object.to);
    bool held = world_is_held(the_collector->world);
    bool is_cell = size_step(object.to) != LARGE_STEP;
    if (held && is_cell) {
        share_with_others(object);
    } else if (held && !layer_is_locked()) {
        threads_call_in_heap(free_blocks, address);
    } else {
        lasting_release(cell);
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
        for (uint32_t step = 0; step < SIZE_STEPS; step++) {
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
