#include "tools/workloads/text.h"

#include "tools/workloads/random.h"

ramp_sized_layout string_layout;

void strings_register(struct ramp_heap *heap)
{
    string_layout = runtime_sized_layout(heap, "string", RAMP_LEAF);
}

uint64_t string_hash(const struct string *string)
{
    uint64_t hash = string->length, word;
    size_t at = 0;
    for (; at + sizeof word <= string->length; at += sizeof word) {
        memcpy(&word, string->bytes + at, sizeof word);
        hash = checksum_add(hash, word);
    }
    for (word = 0; at < string->length; at++)
        word = word << 8 | (unsigned char)string->bytes[at];
    return checksum_add(hash, word);
}
