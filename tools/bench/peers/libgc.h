/* The Boehm-Demers-Weiser collector, as a threaded program uses it. */
#ifndef RAMPGC_TOOLS_BENCH_PEERS_LIBGC_H
#define RAMPGC_TOOLS_BENCH_PEERS_LIBGC_H

#define GC_THREADS
#include <gc/gc.h>

#define FREES_BY_HAND 0
#define peer_start()                  \
    do {                              \
        GC_set_finalize_on_demand(1); \
        GC_INIT();                    \
    } while (0)
#define peer_alloc(size, leaf) ((leaf) ? GC_MALLOC_ATOMIC(size) : GC_MALLOC(size))
#define peer_collections() ((int64_t)GC_get_gc_no())
#define peer_finalizer_add(object, finalize) \
    GC_register_finalizer_no_order(object, call_finalizer, (void *)(finalize), NULL, NULL)
#define peer_finalizers_run() ((void)(GC_should_invoke_finalizers() && GC_invoke_finalizers()))
/* libgc does not look into malloc memory. */
#define outside_slots_alloc(size) GC_MALLOC(size)
#define outside_slots_free(slots) ((void)(slots))

#include "tools/bench/peers/stand_in.h"

static inline void call_finalizer(void *object, void *finalize)
{
    ((void (*)(struct ramp_mutator *, void *, void *))finalize)(NULL, object, NULL);
}

#endif
