#include "gc/libgc/kinds.h"

#include "gc/libgc/descriptors.h"

#include <string.h>

/* libgc's have a slot for each multiple of 16 bytes up to 2 KiB. */
#define FREE_LIST_SLOTS 129

struct kind kinds[MOST_KINDS];
unsigned kind_count;

/* With the allocation lock. */
static unsigned add_kind(const char *name, enum ramp_layout_kind layout_kind, ramp_trace_fn *trace,
                         struct kind kind)
{
    unsigned number = kind_count;
    if (number == MOST_KINDS)
        layer_fail("there can be at most %d kinds of object", MOST_KINDS);
    struct ramp_layout_spec spec = {
        .struct_size = sizeof spec,
        .name = name,
        .kind = layout_kind,
        .flags = kind.retraced ? RAMP_OUTSIDE_SLOTS : 0,
        .trace = trace,
        .data = &kinds[number],
    };
    ramp_sized_layout layout;
    int error = ramp_sized_layout_register(the_heap, &spec, &layout);
    if (error)
        layer_fail("cannot add a kind of object: %s", strerror(-error));
    kind.layout = layout;
    kind.layout_kind = layout_kind;
    kinds[number] = kind;
    __atomic_store_n(&kind_count, number + 1, __ATOMIC_RELEASE);
    return number;
}

void kinds_init(void)
{
    const struct kind plain = {0};
    const struct kind retraced = {.retraced = true};
    add_kind("atomic", RAMP_LEAF, NULL, plain);
    host_spare_zeroing(the_heap, kinds[KIND_ATOMIC].layout);
    add_kind("normal", RAMP_CONSERVATIVE, NULL, plain);
    add_kind("uncollectable", RAMP_CONSERVATIVE, NULL, plain);
    add_kind("atomic uncollectable", RAMP_LEAF, NULL, plain);
    add_kind("typed", RAMP_TRACED, descriptors_trace_typed, plain);
    add_kind("typed by procedure", RAMP_TRACED, descriptors_trace_typed, retraced);
    add_kind("typed array", RAMP_TRACED, descriptors_trace_array, plain);
    add_kind("finalized", RAMP_CONSERVATIVE, NULL, plain);
}

/* Objects always come zeroed, and the free list is never used. */
unsigned GC_new_kind(void **free_list, GC_word descriptor, int add_size, int clear)
{
    (void)free_list, (void)clear;
    GC_init();
    struct kind kind = {.descriptor = descriptor,
                        .add_size = add_size,
                        .retraced = descriptors_may_call_program(descriptor)};
    enum ramp_layout_kind untraced = add_size ? RAMP_CONSERVATIVE : RAMP_LEAF;
    layer_lock();
    unsigned number = descriptor ? add_kind("custom", RAMP_TRACED, descriptors_trace_kind, kind)
                                 : add_kind("custom", untraced, NULL, kind);
    layer_unlock();
    return number;
}

unsigned GC_new_kind_inner(void **free_list, GC_word descriptor, int add_size, int clear)
    SAME_AS(GC_new_kind);

void **GC_new_free_list(void)
{
    void **list = allocate_for_ever(FREE_LIST_SLOTS * sizeof *list);
    if (!list)
        layer_fail("out of memory for a free list");
    return list;
}

void **GC_new_free_list_inner(void) SAME_AS(GC_new_free_list);
