#include "gc/refs/peers.h"

void peers_init(struct peers *peers)
{
    struct list *lists[] = {&peers->young,     &peers->old,      &peers->unchecked,
                            &peers->undecided, &peers->answered, &peers->dead};
    for (size_t list = 0; list < sizeof lists / sizeof *lists; list++)
        list_init(lists[list]);
}

void peers_kill_all(struct peers *peers)
{
    struct list *lists[] = {&peers->young, &peers->old, &peers->unchecked, &peers->undecided,
                            &peers->answered};
    for (size_t list = 0; list < sizeof lists / sizeof *lists; list++)
        list_append_all(&peers->dead, lists[list]);
}

bool peers_sort_step(struct peers *peers, const struct space *space, struct list *from,
                     struct list *unreached)
{
    size_t moved = 0;
    for (struct list *node; moved < PEER_BATCH && (node = list_first(from)); moved++)
        list_append(is_unreached(space, peer_of(node)->object) ? unreached : &peers->old, node);
    return moved;
}

void peers_visit_young(struct peers *peers, struct ramp_visitor *visitor)
{
    LIST_FOR_EACH (node, &peers->young)
        ramp_visit(visitor, &peer_of(node)->object);
}

void peers_end_minor(struct peers *peers, const struct space *space)
{
    LIST_FOR_EACH (node, &peers->young)
        if (!is_young(&space->map, peer_of(node)->object - space->map.start))
            list_append(&peers->old, node);
}
