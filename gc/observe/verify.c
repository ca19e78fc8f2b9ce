#include "gc/observe/verify.h"

#include "gc/heap/cells.h"
#include "gc/heap/scan.h"
#include "gc/observe/text.h"
#include "gc/phases/ephemerons.h"

#include <stdlib.h>

#define FAULT_MESSAGE_SIZE 512
char ramp_fault_message[FAULT_MESSAGE_SIZE];

struct verifier {
    struct ramp_visitor visitor;
    const struct cycle *cycle;
    const char *when;
    size_t owner; /* 0 while the roots are visited */
};

static struct text begin_fault(const struct verifier *verifier, const char *fault)
{
    struct text text = {ramp_fault_message, FAULT_MESSAGE_SIZE, 0};
    text_add(&text, "%s: heap %llu, cycle %llu (%s), %s: ", fault,
             (unsigned long long)verifier->visitor.heap->id,
             (unsigned long long)verifier->cycle->number,
             kind_names[verifier->cycle->identity.kind], verifier->when);
    return text;
}

__attribute__((noreturn)) static void raise_fault(const struct ramp_heap *heap)
{
    if (heap->on_fault)
        heap->on_fault(ramp_fault_message, heap->fault_data);
    abort();
}

static void fail(const struct verifier *verifier, const char *fault, const void *slot,
                 size_t target, const char *explanation)
{
    const struct ramp_heap *heap = verifier->visitor.heap;
    struct text text = begin_fault(verifier, fault);
    if (verifier->owner) {
        struct piece owner = whole_object(heap, verifier->owner);
        const char *object = space_address(&heap->space.map, owner.object);
        size_t within = (uintptr_t)slot - (uintptr_t)object;
        if (within < owner.to)
            text_add(&text, "word %zu", within / WORD_SIZE);
        else if (!slot)
            text_add(&text, "a word");
        else
            text_add(&text, "slot %p", slot);
        text_add(&text, " of object %p (layout %s)", (const void *)object, owner.class->name);
    } else {
        text_add(&text, "the root at %p", slot);
    }
    text_add(&text, " holds %p, %s", (void *)space_address(&heap->space.map, target), explanation);
    raise_fault(heap);
}

static bool is_old_object(const struct ramp_heap *heap, size_t cell)
{
    const struct space *space = &heap->space;
    if (!is_unswept(space, tag_of(&space->map, block_at(cell))))
        return has_start(&space->map, cell);
    return has_mark(&space->map, cell) ||
           (heap->verdict != VERDICT_SETTLED && has_start(&space->map, cell));
}

/* The barrier of a traced object may have hit any of its cards. */
static bool was_dirtied(const struct verifier *verifier, const void *slot)
{
    const struct space *space = &verifier->visitor.heap->space;
    struct piece owner = whole_object(verifier->visitor.heap, verifier->owner);
    bool whole = owner.class->kind == CELL_TRACED;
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
    const struct ramp_heap *heap = visitor->heap;
    size_t cell = cells_find(heap, target);
    bool young = cell && cells_is_young(&heap->space, cell);
    if (!cell || !(young || is_old_object(heap, cell)))
        fail(verifier, "dangling reference", slot, target, "where there is no object");
    if (cell != target)
        fail(verifier, "dangling reference", slot, target, "which is not an object's start");
    if (young && verifier->owner && heap->pages.tracking != RAMP_TRACKING_OFF &&
        !cells_is_young(&heap->space, verifier->owner) && !was_dirtied(verifier, slot))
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
    if (visitor->edge != check_marked || !verifier->owner || visitor->heap->options.barriers)
        return;
    size_t cell = cells_find(visitor->heap, offset);
    if (cell && has_start(&visitor->map, cell) && !has_mark(&visitor->map, cell))
        fail(verifier, "missed write", NULL, offset, "in an old object that marking did not reach");
}

static bool holds_object(const struct ramp_heap *heap, size_t cell)
{
    const struct space *space = &heap->space;
    if (is_unswept(space, tag_of(&space->map, block_at(cell))))
        return has_mark(&space->map, cell);
    return has_start(&space->map, cell) || cells_is_young(space, cell);
}

static bool is_strong_and_marked(const struct ramp_heap *heap, size_t cell)
{
    const struct space_map *map = &heap->space.map;
    if (!has_mark(map, cell))
        return false;
    enum cell_kind kind = class_of_block(heap, block_at(cell))->kind;
    if (kind != CELL_EPHEMERON)
        return kind != CELL_WEAK;
    size_t key = ephemeron_at(map, cell)->key - map->start;
    return key >= map->size || has_mark(map, key);
}

static void walk(struct ramp_heap *heap, const struct cycle *cycle, const char *when, edge_fn *edge,
                 bool (*chosen)(const struct ramp_heap *heap, size_t cell))
{
    struct verifier verifier = {{heap, heap->space.map, edge, check_ambiguous, 0}, cycle, when, 0};
    size_t counts[ROOT_SOURCES] = {0};
    roots_visit(&verifier.visitor, ROOTS_ALL, counts);
    for (block_index block = 1; block < heap->space.frontier; block++) {
        const struct cell_class *class = class_of_block(heap, block);
        if (class == &heap->layouts.classes[CLASS_NONE] || class->kind == CELL_LEAF)
            continue;
        if (class->outside_slots && heap->host && heap->host->needs_full_cycle())
            continue;
        size_t step = class->size ? class->size : BLOCK_SIZE;
        for (size_t within = 0; within + step <= BLOCK_SIZE; within += step) {
            verifier.owner = block_offset(block) + within;
            if (chosen(heap, verifier.owner))
                scan_piece_slowly(&verifier.visitor, whole_object(heap, verifier.owner));
        }
    }
}

void verify_references(struct ramp_heap *heap, const struct cycle *cycle, const char *when)
{
    walk(heap, cycle, when, check_reference, holds_object);
}

void verify_marking(struct ramp_heap *heap, const struct cycle *cycle)
{
    walk(heap, cycle, "after marking", check_marked, is_strong_and_marked);
}

void verify_accounts(struct ramp_heap *heap, const struct cycle *cycle)
{
    size_t held = 0;
    for (block_index block = 1; block < heap->space.frontier; block++) {
        if (!(tag_of(&heap->space.map, block) & TAG_CLASS))
            continue;
        size_t size = whole_object(heap, block_offset(block)).to;
        held += heap->space.blocks[block].old_cells * size;
    }
    if (held == heap->pacer.old_bytes)
        return;
    struct verifier verifier = {.visitor.heap = heap, .cycle = cycle, .when = "after promotion"};
    struct text text = begin_fault(&verifier, "miscounted old generation");
    text_add(&text, "the blocks hold %zu bytes, and the pacer counts %zu", held,
             heap->pacer.old_bytes);
    raise_fault(heap);
}
