#include "gc/phases/carrier.h"

#include "gc/heap.h"

/* Looking at a block's bits costs about as much as marking this many bytes. */
#define WORK_PER_BLOCK 512

bool carrier_visit_blocks(struct carrier *carrier,
                          size_t (*visit)(struct ramp_heap *heap, block_index block), size_t *sum)
{
    struct ramp_heap *heap = carrier->heap;
    struct major *major = &heap->major;
    while (major->cursor > 1 && carrier->work < carrier->budget && !LOAD(heap->world.stopping)) {
        *sum += visit(heap, --major->cursor);
        carrier->work += WORK_PER_BLOCK;
    }
    if (major->cursor > 1)
        return true;
    major->cursor = major->blocks_at_remark;
    return false;
}

bool carrier_revive_watches(struct carrier *carrier, struct watch *from, struct watch *to,
                            bool (*keeps)(const struct watch *watch))
{
    struct ramp_heap *heap = carrier->heap;
    uintptr_t objects[WATCH_BATCH];
    size_t kept = 0;
    size_t moved = 0;
    lock_acquire(&heap->lock);
    for (struct watch *watch; moved < WATCH_BATCH && (watch = watches_first(from)); moved++) {
        if (!keeps || keeps(watch))
            objects[kept++] = watch->object;
        watch_move(watch, to);
    }
    lock_release(&heap->lock);
    mark_objects(heap, objects, kept);
    return moved;
}

void carrier_pause(struct carrier *carrier, void (*run)(struct ramp_heap *heap, void *cycle))
{
    struct pause pause = {.run = run, .argument = carrier->cycle, .cycle = carrier->cycle->number};
    world_pause(carrier->heap, carrier->mutator, &pause);
    carrier->put_off = !pause.done;
    if (pause.done)
        cycle_add_pause(carrier->heap, carrier->cycle, pause.ns);
}

bool carrier_is_outrun(struct carrier *carrier)
{
    struct ramp_heap *heap = carrier->heap;
    heap->major.precleaned += carrier->work;
    return heap->major.precleaned > 2 * BLOCK_SIZE * LOAD(heap->space.held_blocks);
}
