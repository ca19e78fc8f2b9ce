#include "gc/heap/scan.h"

void scan_piece_slowly(struct ramp_visitor *visitor, struct piece piece)
{
    scan_piece(visitor, visitor->edge, piece);
}

void ramp_visit(struct ramp_visitor *visitor, void *slot)
{
    visitor->found += LOAD(*(ramp_word *)slot) - visitor->map.start < visitor->map.size;
    scan_reference(visitor, visitor->edge, slot);
}

void ramp_visit_value(struct ramp_visitor *visitor, uintptr_t *slot)
{
    visitor->found += scan_value(visitor, visitor->edge, slot);
}

size_t ramp_object_size(struct ramp_mutator *mutator, const void *object)
{
    size_t offset = (uintptr_t)object - mutator->prefix.heap_start;
    return space_has_reached(&mutator->heap->space, offset) ? whole_object(mutator->heap, offset).to
                                                            : 0;
}

void *ramp_layout_data(struct ramp_mutator *mutator, const void *object)
{
    size_t offset = (uintptr_t)object - mutator->prefix.heap_start;
    return space_has_reached(&mutator->heap->space, offset)
               ? class_of_block(mutator->heap, block_at(offset))->data
               : NULL;
}
