/* One pause's evacuation. As in a minor, a moved object has a mark and no start, and its first word
 * says where it went. */
#include "gc/heap/cells.h"
#include "gc/heap/copier.h"
#include "gc/heap/hash.h"
#include "gc/heap/scan.h"

/* Slots, cells of up to 64 bytes, and the blocks themselves: some tenths of a millisecond. */
#define COST_A_PAUSE 8192
#define BYTES_A_COST 64
#define COST_A_BLOCK 4

static size_t leave_alone(struct ramp_visitor *visitor, const void *slot, size_t target)
{
    (void)visitor, (void)slot;
    return target;
}

static void pin(struct ramp_visitor *visitor, size_t offset)
{
    evacuation_keep_in_place(visitor->heap, offset);
}

static size_t follow(struct ramp_visitor *visitor, const void *slot, size_t target)
{
    (void)slot;
    bool moved = (tag_of(&visitor->map, block_at(target)) & TAG_LEAVING) &&
                 (bits_at(&visitor->map, target)->marks & bit_at(target));
    return moved ? *(ramp_word *)space_address(&visitor->map, target) : target;
}

static void visit_roots(struct ramp_visitor *visitor)
{
    size_t counts[ROOT_SOURCES] = {0};
    roots_visit(visitor, ROOTS_ALL, counts);
}

/* Where the heap has no room, the rest of the block stays. */
static void move_cells(struct copier *copier, block_index block)
{
    struct space *space = &copier->heap->space;
    struct cell_class *class = class_of_block(copier->heap, block);
    struct bits *bits = bits_at(&space->map, block_offset(block));
    for (size_t word = 0; word < BIT_WORDS_PER_BLOCK; word++) {
        while (bits[word].starts) {
            if (class->copy.cursor == class->copy.limit && !copier_start_run(copier, class))
                return;
            size_t from = block_offset(block) +
                          cell_in_granule(class, word * 64 + lowest_bit(bits[word].starts));
            size_t to = class->copy.cursor;
            class->copy.cursor += class->size;
            copy_cell(space_address(&space->map, to), space_address(&space->map, from),
                      class->size);
            if (tag_of(&space->map, block) & TAG_HASHED)
                hash_follow(space, from, to);
            *(ramp_word *)space_address(&space->map, from) = to;
            bits[word].starts &= ~bit_at(from);
            bits[word].marks |= bit_at(from);
            space->blocks[block].old_cells--;
        }
    }
}

static void update_copies(struct ramp_visitor *visitor, block_index block)
{
    const struct cell_class *class = class_of_block(visitor->heap, block);
    const struct bits *bits = bits_at(&visitor->map, block_offset(block));
    for (size_t word = 0; class->kind != CELL_LEAF && word < BIT_WORDS_PER_BLOCK; word++) {
        for (uint64_t moved = bits[word].marks; moved; moved &= moved - 1) {
            size_t from =
                block_offset(block) + cell_in_granule(class, word * 64 + lowest_bit(moved));
            scan_piece(visitor, follow,
                       (struct piece){class, follow(visitor, NULL, from), 0, class->size});
        }
    }
}

static void settle(struct ramp_heap *heap, block_index block)
{
    struct space *space = &heap->space;
    struct bits *bits = bits_at(&space->map, block_offset(block));
    for (size_t word = 0; word < BIT_WORDS_PER_BLOCK; word++)
        bits[word].marks = 0;
    STORE(space->map.tags[block], tag_of(&space->map, block) & ~(uint32_t)TAG_LEAVING);
    if (space->blocks[block].old_cells || heap->options.poison)
        poison_dead_cells(heap, block);
    lock_acquire(&space->lock);
    if (space->blocks[block].old_cells)
        cells_offer_block(space, class_of_block(heap, block), block);
    else
        space_free_blocks(space, block, 1);
    lock_release(&space->lock);
}

/* Moves the objects of the first blocks of the list, and returns the block after those. */
static block_index move_some(struct ramp_heap *heap, struct cycle *cycle, bool moving)
{
    struct copier copier = {.heap = heap};
    block_index block = heap->evacuation.leaving;
    for (size_t cost = 0; block && cost < COST_A_PAUSE; block = heap->space.blocks[block].next) {
        struct block *descriptor = &heap->space.blocks[block];
        cost += COST_A_BLOCK;
        if (!moving || descriptor->leaving.cost == BLOCK_STAYS ||
            hash_holds_in_place(&heap->space, tag_of(&heap->space.map, block))) {
            descriptor->leaving.chunk = 0;
            continue;
        }
        size_t cell_cost = round_up(class_of_block(heap, block)->size, BYTES_A_COST) / BYTES_A_COST;
        cost += descriptor->leaving.cost + descriptor->old_cells * cell_cost;
        move_cells(&copier, block);
    }
    copier_finish(&copier);
    cycle->evacuated_bytes += copier.bytes;
    return block;
}

void evacuate_some(struct ramp_heap *heap, struct cycle *cycle, bool moving)
{
    struct space *space = &heap->space;
    struct evacuation *evacuation = &heap->evacuation;
    struct ramp_visitor visitor = {heap, space->map, leave_alone, pin, 0};
    slot_log_scan_cards(heap, true, SIZE_MAX);
    visit_roots(&visitor);
    block_index rest = move_some(heap, cycle, moving);

    visitor.edge = follow;
    visit_roots(&visitor);
    for (block_index block = evacuation->leaving; block != rest;
         block = space->blocks[block].next) {
        update_copies(&visitor, block);
        slot_log_replay(&visitor, block);
    }
    while (evacuation->leaving != rest)
        settle(heap, cells_pop_block(space, &evacuation->leaving));
    if (rest)
        return;
    evacuation->recording = false;
    uint64_t mask;
    while (cards_take(heap, FOR_MARKER, &mask) || cards_take(heap, FOR_REMARK, &mask))
        continue;
}
