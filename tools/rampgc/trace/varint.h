/* Numbers in seven bits a byte, for the timeline's own packed storage. The first byte's trailing
 * zeros give the length, so that neither direction has a branch to mispredict. The price: both
 * touch VARINT_MAX_BYTES, however short the number. */
#ifndef RAMPGC_TOOLS_TRACE_VARINT_H
#define RAMPGC_TOOLS_TRACE_VARINT_H

#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's low byte comes first");

/* Over 56 bits take a zero byte and then the whole word. */
#define VARINT_MAX_BYTES 9

/* Returns the length. */
static inline size_t varint_put(uint8_t *out, uint64_t value)
{
    if (value >> 56) {
        *out = 0;
        memcpy(out + 1, &value, sizeof value);
        return VARINT_MAX_BYTES;
    }
    unsigned extra = (63 - (unsigned)__builtin_clzll(value | 1)) / 7;
    uint64_t word = (value << 1 | 1) << extra;
    memcpy(out, &word, sizeof word);
    return extra + 1;
}

/* Returns the length. */
static inline size_t varint_get(const uint8_t *in, uint64_t *value)
{
    if (*in == 0) {
        memcpy(value, in + 1, sizeof *value);
        return VARINT_MAX_BYTES;
    }
    uint64_t word;
    memcpy(&word, in, sizeof word);
    unsigned length = (unsigned)__builtin_ctzll(word) + 1;
    *value = (word << (64 - 8 * length)) >> (64 - 7 * length);
    return length;
}

#endif
