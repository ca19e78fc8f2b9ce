#include "gc/observe/reach.h"

#include "gc/heap/cells.h"
#include "gc/phases/ephemerons.h"
#include "sched/span.h"

#include <errno.h>

/* In node_of_granule: no node yet, and the other bits are the first ephemeron that waits for it. */
#define AWAITED (MAPPED_ARRAY_LIMIT + 1)

static bool is_allocated(const struct space *space, size_t cell)
{
    uint32_t tag = tag_of(&space->map, block_at(cell));
    if (is_unswept(space, tag))
        return has_mark(&space->map, cell);
    if (has_start(&space->map, cell))
        return true;
    /* A collection would close the block, which a mere look should not cost its owner. */
    const struct ramp_bump *open = tag & TAG_YOUNG ? space->blocks[block_at(cell)].owner : NULL;
    return open ? space_address(&space->map, cell) < open->cursor : cells_is_young(space, cell);
}

size_t reach_object_around(const struct ramp_heap *heap, size_t offset)
{
    size_t cell = offset < heap->space.map.size ? cells_find(heap, offset) : 0;
    return cell && is_allocated(&heap->space, cell) ? cell : 0;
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
    node.kind = NODE_OBJECT;
    node.offset = object;
    node.size = whole_object(reach->visitor.heap, object).to;
    node.class = (uint16_t)(tag_of(&reach->visitor.map, block_at(object)) & TAG_CLASS);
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
    struct watch_lists *lists = &reach->visitor.heap->peers.watches;
    const struct watch *rings[] = {&lists->old, &lists->young};
    for (size_t ring = 0; ring < sizeof rings / sizeof *rings; ring++)
        for (const struct watch *each = rings[ring]->next; each != rings[ring]; each = each->next)
            if (!reach_find(reach, each->object))
                reach_root(reach, RAMP_HELD_BY_PEER, each->object - reach->visitor.map.start, NULL);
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
    size_t object = reach_object_around(visitor->heap, target);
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
    size_t value = reach_object_around(reach->visitor.heap, *slot - reach->visitor.map.start);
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
        struct piece piece = whole_object(reach->visitor.heap, reach_node(reach, node)->offset);
        if (piece.class->kind == CELL_EPHEMERON)
            expand_ephemeron(reach, node);
        else if (piece.class->kind != CELL_WEAK)
            scan_piece_slowly(&reach->visitor, piece);
        for (uint32_t each = reach_node(reach, node)->waiting, next; each; each = next) {
            next = reach_node(reach, each)->next_waiting;
            follow_value(reach, each, node);
        }
    }
}

static void begin(struct reach *reach, struct ramp_heap *heap)
{
    reach->visitor = (struct ramp_visitor){
        .heap = heap, .map = heap->space.map, .edge = follow_slot, .ambiguous = follow_ambiguous};
    reach->granules = heap->space.frontier * GRANULES_PER_BLOCK;
    reach->node_of_granule = memory_map(reach->granules * sizeof(uint32_t));
    reach->out_of_memory = !reach->node_of_granule;
    reach->expanded = FIRST_OBJECT_NODE;
    for (uint32_t node = 0; node < FIRST_OBJECT_NODE; node++)
        add_node(reach, (struct reach_node){.kind = NODE_GROUP});
    add_edge(reach, (struct reach_edge){0});
    reach_link(reach, TOP_NODE, ALL_ROOTS_NODE, EDGE_ROOT, 0);
    for (uint32_t group = RAMP_HELD_BY_STACK; group < FIRST_OBJECT_NODE; group++)
        reach_link(reach, ALL_ROOTS_NODE, group, EDGE_ROOT, 0);
}

static bool is_settled(struct ramp_heap *heap, uint64_t unused)
{
    (void)unused;
    return LOAD(heap->verdict) == VERDICT_SETTLED;
}

struct attempt {
    struct reach *reach;
    void (*walk)(struct reach *reach);
    bool made;
};

static void attempt_walk(struct ramp_heap *heap, void *argument)
{
    struct attempt *attempt = argument;
    attempt->made = is_settled(heap, 0);
    if (!attempt->made)
        return;
    begin(attempt->reach, heap);
    if (!attempt->reach->out_of_memory)
        attempt->walk(attempt->reach);
}

/* A mutator is back inside the world before the lock that ends its own pause is let go. */
int reach_run(struct ramp_mutator *mutator, struct reach *reach, void (*walk)(struct reach *reach))
{
    struct ramp_heap *heap = mutator->heap;
    for (struct attempt attempt = {reach, walk, false}; !attempt.made;) {
        major_wait(mutator, is_settled, 0);
        span_begin("inspect", heap->id, 0);
        world_pause(heap, mutator, &(struct pause){.run = attempt_walk, .argument = &attempt});
        span_end("inspect", heap->id, 0);
    }
    return reach->out_of_memory ? -ENOMEM : 0;
}

void reach_free(struct reach *reach)
{
    mapped_array_free(&reach->nodes);
    mapped_array_free(&reach->edges);
    memory_unmap(reach->node_of_granule, reach->granules * sizeof(uint32_t));
}
