#include "gc/space/runtime_cells.h"

#include "gc/os/check.h"

#include <errno.h>
#include <stdio.h>

static bool needs_no_bumps(void *context, uint32_t ids)
{
    (void)context, (void)ids;
    return true;
}

static bool add_size(struct runtime_cells *cells, size_t bytes)
{
    struct space *space = cells->space;
    struct ramp_layout_spec spec = {.struct_size = sizeof spec, .name = "runtime"};
    uint32_t id;
    uint32_t number = layouts_register(space, &spec, bytes, needs_no_bumps, NULL, &id) == 0
                          ? layouts_earn_class(space, id)
                          : CLASS_NONE;
    uint64_t *offered = space_add_table(space, 1);
    if (!number || !offered)
        return false;
    if (!cells->size_count)
        cells->first_class = number;
    ASSERT(LAYOUTS, number == cells->first_class + cells->size_count);
    const struct cell_class *class = &space->classes.each[number];
    cells->sizes[cells->size_count++] = (struct runtime_size){
        .class = class, .cells_per_block = class->cells_end / class->size, .offered = offered};
    return true;
}

int runtime_cells_create(struct runtime_cells *cells, struct space *space, const size_t *sizes,
                         size_t count)
{
    cells->space = space;
    uint64_t **for_granules[] = {&cells->live, &cells->dead, &cells->keyed, &cells->pinned};
    uint64_t **for_blocks[] = {&cells->young_blocks, &cells->inherited, &cells->unswept};
    cells->cell_sizes = space_add_table(space, 8 * sizeof *cells->cell_sizes);
    bool made = cells->cell_sizes && granule_set_create(&cells->unprotected, space);
    for (size_t table = 0; made && table < sizeof for_granules / sizeof *for_granules; table++)
        made = (*for_granules[table] = space_add_table(space, GRANULES_PER_BLOCK));
    for (size_t table = 0; made && table < sizeof for_blocks / sizeof *for_blocks; table++)
        made = (*for_blocks[table] = space_add_table(space, 1));
    for (size_t index = 0; made && index < count; index++)
        made = add_size(cells, sizes[index]);
    return made ? 0 : -ENOMEM;
}

/* Acquire, for a thread that looks while another fills its allocator: see allocator_fill. */
static uint64_t live_in(const struct runtime_cells *cells, size_t word)
{
    return LOAD_ACQUIRE(cells->live[word]);
}

/* Another thread may be writing the word, of an object that this one knows nothing about. */
__attribute__((no_sanitize("thread"))) static bool is_in_use(const struct space *space, size_t cell)
{
    return *(const volatile ramp_word *)space_address(&space->map, cell);
}

bool runtime_cells_is_object(const struct runtime_cells *cells, size_t offset)
{
    const struct space *space = cells->space;
    if (!space_has_reached(space, offset) || !(live_in(cells, word_at(offset)) & bit_at(offset)))
        return false;
    size_t within = offset % BLOCK_SIZE;
    return cell_around(class_of_block(space, block_at(offset)), within) == within &&
           is_in_use(space, offset);
}

size_t runtime_cells_next(const struct runtime_cells *cells, size_t from, size_t end)
{
    const struct space *space = cells->space;
    uint64_t wanted = ~(bit_at(from) - 1);
    for (size_t word = word_at(from); word < word_at(end); word++, wanted = UINT64_MAX) {
        for (uint64_t left = live_in(cells, word) & wanted; left; left &= left - 1) {
            block_index block = (block_index)(word / BIT_WORDS_PER_BLOCK);
            size_t cell = cell_of_bit(class_of_block(space, block), word, left);
            if (is_in_use(space, cell))
                return cell;
        }
    }
    return 0;
}

/* In cells. */
struct block_outcome {
    size_t aged;
    size_t fresh_promoted;
    size_t aged_promoted;
    size_t young_dead;
    size_t old_dead;
};

/* Only what changes is written, so that the child of a fork goes on sharing the rest. */
static void settle_word(struct runtime_cells *cells, size_t word, uint64_t trusted,
                        uint64_t tenured, struct block_outcome *outcome)
{
    const struct space_map *map = &cells->space->map;
    struct bits *bits = &map->bits[word];
    const uint64_t old = bits->starts;
    const uint64_t live = cells->live[word];
    const uint64_t kept = bits->marks | (old & trusted);
    if (bits->marks)
        STORE(bits->marks, 0);
    if (live == old && kept == old)
        return;
    ASSERT(MARKING, !(kept & ~live));
    const uint64_t aged = map->aged[word];
    const uint64_t dead = live & ~kept;
    const uint64_t young = kept & ~old;
    const uint64_t promoted = young & (aged | tenured);
    if (young) {
        outcome->aged += count_bits(young & ~promoted);
        outcome->fresh_promoted += count_bits(promoted & ~aged);
        outcome->aged_promoted += count_bits(promoted & aged);
    }
    if (young || aged)
        STORE(map->aged[word], young & ~promoted);
    if (promoted || (dead & old))
        STORE(bits->starts, (old & kept) | promoted);
    if (!dead)
        return;
    outcome->young_dead += count_bits(dead & ~old);
    outcome->old_dead += dead & old ? count_bits(dead & old) : 0;
    cells->dead[word] = dead;
    STORE(cells->live[word], kept);
    if (cells->unprotected.granules[word] & dead)
        STORE(cells->unprotected.granules[word], cells->unprotected.granules[word] & kept);
}

static void settle_block(struct runtime_cells *cells, block_index block, bool is_major,
                         bool tenures, struct settlement *settlement)
{
    struct block_outcome outcome = {0};
    for (size_t word = 0; word < BIT_WORDS_PER_BLOCK; word++)
        settle_word(cells, block * BIT_WORDS_PER_BLOCK + word, is_major ? 0 : UINT64_MAX,
                    tenures ? UINT64_MAX : 0, &outcome);
    struct block *descriptor = &cells->space->blocks[block];
    struct runtime_size *size = size_of_block(cells, block);
    size_t promoted = outcome.fresh_promoted + outcome.aged_promoted;
    size->old_cells += promoted - outcome.old_dead;
    size->aged_cells += outcome.aged - descriptor->aged_cells;
    size->freed += outcome.young_dead + outcome.old_dead;
    if (promoted != outcome.old_dead || outcome.aged != descriptor->aged_cells) {
        descriptor->old_cells = (uint16_t)(descriptor->old_cells + promoted - outcome.old_dead);
        descriptor->aged_cells = (uint16_t)outcome.aged;
    }
    size_t bytes = size->class->size;
    settlement->fresh_survivors += (outcome.aged + outcome.fresh_promoted) * bytes;
    settlement->aged_survivors += outcome.aged_promoted * bytes;
    settlement->promoted += promoted * bytes;
    settlement->young_freed += outcome.young_dead * bytes;
    settlement->old_freed += outcome.old_dead * bytes;

    bitmap_fill(cells->young_blocks, block, block + 1, outcome.aged);
    if (outcome.young_dead || outcome.old_dead)
        runtime_blocks_note_unswept(cells, block);
    runtime_blocks_review(cells, block);
}

struct settlement runtime_cells_settle(struct runtime_cells *cells, bool is_major, bool tenures)
{
    struct space *space = cells->space;
    struct settlement settlement = {0};
    lock_acquire(&space->lock);
    ASSERT(THE_DEAD, !cells->backlog);
    const uint64_t *blocks = is_major ? space->taken : cells->young_blocks;
    for (size_t block = 1;
         (block = bitmap_find(blocks, block, space->frontier, true)) < space->frontier; block++)
        if (tag_of(&space->map, (block_index)block))
            settle_block(cells, (block_index)block, is_major, tenures, &settlement);
    lock_release(&space->lock);
    return settlement;
}
