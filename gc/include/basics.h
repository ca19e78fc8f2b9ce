/* Sizes, arithmetic and atomic accesses that every layer uses. */
#ifndef RAMPGC_GC_INCLUDE_BASICS_H
#define RAMPGC_GC_INCLUDE_BASICS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define WORD_SIZE sizeof(uintptr_t)
#define CACHE_LINE_SIZE ((size_t)64)

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define CACHE_LINE __attribute__((aligned(64)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELAXED)
#define LOAD_ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE_RELEASE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)

/* Earlier stores are seen before later ones. x86-64 keeps that order by itself, and the next too.
 */
ALWAYS_INLINE void fence_stores(void)
{
#ifdef __aarch64__
    __asm__ volatile("dmb ishst" : : : "memory");
#else
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
#endif
}

/* Earlier loads are done before later accesses. */
ALWAYS_INLINE void fence_loads(void)
{
#ifdef __aarch64__
    __asm__ volatile("dmb ishld" : : : "memory");
#else
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
#endif
}

static inline void spin_hint(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    /* The first hands a shared core to its other thread. Only the second takes any time. */
    __asm__ volatile("yield\n isb");
#endif
}

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t clamp_size(size_t size, size_t least, size_t most)
{
    return min_size(max_size(size, least), most);
}

/* By how much the first is larger, or 0. */
static inline size_t excess(size_t size, size_t over)
{
    return size > over ? size - over : 0;
}

static inline size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* Zeroes memory that is never read again, which a plain memset need not. */
ALWAYS_INLINE void wipe(void *start, size_t size)
{
    memset(start, 0, size);
    __asm__ volatile("" : : "r"(start) : "memory");
}

#endif
