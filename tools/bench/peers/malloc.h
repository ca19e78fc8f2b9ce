/* malloc and free: the C library's, or those of a library that replaces them. */
#ifndef RAMPGC_TOOLS_BENCH_PEERS_MALLOC_H
#define RAMPGC_TOOLS_BENCH_PEERS_MALLOC_H

#include <stdlib.h>

#define FREES_BY_HAND 1
#define peer_start() ((void)0)
#define peer_alloc(size, leaf) ((void)(leaf), malloc(size))
#define peer_collections() 0
/* The workload calls the finalizer itself, when it frees the object. */
#define peer_finalizer_add(object, finalize) ((void)0)
#define peer_finalizers_run() ((void)0)
#define outside_slots_alloc(size) malloc(size)
#define outside_slots_free(slots) free(slots)

#include "tools/bench/peers/stand_in.h"

#endif
