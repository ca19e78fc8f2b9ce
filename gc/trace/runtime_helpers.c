/*
 * Marking a slice on several threads.
 *
 * Only the leader decides that marking is over. A helper adds work only while the pool counts it as
 * busy, and hands over what it declined before it stops being so. So if, under the pool's lock, the
 * leader alone is busy and both pools are empty, nothing is grey.
 */
#include "gc/trace/runtime_mark.h"

void runtime_helpers_open(struct runtime_marker *marker, unsigned seats)
{
    struct work_pool *pool = &marker->pools->grey;
    lock_acquire(&pool->lock);
    STORE(marker->seats, seats);
    marker->seated = 0;
    STORE(marker->helped_work, 0);
    STORE(marker->is_closed, 0);
    lock_release(&pool->lock);
}

void runtime_helpers_close(struct runtime_marker *marker)
{
    struct work_pool *pool = &marker->pools->grey;
    lock_acquire(&pool->lock);
    STORE(marker->seats, 0);
    STORE(marker->is_closed, 1);
    lock_release(&pool->lock);
    for (unsigned spins = 0; LOAD_ACQUIRE(marker->helpers);)
        spin_or_yield(&spins);
}

static bool is_all_marked(struct marker *pools)
{
    lock_acquire(&pools->grey.lock);
    bool is_over =
        pools->grey.busy == 1 && pool_is_empty(&pools->grey) && pool_is_empty(&pools->deferred);
    lock_release(&pools->grey.lock);
    return is_over;
}

bool runtime_mark_within(struct runtime_marker *marker, size_t budget)
{
    struct marker *pools = marker->pools;
    while (runtime_slice_work(marker) < budget) {
        if (runtime_tracer_step(&marker->leader))
            continue;
        if (is_all_marked(pools))
            return true;
        __atomic_fetch_add(&pools->grey.hungry, 1, __ATOMIC_RELAXED);
        for (unsigned spins = 0; pool_is_empty(&pools->grey) && pool_is_empty(&pools->deferred) &&
                                 LOAD(pools->grey.busy) > 1 && runtime_slice_work(marker) < budget;)
            spin_or_yield(&spins);
        __atomic_fetch_sub(&pools->grey.hungry, 1, __ATOMIC_RELAXED);
    }
    return false;
}

static bool take_seat(struct runtime_marker *marker)
{
    struct work_pool *pool = &marker->pools->grey;
    lock_acquire(&pool->lock);
    bool is_free = marker->seated < marker->seats;
    if (is_free) {
        marker->seated++;
        __atomic_fetch_add(&marker->helpers, 1, __ATOMIC_RELAXED);
    }
    lock_release(&pool->lock);
    return is_free;
}

/* Returns false once the seats are closed. */
static bool await_work(struct runtime_marker *marker)
{
    struct work_pool *pool = &marker->pools->grey;
    __atomic_fetch_add(&pool->hungry, 1, __ATOMIC_RELAXED);
    for (unsigned spins = 0; pool_is_empty(pool) && !LOAD(marker->is_closed);)
        spin_or_yield(&spins);
    __atomic_fetch_sub(&pool->hungry, 1, __ATOMIC_RELAXED);
    return !LOAD(marker->is_closed);
}

void runtime_helpers_join(struct runtime_marker *marker)
{
    if (!take_seat(marker))
        return;
    while (await_work(marker)) {
        struct runtime_tracer tracer;
        runtime_tracer_begin(&tracer, marker, false, true);
        for (size_t counted = 0; !LOAD(marker->is_closed) && runtime_tracer_step(&tracer);
             counted = tracer.tracer.work)
            __atomic_fetch_add(&marker->helped_work, tracer.tracer.work - counted,
                               __ATOMIC_RELAXED);
        runtime_tracer_end(&tracer);
        __atomic_fetch_add(&marker->helped_objects, tracer.objects, __ATOMIC_RELAXED);
    }
    __atomic_fetch_sub(&marker->helpers, 1, __ATOMIC_RELEASE);
}
