#include "gc/libgc/layer.h"

static struct lock allocation_lock = LOCK_INITIALIZER;
static FAST_TLS unsigned depth;

void layer_lock(void)
{
    if (!depth)
        lock_acquire(&allocation_lock);
    depth++;
}

void layer_unlock(void)
{
    if (!--depth)
        lock_release(&allocation_lock);
}

bool layer_is_locked(void)
{
    return depth;
}

void GC_alloc_lock(void) SAME_AS(layer_lock);
void GC_alloc_unlock(void) SAME_AS(layer_unlock);

void *GC_call_with_alloc_lock(call_fn *function, void *data)
{
    layer_lock();
    void *result = function(data);
    layer_unlock();
    return result;
}
