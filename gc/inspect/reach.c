#include "gc/inspect/reach.h"

#include "bridge/scope.h"
#include "gc/collect/collector.h"

#include <errno.h>
#include <string.h>

/* In node_of_granule: no node yet, and the other bits are the first ephemeron that waits for it. */
#define AWAITED (MAPPED_ARRAY_LIMIT + 1)

size_t reach_object_around(const struct space *space, size_t offset)
{
    size_t cell = offset < space->map.size ? cells_find(space, offset) : 0;
    return cell && cells_is_allocated(space, cell) ? cell : 0;
}

uint32_t reach_find(const struct reach *reach, uintptr_t address)
{
    size_t granule = (address - reach->visitor.map.start) / GRANULE;
    uint32_t node = granule < reach->granules ? reach->node_of_granule[granule] : 0;
    return node & AWAITED ? 0 : node;
}

static uint32_t add_node(struct reach *reach, struct reach_node node)
{
    struct reach_node *added = mapped_array_push(&reach->nodes, sizeof *added);
    if (!added) {
        reach->out_of_memory = true;
        return 0;
    }
    *added = node;
    return reach->nodes.count - 1;
}

static uint32_t add_edge(struct reach *reach, struct reach_edge edge)
{
    struct reach_edge *added = mapped_array_push(&reach->edges, sizeof *added);
    if (!added) {
        reach->out_of_memory = true;
        return 0;
    }
    *added = edge;
    return reach->edges.count - 1;
}

void reach_link(struct reach *reach, uint32_t from, uint32_t to, enum edge_kind kind,
                uint32_t detail)
{
    if (!reach->keeps_edges || !to || reach->out_of_memory)
        return;
    uint32_t edge = add_edge(reach, (struct reach_edge){.to = to, .detail = detail, .kind = kind});
    struct reach_node *node = reach_node(reach, from);
    *(node->last_edge ? &reach_edge(reach, node->last_edge)->next : &node->first_edge) = edge;
    node->last_edge = edge;
}

/* Returns the object's node, which is new unless it was reached before. */
static uint32_t arrive(struct reach *reach, size_t object, struct reach_node node)
{
    uint32_t *entry = &reach->node_of_granule[object / GRANULE];
    if (*entry && !(*entry & AWAITED))
        return *entry;
    if (reach->out_of_memory)
        return 0;
    const struct space *space = reach->visitor.space;
    node.kind = NODE_OBJECT;
    node.offset = object;
    node.size = whole_object(reach->visitor.space, object).to;
    node.layout = (uint32_t)(layout_of(space, object) - space->layouts.each);
    node.waiting = *entry & ~AWAITED;
    return *entry = add_node(reach, node);
}

void reach_root(struct reach *reach, enum ramp_holder holder, size_t object, const void *slot)
{
    uint32_t to = arrive(reach, object, (struct reach_node){.parent = holder, .slot = slot});
    reach_link(reach, holder, to, EDGE_ROOT, 0);
}

void reach_peers(struct reach *reach)
{
    const struct list *lists[] = {&reach->refs->peers.old, &reach->refs->peers.young};
    for (size_t list = 0; list < sizeof lists / sizeof *lists; list++)
        LIST_FOR_EACH (node, lists[list])
            if (!reach_find(reach, peer_of(node)->object))
                reach_root(reach, RAMP_HELD_BY_PEER,
                           peer_of(node)->object - reach->visitor.map.start, NULL);
}

void reach_add_owned(struct reach *reach, uintptr_t owner, enum node_kind kind, size_t size)
{
    uint32_t from = reach_find(reach, owner);
    if (!from)
        return;
    struct reach_node owned = {.kind = (uint8_t)kind, .size = size, .parent = from};
    reach_link(reach, from, add_node(reach, owned), EDGE_OWNS, 0);
}

/* A program is inspected when something is wrong with it, so a dangling reference is passed over.
 */
static size_t follow_slot(struct ramp_visitor *visitor, const void *slot, size_t target)
{
    struct reach *reach = (struct reach *)visitor;
    size_t object = reach_object_around(visitor->space, target);
    if (!object)
        return target;
    uint32_t from = reach->expanded;
    uint32_t to = arrive(reach, object, (struct reach_node){.parent = from, .slot = slot});
    size_t within = (uintptr_t)slot - visitor->map.start - reach_node(reach, from)->offset;
    if (within < reach_node(reach, from)->size)
        reach_link(reach, from, to, EDGE_WORD, (uint32_t)(within / WORD_SIZE));
    else
        reach_link(reach, from, to, slot ? EDGE_OUTSIDE_SLOT : EDGE_AMBIGUOUS, 0);
    return target;
}

static void follow_ambiguous(struct ramp_visitor *visitor, size_t offset)
{
    follow_slot(visitor, NULL, offset);
}

static struct ephemeron *ephemeron_of(const struct reach *reach, uint32_t node)
{
    return ephemeron_at(&reach->visitor.map, reach_node(reach, node)->offset);
}

static void follow_value(struct reach *reach, uint32_t ephemeron, uint32_t key)
{
    const ramp_word *slot = &ephemeron_of(reach, ephemeron)->value;
    size_t value = reach_object_around(reach->visitor.space, *slot - reach->visitor.map.start);
    reach_node(reach, ephemeron)->key = key;
    if (!value)
        return;
    uint32_t to = arrive(reach, value,
                         (struct reach_node){.parent = key, .slot = slot, .by_ephemeron = true});
    reach_link(reach, key, to, EDGE_EPHEMERON, ephemeron);
    reach_link(reach, ephemeron, to, EDGE_EPHEMERON, ephemeron);
}

/* A key outside the heap never dies. */
static void expand_ephemeron(struct reach *reach, uint32_t node)
{
    struct ephemeron *ephemeron = ephemeron_of(reach, node);
    size_t key = ephemeron->key - reach->visitor.map.start;
    uint32_t key_node = reach_find(reach, ephemeron->key);
    if (key / GRANULE >= reach->granules) {
        scan_reference(&reach->visitor, follow_slot, &ephemeron->value);
    } else if (key_node) {
        follow_value(reach, node, key_node);
    } else {
        reach_node(reach, node)->next_waiting = reach->node_of_granule[key / GRANULE] & ~AWAITED;
        reach->node_of_granule[key / GRANULE] = node | AWAITED;
    }
}

static bool is_over(const struct reach *reach)
{
    return reach->out_of_memory || reach->expanded == reach->nodes.count ||
           (reach->goal && reach_find(reach, reach->visitor.map.start + reach->goal));
}

void reach_expand(struct reach *reach)
{
    for (; !is_over(reach); reach->expanded++) {
        uint32_t node = reach->expanded;
        struct piece piece = whole_object(reach->visitor.space, reach_node(reach, node)->offset);
        if (piece.shape->kind == CELL_EPHEMERON)
            expand_ephemeron(reach, node);
        else if (piece.shape->kind != CELL_WEAK)
            scan_piece_slowly(&reach->visitor, &piece);
        for (uint32_t each = reach_node(reach, node)->waiting, next; each; each = next) {
            next = reach_node(reach, each)->next_waiting;
            follow_value(reach, each, node);
        }
    }
}

static bool copy_names(struct reach *reach, struct space *space)
{
    lock_acquire(&space->lock);
    reach->name_count = space->layouts.count;
    reach->names = memory_map(reach->name_count * sizeof *reach->names);
    for (uint32_t number = 0; reach->names && number < reach->name_count; number++)
        memcpy(reach->names[number], space->layouts.each[number].name, sizeof *reach->names);
    lock_release(&space->lock);
    return reach->names;
}

static void begin(struct reach *reach, struct collector *collector)
{
    reach->visitor = visitor_new(collector->space, follow_slot, follow_ambiguous);
    reach->refs = collector->refs;
    reach->granules = collector->space->frontier * GRANULES_PER_BLOCK;
    reach->node_of_granule = memory_map(reach->granules * sizeof(uint32_t));
    reach->out_of_memory = !reach->node_of_granule || !copy_names(reach, collector->space);
    reach->expanded = FIRST_OBJECT_NODE;
    for (uint32_t node = 0; node < FIRST_OBJECT_NODE; node++)
        add_node(reach, (struct reach_node){.kind = NODE_GROUP});
    add_edge(reach, (struct reach_edge){0});
    reach_link(reach, TOP_NODE, ALL_ROOTS_NODE, EDGE_ROOT, 0);
    for (uint32_t group = RAMP_HELD_BY_STACK; group < FIRST_OBJECT_NODE; group++)
        reach_link(reach, ALL_ROOTS_NODE, group, EDGE_ROOT, 0);
}

static bool is_settled(struct collector *collector, uint64_t unused)
{
    (void)unused;
    return LOAD(collector->verdict) == VERDICT_SETTLED;
}

struct attempt {
    struct reach *reach;
    void (*walk)(struct reach *reach);
    bool made;
};

static void attempt_walk(struct collector *collector, void *argument)
{
    struct attempt *attempt = argument;
    attempt->made = is_settled(collector, 0);
    if (!attempt->made)
        return;
    begin(attempt->reach, collector);
    if (!attempt->reach->out_of_memory)
        attempt->walk(attempt->reach);
}

/* A mutator is back inside the world before the lock that ends its own pause is let go. */
int reach_run(struct ramp_mutator *mutator, struct reach *reach, void (*walk)(struct reach *reach))
{
    struct collector *collector = mutator->collector;
    for (struct attempt attempt = {reach, walk, false}; !attempt.made;) {
        major_wait(mutator, is_settled, 0);
        boosted_span_begin(collector->bridge, "inspect", collector->id, 0);
        world_pause(
            collector->world, mutator,
            &(struct pause){.run = attempt_walk, .collector = collector, .argument = &attempt});
        boosted_span_end("inspect", collector->id, 0);
    }
    return reach->out_of_memory ? -ENOMEM : 0;
}

void reach_free(struct reach *reach)
{
    mapped_array_free(&reach->nodes);
    mapped_array_free(&reach->edges);
    memory_unmap(reach->names, reach->name_count * sizeof *reach->names);
    memory_unmap(reach->node_of_granule, reach->granules * sizeof(uint32_t));
}
