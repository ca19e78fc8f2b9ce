#include "gc/trace/shade.h"

#include "gc/trace/ephemerons.h"

/* Clearing the start tells weak reads that this mark came after `remark`. */
NEVER_INLINE static bool begin_late_mark(const struct space *space, size_t object)
{
    if (!is_unswept(space, tag_of(&space->map, block_at(object))))
        return false;
    struct bits *bits = bits_at(&space->map, object);
    STORE(bits->starts, bits->starts & ~bit_at(object));
    return true;
}

/* Returns the marks as they were. */
ALWAYS_INLINE uint64_t add_marks(struct marking *marking, uint64_t *marks, uint64_t added)
{
    if (UNLIKELY(!marking->alone)) {
        marking->atomics++;
        return __atomic_fetch_or(marks, added, __ATOMIC_SEQ_CST);
    }
    uint64_t before = LOAD(*marks);
    STORE_RELEASE(*marks, before | added);
    return before;
}

/* A young object has no start, so it is never followed. The mark and the tag's load are
 * sequentially consistent because ephemerons_await does the same two things in the other order: one
 * of the two threads must see the other's write. */
ALWAYS_INLINE void shade(struct marking *marking, size_t object)
{
    const struct space_map *map = &marking->tracer.visitor.map;
    struct bits *bits = bits_at(map, object);
    uint64_t bit = bit_at(object);
    if (!(LOAD(bits->starts) & ~LOAD(bits->marks) & bit))
        return;
    if (UNLIKELY(marking->late) && !begin_late_mark(marking->tracer.visitor.space, object))
        return;
    if (add_marks(marking, &bits->marks, bit) & bit)
        return;
    uint32_t tag = __atomic_load_n(&map->tags[block_at(object)], __ATOMIC_SEQ_CST);
    const struct cell_class *class = &marking->tracer.classes[tag & TAG_CLASS];
    size_t size = cell_size_of(marking->tracer.visitor.space, class, object);
    marking->marked_bytes += size;
    if (UNLIKELY(tag & TAG_AWAITED))
        ephemerons_wake(marking->marker, object);
    if (class->shape.kind != CELL_LEAF)
        tracer_push(&marking->tracer, work_entry_of(object, tag));
    else
        marking->tracer.work += size;
}

NEVER_INLINE static void wake_for_keys(struct marking *marking, size_t word, uint64_t keys)
{
    const size_t start = word * BYTES_PER_BIT_WORD;
    const struct cell_class *class = class_of_block(marking->tracer.visitor.space, block_at(start));
    for (; keys; keys &= keys - 1) {
        size_t key = start + lowest_bit(keys) * GRANULE;
        size_t within = key % BLOCK_SIZE;
        ephemerons_wake(marking->marker,
                        class->size ? key - within + cell_in_granule(class, within / GRANULE)
                                    : key);
    }
}

/* Marks the cells of one word, in the order that `shade` explains. Returns the bytes of those that
 * had no mark. */
ALWAYS_INLINE size_t mark_word(struct marking *marking, size_t word, uint64_t cells)
{
    const struct space_map *map = &marking->tracer.visitor.map;
    const size_t start = word * BYTES_PER_BIT_WORD;
    uint64_t added = cells & ~add_marks(marking, &map->bits[word].marks, cells);
    uint32_t tag = __atomic_load_n(&map->tags[block_at(start)], __ATOMIC_SEQ_CST);
    size_t bytes =
        count_bits(added) * cell_size_of(marking->tracer.visitor.space,
                                         &marking->tracer.classes[tag & TAG_CLASS], start);
    marking->marked_bytes += bytes;
    if (UNLIKELY(tag & TAG_AWAITED))
        wake_for_keys(marking, word, added);
    return bytes;
}

NEVER_INLINE static void shade_leaves(struct marking *marking, struct leaf_group group)
{
    const struct bits *bits = &marking->tracer.visitor.map.bits[group.word];
    uint64_t unmarked = group.targets & LOAD(bits->starts) & ~LOAD(bits->marks);
    if (unmarked)
        marking->tracer.work += mark_word(marking, group.word, unmarked);
}

/* An object without references is never fetched, and its neighbours often follow it. */
ALWAYS_INLINE void start_leaf_group(struct marking *marking, const struct cell_class *class,
                                    size_t target)
{
    const size_t word = target / BYTES_PER_BIT_WORD;
    if (!class->size)
        __builtin_prefetch(&marking->tracer.visitor.space->blocks[block_at(target)]);
    struct leaf_group before = marking->leaves[word % LEAF_GROUPS];
    marking->leaves[word % LEAF_GROUPS] = (struct leaf_group){word, bit_at(target)};
    marking->used_leaf_groups |= 1U << word % LEAF_GROUPS;
    if (before.word)
        shade_leaves(marking, before);
}

NEVER_INLINE static void shade_first_in_queue(struct marking *marking)
{
    shade(marking, marking->far[marking->far_first++ % PREFETCH_DEPTH]);
}

void shade_enqueue(struct marking *marking, size_t target)
{
    const struct space_map *map = &marking->tracer.visitor.map;
    const struct cell_class *class =
        &marking->tracer.classes[LOAD_ACQUIRE(map->tags[block_at(target)]) & TAG_CLASS];
    __builtin_prefetch(bits_at(map, target));
    if (class->shape.kind == CELL_LEAF && !marking->late) {
        start_leaf_group(marking, class, target);
        return;
    }
    __builtin_prefetch(space_address(map, target));
    /* Most cells lie across two lines. */
    __builtin_prefetch(space_address(map, target + min_size(class->size, 2 * CACHE_LINE_SIZE) - 1));
    if (class->shape.kind == CELL_MIXED)
        __builtin_prefetch(layout_number_at(marking->tracer.visitor.space, class, target));
    marking->far[marking->far_end++ % PREFETCH_DEPTH] = target;
    if (marking->far_end - marking->far_first == PREFETCH_DEPTH)
        shade_first_in_queue(marking);
}

NEVER_INLINE static void shade_all_leaves(struct marking *marking)
{
    for (uint32_t left = marking->used_leaf_groups; left; left &= left - 1) {
        struct leaf_group *group = &marking->leaves[lowest_bit(left)];
        shade_leaves(marking, *group);
        group->word = 0;
    }
    marking->used_leaf_groups = 0;
}

bool shade_oldest(struct tracer *tracer)
{
    struct marking *marking = (struct marking *)tracer;
    if (marking->far_first == marking->far_end) {
        shade_all_leaves(marking);
        return false;
    }
    shade_first_in_queue(marking);
    return true;
}

void shade_scanned_cells(struct marking *marking, const struct cell_class *class, size_t base,
                         const uint64_t *found)
{
    for (size_t word = 0; word < BIT_WORDS_PER_BLOCK; word++) {
        if (!found[word])
            continue;
        mark_word(marking, base / BYTES_PER_BIT_WORD + word, found[word]);
        marking->tracer.work += count_bits(found[word]) * class->size;
    }
}
