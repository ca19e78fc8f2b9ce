/* tools/workloads/runtime.h for the peer that PEER_HEADER names. */
#include "tools/workloads/runtime.h"

struct ramp_heap *runtime_open(const char *options, struct value_format values)
{
    (void)options, (void)values;
    peer_start();
    return NULL;
}

struct ramp_mutator *runtime_attach(struct ramp_heap *heap)
{
    (void)heap;
    return NULL;
}

ramp_layout runtime_layout(struct ramp_heap *heap, const char *name, size_t size,
                           uint64_t references)
{
    (void)heap, (void)name;
    return (ramp_layout){.size = (uint32_t)size, .leaf = !references};
}

ramp_layout runtime_layout_from(struct ramp_heap *heap, struct ramp_layout_spec spec, size_t size)
{
    (void)heap;
    return (ramp_layout){.size = (uint32_t)size, .leaf = spec.kind == RAMP_LEAF};
}

ramp_sized_layout runtime_sized_layout(struct ramp_heap *heap, const char *name,
                                       enum ramp_layout_kind kind)
{
    (void)heap, (void)name;
    return (ramp_sized_layout){.leaf = kind == RAMP_LEAF};
}

struct heap_counts runtime_close(struct ramp_heap *heap, struct ramp_mutator *mutator)
{
    (void)heap, (void)mutator;
    return (struct heap_counts){.major = peer_collections(), .stw_full = peer_collections()};
}
