/* The workloads' heap: rampgc through its public header. The benchmark compiles the same workloads
 * against other allocators, by naming in PEER_HEADER a header that stands in for it. */
#ifndef RAMPGC_TOOLS_WORKLOADS_RUNTIME_H
#define RAMPGC_TOOLS_WORKLOADS_RUNTIME_H

#ifdef PEER_HEADER
#include PEER_HEADER
#else
#include <rampgc/gc.h>
#define FREES_BY_HAND 0
#define BARRIER_ABILITY RAMP_HAS_BARRIERS
#define outside_slots_alloc(size) malloc(size)
#define outside_slots_free(slots) free(slots)
#endif

/* For a peer that would take what returned calls left on the stack for roots. */
#ifndef dead_stack_clear
#define dead_stack_clear() ((void)0)
#endif

#include <stdlib.h>

#define NOINLINE __attribute__((noinline))
#define ALWAYS_INLINE inline __attribute__((always_inline))

struct heap_counts {
    int64_t minor;
    int64_t major;
    int64_t stw_full;
    int64_t copied_objects;
    int64_t allocated_bytes;
    int64_t locks_taken;
    int64_t locks_contended;
    int64_t shared_atomics;
};

/* As in ramp_heap_config. All zeros for a workload with no tagged values. */
struct value_format {
    uintptr_t tag_mask;
    uintptr_t tag;
    uintptr_t strip_mask;
};

/* These end the program, with a message, if they fail. */
struct ramp_heap *runtime_open(const char *options, struct value_format values);
struct ramp_mutator *runtime_attach(struct ramp_heap *heap);
/* Bit i of `references` says that word i is one. */
ramp_layout runtime_layout(struct ramp_heap *heap, const char *name, size_t size,
                           uint64_t references);
ramp_layout runtime_layout_from(struct ramp_heap *heap, struct ramp_layout_spec spec, size_t size);
ramp_sized_layout runtime_sized_layout(struct ramp_heap *heap, const char *name,
                                       enum ramp_layout_kind kind);
struct heap_counts runtime_close(struct ramp_heap *heap, struct ramp_mutator *mutator);

_Noreturn void out_of_memory(void);

static inline void *allocated(void *memory)
{
    if (__builtin_expect(!memory, 0))
        out_of_memory();
    return memory;
}

static inline void *new_object(struct ramp_mutator *mutator, ramp_layout layout)
{
    return allocated(ramp_alloc(mutator, layout));
}

static inline void *new_sized(struct ramp_mutator *mutator, ramp_sized_layout layout, size_t size)
{
    return allocated(ramp_alloc_sized(mutator, layout, size));
}

/* An array of null references, or of values that are 0. */
static inline void *new_slots(struct ramp_mutator *mutator, ramp_sized_layout layout, size_t count)
{
    return FREES_BY_HAND ? allocated(calloc(count, sizeof(void *)))
                         : new_sized(mutator, layout, count * sizeof(void *));
}

static inline void object_drop(void *object)
{
    if (FREES_BY_HAND)
        free(object);
}

/* Makes precise roots of `locals`, a reference or a struct of nothing but references. A workload's
 * few long-lived locals are held this way in both root modes. */
#define PUSH_ROOTS(mutator, frame, locals) \
    ramp_frame_push(mutator, frame, (void **)(locals), sizeof *(locals) / sizeof(void *))

#endif
