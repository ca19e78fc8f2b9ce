/* The rules of marking: how one thread scans objects and cards. */
#include "gc/trace/card_walk.h"
#include "gc/trace/ephemerons.h"
#include "gc/trace/shade.h"

#include <string.h>

#define NEAR_LOOKAHEAD 1024
/* In cells. Where walks are shorter, setting one up costs more than it saves, and few are tried. */
#define SHORTEST_USEFUL_WALK 3
#define WALKS_SKIPPED 32

ALWAYS_INLINE size_t shade_edge(struct ramp_visitor *visitor, const void *slot, size_t target)
{
    (void)slot;
    shade_later((struct marking *)visitor, target);
    return target;
}

static size_t visit_edge(struct ramp_visitor *visitor, const void *slot, size_t target)
{
    return shade_edge(visitor, slot, target);
}

static void visit_ambiguous(struct ramp_visitor *visitor, size_t offset)
{
    shade_ambiguous_later((struct marking *)visitor, offset);
}

static void scan_ephemeron(struct ramp_visitor *visitor, size_t object)
{
    struct ephemeron *ephemeron = ephemeron_at(&visitor->map, object);
    size_t key = ephemeron->key - visitor->map.start;
    if (key >= visitor->map.size || has_mark(&visitor->map, key) ||
        !ephemerons_await(((struct marking *)visitor)->marker, object))
        scan_reference(visitor, visit_edge, &ephemeron->value);
}

static void admit_others(struct marking *marking)
{
    if (!marking->alone)
        return;
    marking->alone = false;
    lock_acquire(&marking->marker->grey.lock);
    marking->marker->is_taken = false;
    lock_release(&marking->marker->grey.lock);
}

NEVER_INLINE static void interrupt_scan(struct marking *marking)
{
    struct marker *marker = marking->marker;
    __builtin_unwind_init();
    stack_publish(&marking->scan->stack, stack_below_caller());
    tracer_share_all(&marking->tracer);
    marking_count(marking);
    admit_others(marking);
    lock_acquire(&marker->grey.lock);
    list_append(&marker->interrupted, &marking->scan->node);
    lock_release(&marker->grey.lock);
    world_let_pause_through(marker->world);
    lock_acquire(&marker->grey.lock);
    list_unlink(&marking->scan->node);
    lock_release(&marker->grey.lock);
    /* A tail call would pop the spilled registers. */
    __asm__ volatile("" : : : "memory");
}

static void interrupt_if_stopping(struct ramp_visitor *visitor)
{
    struct marking *marking = (struct marking *)visitor;
    if (LOAD(marking->marker->world->stopping))
        interrupt_scan(marking);
}

NEVER_INLINE static void scan_long_callback(struct marking *marking, const struct piece *piece)
{
    struct tracer *tracer = &marking->tracer;
    if (marking->place == IN_ASSIST || marking->place == IN_PAUSE) {
        tracer_push(tracer, work_entry_of(piece->object,
                                          tag_of(&tracer->visitor.map, block_at(piece->object))));
        tracer->work = GIVEN_UP;
        return;
    }
    struct interrupted_scan scan = {.object = piece->object,
                                    .stack.high = (uintptr_t)__builtin_frame_address(0)};
    marking->scan = &scan;
    tracer->visitor.midway = marking->place == ON_COLLECTOR_THREAD ? interrupt_if_stopping : NULL;
    tracer->work += piece->to;
    scan_piece_slowly(&tracer->visitor, piece);
    tracer->visitor.midway = NULL;
    marking->scan = NULL;
}

static void scan_conservatively(struct marking *marking, const struct piece *piece)
{
    const char *object = space_address(&marking->tracer.visitor.map, piece->object);
    marking->tracer.work += piece->to - piece->from;
    for (size_t at = piece->from; at < piece->to; at += CANDIDATE_BATCH * WORD_SIZE)
        shade_words_later(marking, (const ramp_word *)(object + at),
                          min_size((piece->to - at) / WORD_SIZE, CANDIDATE_BATCH));
}

ALWAYS_INLINE void scan(struct marking *marking, const struct piece *piece)
{
    const struct shape *shape = piece->shape;
    if (UNLIKELY(shape->kind == CELL_WEAK || shape->kind == CELL_EPHEMERON)) {
        marking->tracer.work += piece->to - piece->from;
        if (shape->kind == CELL_EPHEMERON)
            scan_ephemeron(&marking->tracer.visitor, piece->object);
    } else if (UNLIKELY(piece->to > LARGEST_RETRACED_OBJECT) && shape->kind == CELL_TRACED &&
               !shape->outside_slots) {
        scan_long_callback(marking, piece);
    } else if (shape->kind == CELL_CONSERVATIVE && !shape->outside_slots) {
        scan_conservatively(marking, piece);
    } else {
        tracer_scan(&marking->tracer, shade_edge, visit_ambiguous, piece);
    }
}

ALWAYS_INLINE uintptr_t read_slot(const struct marking *marking, const ramp_word *slot,
                                  bool conservative)
{
    return conservative ? LOAD(*slot) & marking->tracer.visitor.values.address_mask : LOAD(*slot);
}

ALWAYS_INLINE void shade_far(struct marking *marking, uintptr_t word, bool conservative)
{
    size_t target = word - marking->tracer.visitor.map.start;
    if (LIKELY(!word || target >= marking->tracer.visitor.map.size))
        return;
    if (conservative)
        shade_ambiguous_later(marking, target);
    else
        shade_later(marking, target);
}

/* While walks are long, fetches the start of this one, and of the next, which will be like it.
 * GCC drops a call to a function that only prefetches, so it must be inlined. */
ALWAYS_INLINE void prefetch_walks(const struct marking *marking, size_t object, ptrdiff_t ahead)
{
    const struct space_map *map = &marking->tracer.visitor.map;
    size_t next = marking->tracer.top != marking->tracer.entries
                      ? work_offset(marking->tracer.top[-1])
                      : object;
    size_t lines = min_size(marking->usual_walk, NEAR_LOOKAHEAD) / CACHE_LINE_SIZE;
    size_t step = ahead < 0 ? -CACHE_LINE_SIZE : CACHE_LINE_SIZE;
    for (size_t line = 1; line < lines; line++)
        __builtin_prefetch(space_address(map, object + line * step));
    for (size_t line = 0; line < lines; line++)
        __builtin_prefetch(space_address(map, next + line * step), 0, 2);
}

ALWAYS_INLINE void note_walk(struct marking *marking, const struct cell_class *class, size_t bytes)
{
    marking->usual_walk = (3 * marking->usual_walk + bytes) / 4;
    if (marking->usual_walk < SHORTEST_USEFUL_WALK * class->size)
        marking->walks_to_skip = WALKS_SKIPPED;
}

/* Objects mostly refer to their neighbours, which share a class and lie in the order of some walk.
 * So all that an object reaches within its block is scanned in one go, with no lookups, and marked
 * afterwards. Two threads may both scan a cell that way, which costs only time. */
ALWAYS_INLINE void walk_block(struct marking *marking, const struct cell_class *class,
                              size_t object, ptrdiff_t ahead, bool conservative)
{
    prefetch_walks(marking, object, ahead);
    const size_t base = object - object % BLOCK_SIZE;
    const uintptr_t block = marking->tracer.visitor.map.start + base;
    const struct bits *const bits = bits_at(&marking->tracer.visitor.map, base);
    const uint64_t slots = slots_of(class, conservative);
    uint64_t found[BIT_WORDS_PER_BLOCK];
    uint64_t unmarked[BIT_WORDS_PER_BLOCK];
    for (size_t word = 0; word < BIT_WORDS_PER_BLOCK; word++)
        found[word] = unmarked[word] = LOAD(bits[word].starts) & ~LOAD(bits[word].marks);
    /* One word of `unmarked` is in a register, since targets come in runs. */
    size_t index = (object - base) / GRANULE / 64;
    uint64_t open = unmarked[index];
    uint16_t waiting[GRANULES_PER_BLOCK];
    uint16_t *top = waiting;
    for (uintptr_t cell = marking->tracer.visitor.map.start + object, next = 0;;
         cell = next, next = 0) {
        __builtin_prefetch((char *)cell + ahead);
        uint64_t left = slots;
        do {
            uintptr_t word = read_slot(marking, (ramp_word *)cell + lowest_bit(left), conservative);
            size_t target = word - block;
            if (target >= BLOCK_SIZE) {
                shade_far(marking, word, conservative);
                continue;
            }
            target = conservative ? cell_around(class, target) : target;
            if (UNLIKELY(target / GRANULE / 64 != index)) {
                unmarked[index] = open;
                index = target / GRANULE / 64;
                open = unmarked[index];
            }
            if (!(open & bit_at(target)))
                continue;
            open &= ~bit_at(target);
            uintptr_t reached = conservative ? block + target : word;
            if (next) {
                /* No copier has put these in order, so the nearer one comes first. */
                bool stays = conservative && (ptrdiff_t)((reached - next) ^ (size_t)ahead) >= 0;
                *top++ = (uint16_t)((stays ? reached : next) - block);
                reached = stays ? next : reached;
            }
            next = reached;
        } while ((left &= left - 1));
        if (next)
            continue;
        if (top == waiting)
            break;
        next = block + *--top;
    }
    unmarked[index] = open;
    for (size_t word = 0; word < BIT_WORDS_PER_BLOCK; word++)
        found[word] ^= unmarked[word];
    size_t work_before = marking->tracer.work;
    shade_scanned_cells(marking, class, base, found);
    note_walk(marking, class, marking->tracer.work - work_before);
}

NEVER_INLINE static void walk_precise_block(struct marking *marking, const struct cell_class *class,
                                            size_t object, ptrdiff_t ahead)
{
    walk_block(marking, class, object, ahead, false);
}

NEVER_INLINE static void walk_conservative_block(struct marking *marking,
                                                 const struct cell_class *class, size_t object,
                                                 ptrdiff_t ahead)
{
    walk_block(marking, class, object, ahead, true);
}

/* Returns whether it went on to walk its block. */
ALWAYS_INLINE bool scan_cell(struct marking *marking, const struct cell_class *class, size_t object,
                             bool conservative)
{
    const struct space_map *map = &marking->tracer.visitor.map;
    const ramp_word *words = (ramp_word *)space_address(map, object);
    marking->tracer.work += class->size;
    for (uint64_t left = slots_of(class, conservative); left; left &= left - 1) {
        uintptr_t word = read_slot(marking, words + lowest_bit(left), conservative);
        if ((word ^ (uintptr_t)words) >= BLOCK_SIZE) {
            shade_far(marking, word, conservative);
            continue;
        }
        /* A cell's last word may share its granule with the start of the next. */
        size_t within = word % BLOCK_SIZE;
        if (!has_mark(map, word - map->start -
                               (conservative ? within - cell_around(class, within) : 0))) {
            if (marking->walks_to_skip) {
                marking->walks_to_skip--;
                shade_far(marking, word, conservative);
                continue;
            }
            (conservative ? walk_conservative_block : walk_precise_block)(
                marking, class, object, word > (uintptr_t)words ? NEAR_LOOKAHEAD : -NEAR_LOOKAHEAD);
            return true;
        }
    }
    return false;
}

/* A cell that leads to no walk counts as a short one. */
ALWAYS_INLINE void scan_conservative_cell(struct marking *marking, const struct cell_class *class,
                                          size_t object)
{
    if (marking->walks_to_skip) {
        marking->walks_to_skip--;
        marking->tracer.work += class->size;
        shade_words_later(marking, (ramp_word *)space_address(&marking->tracer.visitor.map, object),
                          class->size / WORD_SIZE);
    } else if (!scan_cell(marking, class, object, true)) {
        note_walk(marking, class, class->size);
    }
}

/* Returns false for the layouts that scan_cell does not know. */
ALWAYS_INLINE bool scan_if_simple(struct marking *marking, const struct cell_class *class,
                                  size_t object)
{
    if (UNLIKELY(marking->late))
        return false;
    if (LIKELY(class->shape.kind == CELL_REFERENCES))
        scan_cell(marking, class, object, false);
    else if (is_small_conservative(class))
        scan_conservative_cell(marking, class, object);
    else
        return false;
    return true;
}

/* Most of what a written object refers to is marked already, and not worth fetching. */
ALWAYS_INLINE size_t shade_if_unmarked(struct ramp_visitor *visitor, const void *slot,
                                       size_t target)
{
    const struct bits *bits = bits_at(&visitor->map, target);
    return LOAD(bits->starts) & ~LOAD(bits->marks) & bit_at(target)
               ? shade_edge(visitor, slot, target)
               : target;
}

ALWAYS_INLINE void scan_on_card(struct ramp_visitor *visitor, const struct piece *piece)
{
    struct marking *marking = (struct marking *)visitor;
    if (piece->shape->kind == CELL_REFERENCES || piece->shape->kind == CELL_SLOTS)
        tracer_scan(&marking->tracer, shade_if_unmarked, visit_ambiguous, piece);
    else
        scan(marking, piece);
}

ALWAYS_INLINE void scan_grey(struct tracer *tracer, work_entry entry)
{
    struct marking *marking = (struct marking *)tracer;
    if (scan_if_simple(marking, &tracer->classes[work_class(entry)], work_offset(entry)))
        return;
    struct piece piece = tracer_piece(tracer, entry);
    scan(marking, &piece);
}

static void scan_entry(struct tracer *tracer, work_entry entry)
{
    scan_grey(tracer, entry);
}

static bool drain(struct tracer *tracer, size_t budget, const uint32_t *stop)
{
    return tracer_drain(tracer, budget, stop, scan_grey, shade_oldest);
}

static bool is_full_and_marked(const struct marking *marking, const struct cell_class *class,
                               block_index block)
{
    const struct bits *bits = bits_at(&marking->tracer.visitor.map, block_offset(block));
    uint64_t missing = 0;
    for (size_t word = 0; word < BIT_WORDS_PER_BLOCK; word++)
        missing |= class->cell_starts[word] ^ LOAD(bits[word].marks);
    return !missing;
}

/* What untraced promotion leaves. Objects in such a block are already marked, so only references to
 * other blocks need tracing. */
static void scan_full_block(struct marking *marking, const struct cell_class *class,
                            block_index block)
{
    const char *start = space_address(&marking->tracer.visitor.map, block_offset(block));
    const char *end = start + class->cells_end;
    const size_t size = class->size;
    for (uint64_t left = class->shape.references; left; left &= left - 1) {
        for (const char *slot = start + lowest_bit(left) * WORD_SIZE; slot < end; slot += size) {
            __builtin_prefetch(slot + NEAR_LOOKAHEAD);
            uintptr_t word = LOAD(*(const ramp_word *)slot);
            if (word - (uintptr_t)start >= BLOCK_SIZE)
                shade_far(marking, word, false);
        }
    }
    marking->tracer.work += class->cells_end;
}

static void scan_cards(struct tracer *tracer, block_index block, uint64_t mask)
{
    struct marking *marking = (struct marking *)tracer;
    const struct cell_class *class = class_of_block(tracer->visitor.space, block);
    if (mask == UINT64_MAX && class->size && class->shape.kind == CELL_REFERENCES &&
        is_full_and_marked(marking, class, block))
        scan_full_block(marking, class, block);
    else
        cards_walk(&tracer->visitor, block, mask, CARD_MARKED, scan_on_card);
}

static void flush(struct tracer *tracer)
{
    while (shade_oldest(tracer))
        continue;
}

static const struct tracer_rules rules = {drain, scan_entry, scan_cards, flush, FOR_MAJOR};

void marking_begin(struct marking *marking, struct marker *marker, enum marking_place place)
{
    tracer_begin(&marking->tracer, &rules, visitor_new(marker->space, visit_edge, visit_ambiguous),
                 &marker->grey);
    /* No mutator can reach what is marked late. */
    marking->tracer.deferred = place >= IN_PAUSE || marker->late ? NULL : &marker->deferred;
    marking->marker = marker;
    marking->place = place;
    marking->late = marker->late;
    marking->alone = false;
    marking->marked_bytes = marking->atomics = 0;
    marking->walks_to_skip = marking->candidate_count = 0;
    marking->usual_walk = NEAR_LOOKAHEAD / 4;
    marking->far_first = marking->far_end = marking->used_leaf_groups = 0;
    memset(marking->leaves, 0, sizeof marking->leaves);
}

void marking_try_alone(struct marking *marking)
{
    struct marker *marker = marking->marker;
    lock_acquire(&marker->grey.lock);
    marker->shared_steps -= marker->shared_steps != 0;
    marking->alone = marker->is_taken =
        marker->grey.busy == 1 && (marking->place == IN_PAUSE || !marker->shared_steps);
    lock_release(&marker->grey.lock);
}

void marking_count(struct marking *marking)
{
    __atomic_fetch_add(&marking->marker->marked_bytes, marking->marked_bytes, __ATOMIC_RELAXED);
    __atomic_fetch_add(&marking->marker->atomics, marking->atomics, __ATOMIC_RELAXED);
    marking->marked_bytes = marking->atomics = 0;
}

void marking_end(struct marking *marking)
{
    flush(&marking->tracer);
    marking_count(marking);
    admit_others(marking);
    tracer_end(&marking->tracer);
}
