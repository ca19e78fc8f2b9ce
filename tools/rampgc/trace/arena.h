/* Memory for one unpacked packet, given back all at once. protobuf-c allocates for every message
 * and string, and malloc would be most of the time. */
#ifndef RAMPGC_TOOLS_TRACE_ARENA_H
#define RAMPGC_TOOLS_TRACE_ARENA_H

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

/* Two bytes of a packet can unpack to over a hundred. */
#define ARENA_MAX_BYTES ((size_t)512 << 20)

/* A zeroed arena is empty. */
struct arena {
    struct arena_chunk *chunk;
    size_t used;
    size_t total;
    bool over_limit;
    bool out_of_memory;
};

ProtobufCAllocator arena_allocator(struct arena *arena);

/* Keeps the newest chunk for the next packet. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

#endif
