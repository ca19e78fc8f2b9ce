/* The write barrier's slow path, for a store to a clean card. Scanning a card costs some twenty
 * times this call, so the card stays clean where no consumer could learn anything from it.
 * tests/models/barrier.pml is this against the harvester. */
#include "gc/mutator/mutator.h"
#include "gc/space/card_filter.h"
#include "gc/space/space.h"

/* A card that gets more stores than it has words is dirtied after all, to put them back on the fast
 * path. An entry holds the card's number above that count. */
static bool is_hot(struct ramp_mutator *mutator, size_t card)
{
    const uint32_t most = 2 * CARD_SIZE / WORD_SIZE;
    uint32_t *spared = &mutator->spared_cards[card % SPARED_CARDS];
    uint32_t count = *spared - (uint32_t)card * most;
    *spared = (uint32_t)card * most + (count < most - 1 ? count + 1 : 0);
    return count == most - 1;
}

void ramp_store_slow(struct ramp_mutator *mutator, const void *slot, uintptr_t value)
{
    struct space *space = mutator->space;
    size_t offset = (uintptr_t)slot - space->map.start;
    block_index block = block_at(offset);
    uint32_t tag = tag_of(&space->map, block);
    if ((tag & (TAG_YOUNG | TAG_TAIL)) == TAG_YOUNG && !LOAD(space->blocks[block].old_cells)) {
        /* The harvest passes over a block with nothing old in it, so one call can serve it all. */
        for (size_t card = 0; card < CARDS_PER_BLOCK; card += WORD_SIZE)
            STORE(*(ramp_word *)(space->cards + block * CARDS_PER_BLOCK + card),
                  0x0101010101010101);
        STORE(space->summaries[block], 1);
    } else if (cards_are_needed_for(space, value) || is_hot(mutator, offset / CARD_SIZE)) {
        mutator->dirtied_cards++;
        ramp_dirty(mutator, slot);
    }
}

void ramp_move_slots(struct ramp_mutator *mutator, void *to, const void *from, size_t count)
{
    /* A word at a time, because the marker must never see half of a reference. */
    ramp_word *target = to;
    const ramp_word *source = from;
    if ((uintptr_t)target < (uintptr_t)source)
        for (size_t word = 0; word < count; word++)
            STORE(target[word], LOAD(source[word]));
    else
        for (size_t word = count; word--;)
            STORE(target[word], LOAD(source[word]));
    for (size_t word = 0; word < count; word += CARD_SIZE / WORD_SIZE)
        ramp_dirty(mutator, target + word);
    if (count)
        ramp_dirty(mutator, target + count - 1);
}
