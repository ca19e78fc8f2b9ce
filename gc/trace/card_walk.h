/* The objects on a block's dirty cards. */
#ifndef RAMPGC_GC_TRACE_CARD_WALK_H
#define RAMPGC_GC_TRACE_CARD_WALK_H

#include "gc/trace/scan.h"

enum card_objects {
    CARD_LIVE,   /* old, and not known to be dead: a dead object's references dangle */
    CARD_MARKED, /* the others will be scanned whole if the marker reaches them */
};

typedef void piece_fn(struct ramp_visitor *visitor, const struct piece *piece);

/* Acquire: see cells_make_old. */
ALWAYS_INLINE uint64_t card_objects_in(const struct bits *bits, bool by_marks)
{
    return by_marks ? LOAD(bits->marks) : LOAD_ACQUIRE(bits->starts);
}

#define SIFTED_BYTES ((size_t)128)
#define SIFT_LOOKAHEAD 1024
typedef uintptr_t __attribute__((vector_size(16), aligned(WORD_SIZE), may_alias)) word_pair;

/* Whether any of the words at `at` points into the heap, but outside [from, to). Then it lies past
 * an odd number of the four bounds. The loads needn't be atomic: a word that is being written will
 * be on a dirty card again. */
__attribute__((no_sanitize("thread"))) static inline bool
card_leads_out(const struct ramp_visitor *visitor, size_t at, size_t from, size_t to)
{
    const uintptr_t start = visitor->map.start;
    const word_pair *pairs = (word_pair *)space_address(&visitor->map, at);
    __builtin_prefetch((char *)pairs + SIFT_LOOKAHEAD);
    __builtin_prefetch((char *)pairs + SIFT_LOOKAHEAD + SIFTED_BYTES / 2);
    word_pair signs = {0, 0};
#pragma GCC unroll 8
    for (size_t pair = 0; pair < SIFTED_BYTES / sizeof *pairs; pair++) {
        word_pair offsets = (pairs[pair] & visitor->values.address_mask) - start;
        signs |= offsets ^ (offsets - visitor->map.size) ^ (offsets - from) ^ (offsets - to);
    }
    return (intptr_t)(signs[0] | signs[1]) < 0;
}

/* Where nothing moves, a word that points into the same run of objects says nothing new. Most do,
 * on a page that is dirty only because its holes were allocated into. */
ALWAYS_INLINE void cards_sift(struct ramp_visitor *visitor, struct piece run, piece_fn *visit)
{
    if (!visitor->space->classes.moving) {
        size_t end = run.to;
        for (size_t at = run.from; end - at >= SIFTED_BYTES; at += SIFTED_BYTES) {
            if (card_leads_out(visitor, run.object + at, run.object, run.object + end))
                continue;
            run.to = at;
            if (run.from < run.to)
                visit(visitor, &run);
            run.from = at + SIFTED_BYTES;
        }
        run.to = end;
    }
    if (run.from < run.to)
        visit(visitor, &run);
}

/* Conservative objects that lie side by side make one piece, since a word is a word. A page that
 * the kernel reports is mostly such runs. `run` is a part of their block. */
ALWAYS_INLINE void cards_walk_conservative(struct ramp_visitor *visitor,
                                           const struct cell_class *class, struct piece run,
                                           bool by_marks, piece_fn *visit)
{
    size_t first = cell_around(class, run.from) / GRANULE;
    size_t end = run.to / GRANULE;
    uint64_t objects[BIT_WORDS_PER_BLOCK] = {0};
    uint64_t others[BIT_WORDS_PER_BLOCK] = {0};
    for (size_t word = first / 64; word * 64 < end; word++) {
        objects[word] = card_objects_in(bits_at(&visitor->map, run.object) + word, by_marks);
        others[word] = class->cell_starts[word] & ~objects[word];
    }
    while ((first = bitmap_find(objects, first, end, true)) < end) {
        size_t cell = cell_in_granule(class, first);
        first = bitmap_find(others, first, end, true);
        size_t stop =
            first < end ? cell_in_granule(class, first) : min_size(run.to, class->cells_end);
        size_t from = max_size(run.from, cell) - cell;
        cards_sift(visitor, (struct piece){run.shape, run.object + cell, from, stop - cell}, visit);
    }
}

/* The part of a cell that lies in [from, to), which count from the block or span at `base`. A
 * traced object is given whole, and only once. */
ALWAYS_INLINE void cards_visit_cell(struct ramp_visitor *visitor, const struct cell_class *class,
                                    struct piece run, size_t cell, size_t size, size_t *last_whole,
                                    piece_fn *visit)
{
    struct piece piece = {shape_of(visitor->space, class, run.object + cell), run.object + cell,
                          excess(run.from, cell), min_size(run.to - cell, size)};
    if (UNLIKELY(piece.shape->kind == CELL_TRACED)) {
        if (has_conservative_cards(piece.shape, size)) {
            piece.shape = &conservative_shape;
        } else if (cell == *last_whole) {
            return;
        } else {
            *last_whole = cell;
            piece.from = 0;
            piece.to = size;
        }
    }
    visit(visitor, &piece);
}

/* Calls `visit` for the part of each such object that lies on the cards. Pass it by name, to have
 * it inlined. A conservative piece may go on through the objects that follow. */
ALWAYS_INLINE void cards_walk(struct ramp_visitor *visitor, block_index block, uint64_t mask,
                              enum card_objects which, piece_fn *visit)
{
    const struct space *space = visitor->space;
    const block_index head = head_of(space, block);
    const struct cell_class *class = class_of_block(space, head);
    const size_t base = block_offset(head);
    const struct bits *bits = bits_at(&visitor->map, base);
    const bool by_marks = which == CARD_MARKED || is_unswept(space, tag_of(&visitor->map, head));
    const struct cell_grid grid = cells_grid(space, head);
    size_t last_whole = SIZE_MAX;
    while (mask && class->shape.kind != CELL_LEAF && class->is_ready) {
        /* A run of cards. Adding its lowest bit carries through it. */
        uint64_t carried = mask + (mask & -mask);
        struct piece run = {&class->shape, base,
                            block_offset(block - head) + lowest_bit(mask) * CARD_SIZE,
                            block_offset(block - head) +
                                (carried ? lowest_bit(carried) : CARDS_PER_BLOCK) * CARD_SIZE};
        mask &= carried;
        if (class->shape.kind == CELL_CONSERVATIVE && class->size) {
            cards_walk_conservative(visitor, class, run, by_marks, visit);
            continue;
        }
        size_t first = class->size ? cell_around(class, run.from) : run.from - run.from % grid.size;
        size_t end = min_size(run.to, grid.end);
        for (size_t cell = first; cell < end; cell += grid.size)
            if (card_objects_in(bits + cell / GRANULE / 64, by_marks) & bit_at(cell))
                cards_visit_cell(visitor, class, run, cell, grid.size, &last_whole, visit);
    }
}

#endif
