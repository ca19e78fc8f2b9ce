#include "tests/graph/model.h"

#include <check.h>
#include <stdlib.h>

static void *address_of(const struct model *model, size_t node)
{
    return (void *)((node + 1) * model->spacing);
}

struct model *model_new(size_t nodes, size_t most_edges, size_t most_peers, size_t spacing)
{
    struct model *model = malloc(sizeof *model);
    *model = (struct model){
        .node_count = nodes,
        .spacing = spacing,
        .first_edge = calloc(nodes + 1, sizeof *model->first_edge),
        .visits = calloc(nodes + 1, sizeof *model->visits),
        .edges = calloc(most_edges + 1, sizeof *model->edges),
        .node_of_peer = calloc(most_peers + 1, sizeof *model->node_of_peer),
        .peers = calloc(most_peers + 1, sizeof *model->peers),
    };
    return model;
}

void model_add_edge(struct model *model, size_t from, size_t to)
{
    model->edges[model->edge_count++] = (struct model_edge){to, model->first_edge[from]};
    model->first_edge[from] = model->edge_count;
}

void model_add_peer(struct model *model, size_t node)
{
    size_t peer = model->peer_count++;
    model->node_of_peer[peer] = node;
    model->peers[peer] = (struct ramp_graph_peer){address_of(model, node), (void *)peer};
}

static void successors(void *context, void *address, struct ramp_graph_edges *edges)
{
    struct model *model = context;
    size_t node = (size_t)address / model->spacing - 1;
    model->visits[node]++;
    ramp_graph_add_edge(edges, NULL);
    for (size_t edge = model->first_edge[node]; edge; edge = model->edges[edge - 1].next)
        ramp_graph_add_edge(edges, address_of(model, model->edges[edge - 1].to));
}

struct ramp_graph_source model_source(struct model *model)
{
    return (struct ramp_graph_source){sizeof(struct ramp_graph_source), model->peers,
                                      model->peer_count, model, successors};
}

struct ramp_graph *model_condense(struct model *model)
{
    struct ramp_graph_source source = model_source(model);
    struct ramp_graph *graph;
    ck_assert_int_eq(ramp_graph_condense(&source, &graph), 0);
    return graph;
}

void model_free(struct model *model)
{
    free(model->first_edge);
    free(model->visits);
    free(model->edges);
    free(model->node_of_peer);
    free(model->peers);
    free(model);
}

struct ramp_graph_stats stats_of(const struct ramp_graph *graph)
{
    struct ramp_graph_stats stats = {.struct_size = sizeof stats};
    ramp_graph_get_stats(graph, &stats);
    return stats;
}

static void check_cross_references(const struct ramp_foreign_round *round)
{
    size_t *latest_source = calloc(round->component_count, sizeof *latest_source);
    size_t broken = 0;
    for (size_t i = 0; i < round->cross_reference_count; i++) {
        struct ramp_cross_reference reference = round->cross_references[i];
        if (reference.from >= round->component_count || reference.to >= reference.from ||
            (i > 0 && reference.from < round->cross_references[i - 1].from) ||
            latest_source[reference.to] == reference.from)
            broken++;
        else
            latest_source[reference.to] = reference.from;
    }
    free(latest_source);
    ck_assert_uint_eq(broken, 0);
}

static int collect(void *context, struct ramp_foreign_round *round)
{
    struct answer *answer = context;
    answer->calls++;
    ck_assert_uint_eq(round->struct_size, sizeof *round);
    check_cross_references(round);
    if (answer->inspect)
        answer->inspect(round, answer->data);
    size_t dead_on_entry = 0;
    for (size_t i = 0; i < round->component_count; i++) {
        const struct ramp_component *component = &round->components[i];
        dead_on_entry += !round->alive[i];
        /* Left true without twins, where it must be ignored. */
        round->alive[i] = component->twin_count == 0;
        for (size_t j = 0; answer->rooted && j < component->twin_count; j++)
            round->alive[i] |= answer->rooted[(size_t)component->twins[j]];
        round->handle_transitions += component->twin_count;
    }
    ck_assert_uint_eq(dead_on_entry, 0);
    round->collector_ns = 7;
    return answer->error;
}

int decide(struct ramp_graph *graph, struct answer *answer)
{
    struct ramp_foreign foreign = {sizeof foreign, answer, .collect = collect};
    return ramp_graph_decide(graph, &foreign);
}
