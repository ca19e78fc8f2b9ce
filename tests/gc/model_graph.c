#include "tests/gc/model.h"

#include <stdlib.h>

enum {
    FIXED_SLOTS = 3,
    HEADER_WORDS = 2,
    INTERIOR = 8,
    TAG = 5
};

static ramp_layout fixed_layout;
static ramp_sized_layout layouts[SHAPES];

static void trace_inline(void *object, size_t size, struct ramp_visitor *visitor, void *data)
{
    (void)data;
    for (size_t word = HEADER_WORDS; word < size / sizeof(uintptr_t); word++)
        ramp_visit(visitor, (uintptr_t *)object + word);
}

static void trace_outside(void *object, size_t size, struct ramp_visitor *visitor, void *data)
{
    (void)size, (void)data;
    const struct shadow *shadow = ((struct object *)object)->shadow;
    for (size_t slot = 0; shadow && slot < shadow->slot_count; slot++)
        ramp_visit(visitor, &shadow->outside[slot]);
}

void model_register(void)
{
    const struct ramp_layout_spec array = {.kind = RAMP_ARRAY, .header_words = HEADER_WORDS};
    const struct ramp_layout_spec specs[SHAPES] = {
        [SHAPE_ARRAY] = array,
        [SHAPE_VALUES] = {.kind = RAMP_VALUE_ARRAY, .header_words = HEADER_WORDS},
        [SHAPE_CONSERVATIVE] = {.kind = RAMP_CONSERVATIVE},
        [SHAPE_TRACED] = {.kind = RAMP_TRACED, .trace = trace_inline},
        [SHAPE_OUTSIDE] = {.kind = RAMP_TRACED,
                           .flags = RAMP_OUTSIDE_SLOTS,
                           .trace = trace_outside},
        [SHAPE_UNMOVING] = {.kind = RAMP_ARRAY, .flags = RAMP_NEVER_MOVES, .header_words = 2},
        [SHAPE_LEAF] = {.kind = RAMP_LEAF},
        [SHAPE_WEAK] = array,
        [SHAPE_EPHEMERON] = {.kind = RAMP_BITMAP, .references = 1 << HEADER_WORDS},
    };
    for (int shape = SHAPE_ARRAY; shape < SHAPES; shape++)
        layouts[shape] = sized_layout(specs[shape]);
    struct ramp_layout_spec fixed = {sizeof fixed, .kind = RAMP_BITMAP, .references = 7 << 2};
    size_t size = sizeof(struct object) + FIXED_SLOTS * sizeof(uintptr_t);
    ck_assert_int_eq(ramp_layout_register(heap, &fixed, size, &fixed_layout), 0);
}

static void visit_root_slots(struct ramp_visitor *visitor, void *island)
{
    for (size_t root = 0; root < ISLAND_ROOTS; root++)
        ramp_visit(visitor, &((struct island *)island)->root_slots[root]);
}

struct island *island_new(struct ramp_mutator *mutator, uint64_t seed)
{
    struct island *island = calloc(1, sizeof *island);
    ck_assert_ptr_nonnull(island);
    pthread_mutex_init(&island->lock, NULL);
    island->random = seed;
    for (size_t root = 0; root < ISLAND_ROOTS; root++)
        if (root % 3)
            island->handles[root] = (root % 3 == 1 ? ramp_pin : ramp_handle_new)(mutator, NULL);
    ck_assert_int_eq(ramp_roots_add(mutator, visit_root_slots, island), 0);
    return island;
}

void island_free(struct island *island)
{
    for (size_t index = 0; index < island->count; index++) {
        free(island->shadows[index].slots);
        free(island->shadows[index].outside);
    }
    free(island);
}

size_t island_random(struct island *island, size_t bound)
{
    island->random = island->random * 6364136223846793005 + 1442695040888963407;
    return (island->random >> 33) % bound;
}

static size_t choose_length(struct island *island, enum object_shape shape)
{
    if (shape == SHAPE_FIXED || shape >= SHAPE_WEAK)
        return shape == SHAPE_FIXED ? FIXED_SLOTS : 1;
    size_t draw = island_random(island, 1000);
    return 1 + island_random(island, draw < 3 ? 6000 : draw < 40 ? 200 : 5);
}

/* Small, so that a conservative scan can't take it for a pointer. */
static uintptr_t checksum_of(const struct shadow *shadow)
{
    return (uint32_t)((uintptr_t)shadow * 2654435761 >> 8);
}

struct object *object_new(struct ramp_mutator *mutator, struct island *island,
                          enum object_shape shape)
{
    size_t length = choose_length(island, shape);
    size_t size = sizeof(struct object) + (shape == SHAPE_OUTSIDE ? 0 : length * sizeof(uintptr_t));
    struct object *object = shape == SHAPE_FIXED ? ramp_alloc(mutator, fixed_layout)
                                                 : ramp_alloc_sized(mutator, layouts[shape], size);
    REQUIRE(object);
    for (size_t word = 0; word < size / sizeof(uintptr_t); word++)
        REQUIRE(!((uintptr_t *)object)[word]);
    struct shadow *shadow = &island->shadows[island->count++];
    *shadow = (struct shadow){
        .shape = shape,
        .slot_count = shape >= SHAPE_LEAF ? 0 : length,
        .bytes = ramp_object_size(mutator, object),
        .slots = calloc(length, sizeof *shadow->slots),
        .outside = shape == SHAPE_OUTSIDE ? calloc(length, sizeof(uintptr_t)) : NULL,
        .fixed_address = shape == SHAPE_UNMOVING ? object : NULL,
    };
    shadow->hash = island->count % 8 ? 0 : ramp_hash(mutator, object);
    object->shadow = shadow;
    object->checksum = checksum_of(shadow);
    return object;
}

struct shadow *object_check(const struct object *object)
{
    if (!object)
        return NULL;
    struct shadow *shadow = object->shadow;
    REQUIRE(shadow && object->checksum == checksum_of(shadow));
    REQUIRE(!shadow->fixed_address || shadow->fixed_address == object);
    return shadow;
}

static uintptr_t bias_of(enum object_shape shape)
{
    return shape == SHAPE_VALUES ? TAG : shape == SHAPE_CONSERVATIVE ? INTERIOR : 0;
}

struct object *object_get(const struct object *object, size_t slot)
{
    const struct shadow *shadow = object->shadow;
    uintptr_t word = shadow->outside ? shadow->outside[slot] : object->words[slot];
    struct object *target = word ? (struct object *)(word - bias_of(shadow->shape)) : NULL;
    REQUIRE(object_check(target) == shadow->slots[slot]);
    return target;
}

bool model_has_barriers = true;

void model_store(struct ramp_mutator *mutator, uintptr_t *slot, uintptr_t word)
{
    if (model_has_barriers)
        ramp_store_value(mutator, slot, word);
    else
        __atomic_store_n(slot, word, __ATOMIC_RELAXED);
}

void object_set(struct ramp_mutator *mutator, struct object *object, size_t slot,
                struct object *target)
{
    struct shadow *shadow = object->shadow;
    shadow->slots[slot] = object_check(target);
    uintptr_t word = target ? (uintptr_t)target + bias_of(shadow->shape) : 0;
    if (shadow->outside) {
        shadow->outside[slot] = word;
        ramp_dirty(mutator, object);
    } else {
        model_store(mutator, &object->words[slot], word);
    }
}

struct object *root_get(struct ramp_mutator *mutator, const struct island *island, size_t root)
{
    struct ramp_handle *handle = island->handles[root];
    struct object *object = handle ? ramp_handle_get(mutator, handle) : island->root_slots[root];
    REQUIRE(object_check(object) == island->roots[root]);
    return object;
}

void root_set(struct ramp_mutator *mutator, struct island *island, size_t root,
              struct object *object)
{
    island->roots[root] = object_check(object);
    if (island->handles[root])
        ramp_handle_set(mutator, island->handles[root], object);
    else
        island->root_slots[root] = object;
}

static void reach(struct island *island, size_t *count, struct shadow *shadow, void *item)
{
    if (!shadow || shadow->visit == island->visit)
        return;
    shadow->visit = island->visit;
    island->worklist[(*count)++] = item;
}

void island_check(struct ramp_mutator *mutator, struct island *island)
{
    size_t count = 0;
    island->visit++;
    for (size_t root = 0; root < ISLAND_ROOTS; root++)
        reach(island, &count, island->roots[root], root_get(mutator, island, root));
    while (count) {
        const struct object *object = island->worklist[--count];
        const struct shadow *shadow = object->shadow;
        REQUIRE(!shadow->hash || ramp_hash(mutator, object) == shadow->hash);
        REQUIRE(!__atomic_load_n(&shadow->finalized, __ATOMIC_RELAXED));
        for (size_t slot = 0; slot < shadow->slot_count; slot++)
            reach(island, &count, shadow->slots[slot], object_get(object, slot));
    }
}

size_t island_reachable_bytes(struct island *island)
{
    size_t count = 0;
    size_t bytes = 0;
    island->visit++;
    for (size_t root = 0; root < ISLAND_ROOTS; root++)
        reach(island, &count, island->roots[root], island->roots[root]);
    for (size_t peer = 0; peer < ISLAND_PEERS; peer++)
        reach(island, &count, island->peers[peer], island->peers[peer]);
    for (size_t done = 0; done < count;) {
        for (; done < count; done++) {
            const struct shadow *shadow = island->worklist[done];
            bytes += shadow->bytes;
            for (size_t slot = 0; slot < shadow->slot_count; slot++)
                reach(island, &count, shadow->slots[slot], shadow->slots[slot]);
        }
        for (size_t index = 0; index < done; index++) {
            const struct shadow *shadow = island->worklist[index];
            if (shadow->key && shadow->key->visit == island->visit)
                reach(island, &count, shadow->value, shadow->value);
        }
    }
    return bytes;
}
