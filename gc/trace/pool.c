#include "gc/trace/pool.h"

#include "gc/os/check.h"

#include <string.h>

#define STACK_ENTRIES ((size_t)8 << 10)

bool pool_create(struct work_pool *pool, struct space *space)
{
    lock_init(&pool->lock);
    pool->stack = memory_map(STACK_ENTRIES * sizeof(work_entry));
    return pool->stack && granule_set_create(&pool->overflow, space);
}

void pool_destroy(struct work_pool *pool)
{
    memory_unmap(pool->stack, STACK_ENTRIES * sizeof(work_entry));
    pool->stack = NULL;
}

void pool_trim(struct work_pool *pool, size_t blocks)
{
    if (pool->any_overflowed)
        memory_discard(pool->overflow.granules, blocks * GRANULES_PER_BLOCK / 8);
    pool->any_overflowed = false;
}

void pool_add_word(struct work_pool *pool, size_t word, uint64_t objects)
{
    size_t block = word / BIT_WORDS_PER_BLOCK;
    uint64_t *blocks = &pool->overflow.blocks[block / 64];
    STORE(pool->overflowed_blocks, pool->overflowed_blocks + !(*blocks >> block % 64 & 1));
    *blocks |= (uint64_t)1 << block % 64;
    pool->overflow.granules[word] |= objects;
    pool->any_overflowed = true;
}

void pool_add(struct work_pool *pool, const work_entry *entries, size_t count)
{
    size_t stacked = min_size(count, STACK_ENTRIES - pool->depth);
    memcpy(pool->stack + pool->depth, entries, stacked * sizeof *entries);
    STORE(pool->depth, pool->depth + stacked);
    for (size_t index = stacked; index < count; index++) {
        size_t offset = work_offset(entries[index]);
        pool_add_word(pool, offset / BYTES_PER_BIT_WORD, bit_at(offset));
    }
}

static void stack_overflowed_block(struct work_pool *pool, const struct space *space,
                                   block_index block)
{
    uint32_t tag = tag_of(&space->map, head_of(space, block));
    const struct cell_class *class = &space->classes.each[tag & TAG_CLASS];
    uint64_t *words = granule_set_words(&pool->overflow, block);
    size_t depth = pool->depth;
    for (size_t word = 0; word < BIT_WORDS_PER_BLOCK; word++) {
        for (; words[word]; words[word] &= words[word] - 1) {
            size_t granule = word * 64 + lowest_bit(words[word]);
            size_t within = class->size ? cell_in_granule(class, granule) : granule * GRANULE;
            pool->stack[depth++] = work_entry_of(block_offset(block) + within, tag);
        }
    }
    bitmap_fill(pool->overflow.blocks, block, block + 1, false);
    STORE(pool->depth, depth);
    STORE(pool->overflowed_blocks, pool->overflowed_blocks - 1);
}

/* Goes round the heap, so that a search never starts over. */
static void refill_stack(struct work_pool *pool, const struct space *space)
{
    size_t end = LOAD_ACQUIRE(space->frontier);
    while (pool->overflowed_blocks && pool->depth < 2 * LARGEST_TAKE) {
        size_t block = bitmap_find(pool->overflow.blocks, pool->overflow_cursor, end, true);
        pool->overflow_cursor = block < end ? block : 0;
        if (block < end)
            stack_overflowed_block(pool, space, (block_index)block);
    }
}

size_t pool_take(struct work_pool *pool, const struct space *space, work_entry *entries)
{
    if (UNLIKELY(pool->overflowed_blocks))
        refill_stack(pool, space);
    size_t count = min_size((pool->depth + 1) / 2, LARGEST_TAKE);
    STORE(pool->depth, pool->depth - count);
    memcpy(entries, pool->stack + pool->depth, count * sizeof *entries);
    return count;
}

void pool_check(const struct work_pool *pool, const struct space *space)
{
    ASSERT(WORK, pool->depth <= STACK_ENTRIES && !pool->hungry);
    ASSERT(WORK,
           bitmap_count(pool->overflow.blocks, 0, space->frontier) == pool->overflowed_blocks);
    for (size_t index = 0; index < pool->depth; index++) {
        block_index head = head_of(space, block_at(work_offset(pool->stack[index])));
        ASSERT(WORK, work_class(pool->stack[index]) == (tag_of(&space->map, head) & TAG_CLASS));
    }
}
