#include "gc/inspect/root_list.h"

#include "gc/refs/roots.h"

struct lister {
    struct ramp_visitor visitor;
    struct reach *reach;
    bool (*chosen)(const struct reach *reach, const struct listed_root *root);
    struct listed_root last;
};

static enum ramp_holder holder_of(enum root_source source, const void *slot)
{
    switch (source) {
    case ROOT_FRAME:
        return RAMP_HELD_BY_FRAME;
    case ROOT_HANDLE:
        return slot ? RAMP_HELD_BY_HANDLE : RAMP_HELD_BY_PIN;
    case ROOT_CALLBACK:
        return RAMP_HELD_BY_CALLBACK;
    case ROOT_PEER:
        return RAMP_HELD_BY_PEER;
    case ROOT_FINALIZER:
        return RAMP_HELD_BY_FINALIZER;
    default:
        return RAMP_HELD_BY_STACK;
    }
}

static size_t note_slot(struct ramp_visitor *visitor, const void *slot, size_t target)
{
    struct lister *lister = (struct lister *)visitor;
    struct listed_root root = {reach_object_around(visitor->space, target), target,
                               holder_of(visitor->source, slot)};
    /* A stack's word is visited twice, first as if it pointed just past an object. */
    if (!root.object ||
        (!slot && lister->last.object == root.object && lister->last.offset + 1 == target))
        return target;
    lister->last = root;
    if (root.holder != RAMP_HELD_BY_PEER &&
        (!lister->chosen || lister->chosen(lister->reach, &root)))
        reach_root(lister->reach, root.holder, root.object,
                   root.holder == RAMP_HELD_BY_FINALIZER ? NULL : slot);
    return target;
}

static void note_ambiguous(struct ramp_visitor *visitor, size_t offset)
{
    note_slot(visitor, NULL, offset);
}

void root_list_reach(struct reach *reach,
                     bool (*chosen)(const struct reach *reach, const struct listed_root *root))
{
    struct lister lister = {
        visitor_new(reach->visitor.space, note_slot, note_ambiguous), reach, chosen, {0}};
    size_t counts[ROOT_SOURCES] = {0};
    roots_visit(reach->refs, &lister.visitor, ROOTS_ALL, counts);
}
