#include "gc/heap/layout.h"

#include "gc/heap.h"
#include "gc/heap/bitmap.h"
#include "gc/phases/ephemerons.h"

#include <errno.h>
#include <stdio.h>

/* About a quarter apart, and each nearly divides a block. 0 stands for a large object. */
static const uint16_t coarse_sizes[] = {320,  384,  448,  512,  640,  768,  896,  1024, 1248, 1488,
                                        1808, 2048, 2336, 2720, 3264, 4096, 5456, 8192, 0};
_Static_assert(SIZE_STEPS == INLINE_STEPS + sizeof coarse_sizes / sizeof *coarse_sizes,
               "a step for each size");

uint32_t layout_size_step(size_t size)
{
    if (size <= RAMP_INLINE_SIZE)
        return size ? (uint32_t)((size - 1) / GRANULE) : 0;
    uint32_t step = 0;
    while (coarse_sizes[step] && coarse_sizes[step] < size)
        step++;
    return INLINE_STEPS + step;
}

static size_t step_size(uint32_t step)
{
    return step < INLINE_STEPS ? (step + 1) * GRANULE : coarse_sizes[step - INLINE_STEPS];
}

static void set_cell_size(struct cell_class *class, size_t size)
{
    class->size = (uint32_t)size;
    if (!size)
        return;
    class->reciprocal = (uint32_t)(((uint64_t)1 << 32) / size + 1);
    class->cells_end = (uint32_t)(BLOCK_SIZE / size * size);
    class->least_room = class->cells_end / 16;
    for (size_t offset = 0; offset < class->cells_end; offset += size)
        class->cell_starts[offset / GRANULE / 64] |= bit_at(offset);

    /* A sized layout's bitmaps may reach past its smaller cells. */
    class->references &= bit_range(0, size / WORD_SIZE);
    class->values &= bit_range(0, size / WORD_SIZE);
    if (class->kind == CELL_SLOTS && class->tail == NO_TAIL && !class->values)
        class->kind = class->references ? CELL_REFERENCES : CELL_LEAF;
}

static void add_built_in(struct cell_class *class, const char *name, enum cell_kind kind,
                         size_t size)
{
    class->kind = (uint8_t)kind;
    class->references = RAMP_WORD(struct ephemeron, key) | RAMP_WORD(struct ephemeron, value);
    class->tail = NO_TAIL;
    snprintf(class->name, sizeof class->name, "%s", name);
    set_cell_size(class, size);
}

static bool make_room(struct layouts *layouts, const struct window *window, size_t count)
{
    size_t size = count * sizeof *layouts->classes;
    return size <= layouts->region.size || region_resize_table(window, &layouts->region, size);
}

int layouts_create(struct layouts *layouts, struct window *window)
{
    layouts->region = window_carve(window, MAX_CLASSES * sizeof *layouts->classes);
    if (!make_room(layouts, window, FIRST_EMBEDDER_CLASS))
        return -errno;
    layouts->classes = (struct cell_class *)layouts->region.base;
    add_built_in(&layouts->classes[CLASS_WEAK], "weak", CELL_WEAK,
                 offsetof(struct ephemeron, next));
    add_built_in(&layouts->classes[CLASS_EPHEMERON], "ephemeron", CELL_EPHEMERON,
                 sizeof(struct ephemeron));
    layouts->count = FIRST_EMBEDDER_CLASS;
    return 0;
}

void layouts_destroy(struct layouts *layouts, const struct window *window)
{
    region_resize(window, &layouts->region, 0);
}

/* `words` is how many an object has at most. */
static bool is_consistent(const struct ramp_layout_spec *spec, size_t words)
{
    bool array = spec->kind == RAMP_ARRAY || spec->kind == RAMP_VALUE_ARRAY;
    size_t mapped_words = array ? spec->header_words : spec->kind == RAMP_BITMAP ? words : 0;
    bool traced = spec->kind == RAMP_TRACED;
    return spec->kind <= RAMP_TRACED && !(spec->references & spec->values) &&
           !((spec->references | spec->values) & ~bit_range(0, mapped_words)) &&
           spec->header_words <= (array ? min_size(words, NO_TAIL - 1) : 0) &&
           traced == (spec->trace != NULL) &&
           !(spec->flags & ~(unsigned)(RAMP_NEVER_MOVES | (traced ? RAMP_OUTSIDE_SLOTS : 0)));
}

static struct cell_class describe(const struct ramp_layout_spec *spec)
{
    static const uint8_t kinds[] = {
        [RAMP_LEAF] = CELL_LEAF,
        [RAMP_BITMAP] = CELL_SLOTS,
        [RAMP_ARRAY] = CELL_SLOTS,
        [RAMP_VALUE_ARRAY] = CELL_SLOTS,
        [RAMP_CONSERVATIVE] = CELL_CONSERVATIVE,
        [RAMP_TRACED] = CELL_TRACED,
    };
    bool array = spec->kind == RAMP_ARRAY || spec->kind == RAMP_VALUE_ARRAY;
    struct cell_class class = {
        .kind = kinds[spec->kind],
        .references = spec->references,
        .values = spec->values,
        .tail = array ? (uint32_t)spec->header_words : NO_TAIL,
        .tail_of_values = spec->kind == RAMP_VALUE_ARRAY,
        .never_moves = spec->flags & RAMP_NEVER_MOVES,
        .outside_slots = spec->flags & RAMP_OUTSIDE_SLOTS,
        .trace = spec->trace,
        .data = spec->data,
    };
    snprintf(class.name, sizeof class.name, "%s", spec->name ? spec->name : "unnamed");
    return class;
}

/* A `size` of 0 registers every size step. */
static int add_classes(struct ramp_heap *heap, const struct ramp_layout_spec *given, size_t size,
                       uint32_t *id)
{
    struct ramp_layout_spec spec;
    if (!read_sized_struct(&spec, sizeof spec, given) ||
        !is_consistent(&spec, size ? size / WORD_SIZE : SIZE_MAX))
        return -EINVAL;
    uint32_t steps = size ? 1 : SIZE_STEPS;
    lock_acquire(&heap->lock);
    uint32_t first = heap->layouts.count;
    int error = steps <= MAX_CLASSES - first ? 0 : -ENOSPC;
    if (!error && !make_room(&heap->layouts, &heap->space.commitment.window, first + steps))
        error = -ENOMEM;
    for (uint32_t step = 0; !error && step < steps; step++) {
        struct cell_class *class = &heap->layouts.classes[first + step];
        *class = describe(&spec);
        if (size > LARGEST_CELL)
            class->large_size = size;
        else
            set_cell_size(class, size ? max_size(size, GRANULE) : step_size(step));
        /* The kernel reports the whole page, so each minor scans the old cells around a hole. */
        if (heap->options.tracking == RAMP_TRACKING_KERNEL && !heap->options.moving &&
            class->kind != CELL_LEAF)
            class->least_room = class->cells_end / 16 * 3;
    }
    if (!error) {
        STORE(heap->layouts.count, first + steps);
        *id = first;
    }
    lock_release(&heap->lock);
    return error;
}

int ramp_layout_register(struct ramp_heap *heap, const struct ramp_layout_spec *spec, size_t size,
                         ramp_layout *layout)
{
    if (!size || size > heap->space.capacity)
        return -EINVAL;
    size_t alignment = heap->values.strip_mask & WORD_SIZE ? GRANULE : WORD_SIZE;
    return add_classes(heap, spec, round_up(size, alignment), &layout->id);
}

int ramp_sized_layout_register(struct ramp_heap *heap, const struct ramp_layout_spec *spec,
                               ramp_sized_layout *layout)
{
    return add_classes(heap, spec, 0, &layout->id);
}
