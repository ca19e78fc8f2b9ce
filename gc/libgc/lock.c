#include "gc/libgc/layer.h"

#include <pthread.h>

/* It is held for under a microsecond, but for pauses; a sleep costs tens. */
#define TRIES_BEFORE_SLEEP 100

static pthread_mutex_t allocation_lock = PTHREAD_MUTEX_INITIALIZER;
static FAST_THREAD_LOCAL(unsigned, depth);

static void acquire(void)
{
    for (int tries = 0; tries < TRIES_BEFORE_SLEEP; tries++) {
        if (pthread_mutex_trylock(&allocation_lock) == 0)
            return;
        spin_hint();
    }
    pthread_mutex_lock(&allocation_lock);
}

void layer_lock(void)
{
    if (!OWN(depth))
        acquire();
    OWN(depth)++;
}

bool layer_try_lock(void)
{
    bool taken = OWN(depth) || pthread_mutex_trylock(&allocation_lock) == 0;
    OWN(depth) += taken;
    return taken;
}

void layer_unlock(void)
{
    if (!--OWN(depth))
        pthread_mutex_unlock(&allocation_lock);
}

bool layer_is_locked(void)
{
    return OWN(depth);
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
