#include "tools/workloads/workload.h"

#include <err.h>
#include <errno.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* Runs inside a pause, where a stopped thread may hold stdio's lock. */
static void print_fault(const char *message, void *data)
{
    (void)data;
    char newline = '\n';
    struct iovec line[] = {{(void *)message, strlen(message)}, {&newline, 1}};
    ssize_t written = writev(STDERR_FILENO, line, 2);
    (void)written;
}

struct ramp_heap *runtime_open(const char *options, struct value_format values)
{
    struct ramp_heap_config config = {
        .struct_size = sizeof config,
        .abilities = BARRIER_ABILITY | RAMP_TOLERATES_MOVING | RAMP_HAS_PRECISE_ROOTS,
        .options = options,
        .value_tag_mask = values.tag_mask,
        .value_tag = values.tag,
        .value_strip_mask = values.strip_mask,
        .on_fault = print_fault,
    };
    char error[512];
    struct ramp_heap *heap = ramp_heap_create(&config, error, sizeof error);
    if (!heap)
        errx(errno == EINVAL ? WORKLOAD_BAD_INPUT : WORKLOAD_REFUSED, "%s", error);
    return heap;
}

struct ramp_mutator *runtime_attach(struct ramp_heap *heap)
{
    struct ramp_mutator *mutator = ramp_attach(heap);
    if (!mutator)
        err(WORKLOAD_REFUSED, "cannot attach a thread to the heap");
    return mutator;
}

static void require_registered(int result, const char *name)
{
    if (result < 0)
        errx(WORKLOAD_REFUSED, "cannot register the layout %s: %s", name, strerror(-result));
}

ramp_layout runtime_layout_from(struct ramp_heap *heap, struct ramp_layout_spec spec, size_t size)
{
    spec.struct_size = sizeof spec;
    ramp_layout layout;
    require_registered(ramp_layout_register(heap, &spec, size, &layout), spec.name);
    return layout;
}

ramp_layout runtime_layout(struct ramp_heap *heap, const char *name, size_t size,
                           uint64_t references)
{
    struct ramp_layout_spec spec = {
        .name = name,
        .kind = references ? RAMP_BITMAP : RAMP_LEAF,
        .references = references,
    };
    return runtime_layout_from(heap, spec, size);
}

ramp_sized_layout runtime_sized_layout(struct ramp_heap *heap, const char *name,
                                       enum ramp_layout_kind kind)
{
    struct ramp_layout_spec spec = {.struct_size = sizeof spec, .name = name, .kind = kind};
    ramp_sized_layout layout;
    require_registered(ramp_sized_layout_register(heap, &spec, &layout), name);
    return layout;
}

struct heap_counts runtime_close(struct ramp_heap *heap, struct ramp_mutator *mutator)
{
    ramp_detach(mutator);
    struct ramp_stats stats = {.struct_size = sizeof stats};
    ramp_stats_read(heap, &stats);
    int result = ramp_heap_destroy(heap);
    if (result < 0)
        errx(WORKLOAD_REFUSED, "cannot destroy the heap: %s", strerror(-result));
    return (struct heap_counts){
        .minor = (int64_t)stats.by_kind[RAMP_MINOR],
        .major = (int64_t)(stats.by_kind[RAMP_MAJOR] + stats.by_kind[RAMP_STW_FULL]),
        .stw_full = (int64_t)stats.by_kind[RAMP_STW_FULL],
        .copied_objects = (int64_t)stats.copied_objects,
        .allocated_bytes = (int64_t)stats.allocated_bytes,
        .locks_taken = (int64_t)stats.locks_taken,
        .locks_contended = (int64_t)stats.locks_contended,
        .shared_atomics = (int64_t)stats.shared_atomics,
    };
}
