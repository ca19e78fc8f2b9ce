#include "gc/libgc/allocation.h"

#include "gc/libgc/cycles.h"
#include "gc/libgc/finalization.h"
#include "gc/libgc/freeing.h"
#include "gc/libgc/stopping.h"

#include <errno.h>

/* As in libgc, so that growing by small reallocs takes linear time. */
#define LARGE_ROUNDING (4 * KIB)
/* What is left of a free list survives each minor, so it should be short. */
#define FREE_LIST_BYTES (4 * KIB)

static void *give_up(size_t size)
{
    (void)size;
    return NULL;
}

DEFINE_SETTING(out_of_memory_fn *, oom_fn, give_up)
DEFINE_SETTING(GC_word, non_gc_bytes, 0)

int GC_all_interior_pointers = 1;
size_t allocation_padding = 1;
uint8_t allocation_steps[HOST_LARGEST_AT_HAND / GRANULE + 1];

void GC_set_all_interior_pointers(int value)
{
    GC_all_interior_pointers = value != 0;
    allocation_padding = value != 0;
}

int GC_get_all_interior_pointers(void)
{
    return GC_all_interior_pointers;
}

void allocation_init(void)
{
    allocation_padding = GC_all_interior_pointers != 0;
    for (size_t granules = 0; granules < sizeof allocation_steps; granules++)
        allocation_steps[granules] = (uint8_t)host_size_class(granules * GRANULE);
}

static bool is_uncollectable(int kind)
{
    return kind == KIND_UNCOLLECTABLE || kind == KIND_ATOMIC_UNCOLLECTABLE;
}

static void hold(const void *object)
{
    struct host_object cell = object_around(object);
    if (!cell.base)
        return;
    if (!LOAD(kinds[kind_of(cell)].has_held))
        STORE(kinds[kind_of(cell)].has_held, true);
    if (host_hold(the_heap, cell.base))
        __atomic_fetch_add(&GC_non_gc_bytes, cell.size, __ATOMIC_RELAXED);
}

void allocation_release(struct host_object object)
{
    if (host_release(the_heap, object.base))
        __atomic_fetch_sub(&GC_non_gc_bytes, object.size, __ATOMIC_RELAXED);
}

static void note_lasting(const void *object, int kind)
{
    if (is_uncollectable(kind))
        hold(object);
    else if (kinds[kind].retraced)
        host_note_untracked(the_heap, object);
}

static void check_kind(int kind)
{
    if (LIKELY((unsigned)kind < __atomic_load_n(&kind_count, __ATOMIC_ACQUIRE)))
        return;
    GC_init();
    if ((unsigned)kind >= LOAD(kind_count))
        layer_fail("there is no kind of object numbered %d", kind);
}

/* A cell that the thread has at hand, or NULL. */
static void *take_cell(size_t size, uint32_t step, int kind)
{
    struct thread *thread = threads_self_if_ready();
    if (!thread)
        return NULL;
    stopping_defer();
    void *cell = kind < REUSED_KINDS && thread->freed[kind][step]
                     ? freeing_pop(&thread->freed[kind][step], host_class_size(step))
                     : host_alloc_at_hand(thread->mutator, kinds[kind].layout, size);
    return stopping_allow(cell);
}

struct order {
    size_t size;
    int kind;
    void *object;
};

static void serve(struct ramp_mutator *mutator, void *argument)
{
    struct order *order = argument;
    order->object = ramp_alloc_sized_slow(mutator, kinds[order->kind].layout, order->size);
}

__attribute__((noinline)) static void *ask_heap(size_t size, int kind)
{
    if (host_size_class(size) == HOST_LARGE_CLASS)
        size = saturated_sum(size, LARGE_ROUNDING - 1) / LARGE_ROUNDING * LARGE_ROUNDING;
    struct order order = {size, kind, NULL};
    do {
        finalization_run_or_notify();
        threads_call_in_heap(serve, &order);
        /* Finalizers may let go of what the next try needs. */
    } while (!order.object && !GC_finalize_on_demand && GC_invoke_finalizers());
    return order.object;
}

static void *try_to_allocate(size_t size, int kind)
{
    check_kind(kind);
    uint32_t step = allocation_step_for(size);
    void *object = freeing_take_shared(kind, step);
    if (!object && step != HOST_LARGE_CLASS)
        object = take_cell(size, step, kind);
    if (!object)
        object = ask_heap(size, kind);
    if (object)
        note_lasting(object, kind);
    return object;
}

static void *out_of_memory(size_t size)
{
    layer_warn("GC Warning: out of memory, with a heap of %lu MiB\n", GC_get_heap_size() / MIB);
    errno = ENOMEM;
    return GC_oom_fn(size);
}

void *allocation_exact(size_t size, int kind)
{
    void *object = try_to_allocate(size, kind);
    return object ? object : out_of_memory(size);
}

__attribute__((noinline)) static void *allocate_padded(size_t size, int kind)
{
    check_kind(kind);
    size_t padding = is_uncollectable(kind) ? 0 : allocation_padding;
    void *object = try_to_allocate(saturated_sum(size, padding), kind);
    return object ? object : out_of_memory(size);
}

/* What the thread has freed comes before the next run, since it is in the cache. */
__attribute__((noinline)) static void *allocate_after_miss(size_t size, int kind,
                                                           struct ramp_bump *bump)
{
    struct thread *thread = threads_self_if_ready();
    size_t cell_size = round_up(size + allocation_padding, GRANULE);
    void *cell = NULL;
    if (LIKELY(thread)) {
        void **freed = &thread->freed[kind][allocation_step_for(cell_size)];
        if (*freed)
            cell = freeing_pop(freed, cell_size);
        else if (bump->limit && !cycles_are_held())
            cell = host_alloc_at_hand(thread->mutator, kinds[kind].layout, cell_size);
    }
    cell = stopping_allow(cell);
    return cell ? cell : allocate_padded(size, kind);
}

/* No lock and no atomic: the bump pointers are the thread's own until it is stopped. */
ALWAYS_INLINE void *allocate(size_t size, int kind)
{
    size_t last_byte = size + allocation_padding - 1;
    if (UNLIKELY(last_byte >= RAMP_INLINE_SIZE))
        return allocate_padded(size, kind);
    struct ramp_bump *bump = &local.bumps[kind][last_byte / GRANULE];
    stopping_defer();
    char *object = bump->cursor;
    if (UNLIKELY(object == bump->limit))
        return allocate_after_miss(size, kind, bump);
    bump->cursor = object + bump->step;
    return stopping_allow(object);
}

void *GC_malloc(size_t size)
{
    return allocate(size, KIND_NORMAL);
}

void *GC_malloc_atomic(size_t size)
{
    return allocate(size, KIND_ATOMIC);
}

void *GC_generic_malloc(size_t size, int kind)
{
    return (unsigned)kind <= KIND_NORMAL ? allocate(size, kind) : allocate_padded(size, kind);
}

void *GC_malloc_uncollectable(size_t size)
{
    return allocate_padded(size, KIND_UNCOLLECTABLE);
}

void *GC_malloc_atomic_uncollectable(size_t size)
{
    return allocate_padded(size, KIND_ATOMIC_UNCOLLECTABLE);
}

void *GC_generic_malloc_uncollectable(size_t size, int kind)
{
    void *object = GC_generic_malloc(size, kind);
    hold(object);
    return object;
}

/* A pointer to any page of an object keeps it, so these need no code of their own. */
void *GC_malloc_ignore_off_page(size_t size) SAME_AS(GC_malloc);
void *GC_malloc_stubborn(size_t size) SAME_AS(GC_malloc);
void *GC_malloc_atomic_ignore_off_page(size_t size) SAME_AS(GC_malloc_atomic);
void *GC_malloc_kind(size_t size, int kind) SAME_AS(GC_generic_malloc);
void *GC_malloc_kind_global(size_t size, int kind) SAME_AS(GC_generic_malloc);
void *GC_generic_malloc_ignore_off_page(size_t size, int kind) SAME_AS(GC_generic_malloc);
void *GC_generic_or_special_malloc(size_t size, int kind) SAME_AS(GC_generic_malloc);

/* The list is whole and stored before a pause can see any of it: only the program can trace a list
 * of atomic objects. */
void GC_generic_malloc_many(size_t size, int kind, void **list)
{
    void **first = try_to_allocate(size, kind);
    struct thread *thread = first ? threads_self_if_ready() : NULL;
    first = first ? first : out_of_memory(size);
    if (!thread || size > HOST_LARGEST_AT_HAND || is_uncollectable(kind)) {
        if (first)
            *first = NULL;
        *list = first;
        return;
    }
    const size_t cell_size = host_class_size(allocation_step_for(size));
    struct ramp_bump *bump =
        size <= RAMP_INLINE_SIZE
            ? ramp_bump_of(thread->mutator, kinds[kind].layout.id + cell_size / GRANULE - 1)
            : NULL;
    void **last = first;
    stopping_defer();
    for (size_t room = FREE_LIST_BYTES; room >= cell_size; room -= cell_size) {
        char *cell = bump ? bump->cursor : NULL;
        if (bump && cell != bump->limit)
            bump->cursor = cell + cell_size;
        else if (!(cell = host_alloc_at_hand(thread->mutator, kinds[kind].layout, size)))
            break;
        last = *last = cell;
    }
    *last = NULL;
    *list = first;
    note_lasting(last, kind);
    stopping_allow(NULL);
}

void *GC_malloc_many(size_t size)
{
    void *list;
    GC_init();
    GC_generic_malloc_many(saturated_sum(size, allocation_padding), KIND_NORMAL, &list);
    return list;
}
