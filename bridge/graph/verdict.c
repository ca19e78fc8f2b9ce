/* Puts a condensed graph to the foreign side, and reads the answer. */
#include "bridge/graph/graph.h"
#include "sched/clock.h"

#include <errno.h>

static void keep_all_alive(struct ramp_graph *graph)
{
    for (size_t i = 0; i < graph->stats.components; i++)
        graph->alive[i] = true;
    graph->stats.dead_peers = 0;
}

static int ask(struct ramp_graph *graph, const struct ramp_foreign *foreign)
{
    struct ramp_foreign_round round = {
        .struct_size = sizeof round,
        .component_count = graph->stats.components,
        .components = graph->components,
        .cross_reference_count = graph->stats.cross_references,
        .cross_references = graph->cross_references,
        .alive = graph->alive,
    };
    uint64_t start = clock_now_ns();
    int error = foreign->collect(foreign->context, &round);
    graph->stats.foreign_ns = clock_now_ns() - start;
    graph->stats.handle_transitions = round.handle_transitions;
    graph->stats.collector_ns = round.collector_ns;
    return error > 0 ? -error : error;
}

/* References lead to lower indices and are sorted by source, so one pass from the end is enough. */
static void spread_life(struct ramp_graph *graph)
{
    for (size_t i = 0; i < graph->stats.components; i++) {
        if (graph->components[i].twin_count == 0)
            graph->alive[i] = false;
    }
    for (size_t i = graph->stats.cross_references; i-- > 0;) {
        const struct ramp_cross_reference *reference = &graph->cross_references[i];
        graph->alive[reference->to] |= graph->alive[reference->from];
    }
    for (size_t i = 0; i < graph->stats.components; i++) {
        if (!graph->alive[i])
            graph->stats.dead_peers += graph->components[i].twin_count;
    }
}

int ramp_graph_decide(struct ramp_graph *graph, const struct ramp_foreign *foreign)
{
    keep_all_alive(graph);
    if (!foreign || foreign->struct_size < offsetof(struct ramp_foreign, agree_on_limit) ||
        !foreign->collect)
        return -EINVAL;
    if (graph->stats.peers == 0)
        return 0;
    int error = ask(graph, foreign);
    if (error)
        keep_all_alive(graph);
    else
        spread_life(graph);
    return error;
}

bool ramp_graph_peer_alive(const struct ramp_graph *graph, size_t peer)
{
    return peer >= graph->stats.peers || graph->alive[graph->component_of_peer[peer]];
}
