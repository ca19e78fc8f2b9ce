/* A doubly linked ring through a node of its own. A node that is in no list is all zeros. */
#ifndef RAMPGC_GC_OS_LIST_H
#define RAMPGC_GC_OS_LIST_H

#include <stdbool.h>
#include <stddef.h>

struct list {
    struct list *previous;
    struct list *next;
};

static inline void list_init(struct list *list)
{
    *list = (struct list){list, list};
}

static inline struct list *list_first(const struct list *list)
{
    return list->next == list ? NULL : list->next;
}

static inline bool list_is_linked(const struct list *node)
{
    return node->next;
}

static inline void list_unlink(struct list *node)
{
    if (!list_is_linked(node))
        return;
    node->previous->next = node->next;
    node->next->previous = node->previous;
    *node = (struct list){0};
}

/* Takes the node out of whichever list it is in. */
static inline void list_append(struct list *list, struct list *node)
{
    list_unlink(node);
    *node = (struct list){list->previous, list};
    list->previous->next = node;
    list->previous = node;
}

static inline void list_append_all(struct list *list, struct list *from)
{
    if (!list_first(from))
        return;
    from->next->previous = list->previous;
    list->previous->next = from->next;
    from->previous->next = list;
    list->previous = from->previous;
    list_init(from);
}

/* The node at hand may be unlinked. */
#define LIST_FOR_EACH(node, ring)                                                             \
    for (struct list * (node) = (ring)->next, *after_##node = (node)->next; (node) != (ring); \
         (node) = after_##node, after_##node = (node)->next)

#endif
