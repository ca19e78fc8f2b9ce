#include "gc/collect/freeing.h"

#include "gc/collect/collector.h"
#include "gc/space/spans.h"

void freeing_free_large(struct ramp_mutator *mutator, size_t object)
{
    struct collector *collector = mutator->collector;
    struct space *space = collector->space;
    size_t size = space->blocks[block_at(object)].cell_size;
    bool young = is_young(&space->map, object);
    lock_acquire(&collector->lock);
    if (young || !collector->major.active || !(space->marking || collector->major.remarked)) {
        if (young)
            collector->pacer.young_bytes -= round_up(size, BLOCK_SIZE);
        else
            collector->pacer.old_bytes -= size;
        lock_acquire(&space->lock);
        spans_free_large(space, block_at(object));
        lock_release(&space->lock);
    }
    lock_release(&collector->lock);
}
