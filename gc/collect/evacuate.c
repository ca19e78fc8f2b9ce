/* One pause's evacuation. As in a minor, a moved object has a mark and no start, and its first word
 * says where it went. */
#include "gc/collect/collector.h"
#include "gc/refs/roots.h"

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
    evacuation_keep_in_place(visitor->space, offset);
}

static size_t follow(struct ramp_visitor *visitor, const void *slot, size_t target)
{
    (void)slot;
    bool moved = (tag_of(&visitor->map, block_at(target)) & TAG_LEAVING) &&
                 (bits_at(&visitor->map, target)->marks & bit_at(target));
    return moved ? *(ramp_word *)space_address(&visitor->map, target) : target;
}

/* Where the heap has no room, the rest of the block stays. */
static void move_cells(struct copier *copier, block_index block)
{
    struct space *space = copier->space;
    const struct cell_class *class = class_of_block(space, block);
    struct bits *bits = bits_at(&space->map, block_offset(block));
    for (size_t word = 0; word < BIT_WORDS_PER_BLOCK; word++) {
        while (bits[word].starts) {
            size_t from = block_offset(block) +
                          cell_in_granule(class, word * 64 + lowest_bit(bits[word].starts));
            if (!copier_move(copier, &space->map, class, tag_of(&space->map, block), from))
                return;
            bits[word].starts &= ~bit_at(from);
            bits[word].marks |= bit_at(from);
            space->blocks[block].old_cells--;
        }
    }
}

static void update_copies(struct ramp_visitor *visitor, block_index block)
{
    const struct cell_class *class = class_of_block(visitor->space, block);
    const struct bits *bits = bits_at(&visitor->map, block_offset(block));
    for (size_t word = 0; class->shape.kind != CELL_LEAF && word < BIT_WORDS_PER_BLOCK; word++) {
        for (uint64_t moved = bits[word].marks; moved; moved &= moved - 1) {
            size_t from =
                block_offset(block) + cell_in_granule(class, word * 64 + lowest_bit(moved));
            struct piece copy = whole_cell(visitor->space, class, follow(visitor, NULL, from));
            scan_piece(visitor, follow, pin, &copy);
        }
    }
}

static void settle(struct space *space, block_index block)
{
    struct bits *bits = bits_at(&space->map, block_offset(block));
    for (size_t word = 0; word < BIT_WORDS_PER_BLOCK; word++)
        bits[word].marks = 0;
    STORE(space->map.tags[block], tag_of(&space->map, block) & ~(uint32_t)TAG_LEAVING);
    poison_dead_cells(space, block);
    lock_acquire(&space->lock);
    if (space->blocks[block].old_cells)
        cells_offer_block(space, class_of_block(space, block), block);
    else
        space_free_blocks(space, block, 1);
    lock_release(&space->lock);
}

/* Moves the objects of the first blocks of the list, and returns the block after those. */
static block_index move_some(struct collector *collector, struct cycle *cycle, bool moving)
{
    struct space *space = collector->space;
    struct copier *copier = &collector->scavenge->threads[0]->copier;
    block_index block = collector->evacuation.leaving;
    copier_begin(copier, space);
    for (size_t cost = 0; block && cost < COST_A_PAUSE; block = space->blocks[block].next) {
        struct block *descriptor = &space->blocks[block];
        cost += COST_A_BLOCK;
        if (!moving || descriptor->leaving.cost == BLOCK_STAYS ||
            hash_holds_in_place(space, tag_of(&space->map, block))) {
            descriptor->leaving.chunk = 0;
            continue;
        }
        size_t cell_cost =
            round_up(class_of_block(space, block)->size, BYTES_A_COST) / BYTES_A_COST;
        cost += descriptor->leaving.cost + descriptor->old_cells * cell_cost;
        move_cells(copier, block);
    }
    copier_finish(copier);
    space_update_map(space);
    cycle->evacuated_bytes += copier->bytes;
    return block;
}

void evacuate_some(struct collector *collector, struct cycle *cycle, bool moving)
{
    struct space *space = collector->space;
    struct evacuation *evacuation = &collector->evacuation;
    struct ramp_visitor visitor = visitor_new(space, leave_alone, pin);
    size_t counts[ROOT_SOURCES] = {0};
    roots_visit_pinning(collector->refs, &visitor, ROOTS_UNTRACKED, counts);
    block_index rest = move_some(collector, cycle, moving);

    visitor.edge = follow;
    roots_visit_movable(collector->refs, &visitor, ROOTS_UNTRACKED, counts);
    for (block_index block = evacuation->leaving; block != rest;
         block = space->blocks[block].next) {
        update_copies(&visitor, block);
        slot_log_replay(evacuation, &visitor, block);
    }
    while (evacuation->leaving != rest)
        settle(space, block_list_pop(space, &evacuation->leaving));
    if (!rest) {
        space->recording = false;
        cards_drop(space, FOR_MAJOR);
    }
}
