/* For each block that is to leave, the slots that may point into it. */
#include "gc/collect/collector.h"
#include "gc/trace/card_walk.h"

#define SLOTS_A_CHUNK 7
/* In slots. One that is this popular would take a pause to itself, for 16 KiB. */
#define LARGEST_COST 8192
#define TRACED_BYTES_A_SLOT 64
#define LEAST_LOG_SIZE MIB

/* A slot is an offset from the heap's start, even if it is a record outside the heap. */
struct slot_chunk {
    uint32_t next;
    uint32_t count;
    size_t slots[SLOTS_A_CHUNK];
};

bool slot_log_open(struct collector *collector)
{
    struct evacuation *evacuation = &collector->evacuation;
    size_t size = max_size(collector->space->map.size / 4, LEAST_LOG_SIZE);
    evacuation->chunk_count = (uint32_t)min_size(size / sizeof *evacuation->log, UINT32_MAX);
    evacuation->chunks_used = 1;
    evacuation->log = memory_map(evacuation->chunk_count * sizeof *evacuation->log);
    return evacuation->log;
}

void slot_log_close(struct evacuation *evacuation)
{
    memory_unmap(evacuation->log, evacuation->chunk_count * sizeof *evacuation->log);
    evacuation->log = NULL;
}

void evacuation_keep_in_place(struct space *space, size_t offset)
{
    if (tag_of(&space->map, block_at(offset)) & TAG_LEAVING)
        space->blocks[block_at(offset)].leaving.cost = BLOCK_STAYS;
}

void evacuation_keep_peers(struct space *space, const struct list *peers)
{
    LIST_FOR_EACH (node, peers)
        evacuation_keep_in_place(space, peer_of(node)->object - space->map.start);
}

static void append(struct evacuation *evacuation, struct leaving *leaving, size_t slot, size_t cost)
{
    struct slot_chunk *chunk = &evacuation->log[leaving->chunk];
    if (leaving->cost == BLOCK_STAYS || (chunk->count && chunk->slots[chunk->count - 1] == slot))
        return;
    if (leaving->cost + cost > LARGEST_COST || evacuation->chunks_used == evacuation->chunk_count) {
        leaving->cost = BLOCK_STAYS;
        return;
    }
    if (!leaving->chunk || chunk->count == SLOTS_A_CHUNK) {
        chunk = &evacuation->log[evacuation->chunks_used];
        chunk->next = leaving->chunk;
        leaving->chunk = evacuation->chunks_used++;
    }
    chunk->slots[chunk->count++] = slot;
    leaving->cost += (uint32_t)cost;
}

static size_t ignore_edge(struct ramp_visitor *visitor, const void *slot, size_t target)
{
    (void)visitor, (void)slot;
    return target;
}

static void ignore_ambiguous(struct ramp_visitor *visitor, size_t offset)
{
    (void)visitor, (void)offset;
}

/* Of running the callback again. Only it knows how many slots lie outside the object. */
static size_t cost_of_retracing(struct slot_logger *logger)
{
    if (!logger->retracing_cost) {
        struct ramp_visitor counter =
            visitor_new(logger->tracer.visitor.space, ignore_edge, ignore_ambiguous);
        if (logger->piece.shape->outside_slots)
            scan_piece_slowly(&counter, &logger->piece);
        logger->retracing_cost =
            1 + max_size(logger->piece.to, counter.visited * WORD_SIZE) / TRACED_BYTES_A_SLOT;
    }
    return logger->retracing_cost;
}

/* Only a traced object's callback knows whether a word is still a slot, so its owner is logged. A
 * frame may be gone by the time of the move. */
ALWAYS_INLINE size_t log_edge(struct ramp_visitor *visitor, const void *slot, size_t target)
{
    if (!(tag_of(&visitor->map, block_at(target)) & TAG_LEAVING))
        return target;
    struct slot_logger *logger = (struct slot_logger *)visitor;
    const struct piece *piece = &logger->piece;
    struct leaving *leaving = &visitor->space->blocks[block_at(target)].leaving;
    if (!piece->shape && visitor->source == ROOT_FRAME)
        leaving->cost = BLOCK_STAYS;
    else if (piece->shape && piece->shape->kind == CELL_TRACED)
        append(logger->evacuation, leaving, piece->object, cost_of_retracing(logger));
    else
        append(logger->evacuation, leaving, (uintptr_t)slot - visitor->map.start, 1);
    return target;
}

static size_t visit_edge(struct ramp_visitor *visitor, const void *slot, size_t target)
{
    return log_edge(visitor, slot, target);
}

static void visit_ambiguous(struct ramp_visitor *visitor, size_t offset)
{
    evacuation_keep_in_place(visitor->space, offset);
}

static void scan(struct ramp_visitor *visitor, const struct piece *piece)
{
    struct slot_logger *logger = (struct slot_logger *)visitor;
    logger->piece = *piece;
    logger->retracing_cost = 0;
    tracer_scan(&logger->tracer, log_edge, visit_ambiguous, piece);
    logger->piece.shape = NULL;
}

static void scan_entry(struct tracer *tracer, work_entry entry)
{
    struct piece piece = tracer_piece(tracer, entry);
    scan(&tracer->visitor, &piece);
}

static bool drain(struct tracer *tracer, size_t budget, const uint32_t *stop)
{
    return tracer_drain(tracer, budget, stop, scan_entry, NULL);
}

static void scan_cards(struct tracer *tracer, block_index block, uint64_t mask)
{
    cards_walk(&tracer->visitor, block, mask, CARD_LIVE, scan);
}

void slot_logger_begin(struct slot_logger *logger, struct collector *collector, bool in_pause)
{
    static const struct tracer_rules rules = {drain, scan_entry, scan_cards, NULL, FOR_MAJOR};
    tracer_begin(&logger->tracer, &rules,
                 visitor_new(collector->space, visit_edge, visit_ambiguous),
                 &collector->marker->grey);
    logger->tracer.deferred = in_pause ? NULL : &collector->marker->deferred;
    logger->evacuation = &collector->evacuation;
    logger->piece.shape = NULL;
}

static void replay_slot(struct ramp_visitor *visitor, size_t slot)
{
    if (slot >= visitor->space->capacity) {
        records_visit_one((ramp_word *)space_address(&visitor->map, slot), visitor);
        return;
    }
    size_t owner = cells_find(visitor->space, slot);
    if (!owner || !has_start(&visitor->map, owner))
        return;
    struct piece piece = whole_object(visitor->space, owner);
    if (piece.shape->kind != CELL_TRACED) {
        piece.from = slot - owner;
        piece.to = piece.from + WORD_SIZE;
    }
    scan_piece_slowly(visitor, &piece);
}

void slot_log_replay(const struct evacuation *evacuation, struct ramp_visitor *visitor,
                     block_index block)
{
    const struct slot_chunk *log = evacuation->log;
    for (uint32_t at = visitor->space->blocks[block].leaving.chunk; at; at = log[at].next) {
        for (size_t index = 0; index < log[at].count; index++)
            __builtin_prefetch(space_address(&visitor->map, log[at].slots[index]), 1);
        for (size_t index = 0; index < log[at].count; index++)
            replay_slot(visitor, log[at].slots[index]);
    }
}
