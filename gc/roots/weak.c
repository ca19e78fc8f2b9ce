/* The mutator's side of weak references and ephemerons. Marking needs no read barrier, because
 * `remark` rescans the roots. After it, a read must not hand out what is unmarked. */
#include "gc/heap.h"
#include "gc/phases/ephemerons.h"
#include "gc/roots/reference.h"

#include <errno.h>

static void *create(struct ramp_mutator *mutator, enum built_in_class class, void *key, void *value)
{
    void *held[] = {key, key ? value : NULL};
    if (!is_reference(mutator->heap, held[0]) || !is_reference(mutator->heap, held[1])) {
        errno = EINVAL;
        return NULL;
    }
    struct ramp_frame frame;
    ramp_frame_push(mutator, &frame, held, 2);
    struct ephemeron *ephemeron = ramp_alloc(mutator, (ramp_layout){class});
    ramp_frame_pop(mutator, &frame);
    if (ephemeron) {
        ephemeron->key = (uintptr_t)held[0];
        ephemeron->value = (uintptr_t)held[1];
    }
    return ephemeron;
}

struct ramp_weak *ramp_weak_new(struct ramp_mutator *mutator, void *target)
{
    return create(mutator, CLASS_WEAK, target, NULL);
}

struct ramp_ephemeron *ramp_ephemeron_new(struct ramp_mutator *mutator, void *key, void *value)
{
    return ephemerons_prepare(mutator->heap) ? create(mutator, CLASS_EPHEMERON, key, value) : NULL;
}

static bool is_decided(struct ramp_heap *heap, uint64_t unused)
{
    (void)unused;
    return heap->verdict != VERDICT_UNDECIDED;
}

/* Under the lock the verdict stands still, and with it the meaning of the marks. */
static bool try_read_key(struct ramp_heap *heap, const struct ephemeron *ephemeron, uintptr_t *key)
{
    lock_acquire(&heap->lock);
    *key = LOAD(ephemeron->key);
    bool known = heap->verdict != VERDICT_UNDECIDED || !was_unreached_at_remark(&heap->space, *key);
    if (heap->verdict == VERDICT_CLEARING && is_unreached(&heap->space, *key))
        *key = 0;
    lock_release(&heap->lock);
    return known;
}

void *ramp_ephemeron_get(struct ramp_mutator *mutator, struct ramp_ephemeron *ephemeron,
                         void **value)
{
    struct ramp_heap *heap = mutator->heap;
    void *held = ephemeron;
    uintptr_t key;
    /* Acquire, to see the clearing that came before. Only a pause unsettles the verdict again. */
    if (LIKELY(__atomic_load_n(&heap->verdict, __ATOMIC_ACQUIRE) == VERDICT_SETTLED &&
               !LOAD(mutator->prefix.stop_requested))) {
        key = LOAD(((struct ephemeron *)held)->key);
    } else {
        struct ramp_frame frame;
        ramp_frame_push(mutator, &frame, &held, 1);
        ramp_safepoint(mutator);
        while (!try_read_key(heap, held, &key))
            major_wait(mutator, is_decided, 0);
        ramp_frame_pop(mutator, &frame);
    }
    if (value)
        *value = key ? (void *)LOAD(((struct ephemeron *)held)->value) : NULL;
    return (void *)key;
}

void *ramp_weak_get(struct ramp_mutator *mutator, struct ramp_weak *weak)
{
    return ramp_ephemeron_get(mutator, (struct ramp_ephemeron *)weak, NULL);
}
