#include "tools/arms/foreign.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

/* The foreign program's own live objects, which each of its collections must trace. */
enum {
    RESIDENT_OBJECTS = 200000
};

struct twin {
    struct twin *reference;
    uint32_t marked_in; /* the number of a collection */
    bool rooted;        /* by the foreign program */
    bool held;          /* strongly, by its peer */
};

struct foreign_heap {
    struct ramp_foreign interface;
    pthread_mutex_t lock;
    struct foreign_counts counts;
    uint32_t collection;
    size_t twin_count;
    size_t twin_limit;
    struct twin residents[RESIDENT_OBJECTS];
    struct twin twins[];
};

static void mark(struct foreign_heap *heap, struct twin *object)
{
    for (; object && object->marked_in != heap->collection; object = object->reference)
        object->marked_in = heap->collection;
}

static void set_held(const struct ramp_foreign_round *round, bool held)
{
    for (size_t i = 0; i < round->component_count; i++)
        for (size_t j = 0; j < round->components[i].twin_count; j++)
            ((struct twin *)round->components[i].twins[j])->held = held;
}

/* Returns whether a component came alive, through its twins or through a cross-reference. */
static bool spread_life(struct foreign_heap *heap, struct ramp_foreign_round *round)
{
    bool spread = false;
    for (size_t i = 0; i < round->component_count; i++) {
        const struct ramp_component *component = &round->components[i];
        for (size_t j = 0; j < component->twin_count; j++) {
            struct twin *twin = component->twins[j];
            bool marked = twin->marked_in == heap->collection;
            if (marked != round->alive[i]) {
                round->alive[i] = spread = true;
                mark(heap, twin);
            }
        }
    }
    for (size_t i = round->cross_reference_count; i-- > 0;) {
        struct ramp_cross_reference reference = round->cross_references[i];
        if (round->alive[reference.from] && !round->alive[reference.to])
            round->alive[reference.to] = spread = true;
    }
    return spread;
}

static int collect(void *context, struct ramp_foreign_round *round)
{
    struct foreign_heap *heap = context;
    pthread_mutex_lock(&heap->lock);
    heap->collection++;
    set_held(round, false);
    mark(heap, heap->residents);
    for (size_t i = 0; i < heap->twin_limit; i++)
        if (heap->twins[i].rooted || heap->twins[i].held)
            mark(heap, &heap->twins[i]);
    for (size_t i = 0; i < round->component_count; i++)
        round->alive[i] = false;
    while (spread_life(heap, round))
        continue;
    set_held(round, true);
    pthread_mutex_unlock(&heap->lock);
    return 0;
}

static void release(void *context, void *const *twins, size_t count)
{
    struct foreign_heap *heap = context;
    pthread_mutex_lock(&heap->lock);
    for (size_t i = 0; i < count; i++) {
        struct twin *twin = twins[i];
        twin->held = false;
        heap->counts.released++;
        heap->counts.lost += twin->rooted;
    }
    pthread_mutex_unlock(&heap->lock);
}

struct foreign_heap *foreign_create(size_t twins)
{
    struct foreign_heap *heap = calloc(1, sizeof *heap + twins * sizeof *heap->twins);
    if (!heap)
        return NULL;
    heap->interface = (struct ramp_foreign){sizeof heap->interface, heap, collect, release, NULL};
    pthread_mutex_init(&heap->lock, NULL);
    heap->twin_limit = twins;
    for (size_t i = 1; i < RESIDENT_OBJECTS; i++)
        heap->residents[i - 1].reference = &heap->residents[i];
    return heap;
}

void foreign_destroy(struct foreign_heap *heap)
{
    if (heap)
        pthread_mutex_destroy(&heap->lock);
    free(heap);
}

const struct ramp_foreign *foreign_interface(struct foreign_heap *heap)
{
    return &heap->interface;
}

struct twin *foreign_new_twin(struct foreign_heap *heap, struct twin *reference, bool rooted)
{
    pthread_mutex_lock(&heap->lock);
    assert(heap->twin_count < heap->twin_limit);
    struct twin *twin = &heap->twins[heap->twin_count++];
    *twin = (struct twin){.reference = reference, .rooted = rooted, .held = true};
    pthread_mutex_unlock(&heap->lock);
    return twin;
}

void foreign_drop_roots(struct foreign_heap *heap)
{
    pthread_mutex_lock(&heap->lock);
    for (size_t i = 0; i < heap->twin_count; i++)
        heap->twins[i].rooted = false;
    pthread_mutex_unlock(&heap->lock);
}

struct foreign_counts foreign_count(struct foreign_heap *heap)
{
    pthread_mutex_lock(&heap->lock);
    struct foreign_counts counts = heap->counts;
    pthread_mutex_unlock(&heap->lock);
    return counts;
}
