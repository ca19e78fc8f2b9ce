#include "gc/inspect/verify.h"

#include "gc/os/text.h"
#include "gc/refs/roots.h"

struct verifier {
    struct ramp_visitor visitor;
    struct collector *collector;
    const struct cycle *cycle;
    const char *when;
    size_t owner; /* 0 while the roots are visited */
};

__attribute__((noreturn)) static void raise_fault(const struct verifier *verifier,
                                                  const char *fault, const char *detail)
{
    fault_raise(&verifier->collector->world->faults, "%s: heap %llu, cycle %llu (%s), %s: %s",
                fault, (unsigned long long)verifier->collector->id,
                (unsigned long long)verifier->cycle->number,
                kind_names[verifier->cycle->identity.kind], verifier->when, detail);
}

static void fail(const struct verifier *verifier, const char *fault, const void *slot,
                 size_t target, const char *explanation)
{
    const struct space *space = verifier->visitor.space;
    char detail[FAULT_MESSAGE_SIZE];
    struct text text = {detail, sizeof detail, 0};
    if (verifier->owner) {
        const char *object = space_address(&space->map, verifier->owner);
        size_t within = (uintptr_t)slot - (uintptr_t)object;
        if (within < whole_object(space, verifier->owner).to)
            text_add(&text, "word %zu", within / WORD_SIZE);
        else if (!slot)
            text_add(&text, "a word");
        else
            text_add(&text, "slot %p", slot);
        text_add(&text, " of object %p (layout %s)", (const void *)object,
                 layout_of(space, verifier->owner)->name);
    } else {
        text_add(&text, "the root at %p", slot);
    }
    text_add(&text, " holds %p, %s", (void *)space_address(&space->map, target), explanation);
    raise_fault(verifier, fault, detail);
}

/* Until the verdict is settled, an unmarked object may yet be kept. */
static bool is_object(const struct verifier *verifier, size_t cell)
{
    const struct space *space = verifier->visitor.space;
    return cells_is_allocated(space, cell) ||
           (verifier->collector->verdict != VERDICT_SETTLED && has_start(&space->map, cell));
}

/* The barrier of an object that is scanned whole may have hit any of its cards. */
static bool was_dirtied(const struct verifier *verifier, const void *slot)
{
    const struct space *space = verifier->visitor.space;
    struct piece owner = whole_object(space, verifier->owner);
    bool whole = owner.shape->kind == CELL_TRACED && !has_conservative_cards(owner.shape, owner.to);
    size_t from = whole ? owner.object : (uintptr_t)slot - space->map.start;
    size_t last = whole ? owner.object + owner.to - 1 : from;
    for (size_t card = from / CARD_SIZE; card <= last / CARD_SIZE; card++)
        if (space->cards[card])
            return true;
    return false;
}

static size_t check_reference(struct ramp_visitor *visitor, const void *slot, size_t target)
{
    const struct verifier *verifier = (struct verifier *)visitor;
    const struct space *space = visitor->space;
    size_t cell = cells_find(space, target);
    if (!cell || !is_object(verifier, cell))
        fail(verifier, "dangling reference", slot, target, "where there is no object");
    if (cell != target)
        fail(verifier, "dangling reference", slot, target, "which is not an object's start");
    if (is_young(&space->map, cell) && verifier->owner &&
        (space->pages.tracking == RAMP_TRACKING_BARRIER || space->pages.is_watching) &&
        !is_young(&space->map, verifier->owner) && !was_dirtied(verifier, slot))
        fail(verifier, "missed barrier", slot, target, "a young object, and its card is clean");
    return target;
}

static size_t check_marked(struct ramp_visitor *visitor, const void *slot, size_t target)
{
    if (!has_mark(&visitor->map, target))
        fail((struct verifier *)visitor, "missed barrier", slot, target,
             "an old object that marking did not reach");
    return target;
}

/* Any word at all is a valid ambiguous one. But where every write is seen, and not only those that
 * the program reports, what such a word in a marked object points into must be marked too. */
static void check_ambiguous(struct ramp_visitor *visitor, size_t offset)
{
    const struct verifier *verifier = (struct verifier *)visitor;
    if (visitor->edge != check_marked || !verifier->owner || verifier->collector->options->barriers)
        return;
    size_t cell = cells_find(visitor->space, offset);
    if (cell && has_start(&visitor->map, cell) && !has_mark(&visitor->map, cell))
        fail(verifier, "missed write", NULL, offset, "in an old object that marking did not reach");
}

static bool is_strong_and_marked(const struct space *space, size_t cell)
{
    if (!has_mark(&space->map, cell))
        return false;
    enum cell_kind kind = class_of_block(space, block_at(cell))->shape.kind;
    if (kind != CELL_EPHEMERON)
        return kind != CELL_WEAK;
    size_t key = ephemeron_at(&space->map, cell)->key - space->map.start;
    return key >= space->map.size || has_mark(&space->map, key);
}

static void check_object(const struct space *space, size_t cell, void *context)
{
    struct verifier *verifier = context;
    const struct host *host = verifier->collector->world->host;
    struct piece piece = whole_object(space, cell);
    verifier->owner = cell;
    if (!(piece.shape->outside_slots && host && host->needs_full_cycle()))
        scan_piece_slowly(&verifier->visitor, &piece);
}

static void walk(struct verifier *verifier, edge_fn *edge, cell_test_fn *chosen)
{
    struct space *space = verifier->collector->space;
    struct refs *refs = verifier->collector->refs;
    size_t counts[ROOT_SOURCES] = {0};
    verifier->visitor = visitor_new(space, edge, check_ambiguous);
    roots_visit(refs, &verifier->visitor, ROOTS_ALL, counts);
    for (enum record_kind kind = RECORD_FINALIZER; edge == check_reference && kind < RECORD_KINDS;
         kind++)
        records_visit_all(&refs->tables[kind], &verifier->visitor, true);
    for (block_index block = 1; block < space->frontier; block++)
        if (is_head(tag_of(&space->map, block)) &&
            class_of_block(space, block)->shape.kind != CELL_LEAF)
            cells_for_each(space, block, chosen, check_object, verifier);
}

static void check_structures(const struct verifier *verifier)
{
    struct collector *collector = verifier->collector;
    world_check(collector->world);
    refs_check(collector->refs);
    marker_check(collector->marker);
    struct space_totals totals = space_check(collector->space);
    if (totals.old_bytes == collector->pacer.old_bytes &&
        totals.aged_bytes == collector->pacer.aged_bytes)
        return;
    char detail[FAULT_MESSAGE_SIZE];
    text_add(&(struct text){detail, sizeof detail, 0},
             "the blocks hold %zu old and %zu aged bytes, and the pacer counts %zu and %zu",
             totals.old_bytes, totals.aged_bytes, collector->pacer.old_bytes,
             collector->pacer.aged_bytes);
    raise_fault(verifier, "miscounted heap", detail);
}

void verify_at(struct collector *collector, enum cycle_point point, const struct cycle *cycle)
{
    static const char *const times[] = {
        [BEFORE_MINOR] = "before the young generation was collected",
        [AFTER_MINOR] = "after the young generation was collected",
        [AFTER_MARKING] = "after marking",
        [AFTER_EVACUATION] = "after evacuation",
    };
    struct verifier verifier = {.collector = collector, .cycle = cycle, .when = times[point]};
    if (point == AFTER_MARKING)
        walk(&verifier, check_marked, is_strong_and_marked);
    else
        walk(&verifier, check_reference, cells_is_allocated);
    if (point == AFTER_MINOR || point == AFTER_EVACUATION)
        check_structures(&verifier);
}
