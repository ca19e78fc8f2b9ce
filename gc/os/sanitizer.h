/* Tells AddressSanitizer which memory holds no object. In a program without it this does nothing.
 */
#ifndef RAMPGC_GC_OS_SANITIZER_H
#define RAMPGC_GC_OS_SANITIZER_H

#include "gc/include/basics.h"

/* Weak, so that a plain build of the library serves a sanitized program. */
__attribute__((weak, visibility("default"))) void
__asan_poison_memory_region(const volatile void *address, size_t size);
__attribute__((weak, visibility("default"))) void
__asan_unpoison_memory_region(const volatile void *address, size_t size);

static inline bool under_asan(void)
{
    return __asan_poison_memory_region != NULL;
}

static inline void poison(void *address, size_t size)
{
    if (under_asan())
        __asan_poison_memory_region(address, size);
}

static inline void unpoison(void *address, size_t size)
{
    if (under_asan())
        __asan_unpoison_memory_region(address, size);
}

#endif
