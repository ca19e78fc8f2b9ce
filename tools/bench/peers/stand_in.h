/* The part of <rampgc/gc.h> that the portable workloads use, over another allocator. A peer's
 * header defines FREES_BY_HAND and the macros that begin with peer_ or outside_slots_, and then
 * includes this one. No peer pays for roots, barriers, safepoints or clearing memory. */
#ifndef RAMPGC_TOOLS_BENCH_PEERS_STAND_IN_H
#define RAMPGC_TOOLS_BENCH_PEERS_STAND_IN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ramp_handle;
struct ramp_heap;
struct ramp_mutator;
struct ramp_visitor;

enum ramp_layout_kind {
    RAMP_LEAF,
    RAMP_BITMAP,
    RAMP_ARRAY,
    RAMP_VALUE_ARRAY,
    RAMP_TRACED,
};

enum ramp_layout_flag {
    RAMP_OUTSIDE_SLOTS = 2
};

struct ramp_layout_spec {
    const char *name;
    enum ramp_layout_kind kind;
    unsigned flags;
    uint64_t values;
    void (*trace)(void *object, size_t size, struct ramp_visitor *visitor, void *data);
    void *data;
};

typedef struct {
    uint32_t size;
    bool leaf;
} ramp_layout;

typedef struct {
    bool leaf;
} ramp_sized_layout;

struct ramp_frame {
    char unused;
};

#define RAMP_WORD(type, member) ((uint64_t)1 << offsetof(type, member) / sizeof(void *))

/* The portable workloads read nothing that they have not written. */
#define ramp_alloc(mutator, layout) ((void)(mutator), peer_alloc((layout).size, (layout).leaf))
#define ramp_alloc_sized(mutator, layout, size) ((void)(mutator), peer_alloc(size, (layout).leaf))
#define ramp_store(mutator, slot, reference) ((void)(mutator), (void)(*(slot) = (reference)))
#define ramp_store_value ramp_store
#define ramp_dirty(mutator, slot) ((void)(mutator))
#define ramp_visit_value(visitor, slot) ((void)(visitor), (void)(slot))
#define ramp_roots_add(mutator, roots, data) ((void)(roots), 0)
#define ramp_roots_remove(mutator, roots, data) ((void)(roots))
/* The portable workloads give a finalizer no data. */
#define ramp_finalizer_add(mutator, object, finalize, data) \
    (peer_finalizer_add(object, finalize), (void *)(object))
#define ramp_finalizers_run(mutator, most) peer_finalizers_run()
#define ramp_safepoint(mutator) ((void)(mutator))
#define ramp_frame_push(mutator, frame, slots, count) ((void)(mutator), (void)(slots))
#define ramp_frame_pop(mutator, frame) ((void)(frame))
#define ramp_handle_new(mutator, object) ((struct ramp_handle *)(object))
#define ramp_handle_get(mutator, handle) ((void *)(handle))
#define ramp_handle_free(mutator, handle) ((void)(handle))
#define ramp_run_blocked(mutator, function, data) ((void)(mutator), (function)(data))
#define ramp_detach(mutator) ((void)(mutator))
#define ramp_heap_has_precise_roots(heap) false

#endif
