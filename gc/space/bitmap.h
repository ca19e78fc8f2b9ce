/* Plain arrays of bits. */
#ifndef RAMPGC_GC_SPACE_BITMAP_H
#define RAMPGC_GC_SPACE_BITMAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bits [from, to) of a word; from < 64. */
static inline uint64_t bit_range(size_t from, size_t to)
{
    return (to >= 64 ? UINT64_MAX : ((uint64_t)1 << to) - 1) & (UINT64_MAX << from);
}

/* The part of bits [from, to) that falls in word number `word`, which must overlap them. */
static inline uint64_t bit_range_in_word(size_t word, size_t from, size_t to)
{
    return bit_range(from > word * 64 ? from - word * 64 : 0, to - word * 64);
}

static inline size_t lowest_bit(uint64_t word)
{
    return (size_t)__builtin_ctzll(word);
}

/* Baseline x86-64 has no instruction for this, and the builtin would be a call. */
static inline size_t count_bits(uint64_t word)
{
    word -= word >> 1 & 0x5555555555555555;
    word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
    return ((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

static inline void bitmap_fill(uint64_t *bitmap, size_t from, size_t to, bool value)
{
    for (size_t word = from / 64; word * 64 < to; word++) {
        uint64_t mask = bit_range_in_word(word, from, to);
        bitmap[word] = value ? bitmap[word] | mask : bitmap[word] & ~mask;
    }
}

static inline size_t bitmap_count(const uint64_t *bitmap, size_t from, size_t to)
{
    size_t count = 0;
    for (size_t word = from / 64; word * 64 < to; word++)
        count += count_bits(bitmap[word] & bit_range_in_word(word, from, to));
    return count;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes to it */
static inline void bitmap_set_atomically(uint64_t *bitmap, size_t index)
{
    uint64_t bit = (uint64_t)1 << index % 64;
    if (!(__atomic_load_n(&bitmap[index / 64], __ATOMIC_RELAXED) & bit))
        __atomic_fetch_or(&bitmap[index / 64], bit, __ATOMIC_RELAXED);
}

/* The first bit in [from, to) that has `value`, or `to`. */
static inline size_t bitmap_find(const uint64_t *bitmap, size_t from, size_t to, bool value)
{
    for (size_t word = from / 64; word * 64 < to; word++) {
        uint64_t found = (value ? bitmap[word] : ~bitmap[word]) & bit_range_in_word(word, from, to);
        if (found)
            return word * 64 + lowest_bit(found);
    }
    return to;
}

#endif
