/* The embedder's root callbacks: a list, and a hash table by which to find one again. */
#ifndef RAMPGC_GC_REFS_CALLBACKS_H
#define RAMPGC_GC_REFS_CALLBACKS_H

#include "gc/os/list.h"
#include "gc/os/lock.h"

#include <rampgc/gc.h>

/* Changed under the lock, from inside the world. */
struct callbacks {
    struct lock lock;
    struct list all;
    struct root_callback **buckets;
    size_t bucket_count; /* 0 or a power of two */
    size_t count;
};

void callbacks_init(struct callbacks *callbacks);
void callbacks_destroy(struct callbacks *callbacks);

/* In a pause. */
void callbacks_visit(const struct callbacks *callbacks, struct ramp_visitor *visitor);
void callbacks_check(const struct callbacks *callbacks);

#endif
