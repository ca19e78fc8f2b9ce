#include "gc/collect/limit.h"

#include "gc/collect/collector.h"
#include "gc/collect/triggers.h"

/* A remedy that frees less than this share of the limit would be needed again at once, and the
 * program would crawl instead of failing. */
#define LEAST_RELIEF 64

enum remedy {
    RUN_MINOR,
    AWAIT_MAJOR,
    RUN_MAJOR,
    ASK_EMBEDDER,
    /* Other threads may take the room that a full cycle made before this one gets to it. */
    LAST_WITH_THREADS = ASK_EMBEDDER + 2,
};

static size_t room_in_list(const struct space *space, block_index block, size_t enough)
{
    size_t room = 0;
    for (; block && room < enough; block = space->blocks[block].next)
        room += cells_room(space, block);
    return room;
}

/* What other threads have allocated since counts as room: the next minor may free it. */
static bool is_relieved(struct collector *collector, const struct cell_class *class)
{
    struct space *space = collector->space;
    lock_acquire(&collector->lock);
    lock_acquire(&space->lock);
    size_t ceiling = max_size(space_ceiling(space), space->held_blocks);
    size_t enough = ceiling * BLOCK_SIZE / LEAST_RELIEF;
    size_t room = (ceiling - space->held_blocks) * BLOCK_SIZE + collector->pacer.young_bytes +
                  room_in_list(space, class->partial, enough);
    for (unsigned node = 0; node < MAX_NODES; node++)
        room += room_in_list(space, cells_peek_sparse(class, node_bit(node)), enough);
    lock_release(&space->lock);
    lock_release(&collector->lock);
    return room >= enough;
}

static void collect(struct ramp_mutator *mutator, enum ramp_kind kind)
{
    struct cycle_identity identity = {.kind = kind, .trigger = RAMP_TRIGGER_HEAP_LIMIT};
    major_collect(mutator, identity);
}

static void ask_embedder(struct ramp_mutator *mutator, size_t bytes)
{
    const struct collector *collector = mutator->collector;
    if (!collector->on_limit || mutator->in_on_limit)
        return;
    mutator->in_on_limit = true;
    collector->on_limit(mutator, bytes, collector->on_limit_data);
    mutator->in_on_limit = false;
}

bool limit_make_room(struct ramp_mutator *mutator, struct request *shortage)
{
    struct collector *collector = mutator->collector;
    unsigned last = LOAD(collector->world->mutator_count) > 1 ? LAST_WITH_THREADS : ASK_EMBEDDER;
    while (shortage->remedies_tried <= last && !world_is_held(collector->world)) {
        unsigned remedy = shortage->remedies_tried++;
        if (remedy == ASK_EMBEDDER)
            ask_embedder(mutator, shortage->bytes);
        if (remedy == RUN_MINOR)
            triggers_minor(mutator, RAMP_TRIGGER_HEAP_LIMIT);
        else if (remedy == AWAIT_MAJOR)
            ramp_collect_wait(mutator, major_pending_ticket(collector));
        else
            collect(mutator, remedy == RUN_MAJOR ? RAMP_MAJOR : RAMP_STW_FULL);
        if (is_relieved(collector, &collector->space->classes.each[shortage->class]))
            return true;
    }
    return false;
}
