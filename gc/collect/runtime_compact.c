/*
 * Compacting a runtime's heap, in the pause of a major that has left everything old and swept.
 *
 * Objects are taken from the top of the heap, and fill the holes of their size from the bottom,
 * until the two meet. One that wants another size moves wherever it is. Then the runtime updates
 * its references, while the cells that were left still say where their objects went.
 */
#include "bridge/scope.h"
#include "gc/collect/runtime.h"

#include <string.h>

/* Where objects of one size go next. */
struct destination {
    block_index block;
    size_t word;
    bool is_past_the_holes;
};

struct compaction {
    struct ramp_runtime *runtime;
    struct runtime_cells *cells;
    block_index end; /* of the blocks that were there */
    bool moves_all;
    size_t moved_bytes;
    struct destination destinations[RAMP_RUNTIME_SIZES];
};

static void put_bit(uint64_t *word, size_t object, bool value)
{
    STORE(*word, value ? *word | bit_at(object) : *word & ~bit_at(object));
}

static bool has_size(const struct compaction *compaction, block_index block,
                     const struct runtime_size *size)
{
    return class_of_block(compaction->cells->space, block) == size->class;
}

/* Moves the destination on to a block of its size below `below`, or else to a new one if allowed.
 */
static bool advance(struct compaction *compaction, struct runtime_size *size,
                    struct destination *destination, block_index below, bool may_grow)
{
    block_index block = destination->block + 1;
    while (!destination->is_past_the_holes && block < below && !has_size(compaction, block, size))
        block++;
    if (!destination->is_past_the_holes && block < below) {
        *destination = (struct destination){.block = block};
        return true;
    }
    if (!destination->is_past_the_holes)
        *destination = (struct destination){block - 1, BIT_WORDS_PER_BLOCK, false};
    if (!may_grow || !(block = runtime_blocks_take_new(compaction->cells, size)))
        return false;
    *destination = (struct destination){.block = block, .is_past_the_holes = true};
    return true;
}

/* A free cell for an object of that block, or 0 if it is no better off there. */
static size_t find_cell(struct compaction *compaction, struct runtime_size *size,
                        block_index source)
{
    const struct runtime_cells *cells = compaction->cells;
    struct destination *destination = &compaction->destinations[size - cells->sizes];
    bool must_move = compaction->moves_all || !has_size(compaction, source, size);
    if (!must_move && (destination->is_past_the_holes || destination->block >= source))
        return 0;
    do {
        for (; destination->block && destination->word < BIT_WORDS_PER_BLOCK; destination->word++) {
            size_t word = destination->block * BIT_WORDS_PER_BLOCK + destination->word;
            uint64_t holes = size->class->cell_starts[destination->word] & ~cells->live[word] &
                             ~cells->space->map.bits[word].marks;
            if (holes)
                return cell_of_bit(size->class, word, holes);
        }
    } while (
        advance(compaction, size, destination, must_move ? compaction->end : source, must_move));
    return 0;
}

static void set_old(struct runtime_cells *cells, size_t object, bool is_there)
{
    struct block *block = &cells->space->blocks[block_at(object)];
    struct runtime_size *size = size_of_block(cells, block_at(object));
    put_bit(&cells->live[word_at(object)], object, is_there);
    put_bit(&bits_at(&cells->space->map, object)->starts, object, is_there);
    block->old_cells = (uint16_t)(is_there ? block->old_cells + 1 : block->old_cells - 1);
    size->old_cells = is_there ? size->old_cells + 1 : size->old_cells - 1;
}

static void move(struct compaction *compaction, size_t from, size_t to)
{
    struct ramp_runtime *runtime = compaction->runtime;
    struct runtime_cells *cells = compaction->cells;
    const struct space_map *map = &cells->space->map;
    struct runtime_size *old_size = size_of_block(cells, block_at(from));
    struct runtime_size *new_size = size_of_block(cells, block_at(to));
    memcpy(space_address(map, to), space_address(map, from),
           min_size(old_size->class->size, new_size->class->size));
    set_old(cells, to, true);
    put_bit(&cells->pinned[word_at(to)], to, true);
    if (has_bit(cells->unprotected.granules, from)) {
        put_bit(&cells->unprotected.granules[word_at(from)], from, false);
        granule_set_add(&cells->unprotected, to);
    }
    if (has_bit(cells->keyed, from))
        weak_tables_follow(&runtime->weak_tables, from, to);
    runtime->config.moved(space_address(map, from), space_address(map, to), runtime->config.data);
    set_old(cells, from, false);
    put_bit(&bits_at(map, from)->marks, from, true);
    ((ramp_word *)space_address(map, from))[1] = map->start + to;

    if (new_size != old_size) {
        old_size->allocated--;
        new_size->allocated++;
        runtime->pace.kept.cells += (size_t)new_size->class->size - old_size->class->size;
    }
    runtime->status.moved_objects++;
    compaction->moved_bytes += new_size->class->size;
}

static void consider(struct compaction *compaction, size_t object)
{
    const struct ramp_runtime_config *config = &compaction->runtime->config;
    struct runtime_cells *cells = compaction->cells;
    size_t wanted = config->size_if_moved(space_address(&cells->space->map, object), config->data);
    struct runtime_size *size = cells->sizes;
    while (size < cells->sizes + cells->size_count && size->class->size < wanted)
        size++;
    if (!wanted || size == cells->sizes + cells->size_count)
        return;
    size_t cell = find_cell(compaction, size, block_at(object));
    if (cell)
        move(compaction, object, cell);
}

static void move_objects(struct compaction *compaction)
{
    const struct runtime_cells *cells = compaction->cells;
    for (size_t word = compaction->end * BIT_WORDS_PER_BLOCK; word-- > BIT_WORDS_PER_BLOCK;) {
        const struct cell_class *class =
            class_of_block(cells->space, (block_index)(word / BIT_WORDS_PER_BLOCK));
        for (uint64_t left = cells->live[word] & ~cells->pinned[word]; left; left &= left - 1)
            consider(compaction, cell_of_bit(class, word, left));
        boost_scope_poll_at(word, BIT_WORDS_PER_BLOCK);
    }
}

static void update_references(struct ramp_runtime *runtime)
{
    const struct ramp_runtime_config *config = &runtime->config;
    const struct space_map *map = &runtime->cells.space->map;
    runtime->is_compacting = true;
    for (size_t object = 0;
         (object = runtime_cells_next(&runtime->cells, object + GRANULE, map->size));)
        config->update(space_address(map, object), config->data);
    config->update_roots(config->data);
    runtime->is_compacting = false;
}

static void tidy_blocks(struct runtime_cells *cells)
{
    struct space *space = cells->space;
    lock_acquire(&space->lock);
    for (block_index block = 1; block < space->frontier; block++) {
        if (!tag_of(&space->map, block))
            continue;
        for (size_t word = block * BIT_WORDS_PER_BLOCK; word < (block + 1) * BIT_WORDS_PER_BLOCK;
             word++)
            cells->pinned[word] = space->map.bits[word].marks = 0;
        runtime_blocks_review(cells, block);
    }
    lock_release(&space->lock);
}

size_t runtime_compact(struct ramp_runtime *runtime, bool moves_all)
{
    struct compaction compaction = {.runtime = runtime,
                                    .cells = &runtime->cells,
                                    .end = block_at(runtime->cells.space->map.size),
                                    .moves_all = moves_all};
    for (size_t index = 0; index < RAMP_RUNTIME_SIZES; index++)
        compaction.destinations[index].is_past_the_holes = moves_all;
    move_objects(&compaction);
    update_references(runtime);
    tidy_blocks(&runtime->cells);
    remembered_review_bulk(&runtime->remembered);
    runtime->status.compactions++;
    return compaction.moved_bytes;
}

void *ramp_runtime_location(const struct ramp_runtime *runtime, const void *object)
{
    const struct space_map *map = &runtime->cells.space->map;
    size_t offset = (uintptr_t)object - map->start;
    bool has_moved = runtime->is_compacting && offset < map->size && has_mark(map, offset);
    return has_moved ? ((void *const *)object)[1] : (void *)object;
}
