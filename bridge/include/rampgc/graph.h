/* Cross-heap rounds over an abstract graph: what a foreign collector is asked, and how a collector
 * builds the question. docs/embed/cross-heap.md has the contract in full.
 *
 * A peer is one of our objects that has a twin in the foreign heap. Between rounds each keeps the
 * other alive. A round takes the peers that our roots don't reach, and asks the foreign side which
 * of them its roots reach, given the paths between them that run through our heap. */
#ifndef RAMPGC_GRAPH_H
#define RAMPGC_GRAPH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- The foreign side ---- */

/* Peers that all reach each other, so they live or die together. A component without twins stands
 * for an object that many paths share. */
struct ramp_component {
    size_t twin_count;
    void *const *twins;
};

/* Component `from` reaches component `to`. Both are indices. */
struct ramp_cross_reference {
    size_t from;
    size_t to;
};

/* One round's question and its answer. It is valid only during `collect`.
 * Cross-references are distinct and sorted by `from`, and `to` is always less than `from`. */
struct ramp_foreign_round {
    size_t struct_size;
    size_t component_count;
    const struct ramp_component *components;
    size_t cross_reference_count;
    const struct ramp_cross_reference *cross_references;

    /* One for each component, true on entry. Clear it where the foreign roots reach none of the
     * twins. It is ignored for components without twins. */
    bool *alive;
    /* Zero on entry, and only reported. */
    uint64_t handle_transitions; /* strong to weak, plus weak to strong */
    uint64_t collector_ns;       /* spent in the foreign collector itself */
};

/* The first two callbacks run outside pauses, on a thread that the collector does not wait for: the
 * bridge thread, or a mutator in a blocking region. They may block, and must not use our heap. */
struct ramp_foreign {
    size_t struct_size;
    void *context;
    /* Answers one round. Returns 0, or a negative errno, and then every peer stays alive: so it
     * may fail only while it still holds every twin. */
    int (*collect)(void *context, struct ramp_foreign_round *round);
    /* These twins' peers died or were removed. Called once for each twin, and never for one that a
     * running `collect` was given. May be NULL. */
    void (*release)(void *context, void *const *twins, size_t count);
    /* Told a heap's peer limit, or 0 for none, in ramp_heap_set_foreign. Returns the limit to use,
     * which is lower if the foreign side has less room. It must not block. May be NULL. */
    size_t (*agree_on_limit)(void *context, size_t peer_limit);
};

/* ---- For a collector. Embedders of <rampgc/gc.h> need none of this. ---- */

struct ramp_graph;
struct ramp_graph_edges;

/* A node is any address but NULL. It is compared, and never read or written. */
struct ramp_graph_peer {
    void *node;
    void *twin;
};

struct ramp_graph_source {
    size_t struct_size;
    /* The peers that the roots don't reach. Several may share a node. */
    const struct ramp_graph_peer *peers;
    size_t peer_count;
    void *context;
    /* Calls ramp_graph_add_edge for each unmarked node that `node` keeps alive, the values of
     * ephemerons included. Called once for each node reached. */
    void (*successors)(void *context, void *node, struct ramp_graph_edges *edges);
};

struct ramp_graph_stats {
    size_t struct_size;
    uint64_t peers;
    uint64_t nodes; /* reached from the peers, theirs included */
    uint64_t edges;
    uint64_t steps; /* table probes and edge visits: the work of condensing, as a count */
    uint64_t components;
    uint64_t cross_references;
    /* The rest is 0 until ramp_graph_decide. */
    uint64_t dead_peers;
    uint64_t handle_transitions;
    uint64_t foreign_ns;   /* the whole of `collect` */
    uint64_t collector_ns; /* the part of it that the foreign side put down to its collector */
};

/* Condenses what the peers reach, without recursion, in time and space linear in its nodes and
 * edges. It calls malloc, so keep it out of pauses. `source` is not needed afterwards.
 * Returns 0, -EINVAL, -ENOMEM, or -EOVERFLOW when nodes and edges near 2^31. */
int ramp_graph_condense(const struct ramp_graph_source *source, struct ramp_graph **graph);

/* Duplicates and self-loops are fine, and NULL is ignored. */
void ramp_graph_add_edge(struct ramp_graph_edges *edges, void *successor);

/* Asks the foreign side, unless there are no peers, and spreads life along the cross-references.
 * Returns 0, -EINVAL, or the error of `collect`. It never calls `release`. */
int ramp_graph_decide(struct ramp_graph *graph, const struct ramp_foreign *foreign);

/* By the peer's index in the source. True unless ramp_graph_decide succeeded and found it dead. */
bool ramp_graph_peer_alive(const struct ramp_graph *graph, size_t peer);

/* Fills as much of `stats` as its struct_size covers. */
void ramp_graph_get_stats(const struct ramp_graph *graph, struct ramp_graph_stats *stats);

/* Accepts NULL. */
void ramp_graph_destroy(struct ramp_graph *graph);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
