/* What programs compiled with GC_DEBUG call. Objects get no header here, so nothing is checked. */
#include "gc/libgc/layer.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define FORWARD_ALLOCATOR(name) \
    GC_DEBUG_ALLOCATOR(name)    \
    {                           \
        return GC_##name(size); \
    }

#define FORWARD_REGISTRAR(name)                                 \
    GC_REGISTRAR(GC_debug_##name)                               \
    {                                                           \
        GC_##name(object, finalize, data, former, former_data); \
    }

const size_t GC_debug_header_size = 0;

size_t GC_get_debug_header_size(void)
{
    return 0;
}

FORWARD_ALLOCATOR(malloc)
FORWARD_ALLOCATOR(malloc_atomic)
FORWARD_ALLOCATOR(malloc_ignore_off_page)
FORWARD_ALLOCATOR(malloc_atomic_ignore_off_page)
FORWARD_ALLOCATOR(malloc_uncollectable)
FORWARD_ALLOCATOR(malloc_atomic_uncollectable)
FORWARD_ALLOCATOR(malloc_stubborn)

FORWARD_REGISTRAR(register_finalizer)
FORWARD_REGISTRAR(register_finalizer_ignore_self)
FORWARD_REGISTRAR(register_finalizer_no_order)
FORWARD_REGISTRAR(register_finalizer_unreachable)

void *GC_debug_generic_or_special_malloc(size_t size, int kind, GC_EXTRA_PARAMS)
{
    return GC_generic_or_special_malloc(size, kind);
}

void *GC_debug_malloc_replacement(size_t size)
{
    return GC_malloc(size);
}

void *GC_debug_realloc_replacement(void *object, size_t size)
{
    return GC_realloc(object, size);
}

void *GC_debug_realloc(void *object, size_t size, GC_EXTRA_PARAMS)
{
    return GC_realloc(object, size);
}

char *GC_debug_strdup(const char *text, GC_EXTRA_PARAMS)
{
    return GC_strdup(text);
}

char *GC_debug_strndup(const char *text, size_t most, GC_EXTRA_PARAMS)
{
    return GC_strndup(text, most);
}

void GC_debug_free(void *object)
{
    GC_free(object);
}

void GC_debug_ptr_store_and_dirty(void *slot, const void *value)
{
    GC_ptr_store_and_dirty(slot, value);
}

void GC_debug_register_displacement(size_t offset)
{
}

void GC_debug_end_stubborn_change(const void *object)
{
}

void GC_debug_change_stubborn(const void *object) SAME_AS(GC_debug_end_stubborn_change);

/* It would name objects in the reports of those checks. */
void GC_register_describe_type_fn(int kind, void (*describe)(void *object, char *text))
{
}
