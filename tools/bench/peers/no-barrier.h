/* rampgc with the write barrier compiled out, for dirty=kernel. */
#ifndef RAMPGC_TOOLS_BENCH_PEERS_NO_BARRIER_H
#define RAMPGC_TOOLS_BENCH_PEERS_NO_BARRIER_H

#include <rampgc/gc.h>

#define FREES_BY_HAND 0
#define BARRIER_ABILITY 0
#define outside_slots_alloc(size) malloc(size)
#define outside_slots_free(slots) free(slots)

/* One plain store instruction. It is atomic only because the marker may be reading the slot. */
#define ramp_store(mutator, slot, reference) \
    ((void)(mutator),                        \
     __atomic_store_n((ramp_word *)(slot), (uintptr_t)(reference), __ATOMIC_RELAXED))
#define ramp_store_value ramp_store

#endif
