#include "gc/heap/poison.h"

#include "gc/heap.h"
#include "gc/heap/cells.h"

#include <string.h>
#include <sys/mman.h>

void poison_dead_cells(struct ramp_heap *heap, block_index block)
{
    if (!heap->options.poison && !under_asan())
        return;
    const struct space_map *map = &heap->space.map;
    const struct cell_class *class = class_of_block(heap, block);
    for (struct hole hole = {0}; cells_next_hole(map, block, class, hole.to, &hole);) {
        char *start = space_address(map, block_offset(block) + hole.from);
        if (heap->options.poison) {
            unpoison(start, hole.to - hole.from);
            memset(start, POISON_BYTE, hole.to - hole.from);
        }
        poison(start, hole.to - hole.from);
    }
}

/* Where a page is larger than a block, the poison pattern has to do alone. */
static int protect(const struct space *space, block_index block, int protection)
{
    if (space->page_size > BLOCK_SIZE)
        return 0;
    return mprotect(space_address(&space->map, block_offset(block)), BLOCK_SIZE, protection);
}

static bool free_oldest(struct ramp_heap *heap)
{
    struct space *space = &heap->space;
    struct quarantine *quarantine = &heap->quarantine;
    block_index oldest = quarantine->oldest;
    if (!quarantine->count || protect(space, oldest, PROT_READ | PROT_WRITE) != 0)
        return false;
    quarantine->oldest = space->blocks[oldest].next;
    quarantine->count--;
    STORE(space->held_blocks, space->held_blocks + 1);
    space_free_blocks(space, oldest, 1);
    return true;
}

void quarantine_add(struct ramp_heap *heap, block_index block)
{
    struct space *space = &heap->space;
    struct quarantine *quarantine = &heap->quarantine;
    STORE(space->map.tags[block], 0);
    STORE(space->held_blocks, space->held_blocks - 1);
    protect(space, block, PROT_NONE);
    if (quarantine->count++)
        space->blocks[quarantine->newest].next = block;
    else
        quarantine->oldest = block;
    quarantine->newest = block;

    /* The rest of the space is what the limit promises. */
    size_t room = (block_at(space->capacity) - space->limit_blocks) / 2;
    if (quarantine->count > max_size(min_size(QUARANTINE_BLOCKS, room), 1))
        free_oldest(heap);
}

bool quarantine_make_way(struct ramp_heap *heap, size_t blocks)
{
    bool freed = false;
    while (blocks <= heap->space.limit_blocks - heap->space.held_blocks && free_oldest(heap))
        freed = true;
    return freed;
}
