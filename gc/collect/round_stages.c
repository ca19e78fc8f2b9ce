/* The phase `bridge`: asks the foreign side about the peers that our roots don't reach. */
#include "gc/collect/peer_calls.h"
#include "gc/collect/step.h"
#include "gc/trace/ephemerons.h"
#include "sched/span.h"

#include <errno.h>
#include <stdlib.h>

bool stage_find_undecided(struct carrier *carrier)
{
    struct collector *collector = carrier->collector;
    struct peers *peers = &collector->refs->peers;
    lock_acquire(&collector->lock);
    bool more = peers_sort_step(peers, collector->space, &peers->unchecked, &peers->undecided);
    lock_release(&collector->lock);
    return more;
}

static size_t await_in_block(struct collector *collector, block_index block)
{
    return ephemerons_await_unmarked(collector->marker, block);
}

bool stage_await_ephemerons(struct carrier *carrier)
{
    size_t entered = 0;
    return list_first(&carrier->collector->refs->peers.undecided) &&
           carrier_visit_blocks(carrier, await_in_block, &entered);
}

struct edge_finder {
    struct ramp_visitor visitor;
    struct ramp_graph_edges *edges;
};

static size_t add_edge(struct ramp_visitor *visitor, const void *slot, size_t target)
{
    (void)slot;
    char *object = space_address(&visitor->map, target);
    if (is_unreached(visitor->space, (uintptr_t)object) && has_start(&visitor->map, target))
        ramp_graph_add_edge(((struct edge_finder *)visitor)->edges, object);
    return target;
}

static void add_ambiguous_edge(struct ramp_visitor *visitor, size_t offset)
{
    add_edge(visitor, NULL, cells_find(visitor->space, offset));
}

/* An ephemeron's value hangs from its key, or from the ephemeron itself if the key is marked. */
static void find_successors(void *context, void *node, struct ramp_graph_edges *edges)
{
    struct collector *collector = context;
    const struct space_map *map = &collector->space->map;
    struct edge_finder finder = {visitor_new(collector->space, add_edge, add_ambiguous_edge),
                                 edges};
    size_t object = (uintptr_t)node - map->start;
    struct piece piece = whole_object(collector->space, object);
    struct ephemeron *ephemeron = node;
    if (piece.shape->kind == CELL_EPHEMERON && !is_unreached(collector->space, ephemeron->key))
        scan_reference(&finder.visitor, add_edge, &ephemeron->value);
    else if (piece.shape->kind != CELL_EPHEMERON && piece.shape->kind != CELL_WEAK)
        scan_piece_slowly(&finder.visitor, &piece);
    if (tag_of(map, block_at(object)) & TAG_AWAITED)
        for (size_t each = 0; (each = ephemerons_next_awaiting(collector->marker, object, each));)
            scan_reference(&finder.visitor, add_edge, &ephemeron_at(map, each)->value);
}

static int condense(struct collector *collector, size_t count, struct ramp_graph **graph)
{
    struct ramp_graph_peer *peers = malloc(count * sizeof *peers);
    if (!peers)
        return -ENOMEM;
    size_t index = 0;
    LIST_FOR_EACH (node, &collector->refs->peers.undecided)
        peers[index++] =
            (struct ramp_graph_peer){(void *)peer_of(node)->object, peer_of(node)->twin};
    struct ramp_graph_source source = {sizeof source, peers, count, collector, find_successors};
    int error = ramp_graph_condense(&source, graph);
    free(peers);
    return error;
}

static void record_answer(struct cross_heap_record *record, const struct ramp_graph *graph)
{
    struct ramp_graph_stats stats = {.struct_size = sizeof stats};
    ramp_graph_get_stats(graph, &stats);
    record->components = stats.components;
    record->cross_references = stats.cross_references;
    record->handle_transitions = stats.handle_transitions;
    record->foreign_ns = stats.foreign_ns;
}

/* Outside the world, so minors go on. They change nothing that this reads: undecided objects, the
 * bits of unswept blocks and the undecided list. After any failure every peer stays alive. */
static void *ask(void *argument)
{
    const struct carrier *carrier = argument;
    struct collector *collector = carrier->collector;
    struct cross_heap_record *record = &carrier->cycle->cross_heap;
    const struct list *undecided = &collector->refs->peers.undecided;
    size_t count = 0;
    LIST_FOR_EACH (node, undecided)
        count++;
    if (!count)
        return NULL;

    struct ramp_graph *graph = NULL;
    span_begin("gc.major.bridge.condense", collector->id, carrier->cycle->number);
    int error = condense(collector, count, &graph);
    span_end("gc.major.bridge.condense", collector->id, carrier->cycle->number);
    if (!error) {
        span_begin("gc.major.bridge.foreign", collector->id, carrier->cycle->number);
        error = ramp_graph_decide(graph, &collector->refs->peers.foreign);
        span_end("gc.major.bridge.foreign", collector->id, carrier->cycle->number);
        record_answer(record, graph);
    }
    record->present = true;
    record->undecided_peers = count;
    record->failed = error;
    size_t index = 0;
    LIST_FOR_EACH (node, undecided)
        peer_of(node)->alive = error || ramp_graph_peer_alive(graph, index++);
    ramp_graph_destroy(graph);
    return NULL;
}

bool stage_ask_foreign_side(struct carrier *carrier)
{
    carrier_call_embedder(carrier, ask, carrier);
    return false;
}

bool stage_revive_peers(struct carrier *carrier)
{
    struct collector *collector = carrier->collector;
    struct peers *peers = &collector->refs->peers;
    uintptr_t objects[PEER_BATCH];
    size_t alive = 0;
    size_t moved = 0;
    lock_acquire(&collector->lock);
    for (struct list *node; moved < PEER_BATCH && (node = list_first(&peers->undecided)); moved++) {
        if (peer_of(node)->alive)
            objects[alive++] = peer_of(node)->object;
        list_append(&peers->answered, node);
    }
    lock_release(&collector->lock);
    mark_objects(collector->marker, carrier_place(carrier), objects, alive);
    return moved;
}

bool stage_announce_verdict(struct carrier *carrier)
{
    major_set_verdict(carrier->collector, VERDICT_CLEARING);
    return false;
}

static void *release_twins(void *argument)
{
    const struct carrier *carrier = argument;
    carrier->cycle->major.dead_peers += peers_release_step(carrier->collector);
    return NULL;
}

bool stage_release_twins(struct carrier *carrier)
{
    if (!list_first(&carrier->collector->refs->peers.dead))
        return false;
    carrier_call_embedder(carrier, release_twins, carrier);
    return true;
}
