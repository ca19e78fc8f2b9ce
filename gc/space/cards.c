#include "gc/space/cards.h"

#include "gc/space/cells.h"

#include <string.h>

ALWAYS_INLINE void prefetch_first_card(const struct space *space, enum card_consumer consumer,
                                       block_index block)
{
    if (!block)
        return;
    const struct block *descriptor = &space->blocks[block];
    size_t card = block_offset(block) + lowest_bit(descriptor->cards[consumer]) * CARD_SIZE;
    for (size_t line = 0; line < CARD_SIZE; line += CACHE_LINE_SIZE)
        __builtin_prefetch(space_address(&space->map, card + line));
    __builtin_prefetch(bits_at(&space->map, card));
    __builtin_prefetch(&space->blocks[descriptor->next_dirty[consumer]]);
}

block_index cards_take(struct space *space, enum card_consumer consumer, uint64_t *mask)
{
    block_index block = space->dirty.first[consumer];
    if (!block)
        return 0;
    struct block *descriptor = &space->blocks[block];
    STORE(space->dirty.first[consumer], descriptor->next_dirty[consumer]);
    *mask = descriptor->cards[consumer];
    descriptor->cards[consumer] = 0;
    prefetch_first_card(space, consumer, descriptor->next_dirty[consumer]);
    return block;
}

void cards_drop(struct space *space, enum card_consumer consumer)
{
    for (block_index *first = &space->dirty.first[consumer]; *first;
         *first = space->blocks[*first].next_dirty[consumer])
        space->blocks[*first].cards[consumer] = 0;
}

/* A large object that is scanned whole has all its cards become its first. */
static void add_scannable(struct space *space, enum card_consumer consumer, block_index block,
                          uint64_t mask)
{
    block_index head = head_of(space, block);
    const struct cell_class *class = class_of_block(space, head);
    const struct shape *shape = &class->shape;
    if (shape->kind == CELL_LEAF || !mask)
        return;
    bool large = !class->size && !class->medium_size;
    shape = large ? shape_of(space, class, block_offset(head)) : shape;
    if (has_conservative_cards(shape, cell_size_of(space, class, block_offset(head)))) {
        if (consumer == FOR_MINOR)
            space->dirty.any_conservative = true;
    } else if (large && shape->kind == CELL_TRACED) {
        block = head;
        mask = 1;
    }
    struct block *descriptor = &space->blocks[block];
    if (!descriptor->cards[consumer]) {
        descriptor->next_dirty[consumer] = space->dirty.first[consumer];
        STORE(space->dirty.first[consumer], block);
    }
    descriptor->cards[consumer] |= mask;
}

void cards_make_grey(struct space *space, size_t from, size_t to)
{
    for (block_index block = block_at(from); block_offset(block) < to; block++) {
        size_t base = block_offset(block);
        add_scannable(
            space, FOR_MAJOR, block,
            bit_range(excess(from, base) / CARD_SIZE, round_up(to - base, CARD_SIZE) / CARD_SIZE));
    }
}

void cards_remember(const struct space *space, size_t from, size_t to)
{
    for (size_t card = from / CARD_SIZE; card * CARD_SIZE < to; card++) {
        STORE(space->cards[card], 1);
        STORE(space->summaries[card / CARDS_PER_BLOCK], 1);
    }
}

/* Gathers eight bytes that are 0 or 1 into eight bits, and clears them. */
static uint64_t take_eight(uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    if (word)
        memset(bytes, 0, sizeof word);
    return word * 0x0102040810204080 >> 56;
}

static void harvest_block(struct space *space, block_index block)
{
    uint8_t *cards = space->cards + block * CARDS_PER_BLOCK;
    uint64_t mask = 0;
    for (size_t card = 0; card < CARDS_PER_BLOCK; card += 8)
        mask |= take_eight(cards + card) << card;
    /* What a young object holds is found when the object is, and a free block has no old cells. */
    if (!space->blocks[head_of(space, block)].old_cells)
        return;
    add_scannable(space, FOR_MINOR, block, mask);
    if (space_rescans_cards(space))
        add_scannable(space, FOR_MAJOR, block, mask);
}

void cards_harvest(struct space *space)
{
    space->dirty.any_conservative = false;
    for (block_index group = 0; group < space->frontier; group += 8)
        for (uint64_t dirty = take_eight(space->summaries + group); dirty; dirty &= dirty - 1)
            harvest_block(space, group + (block_index)lowest_bit(dirty));
}
