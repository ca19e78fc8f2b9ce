#include "gc/refs/roots.h"

/* What a call of a root callback costs beside its slots, as if it were that many bytes. */
#define BYTES_FOR_A_CALLBACK 32

static void count_found(struct ramp_visitor *visitor, size_t *counts)
{
    counts[visitor->source] += visitor->found;
    visitor->found = 0;
}

static void turn_to(struct ramp_visitor *visitor, enum root_source source, size_t *counts)
{
    count_found(visitor, counts);
    visitor->source = source;
}

static size_t visit_frames(const struct ramp_frame *frame, struct ramp_visitor *visitor)
{
    size_t bytes = 0;
    for (; frame; frame = frame->parent) {
        size_t count = frame->count & ~RAMP_FRAME_OF_VALUES;
        bytes += sizeof *frame + count * WORD_SIZE;
        if (frame->count & RAMP_FRAME_OF_VALUES)
            for (size_t slot = 0; slot < count; slot++)
                ramp_visit_value(visitor, (uintptr_t *)frame->slots + slot);
        else
            for (size_t slot = 0; slot < count; slot++)
                ramp_visit(visitor, &frame->slots[slot]);
    }
    return bytes;
}

/* Its frames, or else its stack. One that is running is its mutator's to show. */
static size_t visit_fiber(struct ramp_fiber *fiber, struct ramp_visitor *visitor, bool frames)
{
    if (fiber->mutator)
        return 0;
    visitor->saw_young = false;
    size_t bytes = frames ? visit_frames(fiber->frames, visitor)
                          : scan_stack(visitor, &fiber->stack, fiber->frames);
    fiber->holds_young |= visitor->saw_young;
    return bytes;
}

/* Short stacks end the nursery early instead. */
static size_t visit_fibers(struct fibers *fibers, struct ramp_visitor *visitor,
                           enum root_scope scope, bool frames)
{
    size_t rescanned = 0;
    if (scope == ROOTS_YOUNG) {
        LIST_FOR_EACH (node, &fibers->dirty) {
            size_t bytes =
                visit_fiber(CONTAINER_OF(node, struct ramp_fiber, for_minor), visitor, frames);
            rescanned += bytes > LONGEST_SHORT_STACK ? bytes : 0;
        }
    } else if (scope == ROOTS_ALL) {
        LIST_FOR_EACH (node, &fibers->scanned)
            visit_fiber(CONTAINER_OF(node, struct ramp_fiber, for_major), visitor, frames);
        LIST_FOR_EACH (node, &fibers->unscanned)
            visit_fiber(CONTAINER_OF(node, struct ramp_fiber, for_major), visitor, frames);
    }
    return rescanned;
}

static void visit_records(const struct refs *refs, enum record_kind kind,
                          struct ramp_visitor *visitor, enum root_scope scope)
{
    if (scope == ROOTS_YOUNG)
        records_visit_written(&refs->tables[kind], visitor);
    else if (scope == ROOTS_ALL)
        records_visit_all(&refs->tables[kind], visitor, false);
}

size_t roots_visit_pinning(struct refs *refs, struct ramp_visitor *visitor, enum root_scope scope,
                           size_t *counts)
{
    struct world *world = refs->world;
    size_t rescanned = 0;
    visitor->found = 0;
    visitor->source = ROOT_STACK;
    if (world->host) {
        rescanned = world->host->visit_roots(visitor, scope, counts);
    } else if (!refs->has_precise_roots) {
        for (struct ramp_mutator *each = world->mutators; each; each = each->next)
            rescanned += scan_stack(visitor, &each->stack, each->prefix.frames);
        rescanned += visit_fibers(&world->fibers, visitor, scope, false);
    }
    /* It may have loaded the address of something young, which it is not going to mark. */
    if (scope == ROOTS_YOUNG) {
        LIST_FOR_EACH (node, &refs->marker->interrupted)
            scan_stack(visitor, &CONTAINER_OF(node, struct interrupted_scan, node)->stack, NULL);
    }
    turn_to(visitor, ROOT_HANDLE, counts);
    visit_records(refs, RECORD_PIN, visitor, scope);
    count_found(visitor, counts);
    return rescanned;
}

size_t roots_visit_movable(struct refs *refs, struct ramp_visitor *visitor, enum root_scope scope,
                           size_t *counts)
{
    visitor->found = 0;
    visitor->source = ROOT_HANDLE;
    visit_records(refs, RECORD_HANDLE, visitor, scope);
    visit_records(refs, RECORD_VALUE, visitor, scope);

    turn_to(visitor, ROOT_FRAME, counts);
    size_t rescanned = visit_fibers(&refs->world->fibers, visitor, scope, true);
    for (struct ramp_mutator *each = refs->world->mutators; each; each = each->next)
        rescanned += visit_frames(each->prefix.frames, visitor);

    turn_to(visitor, ROOT_CALLBACK, counts);
    size_t visited = visitor->visited;
    callbacks_visit(&refs->callbacks, visitor);
    rescanned +=
        (visitor->visited - visited) * WORD_SIZE + refs->callbacks.count * BYTES_FOR_A_CALLBACK;

    turn_to(visitor, ROOT_PEER, counts);
    peers_visit_young(&refs->peers, visitor);
    turn_to(visitor, ROOT_FINALIZER, counts);
    visit_records(refs, RECORD_FINALIZER, visitor, scope);
    visit_records(refs, RECORD_LINK, visitor, scope);
    if (scope == ROOTS_YOUNG && LOAD(refs->keyed.only_majors_judge))
        keyed_keep_young(refs, visitor);
    count_found(visitor, counts);
    return rescanned;
}

size_t roots_visit(struct refs *refs, struct ramp_visitor *visitor, enum root_scope scope,
                   size_t *counts)
{
    size_t rescanned = roots_visit_pinning(refs, visitor, scope, counts);
    return rescanned + roots_visit_movable(refs, visitor, scope, counts);
}

void roots_end_minor(struct refs *refs, bool any_young)
{
    struct fibers *fibers = &refs->world->fibers;
    fibers->dirty_bytes = 0;
    LIST_FOR_EACH (node, &fibers->dirty) {
        struct ramp_fiber *fiber = CONTAINER_OF(node, struct ramp_fiber, for_minor);
        if (space_rescans_cards(refs->space))
            list_append(&fibers->unscanned, &fiber->for_major);
        fiber->is_dirty = any_young && fiber->holds_young;
        fiber->holds_young = false;
        if (!fiber->is_dirty)
            list_unlink(node);
    }
    for (enum record_kind kind = 0; kind < RECORD_KINDS; kind++)
        records_end_minor(&refs->tables[kind], refs->space, any_young);
    peers_end_minor(&refs->peers, refs->space);
}

void roots_start_major(struct refs *refs)
{
    list_append_all(&refs->world->fibers.unscanned, &refs->world->fibers.scanned);
    for (enum record_kind kind = 0; kind < RECORD_KINDS; kind++)
        refs->tables[kind].walk = refs->tables[kind].segments;
}

size_t roots_visit_some_records(struct refs *refs, struct ramp_visitor *visitor, bool weak_too,
                                size_t *counts)
{
    size_t bytes = 0;
    visitor->found = 0;
    for (enum record_kind kind = 0; kind < RECORD_KINDS && !bytes; kind++) {
        visitor->source = kind < RECORD_FINALIZER ? ROOT_HANDLE : ROOT_FINALIZER;
        bytes = records_visit_next(&refs->tables[kind], visitor, weak_too);
    }
    count_found(visitor, counts);
    return bytes;
}

size_t roots_visit_a_fiber(struct refs *refs, struct ramp_visitor *visitor, size_t *counts)
{
    struct fibers *fibers = &refs->world->fibers;
    struct list *node = list_first(&fibers->unscanned);
    if (!node)
        return 0;
    list_append(&fibers->scanned, node);
    struct ramp_fiber *fiber = CONTAINER_OF(node, struct ramp_fiber, for_major);
    visitor->found = 0;
    visitor->source = ROOT_STACK;
    size_t bytes = refs->has_precise_roots ? 0 : visit_fiber(fiber, visitor, false);
    turn_to(visitor, ROOT_FRAME, counts);
    bytes += visit_fiber(fiber, visitor, true);
    count_found(visitor, counts);
    return CARD_SIZE + bytes;
}
