#include "gc/space/classes.h"

#include "gc/os/check.h"
#include "gc/space/bitmap.h"

/* About a quarter apart, and each nearly divides a block. */
static const uint16_t coarse_sizes[] = {320,  384,  448,  512,  640,  768,  896,  1024, 1248,
                                        1488, 1808, 2048, 2336, 2720, 3264, 4096, 5456, 8192};
/* In KiB. Between these, and beyond, whole blocks waste no more. */
static const uint8_t medium_sizes[] = {10, 12, 14, 20, 24, 28, 40, 56};

_Static_assert(SMALL_STEPS == FINE_STEPS + sizeof coarse_sizes / sizeof *coarse_sizes &&
                   LARGE_STEP == SMALL_STEPS + sizeof medium_sizes,
               "a step for each size");

uint32_t size_step(size_t size)
{
    if (size <= RAMP_INLINE_SIZE)
        return (uint32_t)(round_up(max_size(size, GRANULE), WORD_SIZE) / WORD_SIZE - 2);
    /* Counted, since a search would be mispredicted. */
    uint32_t step = 0;
    if (size <= LARGEST_CELL) {
        for (uint32_t each = 0; each < SMALL_STEPS - FINE_STEPS; each++)
            step += coarse_sizes[each] < (uint16_t)size;
        return FINE_STEPS + step;
    }
    for (uint32_t each = 0; each < sizeof medium_sizes; each++)
        step += medium_sizes[each] * KIB < size;
    bool wastes_less =
        step < sizeof medium_sizes && medium_sizes[step] * KIB < round_up(size, BLOCK_SIZE);
    return wastes_less ? SMALL_STEPS + step : LARGE_STEP;
}

size_t size_of_step(uint32_t step)
{
    if (step < FINE_STEPS)
        return (step + 2) * WORD_SIZE;
    if (step < SMALL_STEPS)
        return coarse_sizes[step - FINE_STEPS];
    return step < LARGE_STEP ? medium_sizes[step - SMALL_STEPS] * KIB : 0;
}

static const uint8_t kinds_of_sorts[SORTS / 2] = {CELL_LEAF, CELL_CONSERVATIVE, CELL_MIXED};

uint32_t classes_first_shared(const struct classes *classes, const struct shape *shape,
                              bool never_moves)
{
    uint32_t kind = 0;
    while (kinds_of_sorts[kind] != shape->kind && kinds_of_sorts[kind] != CELL_MIXED)
        kind++;
    return FIRST_SHARED_CLASS + (2 * kind + (classes->moving && !never_moves)) * SIZE_STEPS;
}

/* Where the kernel reports whole pages, each minor scans the old cells around a hole. */
static void set_least_room(const struct classes *classes, struct cell_class *class)
{
    bool costly = classes->has_costly_holes && class->shape.kind != CELL_LEAF;
    class->least_room = class->cells_end / 16 * (costly ? 4 : 1);
}

/* `overhead` is what each cell needs at the block's end. */
static void lay_out_cells(const struct classes *classes, struct cell_class *class, size_t size,
                          size_t overhead)
{
    class->size = (uint32_t)size;
    class->reciprocal = (uint32_t)(((uint64_t)1 << 32) / size + 1);
    class->cells_end = (uint32_t)(BLOCK_SIZE / (size + overhead) * size);
    for (size_t offset = 0; offset < class->cells_end; offset += size)
        class->cell_starts[offset / GRANULE / 64] |= bit_at(offset);
    set_least_room(classes, class);
}

void classes_set_costly_holes(struct classes *classes, bool costly)
{
    classes->has_costly_holes = costly && !classes->moving;
    for (uint32_t number = 0; number < classes->count; number++)
        if (classes->each[number].size)
            set_least_room(classes, &classes->each[number]);
}

void classes_prepare_shared(struct classes *classes, uint32_t number)
{
    struct cell_class *class = &classes->each[number];
    if (class->is_ready)
        return;
    uint32_t sort = (number - FIRST_SHARED_CLASS) / SIZE_STEPS;
    uint32_t step = (number - FIRST_SHARED_CLASS) % SIZE_STEPS;
    class->shape = (struct shape){.kind = kinds_of_sorts[sort / 2], .tail = NO_TAIL};
    if (step < SMALL_STEPS) {
        class->moves = sort % 2;
        lay_out_cells(classes, class, size_of_step(step), step < FINE_STEPS ? sizeof(uint32_t) : 0);
    } else if (step < LARGE_STEP) {
        class->medium_size = (uint32_t)size_of_step(step);
        do
            class->span_blocks++;
        while (class->span_blocks * BLOCK_SIZE % class->medium_size);
    }
    STORE_RELEASE(class->is_ready, true);
}

uint32_t classes_add_own(struct classes *classes, const struct shape *shape, size_t size,
                         uint32_t layout, bool never_moves)
{
    uint32_t number = classes->first_free;
    if (shape->kind == CELL_WEAK || shape->kind == CELL_EPHEMERON)
        number = shape->kind == CELL_WEAK ? CLASS_WEAK : CLASS_EPHEMERON;
    else if (number)
        classes->first_free = classes->each[number].next_free;
    else if ((number = classes->count) == MAX_CLASSES)
        return CLASS_NONE;

    struct cell_class *class = &classes->each[number];
    ASSERT(LAYOUTS, !class->is_ready && size <= LARGEST_CELL);
    *class = (struct cell_class){.shape = *shape, .layout = layout};
    class->moves = classes->moving && !never_moves;
    class->shape.references &= bit_range(0, size / WORD_SIZE);
    class->shape.values &= bit_range(0, size / WORD_SIZE);
    if (class->shape.kind == CELL_REFERENCES && !class->shape.references)
        class->shape.kind = CELL_LEAF;
    lay_out_cells(classes, class, size, 0);
    STORE_RELEASE(class->is_ready, true);
    STORE(classes->count, (uint32_t)max_size(classes->count, number + 1));
    return number;
}

void classes_remove_own(struct classes *classes, uint32_t number)
{
    struct cell_class *class = &classes->each[number];
    ASSERT(LAYOUTS, !class->partial && !class->sparse_nodes && !class->young);
    STORE(class->is_ready, false);
    class->next_free = classes->first_free;
    classes->first_free = number;
}
