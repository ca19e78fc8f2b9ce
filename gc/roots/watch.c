#include "gc/roots/watch.h"

#include "gc/roots/reference.h"

#include <errno.h>
#include <stdlib.h>

void watch_lists_init(struct watch_lists *lists)
{
    watches_init(&lists->young);
    watches_init(&lists->old);
    watches_init(&lists->unchecked);
}

void watch_lists_free(struct watch_lists *lists)
{
    watches_free(&lists->young);
    watches_free(&lists->old);
    watches_free(&lists->unchecked);
}

void *watch_new(struct ramp_mutator *mutator, void *object, size_t size)
{
    if (!space_has_reached(&mutator->heap->space, (uintptr_t)object - mutator->prefix.heap_start) ||
        !is_reference(mutator->heap, object)) {
        errno = EINVAL;
        return NULL;
    }
    struct watch *watch = calloc(1, size);
    if (watch)
        watch->object = (uintptr_t)object;
    return watch;
}

void watches_move_all(struct watch *from, struct watch *to)
{
    if (!watches_first(from))
        return;
    from->next->previous = to->previous;
    to->previous->next = from->next;
    from->previous->next = to;
    to->previous = from->previous;
    watches_init(from);
}

void watches_free(struct watch *list)
{
    for (struct watch *watch = list->next, *next; watch != list; watch = next) {
        next = watch->next;
        free(watch);
    }
    watches_init(list);
}

void watches_visit(struct watch *list, struct ramp_visitor *visitor)
{
    for (struct watch *watch = list->next; watch != list; watch = watch->next)
        ramp_visit(visitor, &watch->object);
}

bool watches_sort_step(struct ramp_heap *heap, struct watch *from, struct watch *reached,
                       struct watch *unreached)
{
    lock_acquire(&heap->lock);
    size_t moved = 0;
    for (struct watch *watch; moved < WATCH_BATCH && (watch = watches_first(from)); moved++)
        watch_move(watch, is_unreached(&heap->space, watch->object) ? unreached : reached);
    lock_release(&heap->lock);
    return moved;
}
