/* The write barrier's slow path, for a store to a clean card. Scanning a card costs some twenty
 * times this call, so the card stays clean where no consumer could learn anything from it.
 * tests/models/barrier.pml is this against the harvester. */
#include "gc/mutator/mutator.h"
#include "gc/space/card_filter.h"
#include "gc/space/space.h"

/* One such store in this many dirties its card after all. That soon puts a card that is written
 * often back on the fast path, with no table to look it up in. Scattered stores would go on to
 * dirty any number, with no allocation to bring on a minor, so it stops until the next. */
#define SPARED_STORES 64
#define MOST_NEEDLESS_CARDS 256

static inline bool spares_store(struct ramp_mutator *mutator)
{
    return ++mutator->spared_stores % SPARED_STORES ||
           mutator->spared_stores > (size_t)SPARED_STORES * MOST_NEEDLESS_CARDS;
}

/* The harvest passes over a block with nothing old in it, so one call can serve it all. */
static void dirty_all_cards(const struct space *space, block_index block)
{
    for (size_t card = 0; card < CARDS_PER_BLOCK; card += WORD_SIZE)
        STORE(*(ramp_word *)(space->cards + block * CARDS_PER_BLOCK + card), 0x0101010101010101);
}

/* Each instruction here keeps the processor from reaching the program's next cache miss. */
void ramp_store_slow(struct ramp_mutator *mutator, const void *slot, uintptr_t value)
{
    const struct space *space = mutator->space;
    if (!cards_are_needed_for(space, value) && spares_store(mutator))
        return;
    size_t offset = (uintptr_t)slot - space->map.start;
    block_index block = block_at(offset);
    uint32_t tag = tag_of(&space->map, block);
    if ((tag & (TAG_YOUNG | TAG_TAIL)) == TAG_YOUNG && !LOAD(space->blocks[block].old_cells)) {
        dirty_all_cards(space, block);
    } else {
        mutator->dirtied_cards++;
        STORE(space->cards[offset / CARD_SIZE], 1);
    }
    STORE(space->summaries[block], 1);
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
