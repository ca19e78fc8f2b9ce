#include "gc/space/poison.h"

#include "gc/os/sanitizer.h"
#include "gc/space/cells.h"

#include <string.h>

/* Each may cost the kernel two mappings, of the 65,530 that it allows by default. */
#define QUARANTINE_BLOCKS 4096

static void poison_bytes(const struct space *space, size_t from, size_t size)
{
    char *start = space_address(&space->map, from);
    if (space->poisons) {
        unpoison(start, size);
        memset(start, POISON_BYTE, size);
    }
    poison(start, size);
}

static bool is_dead(const struct space *space, size_t cell)
{
    return !has_start(&space->map, cell) && !is_aged(&space->map, cell);
}

static void poison_cell(const struct space *space, size_t cell, void *class)
{
    poison_bytes(space, cell, cell_size_of(space, class, cell));
}

void poison_dead_cells(struct space *space, block_index head)
{
    if (LIKELY(!space->poisons && !under_asan()))
        return;
    struct cell_class *class = class_of_block(space, head);
    if (class->medium_size)
        cells_for_each(space, head, is_dead, poison_cell, class);
    for (struct hole hole = {0}; cells_next_hole(space, head, class, hole.to, &hole);)
        poison_bytes(space, block_offset(head) + hole.from, hole.to - hole.from);
}

/* Where a page is larger than a block, the poison pattern has to do alone. */
static bool set_accessible(const struct space *space, block_index block, bool accessible)
{
    return space->page_size > BLOCK_SIZE ||
           memory_set_accessible(space_address(&space->map, block_offset(block)), BLOCK_SIZE,
                                 accessible);
}

static bool free_oldest(struct space *space)
{
    struct quarantine *quarantine = &space->quarantine;
    block_index oldest = quarantine->oldest;
    if (!quarantine->count || !set_accessible(space, oldest, true))
        return false;
    quarantine->oldest = space->blocks[oldest].next;
    quarantine->count--;
    STORE(space->held_blocks, space->held_blocks + 1);
    space_free_blocks(space, oldest, 1);
    return true;
}

void quarantine_add(struct space *space, block_index block)
{
    struct quarantine *quarantine = &space->quarantine;
    STORE(space->map.tags[block], 0);
    STORE(space->held_blocks, space->held_blocks - 1);
    set_accessible(space, block, false);
    if (quarantine->count++)
        space->blocks[quarantine->newest].next = block;
    else
        quarantine->oldest = block;
    quarantine->newest = block;

    /* The rest of the space is what the limit promises. */
    size_t room = (block_at(space->capacity) - space->limit_blocks) / 2;
    if (quarantine->count > max_size(min_size(QUARANTINE_BLOCKS, room), 1))
        free_oldest(space);
}

bool quarantine_make_way(struct space *space, size_t blocks)
{
    bool freed = false;
    while (blocks <= space->limit_blocks - space->held_blocks && free_oldest(space))
        freed = true;
    return freed;
}
