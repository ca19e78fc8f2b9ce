/* What a host may ask about an object, and its explicit free. */
#include "gc/collect/collector.h"
#include "gc/space/spans.h"

_Static_assert(HOST_SIZE_CLASSES == SIZE_STEPS && HOST_LARGEST_AT_HAND == LARGEST_CELL,
               "the interface states the space's sizes");

uint32_t host_size_class(size_t size)
{
    return size_step(size);
}

size_t host_class_size(uint32_t size_class)
{
    return size_of_step(size_class);
}

bool host_contains(struct ramp_heap *heap, const void *address)
{
    const struct space *space = collector_of(heap)->space;
    size_t offset = (uintptr_t)address - space->map.start;
    return offset >= BLOCK_SIZE && space_has_reached(space, offset);
}

NEVER_INLINE static struct host_object find_in_shared_class(const struct space *space,
                                                            size_t offset)
{
    size_t cell = cells_find(space, offset);
    if (!cell)
        return (struct host_object){0};
    return (struct host_object){space_address(&space->map, cell),
                                cell_size_of(space, class_of_block(space, block_at(cell)), cell),
                                layout_of(space, cell)->shape.data};
}

struct host_object host_find(struct ramp_heap *heap, const void *address)
{
    const struct space *space = collector_of(heap)->space;
    size_t offset = (uintptr_t)address - space->map.start;
    if (UNLIKELY(!space_has_reached(space, offset)))
        return (struct host_object){0};
    /* The usual case, in as few loads as can be: programs that free by hand ask all the time. */
    const struct cell_class *class =
        &space->classes.each[LOAD_ACQUIRE(space->map.tags[block_at(offset)]) & TAG_CLASS];
    size_t within = offset % BLOCK_SIZE;
    if (LIKELY(class->layout && within < class->cells_end))
        return (struct host_object){(char *)address - within + cell_around(class, within),
                                    class->size, class->shape.data};
    return find_in_shared_class(space, offset);
}

void host_spare_zeroing(struct ramp_heap *heap, ramp_sized_layout layout)
{
    struct layouts *layouts = &collector_of(heap)->space->layouts;
    layouts->each[layouts->ids[layout.id].layout].may_hold_garbage = true;
}

size_t host_free_large(struct ramp_mutator *mutator, void *base)
{
    struct collector *collector = mutator->collector;
    struct space *space = collector->space;
    size_t object = (uintptr_t)base - space->map.start;
    size_t size = space->blocks[block_at(object)].cell_size;
    size_t young_bytes = is_young(&space->map, object) ? round_up(size, BLOCK_SIZE) : 0;
    lock_acquire(&collector->lock);
    if (young_bytes || !collector->major.active || !(space->marking || collector->major.remarked)) {
        collector->pacer.young_bytes -= young_bytes;
        collector->pacer.old_bytes -= young_bytes ? 0 : size;
        lock_acquire(&space->lock);
        spans_free_large(space, block_at(object));
        lock_release(&space->lock);
    }
    lock_release(&collector->lock);
    return young_bytes;
}
