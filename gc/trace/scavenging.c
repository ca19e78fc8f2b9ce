/* What one of a minor's threads does with a reference. */
#include "gc/os/check.h"
#include "gc/trace/card_walk.h"
#include "gc/trace/scavenge.h"

/* A callback that yields more slots than this for one dirty card is paid for by the nursery. */
#define MOST_SLOTS_FOR_A_CARD 256

NEVER_INLINE static void take_block_lock(struct scavenger *scavenger, size_t offset)
{
    bool *locked = &scavenger->tracer.visitor.space->blocks[block_at(offset)].is_locked;
    scavenger->totals.block_locks++;
    for (unsigned spins = 0; __atomic_exchange_n(locked, true, __ATOMIC_ACQUIRE);)
        while (LOAD(*locked))
            spin_or_yield(&spins);
}

ALWAYS_INLINE void lock_block(struct scavenger *scavenger, size_t offset)
{
    if (UNLIKELY(scavenger->in_parallel))
        take_block_lock(scavenger, offset);
}

ALWAYS_INLINE void unlock_block(const struct scavenger *scavenger, size_t offset)
{
    if (UNLIKELY(scavenger->in_parallel))
        STORE_RELEASE(scavenger->tracer.visitor.space->blocks[block_at(offset)].is_locked, false);
}

ALWAYS_INLINE void note_old_target(struct scavenger *scavenger, size_t object)
{
    if (UNLIKELY(scavenger->checks_marks))
        scavenger->saw_unmarked |=
            !(LOAD(bits_at(&scavenger->tracer.visitor.map, object)->marks) & bit_at(object));
}

/* Release, as in cells_make_old. */
ALWAYS_INLINE void promote_in_place(const struct scavenger *scavenger, struct bits *bits,
                                    uint64_t bit)
{
    STORE(bits->marks, bits->marks | (bit & scavenger->black));
    STORE_RELEASE(bits->starts, bits->starts | bit);
}

ALWAYS_INLINE void keep_young(struct bits *bits, uint64_t *aged, uint64_t bit)
{
    STORE(bits->marks, bits->marks | bit);
    STORE(*aged, *aged | bit);
}

/* With its block's lock: keeps an object of a young block, and returns where it is now. With no
 * block to copy into it stays where it is, so a minor can't run out of memory. */
ALWAYS_INLINE size_t keep(struct scavenger *scavenger, size_t object, uint32_t tag, bool pinned)
{
    struct tracer *tracer = &scavenger->tracer;
    const struct space_map *map = &tracer->visitor.map;
    struct bits *bits = bits_at(map, object);
    const uint64_t bit = bit_at(object);
    if (bits->starts & bit) {
        note_old_target(scavenger, object);
        return object;
    }
    uint64_t *aged = aged_at(map, object);
    const bool was_aged = *aged & bit;
    if (bits->marks & bit) {
        ASSERT_EACH(AGEING, was_aged || !pinned);
        tracer->visitor.saw_young |= was_aged;
        return was_aged ? object : *(ramp_word *)space_address(map, object);
    }

    ASSERT_EACH(THE_DEAD, cells_is_young(tracer->visitor.space, object));
    const struct cell_class *class = &tracer->classes[tag & TAG_CLASS];
    if (pinned)
        scavenger->totals.pinned_bytes += cell_size_of(tracer->visitor.space, class, object);
    if (was_aged) {
        STORE(*aged, *aged & ~bit);
        scavenger->totals.aged_survivors += cell_size_of(tracer->visitor.space, class, object);
        scavenger->totals.small_aged_survivors += class->size;
    }
    size_t copy;
    if (!was_aged && scavenger->ageing) {
        keep_young(bits, aged, bit);
        tracer->visitor.saw_young = true;
    } else if (!pinned && !(tag & (TAG_STAY | TAG_SPAN)) &&
               (copy = copier_move(&scavenger->copier, map, class, tag, object))) {
        STORE(bits->marks, bits->marks | bit);
        if (UNLIKELY(scavenger->in_parallel))
            fence_stores();
        object = copy;
    } else {
        promote_in_place(scavenger, bits, bit);
    }
    if (class->shape.kind != CELL_LEAF)
        tracer_push(tracer, work_entry_of(object, tag));
    return object;
}

NEVER_INLINE static size_t forward_young(struct scavenger *scavenger, size_t target, uint32_t tag)
{
    lock_block(scavenger, target);
    size_t now = keep(scavenger, target, tag, false);
    unlock_block(scavenger, target);
    return now;
}

ALWAYS_INLINE size_t forward(struct ramp_visitor *visitor, const void *slot, size_t target)
{
    (void)slot;
    struct scavenger *scavenger = (struct scavenger *)visitor;
    uint32_t tag = tag_of(&visitor->map, block_at(target));
    if (tag & TAG_YOUNG)
        return forward_young(scavenger, target, tag);
    note_old_target(scavenger, target);
    return target;
}

/* The object can't have been copied yet: pinning roots come first, and what conservative objects
 * point at was held in place before that. */
NEVER_INLINE static void pin_around(struct scavenger *scavenger, size_t offset, uint32_t tag)
{
    const struct space *space = scavenger->tracer.visitor.space;
    size_t object = tag & TAG_SPAN ? cells_find(space, offset)
                                   : cell_candidate(scavenger->tracer.classes, tag, offset);
    if (has_start(&space->map, object)) {
        note_old_target(scavenger, object);
        return;
    }
    lock_block(scavenger, object);
    if (cells_is_young(space, object))
        keep(scavenger, object, tag_of(&space->map, block_at(object)), true);
    unlock_block(scavenger, object);
}

ALWAYS_INLINE void pin(struct ramp_visitor *visitor, size_t offset)
{
    struct scavenger *scavenger = (struct scavenger *)visitor;
    uint32_t tag = tag_of(&visitor->map, block_at(offset));
    if ((tag & (TAG_YOUNG | TAG_TAIL)) || scavenger->checks_marks)
        pin_around(scavenger, offset, tag);
}

static size_t visit_edge(struct ramp_visitor *visitor, const void *slot, size_t target)
{
    return forward(visitor, slot, target);
}

static void visit_ambiguous(struct ramp_visitor *visitor, size_t offset)
{
    pin(visitor, offset);
}

/* An old object that refers to what stays young is dirty for the next minor. One that was promoted
 * while marking is on is marked, and grey only where it refers to something unmarked. That spares
 * the marker most of what is promoted. */
NEVER_INLINE static void remember(struct scavenger *scavenger, size_t object, size_t from,
                                  size_t to)
{
    struct ramp_visitor *visitor = &scavenger->tracer.visitor;
    struct space *space = visitor->space;
    if (!is_young(&visitor->map, object)) {
        if (visitor->saw_young)
            cards_remember(space, from, to);
        if (scavenger->saw_unmarked) {
            if (scavenger->in_parallel)
                lock_acquire(&space->lock);
            cards_make_grey(space, from, to);
            if (scavenger->in_parallel)
                lock_release(&space->lock);
        }
    }
    visitor->saw_young = scavenger->saw_unmarked = false;
}

ALWAYS_INLINE void scan(struct scavenger *scavenger, const struct piece *piece)
{
    struct tracer *tracer = &scavenger->tracer;
    tracer->visitor.saw_young = false;
    tracer_scan(tracer, forward, pin, piece);
    if (tracer->visitor.saw_young | scavenger->saw_unmarked)
        remember(scavenger, piece->object, piece->object + piece->from, piece->object + piece->to);
}

ALWAYS_INLINE void scan_on_card(struct ramp_visitor *visitor, const struct piece *piece)
{
    struct scavenger *scavenger = (struct scavenger *)visitor;
    size_t visited = visitor->visited;
    scan(scavenger, piece);
    if (UNLIKELY(visitor->visited - visited > MOST_SLOTS_FOR_A_CARD))
        scavenger->totals.rescanned_bytes += (visitor->visited - visited) * WORD_SIZE;
}

/* The major cycle has these cards too, so their old targets are its business. */
static void scan_cards(struct tracer *tracer, block_index block, uint64_t mask)
{
    struct scavenger *scavenger = (struct scavenger *)tracer;
    scavenger->totals.cards += count_bits(mask);
    scavenger->checks_marks = false;
    cards_walk(&tracer->visitor, block, mask, CARD_LIVE, scan_on_card);
}

enum walk {
    COPYING,
    PROMOTING,
    AGEING,
    CONSERVATIVELY
};

/* For a slot that a walk can't see to. */
NEVER_INLINE static void leave_walk(struct scavenger *scavenger, size_t base,
                                    const ramp_word *words, ramp_word *slot, bool conservative)
{
    struct ramp_visitor *visitor = &scavenger->tracer.visitor;
    unlock_block(scavenger, base);
    if (conservative)
        pin(visitor, ambiguous_offset(visitor, LOAD(*slot)));
    else
        scan_reference(visitor, forward, slot);
    size_t offset = (uintptr_t)slot - visitor->map.start;
    if (UNLIKELY(scavenger->saw_unmarked))
        remember(scavenger, (uintptr_t)words - visitor->map.start, offset, offset + WORD_SIZE);
    lock_block(scavenger, base);
}

/* Survivors mostly refer to neighbours in their own nursery block, which share a layout. So this
 * scans the slots `left` of `words`, and all the fresh cells that they reach in the block at
 * `base`, in a loop that looks nothing up. Only AGEING leaves any young, and then `words` is young
 * too. */
ALWAYS_INLINE void walk_block(struct scavenger *scavenger, const struct cell_class *class,
                              size_t base, ramp_word *words, uint64_t left, enum walk walk)
{
    const struct ramp_visitor *visitor = &scavenger->tracer.visitor;
    const uintptr_t start = visitor->map.start;
    const uintptr_t block = start + base;
    struct bits *const bits = bits_at(&visitor->map, base);
    uint64_t *const aged = aged_at(&visitor->map, base);
    struct copy_run *const run = &scavenger->copier.runs[class - scavenger->tracer.classes];
    const bool conservative = walk == CONSERVATIVELY;
    const uint64_t slots = slots_of(class, conservative);
    const size_t end = conservative ? visitor->space->blocks[block_at(base)].top : BLOCK_SIZE;
    const uintptr_t mask = conservative ? visitor->values.address_mask : UINTPTR_MAX;
    const size_t size = class->size;
    size_t found = 0;
    lock_block(scavenger, base);
    for (uintptr_t *top = scavenger->walk;; words = (ramp_word *)*--top, left = slots, found++) {
        do {
            ramp_word *slot = words + lowest_bit(left);
            uintptr_t word = LOAD(*slot) & mask;
            size_t cell = word - block;
            if (cell < end) {
                cell = conservative ? cell_around(class, cell) : cell;
                size_t index = cell / GRANULE / 64;
                uint64_t bit = bit_at(cell);
                bool fresh = !((bits[index].starts | bits[index].marks | aged[index]) & bit);
                if (fresh && walk != COPYING) {
                    if (walk == AGEING)
                        keep_young(&bits[index], &aged[index], bit);
                    else
                        promote_in_place(scavenger, &bits[index], bit);
                    __builtin_prefetch((char *)word - COPY_LOOKAHEAD);
                    *top++ = block + cell;
                    continue;
                }
                if (fresh && run->cursor != run->limit) {
                    size_t copy = run->cursor;
                    run->cursor = copy + size;
                    STORE(bits[index].marks, bits[index].marks | bit);
                    __builtin_prefetch((char *)start + copy + COPY_LOOKAHEAD, 1);
                    __builtin_prefetch((char *)word - COPY_LOOKAHEAD);
                    copy_cell((char *)start + copy, (char *)word, size);
                    *(ramp_word *)word = copy;
                    if (UNLIKELY(scavenger->in_parallel))
                        fence_stores();
                    STORE(*slot, *top++ = start + copy);
                    continue;
                }
            }
            if (UNLIKELY(word - start < visitor->map.size))
                leave_walk(scavenger, base, words, slot, conservative);
        } while ((left &= left - 1));
        if (top == scavenger->walk)
            break;
    }
    unlock_block(scavenger, base);
    scavenger->tracer.work += (found + 1) * size;
    scavenger->totals.pinned_bytes += conservative ? found * size : 0;
}

#define DEFINE_WALK(name, walk)                                                                \
    NEVER_INLINE static void name(struct scavenger *scavenger, const struct cell_class *class, \
                                  size_t base, ramp_word *words, uint64_t left)                \
    {                                                                                          \
        walk_block(scavenger, class, base, words, left, walk);                                 \
    }

DEFINE_WALK(walk_copying, COPYING)
DEFINE_WALK(walk_promoting, PROMOTING)
DEFINE_WALK(walk_ageing, AGEING)
DEFINE_WALK(walk_conservatively, CONSERVATIVELY)

/* The first slot that leads to a young block of the object's own class starts a walk there. */
ALWAYS_INLINE void scan_references(struct scavenger *scavenger, const struct cell_class *class,
                                   work_entry entry)
{
    struct ramp_visitor *visitor = &scavenger->tracer.visitor;
    const size_t object = work_offset(entry);
    ramp_word *words = (ramp_word *)space_address(&visitor->map, object);
    const bool may_walk = !scavenger->ageing || is_young(&visitor->map, object);
    visitor->saw_young = false;
    uint64_t left = class->shape.references;
    size_t target = 0;
    uint32_t tag = 0;
    for (; left; left &= left - 1) {
        ramp_word *slot = words + lowest_bit(left);
        target = LOAD(*slot) - visitor->map.start;
        if (target >= visitor->map.size)
            continue;
        tag = tag_of(&visitor->map, block_at(target));
        if (may_walk &&
            (tag & (TAG_CLASS | TAG_YOUNG | TAG_HASHED)) == (work_class(entry) | TAG_YOUNG))
            break;
        size_t now = forward(visitor, slot, target);
        if (now != target)
            STORE(*slot, visitor->map.start + now);
    }
    if (scavenger->saw_unmarked | (visitor->saw_young & !may_walk))
        remember(scavenger, object, object, object + class->size);
    if (!left) {
        scavenger->tracer.work += class->size;
        return;
    }
    (scavenger->ageing ? walk_ageing
     : tag & TAG_STAY  ? walk_promoting
                       : walk_copying)(scavenger, class, target - target % BLOCK_SIZE, words, left);
}

ALWAYS_INLINE void scan_survivor(struct tracer *tracer, work_entry entry)
{
    struct scavenger *scavenger = (struct scavenger *)tracer;
    const struct cell_class *class = &tracer->classes[work_class(entry)];
    const size_t object = work_offset(entry);
    if (class->shape.kind == CELL_REFERENCES) {
        scan_references(scavenger, class, entry);
    } else if (is_small_conservative(class) && !scavenger->ageing &&
               (tag_of(&tracer->visitor.map, block_at(object)) & TAG_YOUNG)) {
        walk_conservatively(scavenger, class, object - object % BLOCK_SIZE,
                            (ramp_word *)space_address(&tracer->visitor.map, object),
                            slots_of(class, true));
    } else if (UNLIKELY(cell_size_of(tracer->visitor.space, class, object) >
                        scavenger->largest_scanned)) {
        scavenger->totals.skipped_large = true;
    } else {
        struct piece piece = tracer_piece(tracer, entry);
        scan(scavenger, &piece);
    }
}

/* Whatever else it is given is a root, which the major cycle visits itself. */
static bool drain(struct tracer *tracer, size_t budget, const uint32_t *stop)
{
    struct scavenger *scavenger = (struct scavenger *)tracer;
    scavenger->checks_marks = scavenger->black;
    bool more = tracer_drain(tracer, budget, stop, scan_survivor, NULL);
    scavenger->checks_marks = false;
    return more;
}

static const struct tracer_rules rules = {
    .drain = drain, .scan_cards = scan_cards, .cards = FOR_MINOR};

void scavenger_begin(struct scavenger *scavenger, struct scavenge *scavenge)
{
    struct space *space = scavenge->space;
    scavenger->ageing = scavenge->plan.ageing;
    scavenger->largest_scanned = scavenge->plan.largest_scanned;
    scavenger->in_parallel = scavenger->checks_marks = scavenger->saw_unmarked = false;
    scavenger->black = space->marking ? UINT64_MAX : 0;
    scavenger->totals = (struct scavenge_totals){0};
    copier_begin(&scavenger->copier, space);
    tracer_begin(&scavenger->tracer, &rules, visitor_new(space, visit_edge, visit_ambiguous),
                 &scavenge->pool);
}
