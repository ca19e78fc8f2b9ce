/* The mutator's side of weak references and ephemerons. Marking needs no read barrier, because
 * `remark` rescans the roots. After it, a read must not hand out what is unmarked. */
#include "gc/collect/collector.h"
#include "gc/trace/ephemerons.h"

#include <errno.h>

static void *create(struct ramp_mutator *mutator, enum class_number class, void *key, void *value)
{
    void *held[] = {key, key ? value : NULL};
    if (!cells_is_reference(mutator->space, held[0]) ||
        !cells_is_reference(mutator->space, held[1])) {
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
    return ephemerons_prepare(mutator->refs->marker) ? create(mutator, CLASS_EPHEMERON, key, value)
                                                     : NULL;
}

static bool is_decided(struct collector *collector, uint64_t unused)
{
    (void)unused;
    return collector->verdict != VERDICT_UNDECIDED;
}

/* Under the lock the verdict stands still, and with it the meaning of the marks. */
static bool try_read_key(struct collector *collector, const struct ephemeron *ephemeron,
                         uintptr_t *key)
{
    lock_acquire(&collector->lock);
    *key = LOAD(ephemeron->key);
    bool known =
        collector->verdict != VERDICT_UNDECIDED || !was_unreached_at_remark(collector->space, *key);
    if (collector->verdict == VERDICT_CLEARING && is_unreached(collector->space, *key))
        *key = 0;
    lock_release(&collector->lock);
    return known;
}

void *ramp_ephemeron_get(struct ramp_mutator *mutator, struct ramp_ephemeron *ephemeron,
                         void **value)
{
    struct collector *collector = mutator->collector;
    void *held = ephemeron;
    uintptr_t key;
    /* Acquire, to see the clearing that came before. Only a pause unsettles the verdict again. */
    if (LIKELY(__atomic_load_n(&collector->verdict, __ATOMIC_ACQUIRE) == VERDICT_SETTLED &&
               !LOAD(mutator->prefix.stop_requested))) {
        key = LOAD(((struct ephemeron *)held)->key);
    } else {
        struct ramp_frame frame;
        ramp_frame_push(mutator, &frame, &held, 1);
        ramp_safepoint(mutator);
        while (!try_read_key(collector, held, &key))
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
