#include "gc/space/layout.h"

#include "gc/os/check.h"
#include "gc/os/interface.h"
#include "gc/space/cells.h"

#include <errno.h>
#include <stdio.h>

#define FEWEST_FOR_A_TRIAL 4096
#define MOST_FOR_A_TRIAL 32768

enum table {
    CLASSES,
    LAYOUTS,
    IDS,
    TABLES
};

#define CLASSES_SIZE (MAX_CLASSES * sizeof(struct cell_class))
#define LAYOUTS_SIZE (MAX_LAYOUTS * sizeof(struct layout))
#define IDS_SIZE (MAX_IDS * sizeof(struct layout_id))
_Static_assert(CLASSES_SIZE + LAYOUTS_SIZE + IDS_SIZE + MIB <= LAYOUT_TABLES_SIZE,
               "the tables fit");

/* By a half at a time, since each step takes three system calls. */
static bool grow(struct space *space, enum table table, size_t size)
{
    static const size_t most[] = {CLASSES_SIZE, LAYOUTS_SIZE, IDS_SIZE};
    struct region *region = &space->layouts.regions[table];
    return size <= region->size ||
           region_resize_table(&space->commitment.window, region,
                               clamp_size(region->size / 2 * 3, size, most[table]));
}

static void add_built_in(struct space *space, const char *name, enum cell_kind kind, size_t size)
{
    struct shape shape = {.kind = (uint8_t)kind, .references = 3, .tail = NO_TAIL};
    uint32_t number = space->layouts.count++;
    struct layout *layout = &space->layouts.each[number];
    *layout = (struct layout){shape, size, .id = number, .state = LAYOUT_REGISTERED};
    snprintf(layout->name, sizeof layout->name, "%s", name);
    uint32_t class = classes_add_own(&space->classes, &shape, size, number, false);
    space->layouts.ids[number] = (struct layout_id){.layout = number, .own = (uint16_t) class};
}

bool layouts_create(struct space *space)
{
    struct layouts *layouts = &space->layouts;
    struct window *window = &space->commitment.window;
    layouts->regions[CLASSES] = window_carve(window, CLASSES_SIZE);
    layouts->regions[LAYOUTS] = window_carve(window, LAYOUTS_SIZE);
    layouts->regions[IDS] = window_carve(window, IDS_SIZE);
    if (!grow(space, CLASSES, FIRST_OWN_CLASS * sizeof(struct cell_class)) ||
        !grow(space, LAYOUTS, FIRST_SHARED_CLASS * sizeof *layouts->each) ||
        !grow(space, IDS, FIRST_EMBEDDER_ID * sizeof *layouts->ids))
        return false;
    space->classes.each = (struct cell_class *)layouts->regions[CLASSES].base;
    space->classes.count = FIRST_OWN_CLASS;
    layouts->each = (struct layout *)layouts->regions[LAYOUTS].base;
    layouts->ids = (struct layout_id *)layouts->regions[IDS].base;
    layouts->id_count = FIRST_EMBEDDER_ID;
    layouts->count = 1;
    add_built_in(space, "weak", CELL_WEAK, WEAK_SIZE);
    add_built_in(space, "ephemeron", CELL_EPHEMERON, sizeof(struct ephemeron));
    return true;
}

static void release_list(const struct layouts *layouts, uint32_t each)
{
    for (; each; each = layouts->each[each].next)
        if (layouts->each[each].released)
            layouts->each[each].released(layouts->each[each].shape.data);
}

void layouts_destroy(struct space *space)
{
    struct layouts *layouts = &space->layouts;
    release_list(layouts, layouts->retired);
    release_list(layouts, layouts->unmet);
    for (enum table table = 0; table < TABLES; table++)
        region_resize(&space->commitment.window, &layouts->regions[table], 0);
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

static struct shape shape_of_spec(const struct ramp_layout_spec *spec)
{
    const uint8_t kinds[] = {
        [RAMP_LEAF] = CELL_LEAF,
        [RAMP_BITMAP] = spec->values       ? CELL_SLOTS
                        : spec->references ? CELL_REFERENCES
                                           : CELL_LEAF,
        [RAMP_ARRAY] = CELL_SLOTS,
        [RAMP_VALUE_ARRAY] = CELL_SLOTS,
        [RAMP_CONSERVATIVE] = CELL_CONSERVATIVE,
        [RAMP_TRACED] = CELL_TRACED,
    };
    bool array = spec->kind == RAMP_ARRAY || spec->kind == RAMP_VALUE_ARRAY;
    return (struct shape){
        .kind = kinds[spec->kind],
        .references = spec->references,
        .values = spec->values,
        .tail = array ? (uint32_t)spec->header_words : NO_TAIL,
        .tail_of_values = spec->kind == RAMP_VALUE_ARRAY,
        .outside_slots = spec->flags & RAMP_OUTSIDE_SLOTS,
        .trace = spec->trace,
        .data = spec->data,
    };
}

static uint32_t ids_of(size_t size)
{
    return size ? 1 : INLINE_STEPS;
}

static size_t size_of_id(const struct layout *layout, uint32_t id)
{
    return layout->size ? layout->size : (id - layout->id + 1) * GRANULE;
}

/* With the lock. Returns the number of a layout that has its ids, or a negative errno. */
static int take_number(struct space *space, size_t size)
{
    struct layouts *layouts = &space->layouts;
    uint32_t number = layouts->first_free[!size];
    if (number) {
        layouts->first_free[!size] = layouts->each[number].next;
        return (int)number;
    }
    uint32_t ids = layouts->id_count + ids_of(size);
    if (layouts->count == MAX_LAYOUTS || ids > MAX_IDS)
        return -ENOSPC;
    if (!grow(space, LAYOUTS, (layouts->count + 1) * sizeof *layouts->each) ||
        !grow(space, IDS, ids * sizeof *layouts->ids))
        return -ENOMEM;
    layouts->each[layouts->count] = (struct layout){.size = size, .id = layouts->id_count};
    STORE_RELEASE(layouts->id_count, ids);
    return (int)layouts->count++;
}

static void free_number(struct layouts *layouts, uint32_t number)
{
    struct layout *layout = &layouts->each[number];
    STORE(layout->state, LAYOUT_FREE);
    layout->next = layouts->first_free[!layout->size];
    layouts->first_free[!layout->size] = number;
}

static void publish(struct space *space, uint32_t number, const struct ramp_layout_spec *spec,
                    size_t size)
{
    struct layouts *layouts = &space->layouts;
    struct layout *layout = &layouts->each[number];
    layout->shape = shape_of_spec(spec);
    layout->size = size;
    layout->never_moves = spec->flags & RAMP_NEVER_MOVES;
    layout->first_shared =
        (uint16_t)classes_first_shared(&space->classes, &layout->shape, layout->never_moves);
    STORE(layout->state, LAYOUT_REGISTERED);
    snprintf(layout->name, sizeof layout->name, "%s", spec->name ? spec->name : "unnamed");
    for (uint32_t id = layout->id; id < layout->id + ids_of(size); id++) {
        size_t bytes = size_of_id(layout, id);
        bool shares = !layouts->never_share || bytes > RAMP_INLINE_SIZE;
        layouts->ids[id].shared = (uint16_t)(shares ? layout->first_shared + size_step(bytes) : 0);
        STORE_RELEASE(layouts->ids[id].layout, number);
    }
}

int layouts_register(struct space *space, const struct ramp_layout_spec *given, size_t size,
                     bool (*make_room)(void *context, uint32_t ids), void *context, uint32_t *id)
{
    struct ramp_layout_spec spec;
    size = round_up(size, space->values.strip_mask & WORD_SIZE ? GRANULE : WORD_SIZE);
    if (!read_sized_struct(&spec, sizeof spec, given) ||
        !is_consistent(&spec, size ? size / WORD_SIZE : SIZE_MAX))
        return -EINVAL;
    lock_acquire(&space->lock);
    int number = take_number(space, size);
    lock_release(&space->lock);
    if (number < 0)
        return number;
    uint32_t first_id = space->layouts.each[number].id;
    bool has_room = make_room(context, first_id + ids_of(size));
    lock_acquire(&space->lock);
    if (has_room) {
        publish(space, (uint32_t)number, &spec, size ? max_size(size, GRANULE) : 0);
        *id = first_id;
    } else {
        free_number(&space->layouts, (uint32_t)number);
    }
    lock_release(&space->lock);
    return has_room ? 0 : -ENOMEM;
}

int layouts_unregister(struct space *space, uint32_t id, bool sized, void (*released)(void *data))
{
    struct layouts *layouts = &space->layouts;
    lock_acquire(&space->lock);
    uint32_t number =
        id >= FIRST_EMBEDDER_ID && id < layouts->id_count ? layouts->ids[id].layout : 0;
    struct layout *layout = &layouts->each[number];
    bool known = number && layout->id == id && sized == !layout->size;
    if (known) {
        for (uint32_t each = id; each < id + ids_of(layout->size); each++)
            STORE(layouts->ids[each].layout, 0);
        STORE(layout->state, LAYOUT_RETIRED);
        layout->released = released;
        layout->next = layouts->retired;
        layouts->retired = number;
        layouts->newly_retired++;
    }
    lock_release(&space->lock);
    return known ? 0 : -EINVAL;
}

/* A major costs in proportion to the heap, so a larger one waits for more. */
bool layouts_need_trial(struct space *space)
{
    lock_acquire(&space->lock);
    bool needed = space->layouts.newly_retired >=
                  clamp_size(4 * space->held_blocks, FEWEST_FOR_A_TRIAL, MOST_FOR_A_TRIAL);
    lock_release(&space->lock);
    return needed;
}

uint32_t layouts_earn_class(struct space *space, uint32_t id)
{
    struct layout_id *entry = &space->layouts.ids[id];
    struct classes *classes = &space->classes;
    uint32_t own = LOAD_ACQUIRE(entry->own);
    if (own)
        return own;
    lock_acquire(&space->lock);
    const struct layout *layout = &space->layouts.each[entry->layout];
    size_t size = min_size(classes->count + 1, MAX_CLASSES) * sizeof *classes->each;
    if (!entry->own && entry->layout && grow(space, CLASSES, size))
        STORE_RELEASE(entry->own,
                      (uint16_t)classes_add_own(classes, &layout->shape, size_of_id(layout, id),
                                                entry->layout, layout->never_moves));
    own = entry->own;
    lock_release(&space->lock);
    return own;
}

void layouts_begin_trial(struct space *space)
{
    struct layouts *layouts = &space->layouts;
    lock_acquire(&space->lock);
    layouts->any_on_trial = layouts->retired;
    layouts->newly_retired = 0;
    for (uint32_t each = layouts->retired; each; each = layouts->each[each].next)
        STORE(layouts->each[each].state, LAYOUT_ON_TRIAL);
    lock_release(&space->lock);
}

static void acquit(const struct space *space, size_t object, void *unused)
{
    (void)unused;
    struct layout *layout = layout_of(space, object);
    if (LOAD(layout->state) == LAYOUT_ON_TRIAL)
        STORE(layout->state, LAYOUT_RETIRED);
}

void layouts_note_survivors(struct space *space, block_index block)
{
    if (class_of_block(space, block)->layout)
        acquit(space, block_offset(block), NULL);
    else
        cells_for_each(space, block, cells_is_old, acquit, NULL);
}

/* With the lock. They stay on a list, so that the child of a fork can go on with them. */
static void condemn_unmet(struct layouts *layouts)
{
    for (uint32_t *link = &layouts->retired, each; (each = *link);) {
        struct layout *layout = &layouts->each[each];
        if (layout->state != LAYOUT_ON_TRIAL) {
            link = &layout->next;
            continue;
        }
        *link = layout->next;
        layout->next = layouts->unmet;
        layouts->unmet = each;
    }
}

/* The embedder hears of each before its id can be given out again, and only once. */
void layouts_end_trial(struct space *space)
{
    struct layouts *layouts = &space->layouts;
    lock_acquire(&space->lock);
    condemn_unmet(layouts);
    for (uint32_t number; (number = layouts->unmet);) {
        struct layout layout = layouts->each[number];
        layouts->each[number].released = NULL;
        lock_release(&space->lock);
        if (layout.released)
            layout.released(layout.shape.data);
        lock_acquire(&space->lock);
        layouts->unmet = layout.next;
        for (uint32_t id = layout.id; id < layout.id + ids_of(layout.size); id++) {
            if (layouts->ids[id].own)
                classes_remove_own(&space->classes, layouts->ids[id].own);
            STORE(layouts->ids[id].own, CLASS_NONE);
        }
        free_number(layouts, number);
    }
    layouts->any_on_trial = false;
    lock_release(&space->lock);
}

void layouts_check(const struct space *space)
{
    const struct layouts *layouts = &space->layouts;
    for (uint32_t number = 1; number < layouts->count; number++) {
        const struct layout *layout = &layouts->each[number];
        bool registered = LOAD(layout->state) == LAYOUT_REGISTERED;
        for (uint32_t id = layout->id; id < layout->id + ids_of(layout->size); id++) {
            const struct layout_id *entry = &layouts->ids[id];
            ASSERT(LAYOUTS, entry->layout == (registered ? number : 0));
            ASSERT(LAYOUTS, !entry->own || space->classes.each[entry->own].layout == number);
        }
    }
}
