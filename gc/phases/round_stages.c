/* The phase `bridge`: asks the foreign side about the peers that our roots don't reach. */
#include "gc/heap/cells.h"
#include "gc/heap/scan.h"
#include "gc/phases/carrier.h"
#include "gc/phases/ephemerons.h"
#include "sched/span.h"

#include <errno.h>
#include <stdlib.h>

bool stage_find_undecided(struct carrier *carrier)
{
    struct peers *peers = &carrier->heap->peers;
    return watches_sort_step(carrier->heap, &peers->watches.unchecked, &peers->watches.old,
                             &peers->undecided);
}

bool stage_await_ephemerons(struct carrier *carrier)
{
    size_t entered = 0;
    return watches_first(&carrier->heap->peers.undecided) &&
           carrier_visit_blocks(carrier, ephemerons_await_unmarked, &entered);
}

struct edge_finder {
    struct ramp_visitor visitor;
    struct ramp_graph_edges *edges;
};

static size_t add_edge(struct ramp_visitor *visitor, const void *slot, size_t target)
{
    (void)slot;
    char *object = space_address(&visitor->map, target);
    if (is_unreached(&visitor->heap->space, (uintptr_t)object) && has_start(&visitor->map, target))
        ramp_graph_add_edge(((struct edge_finder *)visitor)->edges, object);
    return target;
}

static void add_ambiguous_edge(struct ramp_visitor *visitor, size_t offset)
{
    add_edge(visitor, NULL, cells_find(visitor->heap, offset));
}

/* An ephemeron's value hangs from its key, or from the ephemeron itself if the key is marked. */
static void find_successors(void *context, void *node, struct ramp_graph_edges *edges)
{
    struct ramp_heap *heap = context;
    const struct space_map *map = &heap->space.map;
    /* Outside the world, so a pause may be updating the map. */
    struct space_map copy = {map->start, LOAD(map->size), map->tags, map->bits};
    struct edge_finder finder = {{heap, copy, add_edge, add_ambiguous_edge, 0}, edges};
    size_t object = (uintptr_t)node - map->start;
    struct piece piece = whole_object(heap, object);
    struct ephemeron *ephemeron = node;
    if (piece.class->kind == CELL_EPHEMERON && !is_unreached(&heap->space, ephemeron->key))
        scan_reference(&finder.visitor, add_edge, &ephemeron->value);
    else if (piece.class->kind != CELL_EPHEMERON && piece.class->kind != CELL_WEAK)
        scan_piece_slowly(&finder.visitor, piece);
    if (tag_of(map, block_at(object)) & TAG_AWAITED)
        for (size_t each = 0; (each = ephemerons_next_awaiting(heap, object, each));)
            scan_reference(&finder.visitor, add_edge, &ephemeron_at(map, each)->value);
}

static int condense(struct ramp_heap *heap, size_t count, struct ramp_graph **graph)
{
    struct ramp_graph_peer *peers = malloc(count * sizeof *peers);
    if (!peers)
        return -ENOMEM;
    const struct watch *watch = &heap->peers.undecided;
    for (size_t index = 0; index < count; index++) {
        watch = watch->next;
        peers[index] = (struct ramp_graph_peer){(void *)watch->object,
                                                ((const struct ramp_peer *)watch)->twin};
    }
    struct ramp_graph_source source = {sizeof source, peers, count, heap, find_successors};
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
    struct ramp_heap *heap = carrier->heap;
    struct cross_heap_record *record = &carrier->cycle->cross_heap;
    struct watch *undecided = &heap->peers.undecided;
    size_t count = 0;
    for (const struct watch *watch = undecided->next; watch != undecided; watch = watch->next)
        count++;
    if (!count)
        return NULL;

    struct ramp_graph *graph = NULL;
    span_begin("gc.major.bridge.condense", heap->id, carrier->cycle->number);
    int error = condense(heap, count, &graph);
    span_end("gc.major.bridge.condense", heap->id, carrier->cycle->number);
    if (!error) {
        span_begin("gc.major.bridge.foreign", heap->id, carrier->cycle->number);
        error = ramp_graph_decide(graph, &heap->peers.foreign);
        span_end("gc.major.bridge.foreign", heap->id, carrier->cycle->number);
        record_answer(record, graph);
    }
    record->present = true;
    record->undecided_peers = count;
    record->failed = error;
    size_t index = 0;
    for (struct watch *watch = undecided->next; watch != undecided; watch = watch->next)
        ((struct ramp_peer *)watch)->alive = error || ramp_graph_peer_alive(graph, index++);
    ramp_graph_destroy(graph);
    return NULL;
}

static void call_foreign_side(struct carrier *carrier, void *(*call)(void *carrier))
{
    STORE(carrier->heap->major.in_foreign_side, true);
    world_step_out(carrier->heap, carrier->mutator, call, carrier);
    STORE(carrier->heap->major.in_foreign_side, false);
}

bool stage_ask_foreign_side(struct carrier *carrier)
{
    call_foreign_side(carrier, ask);
    return false;
}

static bool is_alive(const struct watch *watch)
{
    return ((const struct ramp_peer *)watch)->alive;
}

bool stage_revive_peers(struct carrier *carrier)
{
    struct peers *peers = &carrier->heap->peers;
    return carrier_revive_watches(carrier, &peers->undecided, &peers->answered, is_alive);
}

bool stage_announce_verdict(struct carrier *carrier)
{
    major_set_verdict(carrier->heap, VERDICT_CLEARING);
    return false;
}

static void *release_twins(void *argument)
{
    const struct carrier *carrier = argument;
    carrier->cycle->major.dead_peers += peers_release_step(carrier->heap);
    return NULL;
}

bool stage_release_twins(struct carrier *carrier)
{
    if (!watches_first(&carrier->heap->peers.dead))
        return false;
    call_foreign_side(carrier, release_twins);
    return true;
}
