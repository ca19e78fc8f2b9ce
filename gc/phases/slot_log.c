/* For each block that is to leave, the slots that may point into it. */
#include "gc/dirty/card_walk.h"
#include "gc/heap/cells.h"
#include "gc/heap/scan.h"

#define SLOTS_A_CHUNK 7
/* In slots. One that is this popular would take a pause to itself, for 16 KiB. */
#define LARGEST_COST 8192
#define TRACED_BYTES_A_SLOT 64

struct slot_chunk {
    uint32_t next;
    uint32_t count;
    size_t slots[SLOTS_A_CHUNK];
};

struct recorder {
    struct ramp_visitor visitor;
    struct piece piece;
    size_t scanned;
};

bool slot_log_open(struct ramp_heap *heap)
{
    struct evacuation *evacuation = &heap->evacuation;
    size_t size = max_size(heap->space.map.size / 4, MIB);
    evacuation->chunk_count = (uint32_t)min_size(size / sizeof *evacuation->log, UINT32_MAX);
    evacuation->chunks_used = 1;
    evacuation->log = memory_map(evacuation->chunk_count * sizeof *evacuation->log);
    return evacuation->log;
}

void slot_log_close(struct ramp_heap *heap)
{
    struct evacuation *evacuation = &heap->evacuation;
    memory_unmap(evacuation->log, evacuation->chunk_count * sizeof *evacuation->log);
    evacuation->log = NULL;
}

void evacuation_keep_in_place(struct ramp_heap *heap, size_t offset)
{
    if (tag_of(&heap->space.map, block_at(offset)) & TAG_LEAVING)
        heap->space.blocks[block_at(offset)].leaving.cost = BLOCK_STAYS;
}

void evacuation_keep_watched(struct ramp_heap *heap, const struct watch *list)
{
    for (const struct watch *watch = list->next; watch != list; watch = watch->next)
        if (watch->object)
            evacuation_keep_in_place(heap, watch->object - heap->space.map.start);
}

static void append(struct ramp_heap *heap, struct leaving *leaving, size_t slot, size_t cost)
{
    struct evacuation *evacuation = &heap->evacuation;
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

/* Only a traced object's callback knows whether a word is still a slot, so its owner is logged. */
ALWAYS_INLINE size_t record_edge(struct ramp_visitor *visitor, const void *slot, size_t target)
{
    if (!(tag_of(&visitor->map, block_at(target)) & TAG_LEAVING))
        return target;
    struct ramp_heap *heap = visitor->heap;
    const struct piece *piece = &((struct recorder *)visitor)->piece;
    struct leaving *leaving = &heap->space.blocks[block_at(target)].leaving;
    if (piece->class->kind == CELL_TRACED)
        append(heap, leaving, piece->object,
               1 + object_size(heap, piece->class, piece->object) / TRACED_BYTES_A_SLOT);
    else
        append(heap, leaving, (uintptr_t)slot - visitor->map.start, 1);
    return target;
}

static size_t visit_edge(struct ramp_visitor *visitor, const void *slot, size_t target)
{
    return record_edge(visitor, slot, target);
}

static void visit_ambiguous(struct ramp_visitor *visitor, size_t offset)
{
    evacuation_keep_in_place(visitor->heap, offset);
}

static void scan(struct ramp_visitor *visitor, const struct piece *piece)
{
    struct recorder *recorder = (struct recorder *)visitor;
    recorder->piece = *piece;
    recorder->scanned += piece->to - piece->from;
    scan_piece(visitor, record_edge, *piece);
}

static size_t scan_cards(struct ramp_heap *heap, block_index block, uint64_t mask)
{
    struct recorder recorder = {.visitor = {heap, heap->space.map, visit_edge, visit_ambiguous, 0}};
    cards_walk(&recorder.visitor, block, mask, CARD_LIVE, scan);
    return recorder.scanned + CARD_SIZE;
}

size_t slot_log_scan_cards(struct ramp_heap *heap, bool in_pause, size_t budget)
{
    size_t scanned = 0;
    while (scanned < budget && (in_pause || !LOAD(heap->world.stopping))) {
        uint64_t mask;
        block_index block = cards_take(heap, FOR_MARKER, &mask);
        if (!block && in_pause)
            block = cards_take(heap, FOR_REMARK, &mask);
        if (!block)
            break;
        scanned += scan_cards(heap, block, mask);
    }
    return scanned;
}

/* Only a start makes a block worth looking at, since a mutator may be setting up any other. A large
 * object's blocks become cards, to be scanned a step at a time. */
size_t slot_log_scan_block(struct ramp_heap *heap, block_index block)
{
    const struct bits *bits = bits_at(&heap->space.map, block_offset(block));
    uint64_t starts = 0;
    for (size_t word = 0; word < BIT_WORDS_PER_BLOCK; word++)
        starts |= bits[word].starts;
    if (!starts)
        return 0;
    struct piece piece = whole_object(heap, block_offset(block));
    if (piece.class->kind == CELL_LEAF)
        return 0;
    if (piece.class->size && !piece.class->outside_slots)
        return scan_cards(heap, block, UINT64_MAX);
    cards_make_grey(heap, piece.object, piece.object + max_size(piece.to, BLOCK_SIZE));
    return 0;
}

void slot_log_replay(struct ramp_visitor *visitor, block_index block)
{
    const struct ramp_heap *heap = visitor->heap;
    const struct slot_chunk *log = heap->evacuation.log;
    for (uint32_t at = heap->space.blocks[block].leaving.chunk; at; at = log[at].next) {
        for (size_t index = 0; index < log[at].count; index++)
            __builtin_prefetch(space_address(&visitor->map, log[at].slots[index]), 1);
        for (size_t index = 0; index < log[at].count; index++) {
            size_t slot = log[at].slots[index];
            size_t owner = cells_find(heap, slot);
            if (owner && has_start(&visitor->map, owner))
                scan_piece_slowly(visitor,
                                  (struct piece){class_of_block(heap, block_at(owner)), owner,
                                                 slot - owner, slot - owner + WORD_SIZE});
        }
    }
}
