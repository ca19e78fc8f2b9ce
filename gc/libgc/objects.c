/* Asking about objects, and the allocators that are made of others. */
#include "gc/libgc/allocation.h"
#include "gc/libgc/kinds.h"

#include <errno.h>
#include <string.h>

int GC_is_heap_ptr(const void *address)
{
    struct ramp_heap *heap = LOAD_ACQUIRE(the_heap);
    return heap && host_contains(heap, address);
}

void *GC_base(void *address)
{
    return object_around(address).base;
}

static struct host_object whole_or_fail(const void *address, const char *call)
{
    struct host_object object = object_around(address);
    if (!object.base)
        layer_fail("%s was given %p, which is not an object", call, address);
    return object;
}

size_t GC_size(const void *object)
{
    return whole_or_fail(object, __func__).size;
}

int GC_get_kind_and_size(const void *object, size_t *size)
{
    struct host_object whole = whole_or_fail(object, __func__);
    if (size)
        *size = whole.size;
    return kind_of(whole);
}

void *GC_realloc(void *object, size_t size)
{
    if (!object)
        return GC_malloc(size);
    if (!size) {
        GC_free(object);
        return NULL;
    }
    struct host_object whole = whole_or_fail(object, __func__);
    int kind = kind_of(whole);
    if (kind >= KIND_TYPED && kind < FIRST_PROGRAM_KIND)
        layer_fail("GC_realloc was given a typed or finalized object, which can't be resized");
    size_t room = (size_t)(whole.base + whole.size - (char *)object);
    if (saturated_sum(size, allocation_padding) <= room && size >= room / 2) {
        if (kinds[kind].layout_kind != RAMP_LEAF)
            memset((char *)object + size, 0, room - size);
        return object;
    }
    void *moved = host_holds(the_heap, whole.base) ? GC_generic_malloc_uncollectable(size, kind)
                                                   : GC_generic_malloc(size, kind);
    if (moved) {
        memcpy(moved, object, min_size(size, room));
        GC_free(object);
    }
    return moved;
}

void *GC_memalign(size_t alignment, size_t size)
{
    if (alignment <= GRANULE)
        return GC_malloc(size);
    char *object = GC_malloc(saturated_sum(max_size(size, 1), alignment - 1));
    return object ? (void *)round_up((uintptr_t)object, alignment) : NULL;
}

int GC_posix_memalign(void **result, size_t alignment, size_t size)
{
    if (alignment < WORD_SIZE || alignment & (alignment - 1))
        return EINVAL;
    *result = GC_memalign(alignment, size);
    return *result ? 0 : ENOMEM;
}

char *GC_strndup(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    char *copy = GC_malloc_atomic(length + 1);
    if (copy) {
        memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return copy;
}

char *GC_strdup(const char *text)
{
    return text ? GC_strndup(text, strlen(text)) : NULL;
}

static void fail_for_invisible(void *address)
{
    layer_fail("%p is not a place where the collector would see a pointer", address);
}

static void fail_for_displacement(void *address)
{
    layer_fail("%p is in the heap, but in no object", address);
}

static void fail_for_different_objects(void *first, void *second)
{
    layer_fail("%p and %p are not in the same object", first, second);
}

object_fn *GC_is_visible_print_proc = fail_for_invisible;
object_fn *GC_is_valid_displacement_print_proc = fail_for_displacement;
void (*GC_same_obj_print_proc)(void *first, void *second) = fail_for_different_objects;

static bool is_between_objects(const void *address)
{
    return GC_is_heap_ptr(address) && !GC_base((void *)address);
}

/* As with threads in libgc, any address outside the heap might be on a stack. */
void *GC_is_visible(void *address)
{
    if ((uintptr_t)address % WORD_SIZE || is_between_objects(address))
        GC_is_visible_print_proc(address);
    return address;
}

void *GC_is_valid_displacement(void *address)
{
    if (is_between_objects(address))
        GC_is_valid_displacement_print_proc(address);
    return address;
}

void *GC_same_obj(void *first, void *second)
{
    if (GC_base(first) != GC_base(second))
        GC_same_obj_print_proc(first, second);
    return first;
}

void *GC_pre_incr(void **pointer, ptrdiff_t bytes)
{
    return *pointer = GC_same_obj((char *)*pointer + bytes, *pointer);
}

void *GC_post_incr(void **pointer, ptrdiff_t bytes)
{
    void *before = *pointer;
    GC_pre_incr(pointer, bytes);
    return before;
}

/* Every displacement counts already. */
void GC_register_displacement(size_t offset)
{
    (void)offset;
}

/* The kernel sees all writes, so these three have nothing to tell. */
void GC_ptr_store_and_dirty(void *slot, const void *value)
{
    *(const void **)slot = value;
}

void GC_end_stubborn_change(const void *object)
{
    (void)object;
}

void GC_change_stubborn(const void *object) SAME_AS(GC_end_stubborn_change);

void GC_noop1(GC_word word)
{
    __asm__ volatile("" : : "r"(word));
}
