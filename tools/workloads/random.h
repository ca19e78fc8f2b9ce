/* Repeatable random numbers, and checksums. */
#ifndef RAMPGC_TOOLS_WORKLOADS_RANDOM_H
#define RAMPGC_TOOLS_WORKLOADS_RANDOM_H

#include <stdint.h>

/* 2^64 over the golden ratio. It is odd, so multiplying by it loses nothing. */
#define GOLDEN_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

/* Gives a different number for each `number`, in no evident order. */
static inline uint32_t scramble(uint32_t number)
{
    number *= (uint32_t)(GOLDEN_MULTIPLIER >> 32);
    number ^= number >> 15;
    number *= (uint32_t)GOLDEN_MULTIPLIER;
    return number ^ number >> 16;
}

/* Any state will do, 0 included. */
static inline uint32_t random_below(uint32_t *state, uint64_t bound)
{
    return (uint32_t)(scramble(++*state) * bound >> 32);
}

/* The order of the items matters. */
static inline uint64_t checksum_add(uint64_t checksum, uint64_t item)
{
    checksum = (checksum + item + 1) * GOLDEN_MULTIPLIER;
    return checksum ^ checksum >> 32;
}

/* 53 bits, which any reader of JSON keeps exactly. */
static inline int64_t checksum_result(uint64_t checksum)
{
    return (int64_t)(checksum_add(checksum, 0) >> 11);
}

#endif
