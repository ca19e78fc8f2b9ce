/* Times ramp_graph_condense on 50,000 peers and on ten times as many. */
#include "sched/clock.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/sample.h"
#include "tools/rampgc/common/table.h"
#include "tools/rampgc/common/text.h"
#include "tools/rampgc/experiment/turns.h"

#include <err.h>
#include <malloc.h>
#include <rampgc/graph.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEW_PEERS = 50000,
    MANY_PEERS = 10 * FEW_PEERS,
    RUNS = 11,
    SLOTS = 4,
    VIEWS_PER_SCREEN = 100,
};

struct object {
    struct object *slots[SLOTS];
};

/* Even objects are peers, and each owns the plain object after it. */
struct shape {
    const char *name;
    void (*link)(struct object *objects, size_t peer, size_t peers, unsigned *seed);
};

/* Trees of views whose listeners point back at the parent, and at the previous screen's root. */
static void link_screens(struct object *objects, size_t peer, size_t peers, unsigned *seed)
{
    (void)peers;
    size_t place = peer % VIEWS_PER_SCREEN;
    size_t root = peer - place;
    if (place == 0) {
        objects[2 * peer + 1].slots[0] = root ? &objects[2 * (root - VIEWS_PER_SCREEN)] : NULL;
        return;
    }
    struct object *parent = &objects[2 * (root + (place - 1) / 3)];
    parent->slots[1 + (place - 1) % 3] = &objects[2 * peer];
    if (rand_r(seed) % 4 == 0)
        objects[2 * peer + 1].slots[0] = parent;
}

static void link_chain(struct object *objects, size_t peer, size_t peers, unsigned *seed)
{
    (void)seed;
    objects[2 * peer + 1].slots[0] = peer + 1 < peers ? &objects[2 * peer + 2] : NULL;
}

/* The worst case for the cache: two references to anywhere. */
static void link_random(struct object *objects, size_t peer, size_t peers, unsigned *seed)
{
    for (int i = 0; i < 2; i++)
        objects[2 * peer + 1].slots[i] = &objects[(size_t)rand_r(seed) % (2 * peers)];
}

static void successors(void *context, void *node, struct ramp_graph_edges *edges)
{
    (void)context;
    struct object *object = node;
    for (size_t i = 0; i < SLOTS; i++) {
        if (object->slots[i])
            ramp_graph_add_edge(edges, object->slots[i]);
    }
}

struct sized_graph {
    size_t count;
    struct object *objects;
    struct ramp_graph_peer *peers;
    struct ramp_graph_stats stats;
    struct sample ns, marking_ns;
};

static struct sized_graph make_graph(const struct shape *shape, size_t count)
{
    struct sized_graph graph = {count, new_array(2 * count, sizeof *graph.objects),
                                new_array(count, sizeof *graph.peers),
                                .stats.struct_size = sizeof graph.stats};
    unsigned seed = 1;
    for (size_t i = 0; i < count; i++) {
        graph.peers[i].node = &graph.objects[2 * i];
        graph.objects[2 * i].slots[0] = &graph.objects[2 * i + 1];
        shape->link(graph.objects, i, count, &seed);
    }
    return graph;
}

/* Rounds are far apart in real use, so each run starts with no memory left over from the last. */
static void time_condensing(struct sized_graph *graph)
{
    struct ramp_graph_source source = {sizeof source, graph->peers, graph->count, NULL, successors};
    struct ramp_graph *condensed;
    malloc_trim(0);
    uint64_t start = clock_now_ns();
    int error = ramp_graph_condense(&source, &condensed);
    sample_add(&graph->ns, (double)(clock_now_ns() - start));
    if (error)
        errx(EXIT_FAILURE, "%s", strerror(-error));
    ramp_graph_get_stats(condensed, &graph->stats);
    ramp_graph_destroy(condensed);
}

/* For comparison: plain marking, which meets the same cache misses and does nothing else. */
static void time_marking(struct sized_graph *graph)
{
    struct object *objects = graph->objects;
    bool *marks = new_array(2 * graph->count, sizeof *marks);
    struct object **stack = new_array(2 * graph->count, sizeof *stack);
    uint64_t start = clock_now_ns();
    for (size_t root = 0; root < 2 * graph->count; root += 2) {
        size_t depth = marks[root] ? 0 : 1;
        stack[0] = &objects[root];
        marks[root] = true;
        while (depth > 0) {
            struct object *object = stack[--depth];
            for (size_t i = 0; i < SLOTS; i++) {
                struct object *child = object->slots[i];
                if (child && !marks[child - objects]) {
                    marks[child - objects] = true;
                    stack[depth++] = child;
                }
            }
        }
    }
    sample_add(&graph->marking_ns, (double)(clock_now_ns() - start));
    free(marks);
    free(stack);
}

static void measure(struct table *table, const struct shape *shape)
{
    struct sized_graph graphs[] = {make_graph(shape, FEW_PEERS), make_graph(shape, MANY_PEERS)};
    for (struct turns turn = {.arms = 2, .passes = RUNS}; turns_next(&turn);) {
        time_marking(&graphs[turn.arm]);
        time_condensing(&graphs[turn.arm]);
    }
    double few_ns = sample_median(graphs->ns), few_marking_ns = sample_median(graphs->marking_ns);
    for (struct sized_graph *graph = graphs; graph < graphs + 2; graph++) {
        uint64_t counts[] = {graph->count, graph->stats.components, graph->stats.cross_references,
                             graph->stats.steps};
        TABLE_CELLS(table, shape->name);
        for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
            table_cell(table, "%zu", (size_t)counts[i]);
        TABLE_CELLS(table, figure_ms(sample_quantile(graph->ns, 0)).text,
                    figure_ms(sample_quantile(graph->ns, 1)).text);
        double ns = sample_take_median(graph->ns),
               marking_ns = sample_take_median(graph->marking_ns);
        table_cell(table, "%s (%.1f)", figure_ms(ns).text, ns / few_ns);
        table_cell(table, "%s (%.1f)", figure_ms(marking_ns).text, marking_ns / few_marking_ns);
        free(graph->objects);
        free(graph->peers);
    }
}

int main(void)
{
    static const struct shape shapes[] = {
        {"screens", link_screens}, {"chain", link_chain}, {"random", link_random}};
    printf(
        "Condensing, with one plain object for each peer: ms over %d runs (ratio to few peers)\n",
        RUNS);
    struct table table =
        table_start("shape|peers|components|references|steps|least|most|median|plain marking", 1);
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        measure(&table, &shapes[i]);
    table_print(stdout, &table);
    table_free(&table);
    return EXIT_SUCCESS;
}
