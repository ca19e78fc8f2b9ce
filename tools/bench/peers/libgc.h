/* The Boehm-Demers-Weiser collector, as a threaded program uses it. */
#ifndef RAMPGC_TOOLS_BENCH_PEERS_LIBGC_H
#define RAMPGC_TOOLS_BENCH_PEERS_LIBGC_H

#define GC_THREADS
#include <gc/gc.h>
#include <string.h>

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
#define dead_stack_clear() clear_room_for_signal_frame()

#include "tools/bench/peers/stand_in.h"

static inline void call_finalizer(void *object, void *finalize)
{
    ((void (*)(struct ramp_mutator *, void *, void *))finalize)(NULL, object, NULL);
}

/* libgc stops a thread with a signal and scans the signal's frame, whose gaps show what lay there
 * before. It clears a thread's stack only when that thread allocates. */
static __attribute__((noinline, unused)) void clear_room_for_signal_frame(void)
{
    char room[16 * 1024];
    explicit_bzero(room, sizeof room);
}

#endif
