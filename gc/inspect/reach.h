/*
 * A breadth-first walk of the heap, in a pause, that records a graph on the side and changes
 * nothing. It may fall anywhere in a major cycle except between `remark` and the verdict.
 *
 * Nodes are numbered as they are reached. The first are no objects: the top, all roots, and then a
 * group for each kind of root. So 0 can stand for "none", for nodes and for edges alike.
 */
#ifndef RAMPGC_GC_INSPECT_REACH_H
#define RAMPGC_GC_INSPECT_REACH_H

#include "gc/inspect/mapped_array.h"
#include "gc/refs/refs.h"

#include <rampgc/inspect.h>

/* A group's number is its enum ramp_holder. */
enum {
    TOP_NODE,
    ALL_ROOTS_NODE,
    FIRST_OBJECT_NODE = RAMP_HELD_BY_PEER + 1
};

_Static_assert(RAMP_HELD_BY_STACK == ALL_ROOTS_NODE + 1, "the groups follow directly");

enum node_kind {
    NODE_GROUP,
    NODE_OBJECT,
    /* Memory outside the heap that an object keeps. */
    NODE_TWIN,
    NODE_EXTERNAL,
};

struct reach_node {
    size_t offset;
    size_t size;
    const void *slot; /* by which `parent` first reached it */
    uint32_t parent;
    uint32_t waiting; /* the first ephemeron that waits for this key */
    union {           /* of an ephemeron, before and after its key is reached */
        uint32_t next_waiting;
        uint32_t key;
    };
    uint32_t first_edge;
    uint32_t last_edge;
    uint32_t layout;
    uint8_t kind;
    bool by_ephemeron;
};

enum edge_kind {
    EDGE_ROOT,
    EDGE_WORD, /* `detail` is its number in the object */
    EDGE_OUTSIDE_SLOT,
    EDGE_AMBIGUOUS,
    EDGE_WEAK,
    EDGE_EPHEMERON, /* to its value, from it and from its key; `detail` is the ephemeron */
    EDGE_OWNS,
};

struct reach_edge {
    uint32_t to;
    uint32_t next; /* from the same node */
    uint32_t detail;
    enum edge_kind kind;
};

struct reach {
    struct ramp_visitor visitor;
    struct refs *refs;
    bool keeps_edges;
    size_t goal; /* if not 0, the walk ends once this object is reached */
    bool out_of_memory;

    struct mapped_array nodes;
    struct mapped_array edges;
    /* The layouts' names, by number. A layout may be gone by the time that they are used. */
    char (*names)[sizeof((struct layout){0}).name];
    uint32_t name_count;
    uint32_t *node_of_granule;
    size_t granules;
    uint32_t expanded; /* the nodes before this one have been, and it is being, scanned */
};

static inline struct reach_node *reach_node(const struct reach *reach, uint32_t node)
{
    return (struct reach_node *)reach->nodes.items + node;
}

static inline struct reach_edge *reach_edge(const struct reach *reach, uint32_t edge)
{
    return (struct reach_edge *)reach->edges.items + edge;
}

/* Runs `walk` in a pause, on a `reach` that has only its groups. Returns 0 or -ENOMEM. No object
 * moves between that pause and the mutator's next safepoint. */
int reach_run(struct ramp_mutator *mutator, struct reach *reach, void (*walk)(struct reach *reach));
void reach_free(struct reach *reach);

/* The start of the object that `offset` lies in, or 0. */
size_t reach_object_around(const struct space *space, size_t offset);

/* The node of the object at that address, or 0 if it has not been reached. */
uint32_t reach_find(const struct reach *reach, uintptr_t address);

/* Adds an edge from a root. */
void reach_root(struct reach *reach, enum ramp_holder holder, size_t object, const void *slot);

/* Adds the peers that have not been reached as roots, since the foreign side may hold them. */
void reach_peers(struct reach *reach);

/* Follows all that the nodes so far lead to. */
void reach_expand(struct reach *reach);

void reach_link(struct reach *reach, uint32_t from, uint32_t to, enum edge_kind kind,
                uint32_t detail);

/* Gives `owner`, if it was reached, a node for memory outside the heap. */
void reach_add_owned(struct reach *reach, uintptr_t owner, enum node_kind kind, size_t size);

#endif
