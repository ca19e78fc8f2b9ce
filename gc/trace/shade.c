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

/* Most cells lie across two lines. */
ALWAYS_INLINE void prefetch_cell(const struct space_map *map, const struct cell_class *class,
                                 size_t cell)
{
    __builtin_prefetch(space_address(map, cell));
    __builtin_prefetch(space_address(map, cell + min_size(class->size, 2 * CACHE_LINE_SIZE) - 1));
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
    prefetch_cell(map, class, target);
    if (class->shape.kind == CELL_MIXED)
        __builtin_prefetch(layout_number_at(marking->tracer.visitor.space, class, target));
    marking->far[marking->far_end++ % PREFETCH_DEPTH] = target;
    if (marking->far_end - marking->far_first == PREFETCH_DEPTH)
        shade_first_in_queue(marking);
}

/* Leaves in place of the candidates the objects that they point into, if those have no mark. */
ALWAYS_INLINE size_t sift_candidates(struct marking *marking, const struct space_map map)
{
    const struct cell_class *classes = marking->tracer.classes;
    const size_t count = marking->candidate_count;
    size_t *each = marking->candidates;
    size_t kept = 0;
    for (size_t index = 0; index < count; index++) {
        size_t offset = each[index];
        /* Acquire, as in cells_find. */
        uint32_t tag = LOAD_ACQUIRE(map.tags[block_at(offset)]);
        size_t object = UNLIKELY(tag & TAG_SPAN) ? cells_find(marking->tracer.visitor.space, offset)
                                                 : cell_candidate(classes, tag, offset);
        const struct bits *bits = bits_at(&map, object);
        each[kept] = object;
        kept += (LOAD(bits->starts) & ~LOAD(bits->marks)) >> object / GRANULE % 64 & 1;
    }
    marking->candidate_count = 0;
    return kept;
}

/* As `shade`, for a tracer that has room for them all. */
ALWAYS_INLINE void shade_sifted(struct marking *marking, const struct space_map map, size_t count,
                                bool alone)
{
    struct tracer *tracer = &marking->tracer;
    const struct cell_class *classes = tracer->classes;
    work_entry *top = tracer->top;
    size_t marked = 0;
    size_t scanned = 0;
    for (size_t index = 0; index < count; index++) {
        size_t object = marking->candidates[index];
        uint64_t *marks = &bits_at(&map, object)->marks;
        uint64_t bit = bit_at(object);
        size_t is_new;
        if (alone) {
            is_new = !(LOAD(*marks) & bit);
            STORE_RELEASE(*marks, LOAD(*marks) | bit);
        } else {
            is_new = !(__atomic_fetch_or(marks, bit, __ATOMIC_SEQ_CST) & bit);
        }
        uint32_t tag = __atomic_load_n(&map.tags[block_at(object)], __ATOMIC_SEQ_CST);
        const struct cell_class *class = &classes[tag & TAG_CLASS];
        size_t size = cell_size_of(tracer->visitor.space, class, object) & -is_new;
        size_t is_grey = is_new & (class->shape.kind != CELL_LEAF);
        if (UNLIKELY(tag & TAG_AWAITED) && is_new)
            ephemerons_wake(marking->marker, object);
        marked += size;
        scanned += size & (is_grey - 1);
        *top = work_entry_of(object, tag);
        top += is_grey;
    }
    for (const work_entry *end = top; end != tracer->top; end--)
        prefetch_cell(&map, &classes[work_class(end[-1])], work_offset(end[-1]));
    tracer->top = top;
    tracer->work += scanned;
    marking->marked_bytes += marked;
    marking->atomics += alone ? 0 : count;
}

/* Such as an array's that were made in order. They have words of marks in common. */
static bool lie_together(const size_t *objects, size_t count)
{
    return count >= CANDIDATE_BATCH / 2 &&
           objects[count - 1] - objects[0] + BLOCK_SIZE < 2 * BLOCK_SIZE;
}

void shade_candidates(struct marking *marking)
{
    struct tracer *tracer = &marking->tracer;
    size_t count = sift_candidates(marking, tracer->visitor.map);
    if ((size_t)(tracer->top - tracer->entries) + count > LOCAL_ENTRIES)
        tracer_spill(tracer);
    if (UNLIKELY(marking->late) || lie_together(marking->candidates, count))
        for (size_t index = 0; index < count; index++)
            shade_later(marking, marking->candidates[index]);
    else if (marking->alone)
        shade_sifted(marking, tracer->visitor.map, count, true);
    else
        shade_sifted(marking, tracer->visitor.map, count, false);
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
    if (marking->candidate_count) {
        /* It may be the next link of a list, with nothing else to do while that is fetched. */
        __builtin_prefetch(space_address(&tracer->visitor.map, marking->candidates[0]));
        shade_candidates(marking);
        return true;
    }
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
