#include "tools/rampgc/trace/arena.h"

#include <stdlib.h>

#define FIRST_CHUNK_BYTES ((size_t)64 << 10)
#define ALIGNMENT sizeof(uint64_t)

struct arena_chunk {
    struct arena_chunk *previous;
    size_t size;
    char bytes[];
};

/* Kept out of line, so that the usual allocation saves no registers. */
__attribute__((noinline)) static bool add_chunk(struct arena *arena, size_t needed)
{
    size_t size = needed + (arena->chunk ? arena->total : FIRST_CHUNK_BYTES);
    if (size > ARENA_MAX_BYTES - arena->total)
        size = ARENA_MAX_BYTES - arena->total;
    arena->over_limit = size < needed;
    if (arena->over_limit)
        return false;
    struct arena_chunk *chunk = malloc(sizeof *chunk + size);
    arena->out_of_memory = !chunk;
    if (!chunk)
        return false;
    chunk->previous = arena->chunk;
    chunk->size = size;
    arena->chunk = chunk;
    arena->used = 0;
    arena->total += size;
    return true;
}

static void *allocate(void *context, size_t size)
{
    struct arena *arena = context;
    size = (size + ALIGNMENT - 1) & ~(ALIGNMENT - 1);
    if ((!arena->chunk || arena->chunk->size - arena->used < size) && !add_chunk(arena, size))
        return NULL;
    void *memory = arena->chunk->bytes + arena->used;
    arena->used += size;
    return memory;
}

static void keep(void *context, void *memory)
{
    (void)context;
    (void)memory;
}

ProtobufCAllocator arena_allocator(struct arena *arena)
{
    return (ProtobufCAllocator){allocate, keep, arena};
}

void arena_reset(struct arena *arena)
{
    struct arena_chunk *newest = arena->chunk;
    while (newest && newest->previous) {
        struct arena_chunk *older = newest->previous;
        newest->previous = older->previous;
        free(older);
    }
    *arena = (struct arena){.chunk = newest, .total = newest ? newest->size : 0};
}

void arena_free(struct arena *arena)
{
    arena_reset(arena);
    free(arena->chunk);
}
